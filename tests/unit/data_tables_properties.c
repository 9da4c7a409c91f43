/* Checks the consistency of the data tables, and that random non-GPU strings never parse as GPUs.
 */
#include "../../helper/core/scheduler/scheduler.h"

#include <stdio.h>

static uint64_t seed = 2027;
static int failures;

static int generate_integer_below(int count) {
  seed = (seed * 48271) % 2147483647;
  return (int)(seed % (uint64_t)count);
}

static const char *choose_token(const char *tokens) {
  ga_string_list list = ga_split_string(tokens, " ");
  return list.items[generate_integer_below(list.count)];
}

static void expect_true(bool condition, const char *message, const char *input) {
  if (!condition && failures++ < 20)
    printf("%s: %s\n", input, message);
}

static bool is_release(int cuda) {
  return !cuda || cuda < ga_releases[0].cuda_version ||
         ga_find_cuda_release(cuda)->cuda_version == cuda;
}

static void check_releases(void) {
  for (const ga_release *r = ga_releases; r < ga_releases + ga_release_count; r++) {
    const char *name = ga_format_cuda_version(r->cuda_version);
    ga_arch_list targets = ga_get_cuda_archs(r->cuda_version);
    expect_true(r == ga_releases || (r[-1].cuda_version < r->cuda_version &&
                                     r[-1].driver_branch < r->driver_branch &&
                                     r[-1].ptx_version <= r->ptx_version &&
                                     r[-1].cxx_standard % 98 <= r->cxx_standard),
                "is out of order", name);
    expect_true(ga_arch_list_get_kinds(&targets, r->default_cc, 0), "lacks its default target",
                name);
    expect_true(ga_get_driver_cuda_version(ga_format_string(
                    "%d.10.02", ga_get_driver_branch(r->cuda_version))) == r->cuda_version,
                "is not the CUDA version of its own driver", name);
  }
}

static bool has_product(int cc) {
  for (int i = 0; i < ga_product_count; i++)
    if (ga_products[i].cc == cc)
      return true;
  return false;
}

static void check_chips(void) {
  for (const ga_chip *c = ga_chips; c < ga_chips + ga_chip_count; c++) {
    const char *name = ga_format_capability(c->cc);
    expect_true(c == ga_chips || c[-1].cc < c->cc, "is out of order", name);
    expect_true(is_release(c->first_cuda) && is_release(c->last_cuda) &&
                    is_release(c->first_specific_cuda) && is_release(c->first_family_cuda) &&
                    is_release(c->last_driver_cuda),
                "names a CUDA version that releases.c lacks", name);
    expect_true(!c->last_driver_cuda ||
                    (c->last_cuda && ga_can_driver_run_runtime(c->last_driver_cuda, c->last_cuda)),
                "has a last driver that cannot run its last toolkit", name);
    expect_true(!c->renamed_cc || ga_find_chip(c->renamed_cc),
                "is renamed to a capability with no row", name);
    /* No product is known for compute capability 8.8. */
    expect_true(has_product(ga_get_canonical_cc(c->cc)) || c->cc < 20 || c->cc == 88,
                "has no product", name);
  }
  for (const ga_pci_range *r = ga_pci_ranges; r < ga_pci_ranges + ga_pci_range_count; r++)
    expect_true(ga_find_chip(r->cc) && r->first_device_id <= r->last_device_id &&
                    ga_get_pci_capability(r->first_device_id) == r->cc &&
                    ga_get_pci_capability(r->last_device_id) == r->cc,
                "is a PCI range with no chip row, or overlaps another range",
                ga_format_string("%x", r->first_device_id));
  for (const ga_tegra_chip *t = ga_tegra_chips; t < ga_tegra_chips + ga_tegra_chip_count; t++) {
    ga_arch_list gpus = {0};
    expect_true(ga_is_tegra(t->cc) && ga_parse_gpu_name(t->name, &gpus) &&
                    gpus.items[0].cc == t->cc,
                "does not parse as its Tegra capability", t->name);
  }
}

static void check_product_and_instance_names(void) {
  for (const ga_product_row *row = ga_products; row < ga_products + ga_product_count; row++)
    for (ga_string_list names = ga_split_string(row->names, " "); names.count;
         names.count--, names.items++) {
      ga_arch_list gpus = {0};
      expect_true(ga_find_chip(row->cc) && ga_parse_gpu_name(*names.items, &gpus) &&
                      ga_arch_list_get_kinds(&gpus, row->cc, 0),
                  "does not parse as its row's capability", *names.items);
    }
  for (const ga_cloud_instance_row *row = ga_cloud_instances;
       row < ga_cloud_instances + ga_cloud_instance_count; row++)
    for (ga_string_list types = ga_split_string(row->types, " "); types.count;
         types.count--, types.items++) {
      char *type = ga_format_string("%s", *types.items);
      for (char *c = type; *c; c++)
        *c = (char)(*c == '#' ? '8' : *c == '*' ? 'z' : *c);
      ga_arch_list gpus = {0};
      expect_true(ga_string_equals(ga_find_instance_product(type), row->product) &&
                      ga_parse_gpu_name(type, &gpus) && gpus.count == 1,
                  "does not parse as one GPU, or is shadowed by another row", type);
    }
}

