/* Forces Make and Ninja to rebuild the files that were compiled for other GPUs. Neither tracks the
 * architecture flags that GPUArch rewrites, so their working directory (`tree`) stores one stamp
 * file per compiler output. When the GPUs change, the output's modification time is set to
 * GA_OUTDATED_TIME. If the GPUs change back before the output is rebuilt, its original time is
 * restored. */
#include "launcher.h"

#include <stdlib.h>

#define TREE_ITEM "tree"

typedef struct {
  const char *key;    /* ga_run_state_get_key() value with which `output` was compiled */
  int64_t saved_time; /* the output's modification time before GA_OUTDATED_TIME, or 0 */
  /* Path of the compiler output; relative if it is inside the build tree, so that the tree can be
   * moved. */
  const char *output;
  ga_string_list sources; /* source paths: absolute, or relative to the build tree */
} output_stamp;

static const char *get_stamp_directory(const char *tree) {
  return ga_format_string("%s/" GA_STORED_STAMP_DIRECTORY, tree);
}

static const char *get_stamp_path(const char *tree, const char *output) {
  return ga_format_string("%s/%016llx", get_stamp_directory(tree),
                          (unsigned long long)ga_hash_string(output));
}

static const char *get_stamp_output_path(const char *tree, const output_stamp *stamp) {
  return ga_strip_prefix(stamp->output, "./") ? ga_format_string("%s%s", tree, stamp->output + 1)
                                              : stamp->output;
}

static void write_output_stamp(const char *tree, const output_stamp *stamp) {
  ga_write_file(get_stamp_path(tree, stamp->output),
                ga_format_string("%s %lld %s\n%s", stamp->key, (long long)stamp->saved_time,
                                 stamp->output, ga_string_list_join(&stamp->sources, "\n")));
}

static output_stamp *read_output_stamps(const char *tree, int *stamp_count) {
  const char *directory = get_stamp_directory(tree);
  ga_string_list names = ga_list_directory_sorted(directory, nullptr);
  output_stamp *stamps = nullptr;
  *stamp_count = 0;
  for (int i = 0; i < names.count; i++) {
    const char *text = ga_read_small_file(ga_format_string("%s/%s", directory, names.items[i]));
    const char *header = ga_copy_substring(text, strcspn(text, "\r\n"));
    const char *time_text = ga_find_after(header, " ");
    output_stamp stamp = {ga_copy_substring(header, strcspn(header, " ")),
                          time_text ? strtoll(time_text, nullptr, 10) : 0,
                          ga_find_after(time_text, " "),
                          ga_split_string(text + strlen(header), "\r\n")};
    if (stamp.output)
      GA_ARRAY_APPEND(stamps, *stamp_count, stamp);
  }
  return stamps;
}

/* Sets the modification time of each output in the build directory `tree` whose stamp key is not
 * `key` to GA_OUTDATED_TIME, and restores the time of the others. Returns the number of newly
 * outdated files, or -1 on error. */
static int update_build_tree_outputs(ga_context *context, const char *tree, const char *key) {
  int stamp_count;
  output_stamp *stamps = read_output_stamps(tree, &stamp_count);
  int outdated_count = 0;
  for (int i = 0; i < stamp_count; i++) {
    const char *path = get_stamp_output_path(tree, &stamps[i]);
    int64_t time = ga_get_modification_time(path);
    bool is_current = ga_string_equals(stamps[i].key, key);
    if (is_current && time == GA_OUTDATED_TIME && stamps[i].saved_time)
      ga_set_modification_time(path, stamps[i].saved_time);
    if (is_current || time < 0 || time == GA_OUTDATED_TIME)
      continue;
    stamps[i].saved_time = time;
    write_output_stamp(tree, &stamps[i]);
    if (!ga_set_modification_time(path, GA_OUTDATED_TIME)) {
      ga_report_error(context, GA_EXIT_FAILURE,
                      "%s was compiled for other GPUs, and cannot be marked as out of date.",
                      ga_quote_string(path));
      ga_add_hint(context, "Clean the build without gpuarch run (make clean), and build again.");
      return -1;
    }
    outdated_count++;
  }
  return outdated_count;
}

