/* The fitting rule. If the project's code runs on a GPU that the build must support, the fitted
 * code is the same on that GPU: fitting removes compiles and moves the driver's JIT to build time,
 * at the same PTX level. */
#include "arch.h"

typedef struct {
  const ga_fit_parameters *fitting;
  const ga_fit_options *options;
  const ga_code_list *project_codes;
  ga_code_list usable_codes; /* the `project_codes` that the toolkit can compile */
  ga_code_list fitted_codes;
  bool has_plain_code; /* false if every target architecture has the suffix a or f */
  bool adds_ptx;       /* true if added PTX cannot affect device links or other GPUs */
  bool omits_gpu_target;
  int min_cc;
} code_fitter;

bool ga_has_baseline_machine_code(const ga_arch_list *list) {
  for (int i = 0; i < list->count; i++)
    if (!list->items[i].variant && list->items[i].code_kinds & GA_REAL)
      return true;
  return false;
}

static bool is_supported_arch(const ga_selection_rules *rules, ga_arch arch) {
  return ga_arch_list_get_kinds(&rules->supported_archs, arch.cc, arch.variant) != 0;
}

ga_code_list ga_filter_supported_codes(const ga_selection_rules *rules, const ga_code_list *codes) {
  ga_code_list supported = {0};
  for (int i = 0; i < codes->count; i++)
    if (is_supported_arch(rules, codes->items[i].level) &&
        is_supported_arch(rules, codes->items[i].target))
      GA_ARRAY_APPEND(supported.items, supported.count, codes->items[i]);
  return supported;
}

static ga_arch get_oldest_arch(const ga_selection_rules *rules) {
  ga_arch_list archs = ga_arch_list_get_capabilities(&rules->supported_archs);
  return archs.count ? archs.items[0] : (ga_arch){0};
}

/* True if `codes` has a PTX level that only older toolkits support. */
static bool has_obsolete_ptx_level(const ga_selection_rules *rules, const ga_code_list *codes) {
  for (int i = 0; i < codes->count; i++) {
    ga_arch level = codes->items[i].level;
    ga_arch renamed = {ga_get_canonical_cc(level.cc), 0, 0};
    if (level.cc < get_oldest_arch(rules).cc ||
        (!is_supported_arch(rules, level) && renamed.cc != level.cc &&
         is_supported_arch(rules, renamed)))
      return true;
  }
  return false;
}

static bool can_run_code(ga_code code, int gpu_cc) {
  return ga_arch_get_compatibility(ga_get_code_arch(code), gpu_cc) != GA_INCOMPATIBLE;
}

static int get_variant_rank(ga_arch arch) {
  return arch.variant == 'a' ? 2 : arch.variant == 'f';
}

static bool has_cc_and_variant_at_least(ga_arch left, ga_arch right) {
  return left.cc >= right.cc && get_variant_rank(left) >= get_variant_rank(right);
}

static bool has_code_at_least(const ga_code_list *codes, ga_arch arch) {
  for (int i = 0; i < codes->count; i++)
    if (has_cc_and_variant_at_least(codes->items[i].target, arch))
      return true;
  return false;
}

/* Returns the `kind` entries that the driver or nvlink may select for `gpu_cc`. There are several
 * only if their order is undocumented, as for 100f and 103. */
static ga_code_list select_best_codes(const ga_code_list *codes, ga_code_kind kind, int gpu_cc) {
  ga_code_list best = {0};
  for (int i = 0; i < codes->count; i++) {
    ga_code code = codes->items[i];
    bool is_best = code.kind == kind && can_run_code(code, gpu_cc);
    for (int j = 0; j < codes->count && is_best; j++) {
      ga_code other = codes->items[j];
      is_best = other.kind != kind || !can_run_code(other, gpu_cc) ||
                !has_cc_and_variant_at_least(other.target, code.target) ||
                has_cc_and_variant_at_least(code.target, other.target);
    }
    if (is_best)
      GA_ARRAY_APPEND(best.items, best.count, code);
  }
  return best;
}

/* Returns every entry that may be selected for `gpu_cc`; machine code comes first. The driver
 * prefers machine code to newer PTX, but nvlink prefers that PTX, and LTO code to both. */
static ga_code_list select_codes(const ga_code_list *codes, int gpu_cc) {
  ga_code_list selected = select_best_codes(codes, GA_CODE_MACHINE, gpu_cc);
  ga_code_list ptx_codes = select_best_codes(codes, GA_CODE_PTX, gpu_cc);
  ga_code_list lto_codes = select_best_codes(codes, GA_CODE_LTO, gpu_cc);
  ga_code_list newer_ptx = {0};
  for (int i = 0; i < ptx_codes.count; i++)
    if (!has_code_at_least(&selected, ptx_codes.items[i].target))
      GA_ARRAY_APPEND(newer_ptx.items, newer_ptx.count, ptx_codes.items[i]);
  ga_code_list_merge(&selected, &newer_ptx);
  ga_code_list_merge(&selected, &lto_codes);
  return selected;
}

