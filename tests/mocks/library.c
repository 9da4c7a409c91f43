/* Mock of libcuda.so.1, libnvidia-ml.so.1 and libcudart.so. FAKE_VISIBLE lists the indices of the
 * GPUs that CUDA enumerates, in order; the real driver derives them from CUDA_VISIBLE_DEVICES. */
#include "fault.h"

#ifdef _WIN32
#define API __declspec(dllexport) int
#else
#define API int
#endif

enum { MAX_GPUS = 128, NO_DEVICE = 100, UNKNOWN = 999, NVML_NOT_LOADED = 9, NVML_LOST = 15 };

static int look_up_gpu(int index, int is_cuda_index, mock_gpu *gpu) {
  mock_gpu gpus[MAX_GPUS];
  int count = read_gpus(gpus, MAX_GPUS);
  const char *visible = is_cuda_index ? getenv("FAKE_VISIBLE") : NULL;
  if (visible && index >= 0 && index < (int)strlen(visible))
    index = visible[index] - '0';
  if (gpu && index >= 0 && index < count)
    *gpu = gpus[index];
  return visible ? (int)strlen(visible) : count;
}

static int initialize_cuda(const char *variable) {
  int code = inject_fault(variable);
  return code ? code : look_up_gpu(0, 1, NULL) ? 0 : NO_DEVICE;
}

static int copy_name(char *name, int size, int device, int is_cuda_index) {
  mock_gpu gpu = {0};
  look_up_gpu(device, is_cuda_index, &gpu);
  snprintf(name, (size_t)size, "%s", gpu.name);
  return 0;
}

API cuDriverGetVersion(int *version) {
  *version = (int)strtol(get_env("FAKE_DRIVER_CUDA", "13000"), NULL, 10);
  return strcmp(get_env("FAKE_DRIVER", ""), "34") == 0 ? 34 : 0;
}

API cuInit(unsigned flags) {
  return flags ? 1 : initialize_cuda("FAKE_DRIVER");
}

API cuDeviceGetCount(int *count) {
  *count = look_up_gpu(0, 1, NULL);
  return 0;
}

API cuDeviceGet(int *device, int index) {
  *device = index;
  return 0;
}

API cuDeviceGetName(char *name, int size, int device) {
  return copy_name(name, size, device, 1);
}

API cudaDriverGetVersion(int *version) {
  return cuDriverGetVersion(version);
}

API cudaGetDeviceCount(int *count) {
  int code = initialize_cuda("FAKE_RUNTIME");
  return code ? code : cuDeviceGetCount(count);
}

API cudaGetDeviceProperties(char *properties, int device) {
  return copy_name(properties, 256, device, 1);
}

API nvmlInit_v2(void) {
  int code = inject_fault("FAKE_NVML");
  return code ? code : look_up_gpu(0, 0, NULL) ? 0 : NVML_NOT_LOADED;
}

API nvmlDeviceGetCount_v2(unsigned *count) {
  *count = (unsigned)look_up_gpu(0, 0, NULL);
  return 0;
}

static const char handles[MAX_GPUS] = "";

API nvmlDeviceGetHandleByIndex_v2(unsigned index, const char **device) {
  mock_gpu gpu = {0};
  look_up_gpu((int)index, 0, &gpu);
  *device = handles + index;
  return gpu.major ? 0 : NVML_LOST;
}

API nvmlDeviceGetName(const char *device, char *name, unsigned size) {
  return copy_name(name, (int)size, (int)(device - handles), 0);
}

API nvmlDeviceGetUUID(const char *device, char *uuid, unsigned size) {
  mock_gpu gpu = {0};
  look_up_gpu((int)(device - handles), 0, &gpu);
  snprintf(uuid, size, "%s", gpu.uuid);
  return 0;
}

API nvmlDeviceGetMigMode(const char *device, unsigned *current, unsigned *pending) {
  *current = *pending = strchr(get_env("FAKE_MIG", ""), '0' + (int)(device - handles)) != NULL;
  return 0;
}

#ifndef INCOMPLETE
API cuDeviceGetAttribute(int *value, int attribute, int device) {
  mock_gpu gpu = {0};
  look_up_gpu(device, 1, &gpu);
  *value = attribute == 75 ? gpu.major : gpu.minor;
  return gpu.major ? 0 : UNKNOWN;
}

API cudaDeviceGetAttribute(int *value, int attribute, int device) {
  return cuDeviceGetAttribute(value, attribute, device);
}

API nvmlDeviceGetCudaComputeCapability(const char *device, int *major, int *minor) {
  mock_gpu gpu = {0};
  look_up_gpu((int)(device - handles), 0, &gpu);
  *major = gpu.major;
  *minor = gpu.minor;
  return 0;
}
#endif
