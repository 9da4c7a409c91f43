#include "internal.h"
#ifndef _WIN32

#ifdef __linux__
#include <sys/prctl.h>
#endif

struct ga_child {
  pid_t pid;
  struct pollfd pipes[2];
  struct ga_child *next;
};

static GA_THREAD_LOCAL struct ga_child *volatile running_children;
static bool is_standalone_process; /* false in an application that links the GPUArch C library */

/* Each child is in a separate process group, so it does not receive the terminal's SIGINT. */
static void kill_children_and_reraise(int signal_number) {
  for (struct ga_child *child = running_children; child; child = child->next)
    kill(-child->pid, SIGKILL);
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

ga_string_list ga_init_process(int argc, char **argv) {
  const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP};
  for (int i = 0; i < GA_ARRAY_LENGTH(fatal_signals); i++)
    if (signal(fatal_signals[i], kill_children_and_reraise) == SIG_IGN)
      signal(fatal_signals[i], SIG_IGN);
  signal(SIGCHLD, SIG_DFL);
  is_standalone_process = true;
  ga_string_list arguments = {0};
  for (int i = 1; i < argc; i++)
    ga_string_list_append(&arguments, argv[i]);
  return arguments;
}

/* Moves `descriptor` above the standard descriptors and sets close-on-exec. */
static int relocate_descriptor(int descriptor) {
  int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
  close(descriptor);
  return duplicate;
}

/* Returns true in the child process, and false in the parent or on error. */
static bool fork_subprocess(ga_subprocess *subprocess) {
  struct ga_child *child = (struct ga_child *)ga_pool_alloc(sizeof *child);
  int descriptors[4] = {-1, -1, -1, -1};
  bool has_pipes = pipe(descriptors) == 0 && pipe(descriptors + 2) == 0;
  for (int i = 0; has_pipes && i < 4; i++)
    descriptors[i] = relocate_descriptor(descriptors[i]);
  child->pid = has_pipes ? fork() : -1;
  if (child->pid == 0) {
    setpgid(0, 0);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    running_children = NULL;
    if (is_standalone_process)
      setenv("LC_ALL", "C", 1); /* The parent parses the child's output, so disable localization. */
    dup2(open("/dev/null", O_RDONLY), 0);
    dup2(descriptors[1], 1);
    dup2(descriptors[3], 2);
    return true;
  }
  if (child->pid < 0)
    ga_buffer_append(&subprocess->stderr_buffer, "%s", strerror(errno));
  for (int i = 0; i < 4; i++)
    if (descriptors[i] >= 0 && (i % 2 || child->pid < 0))
      close(descriptors[i]);
  if (child->pid < 0)
    return false;
  setpgid(child->pid, child->pid);
  child->pipes[0].fd = descriptors[0];
  child->pipes[1].fd = descriptors[2];
  child->pipes[0].events = child->pipes[1].events = POLLIN;
  child->next = running_children;
  running_children = subprocess->child = child;
  return false;
}

static void write_full_string(int descriptor, const char *text) {
  for (ssize_t bytes_written = 1; *text && bytes_written > 0;
       text += bytes_written > 0 ? bytes_written : 0)
    bytes_written = write(descriptor, text, strlen(text));
}

ga_subprocess *ga_subprocess_start(const ga_string_list *command, double timeout_seconds) {
  ga_subprocess *subprocess = ga_subprocess_create(timeout_seconds);
  size_t size = (size_t)command->count * sizeof(char *);
  char **argv = (char **)ga_pool_alloc(size + sizeof(char *));
  memcpy((void *)argv, (const void *)command->items, size);
  if (fork_subprocess(subprocess)) {
    execv(argv[0], argv);
    write_full_string(2, strerror(errno));
    _exit(127);
  }
  return subprocess;
}

void ga_task_run_and_exit(ga_task *task, const ga_string_list *arguments) {
  /* The task's response uses a private descriptor, so that a library that prints to standard output
   * cannot corrupt the response. */
  int response_descriptor = fcntl(1, F_DUPFD_CLOEXEC, 3);
  dup2(2, 1);
  ga_string_buffer response = {0};
  task(arguments, &response);
  write_full_string(response_descriptor, ga_buffer_get_string(&response));
  _exit(0);
}

