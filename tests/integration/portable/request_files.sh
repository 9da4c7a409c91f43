export GPUARCH_CUDA_VERSION=13.0

# expect_parsed_list LIST TEXT: asserts that a request file with TEXT (printf %b escapes) selects
# LIST.
expect_parsed_list() {
  printf '%b' "$2" >gpus.txt
  expect_stdout "$1" @gpus.txt
}

expect_parse_error() {
  printf '%b' "$2" >gpus.txt
  expect_error 2 "$1" @gpus.txt
  expect_contains gpus.txt
}

test_parses_comments_line_endings_and_separators() {
  expect_parsed_list "80-real;90" '# ours\nA100  # old\nH100\n'
  expect_parsed_list "80-real;90" 'A100\r\n\r\nH100\r\n'
  expect_parsed_list "80-real;90" 'a100\rh100'
  expect_parsed_list "80-real;90" '\xef\xbb\xbfA100,\t"H100"'
  expect_parsed_list "80;90" '80\n90\n'
  expect_parsed_list "80-real;86-real" '8.0\n8.6\n'
}

test_parses_nvidia_smi_output() {
  local list="86-real;90"
  expect_parsed_list $list 'name, compute_cap\nNVIDIA RTX A6000, 8.6\nNVIDIA H100, 9.0\n'
  expect_parsed_list $list '\xef\xbb\xbfGPUs, as of Monday\r\n\r\nNAME;COMPUTE_CAP\r\nNVIDIA RTX A6000;8,6\r\n;\r\nNVIDIA H100;9\r\n'
  expect_parsed_list $list '"compute_cap"\t"name"\n"8.6"\t"A, B"\n"9.0"\t"C"\n'
  expect_parsed_list $list 'name,compute_cap\n---,---\nA40,8.6\nH100,9.0\nTotal,17.6\n'
  expect_parsed_list $list 'compute_cap\n8.6\ncompute_cap\n9.0\n'
  expect_parsed_list $list 'index, name, memory.total [MiB]\n0, NVIDIA A40, 46068 MiB\n1, NVIDIA H200, 143771 MiB\n'
  expect_parsed_list $list 'NVIDIA Novel X1, 8.6\nNVIDIA H100, 9.0\n'
  expect_parsed_list $list '0, NVIDIA A40, [N/A]\n1, NVIDIA H100, [N/A]\n'
  expect_parsed_list $list 'GPU 0: NVIDIA A40 (UUID: GPU-1)\nGPU 1: NVIDIA H200 (UUID: GPU-2)\n  MIG 1g.18gb Device 0: (UUID: MIG-3)\n'
  expect_parsed_list 86 'name, compute_cap\nA40, 8.6\nUnable to determine the device handle for GPU1: Unknown Error\n'
  expect_contains "has nothing on GPU1"
}

test_parses_concatenated_node_output() {
  expect_parsed_list "80-real;90" 'NVIDIA H100, 9.0\nname, compute_cap\nNVIDIA A100, 8.0\n'
  expect_parsed_list "75-real;80-real;90" 'NVIDIA H100, 9.0\nA100, T4\n'
  expect_parsed_list "75-real;80-real;90" 'name, compute_cap\nA, 8.0\ncompute_cap, name\n9.0, B\nGPU 0: Tesla T4 (UUID: GPU-1)\n'
  GPUARCH_ALIASES="Graphics Device=9.0" expect_parsed_list 90 'GPU 0: Graphics Device (UUID: GPU-1)\n'
  expect_parse_error "Failed to initialize" 'Our nodes\nFailed to initialize NVML\nname, compute_cap\nA100, 8.0\n'
  local query='Device 0: "A"\nCUDA Capability Major/Minor version number: 8.0\n'
  expect_parsed_list "80-real;90" "${query}name, compute_cap\nH100, 9.0\n"
  expect_parsed_list 80 "${query}cudaGetDeviceCount returned 35\n"
  expect_contains "where deviceQuery failed"
}

test_reports_unparsed_lines() {
  local table='name, compute_cap\nNVIDIA H100, 9.0\n'
  for line in 80 "80 A100" @more.txt "No devices were found" "Connection closed by n1" "srun: error: n1" "compute_cap is not a valid field" "ssh: connect to host n1: No route to host"; do
    expect_parse_error "the line \"$line\"" "Our nodes\n$line\n$table"
  done
  expect_parsed_list 80 'NVIDIA A100, 8.0, 40960 MiB, P4\n'
  expect_parsed_list 90 "srun: job 1 has been allocated resources\n$table"
  expect_parsed_list 90 "n1 was asleep\n$table"
  expect_contains 'skipped "n1 was asleep", as a title'
  expect_parsed_list "75-real;80-real;86-real;90" 'NVIDIA H100, 9.0\n7.5, 8.0, 8.6\n'
  expect_parsed_list "75-real;86-real;90" 'NVIDIA H100, 9.0\nT4, 8.6\n'
}

test_parses_device_query_output() {
  expect_parsed_list 120 'Detected 2 CUDA Capable device(s)\r\nDevice 0: "RTX 5090"\r\n CUDA Capability Major/Minor version number: 12.0\r\n'
  expect_contains "1 of the 2 GPUs"
  expect_parse_error "returned 35" 'CUDA Device Query\ncudaGetDeviceCount returned 35\n'
}

test_parse_errors_report_cause() {
  expect_parse_error "Save it as UTF-8" '8\x000\x00'
  expect_parse_error "Save it as UTF-8" '\xff\xfe8\x000'
  expect_parse_error "no entries" '# nothing\n'
  expect_parse_error 'line 2: "H1OO"' 'A100\nH1OO\n'
  expect_parse_error 'the line "Graphics Device, [N/A]"' 'name, compute_cap\nA40, 8.6\nGraphics Device, [N/A]\n'
  expect_parse_error "Failed to initialize" 'Failed to initialize NVML: version 8.6\n'
  expect_error 2 "@missing.txt" @missing.txt
}

test_reads_nested_files_with_spaces_and_unicode_paths() {
  mkdir "my, café"
  echo "A100 @more.txt" >"my, café/our gpus.txt"
  echo H100 >"my, café/more.txt"
  expect_stdout "75;80-real;90" "@my, café/our gpus.txt" 75
}

test_enforces_size_and_nesting_limits() {
  echo @self >self
  expect_error 2 "includes itself" @self
  for i in $(seq 1 9); do echo "@f$((i + 1))" >"f$i"; done
  expect_error 2 "8 deep" @f1
  seq 1 400000 >large
  expect_error 2 "limit of 1024 KiB" @large
  head -c 20000 /dev/zero | tr '\0' a >long
  expect_error 2 "longer than the limit" @long
  echo 80 >one
  expect_error 2 "limit of 256 files" "$(printf '@one;%.0s' $(seq 300))"
}
