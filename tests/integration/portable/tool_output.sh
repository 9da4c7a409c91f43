# Parsing of saved tool output. The inputs are synthetic, in the formats of the real tools.
export GPUARCH_CUDA_VERSION=12.9

# expect_parsed_list LIST < TEXT: asserts that TEXT selects LIST, both from a file and from standard
# input.
expect_parsed_list() {
  cat >saved.txt
  expect_stdout "$1" @saved.txt
  expect_stdout "$1" @- <saved.txt
}

expect_parse_error() {
  cat >saved.txt
  expect_error 2 "$1" @saved.txt
  expect_contains "${@:2}"
}

# print_smi_table HEADER ROW...: prints nvidia-smi's default table.
print_smi_table() {
  echo "Fri May  8 09:12:44 2026"
  echo "+-------------------------------------------------------+"
  echo "| $1 |"
  echo "| GPU  Name                | Bus-Id    Disp.A | Volatile Uncorr. ECC |"
  echo "|==========================+==================+======================|"
  for row in "${@:2}"; do
    echo "|   $row |   0 |"
    echo "| 30%   40C    P8   9W /  70W |  0MiB / 15360MiB |  0%  Default |"
  done
  echo "|    0   N/A  N/A      4090      C   python        1080MiB |"
}

test_parses_nvidia_smi_table_versions() {
  print_smi_table "NVIDIA-SMI 2.285.05   Driver Version: 285.05.33" "0.  Tesla M2090  | 0000:02:00.0  Off" >saved.txt
  expect_stdout 20 @saved.txt --cuda-version 8.0
  expect_parsed_list "52-real;61" < <(print_smi_table "NVIDIA-SMI 390.77   Driver Version: 390.77" \
    "0  Tesla M60     Off  | 0000:00:1E.0  Off" "1  GeForce GTX 1080   WDDM  | 00000000:AF:00.0  On")
  expect_parsed_list 89 < <(print_smi_table "NVIDIA-SMI 615.71.09  KMD Version: 615.71.09  CUDA UMD Version: 13.4" "0  NVIDIA L4   On  |   00000000:03:00.0 Off")
  expect_empty_stderr
  print_smi_table "NVIDIA-SMI 540.4.0  Driver Version: 540.4.0  CUDA Version: 12.6" "0  Orin (nvgpu)    N/A  | N/A   N/A" >saved.txt
  expect_stdout 87 @saved.txt
}

test_rejects_truncated_gpu_name() {
  expect_parse_error 'truncated the name "NVIDIA GeForce ..."' "--query-gpu=name,compute_cap" \
    < <(print_smi_table "NVIDIA-SMI 515.65" "0  Tesla T4  On | 00000000:01:00.0 Off" "1  NVIDIA GeForce ...  Off  | 00000000:02:00.0 Off")
  expect_parse_error "truncated the name" < <(print_smi_table "NVIDIA-SMI 515.65" "0  NVIDIA RTX A40...  Off  | 00000000:02:00.0 Off")
}

test_parses_nvidia_smi_query_report() {
  expect_parsed_list "75-real;120" <<'END'
==============NVSMI LOG==============
Driver Version                : 575.57.08
CUDA Version                  : 12.9
Attached GPUs                 : 2
GPU 00000000:01:00.0
    Product Name              : GRID T4-8Q
    Product Architecture      : Turing
    vGPU Software Licensed Product
        Product Name          : NVIDIA RTX Virtual Workstation
    Performance State         : P4
    ECC Errors
        Correctable Error     : 0
GPU 00000000:02:00.0
    Product Name              : NVIDIA Graphics Device
    PCI
        Device Id             : 0x2BB510DE
        Sub System Id         : 0x204E10DE
END
  expect_empty_stderr
}

