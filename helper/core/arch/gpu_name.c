/* Normalizes a GPU name to the words of an entry in the product table. Every token must be
 * recognized, so that "A100 H100" is never parsed as one A100 with a qualifier. */
#include "arch.h"

enum {
  MAX_GPU_NAME_LENGTH = 128,
  MAX_NAME_TOKENS = 28,
  MAX_NAME_TOKEN_SIZE = 24,
  LONG_MODEL_LENGTH = 4
};

static const char size_units[] = "gb g gib gi c"; /* "c" counts a MIG profile's compute slices. */

/* A run of letters or of digits. */
typedef struct {
  char text[MAX_NAME_TOKEN_SIZE];
  char separator; /* 0 if adjacent to the previous token, else ' ', '.' or '-' */
} name_token;

typedef struct {
  name_token items[MAX_NAME_TOKENS + 3]; /* padding for lookahead */
  int count;
} name_tokens;

static bool push_name_token(name_tokens *tokens, const char *text, size_t length, char separator) {
  if (tokens->count == MAX_NAME_TOKENS || length >= MAX_NAME_TOKEN_SIZE)
    return false;
  name_token *new_token = &tokens->items[tokens->count++];
  *new_token = (name_token){"", separator};
  memcpy(new_token->text, text, length);
  return true;
}

/* Returns the spelling of `word` that the product table uses. */
static const char *normalize_gpu_name_token(const char *word) {
  return ga_string_equals(word, "lovelace") ? "ada" : ga_has_token("gt gts", word) ? "gtx" : word;
}

static bool is_brand_token(const char *word) {
  return ga_string_equals(word, "geforce") || ga_is_product_name_token(word);
}

static bool is_known_gpu_name_token(const char *word) {
  static const char *const word_lists[] = {ga_marketing_tokens, ga_numbered_tokens,
                                           ga_attached_tokens, ga_model_suffixes, size_units};
  for (int i = 0; i < GA_ARRAY_LENGTH(word_lists); i++)
    if (ga_has_token(word_lists[i], word))
      return true;
  return ga_lookup_generation(word, NULL) || is_brand_token(word);
}

/* Splits concatenated words: "rtxpro", "teslav", "titanxp". The last one or two letters need not be
 * a known word, because they may belong to a model. */
static bool push_letter_tokens(name_tokens *tokens, const char *text, size_t length,
                               char separator) {
  for (size_t prefix_length = length; prefix_length > 0; prefix_length--) {
    if (!push_name_token(tokens, text, prefix_length, separator))
      continue;
    const char *word = tokens->items[tokens->count - 1].text;
    if ((prefix_length == length && length <= 2) ||
        (prefix_length > 1 && is_known_gpu_name_token(normalize_gpu_name_token(word))))
      return prefix_length == length ||
             push_letter_tokens(tokens, text + prefix_length, length - prefix_length, 0);
    tokens->count--;
  }
  return false;
}

static bool tokenize_gpu_name(const char *name, name_tokens *tokens) {
  for (char separator = ' '; *name;) {
    size_t digit_count = strspn(name, "0123456789");
    size_t letter_count = strspn(name, "abcdefghijklmnopqrstuvwxyz");
    if ((digit_count && !push_name_token(tokens, name, digit_count, separator)) ||
        (letter_count && !push_letter_tokens(tokens, name, letter_count, separator)) ||
        (!digit_count && !letter_count && !strchr(" \t-_.:+/()[]", *name)))
      return false;
    if (digit_count || letter_count)
      separator = 0;
    else if (separator != ' ')
      separator = strchr(" \t/", *name) ? ' ' : *name == '.' ? '.' : '-';
    name += digit_count || letter_count ? digit_count + letter_count : 1;
  }
  for (int i = tokens->count; i < tokens->count + 3; i++)
    tokens->items[i] = (name_token){"", ' '};
  return true;
}

typedef struct {
  ga_product_name product;
  const char *model;             /* "a100", "4090", "860m" */
  const char *model_with_suffix; /* `model` plus an optional suffix; looked up first */
  int brand_count;               /* number of product words other than the model */
  bool has_qualifier;            /* a word such as "Ti" identifies a bare number as a GPU */
  bool is_generation_separate;   /* a space separates the generation from the rest */
} name_parts;

static bool is_number_token(const name_token *token) {
  return ga_is_digit(*token->text);
}

/* The parse_* functions return the number of tokens consumed, or 0 if the tokens do not belong to
 * the name. parse_model_suffix returns 0 for no suffix and -1 for an unknown model. */

