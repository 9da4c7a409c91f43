/* Constants that `gpuarch run` shares with its preload library and with autofill. */
#ifndef GA_RUN_CONSTANTS_H
#define GA_RUN_CONSTANTS_H

#include "../../core/stored_format.h"

/* Environment variables. */
#define GA_RUN_PROGRAM "_GPUARCH_RUN_PROGRAM"     /* Path of the gpuarch executable. */
#define GA_RUN_STATE "_GPUARCH_RUN_STATE"         /* A serialized ga_run_state. */
#define GA_RUN_DIRECTORY "_GPUARCH_RUN_DIRECTORY" /* Temporary directory for the records. */
#define GA_RUN_LAUNCHED "_GPUARCH_RUN_LAUNCHED"   /* "PID TOOL_KIND" that is already intercepted. */
#define GA_RUN_SUSPENDED "_GPUARCH_RUN_SUSPENDED" /* If set, no descendant is intercepted. */
#define GA_RUN_CONFIGURING "_GPUARCH_RUN_CONFIGURING"     /* Set during a CMake configure step. */
#define GA_RUN_IN_CONFIGURE_SCRIPT "_GPUARCH_RUN_PROBING" /* Unset for Make and Ninja. */
#define GA_RUN_TREE "_GPUARCH_RUN_TREE" /* "KEY DIRECTORY" of the innermost Make or Ninja. */

/* Files in the run directory. */
#define GA_PACKAGING_FILE                                                                          \
  "packaging" /* Pairs of lines: an environment entry, and its substitute. */
#define GA_CLEARED_ENVIRONMENT_ITEM "cleared" /* Prefix of files that each hold a program name. */

#endif
