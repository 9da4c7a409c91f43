# Checks the hand-written prototypes and constants of dlopen'ed libraries against their real
# headers.

# expect_static_asserts_pass < CODE: compiles CODE with the compiler options in HEADERS.
expect_static_asserts_pass() {
  cat >assumed.cpp
  expect_success g++ -std=c++17 -fsyntax-only -w -include "$SOURCE/tests/support/abi_compatible.h" "${HEADERS[@]}" assumed.cpp
}

use_nvidia_headers() {
  local cuda=$TOOLS/cuda-$1/targets nvml=$TOOLS/nvml-header/targets
  [ -d "$nvml" ] || skip_test "the NVML header is not installed"
  HEADERS=(-I "$cuda"/*/include -include cuda.h -include cuda_runtime_api.h -include "$nvml"/*/include/nvml.h)
}

# get_constant FILE NAME: prints the value of the enum constant NAME in helper/FILE.
get_constant() { grep -oE "\b$2 = -?[0-9][0-9a-fx]*" "$SOURCE/helper/$1" | cut -d' ' -f3; }

test_detects_mismatched_prototype() {
  HEADERS=()
  expect_static_asserts_pass <<'END'
static_assert(is_abi_compatible<int (*)(void *, unsigned), int (*)(struct handle *, int)>);
static_assert(!is_abi_compatible<int (*)(int), int (*)(long)> && !is_abi_compatible<int (*)(int *), int (*)(long *)>);
static_assert(!is_abi_compatible<int (*)(void *), int (*)(int)> && !is_abi_compatible<void (*)(int), long (*)(int)>);
END
}

