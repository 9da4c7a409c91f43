/* Applies the fitting rule to one command line of nvcc or Clang. */
#include "arch.h"

typedef struct {
  const ga_fit_parameters *fitting;
  const ga_string_list *arguments;
  ga_nvcc_command command;
  ga_arch_flags flags;
  const bool *is_arch_flag;
  bool is_single_output;
  bool links;         /* The command includes a device link. */
  bool compiles_dlto; /* The command compiles a source under -dlto, which then allows only -arch. */
} parsed_command;

static bool has_cuda_source(const ga_nvcc_command *command) {
  bool is_cuda_language = ga_string_equals(ga_get_nvcc_option_value(command, "--x"), "cu");
  for (int i = 0; i < command->count; i++)
    if (!command->items[i].name &&
        (is_cuda_language || ga_string_equals(strrchr(command->items[i].value, '.'), ".cu")))
      return true;
  return false;
}

static bool has_single_output(const ga_nvcc_command *command) {
  return command->properties & GA_OPTION_SINGLE_ARCH ||
         (ga_find_nvcc_option(command, "--cuda-device-only --offload-device-only") &&
          ga_find_nvcc_option(command, "-S --compile"));
}

bool ga_has_link_phase(const ga_nvcc_command *command) {
  return ga_find_nvcc_option(command, "--device-link") ||
         !(has_single_output(command) ||
           ga_find_nvcc_option(command, "--compile --device-c --device-w --lib --fatbin "
                                        "--cuda --preprocess --generate-dependencies "
                                        "--generate-nonsystem-dependencies"));
}

static parsed_command parse_command(const ga_fit_parameters *fitting,
                                    const ga_string_list *arguments) {
  parsed_command parsed = {
      .fitting = fitting, .arguments = arguments, .command = ga_parse_nvcc_command(arguments)};
  const ga_nvcc_command *command = &parsed.command;
  parsed.is_arch_flag = ga_mark_arch_flags(arguments, &parsed.flags);
  parsed.is_single_output = has_single_output(command);
  parsed.links = ga_has_link_phase(command);
  parsed.compiles_dlto = ga_find_nvcc_option(command, "--dlink-time-opt") &&
                         (!parsed.links || has_cuda_source(command));
  return parsed;
}

bool ga_needs_nvvm_directory(const ga_string_list *arguments) {
  parsed_command parsed = parse_command(NULL, arguments);
  return parsed.compiles_dlto && parsed.links;
}

ga_code_list ga_expand_flag_codes(const ga_fit_parameters *fitting, const ga_arch_flags *flags) {
  ga_code_list codes = {0};
  if (flags->has_unknown_value)
    return codes;
  if (flags->keywords) {
    ga_arch_list archs =
        flags->keywords & GA_KEYWORD_NATIVE
            ? fitting->selected_archs
            : ga_select_archs(fitting->rules, &(ga_request){.keywords = flags->keywords});
    codes = ga_convert_archs_to_codes(&archs);
  }
  ga_code_list_merge(&codes, &flags->codes);
  return codes;
}

/* Under -dlto, nvcc generates LTO code for each PTX level. Only the device link generates machine
 * code. */
static ga_code_list apply_dlto(const ga_code_list *codes, bool links) {
  ga_code_list result = {0};
  for (int i = 0; i < codes->count; i++) {
    ga_code code = codes->items[i];
    ga_code_list_add(&result, GA_CODE_LTO, code.level, code.level);
    if (code.kind == GA_CODE_PTX || links)
      ga_code_list_add(&result, code.kind, code.level, code.target);
  }
  return result;
}

/* Returns the arguments with `flags` in place of the architecture flags, and without -dlto if
 * `removes_dlto` is true. */
static ga_string_list replace_arch_flags(const parsed_command *parsed, ga_string_list flags,
                                         bool removes_dlto) {
  ga_string_list arguments = {0};
  for (int i = 0; i < parsed->command.count; i++) {
    const ga_nvcc_argument *item = &parsed->command.items[i];
    if (parsed->is_arch_flag[item->index]) {
      ga_string_list_extend(&arguments, flags);
      flags.count = 0;
    } else if (!removes_dlto || !ga_string_equals(item->name, "--dlink-time-opt")) {
      ga_string_list_extend(&arguments,
                            (ga_string_list){parsed->arguments->items + item->index, item->count});
    }
  }
  return arguments;
}

/* nvlink fails under -dlto if it generates no machine code. */
static bool must_remove_dlto(const parsed_command *parsed, const ga_code_list *codes) {
  return parsed->links && !ga_code_list_has_kind(codes, GA_CODE_MACHINE);
}

ga_string_list ga_replace_command_codes(const ga_string_list *arguments,
                                        const ga_code_list *codes) {
  parsed_command parsed = parse_command(NULL, arguments);
  return replace_arch_flags(&parsed, ga_format_code_flags(&(ga_arch_flags){0}, codes),
                            must_remove_dlto(&parsed, codes));
}

