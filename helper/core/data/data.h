/* Data tables of NVIDIA chips, products and CUDA releases. A new GPU or release needs only new
 * rows. A compute capability (cc) is encoded as 86 for 8.6, and a CUDA version as 12040 for 12.4.
 * Token lists are separated by single spaces, for ga_has_token. */
#ifndef GA_DATA_H
#define GA_DATA_H

#include "../util/util.h"

/* chips.c */
typedef struct {
  int cc;
  const char *generation;
  /* Range of CUDA versions that support the chip; last_cuda is 0 if it is still supported. */
  int first_cuda, last_cuda;
  /* First CUDA versions with the chip's architecture-specific ("a") and family-specific ("f")
   * variants, or 0. */
  int first_specific_cuda, first_family_cuda;
  int last_driver_cuda; /* CUDA version of the last driver that supports the chip, or 0 */
  int renamed_cc;       /* compute capability in later CUDA versions, or 0 */
  bool is_tegra, has_mig;
} ga_chip;

typedef struct {
  int first_device_id, last_device_id, cc;
} ga_pci_range;

typedef struct {
  const char *compatible, *name; /* device tree "compatible" string, and chip display name */
  int cc;
} ga_tegra_chip;

extern const ga_chip ga_chips[];
extern const ga_pci_range ga_pci_ranges[];
extern const ga_tegra_chip ga_tegra_chips[];
extern const int ga_chip_count, ga_pci_range_count, ga_tegra_chip_count;

/* releases.c */
typedef struct {
  int cuda_version;
  int driver_branch; /* branch of the driver bundled with the release */
  int ptx_version;   /* PTX ISA version, encoded as 84 for 8.4 */
  int cxx_standard;  /* newest supported C++ standard */
  int default_cc;    /* compute capability that nvcc compiles for by default */
} ga_release;

extern const ga_release ga_releases[];
extern const int ga_release_count;

/* Minimum CUDA version of the driver for each feature. */
enum {
  GA_MIN_CUDA_FOR_ZSTD = 12040, /* fatbin entries compressed with zstd */
  /* Running machine code for compute capability 8.0 or 8.6 on Jetson Orin; the toolkit must also
   * have this CUDA version. */
  GA_MIN_CUDA_FOR_ORIN_COMPATIBILITY = 13020,
  /* Fatbins built with `nvcc --concat`; assumed to equal the first nvcc version with that
   * option. */
  GA_MIN_CUDA_FOR_CONCAT = 13040
};

/* products.c, which documents each of the following tables. */
typedef struct {
  int cc;
  const char *names;
} ga_product_row;

extern const ga_product_row ga_products[];
extern const int ga_product_count;
extern const char ga_marketing_tokens[], ga_numbered_tokens[], ga_attached_tokens[],
    ga_model_suffixes[], ga_gpu_labels[], ga_ambiguous_features[], ga_other_vendor_prefixes[],
    ga_other_vendor_brands[];

/* cloud_instances.c */
typedef struct {
  const char *product, *types;
} ga_cloud_instance_row;

extern const ga_cloud_instance_row ga_cloud_instances[];
extern const int ga_cloud_instance_count;

/* nvcc_options.c */
enum {
  GA_OPTION_TAKES_VALUE = 1,
  GA_OPTION_FORWARDS_VALUE = 2, /* The option's value contains another program's options. */
  GA_OPTION_NAMES_ARCHS = 4,
  GA_OPTION_SINGLE_ARCH = 8,  /* The output file holds code for one architecture. */
  GA_OPTION_DEVICE_LINK = 16, /* The command is a device link, or compiles an input of one. */
  GA_OPTION_QUERY = 32,       /* nvcc prints information and exits. */
  GA_OPTION_CLANG = 64        /* The option is Clang's, not nvcc's. */
};

typedef struct {
  const char *name, *aliases;
  int properties;
} ga_nvcc_option;

extern const ga_nvcc_option ga_nvcc_options[];
extern const int ga_nvcc_option_count;

/* tool_archs.c: architectures, such as 90 and 90a, that other tools accept or default to. */
extern const char ga_kokkos_archs[], ga_torch_archs[], ga_spack_archs[], ga_clang_default_archs[];

#endif
