#include "../core/probe/probe.h"

#include <stdio.h>

typedef struct {
  gpuarch_needs needs;
  gpuarch_machine *machine;
  gpuarch_status status;
} query_state;

static void execute_runtime_query(void *argument) {
  query_state *state = (query_state *)argument;
  ga_probe_result *probe_result = (ga_probe_result *)ga_pool_alloc(sizeof *probe_result);
  state->status = ga_check_cuda_usable(&state->needs, probe_result);
  gpuarch_machine *machine = state->machine;
  if (!machine)
    return;
  if (probe_result->gpus.count > GPUARCH_MAX_GPUS)
    probe_result->gpus.count = GPUARCH_MAX_GPUS;
  snprintf(machine->reason, sizeof machine->reason, "%s", probe_result->detail);
  machine->driver_version = probe_result->driver_cuda;
  /* Skip the index of an unresponsive GPU, so that indices match CUDA's device ordinals. */
  for (int i = 0; i < probe_result->gpus.count && machine->gpu_count < GPUARCH_MAX_GPUS;) {
    int index = machine->gpu_count++;
    if (probe_result->is_unresponsive[index])
      continue;
    if (i == ga_find_best_gpu(&probe_result->gpus))
      machine->best = index;
    machine->gpus[index].capability = probe_result->gpus.items[i].cc;
    snprintf(machine->gpus[index].name, sizeof machine->gpus[index].name, "%s",
             probe_result->gpus.items[i++].name);
  }
}

#if defined(__GNUC__) && !defined(__clang__) && !defined(__cplusplus)
__attribute__((externally_visible)) /* Export gpuarch_query despite -fwhole-program. */
#endif
#ifdef __ELF__
__attribute__((weak)) /* several static libraries in one executable may define gpuarch_query */
#endif
gpuarch_status gpuarch_query(const gpuarch_needs *needs, gpuarch_machine *machine) {
  query_state state = {{0, 0, 0}, machine, GPUARCH_OUT_OF_MEMORY};
  if (needs)
    state.needs = *needs;
  if (machine) {
    memset(machine, 0, sizeof *machine);
    machine->best = -1;
    snprintf(machine->reason, sizeof machine->reason, "out of memory");
  }
  /* Serialize queries: a child forked while another thread holds the dynamic loader's lock can
   * deadlock. */
  ga_set_global_lock(true);
  bool finished = ga_pool_run(execute_runtime_query, &state);
  ga_set_global_lock(false);
  return finished ? state.status : GPUARCH_OUT_OF_MEMORY;
}
