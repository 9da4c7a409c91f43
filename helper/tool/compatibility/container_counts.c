/* Counts the containers of one binary by their compatibility with one GPU. */
#include "container_counts.h"

/* If the device link produced no code for the GPU, the driver links the relocatable inputs. */
static ga_entry_selection evaluate_runtime_link(ga_evaluation evaluation) {
  const ga_binary *binary = &evaluation.checked_binary->binary;
  ga_entry_selection linked = {.fit = GA_JIT};
  for (int i = 0; i < binary->group_count; i++) {
    if (binary->groups[i].role != GA_ROLE_RELOCATABLE)
      continue;
    ga_entry_selection input = ga_select_best_entry(evaluation, &binary->groups[i], false);
    /* The driver's linker rejects machine code from a newer toolkit, as its compiler rejects
     * PTX. */
    if (input.fit == GA_NATIVE)
      input.entry.ptx_cuda_version = binary->min_toolkit_version;
    if (!input.fit ||
        (evaluation.driver_cuda && input.entry.ptx_cuda_version > evaluation.driver_cuda))
      return (ga_entry_selection){GA_INCOMPATIBLE, input.entry};
    if (!linked.entry.target.cc || input.entry.ptx_cuda_version > linked.entry.ptx_cuda_version)
      linked.entry = input.entry;
  }
  return linked;
}

/* The device-linked machine code that runs on the GPU. */
typedef struct {
  ga_arch_list targets;
  /* True if a linked image has code for an architecture that no link input has. The inputs were
   * then pruned after the device link, as TensorFlow's are. */
  bool has_pruned_inputs;
} linked_images;

/* nvlink omits an input that has no code for the link's compute capability `cc`, and only prints a
 * warning. */
static bool can_link_input(ga_evaluation evaluation, const ga_container_group *input, int cc) {
  return ga_select_best_entry((ga_evaluation){evaluation.checked_binary, cc, 0}, input, true).fit;
}

static linked_images find_linked_images(ga_evaluation evaluation) {
  const ga_binary *binary = &evaluation.checked_binary->binary;
  linked_images images = {0};
  for (int i = 0; i < binary->group_count; i++) {
    const ga_container_group *output = &binary->groups[i];
    if (output->role != GA_ROLE_DEVICE_LINKED)
      continue;
    ga_entry_selection selection = ga_select_best_entry(evaluation, output, false);
    int cc = selection.entry.target.cc;
    if (selection.fit != GA_NATIVE || ga_arch_list_get_kinds(&images.targets, cc, 0))
      continue;
    ga_arch_list_add(&images.targets, cc, 0, GA_REAL);
    bool has_input = false;
    for (int j = 0; j < binary->group_count; j++)
      has_input |= binary->groups[j].role == GA_ROLE_RELOCATABLE && binary->groups[j].has_code &&
                   can_link_input(evaluation, &binary->groups[j], cc);
    images.has_pruned_inputs |= output->has_code && !selection.entry.is_empty && !has_input;
  }
  return images;
}

static bool is_input_in_images(ga_evaluation evaluation, const ga_container_group *input,
                               const linked_images *images) {
  for (int i = 0; i < images->targets.count; i++)
    if (images->has_pruned_inputs || ga_is_emptied_group(input) ||
        can_link_input(evaluation, input, images->targets.items[i].cc))
      return true;
  return false;
}

static void add_kernels_to_list(ga_evaluation evaluation, const ga_container_group *group,
                                ga_container_counts *counts, ga_string_list *kernels) {
  counts->has_unnamed_kernels |= group->fully_listed_count < group->container_count;
  if (!evaluation.checked_binary->vendor)
    ga_string_list_extend(kernels, group->kernel_names);
}

static void add_optional_group(ga_evaluation evaluation, const ga_container_group *group,
                               ga_entry_selection selection, ga_container_counts *counts) {
  counts->optional_count += group->container_count;
  int driver_cuda = ga_get_entry_driver_cuda_version(evaluation, selection.entry);
  if (driver_cuda > counts->optional_driver_cuda)
    counts->optional_driver_cuda = driver_cuda;
  for (int i = 0; i < group->entry_count; i++)
    ga_arch_list_add(&counts->optional_targets, group->entries[i].target.cc,
                     group->entries[i].target.variant, GA_REAL_AND_VIRTUAL);
  add_kernels_to_list(evaluation, group, counts, &counts->optional_kernels);
}

static void add_group_to_counts(ga_evaluation evaluation, const ga_container_group *group,
                                ga_entry_selection selection, ga_container_counts *counts) {
  counts->count_by_fit[selection.fit] += group->container_count;
  counts->fatbin_count += group->is_standalone ? 0 : group->container_count;
  counts->runnable_fatbin_count +=
      group->is_standalone || !selection.fit ? 0 : group->container_count;
  counts->uses_zstd[selection.fit] |= selection.entry.is_zstd;
  if (!counts->example_entry[selection.fit].target.cc)
    counts->example_entry[selection.fit] = selection.entry;
  if (ga_get_entry_driver_cuda_version(evaluation, selection.entry) >
      counts->driver_cuda[selection.fit])
    counts->driver_cuda[selection.fit] =
        ga_get_entry_driver_cuda_version(evaluation, selection.entry);
  if (selection.fit)
    return;
  counts->has_unknown_entries |= group->has_unknown_entry;
  add_kernels_to_list(evaluation, group, counts, &counts->failing_kernels);
}

