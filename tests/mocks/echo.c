/* Mock build tool that prints its arguments. --version prints an nvcc version string.
 *
 *   --exit N       exits with status N
 *   --env NAME     prints the environment variable NAME
 *   --call LINE    runs LINE with system() */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  const char *option = argc > 1 ? argv[1] : "";
  const char *value = argc > 2 ? argv[2] : "";
  if (strcmp(option, "--version") == 0)
    return puts("Cuda compilation tools, release 13.0, V13.0.1") < 0;
  if (strcmp(option, "--exit") == 0)
    return (int)strtol(value, NULL, 10);
  if (strcmp(option, "--env") == 0) {
    const char *text = getenv(value);
    return printf("%s", text ? text : "unset") < 0;
  }
  if (strcmp(option, "--call") == 0)
    return system(value) != 0; // NOLINT(cert-env33-c,bugprone-command-processor)
  for (int i = 1; i < argc; i++)
    printf("[%s]", argv[i]);
  return 0;
}
