/* Finds the compilers that each package runs: NVRTC, nvJitLink, a bundled ptxas, or a built-in PTX
 * generator. */
#include "compatibility.h"

static constexpr int MAX_COMPUTE_CAPABILITY = 999;
static constexpr int FIRST_BLACKWELL_CC = 100;

typedef struct {
  const ga_scan *scan;
  ga_package_index *packages;
  ga_binary_inventory *inventory;
  int binary_item_count;     /* number of inventory items before the first compiler item */
  ga_hash_table item_by_key; /* index in `dependencies`, keyed by owner and compiler path */
  ga_hash_table owners_with_code;
  ga_compiler_dependency *
      *dependencies; /* one element for each compiler item added to the inventory */
  int dependency_count;
} compiler_collector;

/* Hashes the address of `package`, or `path` if `package` is NULL. */
static uint64_t hash_code_owner(const ga_package *package, const char *path) {
  uintptr_t address = (uintptr_t)package;
  return package ? ga_update_hash(GA_INITIAL_HASH, (const char *)&address, sizeof address)
                 : ga_hash_string(path);
}

static int get_compiler_version(const ga_scan *scan, int index) {
  return index >= 0 && scan->binaries[index].references
             ? scan->binaries[index].references->compiler_version
             : 0;
}

/* Returns the ga_compiler_dependency of `compiler_path` for the package of `user`, or for `user`
 * itself if it has no package. Creates the ga_compiler_dependency if it does not exist. */
static ga_compiler_dependency *get_compiler_dependency(compiler_collector *collector,
                                                       const ga_binary *user,
                                                       const char *compiler_path,
                                                       ga_compiler_kind kind, int version) {
  ga_binary_inventory *inventory = collector->inventory;
  const ga_package *package = ga_find_owning_package(collector->packages, user);
  uint64_t owner_hash = hash_code_owner(package, user->path);
  uint64_t key =
      kind ? ga_update_hash(owner_hash, compiler_path, strlen(compiler_path)) : owner_hash;
  int index = ga_hash_table_get(&collector->item_by_key, key);
  if (collector->dependencies && index >= 0)
    return collector->dependencies[index];
  ga_compiler_dependency *dependency = ga_pool_alloc(sizeof *dependency);
  *dependency = (ga_compiler_dependency){
      .kind = kind,
      .min_version = version,
      .max_version = version,
      .max_cc = MAX_COMPUTE_CAPABILITY,
      .has_other_code = ga_hash_table_contains(&collector->owners_with_code, owner_hash)};
  ga_checked_binary item = {
      .binary = {.path = compiler_path, .input_index = user->input_index, .cpu = user->cpu},
      .package = package,
      .compiler = dependency,
      .needed_by = ga_string_equals(compiler_path, user->path) ? nullptr : user->path,
      .toolkit = version};
  ga_hash_table_set(&collector->item_by_key, key, collector->dependency_count);
  GA_ARRAY_APPEND(collector->dependencies, collector->dependency_count, dependency);
  GA_ARRAY_APPEND(inventory->items, inventory->count, item);
  return dependency;
}

/* Returns the CUDA version of a requirement such as "nvidia-cuda-nvrtc-cu12==12.9.*", or 0. */
static int parse_pinned_version(const char *requirement) {
  const char *version = ga_find_after(requirement, "==");
  const char *minor = ga_find_after(version, ".");
  return minor && ga_is_digit(*minor) ? ga_parse_cuda_version(version) : 0;
}

/* Returns the major version in libnvrtc.so.12 or nvrtc64_120_0.dll as a CUDA version, or 0. */
static int parse_library_major_version(const char *name) {
  const char *digits = ga_find_after(name, strstr(name, ".so") ? ".so." : "_");
  int number = digits ? ga_consume_integer(&digits) : 0;
  return number <= 0 || number > 999 ? 0 : 1000 * (number > 50 ? number / 10 : number);
}

/* `library_index` is -1 if the library `name` was not found. For a package that is not installed,
 * the version pinned in its requirements takes precedence over the host's version. */