/* Returns the toolkit's best architecture without an a or f suffix for `gpu_cc`. The result is PTX
 * if the GPU is newer than the toolkit. */
static ga_arch get_baseline_arch(const ga_fit_parameters *fitting, int gpu_cc) {
  ga_selection_rules rules = {.supported_archs = fitting->rules->supported_archs};
  return ga_select_arch_for_gpu(&rules, gpu_cc);
}

static ga_arch get_selected_arch(const ga_fit_parameters *fitting, int gpu_cc) {
  ga_code_list codes = ga_convert_archs_to_codes(&fitting->selected_archs);
  ga_code_list best = select_best_codes(&codes, GA_CODE_MACHINE, gpu_cc);
  return best.count ? ga_get_code_arch(best.items[best.count - 1])
                    : ga_select_arch_for_gpu(fitting->rules, gpu_cc);
}

static bool contains_chip(const ga_arch_list *list, int cc) {
  for (int i = 0; i < list->count; i++)
    if (ga_get_canonical_cc(list->items[i].cc) == ga_get_canonical_cc(cc))
      return true;
  return false;
}

static bool is_lto_only(const code_fitter *fitter) {
  return ga_code_list_has_kind(fitter->project_codes, GA_CODE_LTO) &&
         !ga_code_list_has_kind(fitter->project_codes, GA_CODE_MACHINE);
}

/* Adds `arch` as both PTX level and target architecture, in the kinds of code that the project
 * generates. */
static void add_gpu_target(code_fitter *fitter, ga_arch arch, int gpu_cc) {
  if (!arch.cc)
    return;
  if (ga_code_list_has_kind(fitter->project_codes, GA_CODE_LTO))
    ga_code_list_add(&fitter->fitted_codes, GA_CODE_LTO, arch, arch);
  if (arch.code_kinds & GA_REAL && !is_lto_only(fitter))
    ga_code_list_add(&fitter->fitted_codes, GA_CODE_MACHINE, arch, arch);
  if (!(arch.code_kinds & GA_REAL) || fitter->options->is_supplied ||
      select_best_codes(fitter->project_codes, GA_CODE_PTX, gpu_cc).count)
    ga_code_list_add(&fitter->fitted_codes, GA_CODE_PTX, arch, arch);
}

/* Returns the architecture that the user's request substitutes for `code`; its cc is 0 if none. */
static ga_arch get_requested_arch(const ga_fit_parameters *fitting, ga_code code, int gpu_cc) {
  ga_arch arch = get_selected_arch(fitting, gpu_cc);
  if (arch.variant && !code.target.variant)
    return arch;
  if (code.target.variant)
    arch.variant = code.target.variant;
  return contains_chip(&fitting->requested_archs, gpu_cc) && code.level.cc < arch.cc &&
                 is_supported_arch(fitting->rules, arch)
             ? arch
             : (ga_arch){0};
}

/* Retains PTX for a GPU that had PTX before fitting. PTX at the machine code's `level` adds no
 * compile time. */
static void retain_ptx(code_fitter *fitter, ga_arch level) {
  ga_arch plain_level = {level.cc, 0, 0};
  bool has_level =
      ga_code_list_contains(&fitter->usable_codes, (ga_code){GA_CODE_PTX, level, level});
  if (!has_level && ga_code_list_contains(&fitter->usable_codes,
                                          (ga_code){GA_CODE_PTX, plain_level, plain_level}))
    ga_code_list_add(&fitter->fitted_codes, GA_CODE_PTX, plain_level, plain_level);
  else if (has_level || fitter->adds_ptx)
    ga_code_list_add(&fitter->fitted_codes, GA_CODE_PTX, level, level);
}

/* Compiles at build time the PTX `level` that the driver would compile for `gpu_cc`. */
static void add_machine_code(code_fitter *fitter, ga_arch level, int gpu_cc) {
  ga_arch target = get_baseline_arch(fitter->fitting, gpu_cc);
  target.variant = level.variant;
  if (target.code_kinds & GA_REAL && level.cc <= target.cc &&
      is_supported_arch(fitter->fitting->rules, target))
    ga_code_list_add(&fitter->fitted_codes, GA_CODE_MACHINE, level, target);
}

/* Returns true if a target architecture for `gpu_cc` may be added. The project may not support a
 * GPU that is older than every entry in its architecture list. */
static bool can_add_gpu_target(const code_fitter *fitter, int gpu_cc) {
  return fitter->has_plain_code &&
         (gpu_cc >= fitter->min_cc || select_codes(fitter->project_codes, gpu_cc).count);
}

