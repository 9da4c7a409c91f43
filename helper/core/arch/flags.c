/* Parses and formats the architecture flags of nvcc and Clang. */
#include "arch.h"

static void add_keyword(ga_arch_flags *arch_flags, const char *name) {
  /* A Makefile that queries nvidia-smi produces a bare "sm_" on a machine with no GPU. */
  if (ga_has_token("native sm_ compute_", name))
    arch_flags->keywords |= GA_KEYWORD_NATIVE;
  else if (ga_has_token("all all-major", name))
    arch_flags->keywords |= strchr(name, '-') ? GA_KEYWORD_ALL_MAJOR : GA_KEYWORD_ALL;
  else
    arch_flags->has_unknown_value = true;
}

/* Parses sm_N, compute_N or lto_N. The `level` of the result is its `target`. */
static bool parse_code_name(const char *name, ga_code *code) {
  const char *lto_suffix = ga_strip_prefix(name, "lto_");
  if (!strchr(name, '_') ||
      !ga_parse_arch(lto_suffix ? ga_format_string("sm_%s", lto_suffix) : name, &code->target))
    return false;
  code->level = code->target;
  code->kind = lto_suffix                           ? GA_CODE_LTO
               : code->target.code_kinds == GA_REAL ? GA_CODE_MACHINE
                                                    : GA_CODE_PTX;
  return true;
}

static void add_gencode_codes(ga_arch_flags *arch_flags, const char *arch_name, const char *codes) {
  ga_code ptx;
  bool has_level = parse_code_name(arch_name, &ptx);
  ga_string_list names = ga_split_string(codes, ",[]\"\\");
  for (int i = 0; i < names.count; i++) {
    ga_code code;
    if (!parse_code_name(names.items[i], &code) || !has_level) {
      add_keyword(arch_flags, names.items[i]);
      ga_buffer_append_item(&arch_flags->request, ";", "%s", names.items[i]);
      continue;
    }
    code.level = ptx.level;
    arch_flags->is_unsupported_by_cmake |=
        code.kind == GA_CODE_LTO || !ga_is_ptx_level_equal_to_target_arch(code);
    if (!code.target.variant) /* "arch=compute_100f,code=sm_100" is family code. */
      code.target.variant = code.level.variant;
    ga_code_list_add(&arch_flags->codes, code.kind, code.level, code.target);
    ga_buffer_append_item(&arch_flags->request, ";", "%s_%s",
                          code.kind == GA_CODE_PTX ? "compute" : "sm",
                          ga_format_arch_name(code.target));
  }
}

static void add_gencode_flag(ga_arch_flags *arch_flags, const char *value) {
  const char *arch_name = ga_find_after(value, "arch=");
  const char *codes = ga_find_after(value, "code=");
  if (!arch_name || !codes) {
    arch_flags->has_unknown_value = true; /* The request parser reports `value` as invalid. */
    ga_buffer_append_item(&arch_flags->request, ";", "%s", value);
    return;
  }
  if (arch_name > codes)
    codes = ga_copy_substring(codes, (size_t)(arch_name - codes) - strlen("arch="));
  add_gencode_codes(arch_flags, ga_copy_substring(arch_name, strcspn(arch_name, ",")), codes);
}

/* Adds nvcc's -arch=NAME or Clang's --cuda-gpu-arch=NAME. sm_N generates machine code and PTX. */
static void add_named_arch(ga_arch_flags *arch_flags, const char *name, bool is_clang) {
  ga_code code;
  if (!parse_code_name(name, &code)) {
    add_keyword(arch_flags, name);
    ga_buffer_append_item(&arch_flags->request, ";", "%s", name);
    return;
  }
  ga_arch plain = {code.level.cc, 0, GA_VIRTUAL};
  ga_code_list_add(&arch_flags->codes, code.kind, code.level, code.level);
  ga_code_list_add(&arch_flags->codes, GA_CODE_PTX, code.level, code.level);
  ga_buffer_append_item(&arch_flags->request, ";", "%s",
                        code.kind == GA_CODE_PTX ? name : ga_format_arch_name(code.level));
  if (code.level.variant && !is_clang) { /* nvcc adds baseline PTX to an a or f variant. */
    ga_code_list_add(&arch_flags->codes, GA_CODE_PTX, plain, plain);
    ga_buffer_append(&arch_flags->request, ";%d-virtual", plain.cc);
  }
}

static void add_clang_archs(ga_arch_flags *arch_flags, const char *value) {
  ga_string_list names = ga_split_string(value, ",");
  for (int i = 0; i < names.count; i++)
    add_named_arch(arch_flags, names.items[i], true);
  arch_flags->is_clang = true;
}

