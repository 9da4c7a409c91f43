# Fixtures for libraries, and for Python and conda packages.
# shellcheck source=tests/support/launch-cases.sh
. "$SOURCE/tests/support/launch-cases.sh"

# shellcheck disable=SC2016,SC2034 # The dynamic loader expands $ORIGIN.
ORIGIN='$ORIGIN'

# compile_kernels FILE LIST [KERNEL...]: compiles empty kernels for the architecture list LIST to a
# fatbin, cubin or PTX file, according to the extension of FILE.
compile_kernels() {
  printf '__global__ void %s() {}\n' "${3:-k}" "${@:4}" >small.cu
  compile_cuda "$1" "$2" "-${1##*.}" small.cu
}

# link_library FILE "FATBIN..." [LINKER OPTION...]
link_library() {
  local -a fatbins
  read -ra fatbins <<<"$2"
  mkdir -p "$(dirname "$1")"
  if [ "$2" ]; then assemble_data_object data.o .nv_fatbin "${fatbins[@]}"; else as -o data.o --noexecstack </dev/null; fi
  run_checked cc -shared -nostdlib data.o -o "$1" -Wl,--no-as-needed "${@:3}"
}

# link_with_missing_dependency FILE "FATBIN..." SONAME [LINKER OPTION...]: links a library whose
# DT_NEEDED entry SONAME cannot be resolved.
link_with_missing_dependency() {
  link_library gone.so "" "-Wl,-soname,$3"
  link_library "$1" "$2" gone.so "${@:4}"
  rm gone.so
}

# link_c_library FILE SOURCE_TEXT [LINKER OPTION...]
link_c_library() {
  mkdir -p "$(dirname "$1")"
  echo "$2" >library.c
  run_checked cc -shared -nostdlib -fPIC library.c -o "$1" -Wl,--no-as-needed "${@:3}"
}

# link_symbol_library FILE SYMBOL...: the library exports each SYMBOL, versioned by its soname, as
# NVIDIA's libraries do.
link_symbol_library() {
  echo "${1##*/} { global: *; };" >versions.map
  link_c_library "$1" "$(printf 'void %s(void) {}\n' "${@:2}")" "-Wl,-soname,${1##*/},--version-script=versions.map"
}

# write_wheel_metadata ROOT NAME VERSION [REQUIREMENT...]: writes the .dist-info directory of a
# Python package that owns the files in ROOT/NAME.
write_wheel_metadata() {
  local directory=$1/$2-$3.dist-info
  mkdir -p "$directory"
  {
    printf '%s\n' "Metadata-Version: 2.1" "Name: $2" "Version: $3"
    [ $# -lt 4 ] || printf 'Requires-Dist: %s\n' "${@:4}"
  } >"$directory/METADATA"
  find "$1/$2" ! -type d -printf "$2/%P,,\n" >"$directory/RECORD"
}

# install_package ROOT NAME VERSION [REQUIREMENT...]
install_package() {
  write_wheel_metadata "$@"
  echo "$2-$3.dist-info/INSTALLER,," >>"$1/$2-$3.dist-info/RECORD"
}

# expect_gpu_verdict VERDICT GPU ARGUMENT...: asserts the overall verdict of gpuarch check for GPU.
expect_gpu_verdict() {
  run_command gpuarch check --gpus "$2" "${@:3}"
  assert_true "expected the verdict $1" grep -qE "^[^ ].*  $1  " <<<"$STDOUT"
  if [[ $1 == partial || $1 == fails ]]; then expect_exit_status 1; else expect_exit_status 0; fi
}
