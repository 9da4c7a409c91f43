# Assertions on the architectures that CMake targets are compiled for.

# Runs CMake's slow compiler tests once for all tests, and sets COMPILER_CACHE to their results: a
# CMakeFiles/VERSION directory.
create_compiler_cache() {
  local cache_dir
  cache_dir=$BUILD/tests/compiler-cache/$(tr / _ <<<"$CMAKE$CUDACXX${OLDER_GCC:-}")
  mkdir -p "$cache_dir"
  (
    "$(find_host_program flock)" 9
    [ ! -e "$cache_dir/done" ] || exit 0
    printf 'cmake_minimum_required(VERSION 3.18)\nproject(seed CXX CUDA)\n' >"$cache_dir/CMakeLists.txt"
    cmake -S "$cache_dir" -B "$cache_dir/tree" -DCMAKE_CUDA_ARCHITECTURES=80-virtual >/dev/null && touch "$cache_dir/done"
  ) 9>"$cache_dir/lock"
  COMPILER_CACHE=$(echo "$cache_dir"/tree/CMakeFiles/[0-9].*)
}

# Like try_configure in a new build tree, but with the results of create_compiler_cache. Tests of
# enable_language must not use it.
configure_with_cached_compiler() {
  create_compiler_cache
  rm -rf tree
  mkdir -p tree/CMakeFiles
  cp -r "$COMPILER_CACHE" tree/CMakeFiles
  try_configure -DCMAKE_PLATFORM_INFO_INITIALIZED=1 "-DCMAKE_CUDA_COMPILER=$CUDACXX" "$@"
}

# parse_architectures COMMAND_LINE: prints the architectures of an nvcc command line in
# CMAKE_CUDA_ARCHITECTURES syntax.
parse_architectures() {
  local name codes=" " architectures='' line last_arch
  line=$(tr -d '\\"' <<<"$1")
  last_arch=$(grep -oE '[ ;]-arch[= ;][a-z_0-9]*' <<<"$line" | tail -1 | sed -E 's/.*sm_(.*)/sm_\1,compute_\1/') # nvcc uses the last -arch.
  for name in $({
    grep -oE 'code=[][a-z_0-9,]*' <<<"$line"
    echo "$last_arch"
  } | grep -oE '(sm|compute|lto)_[0-9]+[af]?'); do
    codes+="${name/lto_/sm_} "
  done
  # shellcheck disable=SC2013 # Each line is a single token.
  for name in $(grep -oE '[0-9]+[af]?' <<<"$codes" | sort -uV); do
    [[ $codes == *" sm_$name "* ]] || name+=-virtual
    [[ $name == *-virtual || $codes == *" compute_$name "* ]] || name+=-real
    architectures+=";$name"
  done
  echo "${architectures#;}"
}

get_target_architectures() { parse_architectures "$(grep "\"command\".*/$1\.dir/" tree/compile_commands.json)"; }

# expect_target_architectures TARGET LIST
expect_target_architectures() { assert_true "expected $2 for $1, not $(get_target_architectures "$1")" test "$(get_target_architectures "$1")" = "$2"; }

# write_subdirectory NAME LINE...
write_subdirectory() {
  mkdir -p "src/$1"
  printf '%s\n' "${@:2}" >"src/$1/CMakeLists.txt"
}
