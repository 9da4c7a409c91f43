#include "scheduler.h"

enum { MAX_REPORTED_NODES = 20 };

#define ALIAS_HINT "Name the GPU of a type, feature, partition or node in GPUARCH_ALIASES"

static const char *format_unidentified_nodes(const char *scheduler,
                                             const ga_cluster_inventory *inventory) {
  int count = inventory->unidentified_nodes.count;
  ga_string_buffer nodes = {0};
  for (int i = 0; i < count && i < MAX_REPORTED_NODES; i++)
    ga_buffer_append(&nodes, "\n  %s",
                     ga_escape_unprintable(inventory->unidentified_nodes.items[i]));
  if (count > MAX_REPORTED_NODES)
    ga_buffer_append(&nodes, "\n  and %d more", count - MAX_REPORTED_NODES);
  return count ? ga_format_string("%s does not report which GPUs these nodes have:%s", scheduler,
                                  nodes.bytes)
               : NULL;
}

static bool validate_cluster_inventory(ga_context *context, const char *scheduler,
                                       ga_cluster_inventory *inventory) {
  if (inventory->unidentified_nodes.count) {
    ga_report_error(context, GA_EXIT_FAILURE, "%s",
                    format_unidentified_nodes(scheduler, inventory));
    return ga_add_hint(context, ALIAS_HINT " (%s), or name the GPUs.",
                       ga_format_setting_usage(context, GA_SET_ALIASES, "NAME=A100"));
  }
  if (inventory->nodes_without_gres) {
    ga_log_message(context, GA_LOG_WARNING,
                   "%s has a GPU among its features, but no GRES for it, so it is not served.",
                   ga_escape_unprintable(inventory->nodes_without_gres));
    ga_add_hint(context, "If it has that GPU, name the GPU too.");
  }
  if (inventory->has_gpus)
    return true;
  ga_report_error(context, GA_EXIT_FAILURE, "%s lists no node with NVIDIA GPUs.", scheduler);
  return ga_add_hint(context, "Name the GPUs instead: %s",
                     ga_format_setting_usage(context, GA_SET_ARCHITECTURES, "A100;H100"));
}

const char *ga_import_sinfo_output(const char *text, ga_request_grammar *grammar,
                                   ga_cluster_inventory *inventory) {
  ga_parse_sinfo(text, inventory, &(ga_string_list){0});
  if (inventory->unidentified_nodes.count)
    grammar->hint = ALIAS_HINT ", or save the nodes' features too: " GA_SINFO_COMMAND;
  return format_unidentified_nodes("Slurm", inventory);
}

bool ga_query_clusters(ga_context *context, const ga_request_grammar *grammar,
                       ga_request *request) {
  ga_cluster_inventory slurm = {.grammar = grammar, .request = request};
  ga_cluster_inventory condor = slurm;
  bool is_condor_requested = ga_string_list_find(&request->clusters, "condor") >= 0;
  bool is_slurm_requested = request->clusters.count > is_condor_requested;
  return (!is_slurm_requested || (ga_query_slurm(context, &slurm) &&
                                  validate_cluster_inventory(context, "Slurm", &slurm))) &&
         (!is_condor_requested || (ga_query_condor(context, &condor) &&
                                   validate_cluster_inventory(context, "HTCondor", &condor)));
}
