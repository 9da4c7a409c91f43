# Optional test dependencies. .ci/install installs them under $TOOLS.

skip_test() {
  echo "SKIPPED: $*"
  [[ -z ${TESTS_MUST_RUN:-} || $* == *GPU* ]] || exit 1
  exit 77
}

find_host_program() { PATH=$HOST_PATH:/usr/sbin type -P "$1"; }

# shellcheck disable=SC2034 # run-case and the tests read the variables.
require_dependency() {
  case $1 in
  mounts) ;;
  gpu) "$PROGRAM" usable 2>/dev/null || skip_test "there is no usable GPU" ;;
  cuda)
    NVCC=$SYSTEM_NVCC
    [ -x "$NVCC" ] || NVCC=$TOOLS/cuda-13.0/bin/nvcc OLDER_GCC=12
    [ -x "$NVCC" ] || skip_test "there is no CUDA toolkit"
    ;;
  cuda-libraries)
    require_dependency cuda
    [ ! -d "$TOOLS/cuda-full" ] || NVCC=$TOOLS/cuda-full/bin/nvcc OLDER_GCC=12
    CUDA_ROOT=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
    compgen -G "$CUDA_ROOT/lib*/libcufft.so*" >/dev/null || skip_test "the toolkit has no math libraries"
    ;;
  plain-toolkits) # The default compiler remains GCC 16, and g++-12 is on PATH for GPUArch to find.
    [ -x "$TOOLS/cuda-12.0/bin/nvcc" ] || skip_test "the other CUDA and CMake versions are not installed"
    [ "$(gcc -dumpversion | cut -d. -f1)" -ge 16 ] || skip_test "the default compiler is older than GCC 16"
    require_dependency g++-12
    VERSIONED_COMPILER=g++-12
    ;;
  toolkits) # For a test that runs nvcc, or enables CUDA, without GPUArch.
    [ -x "$TOOLS/cuda-12.0/bin/nvcc" ] || skip_test "the other CUDA and CMake versions are not installed"
    OLDER_GCC=12
    ;;
  python)
    PYTHON=$TOOLS/python-3.12/bin/python3
    [ -x "$PYTHON" ] || PYTHON=$(python3 -c 'import sys; assert sys.version_info >= (3, 12); print(sys.executable)' 2>/dev/null) ||
      skip_test "there is no Python 3.12"
    ;;
  wheels) [ -x "$TOOLS/python/bin/pip" ] || skip_test "scikit-build-core is not installed" ;;
  caches) [ -x "$TOOLS/caches/bin/sccache" ] || skip_test "sccache and uv are not installed" ;;
  condor) [ -x "$TOOLS/condor/bin/condor_status" ] || skip_test "HTCondor is not installed" ;;
  libarchive) "$(find_host_program ldconfig)" -p | grep -q libarchive.so.13 || skip_test "libarchive is not installed" ;;
  isal) "$(find_host_program ldconfig)" -p | grep -q libisal.so.2 || skip_test "ISA-L is not installed" ;;
  fftw) [ -e /usr/include/fftw3.h ] || [ -n "${FFTW_ROOT:-}" ] || skip_test "FFTW is not installed" ;;
  locales) [ -e /usr/share/i18n/locales/tr_TR ] || skip_test "locales is not installed" ;;
  pci.ids) [ -e /usr/share/misc/pci.ids ] || skip_test "pci.ids is not installed" ;;
  clang-newest) [ -x "$TOOLS/clang-newest/bin/clang++" ] || skip_test "the newest Clang is not installed" ;;
  history) git -C "$SOURCE" cat-file -e 90ed392 2>/dev/null || skip_test "the commit of version 1.0.0 is not in the repository" ;;
  root) [ "$(id -u)" = 0 ] || skip_test "requires root" ;;
  *) find_host_program "$1" >/dev/null || skip_test "$1 is not installed" ;;
  esac
}

# link_host_programs NAME...: symlinks host programs into bin/, which is on the test's PATH.
link_host_programs() { for name; do ln -sf "$(find_host_program "$name")" "$TEST_DIR/bin/$name"; done; }

# Adds GCC $OLDER_GCC to PATH, after bin/, because most toolkits reject the newest GCC.
use_older_gcc() {
  require_dependency "g++-$OLDER_GCC"
  local directory=$BUILD/tests/older-gcc # configure_with_cached_compiler reuses these paths in other tests.
  mkdir -p "$directory"
  for name in gcc=gcc cc=gcc g++=g++ c++=g++; do
    ln -s "$(find_host_program "${name#*=}-$OLDER_GCC")" "$directory/${name%=*}" 2>/dev/null || true
  done
  PATH=$TEST_DIR/bin:$directory:$PATH
}
