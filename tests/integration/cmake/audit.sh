# Audit: each target is compiled for the reported architectures, or a diagnostic names the target.

set_up() {
  mock_machine "${1:-2330 H100}"
  export CUDACXX=$NVCC FAKE_DRIVER_CUDA=19000
}

PREAMBLE=('project(p CXX)' 'find_package(GPUArch REQUIRED)' 'enable_language(CUDA)')
ADD_LIBRARY='add_library(k OBJECT k.cu)'
print_architectures_property() { echo "set_property(TARGET $1 PROPERTY CUDA_ARCHITECTURES $2)"; }

test_overridden_list_yields_to_user_request_or_warns() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'set(PROJ_ARCHS 75-real CACHE STRING "")' 'set(CMAKE_CUDA_ARCHITECTURES ${PROJ_ARCHS})' \
    'foreach(name k a b c d e)' 'add_library(${name} OBJECT k.cu)' 'endforeach()'
  configure_with_cached_compiler
  expect_exit_status 0
  expect_contains_once "The list of k, a, b and 3 more is 75-real, not 90"
  expect_contains '"-DPROJ_ARCHS=90"'
  configure_project -DGPUARCH_ARCHITECTURES=H100
  expect_contains "Your request takes precedence"
  expect_target_architectures k 90
  configure_project -DPROJ_ARCHS="90-real;90-virtual"
  expect_contains_once GPUArch
  expect_configure_error "is 100a, not 90" -DPROJ_ARCHS=100a
}

test_target_with_architectures_off_uses_extracted_flags() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" "$ADD_LIBRARY" "$(print_architectures_property k OFF)"
  configure_with_cached_compiler -DCMAKE_CUDA_FLAGS=-arch=sm_90
  expect_target_architectures k 90
  expect_not_contains Warning
  configure_with_cached_compiler
  expect_contains "nvcc gets no architecture for k"
}

test_target_specific_list_does_not_warn_if_gpu_is_covered() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" "$ADD_LIBRARY" "$(print_architectures_property k 100a)" 'if(MORE)' 'add_library(j OBJECT k.cu)' 'endif()'
  configure_with_cached_compiler -DMORE=ON -DGPUARCH_ARCHITECTURES=H100
  expect_empty_stderr
  expect_contains "-- GPUArch: The project's own list for k is 100a"
  configure_project -DMORE=OFF
  expect_contains "No target of this project has code for compute capability 9.0"
}

test_source_language_property_provides_coverage() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" "$ADD_LIBRARY" "$(print_architectures_property k 100a)" 'add_library(j OBJECT j.cpp)' \
    'set_source_files_properties(j.cpp PROPERTIES LANGUAGE ${LANGUAGE})'
  touch src/j.cpp
  configure_with_cached_compiler -DLANGUAGE=CUDA
  expect_empty_stderr
  expect_contains_once "own list for k is 100a"
  configure_project -DLANGUAGE=CXX
  expect_contains "No target of this project has code for compute capability 9.0"
}

test_source_file_flags_provide_coverage() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" "$ADD_LIBRARY" "$(print_architectures_property k '${OWN}')" 'set_property(SOURCE k.cu PROPERTY COMPILE_OPTIONS ${FLAG})'
  configure_with_cached_compiler -DOWN=80-real -DFLAG=-O2
  expect_contains "No target of this project has code"
  configure_project -DFLAG=-gencode=arch=compute_90,code=sm_90
  expect_empty_stderr
  expect_contains "own list for k is 80-real;90-real"
  configure_project -DOWN=OFF
  expect_empty_stderr
  expect_contains "own list for k is 90-real"
  configure_project -DOWN=90a -DFLAG=-arch=sm_30
  expect_contains "has no target 30"
}

test_skips_targets_without_cuda_sources() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'add_library(j OBJECT j.cpp)' 'set_source_files_properties(j.cpp PROPERTIES LANGUAGE ${LANGUAGE})' \
    'set_property(TARGET j PROPERTY ${PROPERTY} ${VALUE})' 'add_custom_target(listing SOURCES k.cu)' "$(print_architectures_property listing 75)"
  touch src/j.cpp
  configure_with_cached_compiler "-DGPUARCH_ARCHITECTURES=80;90" -DLANGUAGE=CXX -DPROPERTY=CUDA_ARCHITECTURES "-DVALUE=80;86;90"
  expect_contains_once GPUArch
  configure_project -DLANGUAGE=CUDA
  expect_contains "own list for j is 80;86;90"
  configure_project -DPROPERTY=CUDA_PTX_COMPILATION -DVALUE=ON
  expect_contains "The list of j is 80, because"
}

