/* Property tests of fitting (rewriting architecture flags for the selected GPUs), on seeded random
 * nvcc command lines. Without arguments, uses the table of CUDA releases. With NVCC arguments,
 * checks each rewritten command against those compilers.
 *
 *   fitting_properties [SOURCE.cu NVCC...] */
#include "../../helper/core/toolchain/toolchain.h"

#include <stdio.h>

static const int toolkits[] = {10020, 11000, 11080, 12000, 12080, 12090, 13000, 13040};
static const int all_gpus[] = {52, 61, 70, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121, 130};
static const char all_targets[] = "35 50 52 60 61 70 75 80 86 87 89 90 90a 100 100a 100f 101 103 "
                                  "103f 110 120 120a 120f 121";

static uint64_t seed = 2027;
static int failures, nvcc_invocation_count;
static const char *source;
static ga_string_list command;

static int generate_integer_below(int count) {
  seed = (seed * 48271) % 2147483647;
  return (int)(seed % (uint64_t)count);
}

static void expect_true(bool condition, const char *message, const ga_fit_parameters *fitting,
                        const ga_arch_list *list) {
  if (!condition && failures++ < 10)
    printf("%s: %s for GPUs %s (own list %s), from %s\n", message, ga_arch_list_format(list),
           ga_arch_list_format(&fitting->gpus), ga_arch_list_format(&fitting->selected_archs),
           ga_string_list_join(&command, " "));
}

static ga_fit_parameters generate_fit_parameters(ga_selection_rules *rules) {
  rules->features = generate_integer_below(4) ? GA_FEATURES_BASELINE
                                              : (ga_feature_level)generate_integer_below(3);
  rules->ptx = (ga_ptx_policy)generate_integer_below(3);
  ga_fit_parameters fitting = {.rules = rules, .should_narrow = generate_integer_below(5) != 0};
  ga_request request = {.keywords = fitting.should_narrow ? 0 : GA_KEYWORD_PORTABLE};
  for (int gpu_count = 1 + generate_integer_below(3);
       fitting.should_narrow && fitting.gpus.count < gpu_count;) {
    int gpu = all_gpus[generate_integer_below(GA_ARRAY_LENGTH(all_gpus))];
    if (!ga_select_arch_for_gpu(rules, gpu).cc)
      continue;
    ga_request_add_gpu(&request, gpu, NULL, false);
    ga_arch_list_add(&fitting.gpus, gpu, 0, GA_REAL_AND_VIRTUAL);
  }
  fitting.selected_archs = ga_select_archs(rules, &request);
  return fitting;
}

/* Returns nvcc arguments with random architectures in -arch or -gencode syntax. */
static ga_string_list generate_nvcc_command(void) {
  ga_string_list names = ga_split_string(all_targets, " ");
  const char *architecture = names.items[generate_integer_below(names.count)];
  static const char *const modes[] = {"-c", "-dc", "-fatbin", "-ptx", "-cubin", "-c -dlto"};
  if (!generate_integer_below(4)) {
    const char *keywords[] = {"native", "all", "all-major"};
    const char *arch =
        generate_integer_below(4)
            ? ga_format_string("%s_%s", generate_integer_below(4) ? "sm" : "compute", architecture)
            : keywords[generate_integer_below(3)];
    const char *mode =
        modes[generate_integer_below(*arch == 's' || *arch == 'n' ? GA_ARRAY_LENGTH(modes) : 3)];
    return ga_split_string(
        ga_format_string("-O2 %s%s %s -w",
                         generate_integer_below(2) ? "-arch=" : "--gpu-architecture ", arch, mode),
        " ");
  }
  ga_string_buffer flags = {0};
  ga_arch_list used = {0};
  const char *code_prefix = generate_integer_below(8) ? "sm" : "lto";
  for (int n = 1 + generate_integer_below(6); n; n--) {
    const char *name = names.items[generate_integer_below(names.count)];
    ga_arch target;
    ga_parse_arch(name, &target);
    if (ga_arch_list_get_kinds(&used, target.cc, target.variant ? 0 : 'f'))
      continue; /* nvcc rejects sm_N together with sm_Nf. */
    ga_arch_list_add(&used, target.cc, target.variant, GA_REAL_AND_VIRTUAL);
    const char *codes[] = {ga_format_string("%s_%s", code_prefix, name),
                           ga_format_string("compute_%s", name),
                           ga_format_string("[%s_%s,compute_%s]", code_prefix, name, name)};
    ga_buffer_append(
        &flags, " %sarch=compute_%s,code=%s",
        generate_integer_below(2) ? "-gencode " : "--generate-code=", name,
        codes[*code_prefix == 'l' ? 2 * generate_integer_below(2) : generate_integer_below(3)]);
  }
  return ga_split_string(ga_format_string("-O2%s -dc -w", ga_buffer_get_string(&flags)), " ");
}

