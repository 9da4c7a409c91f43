# Autofill, for projects that do not call GPUArch. Each test covers one way to set architectures.

set_autofill_option() {
  AUTOFILL_OPTION=-DCMAKE_PROJECT_INCLUDE_BEFORE=$TEST_DIR/prefix/share/cmake/GPUArch/GPUArchAuto.cmake
  [ -z "${TEST_BUNDLE:-}" ] || AUTOFILL_OPTION=-DCMAKE_PROJECT_INCLUDE_BEFORE=$TEST_DIR/bundle/FindGPUArch.cmake
}

set_up() {
  mock_machine "${1:-2330 H100}"
  export CUDACXX=$NVCC FAKE_DRIVER_CUDA=19000
  set_autofill_option
}

ADD_LIBRARY='add_library(k OBJECT k.cu)'

# expect_autofill_result LIST OPTION...: asserts that target k is compiled for LIST, after the first
# configure and after a reconfigure.
expect_autofill_result() {
  configure_with_cached_compiler "$AUTOFILL_OPTION" "${@:2}"
  expect_exit_status 0
  expect_target_architectures k "$1"
  local first_output=$STDOUT$STDERR
  configure_project
  expect_target_architectures k "$1"
  STDOUT=$first_output STDERR=
}

test_default_list_has_no_suffixes() { # needs: cuda
  set_up
  mock_machine "2684 RTX 4090" "2b85 RTX 5090"
  write_project 'project(p NONE)' 'if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)' 'set(CMAKE_CUDA_ARCHITECTURES 75)' 'endif()' 'project(again NONE)'
  configure_project "$AUTOFILL_OPTION"
  expect_architectures "89;120"
  expect_contains_once GPUArch
}

test_preserves_cmake_match_variables() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'if(k.cu MATCHES "(.*)[.]cu")' 'include(empty.cmake)' 'set(add_ptx "")' \
    'set(found ${CMAKE_CURRENT_LIST_DIR} ${PROJECT_NAME} ${CMAKE_MATCH_1})' 'endif()'
  touch src/empty.cmake
  configure_project "$AUTOFILL_OPTION"
  expect_variable found "$TEST_DIR/src;p;k"
}

test_fits_list_set_before_enable_language() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up
  write_project 'project(p NONE)' 'set(CMAKE_CUDA_ARCHITECTURES 50 60 70 75 80 86 89 90 100 120)' 'set(CMAKE_CUDA_FLAGS "-gencode arch=compute_35,code=sm_35")' \
    'enable_language(CUDA)' "$ADD_LIBRARY" 'add_library(j OBJECT k.cu)'
  for pair in 3.18=CMAKE_PROJECT_INCLUDE_BEFORE newest=CMAKE_PROJECT_TOP_LEVEL_INCLUDES; do
    CMAKE=$TOOLS/cmake-${pair%=*}/bin/cmake
    configure_fresh "-D${pair#*=}=${AUTOFILL_OPTION#*=}"
    expect_contains_once "GPUArch: fitted 2 targets from "
    expect_not_contains Warning
    expect_target_architectures k 90
    configure_project
    expect_architectures "75;80;86;89;90;100;120"
    expect_target_architectures k 90
  done
}

test_replaces_cached_default_unless_user_specified() { # needs: cuda
  set_up "20b0 A100"
  write_project 'set(CMAKE_CUDA_ARCHITECTURES "90;100" CACHE STRING "project option")' 'project(p CUDA)' "$ADD_LIBRARY"
  expect_autofill_result 80
  expect_contains "fitted 1 target from 90;100 to 80"
  expect_autofill_result "90;100" "-DCMAKE_CUDA_ARCHITECTURES=90;100"
  expect_autofill_result 86 -DCMAKE_CUDA_ARCHITECTURES=86
}

