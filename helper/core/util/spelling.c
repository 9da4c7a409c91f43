#include "util.h"

enum { MAX_SPELLING_LENGTH = 48, MAX_SUGGESTIONS = 4 };

static int normalize_spelling(const char *text, char normalized[MAX_SPELLING_LENGTH]) {
  int size = 0;
  for (; *text && size < MAX_SPELLING_LENGTH; text++)
    if (ga_is_digit(*text) || ga_is_letter(*text))
      normalized[size++] = (char)(*text | 0x20);
  return size;
}

static int get_min_int(int left, int right) {
  return left < right ? left : right;
}

/* Returns the edit distance between `first` and `second`, ignoring case and punctuation. A
 * transposition of adjacent characters counts as one edit. */
static int compute_edit_distance(const char *first, const char *second) {
  char first_normalized[MAX_SPELLING_LENGTH];
  char second_normalized[MAX_SPELLING_LENGTH];
  int row_count = normalize_spelling(first, first_normalized);
  int column_count = normalize_spelling(second, second_normalized);
  int cost[MAX_SPELLING_LENGTH + 1][MAX_SPELLING_LENGTH + 1] = {{0}};
  for (int i = 0; i <= row_count; i++)
    for (int j = 0; j <= column_count; j++) {
      int min_distance = i + j;
      if (i && j)
        min_distance =
            get_min_int(get_min_int(cost[i - 1][j], cost[i][j - 1]) + 1,
                        cost[i - 1][j - 1] + (first_normalized[i - 1] != second_normalized[j - 1]));
      if (i > 1 && j > 1 && first_normalized[i - 1] == second_normalized[j - 2] &&
          first_normalized[i - 2] == second_normalized[j - 1])
        min_distance = get_min_int(min_distance, cost[i - 2][j - 2] + 1);
      cost[i][j] = min_distance;
    }
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): both counts are within the array
  return cost[row_count][column_count];
}

const char *ga_suggest_spelling(const char *name, const ga_string_list *candidates) {
  int min_distance = ((int)strlen(name) + 2) / 4;
  ga_string_list suggestions = {0};
  for (int i = 0; i < candidates->count; i++) {
    int distance = compute_edit_distance(name, candidates->items[i]);
    if (distance < min_distance) {
      min_distance = distance;
      suggestions.count = 0;
    }
    if (distance == min_distance && suggestions.count < MAX_SUGGESTIONS)
      ga_string_list_append_unique(&suggestions, candidates->items[i]);
  }
  if (suggestions.count < 2)
    return suggestions.count ? suggestions.items[0] : NULL;
  const char *last = suggestions.items[--suggestions.count];
  return ga_format_string("%s or %s", ga_string_list_join(&suggestions, ", "), last);
}
