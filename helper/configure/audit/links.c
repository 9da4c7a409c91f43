/* Follows link edges, to find the usage requirements that reach a CMake target. */
#include "project.h"

typedef struct {
  ga_linked_libraries interface_links;
  bool contributes; /* The usage requirements contain architecture flags or .cu files. */
  int last_search;  /* `search_count` of the last search that visited this node */
} link_node;

struct ga_link_graph {
  link_node *nodes; /* one per CMake target; NULL if no node has `contributes` set */
  int search_count;
};

static const ga_cmake_target *resolve_library(const ga_project *project, const char *name) {
  const ga_cmake_target *library = ga_find_cmake_target(project, name);
  const char *aliased = library ? ga_get_field(library->properties, "ALIASED_TARGET") : NULL;
  const ga_cmake_target *original = aliased ? ga_find_cmake_target(project, aliased) : NULL;
  return original ? original : library;
}

static ga_linked_libraries parse_links(const ga_project *project, const char *text,
                                       int configuration_index) {
  ga_expression_scope scope = {.configuration = project->configurations.items[configuration_index]};
  ga_string_list certain = ga_split_string(ga_evaluate_expressions(text, scope), ";");
  scope.includes_conditional = true;
  ga_string_list possible = ga_split_string(ga_evaluate_expressions(text, scope), ";");
  ga_linked_libraries links = {0};
  for (int i = 0; i < possible.count; i++) {
    ga_linked_library link = {resolve_library(project, possible.items[i]),
                              certain.count < possible.count &&
                                  ga_string_list_find(&certain, possible.items[i]) < 0};
    if (link.library)
      GA_ARRAY_APPEND(links.items, links.count, link);
  }
  return links;
}

static bool has_cuda_usage_requirements(const ga_project *project, const ga_cmake_target *library) {
  bool is_fitting = project->first_state && project->first_state->fits_project_lists;
  const char *options = ga_get_field(library->properties, "INTERFACE_COMPILE_OPTIONS");
  return ga_may_contain_arch_flags(options) || (is_fitting && ga_read_flag_features(options)) ||
         ga_find_after(ga_get_field(library->properties, "INTERFACE_SOURCES"), ".cu");
}

void ga_build_link_graphs(ga_project *project) {
  project->link_graphs =
      ga_pool_alloc((size_t)project->configurations.count * sizeof *project->link_graphs);
  bool any_contributes = false;
  for (int i = 0; i < project->linkable_count; i++)
    any_contributes |= has_cuda_usage_requirements(project, &project->targets[i]);
  for (int index = 0; index < project->configurations.count && any_contributes; index++) {
    link_node *nodes = ga_pool_alloc((size_t)project->linkable_count * sizeof *nodes);
    for (int i = 0; i < project->linkable_count; i++) {
      const char *links = ga_get_field(project->targets[i].properties, "INTERFACE_LINK_LIBRARIES");
      nodes[i].interface_links = parse_links(project, links, index);
      nodes[i].contributes = has_cuda_usage_requirements(project, &project->targets[i]);
    }
    project->link_graphs[index].nodes = nodes;
  }
}

/* Visits `links` depth first, the order in which CMake appends usage requirements. */
static void visit_links(const ga_project *project, struct ga_link_graph *graph,
                        ga_linked_libraries links, bool follows_conditional,
                        ga_linked_libraries *found) {
  for (int i = 0; i < links.count; i++) {
    link_node *node = &graph->nodes[links.items[i].library - project->targets];
    if (node->last_search == graph->search_count ||
        (links.items[i].is_conditional && !follows_conditional))
      continue;
    node->last_search = graph->search_count;
    if (node->contributes)
      GA_ARRAY_APPEND(found->items, found->count, links.items[i]);
    visit_links(project, graph, node->interface_links, follows_conditional, found);
  }
}

ga_linked_libraries ga_find_contributing_libraries(const ga_project *project,
                                                   const ga_cmake_target *target,
                                                   int configuration_index) {
  struct ga_link_graph *graph = &project->link_graphs[configuration_index];
  ga_linked_libraries possible = {0};
  ga_linked_libraries certain = {0};
  if (!graph->nodes)
    return possible;
  ga_linked_libraries links =
      parse_links(project, ga_get_field(target->properties, "LINK_LIBRARIES"), configuration_index);
  graph->search_count++;
  visit_links(project, graph, links, true, &possible);
  graph->search_count++;
  visit_links(project, graph, links, false, &certain);
  for (int i = 0; i < possible.count; i++)
    possible.items[i].is_conditional =
        graph->nodes[possible.items[i].library - project->targets].last_search !=
        graph->search_count;
  return possible;
}
