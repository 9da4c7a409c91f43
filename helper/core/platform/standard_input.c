#include "internal.h"

#ifdef _WIN32

size_t ga_read_standard_input(void *buffer, size_t size) {
  DWORD bytes_read;
  return ReadFile(GetStdHandle(STD_INPUT_HANDLE), buffer, (DWORD)size, &bytes_read, NULL)
             ? bytes_read
             : 0;
}

#else

size_t ga_read_standard_input(void *buffer, size_t size) {
  struct pollfd input = {0, POLLIN, 0};
  ssize_t bytes_read;
  while ((bytes_read = read(0, buffer, size)) < 0 && (errno == EINTR || errno == EAGAIN))
    poll(&input, 1, -1);
  return bytes_read > 0 ? (size_t)bytes_read : 0;
}

#endif
