/* Symbols declared before end_private.h have hidden visibility and internal linkage, to avoid
 * collisions with the application's symbols. GCC has no internal linkage pragma for C, so the
 * library is compiled with -fwhole-program. */
#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility push(hidden)
#endif
#ifdef __CUDACC__
/* The namespace is named, because nvcc rejects declared but undefined data tables in an unnamed
 * namespace. */
inline namespace gpuarch_private {
#elif defined(__cplusplus)
namespace {
#elif defined(__clang__)
/* The C library does not call every function that it shares with the gpuarch executable. */
#pragma clang diagnostic ignored "-Wunused-function"
#pragma clang attribute push(__attribute__((internal_linkage)), apply_to = function)
/* Give the data tables internal linkage. */
#define extern __attribute__((internal_linkage)) extern
#endif