test_fits_variables_forced_cache_entries_and_properties() { # needs: cuda
  set_up
  write_project 'set(CMAKE_CUDA_ARCHITECTURES 52 75)' 'project(p CUDA)' "$ADD_LIBRARY" 'add_subdirectory(sub)' \
    'set(CMAKE_CUDA_ARCHITECTURES all-major)' 'add_library(every OBJECT k.cu)' \
    'add_library(special OBJECT k.cu)' 'set_property(TARGET special PROPERTY CUDA_ARCHITECTURES 70 80 90a 100a)' \
    'add_library(other OBJECT k.cu)' 'set_property(TARGET other PROPERTY CUDA_ARCHITECTURES 100a 120a)'
  write_subdirectory sub 'set(CMAKE_CUDA_ARCHITECTURES 50-real 80-real)' 'add_library(below OBJECT ../k.cu)'
  expect_autofill_result "75-virtual;90-real"
  expect_not_contains Warning
  expect_contains "PTX level 75 was kept" "1 of 5 files has no code for 9.0. The first is k.cu in other"
  for pair in below=90-real every=90-real special=90a "other=100a;120a"; do expect_target_architectures "${pair%=*}" "${pair#*=}"; done
  write_project 'project(p CUDA)' 'set(CMAKE_CUDA_ARCHITECTURES "80;90a" CACHE STRING "project option" FORCE)' "$ADD_LIBRARY"
  expect_autofill_result 90a
}

test_fits_flags_in_all_scopes() { # needs: cuda
  set_up
  write_project 'project(p CUDA)' 'add_subdirectory(sub)' 'set(two -gencode arch=compute_70,code=sm_70 -gencode arch=compute_80,code=sm_80)' \
    "$ADD_LIBRARY" 'target_compile_options(k PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-DONE;${two};-DTWO>")' \
    'add_library(shell OBJECT k.cu)' 'target_compile_options(shell PRIVATE "SHELL:-arch sm_60")' \
    'add_library(flags INTERFACE)' 'target_compile_options(flags INTERFACE --generate-code=arch=compute_52,code=[compute_52,sm_52])' \
    'add_library(user OBJECT k.cu)' 'target_link_libraries(user flags)' \
    'configure_file(k.cu one.cu)' 'add_library(file OBJECT one.cu)' 'set_source_files_properties(one.cu PROPERTIES COMPILE_FLAGS "-arch=sm_61")'
  write_subdirectory sub 'string(APPEND CMAKE_CUDA_FLAGS " -O1 -gencode arch=compute_50,code=sm_50 -gencode=arch=compute_90a,code=\\\"sm_90a\\\" -DLAST")' 'add_library(below OBJECT ../k.cu)'
  expect_autofill_result 90
  expect_not_contains Warning
  for pair in shell=90 user=90 file=90 below=90a-real; do expect_target_architectures "${pair%=*}" "${pair#*=}"; done
  STDOUT=$(<tree/compile_commands.json)
  expect_contains "-DONE -DTWO" "-O1 -gencode=arch=compute_90a,code=sm_90a -DLAST"
}

test_fits_flags_per_target_and_per_source() { # needs: cuda
  set_up
  write_project 'project(p CUDA)' 'add_subdirectory(sub)' 'foreach(pair a=80 b=80 c=90a d=80)' 'string(REPLACE = ";" pair ${pair})' \
    'list(POP_FRONT pair name)' 'add_library(${name} OBJECT k.cu)' 'set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES ${pair})' 'endforeach()' \
    'add_executable(linked k.cu)' 'target_link_options(linked PRIVATE $<DEVICE_LINK:-arch=sm_52>)' \
    'set_target_properties(linked PROPERTIES CUDA_SEPARABLE_COMPILATION ON)'
  write_subdirectory sub 'add_library(near OBJECT k.cu)' 'add_library(far OBJECT ${CMAKE_CURRENT_SOURCE_DIR}/k.cu)' \
    'set_source_files_properties(k.cu PROPERTIES COMPILE_OPTIONS -gencode=arch=compute_70,code=sm_70)'
  touch src/sub/k.cu
  configure_with_cached_compiler "$AUTOFILL_OPTION"
  for pair in {a,b,d}="80-virtual;90-real" c=90a near=90 far=90; do expect_target_architectures "${pair%=*}" "${pair#*=}"; done
  STDOUT=$(<tree/CMakeFiles/linked.dir/dlink.txt)
  expect_contains sm_90
  expect_not_contains sm_52
}

