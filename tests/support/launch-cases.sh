# Programs whose launch results were measured on a GPU of compute capability 9.0 with driver 580.
# Each build_program_* function writes ./program, which prints the CUDA error code of its launch.
# shellcheck source=tests/support/binaries.sh
. "$SOURCE/tests/support/binaries.sh"

# assemble_data_object OUTPUT SECTION FILE...: writes an object file with the contents of each FILE
# in SECTION.
assemble_data_object() {
  {
    echo ".section $2,\"a\""
    printf '.balign 8\n.incbin "%s"\n' "${@:3}"
    echo '.section .note.GNU-stack,"",@progbits'
  } | as -o "$1"
}

build_program_with_library() {
  sed 's/int main()/int launch()/' "$KERNEL_SOURCE" >library.cu
  printf '%s\n' '__global__ void own() {}' 'int launch();' 'int main() { own<<<1, 1>>>(); return launch(); }' >own.cu
  compile_cuda libkernels.so "$1" -shared -Xcompiler -fPIC library.cu
  compile_cuda program 90 own.cu -L. -lkernels -Xlinker "-rpath=$PWD"
}

build_program_with_lto_data() {
  compile_cuda blob.fatbin "" -gencode arch=compute_75,code=lto_75 -rdc=true -fatbin "$KERNEL_SOURCE"
  assemble_data_object blob.o .rodata blob.fatbin
  compile_cuda program 90 "$KERNEL_SOURCE" blob.o
}

# The next two functions require CUDA 13.4 or newer. Its PyPI package has lib/ instead of lib64/.
build_program_with_concat() { compile_cuda program "$1" --concat "$KERNEL_SOURCE" "-L${NVCC%/bin/*}/lib"; }

build_program_with_tile_kernel() {
  sed 's/^__global__/__tile_global__/' "$KERNEL_SOURCE" >tile.cu
  compile_cuda program 80-virtual -std=c++20 --enable-tile tile.cu "-L${NVCC%/bin/*}/lib"
}

# build_program_with_incomplete_link OBJECT_LIST LINK_LIST: both arguments are architecture lists.
# The launched kernel uses OBJECT_LIST; the device link and another kernel use LINK_LIST.
build_program_with_incomplete_link() {
  echo '__global__ void linked(int *p) { *p = 1; } void launch_linked() { linked<<<1, 1>>>(nullptr); }' >linked.cu
  compile_cuda omitted.o "$1" -dc "$KERNEL_SOURCE"
  compile_cuda linked.o "$2" -dc linked.cu
  compile_cuda program "$2" omitted.o linked.o
}
