/* Parses architecture requests and GPU aliases. */
#include "arch.h"

enum { MAX_WORDS_PER_GPU_NAME = 12 };

#define REQUEST_WHITESPACE " \t\"'"
#define REQUEST_SEPARATORS ";,\r\n"

static const struct {
  const char *token;
  int flag;
} request_keywords[] = {
    {"auto", GA_KEYWORD_AUTO},           {"native", GA_KEYWORD_NATIVE},
    {"portable", GA_KEYWORD_PORTABLE},   {"all", GA_KEYWORD_ALL},
    {"all-major", GA_KEYWORD_ALL_MAJOR}, {"off", GA_KEYWORD_OFF},
    {"false", GA_KEYWORD_OFF},           {"no", GA_KEYWORD_OFF},
    {"common", GA_KEYWORD_PORTABLE}, /* FindCUDA's keyword */
};

void ga_request_add_requirement(ga_request *request, ga_gpu_requirement requirement) {
  for (int i = 0; i < request->requirement_count; i++) {
    ga_gpu_requirement *existing = &request->requirements[i];
    if (existing->cc != requirement.cc)
      continue;
    existing->is_local &= requirement.is_local;
    if (requirement.driver_cuda &&
        (!existing->driver_cuda || requirement.driver_cuda < existing->driver_cuda))
      existing->driver_cuda = requirement.driver_cuda;
    return;
  }
  GA_ARRAY_APPEND(request->requirements, request->requirement_count, requirement);
}

void ga_request_add_gpu(ga_request *request, int cc, const char *name, bool is_local) {
  ga_request_add_requirement(request, (ga_gpu_requirement){cc, name, is_local, 0});
}

bool ga_request_is_empty(const ga_request *request) {
  return !request->literal_archs.count && !request->requirement_count && !request->keywords &&
         !request->clusters.count;
}

void ga_request_merge(ga_request *request, const ga_request *other) {
  ga_arch_list_merge(&request->literal_archs, &other->literal_archs);
  request->keywords |= other->keywords;
  for (int i = 0; i < other->requirement_count; i++)
    ga_request_add_requirement(request, other->requirements[i]);
  for (int i = 0; i < other->clusters.count; i++)
    ga_string_list_append_unique(&request->clusters, other->clusters.items[i]);
}

static int find_alias(const ga_request_grammar *grammar, const char *name) {
  return grammar->alias_names.count
             ? ga_string_list_find(&grammar->alias_names, ga_string_to_lower(name))
             : -1;
}

bool ga_is_alias(const ga_request_grammar *grammar, const char *name) {
  return find_alias(grammar, name) >= 0;
}

bool ga_parse_gpu_or_alias(const ga_request_grammar *grammar, const char *name,
                           ga_arch_list *gpus) {
  int alias_index = find_alias(grammar, name);
  if (alias_index >= 0)
    ga_arch_list_merge(gpus, &grammar->alias_gpus[alias_index]);
  return alias_index >= 0 || ga_parse_gpu_name(name, gpus);
}

/* Returns true for a `token` such as "12", which probably means 12.0 and not capability 1.2. */
static bool is_missing_minor_version(const char *token) {
  return strlen(token) < 3 && ga_find_chip(10 * ga_parse_integer(token));
}

static const char *suggest_request_entry(const ga_request_grammar *grammar, const char *entry) {
  if (is_missing_minor_version(entry))
    return ga_format_string("%s.0", entry);
  if (!strpbrk(ga_string_to_lower(entry), "abcdefghijklmnopqrstuvwxyz"))
    return NULL;
  ga_string_list known_names = ga_list_gpu_names();
  for (int i = 0;
       i < GA_ARRAY_LENGTH(request_keywords) && request_keywords[i].flag != GA_KEYWORD_OFF; i++)
    ga_string_list_append(&known_names, request_keywords[i].token);
  ga_string_list_append(&known_names, "slurm");
  ga_string_list_append(&known_names, "condor");
  ga_string_list_extend(&known_names, grammar->alias_names);
  return strlen(entry) < 4 ? NULL : ga_suggest_spelling(entry, &known_names);
}

static const char *format_unknown_entry_error(ga_request_grammar *grammar, const char *entry) {
  const char *suggested_entry =
      grammar->is_speculative ? NULL : suggest_request_entry(grammar, entry);
  grammar->hint = "Write a capability (86, 8.6, 90a, 80-real), a GPU (A100, RTX 4090), auto or "
                  "portable. GPUARCH_ALIASES defines additional names.";
  if (strchr(entry, '/') ||
      ga_has_token(".csv .txt .json .log", ga_string_to_lower(entry + strcspn(entry, "."))))
    grammar->hint = "To read a file, put @ before its name.";
  return ga_format_string(
      "%s is not an architecture or a GPU that GPUArch knows.%s", ga_quote_string(entry),
      suggested_entry ? ga_format_string(" Did you mean %s?", suggested_entry) : "");
}