/* Returns the sources whose last compile was for other GPUs, and that have no output for `key`. */
static ga_string_list list_outdated_sources(const char *tree, const char *key) {
  int stamp_count;
  output_stamp *stamps = read_output_stamps(tree, &stamp_count);
  ga_string_list sources = {0};
  for (int i = 0; i < stamp_count; i++)
    for (int j = 0; j < stamps[i].sources.count && !ga_string_equals(stamps[i].key, key); j++) {
      const char *source = stamps[i].sources.items[j];
      bool is_current = false;
      for (const output_stamp *other = stamps; other < stamps + stamp_count && !is_current; other++)
        is_current = ga_string_equals(other->key, key) &&
                     ga_string_list_find(&other->sources, source) >= 0 &&
                     (ga_get_modification_time(get_stamp_output_path(tree, other)) >= 0 ||
                      ga_get_modification_time(get_stamp_path(tree, other->output)) >
                          ga_get_modification_time(get_stamp_path(tree, stamps[i].output)));
      if (!is_current)
        ga_string_list_append_unique(&sources, source);
    }
  return sources;
}

/* Prepends --assume-new options to GNU Make's `arguments`, for each spelling of each outdated
 * source's path. Changing an output's modification time is insufficient if the output is a deleted
 * intermediate file, or is not a Make target. */
static void add_outdated_sources(const char *tree, const char *key, ga_string_list *arguments) {
  ga_string_list sources = list_outdated_sources(tree, key);
  ga_string_list options = {0};
  for (int i = 0; i < sources.count; i++) {
    const char *source = sources.items[i];
    const char *path =
        ga_get_real_path(*source == '/' ? source : ga_format_string("%s/%s", tree, source));
    const char *names[] = {source, path, ga_strip_prefix(path, ga_format_string("%s/", tree))};
    for (int j = 0; j < GA_ARRAY_LENGTH(names) && ga_get_file_type(path) == GA_FILE_REGULAR; j++)
      if (names[j])
        ga_string_list_append_unique(&options, ga_format_string("--assume-new=%s", names[j]));
  }
  ga_string_list_extend(&options, *arguments);
  *arguments = options;
}

/* Returns the sources of `call` that predate this run. Generated sources are omitted, because
 * --assume-new would prevent Make from regenerating them. */
static ga_string_list list_stamp_sources(const char *tree, const ga_compiler_invocation *call) {
  const char *run_directory = ga_get_nonempty_env(GA_RUN_DIRECTORY);
  int64_t start_time =
      run_directory
          ? ga_get_modification_time(ga_format_string("%s/" GA_CACHE_KEY_FILE, run_directory))
          : -1;
  bool is_in_tree = ga_string_equals(ga_get_real_path("."), tree);
  ga_string_list sources = {0};
  for (int i = 0; i < call->sources.count; i++) {
    const char *source = call->sources.items[i];
    if (ga_get_modification_time(source) <= start_time)
      ga_string_list_append(&sources, is_in_tree ? source : ga_get_absolute_path(source));
  }
  return sources;
}

/* Returns the directory in which Make or Ninja runs its commands. */
static const char *get_make_directory(const ga_string_list *arguments) {
  const char *directory = ga_get_real_path(".");
  for (int i = 0; i < arguments->count; i++) {
    const char *argument = arguments->items[i];
    const char *value = ga_strip_prefix(argument, "--directory");
    /* -C may follow other short options: make -sC DIRECTORY. */
    const char *option = argument + strspn(argument, "-Bdeiknqrsvw");
    if (value)
      value += *value == '=';
    else if (*argument == '-' && argument[1] != '-' && *option == 'C')
      value = option + 1;
    if (value && !*value)
      value = i + 1 < arguments->count ? arguments->items[++i] : nullptr;
    if (value)
      directory = ga_get_real_path(*value == '/' || (*value && value[1] == ':')
                                       ? value
                                       : ga_format_string("%s/%s", directory, value));
  }
  return directory;
}

