# Autofill fits each compile command as a unit, including its PTX level, device link step and
# derived values.

test_preserves_ptx_level_of_compile_command() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'project(p CUDA)' 'add_subdirectory(sub)' 'configure_file(k.cu own.cu)' \
    'foreach(name property flags both files other conditional forwarded)' 'add_library(${name} OBJECT k.cu)' 'endforeach()' \
    'set_property(TARGET property both files PROPERTY CUDA_ARCHITECTURES 80)' \
    'set_property(TARGET other PROPERTY CUDA_ARCHITECTURES 86)' \
    'target_compile_options(flags PRIVATE -arch=sm_80)' \
    'target_compile_options(both PRIVATE -gencode=arch=compute_75,code=sm_90)' \
    'target_sources(files PRIVATE own.cu)' 'target_sources(other PRIVATE own.cu)' \
    'set_source_files_properties(own.cu PROPERTIES COMPILE_OPTIONS -gencode=arch=compute_89,code=compute_89)' \
    'foreach(level 75 80 120)' \
    'target_compile_options(conditional PRIVATE $<$<CUDA_COMPILER_ID:NVIDIA>:-gencode=arch=compute_${level},code=compute_${level}>)' \
    'endforeach()' 'target_compile_options(forwarded PRIVATE "SHELL:-Xptxas -arch=sm_80")'
  write_subdirectory sub 'string(APPEND CMAKE_CUDA_FLAGS " -arch=sm_86")' 'add_library(below OBJECT ../k.cu)'
  configure_with_autofill
  expect_contains "PTX level 75 was kept" -DGPUARCH_ARCHITECTURES=90
  expect_not_contains Warning
  for pair in property.dir=80 flags.dir=80 both.dir=75 files.dir/k=80 files.dir/own=89 other.dir/k=86 other.dir/own=89 \
    conditional.dir=80 below.dir=86; do
    expect_compile_code "${pair%=*}" "${pair#*=}>90"
  done
  STDOUT=$(<tree/compile_commands.json)
  expect_contains "-Xptxas -arch=sm_80"
  expect_not_contains compute_120
  configure_project -DGPUARCH_ARCHITECTURES=90
  expect_not_contains "was kept"
  for name in property flags both files conditional below; do expect_compile_code $name.dir "90>90"; done
}

test_distinguishes_supplied_list_from_an_equal_project_list() { # needs: cuda toolkits
  set_up_autofill "2330 H100"
  write_project 'project(p CUDA)' 'add_compile_options(-arch=sm_80)' 'add_library(supplied OBJECT k.cu)' \
    'add_library(property OBJECT k.cu)' 'set_property(TARGET property PROPERTY CUDA_ARCHITECTURES 90)' \
    'function(add_scoped)' 'set(CMAKE_CUDA_ARCHITECTURES 90)' 'add_library(scoped OBJECT k.cu)' 'endfunction()' 'add_scoped()' \
    'get_target_property(inherited supplied CUDA_ARCHITECTURES)'
  for CMAKE in "$CMAKE" "$TOOLS"/cmake-{3.18,newest}/bin/cmake; do
    configure_with_autofill
    expect_not_contains Warning
    expect_architectures 90
    expect_compile_code supplied.dir "80>90"
    expect_compile_code property.dir "90>90"
    expect_compile_code scoped.dir "90>90"
    expect_variable inherited 90
    expect_cache_entry CMAKE_CUDA_ARCHITECTURES 90
  done
}

test_target_list_retains_its_variant_beside_a_fitted_variable() { # needs: cuda
  set_up_autofill "2330 H100"
  for lists in "90 90a" "90a 90"; do
    write_project "set(CMAKE_CUDA_ARCHITECTURES 80 ${lists% *})" 'project(p CUDA)' 'add_library(inherited OBJECT k.cu)' \
      'add_library(property OBJECT k.cu)' "set_property(TARGET property PROPERTY CUDA_ARCHITECTURES ${lists#* })" \
      "set(CMAKE_CUDA_ARCHITECTURES ${lists#* })" 'add_library(variable OBJECT k.cu)'
    configure_with_autofill
    expect_target_architectures inherited "${lists% *}"
    expect_target_architectures property "${lists#* }"
    expect_target_architectures variable "${lists#* }"
  done
}

