# What a project derives from its architecture variables is the same with and without autofill.

# Runs only the configure step that a build would repeat.
repeat_scheduled_configure() { build_project --target cmake_check_build_system; }

test_project_reads_its_whole_list() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'set(CMAKE_CUDA_ARCHITECTURES 80 90)' 'project(p CUDA)' 'if(80 IN_LIST CMAKE_CUDA_ARCHITECTURES)' \
    'add_library(optional OBJECT k.cu)' 'endif()' 'list(GET CMAKE_CUDA_ARCHITECTURES 0 lowest)' \
    'add_library(first OBJECT k.cu)' 'set_property(TARGET first PROPERTY CUDA_ARCHITECTURES ${lowest})' \
    'list(REMOVE_ITEM CMAKE_CUDA_ARCHITECTURES 90)' 'add_library(removed OBJECT k.cu)'
  for configure in configure_fresh configure_project; do
    $configure "$AUTOFILL_OPTION"
    for pair in optional=90 first=80 removed=80; do expect_compile_code "${pair%=*}.dir" "${pair#*=}>90"; done
  done
}

test_project_reads_its_keyword_and_flags() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'set(CMAKE_CUDA_ARCHITECTURES all-major)' 'set(CMAKE_CUDA_FLAGS -arch=sm_80)' 'project(p CUDA)' \
    'set(list_value ${CMAKE_CUDA_ARCHITECTURES})' 'string(REPLACE sm_80 sm_90a CMAKE_CUDA_FLAGS ${CMAKE_CUDA_FLAGS})' \
    'add_library(k OBJECT k.cu)'
  configure_fresh "$AUTOFILL_OPTION"
  expect_variable list_value all-major
  expect_compile_code k.dir "90a>90a"
}

test_flags_can_change_after_unsupported_ones_are_removed() { # needs: cuda
  set_up_autofill "2330 H100"
  local flags='-gencode=arch=compute_35,code=sm_35 -gencode=arch=compute_86,code=compute_86'
  for row in '80 set(CMAKE_CUDA_FLAGS -gencode=arch=compute_80,code=sm_90)' '90 set(CMAKE_CUDA_FLAGS -O1)' \
    '86 string(APPEND CMAKE_CUDA_FLAGS " -arch=sm_75")' '89 string(APPEND CMAKE_CUDA_FLAGS " -arch=sm_89")'; do
    write_project "set(CMAKE_CUDA_FLAGS \"$flags\")" 'project(p CUDA)' "${row#* }" 'add_library(k OBJECT k.cu)'
    configure_with_autofill
    expect_compile_code k.dir "${row%% *}>90"
  done
}

test_external_project_fits_the_list_that_its_parent_forwards() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'set(CMAKE_CUDA_ARCHITECTURES 35 80)' 'project(p NONE)' 'include(ExternalProject)' \
    'string(REPLACE ";" "|" list "${CMAKE_CUDA_ARCHITECTURES}")' \
    'ExternalProject_Add(child SOURCE_DIR ${CMAKE_SOURCE_DIR}/child BINARY_DIR child BUILD_COMMAND "" INSTALL_COMMAND ""' \
    'LIST_SEPARATOR | CMAKE_ARGS -DCMAKE_CUDA_ARCHITECTURES=${list})'
  write_subdirectory child 'cmake_minimum_required(VERSION 3.18)' 'set(CMAKE_EXPORT_COMPILE_COMMANDS ON)' 'project(child CUDA)' \
    'add_library(k STATIC ../k.cu)'
  configure_project "$AUTOFILL_OPTION"
  build_project
  expect_machine_code "$(<tree/child/compile_commands.json)" "80>90"
  expect_success cmake tree/child
  expect_machine_code "$(<tree/child/compile_commands.json)" "80>90"
  sed -i -e '/^set(CMAKE_CUDA_ARCHITECTURES/d' -e '/^include(ExternalProject)/a list(APPEND CMAKE_CUDA_ARCHITECTURES 86)' src/CMakeLists.txt
  configure_fresh "$AUTOFILL_OPTION"
  build_project
  expect_machine_code "$(<tree/child/compile_commands.json)" "86>90"
}

