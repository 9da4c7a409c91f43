/* Finds the requirement of a package that installs another package or one of NVIDIA's libraries. */
#include "package_metadata.h"

/* Returns the lowercase project name, with '-' for each equivalent separator. */
static char *normalize_project_name(const char *requirement) {
  char *name = ga_string_to_lower(requirement);
  name[strcspn(name, " [(<>=!~@")] = '\0';
  for (char *separator = name; (separator = strpbrk(separator, "_."));)
    *separator = '-';
  return name;
}

const char *ga_find_requirement(const ga_package *package, const char *name) {
  char *expected_name = normalize_project_name(name);
  const char *match = nullptr;
  for (int i = 0; i < package->requirements.count && !match; i++) {
    char *required_name = normalize_project_name(package->requirements.items[i]);
    if (ga_string_equals(required_name, expected_name))
      match = package->requirements.items[i];
    ga_pool_free(required_name);
  }
  ga_pool_free(expected_name);
  return match;
}

/* Returns the component that a project is named after: "cublas" for nvidia-cublas-cu12 and for
 * libcublas, and "runtime" for nvidia-cuda-runtime. */
static const char *get_project_component(const char *requirement) {
  static const char *const prefixes[] = {"nvidia-", "cuda-", "lib"};
  char *name = normalize_project_name(requirement);
  for (int i = 0; i < GA_ARRAY_LENGTH(prefixes); i++)
    if (ga_strip_prefix(name, prefixes[i]))
      name += strlen(prefixes[i]);
  name[strcspn(name, "-")] = '\0';
  return name;
}

static bool is_stem_listed(const char *stems, const char *stem) {
  ga_string_list prefixes = ga_split_string(stems, " ");
  for (int i = 0; i < prefixes.count; i++)
    if (ga_strip_prefix(stem, prefixes.items[i]))
      return true;
  return false;
}

const char *ga_find_supplying_requirement(const ga_package *package, const char *file_name,
                                          bool *is_direct) {
  /* Maps each component to the additional library stems that it installs. */
  static const struct {
    const char *components, *stems;
  } indirect_suppliers[] = {
      {"runtime", "cudart"},
      {"cusolver", "cublas cusparse nvjitlink"},
      {"cusparse cufft", "nvjitlink"},
      {"cudnn", "cublas"},
      {"cublas", "nvrtc"},
      {"tensorrt", "nvinfer nvonnxparser"},
      {"torch pytorch", "cublas cudart cudnn cufft cufile cupti curand cusolver cusparse nccl "
                        "nvjitlink nvrtc nvshmem"},
      {"toolkit cudatoolkit libraries", "cublas cudart cufft cufile cupti curand cusolver cusparse "
                                        "npp nvfatbin nvjitlink nvjpeg nvrtc nvvm"},
  };
  ga_vendor_library vendor = ga_classify_vendor_library(ga_get_base_name(file_name));
  const char *match = nullptr;
  for (int i = 0; vendor.kind && i < package->requirements.count; i++) {
    const char *component = get_project_component(package->requirements.items[i]);
    if ((*is_direct = strlen(component) >= 3 && ga_strip_prefix(vendor.stem, component)))
      return package->requirements.items[i];
    for (int j = 0; j < GA_ARRAY_LENGTH(indirect_suppliers); j++)
      if (ga_has_token(indirect_suppliers[j].components, component) &&
          is_stem_listed(indirect_suppliers[j].stems, vendor.stem))
        match = package->requirements.items[i];
  }
  *is_direct = false;
  return match;
}
