# Compares the table of nvcc's options with the installed toolkits.

# list_documented_options NVCC: prints NAME ALIAS flag|value|forwarded for each option in its help.
list_documented_options() {
  "$1" --help | awk '/^--/ && $NF ~ /^\(-/ {
    alias = substr($NF, 2, length($NF) - 2)
    # nvcc --help does not show that -MF takes a value.
    print $1, alias, (alias ~ /^-X|^-run-args$/ ? "forwarded" : NF > 2 || alias == "-MF" ? "value" : "flag")
  }'
}

test_table_matches_the_help_of_each_toolkit() { # needs: toolkits
  "$TEST_BINARY_DIR/print_nvcc_options" >table
  for nvcc in "$TOOLS"/cuda-1*/bin/nvcc "$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc"; do
    list_documented_options "$nvcc" | tee -a all-documented >documented
    assert_true "expected over 100 options in the help of $nvcc" test "$(wc -l <documented)" -gt 100
    # A flag may be absent from the table. Any other option has one row for both spellings.
    expect_success awk 'NR == FNR { name[$1] = $2; kind[$1] = $3; next }
      ($3 != "flag" || $1 in name || $2 in name) && (name[$1] != name[$2] || kind[$1] != $3)' table documented
    expect_last_stdout ""
  done
  expect_success awk 'NR == FNR { known[$1]; known[$2]; next } !($1 in known) { print $1 }' all-documented table
  for spelling in $STDOUT; do
    expect_success "$nvcc" --dryrun "$spelling" value -c k.cu
  done
}

test_single_architecture_options_reject_two() { # needs: toolkits
  nvcc=$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc
  touch k.cu
  for option in $("$TEST_BINARY_DIR/print_nvcc_options" | awk '$4 == "single" && $1 == $2 { print $1 }'); do
    code=sm
    [ "$option" != --ltoir ] || code=lto
    run_command "$nvcc" --dryrun "$option" --enable-tile "-gencode=arch=compute_80,code=${code}_80" \
      "-gencode=arch=compute_90,code=${code}_90" k.cu
    expect_contains "multiple GPU"
  done
}
