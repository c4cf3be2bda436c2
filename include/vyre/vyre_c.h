/* Compiles and runs vyre programs from C99, or from any language that can call C. Later releases
 * keep all that this header declares. See docs/library.md.
 *
 *   vyre_device_open(NULL, 0, &device);
 *   vyre_program_load(device, "saxpy.vyre", NULL, 0, &program);
 *   vyre_buffer_create(device, VYRE_F32, 1, &length, VYRE_F32, numbers, &y);
 *   vyre_job_create(program, &job);
 *   vyre_job_set_scalar(job, "a", VYRE_F32, &a);
 *   vyre_job_set_source(job, "x", "x.npy");
 *   vyre_job_set_buffer(job, "y", y);
 *   vyre_job_run(job, 0);
 *   vyre_buffer_read(y, 0, length, VYRE_F32, numbers);
 *
 * No function throws, prints or ends the process. One that fails sets the handle that it was to
 * make to NULL. Memory that a call is given is not used after it returns.
 *
 * Handles may be freed in any order, since each keeps alive what it needs. Freeing NULL does
 * nothing.
 *
 * Any thread may use any handle, but not while another frees that handle. The calls on one device
 * take turns, and their work takes effect in that order. The text that a job returns lasts until
 * the next call on that job, so threads should each have their own jobs. */

#ifndef VYRE_VYRE_C_H
#define VYRE_VYRE_C_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */

/** A Vulkan device, as one stream of work. */
typedef struct vyre_device vyre_device;
/** An array on a device, in row-major order. Its type and its shape never change. */
typedef struct vyre_buffer vyre_buffer;
/** A kernel or a pipeline, for a device. */
typedef struct vyre_program vyre_program;
/** A program with its arguments, which stay from one run to the next. */
typedef struct vyre_job vyre_job;

/** The exit codes of the tools. */
typedef enum vyre_status {
  VYRE_OK = 0,
  /** Bad usage, a bad program or bad data. */
  VYRE_BAD_INPUT = 1,
  /** The device cannot serve, a kernel trapped, or the time ran out. */
  VYRE_CANNOT_RUN = 3
} vyre_status;

/** A VYRE_BOOL takes four bytes. Where the type of data in memory is not the one that is needed, it
 * is converted as a file would be: a float is rounded, and any other change of value is an error.
 */
typedef uint32_t vyre_type;
enum {
  VYRE_BOOL,
  VYRE_U8,
  VYRE_I8,
  VYRE_U16,
  VYRE_I16,
  VYRE_U32,
  VYRE_I32,
  VYRE_U64,
  VYRE_I64,
  VYRE_F16,
  VYRE_BF16,
  VYRE_F32,
  VYRE_F64
};

const char *vyre_version(void);
/** The message of this thread's last failure, as a tool would print it. It lasts until the next. */
const char *vyre_last_error(void);

/* Devices. */

enum {
  /** Neither read nor write compiled code on disk. */
  VYRE_DEVICE_NO_CACHE = 1,
  /** Run under the Khronos validation layer, whose reports become failures. */
  VYRE_DEVICE_VALIDATE = 2
};

/** The selector is `auto`, an index or a part of a name. For NULL it is VYRE_DEVICE, or `auto`. */
vyre_status vyre_device_open(const char *selector, uint32_t flags, vyre_device **device);
void vyre_device_free(vyre_device *device);
const char *vyre_device_name(const vyre_device *device);
/** Sets `*idle` to whether all work is complete. */
vyre_status vyre_device_poll(vyre_device *device, int *idle);
/** Waits for all work. A timeout of 0 is none. Traps are reported by jobs and buffers, not here. */
vyre_status vyre_device_wait(vyre_device *device, uint32_t timeout_ms);
/** Whether the device takes no more work: after a timeout that left it busy, after a fault of the
 * driver, or in a child of fork(). */
int vyre_device_is_lost(const vyre_device *device);

/* Buffers. Positions and counts are in scalars, and the lanes of a vector are the last dimension.
 */

/** `data` holds elements of `data_type`. If it is NULL, the buffer starts as zeros. */
vyre_status vyre_buffer_create(vyre_device *device, vyre_type type, size_t rank,
                               const uint64_t *shape, vyre_type data_type, const void *data,
                               vyre_buffer **buffer);
void vyre_buffer_free(vyre_buffer *buffer);
vyre_type vyre_buffer_type(const vyre_buffer *buffer);
size_t vyre_buffer_rank(const vyre_buffer *buffer);
/** The extents, which last as long as the handle. */
const uint64_t *vyre_buffer_shape(const vyre_buffer *buffer);
vyre_status vyre_buffer_write(vyre_buffer *buffer, uint64_t first, uint64_t count,
                              vyre_type data_type, const void *data);