test_default_with_a_variant_is_evaluated_in_the_first_configure() { # needs: cuda
  set_up_autofill "2330 H100"
  local name=CMAKE_CUDA_ARCHITECTURES
  for default in "set($name \"80;90a\" CACHE STRING \"\")" "IF (NOT DEFINED $name)|SET($name 80 90a-real)|ENDIF()" \
    "set(supported 90a)|if(\"\${$name}\" STREQUAL \"\")|set($name \${supported})|endif()" \
    "set(text \"# \\\"(\" [=[(]]]=])|#[[|(]]|set($name 90a CACHE STRING \"\")" \
    "if(NOT $name)|set($name \${earlier})|endif()" "include(later.cmake)|if(NOT $name)|set($name \${later})|endif()" \
    "if($name)|else()|if(TRUE)|list(APPEND $name 90a)|endif()|endif()"; do
    write_project 'set(earlier 80 90a)' 'project(p NONE)' 'include(default.cmake)' 'enable_language(CUDA)' 'add_library(k OBJECT k.cu)'
    echo 'set(later 90a)' >src/later.cmake
    printf '\xef\xbb\xbf%s\r\n' "${default//|/$'\r\n'}" >src/default.cmake
    for configure in configure_with_autofill configure_project; do
      $configure
      expect_compile_code k.dir "90a>90a"
    done
  done
  configure_project -D$name=90
  expect_compile_code k.dir "90>90"
}

test_default_can_be_in_a_macro_from_before_project() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'set(CMAKE_MODULE_PATH "${CMAKE_SOURCE_DIR}/my modules")' 'include(Setup)' '#[[' 'include(${x y})' ']]' \
    'project(p NONE)' 'set_default()' 'enable_language(CUDA)' 'add_library(k OBJECT k.cu)'
  mkdir "src/my modules"
  echo 'include(${CMAKE_CURRENT_LIST_DIR}/default.cmake)' >"src/my modules/Setup.cmake"
  printf '%s\n' 'macro(set_default)' 'set(CMAKE_CUDA_ARCHITECTURES 90a CACHE STRING "")' 'endmacro()' >"src/my modules/default.cmake"
  configure_with_autofill
  expect_compile_code k.dir "90a>90a"
}

test_default_after_enable_language_applies_under_the_old_policy() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'project(p CUDA)' 'set(CMAKE_CUDA_ARCHITECTURES 90a CACHE STRING "")' 'add_library(k OBJECT k.cu)'
  configure_with_autofill
  expect_compile_code k.dir "90>90"
  sed -i 's/VERSION 3.18/VERSION 3.10...3.25/' src/CMakeLists.txt
  configure_with_autofill
  expect_compile_code k.dir "90>90"
  sed -i 's/[.][.][.]3.25//' src/CMakeLists.txt
  configure_fresh "$AUTOFILL_OPTION"
  expect_compile_code k.dir "90a>90a"
}

test_old_policy_gets_no_compiler_default() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'project(p CUDA)' 'set(CMAKE_CUDA_ARCHITECTURES 86 CACHE STRING "")' 'list(APPEND CMAKE_CUDA_ARCHITECTURES 80)' \
    'add_library(k OBJECT k.cu)'
  sed -i 's/VERSION 3.18/VERSION 3.17/' src/CMakeLists.txt
  configure_with_autofill
  repeat_scheduled_configure
  expect_compile_code k.dir "86>90"
}

test_accepts_another_project_file() { # needs: cuda toolkits
  set_up_autofill "2330 H100"
  write_project 'project(p NONE)'
  install_gpuarch
  mv src/CMakeLists.txt src/Other.txt
  expect_success "$TOOLS/cmake-newest/bin/cmake" -S src -B tree --project-file Other.txt "$AUTOFILL_OPTION"
  expect_contains "Found GPUArch: 90"
}

test_first_of_several_defaults_applies() { # needs: cuda
  set_up_autofill "2330 H100"
  local name=CMAKE_CUDA_ARCHITECTURES
  write_project 'project(p NONE)' "set($name 80 CACHE STRING \"\")" 'add_subdirectory(sub)'
  write_subdirectory sub "set($name 90a CACHE STRING \"\")" 'enable_language(CUDA)' 'add_library(k OBJECT ../k.cu)'
  configure_with_autofill
  repeat_scheduled_configure
  expect_compile_code k.dir "80>90"
}

