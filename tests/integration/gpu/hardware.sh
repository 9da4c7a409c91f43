# Probes, examples and verdicts on a real GPU.
# shellcheck source=tests/support/binaries.sh
. "$SOURCE/tests/support/binaries.sh"
# shellcheck source=tests/support/visibility.sh
. "$SOURCE/tests/support/visibility.sh"

get_capability() { nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -1; }
require_single_gpu() { [ "$(nvidia-smi -L | wc -l)" = 1 ] || skip_test "requires exactly one GPU"; }
require_hopper_gpu() { [ "$(get_capability)" = 9.0 ] || skip_test "requires a 9.0 GPU"; }

test_add_prints_correct_sum() { # needs: gpu cuda nvidia-smi
  require_single_gpu
  build_example add -DGPUARCH_VERIFY=ON
  expect_contains "Found GPUArch: $(get_capability | tr -d .) for" "compiles and runs"
  expect_success tree/add
  expect_last_stdout "2+7=9"
}

test_hidden_gpu_selects_portable_list() { # needs: gpu cuda
  CUDA_VISIBLE_DEVICES='' build_example add
  expect_contains "fallback to portable" 'CUDA_VISIBLE_DEVICES="" leaves no GPU visible'
  expect_success tree/add
  expect_last_stdout "2+7=9"
}

test_each_probe_detects_gpu() { # needs: gpu cuda nvidia-smi
  local probes=(kernel nvml driver runtime nvidia-smi)
  ! find_host_program deviceQuery >/dev/null || probes+=(devicequery)
  for probe in "${probes[@]}"; do
    expect_success gpuarch detect --json --probes "$probe"
    expect_contains "\"capability\": \"$(get_capability)\"" '"outcome": "found"'
  done
}

test_probe_visibility_matches_driver() { # needs: gpu nvidia-smi
  require_single_gpu
  UUID=$(nvidia-smi --query-gpu=uuid --format=csv,noheader)
  for probe in driver kernel nvml nvidia-smi; do GPUARCH_PROBES=$probe for_each_row visible-devices check_visibility_row; done
}

test_verify_rejects_incompatible_list() { # needs: gpu cuda nvidia-smi
  require_hopper_gpu
  expect_error 1 "error 209" 80-real --verify
}

test_doctor_reports_no_problem() { # needs: gpu cuda
  expect_success gpuarch doctor
  expect_not_contains problem
}

test_fft_gpu_and_cpu_results_match() { # needs: gpu cuda-libraries fftw
  build_example fft "-DCMAKE_PREFIX_PATH=${FFTW_ROOT:-}"
  tree/fft >gpu.txt
  CUDA_VISIBLE_DEVICES='' tree/fft >cpu.txt
  assert_true "$(head -1 gpu.txt)" grep -qx cuFFT gpu.txt
  assert_true "$(head -1 cpu.txt)" grep -q "^FFTW, because CUDA_VISIBLE_DEVICES" cpu.txt
  assert_true "expected equal GPU and CPU spectra" awk 'NR > 1 { bad += ($1 - $3) ^ 2 + ($2 - $4) ^ 2 > 1e-18 } END { exit bad || NR != 65 }' <(paste gpu.txt cpu.txt)
}

test_cluster_example_job_runs() { # needs: gpu cuda-libraries
  build_example cluster -DGPUARCH_ARCHITECTURES=native
  expect_success env -u LD_LIBRARY_PATH "LD_LIBRARY_PATH=$(dirname "$(gpuarch doctor | grep -o '/[^ ]*libcuda.so[^ ]*')")" sh tree/job.sh
  expect_last_stdout "1+4+9+16=30"
}

# PROGRAMS optionally names an output directory of tests/support/build-sweep.
test_verdicts_match_real_launches() { # needs: gpu cuda nvidia-smi
  require_hopper_gpu
  local programs=${PROGRAMS:-$TEST_DIR/programs} program mismatches=
  [ -d "$programs" ] || expect_success bash "$SOURCE/tests/support/build-sweep" "$programs" 40 "$NVCC"
  for program in "$programs"/*; do
    error=$(CUDA_CACHE_DISABLE=1 "$program")
    run_command gpuarch check "$program"
    echo "${program##*/}: launch $error, $(tail -1 <<<"$STDOUT")"
    [ "$STATUS" = $((error != 0)) ] || mismatches+=" ${program##*/}"
    [[ $error != 222 || $STDOUT == *222* ]] || mismatches+=" ${program##*/}"
  done
  assert_true "verdict and launch differ:$mismatches" test -z "$mismatches"
}
