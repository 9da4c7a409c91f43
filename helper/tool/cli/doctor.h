/* State shared by the parts of `gpuarch doctor`. */
#ifndef GA_DOCTOR_H
#define GA_DOCTOR_H

#include "cli.h"

typedef enum : unsigned char { GA_SEVERITY_OK, GA_SEVERITY_NOTE, GA_SEVERITY_PROBLEM } ga_severity;

typedef struct {
  const char *topic;
  ga_severity severity;
  const char *text, *fix;
} ga_doctor_finding;

typedef struct {
  ga_toolkit toolkit;
  ga_host_selection host;
  bool is_selected;
} ga_doctor_pair;

typedef struct {
  ga_context *context;
  ga_doctor_finding *findings;
  int finding_count;
  ga_gpu_list pci_gpus;
  ga_detection_result machine;
  ga_probe_result driver;
  const char *kernel_driver_version;
  bool is_wsl;
  ga_doctor_pair *pairs;
  int pair_count;
  int min_cuda, max_cuda; /* Range of CUDA versions that the GPUs and driver support; 0 if none. */
} ga_doctor;

/* doctor_findings.c */
void ga_add_finding(ga_doctor *doctor, const char *topic, ga_severity severity, const char *text,
                    const char *fix);
bool ga_has_problem_finding(const ga_doctor *doctor);
void ga_print_findings(const ga_doctor *doctor);
void ga_print_findings_as_json(const ga_doctor *doctor);

void ga_diagnose_machine(ga_doctor *doctor);   /* doctor_machine.c */
void ga_diagnose_toolchain(ga_doctor *doctor); /* doctor_toolchain.c */

#endif
