/* The configure-time program, which a vendored CMake module compiles. It handles the module's
 * protocol messages. For any other command it compiles the gpuarch tool if necessary, and executes
 * it. */
#include "configure.h"

#include <stdio.h>

static const char *get_sibling_path(const char *name) {
  return ga_format_string("%s/%s", ga_get_parent_directory(ga_get_executable_path()), name);
}

/* The file "tool" contains the executable's relative path. It is written after a successful
 * compile, so no process runs a partial executable. */
static const char *find_compiled_tool(void) {
  const char *path = get_sibling_path(ga_read_small_file(get_sibling_path("tool")));
  return ga_is_executable(path) ? path : NULL;
}

/* Runs the command that BuildHelper.cmake has written, one argument per line. Its last argument is
 * the prefix of the output option. Returns the cause of a failure, or NULL. */
static const char *compile_tool(void) {
  enum { TIMEOUT_SECONDS = 600 };
  ga_string_list command = ga_split_lines(ga_read_small_file(get_sibling_path("tool-command")));
  if (!command.count)
    return "gpuarch-cli.c is missing";
  const char *compiler = ga_find_program(command.items[0]);
  const char *directory = compiler ? ga_create_temp_directory(get_sibling_path(".")) : NULL;
  if (!directory)
    return compiler ? "the build directory is read-only" : "its compiler is not on PATH";
  const char *name =
      ga_format_string("%s/gpuarch" GA_EXECUTABLE_SUFFIX, ga_get_base_name(directory));
  command.items[0] = compiler;
  command.items[command.count - 1] =
      ga_format_string("%s%s", command.items[command.count - 1], get_sibling_path(name));
  const char *failure = ga_subprocess_get_error(ga_subprocess_start(&command, TIMEOUT_SECONDS));
  return failure ? ga_format_string("%s %s", compiler, failure)
                 : ga_write_file(get_sibling_path("tool"), name);
}

static const char *find_installed_tool(void) {
  const char *path = ga_find_program("gpuarch");
  return path && !ga_string_equals(ga_get_real_path(path),
                                   ga_get_real_path(ga_get_executable_path()))
             ? path
             : NULL;
}

/* Executes the gpuarch tool with `arguments`. Returns only on failure. */
static void execute_tool(ga_string_list arguments) {
  const char *failure = find_compiled_tool() ? NULL : compile_tool();
  const char *tool = failure ? find_installed_tool() : find_compiled_tool();
  if (tool) {
    ga_string_list command = {0};
    ga_string_list_append(&command, tool);
    ga_string_list_extend(&command, arguments);
    failure = ga_exec_command(&command);
  }
  fprintf(stderr,
          "gpuarch: error: This command needs the gpuarch tool, which could not be built: %s.\n"
          "  Put gpuarch-cli.c beside FindGPUArch.cmake and configure with a C23 compiler (GCC 13 "
          "or newer), or install GPUArch so that gpuarch is on PATH.\n",
          failure ? failure : "its directory was modified");
}

typedef struct {
  int argc;
  char **argv;
  bool has_responded;
} configure_process;

static void dispatch_configure_command(void *argument) {
  configure_process *process = argument;
  ga_string_list arguments = ga_init_process(process->argc, process->argv);
  if (arguments.count && ga_string_equals(*arguments.items, GA_TASK_COMMAND))
    ga_task_run_and_exit(ga_run_library_task,
                         &(ga_string_list){arguments.items + 1, arguments.count - 1});
  if (arguments.count != 2 || !ga_string_equals(*arguments.items, GA_PROTOCOL_COMMAND)) {
    execute_tool(arguments);
    return;
  }
  ga_context context = {0};
  ga_handle_protocol_message(&context, arguments.items[1]);
  process->has_responded = context.is_module && fflush(stdout) == 0;
}

int main(int argc, char **argv) {
  configure_process process = {argc, argv, false};
  return ga_pool_run_without_cleanup(dispatch_configure_command, &process) && process.has_responded
             ? GA_EXIT_SUCCESS
             : GA_EXIT_BAD_INPUT;
}