test_parses_lspci() {
  expect_parsed_list "80-real;120" <<'END'
00:02.0 VGA compatible controller [0300]: Intel Corporation UHD Graphics [8086:2684] (rev 04)
07:00.0 3D controller [0302]: NVIDIA Corporation GA100 [A100 SXM4 80GB] [10de:20b2] (rev a1)
	Subsystem: NVIDIA Corporation Device [10de:1b80]
08:00.0 Bridge [0680]: NVIDIA Corporation GH100 [H100 NVSwitch] [10de:22a3] (rev a1)
09:00.0 VGA compatible controller [0300]: NVIDIA Corporation Device [10de:2c02] (rev a1)
END
  expect_parsed_list 86 <<<'01:00.0 VGA compatible controller: NVIDIA Corporation GA104M [GeForce RTX 3070 Mobile / Max-Q] (rev a1)'
  expect_parsed_list 90 <<<$'00:00.0 0600: 8086:0d57\n10:00.0 0302: 10de:2330 (rev a1)'
  expect_parse_error '"NVIDIA GPU 10de:3f00" is not' <<<'10:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:3f00]'
  expect_parse_error "lists no NVIDIA GPU" <<<'00:02.0 VGA compatible controller: Matrox Electronics Systems Ltd. G200'
}

test_parses_pytorch_collect_env() {
  expect_parsed_list 80 <<'END'
Collecting environment information...
PyTorch version: 2.4.0+cu121
CUDA used to build PyTorch: 12.1
CUDA runtime version: 12.0.140
GPU models and configuration: GPU 0: NVIDIA A100-SXM4-40GB
  MIG 1g.5gb      Device  0:
Nvidia driver version: 535.104.05
Architecture: aarch64
Vendor ID: Ampere
Model: 1080
Stepping: 7.5
NUMA node0 CPU(s): 0,2,4,6
[conda] blas    1.0   mkl
TORCH_CUDA_ARCH_LIST=7.0,7.5,8.6
END
  expect_empty_stderr
}

test_parses_sinfo() {
  expect_parsed_list "70-real;80-real;90" <<'END'
PARTITION NODELIST GRES AVAIL_FEATURES
cpu* t4 (null) intel
gpu g[1-2] gpu:v100:4(S:0-1) (null)
gpu p100 gpu:4 icelake,a100
gpu_h100 g4 gpu:8(S:0,2) (null)
END
  expect_parsed_list "75-real;89" <<<$'p|n1|gpu:2|t4\np|n2|(null)|(null)\np|n3|gpu:l4:1|x'
  expect_parsed_list 90 <<<$'(null)\ngpu:h100:8(S:0-1)'
  expect_parse_error "does not report which GPUs" "g7" <<<$'g1 gpu:a100:4\ng7 gpu:2'
  expect_parse_error "truncated the GRES" "sinfo -o" <<<$'GRES\ngpu:a100:4(S:0-1),gp'
  expect_parsed_list 80 <<<$'GRES\ngpu:a100:4\nshard:v100:64(S:0-1)'
  expect_contains "GPUs may be missing"
  expect_parse_error "sinfo -o" <<<$'PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\ngpu up infinite 2 idle g[1-2]'
}

test_parses_gpuarch_json() {
  set_mock_gpus "8.6 A \"quoted\" name" "9.0 H100"
  expect_parsed_list "86-real;90" < <(gpuarch detect --json)
  expect_parsed_list "86-real;90" < <(gpuarch detect --json | tr -d ' \r\n')
  expect_parsed_list "80-real;90a-real;90-virtual" < <(gpuarch A100 H100 --features specific --json)
  set_mock_gpus
  expect_parse_error "lists no NVIDIA GPU" < <(gpuarch detect --json)
}

test_ignores_shell_prompts_and_node_names() {
  for prompt in 'me@a100:~$' '(base) [me@v100 p40]$' 'root@t4:/srv#' '$' 'me@mac ~ %' 'PS C:\Users\me>' 'bash-5.1$'; do
    expect_parsed_list 89 <<<"$prompt nvidia-smi -L"$'\nGPU 0: NVIDIA L4 (UUID: GPU-1)\n'"$prompt"
  done
  expect_parsed_list "75-real;89" <<<$'GPU 0: Tesla T4\n\e[01;31m\e[KGPU\e[m\e[K 1: NVIDIA L4'
  expect_parsed_list 89 <<<'> GPU 0: NVIDIA L4 (UUID: GPU-1)'
  expect_parsed_list "80;90" <<<$'```\n$ cat gpus.txt\n80\n90\n```'
  expect_parsed_list "75-real;86" <<<$'v100-01: name, compute_cap\nv100-02: name, compute_cap\nv100-02: X, 7.5\nv100-01: Y, 8.6'
  expect_parsed_list "75-real;86" <<<$'0: Tesla T4\n1: NVIDIA A10'
  expect_parsed_list 90 <<<'v100-01: H100'
  expect_parsed_list 75 <<<$'----------------\nn[1-4]\n----------------\nTesla T4, 7.5'
  expect_parse_error "ssh" <<<$'n1: Tesla T4, 7.5\nn2: ssh: connect to host n2 port 22: No route to host'
  expect_parse_error "is not" <<<$'A100: 80\nH100: 80'
}

