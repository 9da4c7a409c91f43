# Autofill: selects the CUDA architectures of a project that does not call find_package(GPUArch).
#
#   cmake -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=/path/to/GPUArchAuto.cmake ...
#
# Before CMake 3.24, pass this file in CMAKE_PROJECT_INCLUDE_BEFORE instead.
get_property(_gpuarch_in_test GLOBAL PROPERTY IN_TRY_COMPILE)
if(NOT COMMAND _gpuarch_configure AND NOT _gpuarch_in_test)
  set(_gpuarch_autofill TRUE)
  cmake_policy(GET CMP0104 _gpuarch_cmp0104) # The module's functions have their own policies.
  if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/GPUArchConfig.cmake")
    include("${CMAKE_CURRENT_LIST_DIR}/GPUArchConfig.cmake")
  else()
    include("${CMAKE_CURRENT_LIST_DIR}/FindGPUArch.cmake")
  endif()
  unset(_gpuarch_autofill)
  if(_GPUArch_COPY_MODULE)
    include("${CMAKE_CURRENT_LIST_DIR}/GPUArch/ModuleCopy.cmake" OPTIONAL)
  endif()
endif()
unset(_gpuarch_in_test)
