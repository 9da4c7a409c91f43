/* Tests the parsing of nvcc's arguments in core/arch/. */
#include "../../helper/core/arch/arch.h"
#include "unit.h"

static void test_splitting(void) {
  static const char *const cases[][2] = {
      {"  -a\t-b;-c\n", "-a|-b|-c"},
      {"-DX=\"a b\" '-DY=c;d'", "-DX=a b|-DY=c;d"},
      {"code=\\\"sm_80,sm_90\\\"", "code=\"sm_80,sm_90\""},
      {"", ""},
  };
  for (int i = 0; i < GA_ARRAY_LENGTH(cases); i++) {
    ga_string_list arguments = ga_split_flags(cases[i][0], nullptr);
    expect_string(cases[i][0], ga_string_list_join(&arguments, "|"), cases[i][1]);
  }
}

static void test_option_values(void) {
  static const char *const cases[][2] = {
      {"-ccbin g++-12", "g++-12"},    {"--compiler-bindir=/usr/bin", "/usr/bin"},
      {"-ccbin a -O2 -ccbin=b", "b"}, {"-ccbin", nullptr},
      {"-ccbinary=a", nullptr},
  };
  for (int i = 0; i < GA_ARRAY_LENGTH(cases); i++)
    expect_string(cases[i][0], ga_get_flag_value(cases[i][0], "-ccbin --compiler-bindir"),
                  cases[i][1]);
}

static void test_architecture_flags(void) {
  static const char *const cases[][2] = {
      {"-O3 -c k.cu", ""},
      {"-arch=sm_80", "80"},
      {"-arch sm_75 --gpu-architecture=sm_80", "80"},
      {"-arch=compute_80", "80-virtual"},
      {"-arch=sm_90a", "90a;90-virtual"},
      {"-arch=compute_80 -code=sm_80,sm_86", "80-real;86-real"},
      {"-gencode arch=compute_80,code=sm_80", "80-real"},
      {"--generate-code=arch=compute_80,code=[compute_80,sm_80]", "80"},
      {"-gencode code=sm_86,arch=compute_86", "86-real"},
      {"-gencode=arch=compute_100f,code=sm_100", "100f-real"},
      {"-gencode=arch=compute_80,code=lto_80", "80-real"},
      {"-arch=sm_75 -gencode=arch=compute_90,code=sm_90", "75;90-real"},
      {"-Xptxas -arch=sm_80 -arch=sm_90", "90"},
      {"-arch=sm_90 -Xcompiler -arch=sm_80", "90"},
      {"--nvlink-options -arch=sm_80 --compiler-options -arch=x -Xarchive -arch=y", ""},
      {"--linker-options -arch=sm_80 -o -arch=sm_75 -arch=sm_90", "90"},
      {"-arch=compute_80 -code=compute_80 -code=sm_80", "80"},
      {"--offload-arch=sm_80,sm_90", "80;90"},
  };
  for (int i = 0; i < GA_ARRAY_LENGTH(cases); i++) {
    ga_arch_flags flags = {};
    ga_request request = {};
    ga_parse_arch_flags(cases[i][0], &flags);
    if (flags.request.size)
      ga_parse_request(flags.request.bytes, &(ga_request_grammar){}, &request);
    ga_arch_list_sort(&request.literal_archs);
    expect_string(cases[i][0], ga_arch_list_format(&request.literal_archs), cases[i][1]);
  }
}

static void test_option_names(void) {
  static const char *const arch_options =
      "SM=80 SMS=80 CUDA_ARCH=80 GPU_TARGETS=80 cuda_arch=8.0 COMPUTE_CAPABILITY=80 ARCH=sm_80 "
      "CUDA_ARCH_BIN=8.6 GPU_COMPUTE_VER=80 NVCCFLAGS=-arch=sm_80 WITH_GPU=V100 gpuArch=80 "
      "Foo_CUDA_ARCHITECTURES=80 CUDA_COMPUTE_CAP=89 CUDA_SM=80 CUDAARCHS=80 GPU_TARGET=Ampere";
  static const char *const other_options =
      "SMEM_KB=100 NUM_SMS=80 ARM_ARCH=8.6 CUDA_CCCL_VERSION=12.0 CUDA_VERSION=12.0 ARCH=86 "
      "BLOCKS_PER_SM=32 GPU_MEMORY=80 SM_COUNT=80 CUDA_MIN_ARCH=70 PRISM=80 MEMORY_OF_GPU=80 "
      "CUDA_SEARCH_DEPTH=80 CUDA_HOST_ARCH=86 =80";
  ga_string_list cases =
      ga_split_string(ga_format_string("%s %s", arch_options, other_options), " ");
  for (int i = 0; i < cases.count; i++) {
    const char *text = cases.items[i];
    const char *name = ga_copy_substring(text, strcspn(text, "="));
    expect_string(text, ga_is_arch_option(name, ga_find_after(text, "=")) ? "true" : "false",
                  ga_has_token(arch_options, text) ? "true" : "false");
  }
}

static void run_tests([[maybe_unused]] void *argument) {
  test_option_names();
  test_splitting();
  test_option_values();
  test_architecture_flags();
}

int main(void) {
  return run_unit_tests(run_tests);
}
