/* Passes `meson setup` a native file that wraps nvcc with gpuarch, so that every later build
 * compiles for the selected GPUs. */
#include "launcher.h"
#include "toolchain.h"

#define MESON_ITEM "meson"
#define LAUNCHER_COPY "meson-private/gpuarch"

static bool is_meson_setup_command(const ga_string_list *arguments) {
  /* `meson DIRECTORY` is an abbreviation of `meson setup DIRECTORY`. */
  return !arguments->count ||
         !ga_has_token("compile configure devenv dist env2mfile fmt format help init install "
                       "introspect reprotest rewrite runpython subprojects test unstable-coredata "
                       "wrap --internal -h --help -v --version",
                       arguments->items[0]);
}

/* Returns the first positional argument in `options` that has no meson.build, or ".". Meson accepts
 * the source and build directories in either order. */
static const char *find_meson_build_directory(const ga_string_list *options) {
  for (int i = 0; i < options->count; i++) {
    const char *argument = options->items[i];
    if (*argument == '-')
      i += !strchr(argument, '=') &&
           !ga_has_token("--clearcache --debug --errorlogs --fatal-meson-warnings --prefer-static "
                         "--pkgconfig.relocatable --profile-self --reconfigure --stdsplit --strip "
                         "--vsenv --werror --wipe -h --help",
                         argument);
    else if (ga_get_file_type(ga_format_string("%s/meson.build", argument)) == GA_FILE_MISSING)
      return argument;
  }
  return ".";
}

static const char *format_meson_array(const ga_string_list *items) {
  ga_string_buffer text = {0};
  for (int i = 0; i < items->count; i++) {
    ga_buffer_append(&text, i ? ", '" : "['");
    /* Meson disables backslash escapes in a native file, so a quote requires a multi-line
     * string. */
    const char *quotes = strchr(items->items[i], '\'') ? "''" : "";
    ga_buffer_append(&text, "%s%s%s'", quotes, items->items[i], quotes);
  }
  return ga_format_string("%s]", ga_buffer_get_string(&text));
}

/* Returns the compiler command as a Meson array. The command executes the first available program
 * of: this gpuarch executable, its copy in `directory`, and nvcc with unmodified flags. */
static const char *format_meson_compiler(const ga_run_state *state, const char *directory,
                                         const char *compiler_cache) {
  ga_run_state stored_state = *state;
  stored_state.nvcc = ""; /* The toolkit may be upgraded in place, so each invocation queries it. */
  stored_state.rules.supported_archs = (ga_arch_list){0};
  const char *script =
      "for p in \"$0\" \"$1\"; do test -x \"$p\" && shift && exec \"$p\" \"$@\"; done; "
      "shift 3; exec \"$@\"";
  const char *prefix[] = {
      "/bin/sh",
      "-c",
      script,
      ga_get_gpuarch_executable(),
      ga_format_string("%s/" LAUNCHER_COPY, directory),
      GA_STORED_LAUNCH_COMMAND,
      ga_format_string(GA_STORED_STATE_OPTION "%s", ga_run_state_serialize(&stored_state))};
  ga_string_list command = {0};
  ga_string_list_extend(&command, (ga_string_list){prefix, GA_ARRAY_LENGTH(prefix)});
  if (compiler_cache)
    ga_string_list_append(&command, compiler_cache);
  ga_string_list_append(&command, state->nvcc);
  ga_string_list_extend(&command, ga_get_toolchain_nvcc_flags());
  return format_meson_array(&command);
}

/* Meson uses a compiler cache by default, but not for a compiler that a native file names. */
static const char *find_compiler_cache(const char *nvcc) {
  const char *sccache = ga_find_program("sccache");
  if (!ga_has_program_name(nvcc, "nvcc"))
    return nullptr;
  return sccache ? sccache : ga_find_program("ccache");
}

void ga_prepare_meson_invocation(ga_context *context, ga_run_state state,
                                 ga_string_list *arguments) {
  if (!is_meson_setup_command(arguments) || !*state.nvcc)
    return;
  int command_length = arguments->count && ga_string_equals(arguments->items[0], "setup");
  ga_string_list options = {arguments->items + command_length, arguments->count - command_length};
  const char *directory = find_meson_build_directory(&options);
  if (*directory != '/')
    directory = ga_format_string("%s/%s", ga_get_real_path("."), directory);
  ga_write_run_entry_file(MESON_ITEM, directory);
  /* In a configured build directory, a new native file would replace the stored native files. */
  if (ga_get_file_type(ga_format_string("%s/meson-private/cmd_line.txt", directory)) !=
      GA_FILE_MISSING) {
    ga_log_message(context, GA_LOG_NOTICE, "A Meson directory stores the GPUs of its first setup.");
    ga_add_hint(context, "To change them, set up a new directory.");
    return;
  }
  /* Meson copies a native file into the build directory if it is a pipe. */
  const char *pipe_path = ga_create_input_pipe(ga_format_string(
      "[binaries]\nnvcc = %s\ncuda = %s\n", format_meson_compiler(&state, directory, nullptr),
      format_meson_compiler(&state, directory, find_compiler_cache(state.nvcc))));
  if (!pipe_path)
    return;
  ga_remove_toolchain_defaults();
  ga_string_list tokens = {0}; /* The user's native files follow, and take precedence. */
  ga_string_list_append(&tokens, "setup");
  ga_string_list_append(&tokens, ga_format_string("--native-file=%s", pipe_path));
  ga_string_list_extend(&tokens, options);
  *arguments = tokens;
  ga_write_run_record(&(ga_run_record){.event = GA_BUILD_DELEGATED});
  ga_log_message(context, GA_LOG_NOTICE,
                 "In this directory, Meson's nvcc will fit its targets at each build.");
}

/* Call this after `meson setup`, whose behavior changes if the build directory is not empty. */
void ga_copy_launcher_to_meson_directories(const char *run_directory) {
  ga_string_list directories = ga_read_run_entry_files(run_directory, MESON_ITEM);
  for (int i = 0; i < directories.count; i++)
    ga_copy_executable(ga_get_gpuarch_executable(),
                       ga_format_string("%s/" LAUNCHER_COPY, directories.items[i]));
}
