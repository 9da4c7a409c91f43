# Inputs and assertions for the tests of gpuarch prune.
# shellcheck source=tests/support/binaries.sh
. "$SOURCE/tests/support/binaries.sh"

# Builds kernels.o and libkernels.so in the test's directory. Both have machine code for sm_80,
# sm_86 and sm_90, and PTX for compute_90. The `table` array makes
# each cubin larger than a memory page.
build_prunable_files() {
  echo "__device__ int table[] = {$(seq -s, 4000)}; __global__ void look_up(int *p) { *p = table[*p]; }
    extern \"C\" void launch(int *p) { look_up<<<1, 1>>>(p); }" >kernels.cu
  compile_cuda kernels.o "80-real;86-real;90" -c -Xcompiler -fPIC kernels.cu
  run_checked g++ -shared kernels.o -o libkernels.so
}

run_record_tool() { "$PYTHON" "$SOURCE/tests/support/wheel_record.py" "$@"; }

# Creates the directory site/, which contains an installed Python package named demo.
create_site_directory() {
  build_prunable_files
  mkdir -p site/demo site/demo-1.0.dist-info
  cp libkernels.so site/demo
  cp libkernels.so 'site/demo/lib"a,b".so'
  echo 'VALUE = 1' >site/demo/__init__.py
  printf 'Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n' >site/demo-1.0.dist-info/METADATA
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n' >site/demo-1.0.dist-info/WHEEL
  run_checked run_record_tool write site
}

WHEEL=demo-1.0-py3-none-any.whl

# create_wheel [ZIP OPTION...]: archives site/ as $WHEEL.
create_wheel() {
  link_host_programs zip unzip
  rm -f $WHEEL
  (cd site && zip -qr "$@" ../$WHEEL .)
}

# expect_targets SASS PTX PATH: asserts the machine code and PTX architectures in PATH. SASS and PTX
# are space-separated lists.
expect_targets() {
  expect_success gpuarch inspect "$3" --json
  expect_json "[' '.join(j['summary']['bytes'][kind]) for kind in ('sass', 'ptx')] == ['$1', '$2']"
}

expect_identical() { assert_true "expected $1 to equal $2" cmp "$1" "$2"; }
expect_smaller() { assert_true "expected $1 to be smaller than $2" test "$(stat -c %s "$1")" -lt "$(stat -c %s "$2")"; }

# Prints the name, mode and checksum of everything below a directory.
describe_tree() (cd "$1" && find . -printf '%p %m %l\n' -type f -exec "$(find_host_program cksum)" {} \; | sort)