test_parses_options_with_control_characters() { # needs: toolkits
  NVCC=$TOOLS/cuda-12.0/bin/nvcc
  set_up
  write_project "${PREAMBLE[@]}" "$ADD_LIBRARY" 'add_library(flags INTERFACE)' 'target_compile_options(flags INTERFACE -arch=sm_30)' \
    'add_library(user OBJECT k.cu)' 'target_link_libraries(user flags)' \
    'set_property(TARGET k PROPERTY COMPILE_FLAGS "-DA=1\ntarget=x\n\t-DB=[ \t-arch=sm_86")'
  for CMAKE in "$TOOLS"/cmake-{3.18,newest}/bin/cmake; do
    configure_fresh
    expect_exit_status 0
    expect_contains "own list for k is 86;90" "The list of user is 30;90"
  done
}

test_audits_identical_targets_by_their_sources() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'add_library(first OBJECT j.cpp)' 'add_library(usual OBJECT ${FILE})' \
    'add_library(k OBJECT j.cpp)' 'add_library(k1 OBJECT k.cu)' 'add_library(k12 OBJECT j.cpp)' 'add_library(last OBJECT k.cu)' "$(print_architectures_property "k k1 k12 last" 100a)"
  touch src/j.cpp
  configure_with_cached_compiler -DFILE=k.cu
  expect_empty_stderr
  expect_contains "own list for k1, last is 100a"
  configure_project -DFILE=j.cpp
  expect_contains "No target of this project has code"
}

test_detects_one_differing_target() { # needs: toolkits
  CMAKE=$TOOLS/cmake-newest/bin/cmake NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up
  write_project "${PREAMBLE[@]}" 'foreach(name a b k c)' 'add_library(${name} OBJECT k.cu)' 'endforeach()' \
    'set_property(TARGET k PROPERTY ${PROPERTY} ${VALUE})'
  configure_with_cached_compiler "-DGPUARCH_ARCHITECTURES=80;90" -DPROPERTY=COMPILE_OPTIONS -DVALUE=-O2
  expect_contains_once GPUArch
  for assignment in CUDA_ARCHITECTURES=70 "COMPILE_OPTIONS=-arch;sm_70" COMPILE_FLAGS=--gpu-architecture=sm_70; do
    configure_project "-DPROPERTY=${assignment%%=*}" "-DVALUE=${assignment#*=}"
    expect_contains "of k is 70" "has no target 70"
  done
  for property in CUDA_PTX_COMPILATION CUDA_OPTIX_COMPILATION; do
    configure_project -DPROPERTY=$property -DVALUE=ON
    expect_contains "The list of k is 80, because"
  done
}

test_intersection_may_override_directory_list() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'add_library(j OBJECT k.cu)' 'add_subdirectory(sub)'
  write_subdirectory sub 'gpuarch_intersect(CMAKE_CUDA_ARCHITECTURES SUPPORTED 89)' 'add_library(k OBJECT ../k.cu)'
  configure_with_cached_compiler "-DGPUARCH_ARCHITECTURES=T4;H100"
  expect_empty_stderr
  expect_target_architectures k 90
}

test_unbuildable_list_reports_fix() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc CMAKE=$TOOLS/cmake-newest/bin/cmake
  set_up
  write_project "${PREAMBLE[@]}" 'add_library(old OBJECT k.cu)' 'target_compile_options(old PRIVATE -arch=sm_70)' \
    'add_library(inherited OBJECT k.cu)' 'add_library(explicit OBJECT k.cu)' "$(print_architectures_property explicit "86 89")" \
    'set_target_properties(inherited explicit PROPERTIES CUDA_PTX_COMPILATION ON)'
  configure_with_cached_compiler "-DGPUARCH_ARCHITECTURES=A100;H100"
  expect_contains "CUDA 13.0 has no target 70" "The list of explicit is 86;89, which will not build" "Change it to 86,"
  expect_target_architectures inherited 80
  build_project --target inherited
}