static void fit_codes_to_gpu(code_fitter *fitter, int gpu_cc) {
  ga_code_list selected = select_codes(&fitter->usable_codes, gpu_cc);
  if (!selected.count) {
    if (can_add_gpu_target(fitter, gpu_cc) && fitter->options->is_partial)
      fitter->omits_gpu_target = true;
    else if (can_add_gpu_target(fitter, gpu_cc))
      add_gpu_target(fitter, get_selected_arch(fitter->fitting, gpu_cc), gpu_cc);
    return;
  }
  ga_code code = selected.items[0];
  ga_arch requested = get_requested_arch(fitter->fitting, code, gpu_cc);
  if (requested.cc) {
    add_gpu_target(fitter, requested, gpu_cc);
    return;
  }
  ga_code_list_merge(&fitter->fitted_codes, &selected);
  if (code.kind == GA_CODE_MACHINE) {
    if (select_best_codes(fitter->project_codes, GA_CODE_PTX, gpu_cc).count)
      retain_ptx(fitter, code.level);
  } else if (!fitter->options->is_partial && !fitter->options->retains_jit &&
             !(is_lto_only(fitter) && ga_code_list_has_kind(&selected, GA_CODE_LTO)) &&
             select_best_codes(&selected, code.kind, gpu_cc).count == 1) {
    add_machine_code(fitter, code.level, gpu_cc);
  }
}

/* nvlink selects an object's code for the device link's `target` architecture, which can be older
 * than the GPU. */
static void fit_codes_to_link_target(code_fitter *fitter, ga_arch target) {
  ga_code_list selected = select_codes(&fitter->usable_codes, target.cc);
  ga_code_list_merge(&fitter->fitted_codes, &selected);
  if (select_codes(&fitter->fitted_codes, target.cc).count || !fitter->has_plain_code ||
      target.cc < fitter->min_cc)
    return;
  const ga_arch_list *gpus = &fitter->fitting->gpus;
  ga_arch arch = {target.cc, 0, GA_REAL};
  for (int i = 0; i < gpus->count; i++)
    if (ga_arch_get_compatibility(arch, gpus->items[i].cc) == GA_NATIVE)
      add_gpu_target(fitter, arch, target.cc);
}

/* nvcc rejects machine code for both N and Nf, which run on the same GPUs. */
static ga_code_list remove_family_conflicts(const ga_code_list *codes) {
  ga_arch_list archs = ga_convert_codes_to_archs(codes);
  ga_code_list retained = {0};
  for (int i = 0; i < codes->count; i++) {
    ga_code code = codes->items[i];
    if (code.kind == GA_CODE_PTX || code.target.variant ||
        !(ga_arch_list_get_kinds(&archs, code.target.cc, 'f') & GA_REAL))
      GA_ARRAY_APPEND(retained.items, retained.count, code);
  }
  ga_code_list_sort(&retained);
  return retained;
}

/* Returns the code list to use if `should_narrow` is false, so that unneeded architectures are
 * retained, or if the command has code for none of `fitting->gpus`. */
static ga_code_list get_unnarrowed_codes(code_fitter *fitter) {
  const ga_selection_rules *rules = fitter->fitting->rules;
  ga_code_list codes = fitter->usable_codes;
  ga_arch oldest = get_oldest_arch(rules);
  ga_arch_list archs = ga_convert_codes_to_archs(fitter->project_codes);
  enum { FUTURE_GPU = 999 };
  if (!ga_has_baseline_machine_code(&archs) &&
      select_codes(fitter->project_codes, oldest.cc).count &&
      !select_codes(&codes, FUTURE_GPU).count)
    ga_code_list_add(&codes, GA_CODE_PTX, oldest, oldest);
  if (codes.count || (fitter->has_plain_code && fitter->options->is_partial))
    return codes;
  return fitter->has_plain_code ? ga_convert_archs_to_codes(&fitter->fitting->selected_archs)
                                : *fitter->project_codes;
}