/* NVIDIA's libraries intentionally contain single-GPU containers and load only the compatible ones,
 * so only the containers with the best ga_compatibility are counted. */
static ga_compatibility find_static_library_compatibility(ga_evaluation evaluation) {
  const ga_binary *binary = &evaluation.checked_binary->binary;
  ga_compatibility best_fit = GA_INCOMPATIBLE;
  for (int i = 0; i < binary->group_count; i++)
    if (binary->groups[i].role == GA_ROLE_NVIDIA_LIBRARY && binary->groups[i].has_code) {
      ga_compatibility fit = ga_select_best_entry(evaluation, &binary->groups[i], false).fit;
      best_fit = fit > best_fit ? fit : best_fit;
    }
  return best_fit;
}

static ga_container_counts count_binary_groups(ga_evaluation evaluation) {
  const ga_binary *binary = &evaluation.checked_binary->binary;
  bool can_relink = ga_has_container_role(binary, GA_ROLE_DEVICE_LINKED) &&
                    ga_has_container_role(binary, GA_ROLE_RELOCATABLE);
  linked_images images = can_relink ? find_linked_images(evaluation) : (linked_images){0};
  ga_compatibility static_library_fit = find_static_library_compatibility(evaluation);
  ga_container_counts counts = {0};
  for (int i = 0; i < binary->group_count && evaluation.checked_binary->has_code; i++) {
    const ga_container_group *group = &binary->groups[i];
    bool is_link_output = can_relink && group->role == GA_ROLE_DEVICE_LINKED;
    bool is_link_input = can_relink && group->role == GA_ROLE_RELOCATABLE;
    if (!is_link_output && !group->has_code)
      continue;
    ga_evaluation any_driver = {evaluation.checked_binary, evaluation.gpu, 0};
    ga_entry_selection selection = ga_select_best_entry(is_link_input ? any_driver : evaluation,
                                                        group, group->role == GA_ROLE_RELOCATABLE);
    if (is_link_input && (images.targets.count ? is_input_in_images(evaluation, group, &images)
                                               : selection.fit != GA_INCOMPATIBLE))
      continue; /* a usable input is counted through the link's output */
    if (group->role == GA_ROLE_NVIDIA_LIBRARY && selection.fit < static_library_fit)
      continue;
    bool is_omitted_input = is_link_input && selection.fit;
    if (is_omitted_input)
      counts.incomplete_link_cc = images.targets.items[0].cc;
    if (is_link_output && !selection.fit) {
      ga_entry_selection runtime_link = evaluate_runtime_link(evaluation);
      selection = runtime_link.fit || !selection.entry.target.cc ? runtime_link : selection;
    } else if (!group->has_code || is_omitted_input) {
      selection = (ga_entry_selection){0}; /* linked for an architecture its inputs lack */
    }
    if (!selection.fit && !is_omitted_input && group->has_code &&
        ga_is_optional_group(evaluation, group))
      add_optional_group(evaluation, group, selection, &counts);
    else
      add_group_to_counts(evaluation, group, selection, &counts);
  }
  ga_pool_free(images.targets.items);
  return counts;
}

/* Clears the counts below the best compatibility level, because NVIDIA's libraries load only their
 * compatible containers. */
static void retain_most_compatible_counts(ga_container_counts *counts) {
  int best = counts->count_by_fit[GA_NATIVE] ? GA_NATIVE
             : counts->count_by_fit[GA_JIT]  ? GA_JIT
                                             : GA_INCOMPATIBLE;
  for (int fit = GA_INCOMPATIBLE; fit < best; fit++) {
    counts->count_by_fit[fit] = counts->driver_cuda[fit] = 0;
    counts->uses_zstd[fit] = false;
  }
}

/* True for a GA_VENDOR_NEW_GPUS library, such as cuSPARSELt, that has newer targets but no machine
 * code for evaluation.gpu. The library does not support that GPU, even if a container has PTX for
 * nvcc's default target. */
static bool is_gpu_below_native_targets(ga_evaluation evaluation,
                                        const ga_container_counts *counts) {
  const ga_binary *binary = &evaluation.checked_binary->binary;
  if (evaluation.checked_binary->vendor != GA_VENDOR_NEW_GPUS || counts->count_by_fit[GA_NATIVE])
    return false;
  for (int i = 0; i < binary->group_count; i++)
    for (int j = 0; j < binary->groups[i].entry_count; j++)
      if (binary->groups[i].entries[j].target.cc > evaluation.gpu)
        return true;
  return false;
}

ga_container_counts ga_count_containers(ga_evaluation evaluation) {
  ga_container_counts counts = count_binary_groups(evaluation);
  if (is_gpu_below_native_targets(evaluation, &counts))
    return (ga_container_counts){
        .count_by_fit = {counts.count_by_fit[GA_INCOMPATIBLE] + counts.count_by_fit[GA_JIT]},
        .fatbin_count = counts.fatbin_count};
  if (counts.fatbin_count &&
      !counts.runnable_fatbin_count) { /* standalone images alone do not suffice */
    counts.count_by_fit[GA_INCOMPATIBLE] +=
        counts.count_by_fit[GA_JIT] + counts.count_by_fit[GA_NATIVE];
    counts.count_by_fit[GA_JIT] = counts.count_by_fit[GA_NATIVE] = 0;
  }
  if (evaluation.checked_binary->vendor)
    retain_most_compatible_counts(&counts);
  return counts;
}
