# Multithreaded directory scans and standard input, whose implementations are platform-specific.

print_ptx() { printf '.version 7.0\n.target sm_%s\n.address_size 64\n.visible .entry k() { ret; }\n' "$1"; }

test_reads_directory_recursively() {
  for directory in a b b/c; do
    mkdir -p tree/$directory
    for i in $(seq 40); do print_ptx 80 >"tree/$directory/$i.ptx"; done
  done
  print_ptx 90 >tree/b/c/newer.ptx
  expect_success gpuarch inspect tree --json
  expect_contains '"files": 121,' '"ptx": ["80", "90"]'
  expect_success gpuarch inspect tree --json --exclude 'c/new*'
  expect_contains '"files": 120,' '"ptx": ["80"]'
}

test_reads_standard_input() {
  print_ptx 90 >k.ptx
  expect_success gpuarch check - --gpus 90 <k.ptx
  expect_error 1 fails check - --gpus 80 <k.ptx
}
