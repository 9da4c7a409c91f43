/* Parses the architecture flags in CMake's variables and properties. Under autofill it also fits
 * them, and preserves the surrounding text, including generator expressions. */
#include "../configure.h"

#define FLAG_SEPARATORS "; \t\r\n"
#define ESCAPED_COMMA "$<COMMA>"

typedef struct {
  const char *start, *end;
  const char *flag;        /* as NAME=VALUE */
  const char *condition;   /* the enclosing generator expressions, up to this flag; "" if none */
  const char *replacement; /* NULL if the flag is unchanged */
} flag_span;

typedef struct {
  flag_span *items;
  int count;
} flag_span_list;

bool ga_may_contain_arch_flags(const char *flags) {
  return flags && (strstr(flags, "arch") || strstr(flags, "code"));
}

/* Parses the value of the architecture flag `name`, which begins at `span->start`. Returns false if
 * the value is not a CUDA architecture. */
static bool read_arch_flag(const char *name, flag_span *span) {
  const char *end = span->start + strlen(name);
  ga_string_buffer value = {0};
  char quote = 0;
  for (end += strspn(end, "=" FLAG_SEPARATORS); *end && !strchr(FLAG_SEPARATORS ">)", *end);
       end++) {
    const char *mark = *end == '\\' ? end + 1 : end;
    if (ga_strip_prefix(end, ESCAPED_COMMA)) {
      ga_buffer_append(&value, ",");
      end += strlen(ESCAPED_COMMA) - 1;
    } else if (*mark != '"' && *mark != '\'') {
      ga_buffer_append_bytes(&value, end, 1);
    } else if (quote || !strchr(FLAG_SEPARATORS ">)", mark[1])) {
      quote = quote ? 0 : *mark;
      end = mark;
    } else {
      break; /* This quote was opened before the flag. */
    }
  }
  const char *text = ga_buffer_get_string(&value);
  span->end = end;
  span->flag = ga_format_string("%s=%s", name, text);
  /* Other tools have flags of these names: Apple's -arch arm64, or --offload-arch=gfx90a. */
  return strstr(text, "sm_") || strstr(text, "compute_") || strstr(text, "lto_") ||
         strchr(text, '$') || ga_has_token("native all all-major", text);
}

/* Returns the ga_nvcc_options entry for the option that begins at `start`, or NULL. */
static const ga_nvcc_option *find_nvcc_option_at_position(const char *text, const char *start) {
  if (*start != '-' || (start > text && !strchr(FLAG_SEPARATORS ":,\"'", start[-1])))
    return NULL;
  return ga_lookup_nvcc_option(ga_copy_substring(start, strcspn(start, "=>" FLAG_SEPARATORS)));
}

static flag_span_list find_arch_flags(const char *text) {
  flag_span_list spans = {0};
  const char *expression_start = text;
  const char *condition_end = text;
  int depth = 0;
  for (const char *c = text; ga_may_contain_arch_flags(c) && *c;) {
    const ga_nvcc_option *option = find_nvcc_option_at_position(text, c);
    const char *name = option ? ga_copy_substring(c, strcspn(c, "=>" FLAG_SEPARATORS)) : "";
    flag_span span = {.start = c};
    if (option && option->properties & GA_OPTION_FORWARDS_VALUE) {
      c += strlen(name);
      c += strspn(c, "=" FLAG_SEPARATORS);
      c += strcspn(c, "$>" FLAG_SEPARATORS);
    } else if (option && option->properties & GA_OPTION_NAMES_ARCHS &&
               read_arch_flag(name, &span)) {
      span.condition = ga_copy_substring(expression_start,
                                         depth ? (size_t)(condition_end - expression_start) : 0);
      GA_ARRAY_APPEND(spans.items, spans.count, span);
      c = span.end;
    } else {
      if (ga_strip_prefix(c, "$<") && !depth++)
        expression_start = c;
      depth -= *c == '>' && depth;
      if (strchr("<:,>", *c))
        condition_end = c + 1;
      c++;
    }
  }
  return spans;
}

/* True if the arguments around `position` are separated by spaces, not by semicolons. */
static bool is_in_command_line(const char *text, const char *position) {
  const char *start = position;
  while (start > text && start[-1] != ';')
    start--;
  const char *item = ga_copy_substring(start, strcspn(start, ";"));
  return strstr(item, "SHELL:") || (strchr(item, ' ') && !strstr(item, "$<"));
}

const char *ga_escape_expression_commas(const char *text) {
  ga_string_buffer escaped = {0};
  for (; *text; text++)
    ga_buffer_append(&escaped, *text == ',' ? ESCAPED_COMMA : "%c", *text);
  return ga_buffer_get_string(&escaped);
}

/* Returns `flags` fitted, or the same list if they are unchanged. The command's other flags are
 * unknown here, so architectures are only removed; the caller that has the complete command adds
 * missing architectures. */
