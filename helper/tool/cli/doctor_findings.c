/* Collects and prints the findings of `gpuarch doctor`. */
#include "doctor.h"

static const char *const severity_names[] = {"ok", "note", "problem"};

void ga_add_finding(ga_doctor *doctor, const char *topic, ga_severity severity, const char *text,
                    const char *fix) {
  ga_doctor_finding finding = {topic, severity, text, fix};
  GA_ARRAY_APPEND(doctor->findings, doctor->finding_count, finding);
}

bool ga_has_problem_finding(const ga_doctor *doctor) {
  for (int i = 0; i < doctor->finding_count; i++)
    if (doctor->findings[i].severity == GA_SEVERITY_PROBLEM)
      return true;
  return false;
}

void ga_print_findings(const ga_doctor *doctor) {
  static const ga_color severity_colors[] = {GA_COLOR_GREEN, GA_COLOR_YELLOW, GA_COLOR_RED};
  for (int i = 0; i < doctor->finding_count; i++) {
    const ga_doctor_finding *finding = &doctor->findings[i];
    printf("%s %-14s %s\n",
           ga_colorize_text(ga_format_string("%-7s", severity_names[finding->severity]),
                            severity_colors[finding->severity]),
           finding->topic, ga_indent_lines(finding->text, ga_format_string("%23s", "")));
    if (finding->fix)
      printf("%23sfix: %s\n", "", ga_indent_lines(finding->fix, ga_format_string("%28s", "")));
  }
}

static const char *encode_json_cuda_version(int version) {
  return ga_encode_json_string(version ? ga_format_cuda_version(version) : nullptr);
}

void ga_print_findings_as_json(const ga_doctor *doctor) {
  printf("{\n  \"findings\": [");
  for (int i = 0; i < doctor->finding_count; i++) {
    const ga_doctor_finding *finding = &doctor->findings[i];
    printf("%s\n    {\"topic\": \"%s\", \"status\": \"%s\", \"text\": %s, \"fix\": %s}",
           i ? "," : "", finding->topic, severity_names[finding->severity],
           ga_encode_json_string(finding->text), ga_encode_json_string(finding->fix));
  }
  printf("\n  ],\n  \"pairs\": [");
  for (int i = 0; i < doctor->pair_count; i++) {
    const ga_doctor_pair *pair = &doctor->pairs[i];
    printf("%s\n    {\"cuda_version\": %s, \"cuda_toolkit_root_dir\": %s, \"host_compiler\": %s, "
           "\"selected\": %s}",
           i ? "," : "", encode_json_cuda_version(pair->toolkit.version),
           ga_encode_json_string(pair->toolkit.root),
           ga_encode_json_string(pair->host.error ? nullptr : pair->host.compiler.path),
           pair->is_selected ? "true" : "false");
  }
  printf("\n  ],\n  \"cuda_range\": {\"min\": %s, \"max\": %s}\n}\n",
         encode_json_cuda_version(doctor->min_cuda), encode_json_cuda_version(doctor->max_cuda));
}