test_stops_once_if_the_build_cannot_configure() { # needs: cuda
  set_up_autofill "2330 H100"
  write_project 'set(CMAKE_SUPPRESS_REGENERATION ON)' 'project(p CUDA)' 'list(APPEND CMAKE_CUDA_ARCHITECTURES 80)' 'add_library(k OBJECT k.cu)'
  expect_configure_error "Run: cmake" "$AUTOFILL_OPTION"
  expect_success cmake tree
  expect_compile_code k.dir "80>90"
}

test_list_is_supplied_if_no_variant_default_applies() { # needs: cuda
  set_up_autofill "2330 H100"
  local name=CMAKE_CUDA_ARCHITECTURES
  for commands in "if(NOT $name)|message(FATAL_ERROR required)|endif()|if($name STREQUAL 80)|set($name 90a)|endif()" \
    "if(NOT $name)|set($name 80 100a) # or 90a|endif()" "if(NOT $name AND HOPPER)|set($name 90a)|endif()"; do
    write_project 'project(p NONE)' "${commands//|/$'\n'}" 'enable_language(CUDA)' 'add_library(k OBJECT k.cu)'
    for configure in configure_with_autofill configure_project; do
      $configure
      expect_compile_code k.dir "90>90"
    done
  done
  configure_project -DGPUARCH_ARCHITECTURES=A100
  expect_compile_code k.dir "80>80"
}

test_list_that_the_project_extends_has_its_unedited_ptx_level() { # needs: cuda
  set_up_autofill "2330 H100"
  local name=CMAKE_CUDA_ARCHITECTURES enable='enable_language(CUDA)' add='add_library(k OBJECT k.cu)'
  local flags='target_compile_options(k PRIVATE -arch=sm_80)'
  for row in "86 list(APPEND $name 80 86)|$enable|$add" "80 $enable|set($name 80 \${$name})|$add" \
    "86 if(NOT DEFINED $name)|set($name 86)|endif()|$enable|$add|$flags" \
    "80 $enable|$add|$flags|set_property(TARGET k PROPERTY CUDA_ARCHITECTURES \${$name})" \
    "80 $enable|set(P_ARCHS \"\${$name};80\" CACHE STRING \"\")|$add|set_property(TARGET k PROPERTY CUDA_ARCHITECTURES \${P_ARCHS})" \
    "80 $enable|list(GET $name 0 first)|$add|set_property(TARGET k PROPERTY CUDA_ARCHITECTURES \${first} 80)" \
    "75 $enable|$add|set_property(TARGET k APPEND PROPERTY CUDA_ARCHITECTURES 120)"; do
    write_project 'project(p NONE)' "$(tr '|' '\n' <<<"${row#* }")"
    configure_with_autofill
    expect_contains "The build configures once more"
    expect_not_contains Warning
    for configure in repeat_scheduled_configure configure_project; do
      $configure
      expect_contains "PTX level ${row%% *} was kept"
      expect_not_contains "once more"
      expect_compile_code k.dir "${row%% *}>90"
    done
  done
}

test_common_projects_are_configured_once() { # needs: cuda
  set_up_autofill "2330 H100"
  local name=CMAKE_CUDA_ARCHITECTURES add='add_library(k OBJECT k.cu)'
  local copy="set_property(TARGET k PROPERTY CUDA_ARCHITECTURES \${$name})"
  for commands in "$add|$copy" "set($name 75 80 90)|$add|$copy" "list(APPEND $name 120)|$add" \
    "$add|target_compile_options(k PRIVATE -arch=sm_\${$name})" \
    "$add|$copy|set(fixed 80 90)|add_library(j OBJECT k.cu)|set_property(TARGET j PROPERTY CUDA_ARCHITECTURES \${fixed})" \
    "if(NOT $name)|message(FATAL_ERROR required)|endif()|list(APPEND $name 80)|$add"; do
    write_project 'project(p CUDA)' "${commands//|/$'\n'}"
    configure_with_autofill
    expect_not_contains "once more"
    expect_compile_code k.dir "90>90"
  done
}