static ga_string_list fit_flag_tokens(const ga_fit_parameters *fitting, ga_string_list flags,
                                      const char *mode, ga_code_list *codes) {
  ga_arch_flags parsed = {0};
  ga_string_list fitted = flags;
  ga_mark_arch_flags(&flags, &parsed);
  *codes = ga_expand_flag_codes(fitting, &parsed);
  if (!codes->count)
    return flags;
  if (mode) { /* `mode` allows only one -arch, so `flags` is complete. */
    ga_string_list command = ga_split_string(mode, " ");
    int mode_count = command.count;
    ga_string_list_extend(&command, flags);
    ga_string_list result = ga_fit_command(fitting, &command).arguments;
    if (result.items != command.items && ga_string_equals(result.items[0], command.items[0]))
      fitted = (ga_string_list){result.items + mode_count, result.count - mode_count};
    parsed = (ga_arch_flags){0};
    ga_mark_arch_flags(&fitted, &parsed);
    *codes = ga_expand_flag_codes(fitting, &parsed);
    return fitted;
  }
  ga_code_list reduced = ga_fit_codes(fitting, &(ga_fit_options){.is_partial = true}, codes);
  if (parsed.keywords & GA_KEYWORD_NATIVE || !ga_code_list_equals(codes, &reduced))
    fitted = ga_format_code_flags(&parsed, &reduced);
  *codes = reduced;
  return fitted;
}

/* Fits together the flags that have the condition of the span at index `first`. */
static void fit_flags_under_condition(const ga_fit_parameters *fitting, const char *text,
                                      flag_span_list spans, int first, ga_flag_syntax syntax,
                                      ga_fitted_text *result) {
  const char *condition = spans.items[first].condition;
  ga_string_list flags = {0};
  for (int i = 0; i < spans.count; i++)
    if (ga_string_equals(spans.items[i].condition, condition)) {
      if (i < first)
        return;
      ga_string_list_append(&flags, spans.items[i].flag);
    }
  const char *mode =
      syntax == GA_FLAGS_FOR_PTX     ? "-ptx"
      : syntax == GA_FLAGS_FOR_CUBIN ? "-cubin"
      : ga_read_flag_features(text) & GA_FEATURE_DLTO && strstr(spans.items[first].flag, "-arch=")
          ? "-dlto k.cu"
          : NULL;
  ga_code_list codes;
  ga_string_list fitted = fit_flag_tokens(fitting, flags, mode, &codes);
  ga_code_list_merge(&result->codes, &codes);
  if (fitted.items == flags.items)
    return;
  bool uses_spaces =
      syntax == GA_FLAGS_IN_LINE || is_in_command_line(text, spans.items[first].start);
  const char *replacement = ga_string_list_join(&fitted, uses_spaces ? " " : ";");
  for (int i = first; i < spans.count; i++)
    if (ga_string_equals(spans.items[i].condition, condition))
      spans.items[i].replacement = i > first    ? ""
                                   : *condition ? ga_escape_expression_commas(replacement)
                                                : replacement;
  result->changed = true;
}

static const char *apply_replacements(const char *text, flag_span_list spans) {
  ga_string_buffer output = {0};
  for (const flag_span *span = spans.items; span < spans.items + spans.count; span++) {
    if (!span->replacement)
      continue;
    size_t size = (size_t)(span->start - text);
    /* Removing a flag also removes the preceding separator. */
    size -= !*span->replacement && size && strchr("; ", span->start[-1]);
    ga_buffer_append_bytes(&output, text, size);
    ga_buffer_append(&output, "%s", span->replacement);
    text = span->end;
  }
  return ga_format_string("%s%s", ga_buffer_get_string(&output), text);
}

ga_fitted_text ga_read_flag_text(const ga_directory_state *state, const char *text) {
  ga_fitted_text result = {.text = text};
  flag_span_list spans = find_arch_flags(text);
  if (!spans.count)
    return result;
  ga_string_list flags = {0};
  for (int i = 0; i < spans.count; i++)
    ga_string_list_append(&flags, spans.items[i].flag);
  ga_fit_parameters fitting = ga_get_fit_parameters(state);
  ga_arch_flags parsed = {0};
  ga_mark_arch_flags(&flags, &parsed);
  result.codes = ga_expand_flag_codes(&fitting, &parsed);
  result.before = result.after = ga_convert_codes_to_archs(&result.codes);
  result.unknown = !result.codes.count;
  return result;
}

ga_fitted_text ga_fit_flag_text(const ga_directory_state *state, const char *text,
                                ga_flag_syntax syntax) {
  ga_fitted_text original = ga_read_flag_text(state, text);
  if (!state->fits_project_lists || (!original.codes.count && !original.unknown))
    return original;
  ga_fit_parameters fitting = ga_get_fit_parameters(state);
  ga_fitted_text result = {.before = original.before, .unknown = original.unknown};
  flag_span_list spans = find_arch_flags(text);
  for (int i = 0; i < spans.count; i++)
    fit_flags_under_condition(&fitting, text, spans, i, syntax, &result);
  result.after = ga_convert_codes_to_archs(&result.codes);
  result.text = result.changed ? apply_replacements(text, spans) : text;
  return result;
}

const char *ga_format_cubin_code_flag(const ga_code_list *codes) {
  return codes->count == 1 && codes->items->kind == GA_CODE_PTX
             ? ga_format_string("-code=sm_%s", ga_format_arch_name(codes->items->level))
             : NULL;
}
