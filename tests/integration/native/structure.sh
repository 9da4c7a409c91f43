# The call graph between the source files of helper/.

test_no_two_files_call_each_other() { # needs: nm tsort
  link_host_programs nm tsort
  # Each line is OBJECT:[ADDRESS] TYPE NAME.
  find "$BUILD"/CMakeFiles/gpuarch_{core,tool}.dir -name '*.o' -exec nm -A -g {} + >symbols
  awk '{ sub(/:[0-9a-f]*$/, "", $1) } $2 == "U" { used[$1 " " $3] } $2 == "T" { owner[$3] = $1 }
    END { for (use in used) { split(use, part, " "); if (part[2] in owner) print part[1], owner[part[2]] } }' symbols >edges
  assert_true "expected call edges" test "$(wc -l <edges)" -gt 100
  expect_success tsort edges
}
