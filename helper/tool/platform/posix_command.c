#include "../../core/platform/internal.h"
#ifndef _WIN32

#include "launcher_platform.h"

#include <sys/resource.h>
#include <sys/time.h>

static const int forwarded_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
static sigset_t initial_signal_mask;
static volatile pid_t command_pid;
static void (*wait_callback)(void *);
static void *wait_callback_argument;
static constexpr int64_t NANOSECONDS_PER_SECOND = 1000000000;

void ga_block_signals(void) {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (int i = 0; i < GA_ARRAY_LENGTH(forwarded_signals); i++)
    sigaddset(&blocked, forwarded_signals[i]);
  sigprocmask(SIG_BLOCK, &blocked, &initial_signal_mask);
}

/* Keyboard signals are not forwarded: the terminal also sends them to the command, and a duplicate
 * would interrupt its cleanup. */
static void forward_signal(int signal_number, siginfo_t *info, void *unused) {
  (void)unused;
  bool from_keyboard = !info->si_pid && (signal_number == SIGINT || signal_number == SIGQUIT);
  if (command_pid > 0 && !from_keyboard)
    kill(command_pid, signal_number);
}

void ga_set_wait_callback(void (*callback)(void *), void *argument) {
  wait_callback = callback;
  wait_callback_argument = argument;
}

static void interrupt_wait(int signal_number) {
  (void)signal_number;
}

/* Returns the wait status of `child`. */
static int wait_for_command(pid_t child) {
  struct sigaction action = {.sa_handler = interrupt_wait};
  sigaction(SIGALRM, &action, nullptr);
  const struct itimerval timer = {.it_value.tv_usec = 100000};
  int status = 0;
  for (setitimer(ITIMER_REAL, &timer, nullptr); waitpid(child, &status, 0) < 0 && errno == EINTR;
       setitimer(ITIMER_REAL, &timer, nullptr))
    if (wait_callback)
      wait_callback(wait_callback_argument);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, nullptr);
  return status;
}

ga_command_result ga_run_foreground_command(const ga_string_list *command) {
  ga_command_result result = {0};
  int error_pipe[2];
  if (pipe(error_pipe) != 0)
    return (ga_command_result){strerror(errno), 0, 0};
  fcntl(error_pipe[0], F_SETFD, FD_CLOEXEC);
  fcntl(error_pipe[1], F_SETFD, FD_CLOEXEC);
  pid_t child = fork();
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &initial_signal_mask, nullptr);
    const char *error = ga_exec_command(command);
    _exit(write(error_pipe[1], error, strlen(error)) < 0 ? 125 : 126);
  }
  char error[256] = "";
  result.error = child < 0 ? strerror(errno) : nullptr;
  close(error_pipe[1]);
  if (read(error_pipe[0], error, sizeof error - 1) > 0)
    result.error = ga_format_string("%s", error);
  close(error_pipe[0]);
  if (child < 0)
    return result;

  command_pid = child;
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_sigaction = forward_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (int i = 0; i < GA_ARRAY_LENGTH(forwarded_signals); i++)
    sigaction(forwarded_signals[i], &action, nullptr);
  sigprocmask(SIG_SETMASK, &initial_signal_mask, nullptr);
  signal(SIGPIPE, SIG_IGN); /* SIGPIPE must not prevent the cleanup. */
  int status = wait_for_command(child);
  command_pid = 0;
  result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result.exit_status = result.signal ? 128 + result.signal : WEXITSTATUS(status);
  return result;
}

void ga_exit_with_signal(int signal_number) {
  /* A core dump of this process would overwrite that of the command. */
  struct rlimit core_limit = {0, 0};
  setrlimit(RLIMIT_CORE, &core_limit);
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

long ga_get_process_id(void) {
  return (long)getpid();
}

const char *ga_get_parent_process_name(void) {
  return ga_get_base_name(ga_get_real_path(ga_format_string("/proc/%ld/exe", (long)getppid())));
}

const char *ga_create_directory(const char *path) {
  return mkdir(path, 0777) == 0 ? nullptr : strerror(errno);
}

const char *ga_link_executable(const char *program, const char *link) {
  return symlink(program, link) == 0 ? nullptr : strerror(errno);
}

bool ga_link_directory(const char *directory, const char *link) {
  return symlink(directory, link) == 0;
}

bool ga_move_directory(const char *path, const char *new_path) {
  return rename(path, new_path) == 0;
}

bool ga_copy_executable(const char *program, const char *copy_path) {
  ga_string_buffer contents = {0};
  if (ga_read_file(program, 1 << 28, 60, &contents))
    return false;
  unlink(copy_path);
  int descriptor = open(copy_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0777);
  if (descriptor < 0)
    return false;
  bool is_written = write(descriptor, contents.bytes, contents.size) == (ssize_t)contents.size;
  if (close(descriptor) == 0 && is_written)
    return true;
  unlink(copy_path);
  return false;
}

int64_t ga_get_modification_time(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return -1;
#ifdef __APPLE__
  return status.st_mtime * NANOSECONDS_PER_SECOND + status.st_mtimespec.tv_nsec;
#else
  return status.st_mtime * NANOSECONDS_PER_SECOND + status.st_mtim.tv_nsec;
#endif
}

bool ga_set_modification_time(const char *path, int64_t nanoseconds) {
  const struct timespec times[] = {
      {.tv_nsec = UTIME_OMIT},
      {nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND}};
  return utimensat(AT_FDCWD, path, times, 0) == 0;
}

const char *ga_create_input_pipe(const char *text) {
  int descriptors[2];
  if (pipe(descriptors) != 0)
    return nullptr;
  /* A write must not block, because the pipe has no reader yet. */
  fcntl(descriptors[1], F_SETFL, O_NONBLOCK);
  bool written = write(descriptors[1], text, strlen(text)) == (ssize_t)strlen(text);
  close(descriptors[1]);
  return written ? ga_format_string("/dev/fd/%d", descriptors[0]) : nullptr;
}

bool ga_is_terminal(int descriptor) {
  return isatty(descriptor) && !ga_string_equals(getenv("TERM"), "dumb");
}

void *ga_library_open_optional(const char *name, int version) {
#ifdef __APPLE__
  return dlopen(
      ga_format_string(ga_string_equals(name, "archive") ? "lib%s.dylib" : "lib%s.%d.dylib", name,
                       version),
      RTLD_LAZY);
#else
  return dlopen(ga_format_string("lib%s.so.%d", name, version), RTLD_LAZY);
#endif
}

#endif
