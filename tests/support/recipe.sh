# extract_recipe NAME: writes the code block NAME of docs/packaging.md to the file NAME.
extract_recipe() { awk -v marker="<!-- file: $1 -->" '$0 == marker { in_block = 1; getline; next } /^```/ { in_block = 0 } in_block' "$SOURCE/docs/packaging.md" >"$1"; }
