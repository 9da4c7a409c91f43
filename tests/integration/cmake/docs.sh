# Runs each ```sh block of the manual, in a copy of the project, on a mock H100.
# A block after <!-- file: NAME --> is written to the file NAME. Other code blocks are not run.

# extract_page_blocks PAGE: writes the named blocks to copy/, and the sh blocks to ./script.
extract_page_blocks() {
  awk '/^<!-- file: / { file = "copy/" $3; system("mkdir -p $(dirname " file ")") }
       /^```$/ { output = ""; file = "" }
       output { print > output }
       /^```sh$/ { output = "script" }
       /^```./ && file { output = file }' "$SOURCE/$1"
}

# run_page_commands PAGE
run_page_commands() {
  mkdir -p copy
  cp -r "$SOURCE"/{CMakeLists.txt,LICENSE,cmake,helper,packaging,examples} copy
  extract_page_blocks "$1"
  mock_machine "2330 NVIDIA H100"
  set_mock_gpus "9.0 NVIDIA H100"
  install_mock_tool nvidia-smi
  ln -sf "$CMAKE" "$PROGRAM" bin/
  cd copy || return
  HOME=$TEST_DIR FAKE_DRIVER_CUDA=19000 PATH=$PATH:$(dirname "$NVCC") expect_success bash -ex ../script
  cd ..
}

test_readme_commands_succeed() { # needs: cuda
  run_page_commands README.md
  expect_gpu_code copy/build/add/add "sass=[90] ptx=[90]"
}

test_getting_started_commands_succeed() { # needs: toolkits cuda
  CMAKE=$TOOLS/cmake-newest/bin/cmake
  CMAKE_BUILD_TYPE=Debug CC=$(find_host_program gcc) run_page_commands docs/getting-started.md
  expect_contains "Found GPUArch: 90"
  assert_true "gpuarch is not installed in ~/.local/bin" test -x .local/bin/gpuarch
  assert_true "my-project did not use the vendored bundle" test -d copy/build/my-project/CMakeFiles/GPUArch/helper
  expect_success grep -x 'CMAKE_CUDA_ARCHITECTURES:STRING=90' copy/build/my-project/CMakeCache.txt
}

test_fetch_content_snippet_configures_on_oldest_cmake() { # needs: toolkits cuda
  extract_page_blocks docs/getting-started.md
  mock_machine "2330 NVIDIA H100"
  CUDACXX=$NVCC expect_success "$TOOLS/cmake-3.18/bin/cmake" -S copy/fetched -B tree "-DFETCHCONTENT_SOURCE_DIR_GPUARCH=$SOURCE"
  expect_contains "Found GPUArch: 90"
}

test_optional_snippet_configures_with_and_without_gpuarch() { # needs: cuda
  extract_page_blocks docs/getting-started.md
  echo 'message(STATUS "architectures=[${CMAKE_CUDA_ARCHITECTURES}]")' >>copy/optional/CMakeLists.txt
  mock_machine "2330 NVIDIA H100"
  install_gpuarch
  CUDACXX=$NVCC expect_success cmake -S copy/optional -B with "-DCMAKE_PREFIX_PATH=$TEST_DIR/prefix"
  expect_contains "architectures=[90]"
  CUDACXX=$NVCC expect_success cmake -S copy/optional -B without -DCMAKE_DISABLE_FIND_PACKAGE_GPUArch=ON
  expect_contains "architectures=[75;80;90]"
}

test_command_line_page_commands_succeed() { # needs: cuda
  run_page_commands docs/command-line.md
  expect_contains "8.0 8.9+PTX" "50-real;"
}

test_run_page_commands_succeed() { # needs: cuda
  install_gpuarch
  PROGRAM=$TEST_DIR/prefix/bin/gpuarch run_page_commands docs/run.md
  expect_contains "Fitted the targets from 52-real;80 to 80-virtual;90-real." "GPUArch: fitted 1 target from 50;60;...;90 to 90"
  expect_gpu_code copy/add.o "sass=[90] ptx=[80]"
  for file in fitted.o build/add/add; do expect_gpu_code "copy/$file" "sass=[90] ptx=[90]"; done
  expect_gpu_code copy/build/upstream/libkernels.a "sass=[90] ptx=[90]"
}

test_toolchain_page_commands_succeed() { # needs: cuda
  run_page_commands docs/toolchain.md
  expect_contains "80 (from GPUARCH_CUDA_FLAGS)"
}

test_packaging_page_commands_succeed() { # needs: cuda meson ninja
  link_host_programs meson
  run_page_commands docs/packaging.md
  expect_gpu_code copy/add "sass=[80,90] ptx=[90]"
  expect_gpu_code copy/build/meson/add "sass=[90] ptx=[90]"
}

test_cmake_recipes_build() { # needs: toolkits cuda
  CMAKE=$TOOLS/cmake-newest/bin/cmake
  install_gpuarch
  CMAKE_PREFIX_PATH=$TEST_DIR/prefix run_page_commands docs/cmake.md
  expect_contains "Found GPUArch: 80-real;90 (from GPUARCH_DEFAULT)"
  expect_gpu_code copy/build/superbuild/child/add "sass=[80,90] ptx=[90]"
  STDOUT=$(cat copy/installed/lib/cmake/kernels/*) STDERR=
  expect_contains 'KERNELS_ARCHITECTURES "80;89"' KERNELS_MIN_ARCH=80
  expect_not_contains GPUArch
  expect_success cmake copy/build/superbuild
  BUILD_TREE=copy/build/superbuild build_project
  expect_not_contains "configure step"
}

test_settings_are_documented() {
  for flag in $(gpuarch --help | grep -oE '^  --[a-z-]+'); do
    setting=GPUARCH_$(tr a-z- A-Z_ <<<"${flag#--}")
    assert_true "$setting is not in docs/cmake.md" grep -q "\`$setting\`" "$SOURCE/docs/cmake.md"
  done
}

test_pages_are_indexed_and_tested() {
  cd "$SOURCE" || return
  for page in docs/*.md; do
    assert_true "README.md has no table row for $page" grep -q "^| .*($page)" README.md
    grep -qx '```sh' "$page" || continue
    assert_true "no test runs the commands of $page" grep -rqE "(run_page_commands|expect_documented_output) $page" tests/integration
  done
}

# list_anchors PAGE: prints the anchor that GitHub generates for each heading.
list_anchors() { sed -n '/^```./,/^```$/d; s/^#\+ //p' "$1" | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\n-'; }

test_links_and_anchors_resolve() {
  cd "$SOURCE" || return
  for page in ./*.md docs/*.md; do
    while IFS='#' read -r path anchor; do
      destination=${page%/*}/${path:-${page##*/}}
      assert_true "$page links to the missing file $path" test -e "$destination"
      [ -z "$anchor" ] ||
        assert_true "$page links to the missing heading $path#$anchor" grep -qxF -- "$anchor" <(list_anchors "$destination")
    done < <(grep -oE '\]\([^):]+\)' "$page" | tr -d '[]()')
  done
}