test_handles_source_moved_to_build_directory() { # needs: cuda
  set_up
  write_project 'project(p CUDA)' 'if(NOT EXISTS ${CMAKE_SOURCE_DIR}/k.cu)' 'file(TOUCH ${CMAKE_BINARY_DIR}/k.cu)' 'endif()' "$ADD_LIBRARY" \
    'set_source_files_properties(k.cu PROPERTIES COMPILE_FLAGS -arch=sm_61)'
  expect_autofill_result 90
  rm src/k.cu
  configure_project
  expect_exit_status 0
  expect_target_architectures k 90
}

expect_findcuda_architectures() {
  local actual
  actual=$(parse_architectures "$(cat "tree/CMakeFiles/$1.dir/"*.cu.*.cmake)")
  assert_true "expected $2 for $1, not $actual" test "$actual" = "$2"
}

test_fits_findcuda_targets() { # needs: cuda
  set_up
  write_project 'project(p CXX)' 'find_package(CUDA REQUIRED)' 'cuda_add_library(bare k.cu)' \
    'cuda_add_library(options k.cu OPTIONS -arch=sm_35)' 'cuda_select_nvcc_arch_flags(flags 5.3 6.1 8.0+PTX)' \
    'list(APPEND CUDA_NVCC_FLAGS ${flags})' 'configure_file(k.cu j.cu)' 'cuda_add_library(k k.cu ${CMAKE_BINARY_DIR}/j.cu)'
  configure_with_cached_compiler "$AUTOFILL_OPTION"
  expect_contains "GPUArch: fitted 2 targets from 35;53;61;80 to 90"
  for pair in bare=90 options=90 "k=80-virtual;90-real"; do expect_findcuda_architectures "${pair%=*}" "${pair#*=}"; done
  build_project --target k
  expect_gpu_code tree/libk.a "sass=[90] ptx=[80]"
}

test_fits_findcuda_flags_as_one_command() { # needs: cuda
  set_up
  write_project 'project(p CXX)' 'find_package(CUDA REQUIRED)' 'cuda_compile_ptx(ptx k.cu)' 'cuda_add_library(lto_default k.cu OPTIONS -dlto)' \
    'set(CUDA_NVCC_FLAGS -arch=sm_80)' 'cuda_add_library(last k.cu OPTIONS -arch=sm_75)' 'cuda_add_library(lto k.cu OPTIONS -dlto)' \
    'cuda_compile_cubin(cubin k.cu)' 'add_custom_target(cubin ALL DEPENDS ${cubin})'
  configure_with_cached_compiler "$AUTOFILL_OPTION"
  expect_contains "PTX level 75 was kept"
  build_project
  expect_gpu_code tree/liblast.a "sass=[90] ptx=[75]"
  write_project 'project(p CXX)' 'find_package(CUDA REQUIRED)' 'cuda_compile_ptx(ptx k.cu)'
  configure_project -DCMAKE_POLICY_DEFAULT_CMP0146=OLD
  expect_not_contains "was kept"
}

test_project_can_edit_findcuda_flags_between_targets() { # needs: cuda
  set_up
  write_project 'project(p CXX)' 'find_package(CUDA REQUIRED)' 'set(CUDA_NVCC_FLAGS -arch=sm_75)' 'cuda_add_library(first k.cu)' \
    'string(REPLACE sm_75 sm_80 CUDA_NVCC_FLAGS "${CUDA_NVCC_FLAGS}")' 'cuda_add_library(second k.cu)'
  configure_with_cached_compiler "$AUTOFILL_OPTION"
  for pair in first=75 second=80; do expect_findcuda_architectures "${pair%=*}" "${pair#*=}-virtual;90-real"; done
}

