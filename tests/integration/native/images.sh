# Container images, created with umoci and skopeo.
# shellcheck source=tests/support/inputs.sh
. "$SOURCE/tests/support/inputs.sh"

# create_image TAG DIRECTORY...: adds an image to the OCI layout ./oci, with one layer per
# DIRECTORY.
create_image() {
  link_host_programs umoci skopeo
  [ -d oci ] || run_checked umoci init --layout oci
  run_checked umoci new --image "oci:$1"
  for directory in "${@:2}"; do
    tar cf layer.tar --sort=name -C "$directory" .
    run_checked umoci raw add-layer --image "oci:$1" layer.tar
  done
}

convert_image() { run_checked skopeo --insecure-policy --tmpdir "$TEST_DIR" copy -q "$@"; }

test_applies_layers_and_whiteouts() { # needs: cuda libarchive umoci skopeo zip
  link_host_programs zip
  build_test_libraries
  copy_to_paths old.so 1/{replaced,deleted,hidden/sub,gone/sub,now_a_file,cache}/k.so 1/now_a_dir.so 1/now_text.so 1/now_a_link.so
  copy_to_paths new.so 1/{hidden_not,kept}/k.so 2/{replaced/k,hidden/new}.so 1/cache/first.so
  zip -q 1/deleted/k.whl old.so
  ln 1/cache/first.so 1/kept/hard.so
  head -c 100 old.so >1/deleted/cut.so
  ln -s nowhere 1/deleted/libdangling.so
  copy_to_paths /dev/null 2/deleted/.wh.{k.so,k.whl,cut.so,libdangling.so} 2/hidden/.wh..wh..opq 2/.wh.{gone,cache} 2/now_a_file
  mkdir 2/now_a_dir.so 3
  echo text >2/now_text.so
  ln -s /kept/k.so 2/now_a_link.so
  create_image app 1 2 3 3
  convert_image oci:oci:app oci-archive:oci.tar
  convert_image oci:oci:app docker-archive:docker.tar:app:1
  convert_image --dest-compress-format zstd oci:oci:app oci:zstd:app
  gzip -k docker.tar
  local expected_files=(hidden/new.so hidden_not/k.so kept/hard.so kept/k.so replaced/k.so)
  for input in oci zstd oci.tar docker.tar docker.tar.gz; do
    expect_inspected_files "${expected_files[*]/#/$input!}" $input
    expect_success gpuarch check $input --gpus 90
    expect_empty_stderr
  done
  expect_inspected_files "${expected_files[*]/#/-!}" - < <(cat docker.tar)
  expect_inspected_files "oci!replaced/k.so" oci --exclude kept --exclude 'hidden*'
  copy_to_paths /dev/null 4/kept/.wh.k.so
  create_image broken 1 2 4
  convert_image oci:oci:broken oci-archive:broken.tar
  expect_error 2 "broken.tar!now_a_link.so: it is a link to a file that does not exist" check broken.tar --gpus 90
}

test_checks_each_image_in_archive() { # needs: cuda libarchive umoci skopeo
  build_test_libraries
  copy_to_paths old.so 1/k.so
  copy_to_paths new.so 2/k.so
  create_image before 1
  create_image after 1 2
  expect_inspected_files "oci!after!k.so oci!before!k.so" oci
  expect_error 1 'oci!before!k.so' check oci --gpus 90
  expect_success gpuarch check oci --gpus 90 --exclude before
}

test_rejects_incomplete_image() { # needs: cuda libarchive umoci skopeo
  build_test_libraries
  copy_to_paths new.so 1/k.so
  mkdir 2
  seq 50000 >2/numbers
  create_image app 1 2
  local layer
  layer=$(find oci/blobs -size +20k)
  truncate -s 9000 "$layer"
  expect_error 2 "layer ${layer##*/} is unreadable" check oci --gpus 90
  echo text >"$layer"
  expect_error 2 "layer ${layer##*/} is missing or is not a tar" check oci --gpus 90
  truncate -s -9 oci/index.json
  expect_error 2 "manifest index.json is corrupt" check oci --gpus 90
}

test_enforces_layer_limit() { # needs: cuda libarchive
  build_test_libraries
  mkdir image
  for name in old new; do
    copy_to_paths $name.so $name/k.so
    tar cf image/$name.tar -C $name .
  done
  head -c 1024 /dev/zero >image/empty.tar
  write_manifest() { echo "[{\"RepoTags\":null,\"Layers\":[$(printf '"old.tar",%.0s' $(seq "$1"))\"new.tar\",\"empty.tar\"]}]" >image/manifest.json; }
  write_manifest 510
  expect_success gpuarch check image --gpus 90
  write_manifest 511
  expect_error 2 "limit of 512 layers" check image --gpus 90
}

test_random_layer_merge_matches_umoci() { # needs: cuda libarchive umoci skopeo python
  build_test_libraries
  for seed in $(seq 8); do
    "$PYTHON" "$SOURCE/tests/support/random_layers.py" "$seed" "layers$seed" old.so new.so
    rm -rf oci
    create_image app "layers$seed"/*
    expect_success umoci raw unpack --rootless --image oci:app "root$seed"
    expect_success gpuarch inspect "root$seed" --json
    local expected=${STDOUT//"root$seed/"/oci!}
    assert_true "expected a non-empty merged image" string_contains "$expected" oci!
    expect_stdout "$expected" inspect oci --json
  done
}

test_reads_layer_without_end_marker() { # needs: cuda libarchive
  build_test_libraries
  mkdir image
  tar cf full.tar new.so
  local layer size
  layer=$(printf '%064d' 1) size=$((512 + $(stat -c %s new.so)))
  echo "[{\"RepoTags\":null,\"Layers\":[\"$layer\"]}]" >image/manifest.json
  for filter in cat gzip; do
    for length in $size $(((size + 511) / 512 * 512)); do
      head -c "$length" full.tar | $filter >"image/$layer"
      expect_success gpuarch check image --gpus 90
    done
    head -c $((size - 1)) full.tar | $filter >"image/$layer"
    expect_error 2 "truncated" check image --gpus 90
  done
}

test_forward_compatibility_applies_to_data_center_gpus() { # needs: toolkits libarchive umoci skopeo
  NVCC=$TOOLS/cuda-13.0/bin/nvcc
  mkdir -p 1 2/usr/local/cuda-13.0/compat
  compile_cuda 1/k.so "89-real;90-real" -fatbin "$KERNEL_SOURCE"
  cc -shared -x c /dev/null -Wl,-soname,libcuda.so.1 -o 2/usr/local/cuda-13.0/compat/libcuda.so.580.65.06
  create_image plain 1
  expect_error 1 "error 35" check oci --gpus H100 --driver 535
  create_image compat 1 2
  expect_error 1 'oci!plain!k.so' check oci --gpus H100 --driver 535
  expect_success gpuarch check oci --exclude plain --gpus H100,L4 --driver 535
  expect_contains "forward-compatibility package provides driver 580"
  expect_error 1 "error 35" check oci --exclude plain --gpus "RTX 4090" --driver 535
  expect_error 1 "error 35" check oci --exclude plain --gpus H100 --driver 525
}