char *ga_normalize_typography(const char *text) {
  /* Each string is a UTF-8 sequence followed by its one-byte ASCII replacement. */
  static const char *const replacements[] = {
      "\xc2\xa0 ",     "\xe2\x80\xaf ", "\xe2\x80\x89 ",  "\xe3\x80\x80 ",  /* spaces */
      "\xe2\x80\x8b ", "\xef\xbb\xbf ",                                     /* zero-width */
      "\xc2\xae ",     "\xe2\x84\xa2 ",                                     /* trade marks */
      "\xe2\x80\x90-", "\xe2\x80\x91-", "\xe2\x80\x93-",                    /* dashes */
      "\xe2\x80\x98'", "\xe2\x80\x99'", "\xe2\x80\x9c\"", "\xe2\x80\x9d\"", /* quotes */
      "\xc3\x97x", /* multiplication sign */
  };
  char *normalized = ga_pool_alloc(strlen(text) + 1);
  for (char *output = normalized; *text; output++) {
    size_t size = 1;
    *output = *text;
    for (int i = 0; i < GA_ARRAY_LENGTH(replacements) && *output & 0x80; i++)
      if (strncmp(text, replacements[i], strlen(replacements[i]) - 1) == 0) {
        size = strlen(replacements[i]) - 1;
        *output = replacements[i][size];
      }
    text += size;
  }
  return normalized;
}

static bool parse_request_token(const char *token, ga_request *request) {
  const char *lowercase_token = ga_string_to_lower(token);
  ga_arch arch;
  if (ga_parse_arch(lowercase_token, &arch) && !is_missing_minor_version(lowercase_token)) {
    ga_arch_list_add(&request->literal_archs, arch.cc, arch.variant, arch.code_kinds);
    return true;
  }
  for (int i = 0; i < GA_ARRAY_LENGTH(request_keywords); i++)
    if (ga_string_equals(lowercase_token, request_keywords[i].token)) {
      request->keywords |= request_keywords[i].flag;
      return true;
    }
  const char *capability = ga_strip_prefix(lowercase_token, "cc:");
  if (capability && ga_parse_capability(capability)) {
    ga_request_add_gpu(request, ga_parse_capability(capability), NULL, false);
    return true;
  }
  const char *partition = ga_strip_prefix(lowercase_token, "slurm:");
  if (partition && *partition)
    lowercase_token = ga_format_string("slurm:%s", token + (partition - lowercase_token));
  else if (!ga_has_token("slurm condor", lowercase_token))
    return false;
  ga_string_list_append_unique(&request->clusters, lowercase_token);
  return true;
}

/* Adds the GPU named by the longest prefix of `tokens` to `request`. Returns the number of tokens
 * consumed. */
static int parse_longest_gpu_name(const ga_request_grammar *grammar, ga_string_list tokens,
                                  ga_request *request) {
  if (tokens.count > MAX_WORDS_PER_GPU_NAME)
    tokens.count = MAX_WORDS_PER_GPU_NAME;
  for (; tokens.count > 0; tokens.count--) {
    char *name = (char *)ga_string_list_join(&tokens, " ");
    size_t size = strlen(name);
    /* Ignore the suffix of PyTorch's "Ampere+PTX": a generated architecture list already includes
     * PTX. */
    if (size > 4 && name[size - 4] == '+' &&
        ga_string_equals(ga_string_to_lower(name + size - 3), "ptx"))
      name[size - 4] = '\0';
    ga_arch_list gpus = {0};
    if (ga_parse_gpu_or_alias(grammar, name, &gpus)) {
      for (int i = 0; i < gpus.count; i++)
        ga_request_add_gpu(request, gpus.items[i].cc, name, false);
      break;
    }
    ga_pool_free(name);
  }
  return tokens.count;
}