test_findcuda_dlto_link_has_machine_code() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up
  write_project 'project(p CXX)' 'find_package(CUDA REQUIRED)' 'set(CUDA_SEPARABLE_COMPILATION ON)' 'set(CUDA_NVCC_FLAGS -arch=sm_80)' \
    'cuda_add_executable(k k.cu OPTIONS -dlto)'
  configure_with_cached_compiler "$AUTOFILL_OPTION"
  build_project
  expect_success gpuarch check tree/k --gpus H100 --require native
}

test_findcuda_objects_have_code_for_a_link_with_other_flags() { # needs: cuda
  set_up "2684 RTX 4090"
  write_project 'project(p CXX)' 'find_package(CUDA REQUIRED)' 'set(CUDA_SEPARABLE_COMPILATION ON)' \
    'set(CUDA_NVCC_FLAGS -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_86,code=sm_86)' \
    'cuda_add_library(first k.cu)' 'cuda_wrap_srcs(k OBJ objects k.cu)' 'set(CUDA_NVCC_FLAGS "")' \
    'cuda_link_separable_compilation_objects(${CMAKE_BINARY_DIR}/link.o k "-gencode;arch=compute_35,code=sm_35;-arch=sm_75" ${objects})' \
    'add_custom_target(k DEPENDS ${objects} ${CMAKE_BINARY_DIR}/link.o)'
  configure_with_cached_compiler "$AUTOFILL_OPTION"
  for target in first k; do expect_findcuda_architectures $target "80-real;86-real"; done
  expect_machine_code "$(grep -e -dlink tree/CMakeFiles/first.dir/build.make)" "86>86"
  expect_machine_code "$(grep -e -dlink tree/CMakeFiles/k.dir/build.make)" "75>89"
}

test_findcuda_link_by_the_driver_gets_the_device_runtime() { # needs: cuda
  set_up "2684 RTX 4090"
  write_project 'project(p CXX)' 'find_package(CUDA REQUIRED)' 'set(CUDA_SEPARABLE_COMPILATION ON)' \
    'cuda_wrap_srcs(k OBJ objects k.cu OPTIONS -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_86,code=compute_86)' \
    'cuda_link_separable_compilation_objects(${CMAKE_BINARY_DIR}/link.o k -arch=sm_75 ${objects})' \
    'add_custom_target(k DEPENDS ${CMAKE_BINARY_DIR}/link.o)' 'message("libraries: ${CUDA_LIBRARIES}")'
  configure_with_cached_compiler "$AUTOFILL_OPTION"
  expect_contains libcudadevrt
  expect_machine_code "$(grep -e -dlink tree/CMakeFiles/k.dir/build.make)" ""
}

test_fits_cuda_select_nvcc_arch_flags() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up
  write_project 'project(p NONE)' 'set(CUDA_VERSION 13.0)' 'include(FindCUDA/select_compute_arch)' \
    'cuda_select_nvcc_arch_flags(found Auto)' 'message("found ${found_readable} .")' \
    'cuda_select_nvcc_arch_flags(flags 8.0 12.0)' 'message("flags ${flags_readable} .")' 'set(PROJ_ARCHS 80 90 CACHE INTERNAL "")' \
    'add_library(flags INTERFACE)' 'target_compile_options(flags INTERFACE ${flags})'
  for version in 3.18 newest; do
    CMAKE=$TOOLS/cmake-$version/bin/cmake
    configure_fresh "$AUTOFILL_OPTION" "-DGPUARCH_ARCHITECTURES=T4"
    expect_contains "found sm_75 ."
    configure_fresh "$AUTOFILL_OPTION" "-DGPUARCH_ARCHITECTURES=A100;RTX 5090"
    expect_contains "flags sm_80 sm_120 ."
    expect_not_contains PROJ_ARCHS
  done
}

