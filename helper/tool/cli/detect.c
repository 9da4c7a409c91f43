#include "cli.h"

static const char *find_toolkit_root_silently(ga_probe_context *prober) {
  /* An invalid toolkit setting must not fail GPU detection. */
  ga_context silent_context = *prober->context;
  ga_toolkit toolkit = {0};
  silent_context.diagnostics = nullptr;
  silent_context.diagnostic_count = 0;
  silent_context.env_dependencies = (ga_string_list){0};
  ga_toolkit_find(&silent_context, "", &toolkit);
  prober->find_toolkit_root = nullptr;
  return prober->known_toolkit_root = toolkit.root;
}

bool ga_detect_machine(ga_context *context, ga_detection_result *machine) {
  ga_probe_context prober = {context, find_toolkit_root_silently, nullptr};
  return ga_detect_gpus(&prober, machine);
}

static void print_machine_json(const ga_detection_result *machine) {
  printf("{\n  \"source\": %s,\n  \"gpus\": [",
         ga_encode_json_string(machine->gpus.count ? machine->source : nullptr));
  for (int i = 0; i < machine->gpus.count; i++)
    printf("%s\n    {\"index\": %d, \"name\": %s, \"capability\": \"%s\"}", i ? "," : "", i,
           ga_encode_json_string(machine->gpus.items[i].name),
           ga_format_capability(machine->gpus.items[i].cc));
  printf("\n  ],\n  \"probes\": [");
  for (int i = 0; i < machine->probe_result_count; i++) {
    const ga_probe_result *probe_result = &machine->probe_results[i];
    printf("%s\n    {\"name\": \"%s\", \"outcome\": \"%s\", \"detail\": %s}", i ? "," : "",
           probe_result->name, ga_get_outcome_name(probe_result->outcome),
           ga_encode_json_string(probe_result->detail));
  }
  printf("\n  ]\n}\n");
}

static void print_machine_text(const ga_detection_result *machine) {
  for (int i = 0; i < machine->gpus.count; i++)
    printf("GPU %d: %s (%s)\n", i, ga_escape_unprintable(machine->gpus.items[i].name),
           ga_format_capability(machine->gpus.items[i].cc));
  puts(machine->gpus.count ? "" : "No GPU is usable.\n");
  ga_string_list cells = {0};
  for (int i = 0; i < machine->probe_result_count; i++) {
    ga_string_list_append(&cells, machine->probe_results[i].name);
    ga_string_list_append(&cells, ga_get_outcome_name(machine->probe_results[i].outcome));
    ga_string_list_append(&cells, ga_escape_unprintable(machine->probe_results[i].detail));
  }
  ga_print_table(&cells, 3);
}

void ga_handle_detect_command(ga_context *context, const ga_cli_arguments *arguments) {
  ga_detection_result machine = {0};
  if (!ga_detect_machine(context, &machine))
    return;
  (ga_string_map_get(&arguments->options, "--json") ? print_machine_json
                                                    : print_machine_text)(&machine);
  context->exit_status = machine.gpus.count ? GA_EXIT_SUCCESS : GA_EXIT_FAILURE;
}
