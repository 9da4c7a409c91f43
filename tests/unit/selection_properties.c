/* Property tests of architecture selection, on seeded random requests and toolkits. The
 * compatibility oracle implements NVIDIA's rules independently of the code under test. */
#include "../../helper/core/arch/arch.h"

#include <stdio.h>

static const int toolkits[] = {9020,  10020, 11000, 11040, 11070, 11080,
                               12000, 12040, 12080, 12090, 13000, 13040};
static const int gpus[] = {30, 35, 37, 50, 52, 53,  60,  61,  62,  70,  72,  75,
                           80, 86, 87, 89, 90, 100, 103, 107, 110, 120, 121, 130};

static uint64_t seed = 2027;
static int failures;

static int generate_integer_below(int count) {
  seed = (seed * 48271) % 2147483647;
  return (int)(seed % (uint64_t)count);
}

static bool is_binary_compatible(ga_arch t, int gpu) {
  bool tegra = ga_has_token("32 53 62 72 87 88 101 110", ga_format_string("%d", t.cc)) ||
               ga_has_token("53 62 72 87 110", ga_format_string("%d", gpu));
  if (t.cc == gpu || (t.cc == 101 && gpu == 110))
    return true;
  return !tegra && t.variant != 'a' && t.cc / 10 == gpu / 10 && t.cc < gpu;
}

static int get_compatibility(const ga_arch_list *list, int gpu) {
  int best = GA_INCOMPATIBLE;
  for (const ga_arch *t = list->items; t && t < list->items + list->count; t++)
    if (t->code_kinds & GA_REAL && is_binary_compatible(*t, gpu))
      return GA_NATIVE;
    else if (t->code_kinds & GA_VIRTUAL &&
             (t->variant ? is_binary_compatible(*t, gpu) : t->cc <= gpu))
      best = GA_JIT;
  return best;
}

static void expect_true(bool condition, const char *message, const ga_arch_list *list) {
  if (!condition && failures++ < 10)
    printf("%s: %s (seed %llu)\n", message, ga_arch_list_format(list), (unsigned long long)seed);
}

static void expect_buildable(const ga_selection_rules *rules, const ga_arch_list *list) {
  for (int i = 0; i < list->count; i++) {
    ga_arch t = list->items[i];
    expect_true(ga_arch_list_get_kinds(&rules->supported_archs, t.cc, t.variant),
                "a target that the toolkit lacks", list);
    expect_true(!i || list->items[i - 1].cc <= t.cc, "out of order", list);
    expect_true(t.variant != 'f' ||
                    !(t.code_kinds & ga_arch_list_get_kinds(list, t.cc, 0) & GA_REAL),
                "N with Nf", list);
  }
}

static void check_intersection(const ga_selection_rules *rules, const ga_arch_list *list,
                               const ga_arch_list *served) {
  ga_arch_list supported = {0};
  ga_arch entry =
      rules->supported_archs.items[generate_integer_below(rules->supported_archs.count)];
  ga_arch_list_add(&supported, entry.cc, entry.variant, GA_REAL_AND_VIRTUAL);
  ga_arch_list intersection = ga_intersect_archs(rules, list, served, &supported);
  expect_buildable(rules, &intersection);
  for (int i = 0; i < intersection.count; i++)
    expect_true(intersection.items[i].cc >= entry.cc, "an entry is below the supported minimum",
                &intersection);
  for (int i = 0; i < served->count; i++)
    if (get_compatibility(list, served->items[i].cc) == GA_NATIVE &&
        get_compatibility(&supported, served->items[i].cc))
      expect_true(get_compatibility(&intersection, served->items[i].cc),
                  "a supported GPU is not covered", &intersection);
}

static void run_random_case(void *unused) {
  (void)unused;
  ga_selection_rules rules = {
      ga_get_cuda_archs(toolkits[generate_integer_below(GA_ARRAY_LENGTH(toolkits))]),
      (ga_feature_level)generate_integer_below(3),
      (ga_ptx_policy)generate_integer_below(3),
      0,
      generate_integer_below(2),
      false};
  ga_request request = {0};
  ga_arch_list served = {0};
  for (int n = 1 + generate_integer_below(5); n; n--) {
    int gpu = gpus[generate_integer_below(GA_ARRAY_LENGTH(gpus))];
    ga_request_add_gpu(&request, gpu, NULL, false);
    ga_arch_list_add(&served, gpu, 0, GA_REAL_AND_VIRTUAL);
  }
  ga_arch_list list = ga_select_archs(&rules, &request);
  expect_buildable(&rules, &list);
  for (int i = 0; i < served.count; i++) {
    int gpu = served.items[i].cc;
    expect_true(get_compatibility(&list, gpu) == get_compatibility(&rules.supported_archs, gpu),
                "a GPU's coverage is not the best available", &list);
    expect_true((int)ga_arch_list_get_compatibility(&list, gpu) == get_compatibility(&list, gpu),
                "the result differs from the oracle", &list);
  }
  for (int i = 0; i < list.count; i++) {
    bool used = !(list.items[i].code_kinds & GA_REAL);
    for (int j = 0; j < served.count; j++)
      used |= is_binary_compatible(list.items[i], served.items[j].cc);
    expect_true(used, "an entry matches no requested GPU", &list);
  }
  if (list.count && rules.ptx != GA_PTX_NONE)
    expect_true(ga_arch_list_get_kinds(&list, list.items[list.count - 1].cc, 0) & GA_VIRTUAL,
                "the highest entry has no PTX", &list);
  ga_arch_list reparsed = ga_arch_list_parse(ga_arch_list_format(&list));
  expect_true(ga_string_equals(ga_arch_list_format(&reparsed), ga_arch_list_format(&list)),
              "the list does not round-trip", &list);
  check_intersection(&rules, &list, &served);
}

int main(void) {
  for (int i = 0; i < 3000; i++)
    failures += !ga_pool_run(run_random_case, NULL);
  return failures != 0;
}
