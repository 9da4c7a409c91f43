/* Reads OCI layouts and `docker save` archives. In a stream the manifest may come last, so layers
 * are first read as nested packages. Their records are then moved to their paths in the container's
 * file system, except those that an upper layer replaces or deletes. */
#include "../scan/walk.h"

static constexpr int MAX_OCI_LAYERS = 512;
static constexpr int MAX_OCI_MANIFESTS = 256;
static constexpr size_t MAX_TOTAL_MANIFEST_SIZE = 16 << 20;
static constexpr size_t MAX_EMPTY_TAR_SIZE = 16 << 10;

static const char *get_member_base_name(const char *path) {
  return ga_get_base_name(path + ga_get_package_prefix_length(path));
}

static bool is_oci_index_path(const char *path) {
  return ga_string_equals(get_member_base_name(path), "manifest.json") ||
         ga_string_equals(get_member_base_name(path), "index.json");
}

void ga_record_oci_metadata(ga_scan *scan, ga_byte_view view, const char *path) {
  static const char zeros[1024] = {0};
  bool is_blob = strstr(path + ga_get_package_prefix_length(path), "blobs/sha");
  if (!is_blob && !is_oci_index_path(path) && !ga_string_equals(strrchr(path, '.'), ".tar"))
    return;
  if (ga_view_has_bytes(view, 0, zeros, sizeof zeros) &&
      !ga_view_peek(view, MAX_EMPTY_TAR_SIZE, 1)) {
    ga_file_tree_create(scan, path); /* record an empty layer */
    return;
  }
  size_t size;
  const uint8_t *bytes = ga_view_peek_partial(view, 0, GA_MAX_PEEK_SIZE, &size);
  bool describes_image = ga_find_bytes(bytes, size, "\"schemaVersion\"", 15) ||
                         ga_find_bytes(bytes, size, "\"RepoTags\"", 10);
  if (describes_image && (scan->worker->manifest_bytes += size) <= MAX_TOTAL_MANIFEST_SIZE)
    ga_emit_record(scan, GA_RECORD_MANIFEST, path, ga_copy_substring((const char *)bytes, size));
}

typedef struct {
  const char *label;
  ga_string_list layers; /* paths of the layer files, base layer first */
} oci_image;

typedef struct {
  ga_record_list *records;
  const char *directory; /* path prefix of "index.json" */
  oci_image *images;
  int image_count, manifest_count;
  bool has_layers; /* false if there is a manifest but none of its layers */
  const char *error;
} oci_layout;

/* `docker save` stores a repeated layer as a symlink to its first occurrence. */
static const char *resolve_layout_path(const oci_layout *layout, const char *name) {
  char *path = ga_format_string("%s%s", layout->directory, ga_normalize_member_name(name));
  const char *real_path =
      ga_get_package_prefix_length(path)
          ? ga_resolve_member_symlinks(layout->records, path, ga_get_package_prefix_length(path))
          : nullptr;
  return real_path ? real_path : path;
}

static const char *resolve_blob_path(const oci_layout *layout, const char *descriptor) {
  char *name = ga_format_string(
      "blobs/%s", ga_manifest_get_string(ga_manifest_get_field(descriptor, "digest")));
  char *colon = strchr(name, ':');
  if (colon)
    *colon = '/';
  return resolve_layout_path(layout, name);
}

static const ga_file_tree *find_layer_tree(const oci_layout *layout, const char *file_path) {
  char *path = ga_format_string("%s" GA_MEMBER_SEPARATOR, file_path);
  const ga_record *record = ga_find_record(layout->records, path, GA_RECORD_TREE);
  const ga_file_tree *tree = record ? record->payload : nullptr;
  ga_pool_free(path);
  return tree && !tree->is_oci_image ? tree : nullptr;
}

static void set_layout_error(oci_layout *layout, const char *file_path, const char *file_type,
                             const char *reason) {
  if (!layout->error)
    layout->error =
        ga_format_string("the image cannot be evaluated, because its %s %s %s", file_type,
                         ga_escape_unprintable(get_member_base_name(file_path)), reason);
}

/* If is_optional, an image with no layer files is skipped: a multi-platform index often ships the
 * blobs of only one platform. */
