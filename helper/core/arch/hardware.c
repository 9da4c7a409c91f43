/* Lookups in the chip tables. */
#include "arch.h"

const ga_chip *ga_find_chip(int cc) {
  for (int i = 0; i < ga_chip_count; i++)
    if (ga_chips[i].cc == (cc == 21 ? 20 : cc)) /* Compute capability 2.1 uses the sm_20 row. */
      return &ga_chips[i];
  return NULL;
}

bool ga_is_tegra(int cc) {
  const ga_chip *chip = ga_find_chip(cc);
  return chip && chip->is_tegra;
}

int ga_get_canonical_cc(int cc) {
  const ga_chip *chip = ga_find_chip(cc);
  return chip && chip->renamed_cc ? chip->renamed_cc : cc;
}

int ga_get_first_cuda_version(int cc) {
  for (int i = 0; i < ga_chip_count; i++)
    if (cc && ga_chips[i].renamed_cc == cc)
      return ga_chips[i].first_cuda;
  const ga_chip *chip = ga_find_chip(cc);
  return chip ? chip->first_cuda : 0;
}

int ga_get_last_cuda_version(int cc) {
  const ga_chip *chip = ga_find_chip(ga_get_canonical_cc(cc));
  return chip ? chip->last_cuda : 0;
}

const char *ga_check_driver_gpu_support(int driver_cuda, int cc) {
  const ga_chip *chip = ga_find_chip(cc);
  if (driver_cuda < ga_get_first_cuda_version(cc))
    return ga_format_string("this GPU needs %s or newer",
                            ga_format_driver_version(ga_get_first_cuda_version(cc)));
  if (chip && chip->last_driver_cuda && driver_cuda > chip->last_driver_cuda)
    return ga_format_string("support for this GPU ended with %s",
                            ga_format_driver_version(chip->last_driver_cuda));
  return NULL;
}

int ga_get_pci_capability(int device_id) {
  for (int i = 0; i < ga_pci_range_count; i++)
    if (device_id >= ga_pci_ranges[i].first_device_id &&
        device_id <= ga_pci_ranges[i].last_device_id)
      return ga_pci_ranges[i].cc;
  return 0;
}

int ga_get_tegra_capability(const char *compatible, const char **name) {
  for (int i = 0; i < ga_tegra_chip_count; i++)
    if (strstr(compatible, ga_tegra_chips[i].compatible)) {
      *name = ga_tegra_chips[i].name;
      return ga_tegra_chips[i].cc;
    }
  return 0;
}
