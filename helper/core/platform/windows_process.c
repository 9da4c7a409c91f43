#include "internal.h"
#ifdef _WIN32

#ifdef _MSC_VER
#pragma comment(lib, "shell32")
#endif

struct ga_child {
  HANDLE job_object, process, pipes[2];
};

/* Executable that runs each ga_task. NULL in the GPUArch C library, which runs tasks in-process. */
static const char *task_executable;

ga_string_list ga_init_process(int argc, char **argv) {
  (void)argv; /* `argv` uses the ANSI code page, which is lossy. */
  wchar_t path[4096] = L"";
  GetModuleFileNameW(NULL, path, GA_ARRAY_LENGTH(path));
  task_executable = ga_convert_to_utf8(path);
  /* Suppress error dialogs; child processes inherit the error mode. */
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  _setmode(1, _O_BINARY);
  _setmode(2, _O_BINARY);
  ga_string_list arguments = {0};
  wchar_t **wide_argv = CommandLineToArgvW(GetCommandLineW(), &argc);
  for (int i = 1; wide_argv && i < argc; i++)
    ga_string_list_append(&arguments, ga_convert_to_utf8(wide_argv[i]));
  LocalFree((HLOCAL)wide_argv);
  return arguments;
}

/* Quotes `argument` for CommandLineToArgvW: backslashes are doubled only before a quote. */
static void append_windows_argument(ga_string_buffer *command_line, const char *argument) {
  if (*argument && !strpbrk(argument, " \t\n\"")) { /* cmd.exe rejects a quoted "/c". */
    ga_buffer_append_item(command_line, " ", "%s", argument);
    return;
  }
  ga_buffer_append_item(command_line, " ", "\"");
  for (size_t backslash_count = 0;; argument++) {
    if (*argument == '"' || !*argument)
      for (size_t i = 0; i < backslash_count + (*argument == '"'); i++)
        ga_buffer_append(command_line, "\\");
    backslash_count = *argument == '\\' ? backslash_count + 1 : 0;
    ga_buffer_append(command_line, "%c", *argument ? *argument : '"');
    if (!*argument)
      return;
  }
}

const char *ga_format_windows_command_line(const ga_string_list *arguments) {
  ga_string_buffer command_line = {0};
  for (int i = 0; i < arguments->count; i++)
    append_windows_argument(&command_line, arguments->items[i]);
  return ga_buffer_get_string(&command_line);
}

ga_subprocess *ga_subprocess_start(const ga_string_list *command, double timeout_seconds) {
  ga_subprocess *subprocess = ga_subprocess_create(timeout_seconds);
  struct ga_child *child = (struct ga_child *)ga_pool_alloc(sizeof *child);
  SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
  STARTUPINFOW startup_info = {0};
  startup_info.cb = sizeof startup_info;
  startup_info.dwFlags = STARTF_USESTDHANDLES;
  startup_info.hStdInput = CreateFileW(L"NUL", GENERIC_READ, 0, &inherited, OPEN_EXISTING, 0, NULL);
  CreatePipe(&child->pipes[0], &startup_info.hStdOutput, &inherited, 1 << 16);
  CreatePipe(&child->pipes[1], &startup_info.hStdError, &inherited, 1 << 16);
  /* The child must not inherit the parent's handles, because CMake waits until the parent's output
   * pipes are closed. */
  HANDLE parent_handles[] = {child->pipes[0], child->pipes[1], GetStdHandle(STD_OUTPUT_HANDLE),
                             GetStdHandle(STD_ERROR_HANDLE)};
  for (int i = 0; i < GA_ARRAY_LENGTH(parent_handles); i++)
    SetHandleInformation(parent_handles[i], HANDLE_FLAG_INHERIT, 0);

  PROCESS_INFORMATION process_info;
  if (CreateProcessW(ga_convert_to_wide_string(command->items[0]),
                     ga_convert_to_wide_string(ga_format_windows_command_line(command)), NULL, NULL,
                     TRUE, CREATE_SUSPENDED, NULL, NULL, &startup_info, &process_info)) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits;
    memset(&limits, 0, sizeof limits);
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    child->job_object = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(child->job_object, JobObjectExtendedLimitInformation, &limits,
                            sizeof limits);
    AssignProcessToJobObject(child->job_object, process_info.hProcess);
    ResumeThread(process_info.hThread);
    CloseHandle(process_info.hThread);
    child->process = process_info.hProcess;
    subprocess->child = child;
  } else {
    ga_buffer_append(&subprocess->stderr_buffer, "%s", ga_format_last_error());
    CloseHandle(child->pipes[0]);
    CloseHandle(child->pipes[1]);
  }
  CloseHandle(startup_info.hStdInput);
  CloseHandle(startup_info.hStdOutput);
  CloseHandle(startup_info.hStdError);
  return subprocess;
}

