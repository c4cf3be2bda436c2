/* Runs a kernel four times from C, with a new scalar each time and a buffer that stays on the
 * device. */

#include <vyre/vyre_c.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(readability-identifier-naming): C has names in small letters.

static const char source[] = "kernel saxpy(a: f32, in x: f32[n], inout y: f32[n]) {\n"
                             "  let i = global_id.x;\n"
                             "  y[i] = fma(a, x[i], y[i]);\n"
                             "}\n";

static void check(vyre_status status) {
  if (status == VYRE_OK)
    return;
  fprintf(stderr, "%s\n", vyre_last_error());
  exit((int)status);
}

int main(void) {
  float numbers[] = {10, 20, 30};
  const uint64_t length = 3;
  vyre_device *device = NULL;
  vyre_program *program = NULL;
  vyre_buffer *y = NULL;
  vyre_job *job = NULL;

  check(vyre_device_open(NULL, 0, &device));
  check(vyre_program_compile(device, source, strlen(source), "saxpy", NULL, 0, &program));
  check(vyre_buffer_create(device, VYRE_F32, 1, &length, VYRE_F32, numbers, &y));

  check(vyre_job_create(program, &job));
  check(vyre_job_set_source(job, "x", "1,2,3"));
  check(vyre_job_set_buffer(job, "y", y));
  for (int a = 1; a <= 4; ++a) {
    check(vyre_job_set_scalar(job, "a", VYRE_I32, &a));
    check(vyre_job_start(job));
  }
  check(vyre_buffer_read(y, 0, length, VYRE_F32, numbers));
  printf("y = %g %g %g\n", numbers[0], numbers[1], numbers[2]);

  vyre_job_free(job);
  vyre_buffer_free(y);
  vyre_program_free(program);
  vyre_device_free(device);
  return EXIT_SUCCESS;
}

// NOLINTEND(readability-identifier-naming)
