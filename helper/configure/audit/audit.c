/* Evaluates each CMake target's compile commands, and corrects those that contradict the user. */
#include "audit.h"

/* Returns the name of `target`, plus the files and configuration of `group` if the target's compile
 * commands differ by file or configuration. */
static const char *format_group_name(const ga_cmake_target *target, const ga_file_group *group) {
  ga_string_buffer details = {0};
  if (ga_count_sibling_groups(target, group) > 1 && group->source_count)
    ga_buffer_append(
        &details, "%s%s", ga_get_base_name(group->sources[0]->name),
        group->source_count > 1 ? ga_format_string(" and %d more", group->source_count - 1) : "");
  if (group->configuration)
    ga_buffer_append_item(&details, " in ", "%s", group->configuration);
  return details.size ? ga_format_string("%s (%s)", target->name, details.bytes) : target->name;
}

static void add_finding(ga_audit *audit, const ga_cmake_target *target, const ga_file_group *group,
                        ga_finding finding) {
  finding.first_target = target;
  finding.reason = finding.reason ? finding.reason : "";
  ga_arch_list_merge(&finding.archs, &group->archs);
  ga_arch_list_sort(&finding.archs);
  int index = 0;
  while (index < audit->finding_count &&
         (audit->findings[index].kind != finding.kind ||
          !ga_arch_list_equals(&audit->findings[index].archs, &finding.archs) ||
          !ga_string_equals(audit->findings[index].reason, finding.reason)))
    index++;
  if (index == audit->finding_count)
    GA_ARRAY_APPEND(audit->findings, audit->finding_count, finding);
  ga_string_list *names = &audit->findings[index].names;
  const char *name = format_group_name(target, group);
  if (!names->count || !ga_string_equals(names->items[names->count - 1], name))
    ga_string_list_append(names, name);
}

static const char *get_arch_list_property(const ga_cmake_target *target) {
  return ga_get_field(target->properties, GA_ARCHITECTURES_PROPERTY);
}

static void set_arch_list_property(ga_audit *audit, ga_cmake_target *target, const char *value) {
  ga_set_property(&audit->project, target, NULL, GA_ARCHITECTURES_PROPERTY, value);
  ga_read_compile_commands(&audit->project, target);
}

/* True if find_package or gpuarch_intersect produced the CUDA_ARCHITECTURES of `target`. */
static bool has_gpuarch_list(const ga_audit *audit, const ga_cmake_target *target) {
  return ga_has_record(audit->project.invocation, "selected", get_arch_list_property(target));
}

/* Returns `archs` restricted by the LTO, PTX and cubin properties of `target`. Sets `*reason` if
 * the result differs from `archs`. */
static ga_arch_list constrain_archs_by_properties(const ga_cmake_target *target,
                                                  const ga_arch_list *archs, const char **reason) {
  ga_arch_list allowed = {0};
  for (int i = 0; i < archs->count; i++) {
    ga_arch arch = archs->items[i];
    /* Under LTO, CMake generates machine code for -virtual entries too. */
    if (!arch.variant && ga_arch_list_get_kinds(archs, arch.cc, 'f') && ga_uses_lto(target)) {
      *reason = "under link-time optimisation, nvcc refuses a plain target beside its f target";
      arch.variant = 'f';
    }
    ga_arch_list_add(&allowed, arch.cc, arch.variant, arch.code_kinds);
  }
  if (allowed.count > 1 && ga_emits_ptx_file(target)) {
    *reason = "nvcc writes a PTX file for only one target";
    ga_arch_list_sort(&allowed);
    allowed.count = 1;
    allowed.items->code_kinds = GA_REAL_AND_VIRTUAL;
  }
  if (allowed.count && ga_emits_cubin_file(target) &&
      (allowed.count > 1 || allowed.items->code_kinds != GA_REAL)) {
    *reason = "a cubin file has machine code for only one target";
    ga_arch_list_sort(&allowed);
    allowed.count = 1;
    allowed.items->code_kinds = GA_REAL;
  }
  return allowed;
}

/* Adjusts an architecture list that GPUArch supplied if it conflicts with the properties of
 * `target`. Returns true if the list changed. */
static bool adjust_injected_arch_list(ga_audit *audit, ga_cmake_target *target) {
  for (int i = 0; i < target->group_count; i++)
    if (target->groups[i].has_arch_flags)
      return false;
  const char *reason = NULL;
  ga_arch_list allowed = constrain_archs_by_properties(target, &target->groups->archs, &reason);
  if (!reason || !(target->state->fits_project_lists || has_gpuarch_list(audit, target)))
    return false;
  set_arch_list_property(audit, target, ga_arch_list_format(&allowed));
  add_finding(audit, target, target->groups,
              (ga_finding){.kind = GA_FINDING_ADJUSTED, .reason = reason});
  return true;
}