static void add_compiler_library_dependency(compiler_collector *collector, const ga_binary *user,
                                            const char *name, int library_index) {
  const ga_package *package = ga_find_owning_package(collector->packages, user);
  const ga_dependency_node *nodes = collector->inventory->nodes;
  bool is_in_input =
      library_index >= 0 &&
      (!nodes || (nodes[library_index].is_visited && !nodes[library_index].is_external));
  bool is_direct = false;
  const char *requirement = package && !package->is_installed && !is_in_input
                                ? ga_find_supplying_requirement(package, name, &is_direct)
                                : nullptr;
  int version = is_direct ? parse_pinned_version(requirement) : 0;
  const char *path = version              ? requirement
                     : library_index >= 0 ? collector->scan->binaries[library_index].path
                                          : name;
  version = version ? version : get_compiler_version(collector->scan, library_index);
  ga_compiler_dependency *dependency =
      get_compiler_dependency(collector, user, path, ga_classify_compiler(name), version);
  int major_version = parse_library_major_version(name);
  if (!version && major_version) {
    dependency->min_version = major_version;
    dependency->max_version = major_version + 999;
  }
  if (user->references && dependency->kind == GA_COMPILER_NVRTC) {
    dependency->gets_ptx |= user->references->gets_ptx;
    dependency->gets_cubin |= user->references->gets_cubin;
    dependency->queries_archs |= user->references->queries_nvrtc_archs;
  }
}

static int find_needed_library_index(const compiler_collector *collector, int user_index,
                                     const char *name) {
  if (!collector->inventory->nodes)
    return ga_find_next_binary_by_name(collector->scan, name, &(int){0});
  const ga_dependency_node *node = &collector->inventory->nodes[user_index];
  for (int i = 0; i < node->dependency_count; i++)
    if (ga_string_equals(node->dependencies[i].name, name))
      return node->dependencies[i].index;
  return ga_classify_compiler(name) == GA_COMPILER_NVRTC ? node->opened_compiler_index : -1;
}

static void add_compiler_library_dependencies(compiler_collector *collector, int user_index) {
  const ga_binary *user = &collector->scan->binaries[user_index];
  bool links_nvrtc = false;
  for (int i = 0; i < user->needed_libraries.count; i++) {
    const char *name = user->needed_libraries.items[i];
    ga_compiler_kind kind = ga_classify_compiler(name);
    links_nvrtc |= kind == GA_COMPILER_NVRTC;
    if (kind)
      add_compiler_library_dependency(collector, user, name,
                                      find_needed_library_index(collector, user_index, name));
  }
  if (links_nvrtc || !user->references || !user->references->calls_nvrtc)
    return;
  const char *opened_name = nullptr;
  int opened_index = -1;
  for (int i = 0; i < user->references->opened_libraries.count && opened_index < 0; i++) {
    const char *name = user->references->opened_libraries.items[i];
    if (ga_classify_compiler(name) != GA_COMPILER_NVRTC)
      continue;
    opened_index = find_needed_library_index(collector, user_index, name);
    opened_name = opened_name && opened_index < 0 ? "libnvrtc.so" : name;
  }
  if (opened_name)
    add_compiler_library_dependency(collector, user, opened_name, opened_index);
}

/* True if `binary` is a ptxas that a non-NVIDIA package bundles and invokes at run time. A
 * toolkit's ptxas is used only at build time. */
static bool is_bundled_ptxas(compiler_collector *collector, const ga_binary *binary) {
  if (ga_classify_compiler(ga_get_file_name(binary->path)) != GA_COMPILER_PTXAS)
    return false;
  const ga_package *package = ga_find_owning_package(collector->packages, binary);
  return ga_get_ptxas_variable(binary->path) ||
         (package && !ga_strip_prefix(package->name, "nvidia") &&
          !ga_strip_prefix(package->name, "cuda"));
}

