/* Windows has no exec(), so the command runs as a foreground child process. */
#include "internal.h"
#ifdef _WIN32

/* The console also sends Ctrl-C to the command, so this process ignores it and waits. */
static BOOL WINAPI ignore_console_interrupt(DWORD event) {
  return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

void ga_block_signals(void) {
  SetConsoleCtrlHandler(ignore_console_interrupt, TRUE);
}

static void set_job_limits(HANDLE job_object, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits;
  memset(&limits, 0, sizeof limits);
  limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  SetInformationJobObject(job_object, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

ga_command_result ga_run_foreground_command(const ga_string_list *command) {
  STARTUPINFOW startup_info = {0};
  startup_info.cb = sizeof startup_info;
  startup_info.dwFlags = STARTF_USESTDHANDLES;
  HANDLE *handles[] = {&startup_info.hStdInput, &startup_info.hStdOutput, &startup_info.hStdError};
  const DWORD handle_ids[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  for (int i = 0; i < GA_ARRAY_LENGTH(handle_ids); i++) {
    *handles[i] = GetStdHandle(handle_ids[i]);
    SetHandleInformation(*handles[i], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  }
  /* cmd.exe parses a forward slash in its own path as an option. */
  char *program = ga_format_string("%s", command->items[0]);
  for (char *slash = program; (slash = strchr(slash, '/'));)
    *slash = '\\';
  ga_string_list arguments = {0};
  ga_string_list_append(&arguments, program);
  ga_string_list_extend(&arguments, (ga_string_list){command->items + 1, command->count - 1});
  PROCESS_INFORMATION process_info;
  if (!CreateProcessW(ga_convert_to_wide_string(program),
                      ga_convert_to_wide_string(ga_format_windows_command_line(&arguments)), NULL,
                      NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup_info, &process_info))
    return (ga_command_result){ga_format_last_error(), 0, 0};
  /* The job object kills the command if this process is killed. JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
   * is cleared after a normal exit, so that servers started by the command keep running. */
  HANDLE job_object = CreateJobObjectW(NULL, NULL);
  set_job_limits(job_object, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
  AssignProcessToJobObject(job_object, process_info.hProcess);
  ResumeThread(process_info.hThread);
  WaitForSingleObject(process_info.hProcess, INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(process_info.hProcess, &status);
  set_job_limits(job_object, 0);
  CloseHandle(job_object);
  CloseHandle(process_info.hThread);
  CloseHandle(process_info.hProcess);
  return (ga_command_result){NULL, (int)status, 0};
}

const char *ga_exec_command(const ga_string_list *command) {
  ga_block_signals();
  ga_command_result result = ga_run_foreground_command(command);
  if (!result.error)
    exit(result.exit_status);
  return result.error;
}

const char *ga_get_executable_path(void) {
  wchar_t path[4096] = L"";
  GetModuleFileNameW(NULL, path, GA_ARRAY_LENGTH(path));
  return ga_get_real_path(ga_convert_to_utf8(path));
}

#endif
