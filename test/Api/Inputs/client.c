/* The C interface as its users see it. It prints each check that fails. */

#include <vyre/vyre_c.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char kernels[] =
    "kernel saxpy(a: f32, in x: f32[n], inout y: f32[n]) {\n"
    "  y[global_id.x] = fma(a, x[global_id.x], y[global_id.x]);\n"
    "}\n"
    "kernel twice(in x: f32[n], out y: f32[n]) { y[global_id.x] = 2.0 * x[global_id.x]; }\n"
    "kernel mark(inout seen: u32[n]) workgroup(2) { seen[global_id.x] += group_id.x + 1; }\n"
    "kernel plan(groups: u32, out counts: u32[4]) grid(1) {\n"
    "  counts[1] = groups; counts[2] = 1; counts[3] = 1;\n"
    "}\n"
    "kernel down(inout x: u32[1]) { x[0] -= 1; assert(x[0] != 0, \"not zero\"); }\n";

static int failures = 0;
static vyre_device *device;

static void expect(int holds, int line) {
  if (!holds) {
    printf("line %d fails; the last error is: %s\n", line, vyre_last_error());
    ++failures;
  }
}

#define EXPECT(condition) expect(condition, __LINE__)
#define OK(call) EXPECT((call) == VYRE_OK)
#define FAILS(call, status, text) EXPECT((call) == (status) && strstr(vyre_last_error(), text))

/* The job keeps its program alive. */
static vyre_job *job_for(const char *entry) {
  const char *options[] = {"--entry", NULL};
  vyre_program *program;
  vyre_job *job;
  options[1] = entry;
  OK(vyre_program_compile(device, kernels, strlen(kernels), NULL, options, 2, &program));
  OK(vyre_job_create(program, &job));
  vyre_program_free(program);
  return job;
}

/* From doubles, which convert to any type. */
static vyre_buffer *buffer_of(vyre_type type, uint64_t length, const double *numbers) {
  vyre_buffer *buffer;
  OK(vyre_buffer_create(device, type, 1, &length, VYRE_F64, numbers, &buffer));
  return buffer;
}

/* Whether the elements, each followed by a blank, are that text. */
static int holds(vyre_buffer *buffer, const char *wanted) {
  double numbers[8];
  char text[200] = "";
  const uint64_t length = buffer ? vyre_buffer_shape(buffer)[0] : 0;
  if (vyre_buffer_read(buffer, 0, length, VYRE_F64, numbers) != VYRE_OK)
    return 0;
  for (uint64_t i = 0; i < length; ++i)
    sprintf(text + strlen(text), "%g ", numbers[i]);
  return strcmp(text, wanted) == 0;
}

static void chains_jobs_on_shared_buffers(void) {
  const double x[] = {1, 2, 3}, start[] = {10, 20, 30};
  vyre_buffer *between = buffer_of(VYRE_F32, 3, NULL), *y = buffer_of(VYRE_F32, 3, start);
  vyre_job *chain[3];
  const uint64_t three = 3;
  float a = 1;
  int idle = 0;
  chain[0] = job_for("twice");
  chain[1] = chain[2] = job_for("saxpy");
  OK(vyre_job_set_data(chain[0], "x", 1, &three, VYRE_F64, x));
  OK(vyre_job_set_buffer(chain[0], "y", between));
  OK(vyre_job_set_buffer(chain[1], "x", between));
  OK(vyre_job_set_buffer(chain[1], "y", y));
  vyre_buffer_free(between);

  FAILS(vyre_job_start_chain(chain, 3), VYRE_BAD_INPUT, "missing input for 'a: f32'");
  OK(vyre_job_set_scalar(chain[1], "a", VYRE_F32, &a));
  OK(vyre_job_start_chain(chain, 3));
  a = 100;
  OK(vyre_job_set_scalar(chain[1], "a", VYRE_F32, &a));
  OK(vyre_job_start(chain[1]));
  OK(vyre_job_start_chain(NULL, 0));
  vyre_job_free(chain[0]);
  vyre_job_free(chain[1]);
  OK(vyre_device_wait(device, 60000));
  EXPECT(vyre_device_poll(device, &idle) == VYRE_OK && idle);
  EXPECT(holds(y, "214 428 642 "));
  vyre_buffer_free(y);
}