test_fits_findcuda_configuration_flags_and_device_link() { # needs: cuda
  set_up
  write_project 'project(p CXX)' 'find_package(CUDA REQUIRED)' 'set(CUDA_SEPARABLE_COMPILATION ON)' 'cuda_add_library(bare k.cu)' \
    'cuda_add_library(options k.cu OPTIONS -arch=sm_35)' 'set(CUDA_NVCC_FLAGS_DEBUG -arch=sm_52)' \
    'set(CUDA_NVCC_FLAGS_RELEASE -gencode arch=compute_60,code=[sm_60,compute_60])' 'cuda_add_library(k k.cu)'
  configure_with_cached_compiler "$AUTOFILL_OPTION" -DCMAKE_BUILD_TYPE=Release
  for target in bare options k; do
    expect_findcuda_architectures $target 90
    assert_true "expected a device link for 90 in $target" test "$(parse_architectures "$(grep -e -dlink tree/CMakeFiles/$target.dir/build.make)")" = 90
  done
  STDOUT=$(grep ^set tree/CMakeFiles/k.dir/*.cu.*.cmake)
  expect_not_contains sm_52 sm_60
}

test_fits_subdirectory_flags_on_oldest_and_newest_cmake() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up
  write_project 'project(p NONE)' 'add_subdirectory(sub)'
  write_subdirectory sub 'set(CMAKE_CUDA_FLAGS -arch=sm_80)' 'include(CheckLanguage)' 'message("within: ${CMAKE_CUDA_FLAGS}")'
  echo 'get_directory_property(flags DIRECTORY sub DEFINITION CMAKE_CUDA_FLAGS)
message("after: ${flags}")' >>src/CMakeLists.txt
  for version in 3.18 newest; do
    CMAKE=$TOOLS/cmake-$version/bin/cmake configure_fresh "$AUTOFILL_OPTION"
    expect_contains "within: -arch=sm_80" "after: -arch=compute_80"
  done
}

test_fits_try_compile_list() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up
  write_project 'project(p CUDA)' 'set(CMAKE_CUDA_ARCHITECTURES 52)' 'include(CheckSourceCompiles)' \
    'check_source_compiles(CUDA "int main() {}" WORKS)'
  configure_with_cached_compiler "$AUTOFILL_OPTION"
  expect_variable WORKS 1
}

test_external_projects_inherit_parent_list() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'include(ExternalProject)' 'set(child SOURCE_DIR ${CMAKE_SOURCE_DIR}/child INSTALL_COMMAND true)' \
    'ExternalProject_Add(plain ${child})' 'ExternalProject_Add(typed ${child} CMAKE_ARGS -DCMAKE_CUDA_ARCHITECTURES=86)'
  write_subdirectory child 'cmake_minimum_required(VERSION 3.18)' 'project(child NONE)' 'message("${CMAKE_BINARY_DIR}: ${CMAKE_CUDA_ARCHITECTURES}.")'
  configure_project "$AUTOFILL_OPTION" -DGPUARCH_ARCHITECTURES=A100
  build_project
  expect_contains "plain-build: 80." "typed-build: 86."
  configure_project -DGPUARCH_ARCHITECTURES=portable
  build_project
  expect_contains "plain-build: 75;80;90;100;120."
  rm tree/plain-prefix/src/plain-build/PreLoad.cmake
  configure_project
  assert_true "expected a reconfigure to restore PreLoad.cmake" test -e tree/plain-prefix/src/plain-build/PreLoad.cmake
}

test_reports_unfittable_custom_commands_and_external_projects() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'add_custom_command(OUTPUT k.ptx COMMAND ${CMAKE_CUDA_COMPILER} -ptx k.cu)' \
    'add_custom_target(ptx SOURCES k.ptx)' \
    'include(ExternalProject)' 'set(here SOURCE_DIR ${CMAKE_SOURCE_DIR})' 'ExternalProject_Add(inside ${here} BUILD_IN_SOURCE 1)' \
    'ExternalProject_Add(headers ${here} CONFIGURE_COMMAND "" BUILD_COMMAND "")' 'ExternalProject_Add(made ${here} CONFIGURE_COMMAND "")'
  configure_project "$AUTOFILL_OPTION"
  expect_contains "external projects: inside, made." "cannot fit the custom commands" "gpuarch run -- cmake --build"
}

test_run_enables_autofill_persistently() { # needs: cuda
  set_up
  install_gpuarch
  ln -s "$CMAKE" bin/cmake
  write_project 'set(default 75 86)' 'set(CMAKE_CUDA_ARCHITECTURES ${default} CACHE STRING "")' 'project(p NONE)' 'message("CUDAARCHS=$ENV{CUDAARCHS}.")'
  mkdir scratch
  for preload_option in "" --no-preload; do
    rm -rf tree
    TMPDIR=$TEST_DIR/scratch expect_success prefix/bin/gpuarch run A100 $preload_option -- sh -c "cmake -S src -B tree"
    expect_contains "CUDAARCHS=."
    expect_architectures 80
    expect_success cmake tree
    expect_architectures 80
    run_command grep -r "$TEST_DIR/scratch" tree --exclude=*.request
    expect_exit_status 1
  done
  expect_success prefix/bin/gpuarch run -- cmake tree
  expect_architectures 90
  write_project 'project(p CUDA)' "$ADD_LIBRARY"
  expect_success prefix/bin/gpuarch run A100 -- cmake tree -DCMAKE_CUDA_ARCHITECTURES=80
  expect_not_contains "takes precedence"
  expect_success prefix/bin/gpuarch run T4 -- cmake tree
  expect_contains 'gpuarch run requests "T4", but CMAKE_CUDA_ARCHITECTURES takes precedence' -UNAME
}

test_run_preserves_user_project_include() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up
  install_gpuarch
  echo 'message("own include")' >own.cmake
  write_project
  sed -i /find_package/d src/CMakeLists.txt
  expect_success prefix/bin/gpuarch run -- "$TOOLS/cmake-newest/bin/cmake" -S src -B tree "-DCMAKE_PROJECT_INCLUDE_BEFORE=$TEST_DIR/own.cmake"
  expect_contains "own include"
  expect_architectures 90
}

test_user_specified_project_option_takes_precedence() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'set(GPU_COMPUTE_VER "" CACHE STRING "project option")' 'if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)' \
    'set(CMAKE_CUDA_ARCHITECTURES ${GPU_COMPUTE_VER})' 'endif()' 'enable_language(CUDA)' "$ADD_LIBRARY"
  GPUARCH_ARCHITECTURES=H100 expect_autofill_result 80 -DGPU_COMPUTE_VER=80
  expect_contains "from GPU_COMPUTE_VER"
  expect_autofill_result 90 -DTARGET_ARCH=64 -DCPU_ARCH=native -DCOMPUTE_BACKEND=cuda
  write_project 'project(p CUDA)' 'set(MY_CUDA_ARCHS "75;80" CACHE STRING "project option")' "$ADD_LIBRARY" 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES ${MY_CUDA_ARCHS})'
  expect_autofill_result "80-virtual;90-real"
  expect_contains 'option raises it too: "-DMY_CUDA_ARCHS=90"'
  expect_autofill_result "75;80" "-DMY_CUDA_ARCHS=75;80"
  write_project 'project(p NONE)'
  for option in SM=80 GPU_TARGET=sm_80 Proj_CUDA_CC_LIST=80 cuda_arch=8.0; do
    configure_fresh "$AUTOFILL_OPTION" "-D$option"
    expect_contains "from ${option%=*}"
  done
}

test_hint_for_user_specified_option_is_valid() { # needs: cuda
  set_up
  write_project 'project(p CUDA)' 'set(MY_CUDA_ARCHS 80 CACHE STRING "project option")' "$ADD_LIBRARY" 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES ${MY_CUDA_ARCHS})'
  expect_autofill_result 120 -DMY_CUDA_ARCHS=120
  expect_contains 'add auto: -UMY_CUDA_ARCHS -DGPUARCH_ARCHITECTURES="120;auto"'
  configure_project -UMY_CUDA_ARCHS -DGPUARCH_ARCHITECTURES="120;auto"
  expect_not_contains Warning
  expect_contains "Set the project's option MY_CUDA_ARCHS from 80 to 90"
  configure_project
  expect_target_architectures k "90;120"
  AMREX_CUDA_ARCH=120 expect_autofill_result 80
  expect_contains 'remove AMREX_CUDA_ARCH from the environment, and give -DGPUARCH_ARCHITECTURES="120;auto"'
}

test_unparseable_project_option_disables_autofill() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'message("list: ${CMAKE_CUDA_ARCHITECTURES}.")'
  for options in -DPROJ_CUDA_ARCHITECTURES=All -DBUILD_COMMON_CUDA_ARCHS=ON "-DCUDA_ARCH_BIN=7.5 -DCUDA_ARCH_PTX=8.6"; do
    # shellcheck disable=SC2086 # $options is split into arguments.
    configure_fresh "$AUTOFILL_OPTION" $options
    expect_contains "The project chooses the targets, because you specified" "list: ."
    configure_project
    expect_contains "list: ."
  done
  configure_project -UCUDA_ARCH_*
  expect_contains "list: 90."
  configure_project -DPROJ_CUDA_ARCHITECTURES=All
  expect_contains "The cache still has the list 90"
}

test_sets_known_project_options() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'add_subdirectory(a)' 'add_subdirectory(b)'
  write_subdirectory a 'project(CUTLASS NONE)' 'set(CUTLASS_NVCC_ARCHS "70;80;90a" CACHE STRING "")'
  write_subdirectory b 'project(Kokkos NONE)' 'project(QUDA NONE)' 'message("Torch gets ${TORCH_CUDA_ARCH_LIST}.")'
  configure_project "$AUTOFILL_OPTION" -DKokkos_ENABLE_CUDA=ON
  expect_contains "Torch gets 9.0+PTX."
  expect_cache_entry QUDA_GPU_ARCH sm_90
  expect_cache_entry CUTLASS_NVCC_ARCHS 90a
  expect_cache_entry Kokkos_ARCH_HOPPER90 ON
  TORCH_CUDA_ARCH_LIST="8.0 9.0a" configure_project
  expect_contains "Torch gets 9.0a+PTX."
  configure_project -DGPUARCH_ARCHITECTURES=A100
  expect_cache_entry CUTLASS_NVCC_ARCHS 80
  expect_cache_entry Kokkos_ARCH_HOPPER90 OFF
  configure_fresh "$AUTOFILL_OPTION" -DKokkos_ENABLE_CUDA=ON -DKokkos_ARCH_AMPERE80=ON
  expect_cache_entry Kokkos_ARCH_HOPPER90 ""
}

test_fallback_removes_only_unsupported_architectures() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up
  mock_machine
  write_project 'project(p CUDA)' "$ADD_LIBRARY" 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES 60 80 86)' \
    'add_library(ptx OBJECT k.cu)' 'set_property(TARGET ptx PROPERTY CUDA_PTX_COMPILATION ON)'
  expect_autofill_result "80;86" -DGPUARCH_TARGET_CPU=x86_64
  expect_target_architectures ptx 75
}

test_warns_about_gpu_below_project_list() { # needs: cuda
  set_up "1eb8 T4"
  write_project 'project(p CUDA)' 'set(PROJ_ARCHS "80;90" CACHE STRING "")' "$ADD_LIBRARY" 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES ${PROJ_ARCHS})'
  expect_autofill_result "80;90"
  expect_contains "will not run on compute capability 7.5" '"-DPROJ_ARCHS=75"'
}

test_does_not_affect_project_without_cuda() {
  install_mock_toolkit . 13.0
  mock_machine "1b80 GTX 1080"
  install_gpuarch
  set_autofill_option
  write_project 'project(p NONE)' 'if(GPU)' 'enable_language(CUDA)' 'endif()'
  configure_project "$AUTOFILL_OPTION"
  expect_empty_stderr
  expect_cache_entry CMAKE_CUDA_ARCHITECTURES ""
  expect_configure_error "GTX 1080 (6.1) needs CUDA 12.9 or older" -DGPU=ON
}

test_sets_toolkit_root_without_policy_warning() { # needs: toolkits
  mock_machine "2330 H100"
  write_project 'cmake_policy(VERSION 3.10)' 'project(p CXX)' 'find_package(CUDAToolkit REQUIRED)'
  configure_project -Werror=dev "-DCMAKE_PROJECT_INCLUDE_BEFORE=$SOURCE/cmake/GPUArchAuto.cmake" "-DGPUARCH_CUDA_TOOLKIT_ROOT_DIR=$TOOLS/cuda-12.8"
  expect_variable CUDAToolkit_VERSION_MINOR 8
}

test_uses_project_specified_compiler() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up "2b85 RTX 5090"
  write_project 'project(p NONE)' "set(CMAKE_CUDA_COMPILER $TOOLS/cuda-12.0/bin/nvcc)" 'enable_language(CUDA)' "$ADD_LIBRARY"
  configure_project "$AUTOFILL_OPTION"
  expect_contains "gets only PTX"
  expect_target_architectures k 90
  configure_project
  expect_target_architectures k 90
}

test_classifies_toolchain_file_by_effect() { # needs: cuda
  set_up
  write_project 'if(OWN)' 'set(CMAKE_CUDA_ARCHITECTURES 75 80 90)' 'endif()' 'project(p NONE)'
  echo '# Do not set CMAKE_CUDA_ARCHITECTURES here.' >comment.cmake
  echo 'set(CMAKE_CUDA_ARCHITECTURES 80 90)' >included.cmake
  echo 'include(${CMAKE_CURRENT_LIST_DIR}/included.cmake)' >list.cmake
  for variable in INCLUDE_BEFORE TOP_LEVEL_INCLUDES; do
    local autofill=-DCMAKE_PROJECT_$variable=${AUTOFILL_OPTION#*=}
    configure_fresh "$autofill" -DOWN=ON "-DCMAKE_TOOLCHAIN_FILE=$TEST_DIR/comment.cmake"
    expect_contains "Found GPUArch: 90 for"
    configure_fresh "$autofill" "-DCMAKE_TOOLCHAIN_FILE=$TEST_DIR/list.cmake"
    expect_architectures "80;90"
    expect_contains "Found GPUArch: 80;90"
  done
}

test_distinguishes_cached_default_from_user_script() { # needs: cuda
  set_up
  write_project 'set(default 75 80)' 'set(CMAKE_CUDA_ARCHITECTURES ${default} CACHE STRING "project option")' 'project(p NONE)'
  echo 'set(UNRELATED ON CACHE BOOL "")' >unrelated.cmake
  echo 'set(CMAKE_CUDA_ARCHITECTURES "86;90" CACHE STRING "")' >list.cmake
  configure_fresh "$AUTOFILL_OPTION" -C unrelated.cmake
  expect_architectures 90
  configure_fresh "$AUTOFILL_OPTION" -C list.cmake
  expect_architectures "86;90"
  configure_fresh
  configure_project "$AUTOFILL_OPTION"
  expect_architectures 90
  configure_fresh "-DCMAKE_CUDA_ARCHITECTURES=86;90"
  configure_project "$AUTOFILL_OPTION"
  expect_architectures "86;90"
}