test_parses_utf16_with_bom() {
  expect_parsed_list "75-real;80" < <(printf '\xff\xfeT\x004\x00\r\x00\n\x00#\x00\xe9\x00\n\x00A\x003\x000\x00')
  expect_parsed_list 75 < <(printf '\xfe\xff\x00T\x004')
}

test_parses_spreadsheet_exports() {
  expect_parsed_list "86-real;90" <<<$'compute_cap\n8,6\n9'
  expect_parsed_list "86-real;120" <<<$'8,6\n12,0'
  expect_parsed_list "80-real;90" <<<$'compute_cap,name\n8.0,A100\n#N/A,NVIDIA H100'
  expect_parsed_list "80-real;90" <<<$'#,name\n#1,A100\n#2,H100'
  expect_parse_error 'the line "#N/A"' <<<$'compute_cap\n8.0\n#N/A'
  expect_parse_error '"#N/A" is not' <<<'A100,#N/A,H100'
  expect_parse_error 'the line "8,6,NVIDIA A40"' <<<$'compute_cap,name\n8,6,NVIDIA A40'
}

test_ignores_hostname_column() {
  expect_parsed_list "75-real;90" <<<$'Name,GPU,Count\na100-01,H100,8\nv100-02,T4,1'
  expect_parsed_list 75 <<<$'Host,GPU model\nk80,T4'
  expect_parsed_list 75 <<<$'gpu,name\n0,Tesla T4'
  expect_parse_error 'the line "a100-01,H1OO"' <<<$'name,gpu\na100-01,H1OO'
}

test_ignores_measurement_columns() {
  expect_parsed_list 89 <<<'NVIDIA GeForce RTX 4080, 580.95.05, 1080, P6, 750.00 W'
  expect_parse_error "is not" <<<'580.95.05'
  expect_parse_error '"L4O" is not' <<<'NVIDIA A100, H100, L4O'
  expect_parse_error '"NVIDIA Z900" is not' <<<'NVIDIA A100, 8.0, NVIDIA Z900'
  expect_parsed_list 80 <<<'NVIDIA A100, Default'
  expect_parse_error 'the line "H100, 86"' <<<$'NVIDIA A100, 8.0\nH100, 86'
  expect_parsed_list 80 <<<'86, NVIDIA A100, 8.0, 40960 MiB'
  expect_parse_error '"H1OO" is not' "nvidia-smi --query-gpu" <<<'8.6, H1OO'
}

test_stdin_combines_with_other_entries() {
  expect_stdout "75-real;80-real;90" T4 @- H100 <<<A100
  expect_error 2 "@-: it has no entries" @- </dev/null
  expect_error 2 "limit of 1024 KiB" @- < <(seq 1 400000)
}