static const char *parse_request_tokens(ga_request_grammar *grammar, const char *text,
                                        ga_request *request) {
  ga_string_list tokens = ga_split_string(ga_normalize_typography(text), REQUEST_WHITESPACE);
  while (tokens.count) {
    bool is_count_prefix =
        tokens.count > 2 && ga_has_token("x X *", tokens.items[1]); /* a GPU count: "16 x H100" */
    bool is_single_token = !is_count_prefix && !ga_is_alias(grammar, tokens.items[0]) &&
                           parse_request_token(tokens.items[0], request);
    int consumed_count = is_single_token ? 1 : parse_longest_gpu_name(grammar, tokens, request);
    if (!consumed_count) {
      ga_request ignored = {0};
      int name_token_count = 1; /* excludes valid request entries that follow the GPU name */
      while (name_token_count < tokens.count && name_token_count < MAX_WORDS_PER_GPU_NAME &&
             !parse_request_token(tokens.items[name_token_count], &ignored))
        name_token_count++;
      tokens.count = name_token_count;
      return format_unknown_entry_error(grammar, ga_string_list_join(&tokens, " "));
    }
    tokens.items += consumed_count;
    tokens.count -= consumed_count;
  }
  return NULL;
}

/* Parses compiler flags. They can contain commas and semicolons, so `text` is the rest of the
 * line. */
static const char *parse_request_flags(ga_request_grammar *grammar, const char *text,
                                       ga_request *request) {
  ga_arch_flags flags = {0};
  ga_string_list tokens = ga_split_flags(text, NULL);
  const bool *is_arch_flag = ga_mark_arch_flags(&tokens, &flags);
  for (int i = 0; i < tokens.count; i++)
    if (!is_arch_flag[i])
      ga_buffer_append_item(&flags.request, is_arch_flag[i - (i > 0)] ? ";" : " ", "%s",
                            tokens.items[i]);
  const char *error = NULL;
  for (tokens = ga_split_string(ga_buffer_get_string(&flags.request), REQUEST_SEPARATORS);
       tokens.count && !error; tokens.count--)
    error = parse_request_tokens(grammar, *tokens.items++, request);
  return error;
}

const char *ga_parse_request(const char *text, ga_request_grammar *grammar, ga_request *request) {
  const char *error = NULL;
  while (!error && *(text += strspn(text, REQUEST_WHITESPACE REQUEST_SEPARATORS))) {
    if (*text == '@' && grammar->include) {
      text++;
      error = grammar->include(grammar, &text, request);
    } else {
      size_t size = 1 + strcspn(text + 1, *text == '-' ? "\r\n@" : REQUEST_SEPARATORS "@");
      error = (*text == '-' ? parse_request_flags : parse_request_tokens)(
          grammar, ga_copy_substring(text, size), request);
      text += size;
    }
  }
  return error;
}

const char *ga_parse_aliases(const char *text, ga_request_grammar *grammar) {
  ga_string_list pairs = ga_split_outside_brackets(text, REQUEST_SEPARATORS);
  grammar->alias_gpus = ga_pool_alloc((size_t)pairs.count * sizeof(ga_arch_list));
  for (int i = 0; i < pairs.count; i++) {
    const char *value = ga_find_after(pairs.items[i], "=");
    const char *name =
        value ? ga_copy_substring(pairs.items[i], (size_t)(value - 1 - pairs.items[i])) : "";
    name = ga_string_to_lower(ga_trim_string(name, REQUEST_WHITESPACE));
    ga_request alias_request = {0};
    const char *error = value ? parse_request_tokens(grammar, value, &alias_request) : NULL;
    if (error)
      return error;
    if (!*name || alias_request.keywords || alias_request.clusters.count ||
        alias_request.literal_archs.count + alias_request.requirement_count == 0)
      return ga_format_string("%s is not NAME=GPU. Write pairs such as q6k=7.5;big=A100.",
                              ga_quote_string(pairs.items[i]));
    ga_string_list_append_unique(&grammar->alias_names, name);
    ga_arch_list *gpus = &grammar->alias_gpus[ga_string_list_find(&grammar->alias_names, name)];
    for (int j = 0; j < alias_request.literal_archs.count; j++)
      ga_arch_list_add(gpus, alias_request.literal_archs.items[j].cc, 0, GA_REAL_AND_VIRTUAL);
    for (int j = 0; j < alias_request.requirement_count; j++)
      ga_arch_list_add(gpus, alias_request.requirements[j].cc, 0, GA_REAL_AND_VIRTUAL);
  }
  return NULL;
}

bool ga_is_cmake_list(const char *text) {
  ga_string_list tokens = ga_split_string(text, ";");
  ga_arch arch;
  for (int i = 0; i < tokens.count; i++)
    if (!ga_is_digit(*tokens.items[i]) || strpbrk(tokens.items[i], ".+") ||
        !ga_parse_arch(tokens.items[i], &arch))
      return false;
  return tokens.count && ga_string_equals(text, ga_string_list_join(&tokens, ";"));
}