test_family_code_links_under_lto() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc CMAKE=$TOOLS/cmake-newest/bin/cmake
  set_up "2b85 RTX 5090"
  write_project 'cmake_policy(VERSION 4.0)' 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'add_executable(k k.cu)' \
    'set_target_properties(k PROPERTIES CUDA_SEPARABLE_COMPILATION ON INTERPROCEDURAL_OPTIMIZATION ON)'
  configure_project -DGPUARCH_FEATURES=family
  expect_contains "The list of k is 120f, because"
  build_project
}

test_per_configuration_lto_applies_to_any_list() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc CMAKE=$TOOLS/cmake-newest/bin/cmake
  set_up "2b85 RTX 5090"
  write_project 'cmake_policy(VERSION 4.0)' "${PREAMBLE[@]}" 'add_library(without OBJECT k.cu)' "$ADD_LIBRARY" 'add_library(j OBJECT j.cpp)' \
    'add_library(own OBJECT k.cu)' "$(print_architectures_property own "100f 100-virtual")" 'set_source_files_properties(j.cpp PROPERTIES LANGUAGE CUDA)' \
    'set_target_properties(k j own PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)'
  touch src/j.cpp
  configure_with_cached_compiler -DGPUARCH_FEATURES=family -DCMAKE_BUILD_TYPE=Release
  expect_contains "The list of k, j is 120f, because" "The list of own is 100f;100-virtual, which will not build"
  configure_project -DCMAKE_BUILD_TYPE=Debug
  expect_not_contains because "will not build"
}

test_reports_parent_directory_without_find_package() { # needs: cuda
  set_up
  write_project 'project(p CUDA)' "$ADD_LIBRARY" 'add_subdirectory(sub)'
  write_subdirectory sub 'find_package(GPUArch)' 'add_library(j OBJECT ../k.cu)'
  configure_with_cached_compiler -DCMAKE_CUDA_ARCHITECTURES=80 -DGPUARCH_ARCHITECTURES=H100
  expect_contains "The list of k is 80, because find_package(GPUArch) was called only in another directory"
}

test_audits_findcuda_targets() { # needs: cuda
  set_up
  write_project 'project(p CXX)' 'find_package(GPUArch)' 'find_package(CUDA)' 'if(USE_FLAGS)' 'set(CUDA_NVCC_FLAGS ${GPUArch_NVCC_FLAGS})' 'endif()' 'cuda_add_library(k k.cu)'
  configure_with_cached_compiler
  expect_contains "nvcc gets no architecture for k" 'add ${GPUArch_NVCC_FLAGS}'
  configure_project -DUSE_FLAGS=ON -DCMAKE_POLICY_DEFAULT_CMP0146=OLD # Suppresses CMake's FindCUDA policy warning.
  expect_contains_once GPUArch
}

test_rejects_findcuda_toolkit_mismatch() { # needs: cuda toolkits
  set_up
  write_project 'project(p CXX)' 'find_package(CUDA)' 'find_package(GPUArch)' 'cuda_add_library(k k.cu)'
  PATH=$PATH:$(dirname "$NVCC") expect_configure_error "FindCUDA compiles with" "-DGPUARCH_CUDA_TOOLKIT_ROOT_DIR=$TOOLS/cuda-12.8"
}

test_reconfigure_repeats_warning_and_tracks_changes() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'add_library(k OBJECT k.cu)' 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES ${OWN})'
  configure_with_cached_compiler -DOWN=70
  for _ in 1 2; do
    configure_project
    expect_contains "has no target 70"
  done
  configure_project -DOWN=90
  expect_contains_once GPUArch
}

test_request_file_replays_without_environment() {
  install_mock_toolkit . 13.0
  CUDAARCHS=A100 configure_project
  local request=(tree/CMakeFiles/GPUArch/steps/find-*.request)
  PATH=/nowhere CUDAARCHS=75 expect_success "$PROGRAM" internal-module "${request[0]}"
  expect_last_stdout "$(<"${request[0]%.request}.cmake")"
  assert_true "expected only set() commands in the response" test "$(grep -cv '^set(' <<<"$STDOUT")" = 0
  expect_error 2 "is not a request" internal-module src/CMakeLists.txt
}
