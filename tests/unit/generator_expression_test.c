/* Tests the audit's evaluation of generator expressions, for the build configuration RELEASE. */
#include "../../helper/configure/audit/project.h"
#include "unit.h"

static void run_tests([[maybe_unused]] void *argument) {
  /* Columns: the input, and the expected result without and with includes_conditional. */
  static const char *const cases[][3] = {
      {"-a;$<1:-b,c:d>;$<0:-e>", "-a;-b,c:d;", "-a;-b,c:d;"},
      {"$<$<CONFIG:Debug,Release>:x>$<$<CONFIG:Debug>:y>", "x", "x"},
      {"$<$<BOOL:a-NOTFOUND>:x>$<$<BOOL:>:y>$<$<BOOL:2>:z>", "z", "z"},
      {"$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:x>$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:y>", "y", "y"},
      {"$<$<TARGET_EXISTS:a>:x>", "", "x"},
      {"$<$<STREQUAL:a,a>:x>$<$<STREQUAL:a,b>:y>", "x", "x"},
      {"$<$<NOT:$<TARGET_EXISTS:a>>:x>", "", "x"},
      {"$<$<AND:0,$<TARGET_EXISTS:a>>:x>$<$<OR:1,$<TARGET_EXISTS:a>>:y>", "y", "y"},
      {"$<IF:$<CONFIG:Debug>,x,y>", "y", "y"},
      {"$<IF:$<TARGET_EXISTS:t>,x,y>", "", "x;y"},
      {"$<BUILD_INTERFACE:a>$<INSTALL_INTERFACE:b>$<LINK_ONLY:c>", "a", "a"},
      {"a$<COMMA>sm_$<TARGET_PROPERTY:SM>", "a,sm_$<?>", "a,sm_$<?>"},
      {"$<1:unterminated", "unterminated", "unterminated"},
  };
  for (int i = 0; i < GA_ARRAY_LENGTH(cases); i++)
    for (int is_possible = 0; is_possible <= 1; is_possible++) {
      ga_expression_scope scope = {.configuration = "RELEASE", .includes_conditional = is_possible};
      expect_string(cases[i][0], ga_evaluate_expressions(cases[i][0], scope),
                    cases[i][1 + is_possible]);
    }
}

int main(void) {
  return run_unit_tests(run_tests);
}
