/* Prints the release table's data for the CUDA version in argv[1]. Exits with status 1 if the table
 * has no row for that version. */
#include "../../helper/core/arch/arch.h"

#include <stdio.h>

static void print_release(void *argument) {
  int *cuda = argument;
  const ga_release *release = ga_find_cuda_release(*cuda);
  printf("ptx %d.%d\ndefault %d\nc++ %d\n", release->ptx_version / 10, release->ptx_version % 10,
         release->default_cc, release->cxx_standard);
  ga_arch_list targets = ga_get_cuda_archs(*cuda);
  for (int i = 0; i < targets.count; i++)
    puts(ga_format_arch_name(targets.items[i]));
}

int main(int argc, char **argv) {
  int cuda = argc == 2 ? ga_parse_cuda_version(argv[1]) : 0;
  if (ga_find_cuda_release(cuda)->cuda_version == cuda)
    return !ga_pool_run(print_release, &cuda);
  fputs("helper/core/data/releases.c has no row for this version.\n", stderr);
  return 1;
}