/* Triton has a second ptxas for Blackwell and later GPUs. */
static void add_ptxas_dependency(compiler_collector *collector, int index) {
  const ga_scan *scan = collector->scan;
  const ga_binary *ptxas = &scan->binaries[index];
  const ga_dependency_node *nodes = collector->inventory->nodes;
  int used_index =
      nodes && nodes[index].opened_compiler_index >= 0 ? nodes[index].opened_compiler_index : index;
  ga_compiler_dependency *dependency =
      get_compiler_dependency(collector, ptxas, scan->binaries[used_index].path, GA_COMPILER_PTXAS,
                              get_compiler_version(scan, used_index));
  if (dependency->variable) { /* both ptxas environment variables name the same executable */
    dependency->min_cc = 0;
    dependency->max_cc = MAX_COMPUTE_CAPABILITY;
    return;
  }
  dependency->variable = ga_get_ptxas_variable(ptxas->path);
  if (strstr(ga_get_file_name(ptxas->path), "blackwell"))
    dependency->min_cc = FIRST_BLACKWELL_CC;
  for (int cursor = 0, other_index;
       (other_index = ga_find_next_binary_by_name(scan, "ptxas-blackwell", &cursor)) >= 0;)
    if (ga_string_equals(ga_strip_prefix(scan->binaries[other_index].path, ptxas->path),
                         "-blackwell"))
      dependency->max_cc = FIRST_BLACKWELL_CC - 1;
}

/* True if a package with compiled kernels requires the package of `compiler_item`, as PyTorch
 * requires Triton. For a bundled ptxas or a file outside any package, any non-NVIDIA GPU code is
 * assumed to be a dependent. */
static bool is_used_by_other_code(const compiler_collector *collector,
                                  const ga_checked_binary *compiler_item) {
  for (int i = 0; i < collector->binary_item_count; i++) {
    const ga_checked_binary *item = &collector->inventory->items[i];
    if (item->has_code && !item->vendor &&
        (!compiler_item->package || compiler_item->compiler->kind == GA_COMPILER_PTXAS ||
         (item->package && ga_find_requirement(item->package, compiler_item->package->name))))
      return true;
  }
  return false;
}

void ga_add_compiler_dependencies(const ga_scan *scan, ga_package_index *packages,
                                  ga_binary_inventory *inventory) {
  compiler_collector collector = {.scan = scan,
                                  .packages = packages,
                                  .inventory = inventory,
                                  .binary_item_count = inventory->count};
  bool has_own_code = false;
  for (int i = 0; i < inventory->count; i++) {
    const ga_checked_binary *item = &inventory->items[i];
    has_own_code |= item->has_code && !item->vendor;
    if (item->has_code)
      ga_hash_table_add(&collector.owners_with_code,
                        hash_code_owner(item->package, item->binary.path));
  }
  for (int i = 0; i < scan->binary_count; i++) {
    const ga_binary *binary = &scan->binaries[i];
    if ((inventory->nodes && !inventory->nodes[i].is_visited) ||
        ga_classify_vendor_library(ga_get_file_name(binary->path)).kind >= GA_VENDOR_TOOL)
      continue;
    if (is_bundled_ptxas(&collector, binary))
      add_ptxas_dependency(&collector, i);
    else
      add_compiler_library_dependencies(&collector, i);
  }
  /* The GPUs that a built-in PTX generator supports are unknown, so a generator is added only if
   * the input has no other code or compiler to evaluate. */
  bool has_evaluated_code = has_own_code || collector.dependency_count;
  for (int i = 0; i < scan->binary_count && !has_evaluated_code; i++)
    if (scan->binaries[i].references && scan->binaries[i].references->has_ptx_generator)
      get_compiler_dependency(&collector, &scan->binaries[i], scan->binaries[i].path,
                              GA_COMPILER_NONE, 0);
  for (int i = 0; i < collector.dependency_count; i++)
    collector.dependencies[i]->is_essential =
        !collector.dependencies[i]->has_other_code &&
        !is_used_by_other_code(&collector, &inventory->items[collector.binary_item_count + i]);
  ga_pool_free(collector.owners_with_code.keys);
}

bool ga_input_has_compiler(const ga_binary_inventory *inventory, int input_index) {
  for (int i = inventory->count - 1; i >= 0 && inventory->items[i].compiler; i--)
    if (inventory->items[i].binary.input_index == input_index)
      return true;
  return false;
}
