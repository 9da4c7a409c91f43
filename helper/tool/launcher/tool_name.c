/* Identifies the tools that `gpuarch run` intercepts with links on PATH. */
#include "launcher.h"

const char *ga_get_tool_name(const char *path) {
  const char *name =
      *GA_EXECUTABLE_SUFFIX ? ga_string_to_lower(ga_get_base_name(path)) : ga_get_base_name(path);
  const char *extension = *GA_EXECUTABLE_SUFFIX ? strstr(name, GA_EXECUTABLE_SUFFIX) : nullptr;
  return extension ? ga_copy_substring(name, (size_t)(extension - name)) : name;
}

bool ga_is_linked_tool(const char *path) {
  return ga_has_token(GA_LINKED_TOOLS, ga_get_tool_name(path));
}