const bool *ga_mark_arch_flags(const ga_string_list *arguments, ga_arch_flags *arch_flags) {
  bool *is_arch_flag = ga_pool_alloc((size_t)arguments->count + 1);
  ga_nvcc_command command = ga_parse_nvcc_command(arguments);
  const char *arch_name = ga_get_nvcc_option_value(&command, "--gpu-architecture");
  const char *codes = NULL;
  ga_string_list gencodes = {0};
  bool has_lto_flag = ga_find_nvcc_option(&command, "--dlink-time-opt") != NULL;
  for (int i = 0; i < command.count; i++) {
    const ga_nvcc_argument *option = &command.items[i];
    if (!(option->properties & GA_OPTION_NAMES_ARCHS) || !option->value)
      continue;
    is_arch_flag[option->index] = is_arch_flag[option->index + option->count - 1] = true;
    if (ga_string_equals(option->name, "--generate-code"))
      ga_string_list_append(&gencodes, option->value);
    else if (ga_string_equals(option->name, "--gpu-code"))
      codes = ga_format_string("%s,%s", codes ? codes : "", option->value);
    else if (ga_string_equals(option->name, "--cuda-gpu-arch"))
      add_clang_archs(arch_flags, option->value);
    else if (ga_string_equals(option->name, "--no-cuda-gpu-arch"))
      arch_flags->has_unknown_value = true;
  }
  if (arch_name && (codes || ga_strip_prefix(arch_name, "lto_")))
    add_gencode_codes(arch_flags, arch_name, codes ? codes : arch_name);
  else if (arch_name)
    add_named_arch(arch_flags, arch_name, false);
  for (int i = 0; i < gencodes.count; i++)
    add_gencode_flag(arch_flags, gencodes.items[i]);
  arch_flags->is_short_form = arch_name && !codes && !gencodes.count;
  /* nvcc rejects -dlto together with the -gencode flags that CMake generates. */
  arch_flags->is_unsupported_by_cmake |= arch_name && has_lto_flag;
  return is_arch_flag;
}

void ga_parse_arch_flags(const char *flags, ga_arch_flags *arch_flags) {
  ga_string_list raw_arguments = {0};
  ga_string_list arguments = ga_split_flags(flags, &raw_arguments);
  const bool *is_arch_flag = ga_mark_arch_flags(&arguments, arch_flags);
  for (int i = 0; i < arguments.count; i++) {
    if (!is_arch_flag[i])
      continue;
    const char *flag = raw_arguments.items[i];
    ga_string_list_append_unique(&arch_flags->raw_flags,
                                 strchr(arguments.items[i], '=')
                                     ? flag
                                     : ga_format_string("%s %s", flag, raw_arguments.items[++i]));
  }
}

/* Clang has one option for both the target architecture and its PTX level, but a later -target-cpu
 * sets the PTX level. */
static ga_string_list format_clang_flags(const ga_code_list *codes) {
  ga_string_list flags = {0};
  ga_arch_list compiled_levels = {0};
  for (int i = 0; i < codes->count; i++) {
    ga_code code = codes->items[i];
    const char *target = ga_format_arch_name(code.target);
    if (code.kind == GA_CODE_PTX &&
        ga_arch_list_get_kinds(&compiled_levels, code.level.cc, code.level.variant))
      continue;
    ga_arch_list_add(&compiled_levels, code.level.cc, code.level.variant, GA_REAL);
    ga_string_list_append_unique(&flags, ga_format_string("--cuda-gpu-arch=sm_%s", target));
    if (!ga_is_ptx_level_equal_to_target_arch(code)) {
      ga_string_list_append(&flags, ga_format_string("-Xarch_sm_%s", target));
      ga_string_list_append(
          &flags, ga_format_string("-Wp,-target-cpu,sm_%s", ga_format_arch_name(code.level)));
    }
  }
  return flags;
}

ga_string_list ga_format_code_flags(const ga_arch_flags *syntax, const ga_code_list *codes) {
  static const char *const prefixes[] = {"lto", "sm", "compute"}; /* indexed by ga_code_kind */
  if (syntax->is_clang)
    return format_clang_flags(codes);
  ga_string_list flags = {0};
  ga_arch_list archs = ga_convert_codes_to_archs(codes);
  if (syntax->is_short_form && archs.count == 1 && ga_code_list_has_kind(codes, GA_CODE_PTX) &&
      !ga_code_list_has_kind(codes, GA_CODE_LTO) && !ga_find_lower_ptx_level(codes)) {
    ga_string_list_append(&flags, ga_format_string("-arch=%s_%s", prefixes[codes->items[0].kind],
                                                   ga_format_arch_name(archs.items[0])));
    return flags;
  }
  for (int i = 0; i < codes->count; i++)
    ga_string_list_append(&flags, ga_format_string("-gencode=arch=compute_%s,code=%s_%s",
                                                   ga_format_arch_name(codes->items[i].level),
                                                   prefixes[codes->items[i].kind],
                                                   ga_format_arch_name(codes->items[i].target)));
  return flags;
}
