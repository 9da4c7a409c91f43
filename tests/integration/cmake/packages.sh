# Installation methods, each tested by building examples/add outside the source tree.

# shellcheck source=tests/support/recipe.sh
. "$SOURCE/tests/support/recipe.sh"

expect_add_example_configures() {
  [ -d app ] || cp -r "$SOURCE/examples/add" app
  mock_machine "2330 H100"
  CUDACXX=$NVCC expect_success cmake -S app -B tree "$@"
  expect_contains "Found GPUArch: 90 for H100"
}

expect_add_example_builds() {
  expect_add_example_configures "$@"
  build_project
  expect_gpu_code tree/add "sass=[90] ptx=[90]"
}

expect_no_compiled_helper() { assert_true "expected no compiled helper" test ! -e tree/CMakeFiles/GPUArch/helper; }

create_repository() {
  mkdir repository
  cp -r "$SOURCE"/{CMakeLists.txt,LICENSE,README.md,pyproject.toml,cmake,helper,packaging,python} repository
  git -C repository init -q
  git -C repository add -A
  git -C repository -c user.name=test -c user.email=test@example.org commit -qm "Add GPUArch"
  git -C repository tag release
}

test_vendored_copy_builds_example() { # needs: cuda
  mkdir vendor
  cp -r "$SOURCE/cmake" "$SOURCE/helper" vendor
  expect_add_example_builds -DCMAKE_MODULE_PATH="$TEST_DIR/vendor/cmake"
}

test_fetch_content_builds_example() { # needs: cuda git
  create_repository
  cp -r "$SOURCE/examples/add" app
  sed -i "s|^list(APPEND.*|include(FetchContent)\nFetchContent_Declare(GPUArch GIT_REPOSITORY file://$TEST_DIR/repository GIT_TAG release)\nFetchContent_MakeAvailable(GPUArch)|" app/CMakeLists.txt
  expect_add_example_builds
}

test_subprojects_share_one_fetched_copy() { # needs: git toolkits
  create_repository
  install_mock_toolkit . 13.0
  write_project 'project(p NONE)' 'add_subdirectory(sub one)' 'add_subdirectory(sub two)'
  mkdir src/sub
  printf '%s\n' 'include(FetchContent)' "FetchContent_Declare(GPUArch GIT_REPOSITORY file://$TEST_DIR/repository GIT_TAG release \${FIND_ARGUMENTS})" \
    'FetchContent_MakeAvailable(GPUArch)' 'find_package(GPUArch 1.0 REQUIRED)' >src/sub/CMakeLists.txt
  echo 'message(STATUS "${CMAKE_CURRENT_BINARY_DIR}: ${CMAKE_CUDA_ARCHITECTURES}.")' >>src/sub/CMakeLists.txt
  for pair in 3.18= newest= newest=OVERRIDE_FIND_PACKAGE newest=FIND_PACKAGE_ARGS; do
    rm -rf tree
    for _ in first second; do
      expect_success "$TOOLS/cmake-${pair%=*}/bin/cmake" -S src -B tree -DFIND_ARGUMENTS="${pair#*=}" -DGPUARCH_ARCHITECTURES=A100
      expect_contains "one: 80." "two: 80."
    done
  done
}

test_installation_is_relocatable() { # needs: cuda pkg-config mandoc
  install_gpuarch
  mv prefix "moved here"
  expect_add_example_builds "-DCMAKE_PREFIX_PATH=$TEST_DIR/moved here"
  expect_no_compiled_helper
  mv "moved here" moved
  expect_success "$(find_host_program mandoc)" -Tlint -Wwarning moved/share/man/man1/gpuarch.1
  printf '#include <gpuarch.h>\nint main(void) { return gpuarch_query(0, 0); }\n' >user.c
  # shellcheck disable=SC2046 # The flags are split into arguments.
  expect_success cc user.c $(PKG_CONFIG_PATH=$(echo moved/lib*/pkgconfig) "$(find_host_program pkg-config)" --cflags --libs gpuarch) \
    $(sed -n 's/^CMAKE_C_FLAGS:STRING=//p' "$BUILD/CMakeCache.txt") -o user
  set_mock_gpus "9.0 H100"
  expect_success ./user
}

test_vendored_directories_include_license() {
  for directory in cmake helper; do expect_success cmp "$SOURCE/LICENSE" "$SOURCE/$directory/LICENSE"; done
}

