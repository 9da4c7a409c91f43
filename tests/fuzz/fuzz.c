/* libFuzzer harnesses, one per parser, selected by the environment variable FUZZ_TARGET. They write
 * files in the working directory. */
#define _GNU_SOURCE
#include "../../helper/tool/scan/walk.h"
#include "../../helper/tool/compatibility/compatibility.h"
#include "../../helper/tool/object/object.h"
#include "../../helper/configure/configure.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const uint8_t *input;
static size_t input_size;

static void assert_true(bool condition) {
  if (!condition)
    abort();
}

static void write_input(const char *path) {
  FILE *file = fopen(path, "wb");
  assert_true(file != NULL);
  fwrite(input, 1, input_size, file);
  fclose(file);
}

static ga_context *create_context(void) {
  ga_context *context = ga_pool_alloc(sizeof *context);
  ga_string_map_set(&context->explicit_settings, "GPUARCH_FSROOT", ".");
  ga_load_settings(context);
  return context;
}

static void check_selection(const ga_request *request) {
  ga_selection_rules rules = {
      ga_get_cuda_archs(12090), (ga_feature_level)(input_size % 3), GA_PTX_NEWEST, 0, true, false};
  ga_arch_list list = ga_select_archs(&rules, request);
  ga_arch_list reparsed = ga_arch_list_parse(ga_arch_list_format(&list));
  assert_true(reparsed.count == list.count);
  ga_arch_list gpus = ga_arch_list_get_native_gpus(&list);
  ga_intersect_archs(&rules, &list, &gpus, &request->literal_archs);
}

static void fuzz_request(const char *text) {
  ga_request_grammar grammar = {0};
  ga_request request = {0};
  if (ga_parse_aliases(text, &grammar))
    grammar = (ga_request_grammar){0};
  if (!ga_parse_request(text, &grammar, &request))
    check_selection(&request);
  ga_is_cmake_list(text);
}

/* Fuzzes the parsers of request files, nvidia-smi output and deviceQuery output. */
static void fuzz_file(const char *text) {
  ga_plan plan = {.context = create_context()};
  write_input("input");
  if (!strchr(text, '@')) /* An @FILE entry would read host files. */
    ga_plan_parse_request(&plan, "@input", "the fuzzer");
  ga_parse_smi_output(text, &(ga_probe_result){0});
  ga_parse_device_query(text, &(ga_probe_result){0});
}

/* Fuzzes the parsers of compiler flags, and of the version and help output of compilers and MPI
 * tools. */
static void fuzz_compiler(const char *text) {
  ga_arch_flags flags = {0};
  ga_parse_arch_flags(text, &flags);
  ga_parse_nvcc_version(text);
  ga_parse_compiler_archs(text);
  ga_parse_nvcc_help(text, &(ga_toolkit){0});
  ga_parse_max_host_compiler_version(text, "gcc");
  ga_parse_max_host_compiler_version(text, "clang");
  assert_true(ga_parse_open_mpi_info(text).cuda_aware &&
              ga_parse_mpich_version(create_context(), text).cuda_aware);
}

static void fuzz_cluster(const char *text) {
  ga_request_grammar grammar = {0};
  ga_request request = {0};
  ga_cluster_inventory inventory = {.grammar = &grammar, .request = &request};
  ga_parse_aliases("n[1,3-4]=A100", &grammar);
  ga_parse_sinfo(text, &inventory, &(ga_string_list){0});
  ga_parse_condor(text, &inventory);
}

/* Fuzzes the parsers of Linux kernel files, CUDA_VISIBLE_DEVICES, and the output of a library
 * probe's subprocess. */
static void fuzz_machine(const char *text) {
  static const char *const files[] = {"proc/driver/nvidia/gpus/0/information",
                                      "proc/driver/nvidia/version", "proc/device-tree/compatible",
                                      "sys/bus/pci/devices/0/device", "dev/nvidia0"};
  for (int i = 0; i < GA_ARRAY_LENGTH(files); i++) {
    for (const char *slash = files[i]; (slash = strchr(slash + 1, '/'));)
      mkdir(ga_copy_substring(files[i], (size_t)(slash - files[i])), 0700);
    write_input(files[i]);
  }
  ga_probe_context prober = {.context = create_context()};
  setenv("CUDA_VISIBLE_DEVICES", text, 1);
  ga_probe_kernel(&prober, &(ga_probe_result){0});
  ga_read_kernel_driver_version(prober.context);
  ga_probe_result probe_result = {0};
  ga_add_gpu(&probe_result.gpus, 80, "A", "GPU-a0000001-0000-4000-8000-000000000001", true);
  ga_add_gpu(&probe_result.gpus, 90, "B", "GPU-a0000002", false);
  ga_apply_visibility(prober.context, &probe_result);
  assert_true(probe_result.gpus.count <= 2);
  ga_subprocess subprocess = {.outcome = GA_SUBPROCESS_EXITED};
  ga_buffer_append(&subprocess.stdout_buffer, "%s\nend\n", text);
  ga_read_library_response(&subprocess, &(ga_probe_result){0});
}

