/* Tests the request parser in core/arch/request.c. */
#include "../../helper/core/arch/arch.h"
#include "unit.h"

/* Formats a request as LITERALS|GPUS|KEYWORDS|CLUSTERS. */
static const char *format_request(const ga_request *request) {
  static const char *const keyword_names[] = {"auto", "native",    "portable",
                                              "all",  "all-major", "OFF"};
  ga_string_buffer gpus = {};
  ga_string_buffer keywords = {};
  for (int i = 0; i < request->requirement_count; i++)
    ga_buffer_append_item(&gpus, ",", "%d", request->requirements[i].cc);
  for (int i = 0; i < GA_ARRAY_LENGTH(keyword_names); i++)
    if (request->keywords & 1 << i)
      ga_buffer_append_item(&keywords, ",", "%s", keyword_names[i]);
  return ga_format_string("%s|%s|%s|%s", ga_arch_list_format(&request->literal_archs),
                          ga_buffer_get_string(&gpus), ga_buffer_get_string(&keywords),
                          ga_string_list_join(&request->clusters, ","));
}

static void test_valid_requests(void) {
  static const char *const cases[][2] = {
      {"86", "86|||"},
      {"80-real;90-virtual", "80-real;90-virtual|||"},
      {"90-real;90-virtual", "90|||"},
      {"90a;100f-real", "90a;100f-real|||"},
      {"86 89", "86;89|||"},
      {"86,89", "86;89|||"},
      {"sm_86", "86-real|||"},
      {"compute_86", "86-virtual|||"},
      {"SM_90A", "90a-real|||"},
      {"8.6+PTX", "86|||"},
      {"A100", "|80||"},
      {"RTX 4090", "|89||"},
      {"A100;A30", "|80||"},
      {"T4;90a", "90a|75||"},
      {"“H100”", "|90||"},
      {"auto", "||auto|"},
      {"NATIVE;portable", "||native,portable|"},
      {"all-major", "||all-major|"},
      {"OFF", "||OFF|"},
      {"slurm:gpu;condor", "|||slurm:gpu,condor"},
  };
  for (int i = 0; i < GA_ARRAY_LENGTH(cases); i++) {
    ga_request request = {};
    expect_string(cases[i][0], ga_parse_request(cases[i][0], &(ga_request_grammar){}, &request),
                  nullptr);
    expect_string(cases[i][0], format_request(&request), cases[i][1]);
  }
}

/* Each error message quotes the invalid entry. */
static void test_invalid_requests(void) {
  static const char *const cases[][2] = {{"9x", "9x"},
                                         {"80;sm_", "sm_"},
                                         {"86-rael", "86-rael"},
                                         {"A1000000", "A1000000"},
                                         {"gfx90a", "gfx90a"}};
  for (int i = 0; i < GA_ARRAY_LENGTH(cases); i++) {
    const char *error = ga_parse_request(cases[i][0], &(ga_request_grammar){}, &(ga_request){});
    expect_substring(cases[i][0], error, cases[i][1]);
  }
}

static void test_aliases(void) {
  ga_request_grammar grammar = {};
  ga_request request = {};
  expect_string("aliases", ga_parse_aliases("q6k=7.5;big=A100", &grammar), nullptr);
  expect_string("q6k;big", ga_parse_request("q6k;big", &grammar, &request), nullptr);
  expect_string("q6k;big", format_request(&request), "|75,80||");
  expect_substring("q6k=x9", ga_parse_aliases("q6k=x9", &(ga_request_grammar){}), "x9");
}

static void run_tests([[maybe_unused]] void *argument) {
  test_valid_requests();
  test_invalid_requests();
  test_aliases();
}

int main(void) {
  return run_unit_tests(run_tests);
}
