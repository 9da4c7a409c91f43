# Compares the built-in CUDA release tables with the installed toolkits.

# query_compiler NVCC: prints the compiler's data in the output format of print_release_data.
query_compiler() {
  echo '__global__ void k() {}' >k.cu
  "$1" -ptx k.cu -o k.ptx 2>/dev/null
  "$1" --help >help.txt
  echo "ptx $(sed -n 's/^.version //p' k.ptx)"
  echo "default $(sed -n 's/^.target sm_//p' k.ptx)"
  echo "c++ $(grep -oE "'c\+\+[0-9]+'" help.txt | tr -dc '0-9\n' | sort -n | tail -1)"
  awk '/Allowed values/ { on = 1 } on { print } /\.$/ { on = 0 }' help.txt |
    grep -oE "'sm_[0-9a-z]+'" | cut -c5- | tr -d "'" | sort -u
}

test_release_table_matches_real_toolkits() { # needs: toolkits
  for nvcc in "$TOOLS"/cuda-1*/bin/nvcc "$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc"; do
    expect_success "$TEST_BINARY_DIR/print_release_data" "$("$nvcc" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')"
    STDOUT=$(sort <<<"$STDOUT")
    expect_last_stdout "$(query_compiler "$nvcc" | sort)"
  done
}
