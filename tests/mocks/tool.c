/* Generic mock tool. Prints the file <argv[0]><argv[1]>.stdout or <argv[0]>.stdout, if one exists.
 * Otherwise, when named nvidia-smi or deviceQuery, it prints FAKE_GPUS in that tool's format. */
#include "fault.h"

enum { MAX_GPUS = 128 };

static int replay_output(const char *program, const char *argument) {
  char path[4096];
  const char *extension = strstr(program, ".exe");
  int size = (int)(extension ? (size_t)(extension - program) : strlen(program));
  snprintf(path, sizeof path, "%.*s%s.stdout", size, program, argument);
#ifdef _WIN32
  wchar_t wide[4096];
  GetModuleFileNameW(NULL, wide, 4096);
  swprintf(wide + wcslen(wide) - 4, 1024, L"%hs.stdout", argument);
  FILE *file = _wfopen(wide, L"rb");
#else
  FILE *file = fopen(path, "rb");
#endif
  if (!file)
    return 0;
  for (int c = fgetc(file); c != EOF; c = fgetc(file))
    putchar(c);
  fclose(file);
  return 1;
}

static int run_nvidia_smi(const mock_gpu *gpus, int count) {
  int status = 0;
  puts(count ? "compute_cap, uuid, mig.mode.current, name" : "No devices were found");
  for (int i = 0; i < count; i++)
    if (gpus[i].major)
      printf("%d.%d, %s, %s, %s\n", gpus[i].major, gpus[i].minor, gpus[i].uuid,
             strchr(get_env("FAKE_MIG", ""), '0' + i) ? "Enabled" : "[N/A]", gpus[i].name);
    else
      status = printf("Unable to determine the device handle for GPU%d: Unknown Error\n", i) > 0;
  return count ? status : 6;
}

static int run_device_query(const mock_gpu *gpus, int count) {
  printf(" CUDA Device Query\n\nDetected %d CUDA Capable device(s)\n", count);
  if (!count)
    puts("cudaGetDeviceCount returned 100\n-> no CUDA-capable device is detected");
  for (int i = 0; i < count; i++)
    if (gpus[i].major)
      printf("\nDevice %d: \"%s\"\n  CUDA Driver Version / Runtime Version  13.0 / 12.4\n"
             "  CUDA Capability Major/Minor version number:    %d.%d\n",
             i, gpus[i].name, gpus[i].major, gpus[i].minor);
  return !count;
}

int main(int argc, char **argv) {
  static mock_gpu gpus[MAX_GPUS];
  int count = read_gpus(gpus, MAX_GPUS);
  int is_smi = strstr(argv[0], "nvidia-smi") != NULL;
  int is_query = strstr(argv[0], "deviceQuery") != NULL;
  int code = inject_fault(is_smi ? "FAKE_SMI" : is_query ? "FAKE_QUERY" : "FAKE_TOOL");
  if ((argc > 1 && replay_output(argv[0], argv[1])) || replay_output(argv[0], "") || code)
    return code;
  return is_smi ? run_nvidia_smi(gpus, count) : is_query ? run_device_query(gpus, count) : 1;
}
