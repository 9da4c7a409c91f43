#include "internal.h"

ga_subprocess *ga_subprocess_start_program(double timeout_seconds, const char *program, ...) {
  ga_string_list command = {0};
  va_list arguments;
  va_start(arguments, program);
  for (const char *argument = program; argument; argument = va_arg(arguments, const char *))
    ga_string_list_append(&command, argument);
  va_end(arguments);
  return ga_subprocess_start(&command, timeout_seconds);
}

const char *ga_subprocess_get_termination_error(ga_subprocess *subprocess) {
  ga_subprocess_wait(subprocess);
  switch (subprocess->outcome) {
  case GA_SUBPROCESS_NOT_STARTED:
    return ga_format_string("could not be started: %s",
                            ga_buffer_get_string(&subprocess->stderr_buffer));
  case GA_SUBPROCESS_CRASHED:
    return ga_format_string(subprocess->exit_code & ~0xff ? "crashed (exception 0x%x)"
                                                          : "crashed (signal %u)",
                            (unsigned)subprocess->exit_code);
  case GA_SUBPROCESS_TIMED_OUT:
    return ga_format_string("timed out after %g s", subprocess->timeout_seconds);
  case GA_SUBPROCESS_OUTPUT_OVERFLOW:
    return ga_format_string("printed more than the limit of %d MiB",
                            (int)(subprocess->output_limit >> 20));
  default:
    return NULL;
  }
}

const char *ga_subprocess_get_output(ga_subprocess *subprocess) {
  ga_subprocess_wait(subprocess);
  return ga_format_string("%s\n%s", ga_buffer_get_string(&subprocess->stdout_buffer),
                          ga_buffer_get_string(&subprocess->stderr_buffer));
}

const char *ga_subprocess_get_error(ga_subprocess *subprocess) {
  const char *termination_error = ga_subprocess_get_termination_error(subprocess);
  if (termination_error || subprocess->exit_code == 0)
    return termination_error;
  ga_string_list output_lines = ga_split_lines(ga_buffer_get_string(
      subprocess->stderr_buffer.size ? &subprocess->stderr_buffer : &subprocess->stdout_buffer));
  return ga_format_string("exited with %d: %s", subprocess->exit_code,
                          ga_quote_string(ga_string_list_join(&output_lines, " ")));
}