static bool check_group_compiles(ga_audit *audit, const ga_cmake_target *target,
                                 const ga_file_group *group) {
  const ga_directory_state *state = target->state;
  ga_finding finding = {.kind = GA_FINDING_CANNOT_COMPILE};
  ga_arch_list allowed = constrain_archs_by_properties(target, &group->archs, &finding.reason);
  const char *rejection = NULL;
  int pair = ga_find_family_conflict(&allowed);
  if (pair)
    rejection = ga_format_string("nvcc refuses machine code for both %d and %df", pair, pair);
  for (int i = allowed.count - 1; i >= 0; i--)
    if (!ga_arch_list_get_kinds(&state->fitting->rules->supported_archs, allowed.items[i].cc,
                                allowed.items[i].variant))
      rejection = ga_format_string("CUDA %s has no target %s", state->cuda_version,
                                   ga_format_arch_name(allowed.items[i]));
  if (!rejection && !finding.reason)
    return true;
  finding.reason = rejection ? rejection : finding.reason;
  finding.suggested_list = rejection ? state->archs : ga_arch_list_format(&allowed);
  add_finding(audit, target, group, finding);
  return false;
}

static bool lacks_archs(const ga_directory_state *state, const ga_file_group *group) {
  return !group->archs.count && !group->is_unreadable && state->fitting->selected_archs.count &&
         ga_is_cmake_true(state->cmake_value);
}

static void add_arch_flags_to_sources(ga_audit *audit, ga_cmake_target *target,
                                      ga_file_group group) {
  ga_string_buffer flags = {0};
  ga_find_arch_format(target->state->clang ? "clang" : "nvcc")
      ->write(&target->state->fitting->selected_archs, &flags);
  for (int i = 0; i < group.source_count; i++) {
    const char *existing = ga_get_field(group.sources[i], "COMPILE_FLAGS");
    ga_set_property(
        &audit->project, target, group.sources[i], "COMPILE_FLAGS",
        ga_format_string("%s %s", ga_buffer_get_string(&flags), existing ? existing : ""));
  }
  ga_read_compile_commands(&audit->project, target);
}

/* Applies the selected architecture list to the files that would use nvcc's default architecture.
 * Files with explicit architecture flags may not compile for that list, so CUDA_ARCHITECTURES
 * changes only if no file has such flags. */
static void apply_arch_list_if_missing(ga_audit *audit, ga_cmake_target *target) {
  const ga_directory_state *state = target->state;
  if (!target->directory || !(state->user_specified || state->fits_project_lists))
    return;
  for (int i = target->group_count - 1; i >= 0; i--) {
    const ga_file_group *group = i < target->group_count ? &target->groups[i] : NULL;
    if (!group || !lacks_archs(state, group) || group->has_conditional_flags)
      continue;
    if (target->group_count > 1 && !group->configuration && group->source_count)
      add_arch_flags_to_sources(audit, target, *group);
    else
      set_arch_list_property(audit, target, state->cmake_value);
  }
}

/* True if the target inherited a CMAKE_CUDA_ARCHITECTURES that GPUArch did not set. */
static bool has_overridden_arch_list(const ga_audit *audit, const ga_cmake_target *target) {
  const char *property = get_arch_list_property(target);
  return target->directory && !target->state->autofill &&
         (ga_string_equals(property, ga_get_field(target->directory, GA_CMAKE_ARCHITECTURES)) ||
          ga_string_equals(property, target->state->previous_list)) &&
         !has_gpuarch_list(audit, target);
}

/* Reports an inherited architecture list that has worse code for a GPU than the selected one, and
 * overrides it if the user specified the request. Returns true if it added a finding. */
static bool check_overridden_arch_list(ga_audit *audit, ga_cmake_target *target) {
  const ga_directory_state *state = target->state;
  ga_arch_list built;
  for (int i = 0; i < target->group_count && has_overridden_arch_list(audit, target); i++) {
    const ga_file_group *group = &target->groups[i];
    if (!group->archs.count || !ga_find_degraded_gpu(state, &group->archs, false))
      continue;
    /* An architecture list with only PTX or a and f variants is assumed to be for specialized
     * kernels if other files cover the GPUs. */
    bool is_general = ga_has_baseline_machine_code(&group->archs);
    if (!is_general && !ga_find_uncovered_gpu(audit, state, false, &built))
      continue;
    ga_finding finding = {.kind = GA_FINDING_REPLACED, .reason = get_arch_list_property(target)};
    if (state->user_specified && is_general) {
      finding.kind = GA_FINDING_OVERRIDDEN;
      set_arch_list_property(audit, target, state->cmake_value);
    }
    for (int j = 0; j < target->group_count; j++)
      if (finding.kind == GA_FINDING_OVERRIDDEN ||
          ga_find_degraded_gpu(state, &target->groups[j].archs, false))
        add_finding(audit, target, &target->groups[j], finding);
    return true;
  }
  return false;
}

