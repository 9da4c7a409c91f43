/* Prints the spectrum of a small signal: the library used, then one bin per line. */
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <dlfcn.h>
#include <fftw3.h>
#include <gpuarch.h>
#include <math.h>
#include <stdio.h>

constexpr int SAMPLE_COUNT = 64;

// NOLINTBEGIN(readability-redundant-parentheses): typeof requires them
typedef struct {
  typeof(cufftPlan1d) *create_plan;
  typeof(cufftExecZ2Z) *execute_plan;
  typeof(cufftDestroy) *destroy_plan;
} cufft_api;
// NOLINTEND(readability-redundant-parentheses)

static bool load_cufft(cufft_api *api) {
  char soname[32];
  snprintf(soname, sizeof soname, "libcufft.so.%d", CUFFT_VER_MAJOR);
  void *library = dlopen(soname, RTLD_NOW);
  if (!library)
    library = dlopen(TOOLKIT_CUFFT, RTLD_NOW);
  if (!library)
    return false;
  *(void **)&api->create_plan = dlsym(library, "cufftPlan1d");
  *(void **)&api->execute_plan = dlsym(library, "cufftExecZ2Z");
  *(void **)&api->destroy_plan = dlsym(library, "cufftDestroy");
  return api->create_plan && api->execute_plan && api->destroy_plan;
}

/* Returns nullptr on success, or the reason to fall back to FFTW. */
static const char *transform_on_gpu(fftw_complex *in, fftw_complex *out) {
  static gpuarch_machine machine;
  const gpuarch_needs requirements = {.min_capability = CUDART_VERSION >= 13000 ? 75 : 50,
                                      .runtime_version = CUDART_VERSION};
  if (gpuarch_query(&requirements, &machine) != GPUARCH_USABLE)
    return machine.reason;
  cufft_api cufft;
  cufftHandle plan;
  if (!load_cufft(&cufft))
    return "cuFFT is not installed";
  if (cudaSetDevice(machine.best) || cufft.create_plan(&plan, SAMPLE_COUNT, CUFFT_Z2Z, 1))
    return "cuFFT did not start";
  void *data = nullptr;
  bool failed = cudaMalloc(&data, SAMPLE_COUNT * sizeof *in) ||
                cudaMemcpy(data, in, SAMPLE_COUNT * sizeof *in, cudaMemcpyHostToDevice) ||
                cufft.execute_plan(plan, data, data, CUFFT_FORWARD) ||
                cudaMemcpy(out, data, SAMPLE_COUNT * sizeof *out, cudaMemcpyDeviceToHost);
  cudaFree(data);
  cufft.destroy_plan(plan);
  return failed ? "the transform failed on the GPU" : nullptr;
}

int main() {
  fftw_complex signal[SAMPLE_COUNT];
  fftw_complex spectrum[SAMPLE_COUNT];
  for (int i = 0; i < SAMPLE_COUNT; i++) {
    signal[i][0] = 1 + sin(0.7 * i);
    signal[i][1] = cos(0.02 * i * i);
  }
  const char *fallback_reason = transform_on_gpu(signal, spectrum);
  if (fallback_reason) {
    fftw_plan plan = fftw_plan_dft_1d(SAMPLE_COUNT, signal, spectrum, FFTW_FORWARD, FFTW_ESTIMATE);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
    printf("FFTW, because %s\n", fallback_reason);
  } else {
    puts("cuFFT");
  }
  for (int i = 0; i < SAMPLE_COUNT; i++)
    printf("%.12f %.12f\n", spectrum[i][0], spectrum[i][1]);
  return 0;
}
