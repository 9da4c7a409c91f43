/* Link with -Wl,--wrap=_exit to flush gcov data from probe subprocesses, which call _exit. */
void __gcov_dump(void);
void __real__exit(int status);

void __wrap__exit(int status) {
  __gcov_dump();
  __real__exit(status);
}