static void fuzz_escapes(const char *text) {
  for (const char *c = ga_escape_unprintable(text); *c; c++)
    assert_true((unsigned char)*c >= ' ');
  for (const char *c = ga_encode_json_string(text); *c; c++)
    assert_true((unsigned char)*c >= ' ');
  assert_true(ga_string_equals(ga_decode_hex(ga_encode_hex(text)), text));
  ga_quote_cmake_string(text);
  ga_decode_hex(text);
}

static size_t read_input(ga_byte_source *source, uint64_t offset, void *buffer, size_t size) {
  (void)source;
  size = offset >= input_size ? 0 : size < input_size - offset ? size : input_size - offset;
  if (size)
    memcpy(buffer, input + offset, size);
  return size;
}

/* Asserts that a GPU's summary passes only if every GPU code container is runnable or the verdict
 * is conditional, and that every verdict has a reason. */
static void check_verdicts(const ga_scan *scan, const ga_dependency_node *dependencies) {
  ga_binary_inventory inventory = ga_build_binary_inventory(scan, dependencies);
  ga_arch_list gpus = ga_list_possible_gpus(&inventory);
  for (int i = 0; i < gpus.count && i < 40; i++) {
    ga_gpu_summary row = {.gpu = {.cc = gpus.items[i].cc, .driver_cuda = i % 2 ? 13000 : 0}};
    ga_evaluate_gpu(&inventory, &(ga_check_policy){0}, &row);
    assert_true(!row.passed || row.runnable_count == row.total_count ||
                (row.kind == GA_VERDICT_CONDITIONAL && row.runnable_count));
    for (int r = 0; r < row.result_count; r++)
      assert_true(row.results[r].verdict->reason != NULL);
  }
}

/* Fuzzes the parsers of library names, CUDA kernel names and package metadata. */
static void fuzz_names(const char *text) {
  ga_string_list names = {0};
  ga_classify_vendor_library(text);
  assert_true(strlen(ga_shorten_kernel_name(text)) <= 2 * strlen(text));
  ga_add_cubin_kernels(input, input_size, &names);
  ga_add_ptx_kernels(input, input_size, &names);
  ga_find_toolkit_version(input, input_size);
  ga_hash_kernel_template(text);
  ga_is_generic_kernel(text);
  ga_is_nvidia_kernel(text);
  static const char *const metadata_paths[] = {"a.dist-info/METADATA", "a.dist-info/RECORD",
                                               "conda-meta/a.json"};
  for (int i = 0; i < GA_ARRAY_LENGTH(metadata_paths); i++) {
    ga_package package = {.requirements =
                              ga_parse_package_metadata(metadata_paths[i], text)->requirements};
    ga_find_supplying_requirement(&package, "libcublas.so.12", &(bool){false});
  }
}

/* Parses the input as a seekable file and as a stream. The path marks it as an archive member, so
 * that its dependencies are not searched for on the host. */
static void fuzz_binary(const char *text) {
  (void)text;
  for (int seekable = 0; seekable <= 1; seekable++) {
    ga_walk walk = {.scan_member = ga_scan_view};
    ga_scan scan = {.list_all_kernels = input_size % 2, .worker = &(ga_scan_worker){.walk = &walk}};
    ga_byte_source source = {.read = read_input, .is_seekable = seekable};
    ga_scan_view(&scan, (ga_byte_view){&source, 0, seekable ? input_size : GA_UNKNOWN_SIZE},
                 "input" GA_MEMBER_SEPARATOR "file", 0, true);
    ga_merge_records_into_scan(&scan, "input");
    check_verdicts(&scan, ga_resolve_dependencies(&scan, &(ga_string_list){0}, false));
  }
}

/* Creates a binary from `tokens`. From index 2, a token's first character selects the field: n
 * (DT_NEEDED), s (soname), r (RPATH), u (RUNPATH), w (Windows) or a (AArch64). */
static ga_binary *parse_binary_description(ga_string_list tokens) {
  ga_binary *binary = ga_pool_alloc(sizeof *binary);
  for (int i = 2; i < tokens.count; i++) {
    char kind = *tokens.items[i];
    const char *text = tokens.items[i] + 1;
    if (kind == 'n')
      ga_string_list_append(&binary->needed_libraries, text);
    binary->soname = kind == 's' ? text : binary->soname;
    binary->rpath = kind == 'r' ? text : binary->rpath;
    binary->runpath = kind == 'u' ? text : binary->runpath;
    binary->is_windows |= kind == 'w';
    binary->cpu = kind == 'a' ? GA_CPU_AARCH64 : binary->cpu;
  }
  return binary;
}

/* Asserts that dependency resolution visits every binary, and that each binary has the same CPU
 * type as its dependencies. */
