/* See begin_private.h. */
#ifdef __cplusplus
}
#elif defined(__clang__)
#undef extern
#pragma clang attribute pop
#endif
#if defined(__GNUC__) && !defined(_WIN32)
#pragma GCC visibility pop
#endif