test_cached_default_combines_with_flags_in_every_configure() { # needs: cuda
  set_up_autofill "2330 H100"
  for row in 75=80 86=86 90=90 "80;90=90"; do
    write_project "set(CMAKE_CUDA_ARCHITECTURES \"${row%=*}\" CACHE STRING \"\")" 'project(p CUDA)' 'add_library(plain OBJECT k.cu)' \
      'add_library(flags OBJECT k.cu)' 'target_compile_options(flags PRIVATE -arch=sm_80)'
    for configure in configure_with_autofill configure_project; do
      $configure
      expect_compile_code plain.dir "90>90"
      expect_compile_code flags.dir "${row#*=}>90"
    done
  done
}

test_objects_have_code_for_every_device_link() { # needs: cuda
  set_up_autofill "2684 RTX 4090"
  write_project 'set(CMAKE_CUDA_ARCHITECTURES 75 80 86 89 90)' 'project(p CUDA)' 'add_library(whole OBJECT k.cu)' \
    'set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)' 'foreach(name inherited old dropped)' 'add_library(${name} STATIC k.cu)' 'endforeach()' \
    'set_property(TARGET old PROPERTY CUDA_ARCHITECTURES 75)' 'set_property(TARGET dropped PROPERTY CUDA_ARCHITECTURES 35)' \
    'foreach(name program ptx option)' 'add_executable(${name} k.cu)' 'target_link_libraries(${name} inherited old dropped)' 'endforeach()' \
    'set_property(TARGET program PROPERTY CUDA_ARCHITECTURES 75 80)' 'set_property(TARGET ptx option PROPERTY CUDA_ARCHITECTURES 75)' \
    'target_link_options(option PRIVATE $<DEVICE_LINK:-gencode=arch=compute_35$<COMMA>code=sm_35;-gencode=arch=compute_80$<COMMA>code=sm_80>)'
  configure_with_autofill
  expect_link_code program "80>80"
  expect_link_code ptx "75>89"
  expect_link_code option "80>80"
  expect_compile_code whole.dir "89>89"
  expect_compile_code inherited.dir "80>80 89>89"
  expect_compile_code dropped.dir "80>80 89>89"
  expect_target_architectures old "75-virtual;89-real" # nvlink compiles the compute_75 PTX for sm_80.
}

test_driver_link_is_retained_if_nvlink_would_select_other_code() { # needs: cuda
  set_up_autofill "2684 RTX 4090"
  write_project 'project(p CUDA)' 'set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)' 'add_library(library STATIC k.cu)' \
    'set_property(TARGET library PROPERTY CUDA_ARCHITECTURES 80-real 86-virtual)' 'add_executable(program k.cu)' \
    'set_property(TARGET program PROPERTY CUDA_ARCHITECTURES 75)' 'target_link_libraries(program library)'
  configure_with_autofill
  expect_link_code program ""
  expect_compile_code program.dir "75>89"
}

test_relocatable_flag_applies_from_every_scope() { # needs: cuda
  set_up_autofill "2684 RTX 4090"
  write_project 'set(CMAKE_CUDA_ARCHITECTURES 80 86)' 'project(p CUDA)' 'configure_file(k.cu file.cu)' \
    'add_library(rdc INTERFACE)' 'target_compile_options(rdc INTERFACE -rdc=true)' \
    'add_library(interface STATIC k.cu)' 'target_link_libraries(interface PRIVATE rdc)' \
    'add_library(source STATIC file.cu)' 'set_source_files_properties(file.cu PROPERTIES COMPILE_OPTIONS -dc)' \
    'add_executable(program k.cu)' 'target_link_libraries(program interface source)' \
    'set_target_properties(program PROPERTIES CUDA_ARCHITECTURES 80 CUDA_SEPARABLE_COMPILATION ON)'
  configure_with_autofill
  for name in interface source; do expect_compile_code $name.dir "80>80 86>86"; done
}

test_external_library_has_code_for_the_parent_link() { # needs: cuda
  set_up_autofill "2684 RTX 4090"
  write_project 'project(p NONE)' 'include(ExternalProject)' \
    'ExternalProject_Add(child SOURCE_DIR ${CMAKE_SOURCE_DIR}/child BINARY_DIR child BUILD_COMMAND "" INSTALL_COMMAND "")'
  write_subdirectory child 'cmake_minimum_required(VERSION 3.18)' 'set(CMAKE_EXPORT_COMPILE_COMMANDS ON)' \
    'set(CMAKE_CUDA_ARCHITECTURES 75 80 86 90)' 'project(child CUDA)' 'add_library(k STATIC ../k.cu)' \
    'set_property(TARGET k PROPERTY CUDA_SEPARABLE_COMPILATION ON)'
  configure_project "$AUTOFILL_OPTION"
  build_project
  expect_machine_code "$(<tree/child/compile_commands.json)" "80>80 86>86"
}

