/* Reads the GPU code of a device link's objects and static libraries. */
#include "launcher.h"
#include "../scan/scan.h"

static ga_string_list list_option_values(const ga_nvcc_command *command, const char *name) {
  ga_string_list values = {0};
  for (int i = 0; i < command->count; i++)
    if (ga_string_equals(command->items[i].name, name) && command->items[i].value)
      ga_string_list_extend(&values, ga_split_string(command->items[i].value, ","));
  return values;
}

static ga_string_list list_link_inputs(const ga_compiler_invocation *call) {
  ga_string_list paths = {0};
  for (int i = 0; i < call->inputs.count; i++)
    if (ga_has_token(".o .a .obj .lib", strrchr(call->inputs.items[i], '.')))
      ga_string_list_append(&paths, call->inputs.items[i]);
  ga_string_list directories = list_option_values(&call->command, "--library-path");
  ga_string_list libraries = list_option_values(&call->command, "--library");
  /* The parser leaves -lNAME as an unknown option. */
  for (int i = 0; i < call->command.count; i++) {
    const char *library = ga_strip_prefix(call->command.items[i].name, "-l");
    if (library)
      ga_string_list_append(&libraries, library);
  }
  for (int i = 0; i < libraries.count; i++)
    for (int j = 0; j < directories.count; j++)
      ga_string_list_append(
          &paths, ga_format_string("%s/lib%s.a", directories.items[j], libraries.items[i]));
  return paths;
}

static ga_code_list convert_entries_to_codes(const ga_container_group *group) {
  ga_code_list codes = {0};
  for (int i = 0; i < group->entry_count; i++) {
    ga_arch target = group->entries[i].target;
    if (target.code_kinds != GA_TILE_IR)
      ga_code_list_add(&codes,
                       target.code_kinds == GA_REAL      ? GA_CODE_MACHINE
                       : target.code_kinds == GA_VIRTUAL ? GA_CODE_PTX
                                                         : GA_CODE_LTO,
                       target, target);
  }
  return codes;
}

bool ga_has_linker_dependent_input(const ga_compiler_invocation *call, const ga_arch_list *gpus) {
  ga_scan scan = {.find_bundled_library = ga_find_installed_library};
  ga_string_list paths = list_link_inputs(call);
  for (int i = 0; i < paths.count; i++)
    if (ga_get_file_type(paths.items[i]) == GA_FILE_REGULAR &&
        !ga_classify_vendor_library(ga_get_base_name(paths.items[i])).kind)
      ga_scan_path(&scan, paths.items[i]);
  bool uses_lto = ga_find_nvcc_option(&call->command, "--dlink-time-opt");
  for (const ga_binary *binary = scan.binaries; binary < scan.binaries + scan.binary_count;
       binary++)
    for (int i = 0; i < binary->group_count; i++) {
      ga_code_list codes = convert_entries_to_codes(&binary->groups[i]);
      if (binary->groups[i].role == GA_ROLE_RELOCATABLE &&
          ga_is_linker_dependent(&codes, gpus, uses_lto))
        return true;
    }
  return false;
}
