/* Slurm does not report compute capabilities, so the GPU model is inferred from the generic
 * resource (GRES) type or the node features. */
#include "scheduler.h"

#include <stdlib.h>

enum {
  SINFO_COLUMN_PARTITION,
  SINFO_COLUMN_NODES,
  SINFO_COLUMN_GRES,
  SINFO_COLUMN_FEATURES,
  SINFO_COLUMN_COUNT
};
enum { MAX_UNKNOWN_GRES_TYPES = 64 };

/* Returns the next token of `*text`, terminated in place at `separator`, and advances `*text`.
 * Commas in parentheses do not separate tokens: "gpu:2(S:0,2),gpu:t4:1". */
static char *consume_sinfo_token(char **text, char separator) {
  char *start = *text;
  int depth = 0;
  for (char *cursor = start; cursor && *cursor; cursor++) {
    depth += (*cursor == '(') - (*cursor == ')');
    if (*cursor == separator && (depth <= 0 || separator != ',')) {
      *cursor = '\0';
      *text = cursor + 1;
      return start;
    }
  }
  *text = NULL;
  return start;
}

/* Returns the type in gpu[:type][:no_consume]:count[(sockets)], "" if it has no type, or NULL if
 * `gres` is not a GPU or its count is 0. */
static const char *parse_gres_gpu_type(char *gres) {
  gres[strcspn(gres, "(")] = '\0';
  if (!ga_has_token("gpu gres/gpu", consume_sinfo_token(&gres, ':')))
    return NULL;
  const char *type = "";
  while (gres) {
    const char *part = consume_sinfo_token(&gres, ':');
    if (!gres && ga_string_equals(part, "0"))
      return NULL;
    if ((gres || ga_parse_integer(part) < 0) && !ga_string_equals(part, "no_consume"))
      type = part;
  }
  return type;
}

/* Slurm node features are free-form. Returns true if `feature` more likely denotes a rack, a server
 * or software than a GPU. */
static bool is_ambiguous_feature(const char *feature, const char *features) {
  char *lower = ga_string_to_lower(feature);
  bool is_ambiguous = ga_has_token(ga_ambiguous_features, lower);
  if (ga_string_equals(lower, "ampere")) /* Ampere is also a CPU vendor. */
    is_ambiguous = strstr(ga_string_to_lower(features), "altra") ||
                   strstr(ga_string_to_lower(features), "ampereone");
  ga_pool_free(lower);
  return is_ambiguous;
}

/* Splits `features`, and clears all compute capability features except the highest, because some
 * sites also list every lower compute capability: sm_52,sm_70,sm_80. */
static ga_string_list drop_lower_capability_features(const char *features) {
  ga_string_list names = ga_split_string(features, ",");
  int highest = 0;
  for (int i = 0; i < names.count; i++)
    if (ga_parse_capability_feature(names.items[i]) > highest)
      highest = ga_parse_capability_feature(names.items[i]);
  for (int i = 0; i < names.count && highest; i++)
    if (ga_parse_capability_feature(names.items[i]) % highest)
      names.items[i] = "";
  return names;
}

/* Adds the GPUs named in `features`. Returns true if they include at least `unknown_type_count`
 * models that are not in `gres_gpus`, and a MIG-capable GPU if `has_mig_instances`. A generation
 * name is ignored if a product of that generation is listed: "ampere,a100" is an A100. */
static bool add_gpus_from_features(ga_cluster_inventory *inventory, const char *features,
                                   const ga_arch_list *gres_gpus, int unknown_type_count,
                                   bool has_mig_instances) {
  ga_string_list names = unknown_type_count > 1 ? ga_split_string(features, ",")
                                                : drop_lower_capability_features(features);
  ga_arch_list exact_gpus = {0};
  int model_count = 0;
  for (int ambiguous_pass = 0; ambiguous_pass <= 1; ambiguous_pass++)
    for (int i = 0; i < names.count; i++) {
      const ga_arch_list *gpus = ga_cluster_lookup_gpus(inventory, names.items[i]);
      bool is_covered = false;
      bool is_new = false;
      for (int j = 0; j < gpus->count; j++) {
        is_covered |= ga_arch_list_get_kinds(&exact_gpus, gpus->items[j].cc, 0) != 0;
        is_new |= !ga_arch_list_get_kinds(gres_gpus, gpus->items[j].cc, 0);
      }
      if (!gpus->count || (gpus->count > 1) != ambiguous_pass || is_covered ||
          (is_ambiguous_feature(names.items[i], features) &&
           !ga_is_alias(inventory->grammar, names.items[i])))
        continue;
      if (!ambiguous_pass)
        ga_arch_list_merge(&exact_gpus, gpus);
      ga_cluster_add_gpus(inventory, gpus, names.items[i]);
      model_count += is_new;
      has_mig_instances &= !ga_has_mig_capable_gpu(gpus);
    }
  ga_pool_free(exact_gpus.items);
  ga_pool_free((void *)names.items);
  return model_count >= unknown_type_count && !has_mig_instances;
}

