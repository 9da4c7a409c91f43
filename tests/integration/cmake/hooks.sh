# Hooks into CMake's modules must have no side effects on a project, and a hook that is never called
# must be reported.

set_up() {
  mock_machine "2330 H100"
  export CUDACXX=$NVCC FAKE_DRIVER_CUDA=19000
  install_gpuarch
  MODULE_DIR=$TEST_DIR/prefix/share/cmake/GPUArch
  AUTOFILL=-DCMAKE_PROJECT_INCLUDE_BEFORE=$MODULE_DIR/GPUArchAuto.cmake
  cp "$MODULE_DIR"/GPUArch/{Hooks,SuppliedList}.cmake .
}

# disable_watches VARIABLE...: simulates a CMake version that has renamed these variables.
disable_watches() {
  local IFS='|'
  for file in {Hooks,SuppliedList}.cmake; do sed -E "s/\b($*)\b/&_RENAMED/g" "$file" >"$MODULE_DIR/GPUArch/$file"; done
}

expect_missing_hooks() { for hook; do expect_contains "the hook $hook did not fire"; done; }

test_project_variables_with_common_names_are_ignored() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'foreach(name format_flag add_ptx arch_name _desc _options)' \
    'set(${name} [[${x]])' 'message(STATUS "${name} is ${${name}}")' 'endforeach()'
  for option in -DUNUSED= "$AUTOFILL"; do
    configure_fresh "$option"
    expect_contains 'format_flag is ${x' 'add_ptx is ${x'
  done
}

test_reports_language_hooks_that_never_fire() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'include(CheckLanguage)' 'check_language(CUDA)' 'enable_language(CUDA)'
  disable_watches _CHECK_COMPILER_STATUS CMAKE_CUDA_COMPILER_ENV_VAR CMAKE_CUDA_COMPILER_WORKS
  configure_fresh
  expect_missing_hooks language_checked identified tested
  disable_watches _D_CMAKE_GENERATOR_INSTANCE CMAKE_CUDA_COMPILER_ID_RUN CMAKE_CUDA_INFORMATION_LOADED
  configure_fresh
  expect_missing_hooks check_language identify enabled
}

test_reports_autofill_hooks_that_never_fire() { # needs: cuda
  set_up
  write_project 'project(p CXX CUDA)' 'add_library(native OBJECT k.cu)' 'find_package(CUDA)' 'set(CUDA_SEPARABLE_COMPILATION ON)' \
    'cuda_add_library(k k.cu)' 'add_subdirectory(sub)' \
    'include(CheckSourceCompiles)' 'if(RENAMED)' 'set(CMAKE_ROOT ${CMAKE_SOURCE_DIR})' 'endif()'
  write_subdirectory sub 'project(sub NONE)'
  mkdir -p src/Modules/Internal
  echo "set(_renamed CUDA)" >src/Modules/Internal/CheckSourceCompiles.cmake
  configure_with_cached_compiler "$AUTOFILL"
  expect_not_contains "did not fire"
  disable_watches NVCC_generated_dependency_file do_obj_build_rule cuda_build_comment_string \
    PROJECT_NAME CMAKE_CURRENT_LIST_DIR CMAKE_ANDROID_API_MIN CMAKE_LINK_SEARCH_END_STATIC
  configure_project -DRENAMED=ON -DCMAKE_POLICY_DEFAULT_CMP0146=OLD
  expect_missing_hooks findcuda findcuda_link findcuda_end project directory_end probe target_begin target_end
}