/** Waits for all earlier work, and fails if the run that wrote the buffer has an unreported trap.
 */
vyre_status vyre_buffer_read(vyre_buffer *buffer, uint64_t first, uint64_t count,
                             vyre_type data_type, void *data);
/** Between buffers of one device, one type and one length. */
vyre_status vyre_buffer_copy(vyre_buffer *to, vyre_buffer *from);

/* Programs. The options are words of the tools, such as "-D", "T=i32" and "--entry=scan". */

/** Reads a program in any form, or a module from vyre-translate. */
vyre_status vyre_program_load(vyre_device *device, const char *path, const char *const *options,
                              size_t option_count, vyre_program **program);
/** Likewise from memory. Messages show `name`, and imports are relative to its folder. It may be
 * NULL. */
vyre_status vyre_program_compile(vyre_device *device, const char *source, size_t length,
                                 const char *name, const char *const *options, size_t option_count,
                                 vyre_program **program);
void vyre_program_free(vyre_program *program);
/** That of its kernel or pipeline. */
const char *vyre_program_name(const vyre_program *program);
/** The warnings from reading it, as the tools print them. */
const char *vyre_program_messages(const vyre_program *program);

typedef struct vyre_parameter {
  const char *name;
  /** "scalar", "size", or the keyword of a buffer, such as "in", "out" or "inout". */
  const char *kind;
  vyre_type type;
  /** 1, unless it is a vector. */
  uint32_t lanes;
  /** The dimensions of a buffer without the lanes, and else 0. */
  uint32_t rank;
} vyre_parameter;

/** The parameters in the order of declaration, then the sizes, and past those NULL. */
const vyre_parameter *vyre_program_parameter(const vyre_program *program, size_t index);

/* Jobs. Each argument stays until it is set again. */

vyre_status vyre_job_create(vyre_program *program, vyre_job **job);
void vyre_job_free(vyre_job *job);

/** The job uses the buffer itself, and so updates an `inout` or an `out` in place. */
vyre_status vyre_job_set_buffer(vyre_job *job, const char *name, vyre_buffer *buffer);
/** Copies data for any input. */
vyre_status vyre_job_set_data(vyre_job *job, const char *name, size_t rank, const uint64_t *shape,
                              vyre_type data_type, const void *data);
/** Likewise one value, for a scalar or a size. */
vyre_status vyre_job_set_scalar(vyre_job *job, const char *name, vyre_type data_type,
                                const void *value);
/** A literal, a generator or a file, as after `vyre-run --in NAME=`. */
vyre_status vyre_job_set_source(vyre_job *job, const char *name, const char *source);

/** A program says itself how many invocations run. For a kernel with `workgroup(...)`, this gives
 * the number of workgroups on each axis instead. */
vyre_status vyre_job_set_workgroups(vyre_job *job, uint32_t x, uint32_t y, uint32_t z);
/** Likewise, but the device reads the three from a buffer of VYRE_U32 as the launch starts, so an
 * earlier job may compute them. Counts past the device's limits are a trap. */
vyre_status vyre_job_set_workgroups_indirect(vyre_job *job, vyre_buffer *counts,
                                             uint64_t byte_offset);
/** Forgets the arguments, the workgroups and the results. It keeps the code and the plans. */
vyre_status vyre_job_clear(vyre_job *job);

/** Starts a run. It waits only for an element that a pipeline reads, and for an earlier run that
 * may have trapped, if that was of this job or wrote one of its buffers. */
vyre_status vyre_job_start(vyre_job *job);
/** Starts jobs of one device in order, in one submission where none of them has to wait. */
vyre_status vyre_job_start_chain(vyre_job *const *jobs, size_t count);
/** Waits for the last run, and reports a trap. A timeout of 0 is none. */
vyre_status vyre_job_wait(vyre_job *job, uint32_t timeout_ms);
/** Starts and waits, within one timeout. Compiling does not count. */
vyre_status vyre_job_run(vyre_job *job, uint32_t timeout_ms);

/** A new handle to a buffer of the last run that was started, until an argument changes. While a
 * handle to an `out` that the job made is held, the next run takes other memory. */
vyre_status vyre_job_result(vyre_job *job, const char *name, vyre_buffer **buffer);
/** Of the last run, once it is waited for: warnings, such as traps that were resumed. */
const char *vyre_job_messages(vyre_job *job);
/** Likewise what it printed. */
const char *vyre_job_output(vyre_job *job);

/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#ifdef __cplusplus
}
#endif

#endif /* VYRE_VYRE_C_H */
