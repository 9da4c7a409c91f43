cmake_minimum_required(VERSION 3.18...4.4)

# Under FetchContent or add_subdirectory, nothing is built; this block only registers the module for
# find_package.
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  set(CMAKE_MODULE_PATH ${CMAKE_MODULE_PATH} "${CMAKE_CURRENT_SOURCE_DIR}/cmake" PARENT_SCOPE)
  set(load "include([==[${CMAKE_CURRENT_SOURCE_DIR}/cmake/FindGPUArch.cmake]==])\n")
  if(CMAKE_FIND_PACKAGE_REDIRECTS_DIR)
    # OVERRIDE_FIND_PACKAGE, FIND_PACKAGE_ARGS and CPM redirect find_package to this directory.
    file(WRITE "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/gpuarch-extra.cmake" "${load}")
  elseif(CPM_MODULE_PATH)
    # Before CMake 3.24, CPM writes a FindGPUArch.cmake that only sets GPUArch_FOUND. It may do so
    # after this file has run, so the real module is loaded when that variable is set.
    set_property(GLOBAL PROPERTY GPUArch_FETCHED "${CMAKE_CURRENT_SOURCE_DIR}")
    macro(_gpuarch_replace_stub variable access)
      if("${access}" STREQUAL "MODIFIED_ACCESS" AND CMAKE_CURRENT_LIST_DIR STREQUAL CPM_MODULE_PATH)
        get_property(_gpuarch_fetched GLOBAL PROPERTY GPUArch_FETCHED)
        include("${_gpuarch_fetched}/cmake/FindGPUArch.cmake")
      endif()
    endmacro()
    variable_watch(GPUArch_FOUND _gpuarch_replace_stub)
  endif()
  if(NOT EXISTS "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/gpuarch-config.cmake")
    # The CMAKE_MODULE_PATH entry is visible only in the parent directory, so other directories use
    # these config files. Version.cmake checks the requested version.
    set(GPUArch_DIR "${CMAKE_CURRENT_BINARY_DIR}" CACHE INTERNAL "")
    file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/GPUArchConfig.cmake" "${load}")
    file(
      WRITE "${CMAKE_CURRENT_BINARY_DIR}/GPUArchConfigVersion.cmake"
      "set(PACKAGE_VERSION_COMPATIBLE TRUE)\nset(PACKAGE_VERSION_EXACT TRUE)\n"
    )
  endif()
  return()
endif()

cmake_minimum_required(VERSION 4.4)
file(STRINGS helper/include/gpuarch.h version REGEX "define GPUARCH_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(
  GPUArch
  VERSION ${version}
  DESCRIPTION "Finds the NVIDIA GPUs that a build must serve, and checks that it does"
  LANGUAGES C
)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 13)
  message(
    FATAL_ERROR
    "The gpuarch tool is C23, but ${CMAKE_C_COMPILER} is GCC ${CMAKE_C_COMPILER_VERSION}. "
    "Configure a new build directory with CC set to GCC 13 or newer, or install a released wheel."
  )
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
if(MSVC)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
  add_compile_options(/utf-8)
endif()

include(cmake/GPUArch/Sources.cmake)
_gpuarch_list_sources(core_sources "${PROJECT_SOURCE_DIR}/helper" *.c core configure)
_gpuarch_list_sources(tool_sources "${PROJECT_SOURCE_DIR}/helper" *.c tool)
foreach(sources core_sources tool_sources)
  list(FILTER ${sources} EXCLUDE REGEX "/main\\.c$")
  list(TRANSFORM ${sources} PREPEND helper/)
endforeach()
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# C11, because user projects compile these files with the older compilers that CUDA toolkits
# require.
add_library(gpuarch_core STATIC ${core_sources})
set_target_properties(gpuarch_core PROPERTIES C_STANDARD 11)
target_link_libraries(gpuarch_core PUBLIC ${CMAKE_DL_LIBS} Threads::Threads)

add_library(gpuarch_tool STATIC ${tool_sources})
target_link_libraries(gpuarch_tool PUBLIC gpuarch_core)

# gpuarch_configure is not installed. Linking it verifies that core/ and configure/ do not depend on
# tool/.
add_executable(gpuarch_configure helper/configure/main.c)
set_target_properties(gpuarch_configure PROPERTIES C_STANDARD 11)
target_link_libraries(gpuarch_configure PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,gpuarch_core>)

option(GPUARCH_STATIC_LIBS "Link libarchive and the decompressors into the program" OFF)
if(GPUARCH_STATIC_LIBS)
  include(packaging/StaticLibs.cmake)
endif()
set(GPUARCH_DLL_PREFIX "" CACHE PATH "For Windows: a conda environment with the DLLs to install")
if(GPUARCH_DLL_PREFIX)
  include(packaging/WindowsLibs.cmake)
endif()

add_executable(gpuarch helper/tool/cli/main.c)
target_link_libraries(gpuarch PRIVATE gpuarch_tool)

add_library(gpuarch_library STATIC helper/runtime/gpuarch.c)
target_compile_definitions(gpuarch_library PRIVATE GA_BUILDING_ITSELF)
target_include_directories(gpuarch_library INTERFACE helper/include)
target_link_libraries(gpuarch_library PUBLIC ${CMAKE_DL_LIBS})
set_target_properties(
  gpuarch_library
  PROPERTIES C_STANDARD 11 OUTPUT_NAME gpuarch POSITION_INDEPENDENT_CODE ON
)

add_subdirectory(packaging)
add_subdirectory(helper/tool/launcher/preload)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING AND EXISTS "${PROJECT_SOURCE_DIR}/tests/CMakeLists.txt")
  enable_testing()
  add_subdirectory(tests)
endif()