void ga_prepare_make_invocation(ga_context *context, const ga_run_state *state, const char *program,
                                ga_string_list *arguments) {
  ga_os_set_env(GA_RUN_IN_CONFIGURE_SCRIPT, nullptr);
  if (ga_get_nonempty_env(GA_RUN_CONFIGURING))
    ga_os_set_env(GA_RUN_CONFIGURING, GA_CONFIGURING_NESTED_BUILD);
  const char *tree = get_make_directory(arguments);
  /* A recursive Make inherits the parent's key, because a packaging variable set in the Makefile
   * would change the key of `state`. */
  const char *outer_text = ga_os_get_env(GA_RUN_TREE);
  bool is_recursive = ga_string_equals(ga_find_after(outer_text, " "), tree);
  const char *key = is_recursive ? ga_copy_substring(outer_text, strcspn(outer_text, " "))
                                 : ga_run_state_get_key(state);
  ga_os_set_env(GA_RUN_TREE, ga_format_string("%s %s", key, tree));
  if (ga_get_file_type(get_stamp_directory(tree)) != GA_FILE_DIRECTORY)
    return;
  if (ga_has_program_name(program, "make gmake") && !*GA_EXECUTABLE_SUFFIX)
    add_outdated_sources(tree, key, arguments);
  if (is_recursive)
    return;
  ga_write_run_entry_file(TREE_ITEM, tree);
  int outdated_count = update_build_tree_outputs(context, tree, key);
  if (outdated_count > 0)
    ga_log_message(context, GA_LOG_NOTICE,
                   "Marked %d %s in %s as out of date, because the GPUs or settings have changed.",
                   outdated_count, outdated_count == 1 ? "file" : "files", ga_quote_string(tree));
}

bool ga_register_build_tree_outputs(ga_context *context, const ga_run_state *state,
                                    const ga_compiler_invocation *call) {
  const ga_string_list *outputs = &call->outputs;
  ga_register_setuptools_outputs(outputs);
  /* If Make was not intercepted, the first compilation marks the outputs for other GPUs as
   * outdated. This requires state->is_local, because a Makefile may request different GPUs in each
   * rule. */
  const char *tree_text = ga_get_nonempty_env(GA_RUN_TREE);
  bool is_updated = tree_text != nullptr;
  if (!is_updated && !(state->is_local && ga_get_nonempty_env("MAKELEVEL")))
    return true;
  const char *tree = is_updated ? ga_find_after(tree_text, " ") : ga_get_real_path(".");
  const char *key = is_updated ? ga_copy_substring(tree_text, strcspn(tree_text, " "))
                               : ga_run_state_get_key(state);
  if (!tree || !outputs->count || !ga_create_directories(get_stamp_directory(tree)))
    return true;
  ga_write_file(ga_format_string("%s/.gitignore", get_stamp_directory(tree)), "*\n");
  for (int i = 0; i < outputs->count; i++) {
    const char *relative_path = ga_strip_prefix(outputs->items[i], ga_format_string("%s/", tree));
    /* If the compilation fails, the previous output must not appear up to date. */
    if (!is_updated)
      ga_set_modification_time(outputs->items[i], GA_OUTDATED_TIME);
    write_output_stamp(tree, &(output_stamp){key, 0,
                                             relative_path ? ga_format_string("./%s", relative_path)
                                                           : outputs->items[i],
                                             list_stamp_sources(tree, call)});
  }
  int outdated_count = is_updated ? 0 : update_build_tree_outputs(context, tree, key);
  if (outdated_count <= 0)
    return outdated_count == 0;
  ga_report_error(context, GA_EXIT_FAILURE,
                  "%s has files that were compiled for other GPUs. They are now marked as out of "
                  "date.",
                  ga_quote_string(tree));
  return ga_add_hint(context, "To rebuild them, run the same make command again.");
}

static void warn_outdated_build_tree_outputs(ga_context *context, const char *tree) {
  int stamp_count;
  output_stamp *stamps = read_output_stamps(tree, &stamp_count);
  ga_string_list paths = {0};
  for (int i = 0; i < stamp_count; i++) {
    const char *path = get_stamp_output_path(tree, &stamps[i]);
    if (ga_get_modification_time(path) == GA_OUTDATED_TIME && stamps[i].saved_time)
      ga_string_list_append(&paths, path);
  }
  if (!paths.count)
    return;
  ga_string_list_sort(&paths);
  ga_log_message(context, GA_LOG_WARNING, "%s was compiled for other GPUs, and was not rebuilt%s.",
                 ga_quote_string(paths.items[0]),
                 paths.count > 1 ? ga_format_string(" (%d files in all)", paths.count) : "");
  ga_add_hint(context, "If this build uses it, clean first: make clean");
}

void ga_warn_outdated_outputs(ga_context *context, const char *run_directory) {
  ga_string_list trees = ga_read_run_entry_files(run_directory, TREE_ITEM);
  for (int i = 0; i < trees.count && !context->exit_status; i++)
    warn_outdated_build_tree_outputs(context, trees.items[i]);
}
