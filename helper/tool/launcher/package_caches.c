/* Isolates builds for specific GPUs from the shared caches of pip, uv and PyTorch, whose keys omit
 * the GPUs. Under `gpuarch run`, each tool uses the subdirectory gpuarch/KEY of its cache, in which
 * the download entries are symlinks to the shared cache. */
#include "launcher.h"

#define PRIVATE_CACHE_NAME "gpuarch"
#define CACHE_ITEM "private-cache"

/* Name prefixes of the cache entries that are safe to share between GPUs. uv's "archive-" entry
 * contains built wheels, but under random names. uv builds in its "sdists" and "git" entries, so
 * they are not listed. */
static const char *const download_entry_prefixes[] = {
    "http",     "selfcheck", "wheels-v",     "archive-",   "files-v",
    "simple-v", "python-v",  "flat-index-v", "binaries-v", "interpreter-v"};

static bool is_download_cache_entry(const char *name) {
  for (int i = 0; i < GA_ARRAY_LENGTH(download_entry_prefixes); i++)
    if (ga_strip_prefix(name, download_entry_prefixes[i]))
      return true;
  return false;
}

/* Returns the cache directory of `application` when its environment variable is unset, or NULL. */
static const char *get_default_cache_directory(const char *application) {
  const char *cache_home =
      ga_get_nonempty_env(*GA_EXECUTABLE_SUFFIX ? "LOCALAPPDATA" : "XDG_CACHE_HOME");
  if (cache_home)
    return ga_format_string("%s/%s%s", cache_home, application,
                            *GA_EXECUTABLE_SUFFIX ? "/cache" : "");
  const char *home = ga_get_nonempty_env("HOME");
  return home ? ga_format_string("%s/.cache/%s", home, application) : nullptr;
}

static bool is_private_cache(const char *directory) {
  return directory &&
         ga_string_equals(ga_get_base_name(ga_get_parent_directory(directory)),
                          PRIVATE_CACHE_NAME) &&
         strlen(directory) > 9 && directory[strlen(directory) - 9] == '-';
}

static const char *get_shared_cache_directory(const char *directory) {
  return is_private_cache(directory) ? ga_get_parent_directory(ga_get_parent_directory(directory))
                                     : directory;
}

static const char *get_private_cache_directory(const char *directory, const ga_run_state *state) {
  return ga_format_string("%s/" PRIVATE_CACHE_NAME "/%s", get_shared_cache_directory(directory),
                          ga_run_state_get_key(state));
}

/* Returns the value of `variable`, or the default cache directory of `application`. If HOME is
 * unset, falls back to a temporary cache in the run directory. */
static const char *find_cache_directory(const char *variable, const char *application) {
  const char *directory = ga_get_nonempty_env(variable);
  if (!directory)
    directory = get_default_cache_directory(application);
  if (!directory && ga_get_nonempty_env(GA_RUN_DIRECTORY))
    directory = ga_format_string("%s/%s", ga_os_get_env(GA_RUN_DIRECTORY), application);
  return directory;
}

const char *ga_get_torch_extensions_directory(const ga_run_state *state) {
  const char *directory = find_cache_directory("TORCH_EXTENSIONS_DIR", "torch_extensions");
  return directory ? get_private_cache_directory(directory, state) : nullptr;
}

static void link_download_entries(const char *private_cache) {
  ga_string_list names =
      ga_list_directory_sorted(get_shared_cache_directory(private_cache), nullptr);
  for (int i = 0; i < names.count; i++)
    if (is_download_cache_entry(names.items[i]) && ga_create_directories(private_cache))
      ga_link_directory(
          ga_format_string(*GA_EXECUTABLE_SUFFIX ? "..\\..\\%s" : "../../%s", names.items[i]),
          ga_format_string("%s/%s", private_cache, names.items[i]));
}

/* Returns the GPU-specific subdirectory (gpuarch/KEY) of the shared cache `directory`. */
static const char *open_private_cache(const char *directory, const ga_run_state *state) {
  if (ga_strip_prefix(directory, "~/") && ga_get_nonempty_env("HOME"))
    directory = ga_format_string("%s%s", ga_os_get_env("HOME"), directory + 1);
  const char *private_cache = get_private_cache_directory(ga_get_absolute_path(directory), state);
  link_download_entries(private_cache);
  ga_write_run_entry_file(CACHE_ITEM, private_cache);
  return private_cache;
}

/* Runs `pip cache dir` or `uv cache dir`, which read the tool's configuration files. Returns NULL
 * if that fails, and "" if caching is disabled. */
static const char *query_cache_directory(const char *program, const ga_string_list *arguments) {
  ga_string_list command = {0};
  ga_string_list_append(&command, program);
  ga_string_list_extend(
      &command,
      (ga_string_list){arguments->items,
                       ga_find_script_argument(program, arguments->items, arguments->count) + 1});
  ga_string_list_extend(&command, ga_split_string("cache dir", " "));
  ga_subprocess *subprocess = ga_subprocess_start(&command, 30);
  if (ga_subprocess_get_error(subprocess))
    return strstr(ga_subprocess_get_output(subprocess), "cache is disabled") ? "" : nullptr;
  ga_string_list lines = ga_split_string(ga_buffer_get_string(&subprocess->stdout_buffer), "\r\n");
  return lines.count ? lines.items[lines.count - 1] : nullptr;
}

/* Returns the number of leading `arguments` that the installer parses. `uv run` and uvx forward the
 * remaining arguments to another program, which may also have a --cache-dir option. */