static ga_code_list parse_codes(const ga_fit_parameters *fitting, const ga_string_list *arguments) {
  ga_arch_flags flags = {};
  ga_mark_arch_flags(arguments, &flags);
  return ga_expand_flag_codes(fitting, &flags);
}

/* Returns the entry of `codes` that the driver would load on `gpu`: the most specific machine code,
 * or else PTX. This model is independent of fitting.c. */
static const ga_code *find_loaded_code(const ga_code_list *codes, int gpu) {
  const ga_code *loaded = nullptr;
  int best_score = 0;
  for (const ga_code *code = codes->items; code < codes->items + codes->count; code++) {
    ga_arch arch = code->target;
    arch.code_kinds = code->kind == GA_CODE_MACHINE ? GA_REAL : GA_VIRTUAL;
    int score = ((int)ga_arch_get_compatibility(arch, gpu) * 10000) + (arch.cc * 10) +
                (arch.variant == 'a') + (arch.variant != 0);
    if (score > 10000 && score > best_score) {
      loaded = code;
      best_score = score;
    }
  }
  return loaded;
}

static void check_codes(const ga_fit_parameters *fitting, const ga_code_list *before) {
  ga_code_list after = ga_fit_codes(fitting, &(ga_fit_options){}, before);
  ga_code_list usable = ga_filter_supported_codes(fitting->rules, before);
  ga_arch_list before_archs = ga_convert_codes_to_archs(before);
  ga_arch_list archs = ga_convert_codes_to_archs(&after);
  expect_true(after.count, "the list is empty", fitting, &archs);
  expect_true(!ga_find_family_conflict(&archs), "the list has both N and Nf", fitting, &archs);
  if (usable.count)
    expect_true(ga_filter_supported_codes(fitting->rules, &after).count == after.count,
                "the toolkit lacks a target", fitting, &archs);
  if (!fitting->should_narrow && ga_has_baseline_machine_code(&before_archs) && usable.count)
    expect_true(ga_code_list_equals(&usable, &after), "the fallback changed a list", fitting,
                &archs);
  for (int i = 0; i < fitting->gpus.count; i++) {
    int gpu = fitting->gpus.items[i].cc;
    const ga_code *original = find_loaded_code(&usable, gpu);
    const ga_code *fitted = find_loaded_code(&after, gpu);
    if (!original)
      continue;
    expect_true(fitted, "a GPU lost its code", fitting, &archs);
    if (fitted && fitting->rules->features == GA_FEATURES_BASELINE)
      expect_true(fitted->level.cc == original->level.cc &&
                      fitted->level.variant == original->level.variant,
                  "a GPU's PTX level changed", fitting, &archs);
  }
  if (usable.count && !ga_code_list_equals(&usable, &after) && fitting->should_narrow)
    expect_true(after.count <= 4 * fitting->gpus.count, "the list is not narrowed", fitting,
                &archs);
}

/* Returns the PTX level of the `object` code that runs on `gpu` after device linking, or 0. nvlink
 * selects an object's newest code for the link's target architecture, even if that code is PTX. */
static int find_linked_level(const ga_code_list *object, const ga_code_list *link, int gpu) {
  const ga_code *image = find_loaded_code(link, gpu);
  if (!image || image->kind != GA_CODE_MACHINE)
    return 0;
  const ga_code *newest = nullptr;
  for (const ga_code *code = object->items; code < object->items + object->count; code++)
    if (ga_arch_get_compatibility(ga_get_code_arch(*code), image->target.cc) != GA_INCOMPATIBLE &&
        (!newest || code->target.cc > newest->target.cc))
      newest = code;
  return newest ? newest->level.cc : 0;
}