static bool has_non_nvidia_gpu_feature(const char *features) {
  for (ga_string_list names = ga_split_string(features, ","); names.count; names.count--)
    if (ga_is_non_nvidia_gpu_name(*names.items++))
      return true;
  return false;
}

static bool add_gpus_from_alias(ga_cluster_inventory *inventory, const char *name) {
  bool is_alias = ga_is_alias(inventory->grammar, name);
  if (is_alias)
    ga_cluster_add_gpus(inventory, ga_cluster_lookup_gpus(inventory, name), name);
  return is_alias;
}

static ga_string_list *build_node_alias_table(const ga_request_grammar *grammar) {
  ga_string_list *table = ga_pool_alloc(sizeof *table);
  for (int i = 0; i < grammar->alias_names.count; i++) {
    int first = table->count;
    ga_expand_hostlist(grammar->alias_names.items[i], table);
    for (; first < table->count; first++)
      table->items[first] =
          ga_format_string("%s|%s", table->items[first], grammar->alias_names.items[i]);
  }
  ga_string_list_sort(table);
  return table;
}

static int compare_node_alias_prefix(const void *prefix, const void *entry) {
  return strncmp(prefix, *(const char *const *)entry, strlen(prefix));
}

/* Returns true if every node in `hostlist` has an alias. Compares expanded names, because sinfo and
 * the aliases may use different ranges. */
static bool add_gpus_from_node_aliases(ga_cluster_inventory *inventory, const char *hostlist) {
  if (!inventory->aliased_nodes)
    inventory->aliased_nodes = build_node_alias_table(inventory->grammar);
  const ga_string_list *table = inventory->aliased_nodes;
  ga_string_list nodes = {0};
  bool all_found =
      table->count && ga_expand_hostlist(ga_string_to_lower(hostlist), &nodes) && nodes.count;
  for (int i = 0; i < nodes.count; i++) {
    const char *prefix = ga_format_string("%s|", nodes.items[i]);
    const char **entry =
        (const char **)bsearch(prefix, (const void *)table->items, (size_t)table->count,
                               sizeof *entry, compare_node_alias_prefix);
    all_found &= entry != NULL;
    while (entry && entry > table->items && ga_strip_prefix(entry[-1], prefix))
      entry--;
    for (; entry && entry < table->items + table->count && ga_strip_prefix(*entry, prefix); entry++)
      add_gpus_from_alias(inventory, ga_strip_prefix(*entry, prefix));
  }
  return all_found;
}

/* Infers the GPU from the partition `name` ("gpu_h100") or one of its tokens ("gpu-a100-long"). */
static bool add_gpus_from_partition(ga_cluster_inventory *inventory, const char *name,
                                    const ga_arch_list *gres_gpus, int unknown_type_count,
                                    bool has_mig_instances) {
  if (add_gpus_from_alias(inventory, name))
    return true;
  ga_string_list tokens =
      ga_split_string(name, ga_cluster_lookup_gpus(inventory, name)->count ? "" : "_-.");
  for (int i = 0; i < tokens.count; i++)
    if (ga_parse_integer(tokens.items[i]) >= 0 && !strstr(ga_string_to_lower(name), "gpu"))
      tokens.items[i] = ""; /* The token is not a GPU model, such as 1080 in "batch_1080". */
  return add_gpus_from_features(inventory, ga_string_list_join(&tokens, ","), gres_gpus,
                                unknown_type_count, has_mig_instances);
}

