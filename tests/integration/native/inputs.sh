# Input handling of inspect and check: directories, packages and standard input.
# shellcheck source=tests/support/inputs.sh
. "$SOURCE/tests/support/inputs.sh"

test_exclude_matches_whole_path_components() { # needs: cuda libarchive zip
  link_host_programs zip
  build_test_libraries
  copy_to_paths new.so tests/pkg/lib{k_v128.so,k_v130.so} tests/pkg/tests/k.so tests/pkg/contests/k.so
  copy_to_paths old.so tests/pkg/libk_v118.so
  (cd tests/pkg && zip -qr ../../k.whl . && tar czf ../../k.tgz .)
  for input in tests/pkg/ k.whl! k.tgz!; do
    expect_error 1 libk_v118.so check "${input%!}" --gpus 90
    expect_success gpuarch check "${input%!}" --gpus 90 --exclude '*v11*'
    expect_inspected_files "${input}contests/k.so ${input}libk_v130.so" "${input%!}" --exclude tests --exclude='*1[1-2]?.so'
    expect_inspected_files "${input}tests/k.so" "${input%!}" --exclude 'lib*' --exclude '**/con*/*.so'
  done
  expect_inspected_files new.so old.so new.so --exclude 'o*'
  expect_error 2 "matches every input" check old.so --gpus 90 --exclude '*.so'
  expect_error 1 "no GPU code" check tests --gpus 90 --exclude '*.so'
}

test_reads_hard_link_to_excluded_file() { # needs: cuda libarchive
  build_test_libraries
  copy_to_paths old.so cache/libk.so
  mkdir env
  ln cache/libk.so env/libk.so
  tar cf k.tar cache env
  expect_inspected_files 'k.tar!env/libk.so' k.tar --exclude cache
}

test_rejects_dangling_links_and_lfs_pointers() { # needs: cuda libarchive zip
  link_host_programs zip
  build_test_libraries
  copy_to_paths new.so pkg/lib/libk.so.1
  echo 'INPUT(-lk)' >pkg/lib/script
  ln -s libk.so.1 pkg/lib/libk.so
  ln -s lib pkg/lib64
  ln -s ../lib64/script pkg/lib/libscript.so
  ln -s nowhere pkg/notes.txt
  ln -s libcuda.so.1 pkg/lib/libcuda.so # The container runtime mounts libcuda.so.1.
  printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n' >pkg/weights.bin
  create_archives() { rm -f k.whl && zip -qry k.whl pkg && tar czf k.tgz pkg; }
  create_archives
  for input in pkg k.whl k.tgz; do
    expect_success gpuarch check $input --gpus 90
    expect_empty_stderr
  done
  ln -s libgone.so.1 pkg/lib/libgone.so
  ln -s libloop.so pkg/lib/libloop.so
  cp pkg/weights.bin pkg/lib/liblfs.so.2
  create_archives
  for input in pkg k.whl k.tgz; do
    expect_error 2 "libgone.so: it is a link to a file that does not exist" check $input --gpus 90
    expect_contains "libloop.so: it is a link" "liblfs.so.2: it is a Git LFS pointer"
    expect_success gpuarch check $input --gpus 90 --exclude 'lib[gl]*'
  done
  expect_error 2 "git lfs pull" inspect pkg/weights.bin
  zip -q0 k.conda k.tgz
  expect_success gpuarch check k.conda --gpus 90 --exclude 'liblfs*'
  expect_contains "libgone.so is a link to a file outside this package"
}