static void add_oci_image(oci_layout *layout, oci_image image, bool is_optional) {
  int present_count = 0;
  for (int i = 0; i < image.layers.count; i++)
    present_count += find_layer_tree(layout, image.layers.items[i]) ||
                     ga_find_record(layout->records, image.layers.items[i], GA_RECORD_NOTICE);
  layout->has_layers |= present_count > 0;
  if (!image.layers.count || (is_optional && !present_count))
    return;
  if (image.layers.count > MAX_OCI_LAYERS)
    layout->error =
        ga_format_string("the image has more than the limit of %d layers", MAX_OCI_LAYERS);
  for (int i = 0; i < image.layers.count; i++) {
    const char *file_path = image.layers.items[i];
    const ga_record *error_record = ga_find_record(layout->records, file_path, GA_RECORD_ERROR);
    if (error_record ||
        (error_record = ga_find_record(layout->records, file_path, GA_RECORD_NOTICE)))
      set_layout_error(layout, file_path, "layer",
                       ga_format_string("is unreadable (%s)", error_record->text));
    else if (!find_layer_tree(layout, file_path))
      set_layout_error(layout, file_path, "layer", "is missing or is not a tar archive");
  }
  for (int i = 0; i < layout->image_count; i++) {
    const oci_image *existing = &layout->images[i];
    bool has_same_layers = existing->layers.count == image.layers.count;
    for (int j = 0; has_same_layers && j < image.layers.count; j++)
      has_same_layers = ga_string_equals(existing->layers.items[j], image.layers.items[j]);
    if (has_same_layers)
      return; /* duplicate image: Docker writes both manifest.json and index.json */
    if (ga_string_equals(existing->label, image.label))
      image.label = ga_format_string("%s#%d", image.label, layout->image_count + 1);
  }
  GA_ARRAY_APPEND(layout->images, layout->image_count, image);
}

/* Increments manifest_count. Returns false if the layout has an error or exceeds the limit. */
static bool increment_oci_manifest_count(oci_layout *layout) {
  if (++layout->manifest_count > MAX_OCI_MANIFESTS)
    layout->error =
        ga_format_string("it has more than the limit of %d manifests", MAX_OCI_MANIFESTS);
  return !layout->error;
}

static const char *find_manifest_json(oci_layout *layout, const char *file_path) {
  const ga_record *record = ga_find_record(layout->records, file_path, GA_RECORD_MANIFEST);
  if (record && !ga_manifest_is_complete(record->text))
    set_layout_error(layout, file_path, "manifest",
                     "is corrupt, or is larger than the limit of 256 KiB");
  return record ? record->text : nullptr;
}

static void read_docker_manifest(oci_layout *layout, const char *json) {
  for (const char *item = ga_manifest_get_first_item(json);
       item && increment_oci_manifest_count(layout); item = ga_manifest_get_next_item(item)) {
    const char *tag =
        ga_manifest_get_string(ga_manifest_get_first_item(ga_manifest_get_field(item, "RepoTags")));
    oci_image image = {.label = *tag ? tag : "image"};
    for (const char *layer = ga_manifest_get_first_item(ga_manifest_get_field(item, "Layers"));
         layer && image.layers.count <= MAX_OCI_LAYERS; layer = ga_manifest_get_next_item(layer))
      ga_string_list_append(&image.layers,
                            resolve_layout_path(layout, ga_manifest_get_string(layer)));
    add_oci_image(layout, image, false);
  }
}

static const char *format_image_label(const char *descriptor, const char *parent_label) {
  const char *annotations = ga_manifest_get_field(descriptor, "annotations");
  const char *name = ga_manifest_get_string(
      ga_manifest_get_field(annotations, "org.opencontainers.image.ref.name"));
  const char *cpu = ga_manifest_get_string(
      ga_manifest_get_field(ga_manifest_get_field(descriptor, "platform"), "architecture"));
  return ga_format_string("%s%s%s", *name ? name : parent_label, *cpu ? "@" : "", cpu);
}

/* An OCI image index lists manifests or further indexes, and a manifest lists layers. */
static void read_oci_manifest(oci_layout *layout, const char *json, const char *label, int depth) {
  for (const char *item = ga_manifest_get_first_item(ga_manifest_get_field(json, "manifests"));
       item && increment_oci_manifest_count(layout); item = ga_manifest_get_next_item(item)) {
    const char *file_path = resolve_blob_path(layout, item);
    const char *child_json = find_manifest_json(layout, file_path);
    if (child_json)
      read_oci_manifest(layout, child_json, format_image_label(item, label), depth + 1);
    else if (!depth)
      set_layout_error(layout, file_path, "manifest", "is missing");
  }
  oci_image image = {.label = label};
  for (const char *item = ga_manifest_get_first_item(ga_manifest_get_field(json, "layers"));
       item && image.layers.count <= MAX_OCI_LAYERS; item = ga_manifest_get_next_item(item)) {
    const char *file_path = resolve_blob_path(layout, item);
    /* A manifest also lists signatures and attestations as layers; skip those. */
    if (strstr(ga_manifest_get_string(ga_manifest_get_field(item, "mediaType")), "tar") ||
        find_layer_tree(layout, file_path))
      ga_string_list_append(&image.layers, file_path);
  }
  add_oci_image(layout, image, depth > 1);
}