static void check_third_party_arch_tables(void) {
  const char *const lists[] = {ga_kokkos_archs, ga_torch_archs, ga_spack_archs};
  for (int i = 0; i < GA_ARRAY_LENGTH(lists); i++)
    for (ga_string_list tokens = ga_split_string(lists[i], " "); tokens.count;
         tokens.count--, tokens.items++) {
      ga_arch target = {0};
      const ga_chip *chip = ga_parse_arch(*tokens.items, &target) ? ga_find_chip(target.cc) : NULL;
      expect_true(chip && (target.variant != 'a' || chip->first_specific_cuda) &&
                      (target.variant != 'f' || chip->first_family_cuda),
                  "is in a tool's architecture list, but not in the chip table", *tokens.items);
    }
}

/* Returns a random number as a string. Half of the results are real GPU model or driver version
 * numbers, which are the most likely to be misparsed as GPUs. */
static const char *generate_model_like_number(void) {
  return generate_integer_below(2)
             ? ga_format_string("%d",
                                generate_integer_below(generate_integer_below(2) ? 100 : 9000))
             : choose_token(
                   "450 470 550 560 570 580 590 750 1030 1060 1080 2050 2080 3060 4090 5080");
}

static const char *generate_version(void) {
  return ga_format_string(
      "%s%s.%d%s",
      generate_integer_below(2) ? "" : choose_token("v V r cuda cuda- gcc/ nvidia- driver_ el"),
      generate_model_like_number(), generate_integer_below(130),
      generate_integer_below(2) ? "" : ga_format_string(".%02d", generate_integer_below(20)));
}

static const char *generate_size(void) {
  return ga_format_string(
      "%s%s%s%s",
      generate_integer_below(2) ? "" : choose_token("mem mem_ ram ssd- scratch_ vram gpu_"),
      generate_model_like_number(), generate_integer_below(3) ? "" : choose_token("_ -"),
      choose_token("G g GB gb GiB M MB MiB T TB k K MHz W p core cores"));
}

static const char *generate_feature(void) {
  static const char common[] =
      "k8s k3s avx avx2 avx512 sse4 ib hdr hdr100 edr ndr200 opa eth 10g 25gbe 100gbe nvme ssd "
      "bigmem intel amd arm a64fx x86_64 aarch64 ppc64le rome milan genoa zen3 skylake icelake "
      "epyc7742 e5-2680v4 xeon6248 gold6148 x5650 power9 p9 grace rhel8 el9 rocky9 gpu nvidia cuda "
      "nvlink mig pcie sxm4 hbm r640 r750 c6420 c4140 xe9680 dl380 gen10 g9 sr650 x86 m4 m620 t550 "
      "k1 l2 spark nano rack1 r1080 e1080 m5.large c5n.18xlarge t3.micro t4g.small m6i m6g.large "
      "a1.large n2-standard-8 c2-standard-60 h3-standard-88 standard_d4s_v3 mi250 max1550 gaudi2";
  return choose_token(common);
}

static void check_non_gpu_strings(void) {
  for (int i = 0; i < 4000; i++) {
    const char *text = i % 2 ? generate_version() : generate_size();
    expect_true(!ga_parse_gpu_name(text, &(ga_arch_list){0}), "parses as a GPU", text);
  }
  for (int i = 0; i < 1000; i++) {
    ga_string_buffer features = {0};
    for (int count = 1 + generate_integer_below(6); count; count--)
      ga_buffer_append_item(&features, ",", "%s",
                            generate_integer_below(4)   ? generate_feature()
                            : generate_integer_below(2) ? generate_size()
                                                        : generate_version());
    ga_request request = {0};
    ga_request_grammar grammar = {0};
    ga_cluster_inventory inventory = {.grammar = &grammar, .request = &request};
    ga_parse_sinfo(ga_format_string("batch|n1|gpu:2|%s", features.bytes), &inventory,
                   &(ga_string_list){0});
    expect_true(!request.requirement_count, "has a feature that parses as a GPU", features.bytes);
  }
}

static void check_all(void *unused) {
  (void)unused;
  check_releases();
  check_chips();
  check_product_and_instance_names();
  check_third_party_arch_tables();
  check_non_gpu_strings();
}

int main(void) {
  return !ga_pool_run(check_all, NULL) || failures;
}
