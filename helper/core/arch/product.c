/* Lookups in the product and cloud instance tables. */
#include "arch.h"

/* Returns the start of the next product after `*cursor` that contains `word`, or NULL. Advances
 * `*cursor`. */
static const char *find_next_product(const char *product_names, const char **cursor,
                                     const char *word) {
  size_t length = strlen(word);
  for (const char *match; length && (match = strstr(*cursor, word));) {
    *cursor = match + length;
    if ((match == product_names || strchr(" _", match[-1])) && strchr(" _", match[length])) {
      while (match > product_names && match[-1] != ' ')
        match--;
      return match;
    }
  }
  return NULL;
}

bool ga_is_product_name_token(const char *word) {
  for (int i = 0; i < ga_product_count; i++)
    if (find_next_product(ga_products[i].names, &(const char *){ga_products[i].names}, word))
      return true;
  return false;
}

static bool is_chip_in_generation(const ga_chip *chip, const char *generation) {
  return *generation == (*chip->generation | 0x20) &&
         ga_string_equals(generation + 1, chip->generation + 1);
}

/* Returns the word count of `product` if it matches all of `name`, otherwise 0. */
static int count_matching_tokens(const char *product, const ga_product_name *name, bool is_tegra) {
  const char *brands = is_tegra ? "jetson tegra" : "rtx gtx geforce quadro";
  char *copy = ga_copy_substring(product, strcspn(product, " "));
  ga_string_list product_words = {0};
  for (char *word = copy; word; word = word ? word + 1 : NULL) {
    ga_string_list_append(&product_words, word);
    if ((word = strchr(word, '_')))
      *word = '\0';
  }
  bool is_match = true;
  for (int i = 0; i < product_words.count; i++)
    is_match &= ga_string_list_find(&name->words, product_words.items[i]) >= 0 ||
                ga_string_equals(product_words.items[i], name->generation) ||
                (name->allows_geforce_prefix && ga_has_token("rtx gtx", product_words.items[i]));
  for (int i = 0; i < name->words.count; i++)
    is_match &= ga_string_list_find(&product_words, name->words.items[i]) >= 0 ||
                ga_has_token(brands, name->words.items[i]);
  ga_pool_free(copy);
  ga_pool_free((void *)product_words.items);
  return is_match ? product_words.count : 0;
}

bool ga_lookup_product(const ga_product_name *name, ga_arch_list *gpus) {
  ga_arch_list best_matches = {0};
  int max_word_count = 1;
  for (const ga_product_row *row = ga_products; row < ga_products + ga_product_count; row++) {
    const ga_chip *chip = ga_find_chip(row->cc);
    if (name->generation && !is_chip_in_generation(chip, name->generation))
      continue;
    const char *cursor = row->names;
    for (const char *product;
         (product = find_next_product(row->names, &cursor, name->required_word));) {
      int word_count = count_matching_tokens(product, name, chip->is_tegra);
      if (word_count > max_word_count) {
        max_word_count = word_count;
        best_matches.count = 0;
      }
      if (word_count == max_word_count)
        ga_arch_list_add(&best_matches, row->cc, 0, GA_REAL_AND_VIRTUAL);
    }
  }
  ga_arch_list_merge(gpus, &best_matches);
  ga_pool_free(best_matches.items);
  return best_matches.count > 0;
}

/* Excludes the Tesla generation: in a request, "Tesla" is the brand, which spans six
 * generations. */
static bool has_requestable_generation(const ga_chip *chip) {
  return !chip->is_tegra && chip->cc >= 20;
}

bool ga_lookup_generation(const char *name, ga_arch_list *gpus) {
  bool found = false;
  for (const ga_chip *chip = ga_chips; chip < ga_chips + ga_chip_count; chip++)
    if (has_requestable_generation(chip) && is_chip_in_generation(chip, name)) {
      if (gpus)
        ga_arch_list_add(gpus, chip->cc, 0, GA_REAL_AND_VIRTUAL);
      found = true;
    }
  return found;
}

const char *ga_find_instance_product(const char *type) {
  if (ga_strip_prefix(type, "standard ")) { /* the Azure portal's spelling */
    ga_string_list words = ga_split_string(type, " ");
    type = ga_string_list_join(&words, "_");
  }
  if (strchr(type, ' '))
    return NULL;
  const char *unprefixed_type = ga_strip_prefix(type, *type == 'm' ? "ml." : "standard_");
  for (int i = 0; i < ga_cloud_instance_count; i++)
    if (ga_string_equals(ga_strip_pattern(type, ga_cloud_instances[i].types), "") ||
        (unprefixed_type &&
         ga_string_equals(ga_strip_pattern(unprefixed_type, ga_cloud_instances[i].types), "")))
      return ga_cloud_instances[i].product;
  return NULL;
}

const char *ga_strip_pattern(const char *text, const char *patterns) {
  const char *longest_match_end = NULL;
  for (const char *pattern = patterns; pattern; pattern = ga_find_after(pattern, " ")) {
    const char *rest = text;
    for (const char *pattern_char = pattern; rest && *pattern_char && *pattern_char != ' ';
         pattern_char++)
      if (*pattern_char == '#' || *pattern_char == '*')
        rest += strspn(rest, *pattern_char == '#' ? "0123456789" : "abcdefghijklmnopqrstuvwxyz");
      else
        rest = *rest == *pattern_char ? rest + 1 : NULL;
    if (rest && (!longest_match_end || rest > longest_match_end))
      longest_match_end = rest;
  }
  return longest_match_end;
}

ga_string_list ga_list_gpu_names(void) {
  ga_string_list known_names = {0};
  for (const ga_chip *chip = ga_chips; chip < ga_chips + ga_chip_count; chip++)
    if (has_requestable_generation(chip))
      ga_string_list_append_unique(&known_names, chip->generation);
  for (int i = ga_product_count - 1; i >= 0; i--)
    for (ga_string_list names = ga_split_string(ga_string_to_upper(ga_products[i].names), " ");
         names.count; names.count--) {
      ga_string_list words = ga_split_string(*names.items++, "_");
      ga_string_list_append(&known_names, ga_string_list_join(&words, " "));
    }
  return known_names;
}
