/* The whole C library as one translation unit. The CMake target GPUArch::gpuarch compiles it in a
 * language that the user's project has enabled, so the included files are valid as both C11 and
 * C++. */
#if defined(__GNUC__) && !defined(GA_BUILDING_ITSELF)
#pragma GCC system_header /* The user's warning flags do not apply to this code. */
#endif

// NOLINTBEGIN(bugprone-suspicious-include)
// clang-format off
#ifndef __CUDA_ARCH__ /* The library has no device code. */
#include "../include/gpuarch.h"
#include "../core/platform/system_headers.h"
#include "begin_private.h"
#include "../core/platform/internal.h"
#include "../core/probe/probe.h"
#include "../core/arch/hardware.c"
#include "../core/arch/version.c"
#include "../core/data/chips.c"
#include "../core/data/releases.c"
#include "../core/platform/file_search.c"
#include "../core/platform/path.c"
#include "../core/platform/posix_file.c"
#include "../core/platform/posix_library.c"
#include "../core/platform/posix_process.c"
#include "../core/platform/posix_system.c"
#include "../core/platform/subprocess.c"
#include "../core/platform/subprocess_state.c"
#include "../core/platform/windows_file.c"
#include "../core/platform/windows_library.c"
#include "../core/platform/windows_process.c"
#include "../core/platform/windows_system.c"
#include "../core/probe/library_call.c"
#include "../core/probe/library_task.c"
#include "../core/probe/probe_result.c"
#include "../core/probe/usable.c"
#include "../core/util/escape.c"
#include "../core/util/memory_pool.c"
#include "../core/util/string.c"
#include "end_private.h"
#include "query.c"
#endif
// clang-format on
// NOLINTEND(bugprone-suspicious-include)