ga_code_list ga_fit_codes(const ga_fit_parameters *fitting, const ga_fit_options *options,
                          const ga_code_list *project_codes) {
  code_fitter fitter = {.fitting = fitting,
                        .options = options,
                        .project_codes = project_codes,
                        .usable_codes = ga_filter_supported_codes(fitting->rules, project_codes),
                        .adds_ptx = !options->link_targets.count};
  /* An architecture list that is newer than the toolkit must fail as it does without GPUArch. */
  if (!fitter.usable_codes.count && !has_obsolete_ptx_level(fitting->rules, project_codes))
    return *project_codes;
  for (int i = 0; i < project_codes->count; i++) {
    ga_arch target = project_codes->items[i].target;
    fitter.has_plain_code |= !target.variant;
    fitter.min_cc = i && fitter.min_cc < target.cc ? fitter.min_cc : target.cc;
  }
  if (options->is_supplied) {
    fitter.has_plain_code = true;
    fitter.min_cc = 0;
  }
  if (!fitting->should_narrow)
    return get_unnarrowed_codes(&fitter);

  ga_code_list selected_codes = ga_convert_archs_to_codes(&fitting->selected_archs);
  bool is_selected_list = ga_code_list_equals(project_codes, &selected_codes);
  if (is_selected_list)
    fitter.fitted_codes = selected_codes;
  for (int i = 0; i < fitting->gpus.count; i++)
    fitter.adds_ptx &= get_baseline_arch(fitting, fitting->gpus.items[i].cc).code_kinds == GA_REAL;
  for (int i = 0; i < fitting->gpus.count && !is_selected_list; i++)
    fit_codes_to_gpu(&fitter, fitting->gpus.items[i].cc);
  if (!fitter.fitted_codes.count && !fitter.omits_gpu_target)
    return get_unnarrowed_codes(&fitter);
  ga_arch_list link_targets = ga_arch_list_get_capabilities(&options->link_targets);
  for (int i = 0; i < link_targets.count; i++)
    if (!contains_chip(&fitting->gpus, link_targets.items[i].cc))
      fit_codes_to_link_target(&fitter, link_targets.items[i]);
  return remove_family_conflicts(&fitter.fitted_codes);
}

bool ga_is_linker_dependent(const ga_code_list *object_codes, const ga_arch_list *gpus,
                            bool uses_lto) {
  for (int i = 0; i < gpus->count; i++) {
    ga_code_list selected = select_codes(object_codes, gpus->items[i].cc);
    for (int j = 1; j < selected.count; j++)
      if ((uses_lto || selected.items[j].kind != GA_CODE_LTO) &&
          selected.items[j].target.cc != selected.items[0].target.cc)
        return true;
  }
  return false;
}

ga_arch_list ga_list_possible_link_targets(const ga_fit_parameters *fitting) {
  ga_arch_list targets = {0};
  for (int i = 0; i < fitting->gpus.count; i++) {
    int gpu_cc = fitting->gpus.items[i].cc;
    for (int j = 0; j < fitting->rules->supported_archs.count; j++) {
      ga_arch arch = {fitting->rules->supported_archs.items[j].cc, 0, GA_REAL};
      if (!contains_chip(&fitting->requested_archs, gpu_cc) &&
          ga_arch_get_compatibility(arch, gpu_cc) == GA_NATIVE)
        ga_arch_list_add(&targets, arch.cc, 0, GA_REAL);
    }
  }
  return targets;
}

ga_arch_list ga_fit_arch_list(const ga_fit_parameters *fitting, const ga_arch_list *project_archs) {
  ga_code_list project_codes = ga_convert_archs_to_codes(project_archs);
  ga_code_list codes = ga_fit_codes(fitting, &(ga_fit_options){0}, &project_codes);
  ga_arch_list fitted = {0};
  for (int i = 0; i < codes.count; i++) {
    ga_arch level = codes.items[i].level;
    ga_arch_list_add(&fitted, level.cc, level.variant,
                     ga_is_ptx_level_equal_to_target_arch(codes.items[i])
                         ? ga_get_code_arch(codes.items[i]).code_kinds
                         : ga_arch_list_get_kinds(project_archs, level.cc, level.variant));
  }
  if (fitting->rules->is_clang)
    ga_add_machine_code_to_ptx(&fitted);
  ga_arch_list_sort(&fitted);
  return fitted;
}

void ga_add_variant_archs(ga_string_list tokens, ga_arch_list *archs) {
  ga_arch arch;
  for (int i = 0; i < tokens.count; i++)
    if (ga_parse_arch(tokens.items[i], &arch) && arch.variant)
      ga_arch_list_add(archs, arch.cc, arch.variant, GA_REAL_AND_VIRTUAL);
}

ga_arch_list ga_select_archs_with_variants(const ga_fit_parameters *fitting,
                                           const char *replaced_value) {
  ga_arch_list variants = {0};
  ga_string_list tokens =
      ga_split_string(ga_string_to_lower(replaced_value ? replaced_value : ""), " ;,=[]\"'");
  if (fitting->should_narrow)
    ga_add_variant_archs(tokens, &variants);
  ga_code_list variant_codes = ga_convert_archs_to_codes(&variants);
  ga_code_list codes = ga_filter_supported_codes(fitting->rules, &variant_codes);
  ga_arch_list archs = {0};
  for (int i = 0; i < fitting->selected_archs.count; i++) {
    ga_arch selected = fitting->selected_archs.items[i];
    ga_code_list best = select_best_codes(&codes, GA_CODE_MACHINE, selected.cc);
    ga_arch arch = best.count && !selected.variant ? best.items[0].target : selected;
    ga_arch_list_add(&archs, arch.cc, arch.variant, selected.code_kinds);
  }
  return archs;
}