/* Autofill may add or retain PTX entries, so under autofill only machine code is compared. */
static bool matches_selected_list(const ga_directory_state *state, const ga_file_group *group) {
  if (!state->fits_project_lists)
    return ga_arch_list_equals(&group->archs, &state->fitting->selected_archs);
  ga_arch_list compiled = ga_get_compiled_archs(&group->archs);
  ga_arch_list numbers = ga_arch_list_get_capabilities(&compiled);
  ga_arch_list expected = ga_arch_list_get_capabilities(&state->fitting->selected_archs);
  return ga_arch_list_equals(&numbers, &expected);
}

static bool is_autofill_result(const ga_cmake_target *target, const ga_file_group *group) {
  return target->archs_before_fitting.count ||
         (target->has_supplied_list && !group->has_arch_flags);
}

static void evaluate_file_group(ga_audit *audit, const ga_cmake_target *target,
                                const ga_file_group *group) {
  const ga_directory_state *state = target->state;
  ga_finding finding = {.kind = GA_FINDING_PROJECT_LIST};
  if (lacks_archs(state, group))
    finding.kind = group->has_conditional_flags ? GA_FINDING_CONDITIONAL : GA_FINDING_NO_LIST;
  else if (state->fits_project_lists && state->narrow &&
           ga_has_baseline_machine_code(&group->archs) &&
           ga_find_degraded_gpu(state, &group->archs, true))
    finding.kind = GA_FINDING_UNSUPPORTED;
  else if (group->is_unreadable)
    finding.reason = ", and flags that GPUArch cannot read";
  else if (group->has_conditional_flags)
    finding.reason = ", and flags under a condition that GPUArch cannot evaluate";
  else if (!group->archs.count || is_autofill_result(target, group) ||
           matches_selected_list(state, group))
    return;
  add_finding(audit, target, group, finding);
}

static void evaluate_cmake_target(ga_audit *audit, ga_cmake_target *target) {
  apply_arch_list_if_missing(audit, target);
  bool is_reported = check_overridden_arch_list(audit, target);
  if (adjust_injected_arch_list(audit, target))
    return;
  for (int i = 0; i < target->group_count; i++)
    if (check_group_compiles(audit, target, &target->groups[i]) && !is_reported)
      evaluate_file_group(audit, target, &target->groups[i]);
}

static void evaluate_out_of_scope_cmake_target(ga_audit *audit, const ga_cmake_target *target) {
  const ga_directory_state *announcing = audit->project.first_state;
  for (int i = 0; i < target->group_count && announcing; i++)
    if (!ga_arch_list_equals(&target->groups[i].archs, &announcing->fitting->selected_archs))
      add_finding(audit, target, &target->groups[i], (ga_finding){.kind = GA_FINDING_OUTSIDE});
}

void ga_run_audit_step(ga_invocation *invocation) {
  ga_audit audit = {.project = ga_load_project(invocation)};
  ga_project *project = &audit.project;
  ga_build_link_graphs(project);
  ga_fit_project_properties(project);
  bool is_provisional = ga_withhold_list_if_needed(project);
  bool compiles_cuda = false;
  for (int i = 0; i < project->target_count; i++) {
    ga_read_compile_commands(project, &project->targets[i]);
    compiles_cuda |= project->targets[i].group_count > 0;
  }
  ga_reconcile_cached_arch_list(invocation);
  if (compiles_cuda)
    ga_report_deferred_messages(invocation);
  ga_check_hooks(project);

  ga_update_built_archs(&audit);
  for (int i = 0; i < project->target_count; i++) {
    ga_cmake_target *target = &project->targets[i];
    if (!target->state)
      evaluate_out_of_scope_cmake_target(&audit, target);
    else if (target->group_count)
      evaluate_cmake_target(&audit, target);
  }
  ga_update_built_archs(&audit); /* The corrections above have changed compile commands. */
  ga_emit_target_properties(project);
  if (is_provisional)
    return;
  ga_report_audit(&audit);
  if (invocation->state.fits_project_lists)
    ga_update_derived_values(project);
  if (invocation->state.autofill && ga_is_cmake_true(invocation->state.cmake_value))
    ga_propagate_autofill(project);
}
