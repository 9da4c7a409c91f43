# A seeded property test over project layouts and sequences of configures, with real compilers.
# LAYOUT_SEED and LAYOUT_COUNT override the random seed and the iteration count.

choose_random() { CHOICE=${*:RANDOM%$#+1:1}; }

# Sets CHOICE to a random CMake command that overrides the architectures, or to "".
generate_override() {
  choose_random '' '' '' 'set(CMAKE_CUDA_ARCHITECTURES 75-real)' 'set(CMAKE_CUDA_ARCHITECTURES 80 90)' \
    'set(CMAKE_CUDA_ARCHITECTURES 86 CACHE STRING "project option" FORCE)' 'set(CMAKE_CUDA_ARCHITECTURES 89 CACHE STRING "project option")' \
    'string(APPEND CMAKE_CUDA_FLAGS " -arch=sm_80")' 'add_compile_options(-gencode=arch=compute_86,code=sm_86)'
}

# Sets CHOICE to CMake commands that add a flag to a source file or library under a random
# condition.
generate_flag_command() {
  local flag=-gencode=arch=compute_75,code=sm_75
  choose_random "$flag" "\$<\$<CONFIG:Debug>:$flag>" "\$<\$<BOOL:OFF>:$flag>" "\$<\$<NOT:\$<BOOL:0>>:$flag>" \
    "\$<\$<COMPILE_LANGUAGE:CXX>:$flag>" "\$<\$<TARGET_EXISTS:none>:$flag>"
  local library="add_library($1_flags INTERFACE)"$'\n'"target_compile_options($1_flags INTERFACE $CHOICE)"$'\n'
  local wrapper="add_library($1_wrapper STATIC \${CMAKE_SOURCE_DIR}/k.cu)"$'\n'"target_link_libraries($1 $1_wrapper)"$'\n'
  choose_random '' "set_property(SOURCE \${CMAKE_SOURCE_DIR}/k.cu PROPERTY COMPILE_OPTIONS $CHOICE)" \
    "${library}target_link_libraries($1 m)" "${library}target_link_libraries($1 $1_flags)" \
    "${library}target_link_libraries($1 \$<\$<CONFIG:Release>:$1_flags>)" \
    "$library${wrapper}target_link_libraries($1_wrapper PUBLIC $1_flags)" \
    "$library${wrapper}target_link_libraries($1_wrapper PRIVATE $1_flags)"
}

generate_target() {
  choose_random '' '' '' "set_property(TARGET $1 PROPERTY CUDA_ARCHITECTURES OFF)" "set_property(TARGET $1 PROPERTY CUDA_ARCHITECTURES 90a)" \
    "target_compile_options($1 PRIVATE \$<\$<COMPILE_LANGUAGE:CUDA>:-arch=sm_89>)"
  local list_command=$CHOICE
  generate_flag_command "$1"
  CHOICE="add_library($1 OBJECT \${CMAKE_SOURCE_DIR}/k.cu)"$'\n'$list_command$'\n'$CHOICE
}

generate_project() {
  local find='find_package(GPUArch REQUIRED)' enable='enable_language(CUDA)' root_lines=() subdirectory_lines=()
  choose_random 0 1 2 3 4 5
  case $CHOICE in
  0) root_lines=("$find" 'project(p CUDA)') ;;
  1) root_lines=('project(p NONE)' "$find" @ "$enable") ;;
  2) root_lines=('project(p CUDA)' "$find") ;;
  3) root_lines=('project(p NONE)') subdirectory_lines=("$find" @ "$enable") ;;
  4) root_lines=('project(p CUDA)') subdirectory_lines=("$find") ;;
  5) root_lines=('project(p NONE)' "$find" "$enable") subdirectory_lines=("$find") ;;
  esac
  root_lines+=(@ 'add_subdirectory(sub)' "$enable" @) subdirectory_lines+=(@)
  for i in "${!root_lines[@]}"; do [ "${root_lines[i]}" != @ ] || { generate_override && root_lines[i]=$CHOICE; }; done
  for i in "${!subdirectory_lines[@]}"; do [ "${subdirectory_lines[i]}" != @ ] || { generate_override && subdirectory_lines[i]=$CHOICE; }; done
  # Removes the set(... 89 CACHE) command: if the cache entry does not exist yet, the command takes
  # effect only on the first configure, even without GPUArch.
  subdirectory_lines=("${subdirectory_lines[@]/*89 CACHE*/}")
  generate_target upper
  write_project "${root_lines[@]}" "$CHOICE"
  generate_target lower
  write_subdirectory sub "${subdirectory_lines[@]}" "$CHOICE"
}

# Asserts that each target's architectures appear in the status line or in a diagnostic.
expect_architectures_reported() {
  local output=$STDOUT$'\n'$STDERR target actual named
  for target in upper lower; do
    actual=$(get_target_architectures $target) named=".*\\b$target\\b.*"
    assert_true "expected a message that reports '$actual' for $target:"$'\n'"$(cat src/CMakeLists.txt src/sub/CMakeLists.txt)" grep -qE \
      "Found GPUArch: $actual |own list for $named is $actual(,|$)|$named (is|gets) ${actual:-no list}[,.]|$named nvcc gets $actual\.|no architecture for $named" <<<"$output"
  done
}

check_random_layouts() {
  CMAKE=$TOOLS/cmake-$1/bin/cmake
  export CUDACXX=$TOOLS/cuda-12.8/bin/nvcc FAKE_DRIVER_CUDA=19000
  echo 'set(CMAKE_CUDA_ARCHITECTURES 52 CACHE STRING "CUDA architectures")' >default.cmake # Simulates the cache entry that CMake's compiler test writes.
  RANDOM=${LAYOUT_SEED:-$2}
  for ((iteration = 0; iteration < ${LAYOUT_COUNT:-8}; iteration++)); do
    mock_machine "2330 H100"
    generate_project
    for round in 0 1 2; do
      choose_random -DCMAKE_BUILD_TYPE=Debug -DCMAKE_BUILD_TYPE=Release -DGPUARCH_ARCHITECTURES=A100 -DCMAKE_CUDA_ARCHITECTURES=89 -DCMAKE_CUDA_FLAGS=-arch=sm_86 -UGPUARCH_ARCHITECTURES
      local option=$CHOICE
      choose_random "2330 H100" "2330 H100" "20b0 A100"
      mock_machine "$CHOICE"
      if ((round > 0)); then
        configure_project "$option"
      elif ((iteration == 0)); then # The compiler test is slow, so only one iteration runs it.
        configure_fresh -G Ninja "$option"
      else
        configure_with_cached_compiler -G Ninja -C default.cmake "$option"
      fi
      expect_exit_status 0
      expect_architectures_reported
      cp tree/compile_commands.json before.json
      configure_project
      assert_true "expected identical compile commands after a reconfigure:"$'\n'"$(cat src/CMakeLists.txt src/sub/CMakeLists.txt)" "$(find_host_program diff)" before.json tree/compile_commands.json
      assert_true "expected no leaked variables after enable_language" test "$(grep -cE '^(CMAKE_USER_MAKE_RULES|_gpuarch_(full_list|project_rules))' tree/variables)" = 0
    done
    ((iteration == 0)) || continue
    build_project
    configure_project
    build_project
    expect_contains "no work to do"
  done
}

test_audits_random_layouts_on_oldest_cmake() { # needs: toolkits ninja
  check_random_layouts 3.18 1
}

test_audits_random_layouts_on_newest_cmake() { # needs: toolkits ninja
  check_random_layouts newest 2
}
