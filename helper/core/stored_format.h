/* Identifiers and strings that are stored in build directories. They must not change, because later
 * releases read them. cmake/ duplicates the names that it uses without the helper, and
 * tests/integration/cmake/upgrade.sh tests the build directories of each release. */
#ifndef GA_STORED_FORMAT_H
#define GA_STORED_FORMAT_H

/* Internal cache entries. The leading underscore of the GA_STORED_LIST_* names excludes them from
 * `cmake -U 'GPUArch_*'`. */
#define GA_STORED_CACHE_PREFIX "GPUArch_KEPT_"
#define GA_STORED_LIST_VALUE "_GPUArch_KEPT_ANSWER"
#define GA_STORED_LIST_REQUEST "_GPUArch_KEPT_REQUEST"

/* Help strings, which identify the writer of a cache entry. CMake itself writes GA_CMAKE_LIST_HELP
 * and GA_COMMAND_LINE_HELP. */
#define GA_STORED_LIST_HELP "CUDA architectures, as chosen by GPUArch"
#define GA_STORED_OPTION_HELP "Set by GPUArch's autofill"
#define GA_STORED_PRESET_HELP "Set by the project's preset"
#define GA_CMAKE_LIST_HELP "CUDA architectures"
#define GA_COMMAND_LINE_HELP "No help, variable specified on the command line."

/* Names used by autofill, which sets the architectures of an unmodified CMake project: the script
 * that the CMake cache references, the directory of the module copy, and the first line of an
 * external project's preload script. */
#define GA_STORED_AUTOFILL_FILE "GPUArchAuto.cmake"
#define GA_STORED_MODULE_DIRECTORY ".gpuarch-module" /* See cmake/GPUArch/ModuleCopy.cmake. */
#define GA_STORED_PRELOAD_HEADING "# Written by GPUArch's autofill in the parent project.\n"

/* The compiler command in a Meson build directory: gpuarch internal-launch --state=TEXT nvcc. */
#define GA_STORED_LAUNCH_COMMAND "internal-launch"
#define GA_STORED_STATE_OPTION "--state="

/* Stamp directory in a Make or Ninja build directory. Each output file whose architecture flags
 * GPUArch rewrote has one stamp file: a line "KEY SAVED_TIME PATH", followed by one source file per
 * line. */
#define GA_STORED_STAMP_DIRECTORY ".gpuarch-stamps"

#endif