static int count_installer_arguments(const char *program, const ga_string_list *arguments) {
  bool expects_command = program && ga_has_program_name(program, "uvx");
  for (int i = 0; i < arguments->count; i++) {
    const char *argument = arguments->items[i];
    if (ga_string_equals(argument, "--") || (expects_command && *argument != '-'))
      return i;
    if (ga_has_token("--cache-dir --config-file --default-index --directory --env-file --extra "
                     "--extra-index-url --find-links --from --group --index --index-url --package "
                     "--project --python --with --with-editable --with-requirements -f -i -p -w",
                     argument))
      i++;
    expects_command |= ga_has_token("run uvx", argument);
  }
  return arguments->count;
}

/* Replaces the value of each --cache-dir option. Returns the last new value, or NULL. */
static const char *replace_cache_options(const ga_run_state *state,
                                         const ga_string_list *arguments) {
  const char *private_cache = nullptr;
  for (int i = 0; i < arguments->count; i++) {
    const char *value = ga_strip_prefix(arguments->items[i], "--cache-dir=");
    if (value && *value) {
      private_cache = open_private_cache(value, state);
      arguments->items[i] = ga_format_string("--cache-dir=%s", private_cache);
    } else if (i && ga_string_equals(arguments->items[i - 1], "--cache-dir")) {
      arguments->items[i] = private_cache = open_private_cache(arguments->items[i], state);
    }
  }
  return private_cache;
}

static bool has_any_argument(const ga_string_list *arguments, const char *candidates) {
  for (int i = 0; i < arguments->count; i++)
    if (ga_has_token(candidates, arguments->items[i]))
      return true;
  return false;
}

void ga_prepare_installer_invocation(const ga_run_state *state, ga_tool_kind kind,
                                     const char *program, ga_string_list *arguments) {
  bool is_pip = kind == GA_TOOL_PIP;
  const char *variable = is_pip ? "PIP_CACHE_DIR" : "UV_CACHE_DIR";
  if (program && (is_pip ? !has_any_argument(arguments, "install wheel download lock")
                         : !arguments->count || ga_string_equals(arguments->items[0], "cache")))
    return;
  /* pip --isolated ignores the environment. */
  bool is_isolated = is_pip && has_any_argument(arguments, "--isolated");
  if (is_pip && (has_any_argument(arguments, "--no-cache-dir") ||
                 (!is_isolated && ga_get_nonempty_env("PIP_NO_CACHE_DIR"))))
    return;
  const char *option_value = replace_cache_options(
      state,
      &(ga_string_list){arguments->items,
                        is_pip ? arguments->count : count_installer_arguments(program, arguments)});
  const char *directory = option_value ? option_value : ga_get_nonempty_env(variable);
  if (!directory && program && !ga_has_program_name(program, "uvx") &&
      !ga_get_nonempty_env("UV_NO_CACHE"))
    directory = query_cache_directory(program, arguments);
  if (!directory)
    directory = find_cache_directory(variable, is_pip ? "pip" : "uv");
  if (!directory || !*directory)
    return;
  ga_os_set_env(variable, open_private_cache(directory, state));
  if (is_isolated && !option_value)
    ga_string_list_append(arguments, ga_format_string("--cache-dir=%s", ga_os_get_env(variable)));
}

/* Moves new download entries from `private_cache` to the shared cache. They cannot be linked in
 * advance, because their names depend on the tool's version. Entries reference each other, so none
 * is moved if any name already exists in the shared cache. */
static void share_download_entries(const char *private_cache) {
  const char *shared_cache = get_shared_cache_directory(private_cache);
  ga_string_list names = ga_list_directory_sorted(private_cache, nullptr);
  ga_string_list new_names = {0};
  for (int i = 0; i < names.count; i++) {
    if (!is_download_cache_entry(names.items[i]) ||
        ga_is_symlink(ga_format_string("%s/%s", private_cache, names.items[i])))
      continue;
    if (ga_get_file_type(ga_format_string("%s/%s", shared_cache, names.items[i])) !=
        GA_FILE_MISSING)
      return;
    ga_string_list_append(&new_names, names.items[i]);
  }
  for (int i = 0; i < new_names.count; i++)
    ga_move_directory(ga_format_string("%s/%s", private_cache, new_names.items[i]),
                      ga_format_string("%s/%s", shared_cache, new_names.items[i]));
  if (new_names.count)
    link_download_entries(private_cache);
}

void ga_share_download_caches(const char *run_directory) {
  ga_string_list private_caches = ga_read_run_entry_files(run_directory, CACHE_ITEM);
  /* Skipped on Windows, where creating symlinks may be forbidden. */
  for (int i = 0; i < private_caches.count && !*GA_EXECUTABLE_SUFFIX; i++)
    share_download_entries(private_caches.items[i]);
}

void ga_warn_unmanaged_caches(ga_context *context, const ga_run_state *state,
                              const char *run_directory, const char *program) {
  if (!state->should_narrow || !ga_has_program_name(program, "poetry pdm pixi spack conan vcpkg") ||
      !ga_read_run_entry_files(run_directory, GA_RECORD_ITEM).count)
    return;
  ga_log_message(context, GA_LOG_WARNING,
                 "%s caches the packages that it builds, and may reuse these for other GPUs.",
                 ga_escape_unprintable(ga_get_tool_name(program)));
  ga_add_hint(context,
              "If other GPUs share that cache, clear it, or use: gpuarch run portable -- ...");
}