test_uses_driver_version_from_file() {
  # expect_old_driver_warning < TEXT: TEXT must describe an H100 with a CUDA 12.2 driver.
  expect_old_driver_warning() {
    expect_stdout 90 @- --cuda-version 13.0
    expect_contains "will start on NVIDIA H100 (9.0): the driver is for CUDA 12.2"
  }
  expect_old_driver_warning <<<$'name, driver_version\nNVIDIA H100, 580.95.05\nNVIDIA H100, 535.104.05'
  expect_old_driver_warning <<<'NVIDIA H100, 535.104.05'
  expect_old_driver_warning < <(print_smi_table "NVIDIA-SMI 535.104.05  Driver Version: 535.104.05  CUDA Version: 12.2" "0  NVIDIA H100  On | 00000000:01:00.0 Off")
  expect_old_driver_warning <<<$'GPU 0: NVIDIA H100\nNvidia driver version: 535.104.05\nCUDA version: 13.0'
  expect_old_driver_warning <<<$'Device 0: "NVIDIA H100"\n CUDA Driver Version / Runtime Version  12.2 / 12.0\n CUDA Capability Major/Minor version number: 9.0'
  # A forward-compatibility package raises the reported CUDA version; driver versions are per node.
  expect_stdout 90 @- --cuda-version 13.0 < <(print_smi_table "NVIDIA-SMI 535.104.05  Driver Version: 535.104.05  CUDA Version: 13.0" "0  NVIDIA H100  On | 00000000:01:00.0 Off")
  expect_empty_stderr
  expect_stdout "80-real;90" @- --cuda-version 13.0 <<<$'a: Driver Version : 535.104.05\nb: Driver Version : 580.95.05\na: Product Name : NVIDIA H100\nb: Product Name : NVIDIA A100'
  expect_contains "on NVIDIA H100"
  expect_not_contains "on NVIDIA A100"
}

test_driver_version_is_scoped_to_its_report() {
  local old new
  old=$(print_smi_table "NVIDIA-SMI 535.54  Driver Version: 535.54  CUDA Version: 12.2" "0  Tesla T4  On | 00000000:01:00.0 Off")
  new=$(print_smi_table "NVIDIA-SMI 580.82  Driver Version: 580.82  CUDA Version: 13.0" "0  NVIDIA H100  On | 00000000:01:00.0 Off")
  local report=$'GPU models and configuration: GPU 0: Tesla T4\nNvidia driver version: 535.54'
  local query=$'Device 0: "NVIDIA H100"\nCUDA Capability Major/Minor version number: 9.0'
  for text in "$old"$'\nme@b:~$ nvidia-smi -L\nGPU 0: NVIDIA H100' $'GPU 0: NVIDIA H100\n'"$report" \
    "$new"$'\n'"$report" "$query"$'\n'"$old"; do
    expect_stdout "75-real;90" @- --cuda-version 13.0 <<<"$text"
    expect_contains "will start on Tesla T4"
    expect_not_contains "on NVIDIA H100"
  done
  # A toolkit version or a power value must not be parsed as the driver version.
  for text in $'Driver Version: 580.82\nCUDA Version: 11.8\nGPU 0: NVIDIA H100' 'NVIDIA H100, 535.20, 580.95.05'; do
    expect_stdout 90 @- --cuda-version 13.0 <<<"$text"
    expect_empty_stderr
  done
}

test_parses_prefixed_and_reflowed_output() {
  print_smi_table "NVIDIA-SMI 575.57" "0  Tesla T4  On | 00000000:01:00.0 Off" "1  NVIDIA L4  On | 00000000:02:00.0 Off" >table.txt
  expect_parsed_list "75-real;89" < <(sed 's/^/app-1  | /' table.txt)
  expect_parsed_list "75-real;89" < <(sed 's/^/2026-05-08T09:12:44.1234567Z /' table.txt)
  expect_parsed_list "75-real;89" < <(tr '\n' ' ' <table.txt)
  expect_parsed_list "75-real;89" <<<'GPU models and configuration: GPU 0: Tesla T4 GPU 1: NVIDIA L4 Nvidia driver version: 575.57 cuDNN version: 9'
  expect_parsed_list "61-real;75-real;86" <<'END'
01:00.0 "3D controller" "NVIDIA Corporation" "TU104GL [Tesla T4]" -ra1 "NVIDIA Corporation" "Device 12a2"
02:00.0 VGA compatible controller: nVidia Corporation Device 1b80 (rev a1)
03:00.0 Display controller: NVIDIA Corporation GA102GL [A40] (rev a1)
END
  expect_parsed_list "75-real;89" <<<$'Product Name : Tesla T4\nGRID Licensed Product : N/A\nGPU 00000000:02:00.0\nProduct Name : NVIDIA L4'
}