static int parse_model_suffix(name_parts *parts, const name_token *token) {
  bool is_numeric = ga_is_digit(*parts->model);
  bool is_separate_a = is_numeric && ga_string_equals(token->text, "a") &&
                       !is_number_token(token + 1); /* the A of "RTX 3050 A" */
  bool is_count =
      ga_string_equals(token->text, "x") && is_number_token(token + 1) && !token[1].separator;
  bool is_generic_suffix = ga_has_token(ga_model_suffixes, token->text);
  if (!is_separate_a && (token->separator || is_count || ga_string_equals(token->text, "ti") ||
                         (token->text[2] && !is_generic_suffix)))
    return ga_is_product_name_token(parts->model) ? 0 : -1;
  /* GeForce 940MX and 940A are the 940M. */
  bool is_mobile =
      is_numeric && strlen(parts->model) < LONG_MODEL_LENGTH && ga_has_token("a mx", token->text);
  const char *full_model = ga_format_string("%s%s", parts->model, is_mobile ? "m" : token->text);
  bool is_vgpu = token[1].separator == '-' && is_number_token(token + 1); /* "V100DX-16Q" */
  parts->has_qualifier |= is_mobile && token->text[1];
  parts->model_with_suffix = full_model;
  if (strlen(parts->model) < LONG_MODEL_LENGTH || !(is_generic_suffix || is_vgpu) ||
      !ga_is_product_name_token(parts->model))
    parts->model = full_model;
  return ga_is_product_name_token(parts->model) ? 1 : -1;
}

static int parse_model_tokens(name_parts *parts, const name_token *token) {
  int consumed_count = is_number_token(token) ? 1 : 2;
  name_parts candidate = *parts;
  candidate.model = ga_format_string("%s%s", token->text, consumed_count == 2 ? token[1].text : "");
  int suffix_token_count = is_number_token(token + consumed_count - 1)
                               ? parse_model_suffix(&candidate, token + consumed_count)
                               : -1;
  if (suffix_token_count < 0)
    return 0;
  *parts = candidate;
  return consumed_count + suffix_token_count;
}

static int parse_number_token(name_parts *parts, const name_token *token) {
  if (ga_has_token(size_units, token[1].text))
    return 2;
  if (!parts->model)
    return token->separator == '.' ? 0 : parse_model_tokens(parts, token);
  /* A memory size, count or vGPU profile: "a100_80", "a100:4", "H100L-2-24C". After a space the
   * number is a separate entry; after a dot or a bare number it is part of a version. */
  bool is_bare_number = ga_is_digit(*parts->model) && !parts->brand_count && !parts->has_qualifier;
  if (token->separator != '-' || is_bare_number || strlen(token->text) > 3 ||
      ga_parse_integer(token->text) >= 500)
    return 0;
  return 1 + (!token[1].separator && strlen(token[1].text) == 1);
}

static int parse_alphabetic_token(name_parts *parts, const name_token *token) {
  const char *word = normalize_gpu_name_token(token->text);
  bool has_started = parts->model || parts->brand_count;
  bool is_separate = has_started && token->separator == ' ';
  bool precedes_number = is_number_token(token + 1) && strlen(token[1].text) < 4;
  int consumed_count = parts->model ? 0 : parse_model_tokens(parts, token);
  if (consumed_count)
    return consumed_count;
  if (ga_lookup_generation(word, NULL)) {
    if (parts->product.generation && !ga_string_equals(parts->product.generation, word))
      return 0;
    parts->product.generation = word;
    parts->is_generation_separate |= (has_started ? token->separator : token[1].separator) == ' ';
    return 1;
  }
  if (has_started && precedes_number && ga_string_equals(word, "x") &&
      (parts->model || !token[1].separator))
    return 2; /* a count: "H100 x8" */
  if (is_brand_token(word) &&
      (word[1] || (has_started && !parts->model))) { /* the V of "TITAN V" */
    /* "A100 Orin" is two names; "RTX 6000 Pro" is one. */
    bool starts_second_name = parts->model && is_separate && !ga_string_equals(word, "pro");
    parts->brand_count++;
    return !starts_second_name && ga_string_list_append_unique(&parts->product.words, word);
  }
  if (ga_has_token(ga_numbered_tokens, word)) {
    bool consumes_number =
        precedes_number && (!token[1].separator || ga_string_equals(word, "rev"));
    return ga_string_equals(word, "v") && (!has_started || strlen(token[1].text) != 1)
               ? 0
               : 1 + consumes_number;
  }
  if (ga_string_equals(word, "core")) /* "H100 Tensor Core", but not "1080 core" */
    return has_started && ga_string_equals(token[-1].text, "tensor");
  if (ga_string_equals(word, "max")) /* "Max-Q", but not Apple's "M4 Max" */
    return has_started && ga_string_equals(token[1].text, "q");
  if (ga_has_token(ga_attached_tokens, word))
    return has_started && !is_separate;
  parts->has_qualifier |= ga_has_token("ti super", word);
  bool starts_next_name = is_separate && ga_has_token("nvidia tesla", word);
  /* A short leading word probably denotes another product: "E1080" is a server. */
  return !starts_next_name && (has_started || word[2]) && ga_has_token(ga_marketing_tokens, word);
}

