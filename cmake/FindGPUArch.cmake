#[=======================================================================[.rst:
FindGPUArch
-----------

Finds the NVIDIA GPUs that this build must serve and what the CUDA toolkit can
target, and sets ``CMAKE_CUDA_ARCHITECTURES`` to suit both.

.. code-block:: cmake

  find_package(GPUArch [<version>] [QUIET] [REQUIRED] [COMPONENTS MPI])

It works before ``project()``, before ``enable_language(CUDA)`` and after.

Imported Targets
^^^^^^^^^^^^^^^^

``GPUArch::gpuarch``
  The C library behind ``gpuarch.h``. It is compiled only where it is linked.

Result Variables
^^^^^^^^^^^^^^^^

``GPUArch_FOUND``
  False when there is no CUDA toolkit, or when this machine's GPUs are too old.
``GPUArch_ARCHITECTURES``, ``GPUArch_NVCC_FLAGS``, ``GPUArch_TORCH_LIST``
  The list, for CMake, nvcc and PyTorch.
``GPUArch_NUMBERS``, ``GPUArch_MIN_ARCHITECTURE``, ``GPUArch_MAX_ARCHITECTURE``
  The list as plain numbers, and the lowest and the highest of them.
``GPUArch_CMAKE_ARGS``
  Arguments that give a child project the same list, toolkit and host compiler.
``GPUArch_SOURCE``
  ``user``, a probe's name, ``slurm``, ``condor`` or ``fallback``.
``GPUArch_GPU_FOUND``, ``_CAPABILITIES``, ``_GPU_NAMES``, ``_BEST_GPU``
  This machine's visible GPUs.
``GPUArch_CUDA_COMPILER``, ``_CUDA_VERSION``, ``_CUDA_TOOLKIT_ROOT_DIR``
  The toolkit; also ``_MAX_CXX_STANDARD`` and ``_DRIVER_CUDA_VERSION``.
``GPUArch_CUDA_HOST_COMPILER``
  The host compiler that nvcc gets. It replaces one that the toolkit rejects.
``GPUArch_MPI_CUDA_AWARE``
  With the component ``MPI``: ``YES``, ``NO`` or ``UNKNOWN``.
``GPUArch_VERSION``, ``GPUArch_EXECUTABLE``
  GPUArch itself.

Hints
^^^^^

``GPUARCH_ARCHITECTURES``
  The user's request: ``86``, ``8.6+PTX``, ``A100``, ``portable``, ``slurm``...
``GPUARCH_CUDA_COMPILER``, ``GPUARCH_CUDA_TOOLKIT_ROOT_DIR``, ``GPUARCH_CUDA_FLAGS``
  Which toolkit, and extra flags for it.

``docs/cmake.md`` has the other settings, ``gpuarch_intersect`` and ``gpuarch_check``.

Examples
^^^^^^^^

.. code-block:: cmake

  project(app CXX)
  find_package(GPUArch)
  if(GPUArch_FOUND)
    enable_language(CUDA)
  endif()
#]=======================================================================]

if(CMAKE_VERSION VERSION_LESS 3.18)
  message(FATAL_ERROR "GPUArch needs CMake 3.18 or newer, but this is ${CMAKE_VERSION}.")
endif()

# CMake functions record the policy settings at their definition, so the calling project's policy
# settings do not apply to them.
cmake_policy(PUSH)
cmake_policy(VERSION 3.18...4.4)
if(NOT COMMAND _gpuarch_configure)
  set_property(GLOBAL PROPERTY GPUArch_MODULE 1.2.0 "${CMAKE_CURRENT_LIST_FILE}")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/Sources.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/BuildHelper.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/Scope.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/Presets.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/Toolchain.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/Protocol.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/Hooks.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/SuppliedList.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/ListFiles.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/Audit.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/Library.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/gpuarch_check.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/gpuarch_intersect.cmake")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/Version.cmake")
cmake_policy(POP)

if(NOT _gpuarch_definitions_only)
  _gpuarch_check_version()
  if(GPUArch_FOUND)
    _gpuarch_configure()
  endif()
endif()