test_warns_about_gpu_in_skipped_line() {
  local report='01:00.0 3D controller: NVIDIA Corporation TU104GL [Tesla T4] (rev a1)'
  for line in 'GPU 0,1: NVIDIA A100-SXM4-40GB' 'Card: GeForce RTX 3090, bought in May' '|   1  NVIDIA L4' \
    'batch g1 gpu:a100:4(S:0-1)' '$ nvidia-smi -L GPU 0: NVIDIA L4' '{"name": "NVIDIA L4"}'; do
    expect_parsed_list 75 <<<"$report"$'\n'"$line"
    expect_contains "in a line that GPUArch cannot read, so that GPU is not served"
  done
  expect_parsed_list 75 <<<"$report"$'\n\tSubsystem: Dell [Tesla T4]\n01:00.1 Audio device: NVIDIA Corporation GP107GL Audio'
  expect_empty_stderr
  expect_parsed_list "75-real;89" <<<$'{"name": "{", "capability": "7.5"}\nGPU 0: NVIDIA L4'
  expect_parse_error 'it names "NVIDIA A100"' "--query-gpu" <<<$'==NVSMI LOG==\nCard: NVIDIA A100'
}

test_parses_multiple_gpu_columns() {
  expect_parsed_list "80-real;89-real;90" <<<$'Host,GPU 1,GPU 2\na,A100,H100\nb,L4,none'
  expect_parsed_list 80 <<<$'Host,Model,GPU\na,T550,A100'
  expect_parsed_list 80 <<<$'model,name\nT550,NVIDIA A100'
  expect_parsed_list 80 <<<$'GPUs,GPU type,GPU model\n4,data centre,A100'
  expect_parsed_list "80-real;90" <<<$'host,gpu\na,A100\ntotal01,H100\nTotal,2'
  expect_parsed_list "80-real;90" <<<$'gpu01, NVIDIA A100, 40960 MiB\nn2, gpu, NVIDIA H100, 81559 MiB'
  expect_parse_error '"H1OO" is not' <<<$'Host,GPU 1,GPU 2\na,A100,H1OO'
  expect_parse_error 'the line "n2,gpu,H1OO"' <<<$'host,partition,gpu\nn1,gpu,A100\nn2,gpu,H1OO'
  expect_parsed_list 80 <<<$'| Host | GPU | Note |\n|---|---|---|\n| a | 8 x A100 | N/A |'
  expect_parsed_list 80 <<<'P4, NVIDIA A100, 40960 MiB'
  expect_parse_error '"NVIDIA Z900" is not' <<<$'Product Name : Tesla T4\nname, driver_version\nNVIDIA Z900, 580.82'
}

test_parses_sinfo_with_uneven_rows() {
  expect_parsed_list "70-real;80" <<<$'NODELIST GRES AVAIL_FEATURES REASON\ng1 gpu:a100:4 ib none\ng2 gpu:4 v100 Not responding'
  expect_parsed_list "70-real;80" <<<$'CLUSTER: a\nPARTITION|NODELIST|GRES|AVAIL_FEATURES\nnew||(null)|(null)\np|g1|gpu:a100:4|ib\nCLUSTER: b\np|g2|gres/gpu:v100:4|ib'
  expect_parsed_list "70-real;80" <<<$'p g1 gpu:a100:4 ib\np g2 (null) gpu,v100'
  expect_parsed_list 80 <<<$'NODELIST GRES AVAIL_FEATURES\ng1 gpu:a100:4 ib\ng2 (null) v100'
  expect_contains "no GRES for the GPU among the features of g2 (v100)"
}

test_warns_about_truncated_sinfo_column() {
  expect_parsed_list 80 <<<$'GRES       NODELIST\ngpu:a100:4 g1'
  expect_contains '"gpu:a100:4" in a column that sinfo may have truncated'
  expect_parsed_list 86 <<<$'GRES      AVAIL_FEATURES\ngpu:4     icelake,ib,hdr,x,a10'
  expect_contains '"icelake,ib,hdr,x,a10" in a column'
  expect_parsed_list 80 <<<$'GRES                           NODELIST\ngpu:a100:4,shard:128           g1'
  expect_empty_stderr
}