static bool has_slurm_feature(const char *features, const char *tokens) {
  for (ga_string_list names = ga_split_string(ga_string_to_lower(features), ","); names.count;
       names.count--)
    if (ga_has_token(tokens, *names.items++))
      return true;
  return false;
}

static void record_gpu_without_gres(ga_cluster_inventory *inventory,
                                    char *const column[SINFO_COLUMN_COUNT]) {
  for (ga_string_list names = ga_split_string(column[SINFO_COLUMN_FEATURES], ","); names.count;
       names.count--, names.items++)
    if (ga_cluster_lookup_gpus(inventory, *names.items)->count &&
        !is_ambiguous_feature(*names.items, column[SINFO_COLUMN_FEATURES]))
      inventory->nodes_without_gres =
          ga_format_string("%s (%s)", column[SINFO_COLUMN_NODES], *names.items);
}

typedef enum {
  SINFO_IDENTIFIED,
  SINFO_IDENTIFIED_BY_PARTITION,
  SINFO_UNIDENTIFIED
} sinfo_row_status;

static sinfo_row_status parse_sinfo_row(char *const column[SINFO_COLUMN_COUNT],
                                        ga_cluster_inventory *inventory) {
  ga_arch_list gres_gpus = {0};
  ga_string_list unknown_types = {0};
  bool has_mig_instances = false;
  for (char *rest = ga_copy_substring(column[SINFO_COLUMN_GRES], strlen(column[SINFO_COLUMN_GRES]));
       rest;) {
    const char *type = parse_gres_gpu_type(consume_sinfo_token(&rest, ','));
    if (!type || ga_is_non_nvidia_gpu_name(type))
      continue;
    const ga_arch_list *gpus = ga_cluster_lookup_gpus(inventory, type);
    ga_cluster_add_gpus(inventory, gpus, type);
    ga_arch_list_merge(&gres_gpus, gpus);
    /* A MIG profile without a model (1g.10gb) may belong to a GPU in `gres_gpus`. Any other unknown
     * type is an additional GPU model. */
    if (!gpus->count && ga_is_digit(*type) && strstr(type, "g."))
      has_mig_instances = true;
    else if (!gpus->count && unknown_types.count < MAX_UNKNOWN_GRES_TYPES)
      ga_string_list_append_unique(&unknown_types, type);
  }
  /* If Slurm does not manage GPUs as GRES, the feature "gpu", "gpus" or "nvidia" indicates that the
   * node has a GPU. */
  if (!strstr(column[SINFO_COLUMN_GRES], "gpu") &&
      has_slurm_feature(column[SINFO_COLUMN_FEATURES], "gpu gpus nvidia"))
    ga_string_list_append(&unknown_types, "");
  else if (!strstr(column[SINFO_COLUMN_GRES], "gpu") && !inventory->nodes_without_gres)
    record_gpu_without_gres(inventory, column);

  /* A non-NVIDIA model name identifies only an untyped GRES, not a GRES with an unknown type. */
  bool is_untyped = !has_mig_instances && unknown_types.count == 1 && !*unknown_types.items[0];
  sinfo_row_status row_status = SINFO_UNIDENTIFIED;
  if ((!has_mig_instances && !unknown_types.count) ||
      add_gpus_from_node_aliases(inventory, column[SINFO_COLUMN_NODES]) ||
      add_gpus_from_features(inventory, column[SINFO_COLUMN_FEATURES], &gres_gpus,
                             unknown_types.count, has_mig_instances) ||
      (is_untyped && has_non_nvidia_gpu_feature(column[SINFO_COLUMN_FEATURES])))
    row_status = SINFO_IDENTIFIED;
  /* The partition name has the lowest priority, because a partition may contain several models. */
  else if (add_gpus_from_partition(inventory, column[SINFO_COLUMN_PARTITION], &gres_gpus,
                                   unknown_types.count, has_mig_instances) ||
           (is_untyped && has_non_nvidia_gpu_feature(column[SINFO_COLUMN_PARTITION])))
    row_status = SINFO_IDENTIFIED_BY_PARTITION;
  ga_pool_free(gres_gpus.items);
  ga_pool_free((void *)unknown_types.items);
  return row_status;
}

static int compare_node_names(const void *name, const void *entry) {
  return strcmp(name, *(const char *const *)entry);
}