static ga_string_list format_shorthand_arch_flag(ga_arch arch) {
  ga_string_list flags = {0};
  ga_string_list_append(&flags, ga_format_string("-arch=sm_%s", ga_format_arch_name(arch)));
  return flags;
}

static ga_fit_result create_fit_result(ga_string_list arguments, const ga_code_list *before,
                                       const ga_code_list *after) {
  ga_fit_result result = {arguments, ga_convert_codes_to_archs(before),
                          ga_convert_codes_to_archs(after), ga_find_lower_ptx_level(after),
                          ga_code_list_has_kind(after, GA_CODE_LTO)};
  ga_arch_list_sort(&result.after);
  return result;
}

static bool must_rewrite_arch_flags(const parsed_command *parsed, const ga_code_list *codes) {
  return parsed->flags.keywords & GA_KEYWORD_NATIVE ||
         ga_filter_supported_codes(parsed->fitting->rules, codes).count < codes->count;
}

/* Fits a command whose output is one cubin, or one file of PTX or another intermediate form. */
static ga_fit_result fit_single_output(const parsed_command *parsed, const ga_code_list *codes) {
  bool is_cubin = parsed->flags.is_clang
                      ? !ga_find_nvcc_option(&parsed->command, "-S -emit-llvm")
                      : ga_find_nvcc_option(&parsed->command, "--cubin --tilecubin") != NULL;
  ga_code first = codes->items[0];
  ga_code_list before = {0};
  ga_code_list_add(&before, is_cubin ? GA_CODE_MACHINE : GA_CODE_PTX, first.level,
                   is_cubin ? first.target : first.level);
  /* A cubin's file name often encodes its target architecture, so a numeric request does not change
   * that architecture. */
  bool may_change = must_rewrite_arch_flags(parsed, codes) ||
                    (!is_cubin && parsed->fitting->requested_archs.count);
  ga_code_list fitted =
      ga_fit_codes(parsed->fitting, &(ga_fit_options){0}, parsed->flags.keywords ? codes : &before);
  ga_code_list_sort(&fitted);
  ga_arch arch = fitted.items[0].level; /* PTX for the oldest GPU also runs on the newer GPUs. */
  ga_code_list after = {0};
  ga_code_list_add(&after, before.items[0].kind, arch, arch);
  if (!may_change || (!parsed->flags.keywords && ga_code_list_equals(&before, &after)))
    return create_fit_result(*parsed->arguments, &before, &before);
  ga_code written = {first.kind, arch, arch};
  ga_string_list flags = parsed->flags.is_short_form && first.kind != GA_CODE_LTO
                             ? format_shorthand_arch_flag(arch)
                             : ga_format_code_flags(&parsed->flags, &(ga_code_list){&written, 1});
  return create_fit_result(replace_arch_flags(parsed, flags, false), &before, &after);
}

static ga_fit_result fit_dlto_command(const parsed_command *parsed, const ga_code_list *before,
                                      const ga_code_list *after) {
  const char *nvvm_directory = parsed->fitting->nvvm_directory;
  ga_arch_list archs = ga_convert_codes_to_archs(after);
  if (archs.count > 1 && (!parsed->links || nvvm_directory)) {
    ga_string_list flags = ga_format_code_flags(&parsed->flags, after);
    if (!ga_find_nvcc_option(&parsed->command, "--device-c --relocatable-device-code"))
      ga_string_list_append(&flags, "-rdc=true"); /* -dlto implies -rdc=true. */
    if (parsed->links)
      ga_string_list_append(&flags,
                            ga_format_string("-Xnvlink=-dlto,-nvvmpath=\"%s\"", nvvm_directory));
    return create_fit_result(replace_arch_flags(parsed, flags, true), before, after);
  }
  if (archs.count > 1 && !must_rewrite_arch_flags(parsed, before))
    return create_fit_result(*parsed->arguments, before, before);
  ga_code lowest = {GA_CODE_LTO, after->items[0].level, after->items[0].level};
  return create_fit_result(
      replace_arch_flags(parsed, format_shorthand_arch_flag(lowest.level), false), before,
      &(ga_code_list){&lowest, 1});
}

/* Clang's -Xarch_sm_N passes an option to one architecture, so fitting must retain that
 * architecture. */
static bool has_target_specific_option(const ga_nvcc_command *command) {
  for (int i = 0; i < command->count; i++)
    if (ga_strip_prefix(command->items[i].name, "-Xarch_sm_"))
      return true;
  return false;
}

/* True if `after` differs from `before` only by the baseline PTX that -arch=sm_90a implies. */
static bool has_same_shorthand_arch_flag(const parsed_command *parsed, const ga_code_list *before,
                                         const ga_code_list *after) {
  return parsed->flags.is_short_form && !parsed->flags.keywords &&
         ga_code_list_contains(after, before->items[0]) &&
         !ga_code_list_subtract(after, before).count;
}

