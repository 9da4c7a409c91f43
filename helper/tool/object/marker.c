/* Records where an object contains the names of CUDA's sections and of compiler interfaces. */
#include "object.h"

#include <stdlib.h>

static constexpr int MAX_MARKERS = 1 << 16;

ga_marker_kind ga_match_marker(const uint8_t *bytes, size_t size) {
  /* The strings omit the prefix "nv", so that the gpuarch executable itself contains no marker. */
  static const char *const texts[] = {[GA_MARKER_FATBIN_SECTION] = "_fatb",
                                      [GA_MARKER_RELOCATABLE_SECTION] = "_rel",
                                      [GA_MARKER_WRAPPER_SECTION] = "FatBi",
                                      [GA_MARKER_NVRTC_COMPILE] = "rtcCompileProgram",
                                      [GA_MARKER_NVRTC_GET_PTX] = "rtcGetPTX",
                                      [GA_MARKER_NVRTC_GET_CUBIN] = "rtcGetCUBIN",
                                      [GA_MARKER_NVRTC_GET_ARCHS] = "rtcGetSupported",
                                      [GA_MARKER_PTX_TRIPLE] = "ptx64-nvidia-cuda"};
  for (int kind = 1;
       kind < GA_ARRAY_LENGTH(texts) && size > 1 && bytes[0] == 'n' && bytes[1] == 'v'; kind++)
    if (size - 2 >= strlen(texts[kind]) && memcmp(bytes + 2, texts[kind], strlen(texts[kind])) == 0)
      return (ga_marker_kind)kind;
  return GA_MARKER_NONE;
}

void ga_add_marker(ga_object_parser *parser, uint64_t offset, ga_marker_kind kind) {
  if (kind == GA_MARKER_PTX_TRIPLE && offset && ga_view_has_bytes(parser->view, offset - 1, "=", 1))
    return; /* the match is in a command-line option, such as --target=nvptx64-nvidia-cuda */
  if (parser->marker_count < MAX_MARKERS &&
      (!parser->marker_count || parser->markers[parser->marker_count - 1].offset < offset))
    GA_ARRAY_APPEND(parser->markers, parser->marker_count, ((ga_marker){offset, kind}));
}

static int compare_marker_offsets(const void *left, const void *right) {
  uint64_t first = ((const ga_marker *)left)->offset;
  uint64_t second = ((const ga_marker *)right)->offset;
  return (first > second) - (first < second);
}

ga_marker_kind ga_get_marker_kind(const ga_object_parser *parser, uint64_t offset) {
  const ga_marker *marker =
      parser->marker_count
          ? bsearch(&(ga_marker){.offset = offset}, parser->markers, (size_t)parser->marker_count,
                    sizeof *parser->markers, compare_marker_offsets)
          : nullptr;
  return marker ? marker->kind : GA_MARKER_NONE;
}