test_cpack_creates_tarball_and_deb() { # needs: cuda dpkg-deb lintian pkg-config
  PATH=$HOST_PATH expect_success "$(dirname "$CMAKE")/cpack" --config "$BUILD/CPackConfig.cmake" -G "TGZ;DEB" -B packages
  tar xf packages/*.tar.gz
  "$(find_host_program dpkg-deb)" -x packages/*.deb deb
  expect_add_example_configures -DCMAKE_MODULE_PATH="$(echo "$TEST_DIR"/gpuarch-*/share/gpuarch/bundle)"
  for prefix in gpuarch-* deb/usr; do
    rm -rf tree
    PATH=$TEST_DIR/$prefix/bin:$PATH expect_add_example_configures
    expect_no_compiled_helper
  done
  PATH=$HOST_PATH expect_success lintian --fail-on error,warning packages/*.deb
  expect_success "$(find_host_program dpkg-deb)" --field packages/*.deb Depends
  expect_contains "libc6 (>= 2."
  PKG_CONFIG_PATH=$(echo deb/usr/lib/*/pkgconfig) expect_success "$(find_host_program pkg-config)" --variable includedir gpuarch
  assert_true "expected gpuarch.h in the includedir of gpuarch.pc" test -e "$STDOUT/gpuarch.h"
}

test_pip_installs_from_git() { # needs: cuda wheels git
  create_repository
  ln -s "$CMAKE" bin/cmake
  create_virtualenv
  expect_success pip install --config-settings cmake.build-type=Debug "git+file://$TEST_DIR/repository"
  expect_success command gpuarch --version
  expect_add_example_builds # CMake finds the package through the virtualenv on PATH.
  expect_no_compiled_helper
  expect_success "$TOOLS/python/bin/mypy" --strict --python-executable venv/bin/python \
    -c 'import gpuarch; names: list[str] = [gpu["name"] for gpu in gpuarch.detect()["gpus"]]'
}

# Creates a virtualenv on PATH, whose pip installs only from $TOOLS/wheels and dist/.
create_virtualenv() {
  run_checked "$TOOLS/python/bin/python" -m venv --without-pip venv
  printf '#!/bin/sh\nexec %s --python %s "$@"\n' "$TOOLS/python/bin/pip" "$TEST_DIR/venv/bin/python" >venv/bin/pip
  chmod +x venv/bin/pip
  mkdir -p dist
  export PATH=$TEST_DIR/venv/bin:$PATH PIP_NO_INDEX=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_FIND_LINKS="$TOOLS/wheels $TEST_DIR/dist"
}

test_release_script_and_cibuildwheel_recipe_build_wheels() { # needs: cuda wheels git
  create_repository
  # Debug builds save most of the compile time.
  CMAKE_BUILD_TYPE=Debug SKBUILD_CMAKE_BUILD_TYPE=Debug PATH=$HOST_PATH expect_success repository/packaging/release "$TEST_DIR/dist" linux-x86_64
  expect_success "$TOOLS/wheel-tools/bin/auditwheel" show dist/gpuarch-*-py3-none-*manylinux_2_17_*.whl
  expect_contains manylinux_2_17

  ln -s "$CMAKE" "$TOOLS"/wheel-tools/bin/{auditwheel,patchelf} bin/
  link_host_programs pwd
  create_virtualenv
  cp -r "$SOURCE/examples/wheel" project
  mkdir project/wheels
  cp dist/*.whl "$TOOLS"/wheels/*.whl project/wheels
  cd project || return
  extract_recipe cibuildwheel.toml
  CUDACXX=$NVCC expect_success "$TOOLS/wheel-tools/bin/python" "$SOURCE/tests/support/run_cibuildwheel_steps.py" cibuildwheel.toml
  expect_contains native
  cd ..

  tar xf dist/*.tar.gz
  write_project 'project(p NONE)'
  for program in gpuarch-*/bin/gpuarch venv/bin/gpuarch; do
    expect_success readelf -d "$program"
    expect_not_contains RPATH RUNPATH
    LD_DEBUG=files expect_success "$program" check project/repaired/*.whl --gpus T4,H100
    expect_contains file=libc.so
    expect_not_contains libarchive libz
    # The relocated program must locate its CMake module and preload library.
    rm -rf tree
    expect_success "$program" run A100 --cuda-version 13.0 -- sh -c 'echo "$LD_PRELOAD" && cmake -S src -B tree'
    expect_contains gpuarch-preload.so
    expect_success grep -F "$TEST_DIR/${program%%/*}/" tree/.gpuarch-module/GPUArchAuto.cmake
    expect_contains GPUArchAuto.cmake
  done
}

test_man_page_lists_every_command_and_option() {
  expect_success gpuarch --help
  # shellcheck disable=SC2013 # Each line is a single token.
  for token in $(sed '/^Settings/,$d' <<<"$STDOUT" | grep -oE -e '--[a-z][a-z-]+|^  gpuarch [a-z]+' | awk '{ print $NF }'); do
    [ "$token" = --version ] ||
      assert_true "$token is not in the manual page" grep -qF -e "${token//-/\\-}" "$SOURCE/packaging/gpuarch.1.in"
  done
}