static void leaves_held_results_alone(void) {
  vyre_job *job = job_for("twice");
  vyre_buffer *first, *second;
  const int32_t seven = 7;
  OK(vyre_job_set_source(job, "x", "1,2"));
  FAILS(vyre_job_result(job, "y", &first), VYRE_BAD_INPUT, "run the job first");
  EXPECT(first == NULL);
  OK(vyre_job_run(job, 0));
  OK(vyre_job_result(job, "y", &first));
  OK(vyre_job_set_buffer(job, "x", first));
  OK(vyre_job_run(job, 0));
  OK(vyre_job_result(job, "y", &second));
  EXPECT(holds(first, "2 4 ") && holds(second, "4 8 "));
  EXPECT(vyre_buffer_type(second) == VYRE_F32 && vyre_buffer_rank(second) == 1);

  OK(vyre_buffer_write(second, 1, 1, VYRE_I32, &seven));
  OK(vyre_buffer_copy(first, second));
  EXPECT(holds(first, "4 7 "));
  OK(vyre_job_set_buffer(job, "y", first));
  FAILS(vyre_job_run(job, 0), VYRE_BAD_INPUT, "one buffer is given for 'x' and for 'y'");
  OK(vyre_job_clear(job));
  FAILS(vyre_job_run(job, 0), VYRE_BAD_INPUT, "missing input");
  vyre_job_free(job);
  vyre_buffer_free(first);
  vyre_buffer_free(second);
}

static void dispatches_directly_and_indirectly(void) {
  vyre_buffer *seen = buffer_of(VYRE_U32, 6, NULL), *counts = buffer_of(VYRE_U32, 4, NULL);
  vyre_job *chain[2], *plain = job_for("twice");
  uint32_t groups = 2;
  chain[0] = job_for("plan");
  chain[1] = job_for("mark");
  OK(vyre_job_set_buffer(chain[1], "seen", seen));
  OK(vyre_job_run(chain[1], 0));
  EXPECT(holds(seen, "1 1 2 2 3 3 "));
  OK(vyre_job_set_workgroups(chain[1], 1, 1, 1));
  OK(vyre_job_run(chain[1], 0));
  EXPECT(holds(seen, "2 2 2 2 3 3 "));
  OK(vyre_job_set_workgroups(chain[1], 0, 1, 1));
  OK(vyre_job_run(chain[1], 0));
  EXPECT(holds(seen, "2 2 2 2 3 3 "));

  OK(vyre_job_set_scalar(chain[0], "groups", VYRE_U32, &groups));
  OK(vyre_job_set_buffer(chain[0], "counts", counts));
  OK(vyre_job_set_workgroups_indirect(chain[1], counts, 4));
  OK(vyre_job_start_chain(chain, 2));
  EXPECT(holds(seen, "3 3 4 4 3 3 "));
  groups = 0xFFFFFFFF;
  OK(vyre_job_set_scalar(chain[0], "groups", VYRE_U32, &groups));
  OK(vyre_job_start_chain(chain, 2));
  FAILS(vyre_job_wait(chain[1], 0), VYRE_CANNOT_RUN, "which is all that the device allows");
  EXPECT(holds(seen, "3 3 4 4 3 3 "));

  FAILS(vyre_job_set_workgroups_indirect(chain[1], counts, 8), VYRE_BAD_INPUT, "do not fit");
  FAILS(vyre_job_set_workgroups_indirect(chain[1], counts, 2), VYRE_BAD_INPUT, "multiple of 4");
  FAILS(vyre_job_set_workgroups(plain, 1, 1, 1), VYRE_BAD_INPUT, "add 'workgroup(...)'");
  vyre_job_free(plain);
  vyre_job_free(chain[0]);
  vyre_job_free(chain[1]);
  vyre_buffer_free(seen);
  vyre_buffer_free(counts);
}