static void check_device_link(const ga_fit_parameters *fitting, const ga_code_list *object_codes) {
  ga_string_list link_command = generate_nvcc_command();
  ga_code_list link = parse_codes(fitting, &link_command);
  link = ga_filter_supported_codes(fitting->rules, &link);
  ga_code_list object = ga_filter_supported_codes(fitting->rules, object_codes);
  if (fitting->rules->features != GA_FEATURES_BASELINE ||
      ga_code_list_has_kind(&link, GA_CODE_LTO) || ga_code_list_has_kind(&object, GA_CODE_LTO))
    return;
  ga_fit_options options = {.link_targets = ga_list_possible_link_targets(fitting)};
  ga_code_list fitted_object = ga_fit_codes(fitting, &options, &object);
  ga_code_list fitted_link = ga_fit_codes(fitting, &(ga_fit_options){}, &link);
  ga_arch_list link_archs = ga_convert_codes_to_archs(&link);
  for (int i = 0; i < fitting->gpus.count; i++) {
    int gpu = fitting->gpus.items[i].cc;
    int level = find_linked_level(&object, &link, gpu);
    expect_true(!level || level == find_linked_level(&fitted_object, &fitted_link, gpu),
                "a device link selects another level", fitting, &link_archs);
  }
}

static void check_with_nvcc(const char *nvcc, const ga_string_list *fitted,
                            const ga_fit_parameters *fitting, const ga_arch_list *after) {
  ga_string_list line = {0};
  ga_string_list_append(&line, nvcc);
  ga_string_list_extend(&line, *fitted);
  ga_string_list_append(&line, source);
  if (nvcc_invocation_count++ % 40 || after->count > 2)
    ga_string_list_append(&line, "--dryrun");
  ga_string_list_append(&line, "-v");
  ga_subprocess *subprocess = ga_subprocess_start(&line, 120);
  expect_true(!ga_subprocess_get_error(subprocess),
              ga_format_string("nvcc rejects %s", ga_string_list_join(fitted, " ")), fitting,
              after);
}

static const char *format_machine_code(const ga_arch_list *archs) {
  ga_arch_list machine_code = {};
  for (int i = 0; i < archs->count; i++)
    if (archs->items[i].code_kinds & GA_REAL)
      ga_arch_list_add(&machine_code, archs->items[i].cc, archs->items[i].variant, GA_REAL);
  return ga_arch_list_format(&machine_code);
}

static void run_random_case(void *argument) {
  const ga_toolkit *real = argument;
  ga_selection_rules rules = {0};
  rules.supported_archs =
      real ? real->archs
           : ga_get_cuda_archs(toolkits[generate_integer_below(GA_ARRAY_LENGTH(toolkits))]);
  ga_fit_parameters fitting = generate_fit_parameters(&rules);
  command = generate_nvcc_command();
  ga_fit_result fitted = ga_fit_command(&fitting, &command);
  ga_fit_result refitted = ga_fit_command(&fitting, &fitted.arguments);
  /* With several GPUs, sm_Na or sm_Nf code for one GPU can supersede the unsuffixed sm_N code for
   * another. */
  if (rules.features == GA_FEATURES_BASELINE || fitting.gpus.count < 2)
    expect_true(
        ga_string_equals(format_machine_code(&fitted.after), format_machine_code(&refitted.after)),
        "fitting is not idempotent", &fitting, &fitted.after);
  expect_true(ga_string_equals(fitted.arguments.items[0], "-O2") &&
                  ga_string_equals(fitted.arguments.items[fitted.arguments.count - 1], "-w"),
              "an unrelated flag was dropped", &fitting, &fitted.after);
  ga_code_list before = parse_codes(&fitting, &command);
  check_codes(&fitting, &before);
  check_device_link(&fitting, &before);
  if (real && ga_filter_supported_codes(&rules, &before).count)
    check_with_nvcc(real->nvcc, &fitted.arguments, &fitting, &fitted.after);
}

static void run_cases_with_nvcc(void *nvcc) {
  ga_toolkit toolkit = {.nvcc = nvcc};
  failures += ga_toolkit_query(&(ga_context){.timeout_seconds = 60}, &toolkit) != NULL;
  for (int i = 0; i < 90 && !failures; i++)
    run_random_case(&toolkit);
}

int main(int argc, char **argv) {
  source = argc > 1 ? argv[1] : NULL;
  for (int i = 0; i < 4000 && !source; i++)
    failures += !ga_pool_run(run_random_case, NULL);
  for (int i = 2; i < argc; i++)
    failures += !ga_pool_run(run_cases_with_nvcc, argv[i]);
  if (source)
    printf("nvcc invocations: %d\n", nvcc_invocation_count);
  return failures != 0;
}