ga_subprocess *ga_task_start(ga_task *task, const ga_string_list *arguments,
                             double timeout_seconds) {
  ga_subprocess *subprocess = ga_subprocess_create(timeout_seconds);
  if (fork_subprocess(subprocess)) {
    /* Do not run the host process's crash handlers in the child. */
    const int crash_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE};
    for (int i = 0; i < GA_ARRAY_LENGTH(crash_signals); i++)
      signal(crash_signals[i], SIG_DFL);
    ga_task_run_and_exit(task, arguments);
  }
  return subprocess;
}

/* Polls both pipes, for up to 10 ms if `should_wait`. Returns true on data or end of file. */
static bool read_child_pipes(ga_subprocess *subprocess, bool should_wait) {
  struct pollfd *pipes = subprocess->child->pipes;
  if (pipes[0].fd < 0 && pipes[1].fd < 0) {
    struct timespec delay = {0, 20000};
    if (should_wait)
      nanosleep(&delay, NULL);
    return false;
  }
  if (poll(pipes, 2, should_wait ? 10 : 0) <= 0)
    return false;
  for (int i = 0; i < 2; i++) {
    char buffer[65536];
    ssize_t bytes_read = pipes[i].revents ? read(pipes[i].fd, buffer, sizeof buffer) : 0;
    if (bytes_read > 0) {
      for (char *nul = buffer; (nul = (char *)memchr(nul, 0, (size_t)(buffer + bytes_read - nul)));)
        *nul = '\n';
      ga_buffer_append_bytes(i ? &subprocess->stderr_buffer : &subprocess->stdout_buffer, buffer,
                             (size_t)bytes_read);
    } else if (pipes[i].revents && (bytes_read == 0 || errno != EINTR)) {
      close(pipes[i].fd);
      pipes[i].fd = -1;
    }
  }
  return true;
}

/* Does not reap the child, so that its process group ID cannot be reused before kill(). */
static bool has_child_exited(ga_subprocess *subprocess) {
  siginfo_t info;
  memset(&info, 0, sizeof info);
  if (waitid(P_PID, (id_t)subprocess->child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    subprocess->outcome = GA_SUBPROCESS_EXITED; /* The host application already reaped the child. */
    return errno != EINTR;
  }
  subprocess->outcome = info.si_code == CLD_EXITED ? GA_SUBPROCESS_EXITED : GA_SUBPROCESS_CRASHED;
  subprocess->exit_code = info.si_status;
  return info.si_pid != 0;
}

static void kill_and_reap_child(struct ga_child *child) {
  kill(-child->pid, SIGKILL);
  /* A child blocked in the driver may not respond to SIGKILL, so stop waiting after 0.2 s. */
  double deadline = ga_get_monotonic_time() + 0.2;
  while (waitpid(child->pid, NULL, WNOHANG) == 0 && ga_get_monotonic_time() < deadline)
    poll(NULL, 0, 1);
  for (int i = 0; i < 2; i++)
    if (child->pipes[i].fd >= 0)
      close(child->pipes[i].fd);
  struct ga_child *volatile *link = &running_children;
  while (*link != child)
    link = &(*link)->next;
  *link = child->next;
}

void ga_subprocess_wait(ga_subprocess *subprocess) {
  if (!subprocess->child)
    return;
  /* Wait for the child's exit, not for end of file: a grandchild may keep the pipes open. */
  for (;;) {
    bool has_exited = has_child_exited(subprocess);
    bool has_output = read_child_pipes(subprocess, !has_exited);
    if (subprocess->stdout_buffer.size > subprocess->output_limit ||
        subprocess->stderr_buffer.size > subprocess->output_limit) {
      subprocess->outcome = GA_SUBPROCESS_OUTPUT_OVERFLOW;
      break;
    }
    if (has_exited && !has_output)
      break;
    if (!has_exited && ga_get_monotonic_time() > subprocess->deadline) {
      subprocess->outcome = GA_SUBPROCESS_TIMED_OUT;
      break;
    }
  }
  kill_and_reap_child(subprocess->child);
  subprocess->child = NULL;
}

#endif