static bool lookup_model(name_parts *parts, const char *model, ga_arch_list *gpus) {
  ga_product_name product = parts->product;
  product.words = (ga_string_list){0};
  ga_string_list_extend(&product.words, parts->product.words);
  ga_string_list_append(&product.words, product.required_word = model);
  return ga_lookup_product(&product, gpus);
}

static bool lookup_name_parts(name_parts *parts, ga_arch_list *gpus) {
  ga_product_name *product = &parts->product;
  if (!parts->model && !parts->brand_count)
    return product->generation && ga_lookup_generation(product->generation, gpus);
  if (!parts->model) {
    product->required_word = product->words.items[product->words.count - 1];
    if (ga_has_token("jetson tegra geforce", product->required_word))
      product->required_word = product->words.items[0];
    /* "Blackwell Thor" is two entries; "TITAN X (Pascal)" and "Blackwell Ultra" are one. */
    bool is_two_entries = parts->is_generation_separate &&
                          ga_string_list_find(&product->words, "titan") < 0 &&
                          !ga_string_equals(product->required_word, "ultra");
    /* "Jetson Nano Super" may abbreviate "Jetson Orin Nano Super", which is not a Jetson Nano. */
    bool is_ambiguous = parts->has_qualifier && ga_string_list_find(&product->words, "orin") < 0;
    return !is_two_entries && !is_ambiguous && ga_lookup_product(product, gpus);
  }
  const char *rest = parts->model;
  int number = ga_consume_integer(&rest);
  /* "Blackwell RTX 5090" is two entries: only workstation names include a generation. */
  bool is_workstation = number % 100 == 0 || number == 5880;
  if (parts->is_generation_separate && !is_workstation)
    return false;
  /* "GeForce RTX 3000" is a series, and not the workstation card of that number. */
  if (is_workstation && (ga_string_list_find(&product->words, "geforce") >= 0 ||
                         ga_string_list_find(&product->words, "gtx") >= 0))
    return false;
  /* Without a brand or qualifier, "4000", "580" and "4080M" are ambiguous; "4090" is not. */
  bool is_unambiguous =
      number > 1000 && !is_workstation && !ga_find_after(parts->model_with_suffix, "m");
  if (number > 0 && !is_unambiguous && !parts->brand_count && !product->generation &&
      !parts->has_qualifier)
    return false;
  product->allows_geforce_prefix =
      number > 0 && (product->generation || ga_string_list_find(&product->words, "quadro") < 0);
  return (parts->model_with_suffix && lookup_model(parts, parts->model_with_suffix, gpus)) ||
         lookup_model(parts, parts->model, gpus);
}

/* Returns `name` without a leading Kubernetes label or count ("8x"). Modifies `name`. */
static const char *strip_label_or_count(char *name) {
  char *equals = strchr(name, '=');
  if (equals) {
    *equals = '\0';
    const char *slash = strrchr(name, '/');
    return !strchr(name, ' ') && ga_has_token(ga_gpu_labels, slash ? slash + 1 : name) ? equals + 1
                                                                                       : "";
  }
  for (char *star = name; (star = strchr(star, '*'));)
    *star = 'x';
  const char *rest = name + strspn(name, "0123456789");
  const char *multiplier = rest + (*rest == ' ');
  bool has_count = rest > name && rest <= name + 3 && *multiplier == 'x' &&
                   !ga_strip_prefix(multiplier, "xavier");
  return has_count ? multiplier + 1 : name;
}

/* Removes a trailing core count with its description: "N1X (5120-core Blackwell RTX GPU)". */
static void remove_core_count(char *name) {
  char *parenthesis = strrchr(name, '(');
  const char *rest = parenthesis ? parenthesis + 1 : "";
  if (parenthesis && ga_consume_integer(&rest) > 0 && ga_strip_prefix(rest, "-core ") &&
      ga_string_equals(strchr(rest, ')'), ")"))
    *parenthesis = '\0';
}

bool ga_parse_gpu_name(const char *name, ga_arch_list *gpus) {
  if (strlen(name) > MAX_GPU_NAME_LENGTH)
    return false;
  char *lowercase_name = ga_string_to_lower(name);
  remove_core_count(lowercase_name);
  const char *stripped_name = strip_label_or_count(lowercase_name);
  const char *instance_product = ga_find_instance_product(stripped_name);
  name_tokens tokens;
  tokens.count = 0;
  bool is_valid = tokenize_gpu_name(instance_product ? instance_product : stripped_name, &tokens);
  ga_pool_free(lowercase_name);
  name_parts parts = {0};
  for (int i = 0, consumed_count; is_valid && i < tokens.count; i += consumed_count) {
    consumed_count =
        (is_number_token(&tokens.items[i]) ? parse_number_token
                                           : parse_alphabetic_token)(&parts, &tokens.items[i]);
    is_valid = consumed_count > 0;
  }
  return is_valid && lookup_name_parts(&parts, gpus);
}