test_nvidia_prototypes_and_constants_match_headers() { # needs: toolkits
  local task=$SOURCE/helper/core/probe/library_task.c
  tr -d '\n' <"$task" | grep -oE '\((int \(\*\)\([^)]*\)|\w+ \*)\) *load_(required|optional)_symbol\(session, *"\w+"' |
    sed -E 's/^\((.*)\) *\w+\(session, *"(\w+)"/static_assert(is_abi_compatible<\1, decltype(\&\2)>, "\2");/' >calls
  assert_true "expected one static_assert per loaded symbol" test "$(wc -l <calls)" = "$(grep -oE '"(cu|cuda|nvml)[A-Z]\w+"' "$task" | wc -l)"
  for version in 12.0 13.0; do
    use_nvidia_headers $version
    expect_static_asserts_pass <<END
$(grep -E '^ *typedef int ' "$task")
$(cat calls)
static_assert($(get_constant core/probe/library_task.c ATTRIBUTE_MAJOR) == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert($(get_constant core/probe/library_task.c ATTRIBUTE_MINOR) == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert($(get_constant core/probe/library_task.c ATTRIBUTE_MAJOR) == cudaDevAttrComputeCapabilityMajor);
static_assert($(get_constant core/probe/library_task.c ATTRIBUTE_MINOR) == cudaDevAttrComputeCapabilityMinor);
static_assert($(get_constant core/probe/library_task.c DEVICE_NAME_SIZE) >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert($(get_constant core/probe/library_task.c NO_PERMISSION) == NVML_ERROR_NO_PERMISSION);
static_assert($(get_constant core/probe/library_call.c DRIVER_NOT_LOADED) == NVML_ERROR_DRIVER_NOT_LOADED);
static_assert($(get_constant core/probe/library_call.c INSUFFICIENT_DRIVER) == cudaErrorInsufficientDriver);
static_assert($(get_constant core/probe/library_call.c NO_DEVICE) == CUDA_ERROR_NO_DEVICE);
static_assert($(get_constant core/probe/library_call.c BAD_DEVICE_LIST) == CUDA_ERROR_INVALID_DEVICE);
static_assert($(grep -oE 'ga_pool_alloc\([0-9]+' "$task" | cut -d'(' -f2) >= sizeof(cudaDeviceProp));
static_assert(offsetof(cudaDeviceProp, name) == 0);
END
  done
}

test_nvidia_error_codes_match_headers() { # needs: toolkits
  use_nvidia_headers 13.0
  set_mock_gpus "9.0 H100"
  while read -r probe name message; do
    code=$(g++ -E -x c++ "${HEADERS[@]}" /dev/null | sed -nE "s/^ *$name = ([0-9]+).*/\1/p")
    run_command env "FAKE_${probe^^}=$code" "$PROGRAM" detect --probes "$probe"
    expect_contains "$message" "(error $code)"
  done <<'END'
driver CUDA_ERROR_OUT_OF_MEMORY out of memory
driver CUDA_ERROR_NOT_INITIALIZED did not initiali
driver CUDA_ERROR_STUB_LIBRARY stub
driver CUDA_ERROR_DEVICE_UNAVAILABLE busy
driver CUDA_ERROR_OPERATING_SYSTEM operating system
driver CUDA_ERROR_SYSTEM_NOT_READY fabricmanager
driver CUDA_ERROR_SYSTEM_DRIVER_MISMATCH kernel module
driver CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE forward-compatibility
driver CUDA_ERROR_UNKNOWN nvidia_uvm
nvml NVML_ERROR_NO_PERMISSION /dev/nvidia
nvml NVML_ERROR_GPU_IS_LOST off the bus
nvml NVML_ERROR_OPERATING_SYSTEM operating system
nvml NVML_ERROR_LIB_RM_VERSION_MISMATCH kernel module
END
}

test_compression_library_prototypes_and_constants_match_headers() {
  [[ -e /usr/include/archive.h && -e /usr/include/lz4.h && -e /usr/include/isa-l.h ]] || skip_test "the headers of libarchive, LZ4 and ISA-L are not installed"
  HEADERS=(-I "$SOURCE/helper" -include archive.h -include archive_entry.h -include zlib.h -include zstd.h -include lz4.h -include isa-l.h -include openssl/sha.h)
  expect_static_asserts_pass <<END
#include "tool/archive/optional_libraries.h"
#define ASSERT_FIELD_LAYOUT(Declared, declared_field, Actual, actual_field) \\
  static_assert(sizeof(Declared) == sizeof(Actual) && offsetof(Declared, declared_field) == offsetof(Actual, actual_field) && \\
                sizeof(Declared::declared_field) == sizeof(Actual::actual_field));
ASSERT_FIELD_LAYOUT(ga_zlib_stream, next_in, z_stream, next_in)
ASSERT_FIELD_LAYOUT(ga_zlib_stream, avail_in, z_stream, avail_in)
ASSERT_FIELD_LAYOUT(ga_zlib_stream, next_out, z_stream, next_out)
ASSERT_FIELD_LAYOUT(ga_zlib_stream, avail_out, z_stream, avail_out)
ASSERT_FIELD_LAYOUT(ga_zlib_stream, message, z_stream, msg)
ASSERT_FIELD_LAYOUT(ga_zstd_buffer, size, ZSTD_inBuffer, size)
ASSERT_FIELD_LAYOUT(ga_zstd_buffer, position, ZSTD_inBuffer, pos)
ASSERT_FIELD_LAYOUT(ga_zstd_buffer, size, ZSTD_outBuffer, size)
ASSERT_FIELD_LAYOUT(ga_zstd_buffer, position, ZSTD_outBuffer, pos)
#define ASSERT_STATE_LAYOUT(field) \\
  static_assert(offsetof(ga_isal_state, field) == offsetof(inflate_state, field) && \\
                sizeof(ga_isal_state::field) == sizeof(inflate_state::field));
ASSERT_STATE_LAYOUT(next_out) ASSERT_STATE_LAYOUT(avail_out) ASSERT_STATE_LAYOUT(next_in) ASSERT_STATE_LAYOUT(avail_in)
static_assert(sizeof(ga_isal_state) >= 2 * sizeof(inflate_state));
template <> constexpr bool is_abi_compatible<ga_isal_state, inflate_state> = true;
template <> constexpr bool is_abi_compatible<ga_zlib_stream, z_stream> = true;
static_assert(sizeof(ga_sha256_state) >= sizeof(SHA256_CTX));
template <> constexpr bool is_abi_compatible<ga_sha256_state, SHA256_CTX> = true;
template <> constexpr bool is_abi_compatible<ga_zstd_buffer, ZSTD_inBuffer> = true;
template <> constexpr bool is_abi_compatible<ga_zstd_buffer, ZSTD_outBuffer> = true;

#define ASSERT_PROTOTYPE(library, result, name, ...) static_assert(is_abi_compatible<result(__VA_ARGS__), decltype(name)>, #name);
GA_OPTIONAL_FUNCTIONS(ASSERT_PROTOTYPE)

static_assert($(get_constant tool/archive/gzip.c ZLIB_STREAM_END) == Z_STREAM_END);
static_assert($(get_constant tool/archive/archive.c LIBARCHIVE_EOF) == ARCHIVE_EOF);
static_assert($(get_constant tool/archive/archive.c LIBARCHIVE_WARN) == ARCHIVE_WARN);
static_assert($(get_constant tool/archive/archive.c LIBARCHIVE_FORMAT_MASK) == ARCHIVE_FORMAT_BASE_MASK);
static_assert($(get_constant tool/archive/archive.c LIBARCHIVE_FORMAT_TAR) == ARCHIVE_FORMAT_TAR);
static_assert($(get_constant tool/archive/archive.c LIBARCHIVE_FORMAT_ZIP) == ARCHIVE_FORMAT_ZIP);
static_assert($(get_constant tool/archive/archive.c LIBARCHIVE_FORMAT_RAW) == ARCHIVE_FORMAT_RAW);
static_assert($(get_constant tool/archive/archive.c FILE_TYPE_MASK) == AE_IFMT && $(get_constant tool/archive/archive.c FILE_TYPE_REGULAR) == AE_IFREG);
static_assert($(get_constant tool/archive/archive.c FILE_TYPE_DIRECTORY) == AE_IFDIR && $(get_constant tool/archive/archive.c FILE_TYPE_SYMLINK) == AE_IFLNK);
END
}