test_objects_have_code_for_links_that_the_audit_cannot_read() { # needs: cuda
  set_up_autofill "2684 RTX 4090"
  local program='add_executable(program k.cu)' list='set(CMAKE_CUDA_ARCHITECTURES 80 86 90)'
  local custom_link='add_custom_target(link COMMAND nvcc -dlink -arch=sm_80 $<TARGET_FILE:k>)'
  for row in "$list|$program|86>86" "$list|$program"$'\ninstall(TARGETS k)|80>80 86>86' "$list||80>80 86>86" "||89>89" \
    "$list|$program"$'\n'"$custom_link|80>80 86>86" "|$custom_link|80>80 89>89"; do
    IFS='|' read -rd '' first last expected <<<"$row" || true
    write_project "$first" 'project(p CUDA)' 'set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)' 'add_library(k STATIC k.cu)' "$last"
    configure_with_autofill
    expect_not_contains "own list"
    expect_compile_code k.dir "${expected%$'\n'}"
  done
}

test_adds_no_code_beside_flags_that_it_cannot_read() { # needs: cuda
  set_up_autofill "2330 H100"
  echo -arch=sm_80 >options.txt
  local unedited=75
  for row in "$unedited|80|-arch=sm_\$<TARGET_PROPERTY:VALUE>" "$unedited|-arch=sm_80|\$<TARGET_PROPERTY:VALUE>" \
    "$unedited|unused|--options-file=$TEST_DIR/options.txt" "$unedited|unused|\"\$<JOIN:-arch=sm_80;-O2,;>\"" "90|-O2|\$<TARGET_PROPERTY:VALUE>"; do
    IFS='|' read -r expected value option <<<"$row"
    write_project 'project(p CUDA)' 'add_library(k OBJECT k.cu)' "set_property(TARGET k PROPERTY VALUE $value)" \
      "target_compile_options(k PRIVATE $option)" 'set(unused -arch=sm_75)'
    configure_with_autofill
    [ "$expected" = 90 ] || expect_contains "flags that GPUArch cannot read"
    expect_not_contains "was kept"
    expect_machine_code "$(sed 's/-arch=sm_80//' tree/compile_commands.json)" "$expected>$expected"
  done
}

test_dlto_command_gets_no_gencode_flag() { # needs: toolkits
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  set_up_autofill "2330 H100"
  write_project 'set(CMAKE_CUDA_ARCHITECTURES OFF)' 'project(p CUDA)' 'add_subdirectory(sub)' 'add_compile_options(-arch=sm_80)' \
    'add_library(lto INTERFACE)' 'target_compile_options(lto INTERFACE -dlto)' 'add_library(k OBJECT k.cu)' 'target_link_libraries(k lto)'
  write_subdirectory sub 'set(CMAKE_CUDA_FLAGS_RELEASE -dlto)' 'string(APPEND CMAKE_CUDA_FLAGS " -arch=sm_80")' \
    'add_executable(release ../k.cu)' 'set_property(TARGET release PROPERTY CUDA_SEPARABLE_COMPILATION ON)'
  configure_with_autofill -DCMAKE_BUILD_TYPE=Release
  build_project
  expect_success gpuarch check tree/sub/release --gpus H100 --require native
}

# ptxas warns about these launch bounds for 12.0, and not for 8.0.
test_added_machine_code_is_exempt_from_fatal_warnings() { # needs: cuda
  set_up_autofill "2b85 RTX 5090"
  write_project 'set(CMAKE_CUDA_ARCHITECTURES 80)' 'project(p CUDA)' 'add_library(property STATIC k.cu)' 'add_library(flag STATIC k.cu)' \
    'set_property(TARGET property PROPERTY COMPILE_WARNING_AS_ERROR ON)' 'target_compile_options(flag PRIVATE -Xptxas=-Werror)'
  echo '__global__ void __launch_bounds__(1024, 2) k() {}' >src/k.cu
  configure_with_autofill
  build_project
  for name in property flag; do expect_gpu_code tree/lib$name.a "sass=[120] ptx=[80]"; done
}

test_cubin_target_builds_with_a_shared_arch_flag() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'project(p CUDA)' 'string(APPEND CMAKE_CUDA_FLAGS " -arch=sm_80")' 'add_library(k OBJECT k.cu)' \
    'set_property(TARGET k PROPERTY CUDA_CUBIN_COMPILATION ON)'
  configure_with_autofill
  expect_not_contains "will not build"
  build_project
  expect_gpu_code tree/CMakeFiles/k.dir/k.cubin "sass=[80] ptx=[]"
}