test_corrupt_archive_is_error_only_for_packages() { # needs: cuda libarchive zip
  link_host_programs zip
  build_test_libraries
  copy_to_paths new.so dir/libk.so
  seq 20000 >numbers
  tar czf data.tgz numbers
  tar czf code.tgz old.so numbers
  zip -q data.zip numbers
  head -c 9000 data.tgz >dir/data.tar.gz
  head -c 9000 data.zip >dir/data.npz
  tar cf all.tar dir
  for input in dir all.tar; do
    expect_success gpuarch check $input --gpus 90
    expect_contains "Skipped" "dir/data.tar.gz: it is truncated" "dir/data.npz"
  done
  expect_error 2 "truncated" inspect dir/data.npz
  for pair in data.zip=k.whl data.zip=k.conda data.tgz=k-1.0.tar.gz code.tgz=code.tar.gz numbers=text.whl; do
    head -c 9000 "${pair%=*}" >"dir/${pair#*=}"
    expect_error 2 "dir/${pair#*=}: it is" check dir --gpus 90
    rm "dir/${pair#*=}"
  done
  copy_to_paths data.zip dir/{tests/data/k-1.0.egg,lib/python3.12/{ensurepip/pip.whl,site-packages/a/b.whl}}
  : >lib/libarchive.so.13
  expect_success gpuarch check dir --gpus 90
  expect_contains_once "Skipped 5 archives of data, because libarchive is not installed."
  for package in dir/lib/python3.12/site-packages/k.egg tests/dist/k.whl; do
    copy_to_paths data.zip $package
    expect_error 2 "$package: reading it requires libarchive" check "${package%/*}" --gpus 90
  done
}

test_reads_standard_input() { # needs: cuda libarchive zip
  link_host_programs zip
  build_test_libraries
  zip -q k.whl old.so
  tar czf k.tgz old.so
  expect_inspected_files - - < <(cat old.so)
  for file in k.whl k.tgz; do
    expect_inspected_files '-!old.so' - < <(cat $file)
    expect_error 1 "old.so" check - --gpus 90 <$file
    expect_error 2 "-: it is truncated" check - --gpus 80 < <(head -c 300 $file)
  done
  expect_error 2 "-: it is empty" inspect - </dev/null
}

test_preserves_non_ascii_names() { # needs: cuda libarchive python
  build_test_libraries
  "$PYTHON" -c "import zipfile; zipfile.ZipFile('k.whl', 'w').write('old.so', 'gr\xf6\xdfe/k.so')"
  LC_ALL=C expect_inspected_files 'k.whl!größe/k.so' k.whl
}

test_output_is_independent_of_thread_count() { # needs: cuda libarchive zip taskset
  link_host_programs zip
  build_test_libraries
  for i in $(seq 100); do copy_to_paths old.so "pkg/$((i % 3))/k$i.so"; done
  for i in 0 1 2; do
    head -c 5M /dev/urandom >noise
    cc -c -x c /dev/null -o host.o
    objcopy --add-section .nv_fatbin=new.so --set-section-flags .nv_fatbin=alloc,data --add-section .noise=noise host.o "pkg/$i/large.o"
  done
  zip -qr1 k.whl pkg
  tar cf k.tar pkg k.whl
  for pair in pkg=103 k.whl=103 k.tar=206; do
    expect_success "$(find_host_program taskset)" -c "$(get_first_cpu)" "$PROGRAM" inspect "${pair%=*}" --json
    expect_stdout "$STDOUT" inspect "${pair%=*}" --json
    assert_true "expected ${pair#*=} files" test "$(get_listed_paths | wc -w)" = "${pair#*=}"
  done
  for mib in 2 7 12; do
    cp k.whl bad.zip
    printf XXXXXXXX | dd of=bad.zip bs=1 seek=$((mib << 20)) conv=notrunc status=none
    expect_error 2 "bad.zip: it is truncated or corrupt" inspect bad.zip
  done
  head -c 12M k.tar >cut.tar
  expect_error 2 "cut.tar: it is truncated" inspect cut.tar
}

test_deduplicates_symlinked_files() { # needs: cuda python
  build_test_libraries
  mkdir links outside
  copy_to_paths old.so outside/k.so outside/sub/k.so
  "$PYTHON" -c '
import os
for i in range(20000):
    open(f"outside/{i}", "w").close()
    os.symlink(f"../outside/{i}", f"links/{i}")'
  ln -s ../outside/k.so links/a.so
  ln -s ../outside/k.so links/b.so
  ln -s ../outside/sub/k.so links/c.so
  ln -s ../outside/sub links/sub
  run_with_memory_limit 400 expect_inspected_files "links/a.so links/sub/k.so" links
}