bool ga_has_fatal_ptxas_warnings(const ga_nvcc_command *command) {
  for (const ga_nvcc_argument *item = command->items; item < command->items + command->count;
       item++)
    if (ga_string_equals(item->name, "--Werror")
            ? ga_find_after(item->value, "all-warnings") != NULL
            : ga_string_equals(item->name, "--ptxas-options") &&
                  (ga_find_after(item->value, "-Werror") ||
                   ga_find_after(item->value, "-warning-as-error")))
      return true;
  return false;
}

bool ga_replaces_jit(const ga_code_list *before, const ga_code_list *after) {
  ga_code_list added = ga_code_list_subtract(after, before);
  return ga_find_lower_ptx_level(&added) != 0;
}

static ga_fit_result fit_parsed_command(const parsed_command *parsed, ga_fit_options options) {
  ga_code_list before = ga_expand_flag_codes(parsed->fitting, &parsed->flags);
  if (!before.count || has_target_specific_option(&parsed->command))
    return create_fit_result(*parsed->arguments, &before, &before);
  if (parsed->is_single_output)
    return fit_single_output(parsed, &before);
  if (parsed->compiles_dlto)
    before = apply_dlto(&before, parsed->links);
  /* The device link's architectures are unknown at compile time, so a relocatable object retains
   * code for every architecture that the link may target. */
  if (!parsed->links && (parsed->command.properties & GA_OPTION_DEVICE_LINK ||
                         ga_code_list_has_kind(&before, GA_CODE_LTO)))
    options.link_targets = ga_list_possible_link_targets(parsed->fitting);
  ga_code_list after = ga_fit_codes(parsed->fitting, &options, &before);
  if (!(parsed->flags.keywords & GA_KEYWORD_NATIVE) &&
      (ga_code_list_equals(&before, &after) ||
       (!parsed->compiles_dlto && has_same_shorthand_arch_flag(parsed, &before, &after))))
    return create_fit_result(*parsed->arguments, &before, &before);
  if (parsed->compiles_dlto)
    return fit_dlto_command(parsed, &before, &after);
  ga_string_list flags = ga_format_code_flags(&parsed->flags, &after);
  if (ga_has_fatal_ptxas_warnings(&parsed->command) && ga_replaces_jit(&before, &after))
    ga_string_list_append(&flags, GA_DISABLE_PTXAS_WARNINGS);
  return create_fit_result(replace_arch_flags(parsed, flags, must_remove_dlto(parsed, &after)),
                           &before, &after);
}

ga_fit_result ga_fit_command(const ga_fit_parameters *fitting, const ga_string_list *arguments) {
  parsed_command parsed = parse_command(fitting, arguments);
  return fit_parsed_command(&parsed, (ga_fit_options){0});
}

ga_fit_result ga_fit_command_retaining_jit(const ga_fit_parameters *fitting,
                                           const ga_string_list *arguments) {
  parsed_command parsed = parse_command(fitting, arguments);
  return fit_parsed_command(&parsed, (ga_fit_options){.retains_jit = true});
}

ga_fit_result ga_add_selected_arch_flags(const ga_fit_parameters *fitting,
                                         const ga_string_list *arguments) {
  ga_string_list extended = {0};
  ga_string_list_append(&extended, "-arch=native");
  ga_string_list_extend(&extended, *arguments);
  parsed_command parsed = parse_command(fitting, &extended);
  ga_fit_result result = fit_parsed_command(&parsed, (ga_fit_options){.is_supplied = true});
  result.before = (ga_arch_list){0};
  return result;
}

const char *ga_format_lower_ptx_hint(const ga_fit_parameters *fitting, int lower_ptx_cc,
                                     const char *usage_prefix) {
  ga_arch_list numbers = ga_arch_list_get_capabilities(&fitting->selected_archs);
  const char *quote = numbers.count > 1 ? "\"" : "";
  return ga_format_string("The project's PTX level %d was kept, so __CUDA_ARCH__ is still %d0. To "
                          "raise it, request the target by number: %s%s%s%s",
                          lower_ptx_cc, lower_ptx_cc, usage_prefix, quote,
                          ga_arch_list_format(&numbers), quote);
}

const char *ga_format_gpu_request(const ga_fit_parameters *fitting) {
  ga_string_buffer request = {0};
  ga_buffer_append(&request, "%s", ga_arch_list_format(&fitting->requested_archs));
  ga_arch_list requested_gpus = ga_arch_list_get_capabilities(&fitting->requested_archs);
  for (int i = 0; i < fitting->gpus.count; i++)
    if (!ga_arch_list_get_kinds(&requested_gpus, fitting->gpus.items[i].cc, 0))
      ga_buffer_append_item(&request, ";", "cc:%s",
                            ga_format_capability(fitting->gpus.items[i].cc));
  return ga_buffer_get_string(&request);
}