test_cubin_target_uses_one_architecture() { # needs: cuda
  set_up_autofill "20b0 A100" "2330 H100"
  write_project 'project(p CUDA)' 'add_library(supplied OBJECT k.cu)' 'add_library(own OBJECT k.cu)' \
    'set_property(TARGET supplied own PROPERTY CUDA_CUBIN_COMPILATION ON)' 'set_property(TARGET own PROPERTY CUDA_ARCHITECTURES 86-real)'
  configure_with_autofill
  expect_contains "2 of 2 files have no code for 9.0"
  expect_target_architectures own 86-real
  expect_success cmake --build tree --target supplied
  expect_target_architectures supplied 80-real
}

test_unrelated_options_are_not_requests() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'project(p NONE)'
  configure_project "$AUTOFILL_OPTION" -DSMEM_KB=100 -DNUM_SMS=80 -DARM_ARCH=8.6 -DCUDA_CCCL_VERSION=12.0 -DWITH_GPU=ON
  expect_architectures 90
}

test_only_the_users_preset_is_a_request() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'project(p NONE)'
  install_gpuarch
  echo '{"version": 4, "include": ["base.json"], "configurePresets": [{"name": "dev", "inherits": ["empty", "the base"]}]}' >src/CMakePresets.json
  echo '{"version": 4, "configurePresets": [{"name": "empty"}, {"name": "the base",
    "cacheVariables": {"CMAKE_CUDA_ARCHITECTURES": "60;70;80", "MY_CUDA_ARCHS": "60"}}]}' >src/base.json
  echo '{"version": 4, "configurePresets": [{"name": "plain", "inherits": "dev"},
    {"name": "mine", "inherits": "dev", "cacheVariables": {"CMAKE_CUDA_ARCHITECTURES": "86"}}]}' >src/CMakeUserPresets.json
  for row in "90 --preset dev" "90 --preset=plain" "86 --preset mine" "89 --preset dev -DCMAKE_CUDA_ARCHITECTURES=89"; do
    # shellcheck disable=SC2086 # The row is split into arguments.
    configure_fresh "$AUTOFILL_OPTION" ${row#* }
    expect_architectures "${row%% *}"
    configure_project
    expect_architectures "${row%% *}"
  done
}

test_option_with_gpu_names_follows_the_list() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'project(p CUDA)' 'set(WITH_GPU K40 CACHE STRING "")' 'set_property(CACHE WITH_GPU PROPERTY STRINGS K40 A100 H100 Mi250)' \
    'set(K40 35)' 'set(A100 80)' 'set(H100 90)' 'add_library(k OBJECT k.cu)' 'add_custom_target(nothing)' \
    'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES ${${WITH_GPU}})' 'target_compile_definitions(k PRIVATE ARCH_NUMBER=${${WITH_GPU}})'
  configure_with_autofill
  expect_contains "Set the project's option WITH_GPU from K40 to H100" "ARCH_NUMBER=35"
  build_project --target nothing
  STDOUT=$(<tree/compile_commands.json)
  expect_contains -DARCH_NUMBER=90
  expect_compile_code k.dir "90>90"
  configure_project -DGPUARCH_ARCHITECTURES="RTX 4090"
  expect_cache_entry WITH_GPU A100
  expect_configure_error -DWITH_GPU=VALUE -DGPUARCH_ARCHITECTURES=T4
}

test_warns_about_macro_with_removed_architecture() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'project(p CUDA)' 'add_definitions(-DGPU_ARCH=350 -DBLOCK_SIZE=35)' 'add_library(k OBJECT k.cu)' \
    'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES 35)'
  configure_with_autofill
  expect_contains Warning GPU_ARCH=350
  expect_not_contains BLOCK_SIZE
}

test_fits_vendored_select_compute_arch() { # needs: cuda
  set_up_autofill "2b85 RTX 5090"
  write_project 'project(p NONE)' 'set(CUDA_VERSION 13.0)' 'configure_file(${CMAKE_ROOT}/Modules/FindCUDA/select_compute_arch.cmake copy.cmake COPYONLY)' \
    'include(${CMAKE_BINARY_DIR}/copy.cmake)' 'cuda_select_nvcc_arch_flags(flags 8.0 12.0+PTX)'
  configure_project "$AUTOFILL_OPTION"
  expect_variable flags_readable "sm_80 sm_120 compute_120"
}