static void merge_oci_layers(oci_layout *layout, const oci_image *image, const char *root) {
  ga_record_list *records = layout->records;
  ga_file_tree *tree = ga_pool_alloc(sizeof *tree);
  *tree = (ga_file_tree){ga_pool_alloc((size_t)image->layers.count * sizeof *tree->layers),
                         image->layers.count, true};
  for (int i = 0; i < tree->layer_count; i++)
    tree->layers[i] = *find_layer_tree(layout, image->layers.items[i])->layers;
  ga_add_record(records, GA_RECORD_TREE, root, nullptr)->payload = tree;
  for (int i = 0; i < tree->layer_count; i++) {
    const char *prefix = ga_format_string("%s" GA_MEMBER_SEPARATOR, image->layers.items[i]);
    for (int record_index = ga_find_record_lower_bound(records, prefix);
         ga_record_has_prefix(records, record_index, prefix); record_index++) {
      const char *name = records->items[record_index].path + strlen(prefix);
      records->items[record_index].is_deleted = true;
      if (*name && !ga_is_hidden_by_upper_layer(tree, i, name) &&
          !ga_copy_record(records, record_index, root, name))
        return;
    }
  }
}

static void merge_oci_layout(ga_record_list *records, const char *directory,
                             const char *input_path) {
  oci_layout layout = {.records = records, .directory = directory};
  read_docker_manifest(&layout,
                       find_manifest_json(&layout, ga_format_string("%smanifest.json", directory)));
  read_oci_manifest(&layout,
                    find_manifest_json(&layout, ga_format_string("%sindex.json", directory)),
                    "image", 0);
  const char *name = ga_copy_substring(directory, strlen(directory) - 1);
  if (layout.error) {
    bool is_error = layout.has_layers || strlen(name) <= strlen(input_path);
    ga_add_record(records, is_error ? GA_RECORD_ERROR : GA_RECORD_NOTICE, name, layout.error);
  }
  /* Delete the records inside blobs: they include files that upper layers hide, and blobs that no
   * image references. */
  const char *blob_prefix = ga_format_string("%sblobs/", directory);
  for (int i = ga_find_record_lower_bound(records, blob_prefix);
       (layout.image_count || layout.error) && ga_record_has_prefix(records, i, blob_prefix); i++)
    records->items[i].is_deleted |=
        ga_get_package_prefix_length(records->items[i].path) > strlen(directory);
  if (layout.error)
    return;
  ga_record *archive_tree = ga_find_record(records, directory, GA_RECORD_TREE);
  if (archive_tree && layout.image_count == 1)
    archive_tree->is_deleted = true;
  for (int i = 0; i < layout.image_count; i++)
    merge_oci_layers(&layout, &layout.images[i],
                     layout.image_count == 1
                         ? ga_format_string("%s" GA_MEMBER_SEPARATOR, name)
                         : ga_format_string("%s" GA_MEMBER_SEPARATOR "%s" GA_MEMBER_SEPARATOR, name,
                                            layout.images[i].label));
}

static int get_package_depth(const char *path) {
  int count = 0;
  for (; *path; path++)
    count += *path == GA_MEMBER_SEPARATOR[0];
  return count;
}

/* Merges the most deeply nested images first, because an image may be a file in another image. */
void ga_merge_oci_images(ga_record_list *records, const char *input_path) {
  int max_depth = -1;
  for (int i = 0; i < records->sorted_count; i++)
    if (records->items[i].kind == GA_RECORD_MANIFEST &&
        get_package_depth(records->items[i].path) > max_depth)
      max_depth = get_package_depth(records->items[i].path);
  ga_hash_table merged_directories = {0};
  for (int depth = max_depth; depth >= 0; depth--) {
    for (int i = 0; i < records->sorted_count; i++) {
      const char *path = records->items[i].path;
      if (records->items[i].kind != GA_RECORD_MANIFEST || !is_oci_index_path(path) ||
          get_package_depth(path) != depth)
        continue;
      const char *directory = ga_copy_substring(path, (size_t)(get_member_base_name(path) - path));
      if (*directory && !ga_hash_table_contains(&merged_directories, ga_hash_string(directory)))
        merge_oci_layout(records, directory, input_path);
      ga_hash_table_add(&merged_directories, ga_hash_string(directory));
    }
    ga_sort_records(records);
  }
}
