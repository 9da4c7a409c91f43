/* Environment variables that indicate a packaging build. Shared with the preload library. */
#ifndef GA_PACKAGING_VARIABLES_H
#define GA_PACKAGING_VARIABLES_H

#define GA_PACKAGING_VARIABLES "SOURCE_DATE_EPOCH", "CONDA_BUILD", "CIBUILDWHEEL"

#endif