static void check_dependencies(ga_scan *scan) {
  ga_dependency_node *rows = ga_resolve_dependencies(scan, &(ga_string_list){0}, false);
  for (int i = 0; i < scan->binary_count; i++) {
    assert_true(rows[i].is_visited && !rows[i].is_external && rows[i].parent_index != i);
    assert_true(rows[i].dependency_count + rows[i].missing_libraries.count <=
                scan->binaries[i].needed_libraries.count);
    for (int n = 0; n < rows[i].dependency_count; n++)
      assert_true(scan->binaries[rows[i].dependencies[n].index].cpu == scan->binaries[i].cpu);
  }
  assert_true(!ga_input_has_code(scan, rows, 0));
  check_verdicts(scan, rows);
}

/* Builds a container image from "KIND NAME TEXT" lines instead of a tar archive, because tar
 * checksums would reject most mutations. */
static void fuzz_image(const char *text) {
  ga_scan scan = {.worker = &(ga_scan_worker){.walk = &(ga_walk){0}}};
  ga_file_tree *layer = ga_file_tree_create(&scan, "input");
  const char *layer_path = "input";
  ga_string_list lines = ga_split_lines(text);
  for (int i = 0; i < lines.count; i++) {
    ga_string_list tokens = ga_split_string(lines.items[i], " ");
    if (tokens.count < 3 || strchr(lines.items[i], GA_MEMBER_SEPARATOR[0]))
      continue;
    char kind = *tokens.items[0];
    const char *name = ga_normalize_member_name(tokens.items[1]);
    const char *path = ga_format_string("%s" GA_MEMBER_SEPARATOR "%s",
                                        kind == 'J' || kind == 'T' ? "input" : layer_path, name);
    if (kind == 'J')
      ga_emit_record(&scan, GA_RECORD_MANIFEST, path,
                     ga_find_after(lines.items[i], tokens.items[1]));
    else if (kind == 'T')
      layer = ga_file_tree_create(&scan, layer_path = path);
    else if (kind == 'X')
      ga_string_list_append(&scan.exclude_globs, tokens.items[1]);
    else if (!*name || !ga_file_tree_add(layer, name, kind == 'D', true))
      continue;
    else if (kind == 'B')
      ga_emit_record(&scan, GA_RECORD_BINARY, path, NULL)->payload =
          parse_binary_description(tokens);
    else if (kind == 'L' || kind == 'H')
      ga_emit_record(&scan, kind == 'L' ? GA_RECORD_SYMLINK : GA_RECORD_HARD_LINK, path,
                     tokens.items[2]);
  }
  ga_merge_records_into_scan(&scan, "input");
  for (int i = 0; i < scan.binary_count; i++) {
    int found = ga_find_binary(&scan, &scan.binaries[i], scan.binaries[i].real_path);
    assert_true(found < scan.binary_count &&
                !strchr(scan.binaries[i].path, GA_MEMBER_SEPARATOR[0]));
    assert_true(ga_find_next_binary_by_name(&scan, ga_get_base_name(scan.binaries[i].real_path),
                                            &(int){0}) >= 0);
  }
  check_dependencies(&scan);
}

/* `text` is "GLOB PATH". For the glob syntax that fnmatch also supports, GPUArch's matcher must
 * return the same result as fnmatch. */
static void fuzz_glob(const char *text) {
  const char *glob = ga_copy_substring(text, strcspn(text, " "));
  const char *path = ga_find_after(text, " ");
  bool matches = path && ga_path_matches_glob(glob, path);
  if (path && *glob && !text[strspn(text, "abc*?. ")])
    assert_true(matches == (fnmatch(glob, path, 0) == 0));
}

static void fuzz_listfile(const char *text) {
  write_input("listfile.cmake");
  ga_section sections[] = {{.kind = "step"}, {.kind = "listfile", .name = "listfile.cmake"}};
  ga_project_usage usage =
      ga_scan_list_files(&(ga_invocation){.sections = sections, .section_count = 2});
  assert_true(!usage.default_count || strstr(text, GA_CMAKE_ARCHITECTURES));
}

static void run_target(void *unused) {
  static const struct {
    const char *name;
    void (*run)(const char *text);
  } targets[] = {{"request", fuzz_request}, {"file", fuzz_file},        {"compiler", fuzz_compiler},
                 {"cluster", fuzz_cluster}, {"machine", fuzz_machine},  {"escapes", fuzz_escapes},
                 {"binary", fuzz_binary},   {"image", fuzz_image},      {"glob", fuzz_glob},
                 {"names", fuzz_names},     {"listfile", fuzz_listfile}};
  (void)unused;
  int i = 0;
  while (!ga_string_equals(targets[i].name, getenv("FUZZ_TARGET")))
    assert_true(++i < GA_ARRAY_LENGTH(targets));
  targets[i].run(ga_copy_substring((const char *)input, input_size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  input = size ? data : (const uint8_t *)"";
  input_size = size;
  assert_true(ga_pool_run(run_target, NULL));
  return 0;
}
