/* Maps files to the packages that own them. */
#include "walk.h"

static uint64_t hash_normalized_path(const char *directory, const char *name) {
  char *path = ga_format_string("%s%s", directory, name);
  char *normalized = ga_normalize_member_name(path);
  uint64_t hash = ga_hash_string(normalized);
  ga_pool_free(path);
  ga_pool_free(normalized);
  return hash;
}

/* Returns `path` up to and including the separator before its last component. */
static char *remove_last_component(const char *path) {
  size_t length = strlen(path);
  char *parent = ga_copy_substring(path, length ? length - 1 : 0);
  parent[ga_get_file_name(parent) - parent] = '\0';
  return parent;
}

static bool has_path_suffix(const char *path, const char *suffix) {
  size_t length = strlen(path);
  return length >= strlen(suffix) && ga_string_equals(path + length - strlen(suffix), suffix);
}

/* The directory name, NAME-VERSION.dist-info, identifies a package without METADATA. */
static ga_package *create_package(const char *root, const char *directory) {
  ga_package *package = ga_pool_alloc(sizeof *package);
  package->location = ga_copy_substring(root, strlen(root) - (strlen(root) > 1));
  if (has_path_suffix(directory, ".dist-info/")) {
    const char *name = directory + strlen(root);
    char *stem = ga_copy_substring(name, strlen(name) - strlen(".dist-info/"));
    package->name = ga_copy_substring(stem, strcspn(stem, "-"));
    package->version = ga_find_after(stem, "-");
  }
  return package;
}

static void add_package_metadata(ga_package_index *index, const ga_package_metadata *metadata) {
  bool is_conda = metadata->kind >= GA_METADATA_CONDA_INDEX;
  if (is_conda && !(metadata->name && metadata->version))
    return;
  const char *directory = remove_last_component(metadata->path);
  const char *root = remove_last_component(directory);
  /* A .conda file has its metadata and its files in separate tarballs. */
  if (metadata->kind == GA_METADATA_CONDA_INDEX && has_path_suffix(root, ".tar.zst!") &&
      ga_strip_prefix(root + strlen(remove_last_component(root)), "info-"))
    root = remove_last_component(root);
  uint64_t key = ga_hash_string(is_conda ? metadata->path : directory);
  int package_index = ga_hash_table_get(&index->package_by_metadata, key);
  if (package_index < 0) {
    package_index = index->package_count;
    GA_ARRAY_APPEND(index->packages, index->package_count, create_package(root, directory));
    ga_hash_table_set(&index->package_by_metadata, key, package_index);
  }
  ga_package *package = index->packages[package_index];
  package->name = metadata->name ? metadata->name : package->name;
  package->version = metadata->version ? metadata->version : package->version;
  package->is_conda = is_conda;
  package->is_installed |= metadata->has_installer || has_path_suffix(root, "site-packages/") ||
                           has_path_suffix(root, "dist-packages/");
  ga_string_list_extend(&package->requirements, metadata->requirements);
  if (metadata->kind == GA_METADATA_CONDA_INDEX || has_path_suffix(root, ".whl!"))
    ga_hash_table_set(&index->package_by_root, ga_hash_string(root), package_index);
  /* conda's Python packages have a dist-info too, which lists only some of their files. */
  for (int i = 0; i < metadata->files.count; i++) {
    uint64_t file_key = hash_normalized_path(root, metadata->files.items[i]);
    if (is_conda || !ga_hash_table_contains(&index->package_by_file, file_key))
      ga_hash_table_set(&index->package_by_file, file_key, package_index);
  }
}

ga_package_index ga_create_package_index(const ga_scan *scan) {
  ga_package_index index = {0};
  for (int i = 0; i < scan->metadata_count; i++)
    add_package_metadata(&index, &scan->metadata_files[i]);
  return index;
}

/* Ignores read errors: the package's files are still evaluated, without a package attribution. */
static void read_disk_metadata(ga_package_index *index, const char *path) {
  constexpr double TIMEOUT_SECONDS = 10;
  ga_string_buffer text = {0};
  if (ga_classify_metadata_path(path) && ga_get_file_type(path) == GA_FILE_REGULAR &&
      !ga_read_file(path, GA_MAX_METADATA_SIZE, TIMEOUT_SECONDS, &text)) {
    ga_package_metadata *metadata = ga_parse_package_metadata(path, ga_buffer_get_string(&text));
    metadata->path = path;
    add_package_metadata(index, metadata);
  }
  ga_pool_free(text.bytes);
}

static void collect_metadata_directory(void *names, const char *name, ga_file_type type,
                                       bool is_symlink) {
  (void)is_symlink;
  if (type == GA_FILE_DIRECTORY &&
      (has_path_suffix(name, ".dist-info") || ga_has_token("conda-meta info", name)))
    ga_string_list_append(names, ga_format_string("%s", name));
}

/* Reads the package metadata in `directory`, which must end with a path separator. */
static void read_directory_metadata(ga_package_index *index, const char *directory) {
  ga_string_list names = {0};
  ga_visit_directory(directory, collect_metadata_directory, &names);
  ga_string_list_sort(&names);
  for (int i = 0; i < names.count; i++) {
    const char *path = ga_format_string("%s%s", directory, names.items[i]);
    ga_string_list files = ga_string_equals(names.items[i], "conda-meta")
                               ? ga_list_directory_sorted(path, &(const char *){nullptr})
                               : ga_split_string("METADATA RECORD index.json", " ");
    for (int j = 0; j < files.count; j++)
      read_disk_metadata(index, ga_format_string("%s/%s", path, files.items[j]));
  }
}

static const ga_package *find_package_by_path(ga_package_index *index, const char *path,
                                              bool is_on_disk) {
  int root_index = -1;
  uint64_t hash = GA_INITIAL_HASH;
  for (const char *cursor = path; *cursor; cursor++) {
    hash = ga_update_hash(hash, cursor, 1);
    if (!strchr(*GA_EXECUTABLE_SUFFIX ? "/!\\" : "/!", *cursor))
      continue;
    if (is_on_disk && !ga_hash_table_contains(&index->listed_directories, hash)) {
      ga_hash_table_add(&index->listed_directories, hash);
      read_directory_metadata(index, ga_copy_substring(path, (size_t)(cursor + 1 - path)));
    }
    if (ga_hash_table_contains(&index->package_by_root, hash))
      root_index = ga_hash_table_get(&index->package_by_root, hash);
  }
  int package_index =
      root_index >= 0 ? root_index
                      : ga_hash_table_get(&index->package_by_file, hash_normalized_path(path, ""));
  return package_index >= 0 ? index->packages[package_index] : nullptr;
}

const ga_package *ga_find_owning_package(ga_package_index *index, const ga_binary *binary) {
  if (binary->package_prefix_length)
    return find_package_by_path(index, binary->path, false);
  if (ga_string_equals(binary->path, "-"))
    return nullptr;
  /* Installers may symlink each file to a cache, so look up the symlink's path before
   * binary->real_path. */
  const char *name = ga_get_base_name(binary->path);
  size_t directory_length = (size_t)(name - binary->path);
  if (!index->last_directory || strlen(index->last_directory) != directory_length ||
      !ga_strip_prefix(binary->path, index->last_directory)) {
    index->last_directory = ga_copy_substring(binary->path, directory_length);
    index->last_real_directory = ga_get_real_path(ga_get_parent_directory(binary->path));
  }
  char *path = ga_format_string("%s/%s", index->last_real_directory, name);
  const ga_package *package = find_package_by_path(index, path, true);
  ga_pool_free(path);
  return package ? package : find_package_by_path(index, binary->real_path, true);
}