static bool is_hostlist_subset(const char *hostlist, const ga_string_list *sorted_nodes) {
  ga_string_list nodes = {0};
  bool all_found = sorted_nodes->count && ga_expand_hostlist(hostlist, &nodes) &&
                   !ga_string_equals(hostlist, "(null)");
  for (int i = 0; i < nodes.count && all_found; i++)
    all_found =
        bsearch(nodes.items[i], (const void *)sorted_nodes->items, (size_t)sorted_nodes->count,
                sizeof *sorted_nodes->items, compare_node_names);
  return all_found;
}

void ga_parse_sinfo(const char *text, ga_cluster_inventory *inventory, ga_string_list *partitions) {
  /* Nodes identified by a partition name; they may also be listed in other partitions. */
  ga_string_list identified_nodes = {0};
  ga_string_map unidentified_rows = {0};
  for (char *rest = ga_copy_substring(text, strlen(text)); rest;) {
    char *line = consume_sinfo_token(&rest, '\n');
    char *column[SINFO_COLUMN_COUNT];
    line[strcspn(line, "\r")] = '\0';
    for (int i = 0; i < SINFO_COLUMN_COUNT; i++)
      column[i] = consume_sinfo_token(&line, '|');
    if (!column[SINFO_COLUMN_FEATURES])
      continue; /* Skip a line that is not a data row, such as a site banner. */
    ga_string_list_append(partitions, column[SINFO_COLUMN_PARTITION]);
    sinfo_row_status row_status = parse_sinfo_row(column, inventory);
    if (row_status == SINFO_IDENTIFIED_BY_PARTITION)
      ga_expand_hostlist(column[SINFO_COLUMN_NODES], &identified_nodes);
    if (row_status != SINFO_UNIDENTIFIED)
      continue;
    ga_string_list_append(&unidentified_rows.keys, column[SINFO_COLUMN_NODES]);
    ga_string_list_append(
        &unidentified_rows.values,
        ga_format_string("%s (partition %s): GRES %s, features %s", column[SINFO_COLUMN_NODES],
                         column[SINFO_COLUMN_PARTITION], column[SINFO_COLUMN_GRES],
                         column[SINFO_COLUMN_FEATURES]));
  }
  ga_string_list_sort(&identified_nodes);
  for (int i = 0; i < unidentified_rows.keys.count; i++)
    if (!is_hostlist_subset(unidentified_rows.keys.items[i], &identified_nodes))
      ga_string_list_append(&inventory->unidentified_nodes, unidentified_rows.values.items[i]);
}

bool ga_query_slurm(ga_context *context, ga_cluster_inventory *inventory) {
  const ga_string_list *entries = &inventory->request->clusters;
  ga_string_list requested_partitions = {0};
  for (int i = 0; i < entries->count; i++)
    if (ga_strip_prefix(entries->items[i], "slurm:"))
      ga_string_list_append(&requested_partitions, ga_strip_prefix(entries->items[i], "slurm:"));
  /* Unlike -O, --format does not truncate fields. Without -N, sinfo merges identical nodes into one
   * row. */
  ga_string_list command = ga_split_string("sinfo --noheader --format=%R|%N|%G|%f", " ");
  if (ga_string_list_find(entries, "slurm") < 0)
    ga_string_list_append(
        &command,
        ga_format_string("--partition=%s", ga_string_list_join(&requested_partitions, ",")));
  else if (ga_get_env(context, "SINFO_PARTITION"))
    ga_log_message(context, GA_LOG_WARNING,
                   "SINFO_PARTITION is set, so only its partitions are served.");
  const char *response = ga_run_scheduler_client(context, "slurm", &command);
  if (!response)
    return false;
  ga_string_list listed_partitions = {0};
  ga_parse_sinfo(response, inventory, &listed_partitions);
  for (int i = 0; i < requested_partitions.count; i++)
    if (ga_string_list_find(&listed_partitions, requested_partitions.items[i]) < 0) {
      ga_report_error(context, GA_EXIT_FAILURE, "Slurm has no partition %s.",
                      ga_quote_string(requested_partitions.items[i]));
      return ga_add_hint(context, "`sinfo --summarize` lists them.");
    }
  return true;
}