static LONG WINAPI terminate_without_dialog(EXCEPTION_POINTERS *exception) {
  TerminateProcess(GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
  return EXCEPTION_EXECUTE_HANDLER;
}

void ga_task_run_and_exit(ga_task *task, const ga_string_list *arguments) {
  /* The task's response uses a private descriptor, so that a library that prints to standard output
   * cannot corrupt the response. */
  int response_descriptor = _dup(1);
  _dup2(2, 1);
  SetUnhandledExceptionFilter(terminate_without_dialog);
  ga_string_buffer response = {0};
  task(arguments, &response);
  _write(response_descriptor, ga_buffer_get_string(&response), (unsigned)response.size);
  TerminateProcess(GetCurrentProcess(), 0);
}

ga_subprocess *ga_task_start(ga_task *task, const ga_string_list *arguments,
                             double timeout_seconds) {
  if (!task_executable)
    return ga_task_run_in_process(task, arguments);
  ga_string_list command = {0};
  ga_string_list_append(&command, task_executable);
  ga_string_list_append(&command, GA_TASK_COMMAND);
  ga_string_list_extend(&command, *arguments);
  return ga_subprocess_start(&command, timeout_seconds);
}

static bool read_child_pipe(HANDLE pipe, ga_string_buffer *text) {
  char buffer[65536];
  DWORD bytes_read = 0;
  if (!PeekNamedPipe(pipe, NULL, 0, NULL, &bytes_read, NULL) || !bytes_read ||
      !ReadFile(pipe, buffer, bytes_read < sizeof buffer ? bytes_read : (DWORD)sizeof buffer,
                &bytes_read, NULL))
    return false;
  ga_buffer_append_bytes(text, buffer, bytes_read);
  return true;
}

void ga_subprocess_wait(ga_subprocess *subprocess) {
  struct ga_child *child = subprocess->child;
  if (!child)
    return;
  subprocess->outcome = GA_SUBPROCESS_EXITED;
  for (bool has_output = true, has_exited = false;
       subprocess->outcome == GA_SUBPROCESS_EXITED && (has_output || !has_exited);) {
    has_exited = WaitForSingleObject(child->process, has_output ? 0 : 2) == WAIT_OBJECT_0;
    has_output = read_child_pipe(child->pipes[0], &subprocess->stdout_buffer);
    has_output = read_child_pipe(child->pipes[1], &subprocess->stderr_buffer) || has_output;
    if (subprocess->stdout_buffer.size > subprocess->output_limit ||
        subprocess->stderr_buffer.size > subprocess->output_limit)
      subprocess->outcome = GA_SUBPROCESS_OUTPUT_OVERFLOW;
    else if (!has_exited && ga_get_monotonic_time() > subprocess->deadline)
      subprocess->outcome = GA_SUBPROCESS_TIMED_OUT;
  }
  DWORD code = 0;
  GetExitCodeProcess(child->process, &code);
  subprocess->exit_code = (int)code;
  if (subprocess->outcome == GA_SUBPROCESS_EXITED && code >> 28 == 0xc)
    subprocess->outcome = GA_SUBPROCESS_CRASHED;
  TerminateJobObject(child->job_object, 1);
  HANDLE handles[] = {child->job_object, child->process, child->pipes[0], child->pipes[1]};
  for (int i = 0; i < GA_ARRAY_LENGTH(handles); i++)
    CloseHandle(handles[i]);
  subprocess->child = NULL;
}

#endif
