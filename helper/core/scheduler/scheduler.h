/* Queries a cluster scheduler for the GPUs of its nodes. */
#ifndef GA_SCHEDULER_H
#define GA_SCHEDULER_H

#include "../context.h"

#define GA_SINFO_COMMAND "sinfo -o '%R|%N|%G|%f'"

typedef struct {
  const ga_request_grammar *grammar;
  ga_request *request; /* receives the GPU requirements */
  bool has_gpus;
  ga_string_list unidentified_nodes; /* descriptions of nodes with unidentified GPUs */
  const char *nodes_without_gres;    /* nodes with a GPU feature but no GPU GRES, or NULL */
  struct ga_gpu_name_cache_entry *name_cache; /* memoizes ga_cluster_lookup_gpus */
  ga_string_list *aliased_nodes;              /* sorted "NODE|ALIAS" strings */
} ga_cluster_inventory;

/* cluster_query.c: adds the GPUs of the "slurm" and "condor" entries to `request`. */
bool ga_query_clusters(ga_context *context, const ga_request_grammar *grammar, ga_request *request);
/* Adds the GPUs in `text`, the output of GA_SINFO_COMMAND. Returns an error message, or NULL. */
const char *ga_import_sinfo_output(const char *text, ga_request_grammar *grammar,
                                   ga_cluster_inventory *inventory);

/* client.c: runs `command` for the request entry `entry`. Returns its standard output, or NULL
 * after reporting an error. */
const char *ga_run_scheduler_client(ga_context *context, const char *entry,
                                    ga_string_list *command);

/* cluster_inventory.c: returns the GPUs that match `name`, a GRES type, feature or device name. The
 * list is empty if `name` is unknown. */
const ga_arch_list *ga_cluster_lookup_gpus(ga_cluster_inventory *inventory, const char *name);
/* Returns the compute capability in a node feature such as sm_80, cc8.0 or GPU_CC:8.6, or 0 for any
 * other `name`. */
int ga_parse_capability_feature(const char *name);
bool ga_is_non_nvidia_gpu_name(const char *name);
void ga_cluster_add_gpus(ga_cluster_inventory *inventory, const ga_arch_list *gpus,
                         const char *name);

/* hostlist.c: returns false if `hostlist` is malformed or exceeds the node count or name length
 * limit. */
bool ga_expand_hostlist(const char *hostlist, ga_string_list *nodes);

/* slurm.c, condor.c */
bool ga_query_slurm(ga_context *context, ga_cluster_inventory *inventory);
bool ga_query_condor(ga_context *context, ga_cluster_inventory *inventory);
void ga_parse_sinfo(const char *text, ga_cluster_inventory *inventory, ga_string_list *partitions);
void ga_parse_condor(const char *text, ga_cluster_inventory *inventory);

#endif