static void reports_a_trap_to_whoever_reads(void) {
  const double one = 1;
  vyre_buffer *x = buffer_of(VYRE_U32, 1, &one);
  vyre_job *job = job_for("down");
  uint32_t found;
  OK(vyre_job_set_buffer(job, "x", x));
  OK(vyre_job_start(job));
  vyre_job_free(job);
  FAILS(vyre_buffer_read(x, 0, 1, VYRE_U32, &found), VYRE_CANNOT_RUN, "assert \"not zero\"");
  vyre_buffer_free(x);
}

static void refuses_misuse(void) {
  static const char broken[] = "kernel k() { x = 1; }";
  const double half = 0.5;
  const uint64_t huge[] = {UINT64_MAX, 2};
  vyre_job *job = job_for("saxpy");
  vyre_buffer *words = buffer_of(VYRE_U32, 2, NULL), *none;
  vyre_program *program;
  vyre_device *absent;
  FAILS(vyre_device_open("no such device", 0, &absent), VYRE_CANNOT_RUN, "no such device");
  FAILS(vyre_program_compile(device, broken, sizeof broken - 1, "k.vyre", NULL, 0, &program),
        VYRE_BAD_INPUT, "k.vyre:1:14: error: unknown name 'x'");
  FAILS(vyre_program_load(device, "absent.vyre", NULL, 0, &program), VYRE_BAD_INPUT, "cannot read");
  FAILS(vyre_job_run(NULL, 0), VYRE_BAD_INPUT, "is NULL");
  FAILS(vyre_job_create(program, NULL), VYRE_BAD_INPUT, "is NULL");
  FAILS(vyre_job_set_scalar(job, "b", VYRE_F64, &half), VYRE_BAD_INPUT, "no input named 'b'");
  FAILS(vyre_job_set_scalar(job, "n", VYRE_F64, &half), VYRE_BAD_INPUT, "0.5");
  FAILS(vyre_job_set_scalar(job, "a", 99, &half), VYRE_BAD_INPUT, "99 is no vyre_type");
  FAILS(vyre_job_set_buffer(job, "x", words), VYRE_BAD_INPUT, "holds u32 on the device");
  FAILS(vyre_buffer_create(device, VYRE_U8, 2, huge, 0, NULL, &none), VYRE_BAD_INPUT, "too large");
  FAILS(vyre_buffer_write(words, UINT64_MAX, 1, VYRE_F64, &half), VYRE_BAD_INPUT, "do not fit");
  FAILS(vyre_buffer_read(words, 0, 2, VYRE_U32, NULL), VYRE_BAD_INPUT, "is NULL");
  vyre_job_free(job);
  vyre_buffer_free(words);
  vyre_buffer_free(none);
}

static void describes_a_file(const char *saxpy) {
  vyre_program *program;
  const vyre_parameter *y, *n;
  OK(vyre_program_load(device, saxpy, NULL, 0, &program));
  /* The program keeps the device. */
  vyre_device_free(device);
  y = vyre_program_parameter(program, 2);
  n = vyre_program_parameter(program, 3);
  EXPECT(!strcmp(vyre_program_name(program), "saxpy") && !*vyre_program_messages(program));
  EXPECT(!strcmp(y->name, "y") && !strcmp(y->kind, "inout") && y->type == VYRE_F32 && y->rank == 1);
  EXPECT(!strcmp(n->kind, "size") && !vyre_program_parameter(program, 4));
  vyre_program_free(program);
}

int main(int count, char **arguments) {
  OK(vyre_device_open(NULL, VYRE_DEVICE_VALIDATE, &device));
  if (count != 2 || !device)
    return EXIT_FAILURE;
  chains_jobs_on_shared_buffers();
  leaves_held_results_alone();
  dispatches_directly_and_indirectly();
  reports_a_trap_to_whoever_reads();
  refuses_misuse();
  describes_a_file(arguments[1]);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
