# The examples in docs/selection.md and docs/detection.md. The schedulers are mocks with synthetic output.
export GPUARCH_CUDA_VERSION=12.9

# run_scheduler_recipe TOOL < OUTPUT: runs the docs/detection.md command that begins with TOOL,
# using a mock TOOL that prints OUTPUT.
run_scheduler_recipe() {
  install_mock_tool "$1"
  cat >"$1.stdout"
  ln -sf "$PROGRAM" bin/
  expect_success bash -o pipefail -c "$(grep "^$1 " "$SOURCE/docs/detection.md")"
}

test_pbs_pro_recipe_selects_architectures() {
  run_scheduler_recipe pbsnodes <<'END'
v100-login
     state = free
     resources_available.ncpus = 80

g01
     state = job-busy
     resources_available.gpu_model = a100_80gb
     resources_available.ngpus = 4

g02
     resources_available.gpu_model = H100
END
  expect_last_stdout "80-real;90"
}

test_lsf_recipe_selects_architectures() {
  run_scheduler_recipe lshosts <<'END'
HOST_NAME   gpu_id             gpu_model   gpu_driver   gpu_factor   numa_id   vendor   mig
hostA            0   TeslaV100_PCIE_32GB   535.104.05          7.0         0   Nvidia     N
                 1               TeslaT4   535.104.05          7.5         1   Nvidia     N
hostB            0    NVIDIAH10080GBHBM3    570.86.15          9.0         0   Nvidia     N
hostC            -                     -            -            -         -        -     -
END
  expect_last_stdout "70-real;75-real;90"
}

test_kubectl_recipe_selects_architectures() {
  run_scheduler_recipe kubectl <<<$'name\nNVIDIA-A100-SXM4-40GB-MIG-1g.5gb\nTesla-T4-SHARED\nNVIDIA-L40S'
  expect_last_stdout "75-real;80-real;89"
}

# print_code_blocks LANGUAGE PAGE
print_code_blocks() { awk -v fence="\`\`\`$1" '/^```$/ { in_block = 0 } in_block; $0 == fence { in_block = 1 }' "$SOURCE/$2"; }

# expect_documented_output PAGE: its sh blocks must print exactly its text blocks.
expect_documented_output() {
  expect_success bash -ec "$(print_code_blocks sh "$1")"
  expect_last_stdout "$(print_code_blocks text "$1")"
}

test_documented_output_matches() {
  mock_machine "2330 NVIDIA H100"
  set_mock_gpus "9.0 NVIDIA H100"
  install_mock_tool nvidia-smi
  ln -sf "$PROGRAM" bin/
  expect_documented_output docs/selection.md
  expect_documented_output docs/detection.md
}

test_documented_gpu_names_parse() {
  # shellcheck disable=SC2016 # Markdown's backquotes
  while read -r name; do
    expect_success gpuarch "${name//\`/}" --cuda-version 12.9 --unsupported fit
  done < <(sed -n '/^## GPU names/,/^###/{/^| /p}' "$SOURCE/docs/selection.md" | grep -oE '`[^`]+`')
}
