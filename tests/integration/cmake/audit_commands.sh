# The audit evaluates each source file's compile command, including linked targets, generator
# expression conditions and build configurations.

set_up() {
  mock_machine "${1:-2330 H100}"
  export CUDACXX=$NVCC FAKE_DRIVER_CUDA=19000
}

PREAMBLE=('project(p CXX)' 'find_package(GPUArch REQUIRED)' 'enable_language(CUDA)' 'add_library(k OBJECT k.cu)')
SM_90=-gencode=arch=compute_90,code=sm_90

test_unlinked_library_is_not_coverage() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES OFF)' 'target_link_libraries(k m)' \
    'add_library(flags INTERFACE)' 'target_compile_options(flags INTERFACE -arch=sm_90)'
  configure_with_cached_compiler -DGPUARCH_ARCHITECTURES=90
  expect_target_architectures k 90
  configure_with_cached_compiler
  expect_contains "nvcc gets no architecture for k"
}

test_follows_aliases_imported_targets_and_cycles() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES 80-real)' \
    'add_library(vendor::flags INTERFACE IMPORTED)' "target_compile_options(vendor::flags INTERFACE $SM_90)" \
    'add_library(a STATIC a.cpp)' 'add_library(b STATIC a.cpp)' 'add_library(p::a ALIAS a)' 'target_link_libraries(k p::a)' \
    'target_link_libraries(a PUBLIC b)' 'target_link_libraries(b PUBLIC a ${SCOPE} vendor::flags)'
  touch src/a.cpp
  configure_with_cached_compiler -DSCOPE=PUBLIC
  expect_empty_stderr
  expect_contains "own list for k is 80-real;90-real"
  expect_target_architectures k "80-real;90-real"
  configure_project -DSCOPE=PRIVATE
  expect_contains "No target of this project has code"
  expect_target_architectures k 80-real
}

test_audits_interface_sources() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'add_library(kernels INTERFACE)' 'target_sources(kernels INTERFACE ${CMAKE_SOURCE_DIR}/k.cu)' \
    'add_library(user OBJECT a.cpp)' 'target_link_libraries(user kernels)' 'set_property(TARGET user PROPERTY CUDA_ARCHITECTURES 30)'
  touch src/a.cpp
  configure_with_cached_compiler
  expect_contains "The list of user is 30, which will not build"
}

test_conditional_flag_applies_only_if_known_true() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES 75-real)' \
    "target_compile_options(k PRIVATE \$<\${CONDITION}:$SM_90>)"
  configure_with_cached_compiler -DCMAKE_BUILD_TYPE=Release -DCONDITION=0
  for condition in '$<CONFIG:Debug>' '$<BOOL:OFF>' '$<BOOL:>' '$<COMPILE_LANGUAGE:CXX>' '$<STREQUAL:a,b>' '$<TARGET_EXISTS:none>' '$<NOT:$<TARGET_EXISTS:k>>'; do
    configure_project "-DCONDITION=$condition"
    expect_contains "No target of this project has code for compute capability 9.0: they get 75-real,"
    expect_target_architectures k 75-real
  done
  for condition in '$<CONFIG:release>' '$<BOOL:yes>' '$<AND:$<COMPILE_LANGUAGE:CXX,CUDA>,1>' '$<OR:$<TARGET_EXISTS:none>,1>'; do
    configure_project "-DCONDITION=$condition"
    expect_empty_stderr
    expect_contains "own list for k is 75-real;90-real"
    expect_target_architectures k "75-real;90-real"
  done
}

test_each_configuration_needs_coverage() { # needs: cuda ninja
  set_up
  write_project "${PREAMBLE[@]}" 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES 75-real)' \
    "target_compile_options(k PRIVATE \$<\$<CONFIG:Debug>:$SM_90>)"
  configure_with_cached_compiler -G "Ninja Multi-Config" "-DCMAKE_CONFIGURATION_TYPES=Debug;Release"
  expect_contains "No target of this project has code" "k (DEBUG) is 75-real;90-real" "k (RELEASE) is 75-real"
}

test_files_may_have_conflicting_architectures() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up "2b85 RTX 5090"
  write_project "${PREAMBLE[@]}" 'target_sources(k PRIVATE family.cu)' 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES OFF)' \
    'set_property(SOURCE k.cu PROPERTY COMPILE_OPTIONS -gencode=arch=compute_120,code=sm_120)' \
    'set_property(SOURCE family.cu PROPERTY COMPILE_OPTIONS -gencode=arch=compute_120f,code=sm_120f)'
  touch src/family.cu
  configure_with_cached_compiler
  expect_empty_stderr
  expect_contains "k (k.cu) is 120-real" "k (family.cu) is 120f-real"
  build_project
}

test_request_applies_only_to_files_without_flags() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'target_sources(k PRIVATE $<$<BOOL:ON>:hopper.cu>)' 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES OFF)' \
    'set_property(SOURCE hopper.cu PROPERTY COMPILE_OPTIONS -gencode=arch=compute_90a,code=sm_90a)'
  touch src/hopper.cu
  configure_with_cached_compiler
  expect_contains "nvcc gets no architecture for k (k.cu)"
  configure_project -DGPUARCH_ARCHITECTURES=90
  expect_empty_stderr
  assert_true "expected 90 for k.cu" test "$(parse_architectures "$(grep '"command".*/k.cu' tree/compile_commands.json)")" = 90
  assert_true "expected 90a for hopper.cu" test "$(parse_architectures "$(grep '"command".*hopper' tree/compile_commands.json)")" = 90a-real
}

test_reads_file_flags_of_targets_with_announced_list() { # needs: cuda
  set_up
  write_project "${PREAMBLE[@]}" 'set_property(SOURCE k.cu PROPERTY COMPILE_FLAGS -arch=sm_30)'
  configure_with_cached_compiler
  expect_contains "The list of k is 30;90, which will not build"
}
