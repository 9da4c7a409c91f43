# Registers each test_* function in integration/ as one test, which support/run-case runs.

find_program(BASH bash REQUIRED)
find_program(SYSTEM_NVCC nvcc PATHS /usr/local/cuda/bin NO_CMAKE_FIND_ROOT_PATH)

foreach(name mock_library mock_library_incomplete)
  add_library(${name} MODULE mocks/library.c)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX .lib)
  # Unsanitized programs also load these libraries.
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
endforeach()
target_compile_definitions(mock_library_incomplete PRIVATE INCOMPLETE)
add_executable(mock_tool mocks/tool.c)
add_executable(mock_echo mocks/echo.c)

find_package(Threads REQUIRED)
add_executable(query_from_threads unit/query_from_threads.c)
target_link_libraries(query_from_threads PRIVATE gpuarch_library Threads::Threads)

foreach(name print_release_data print_nvcc_options)
  add_executable(${name} unit/${name}.c)
  target_link_libraries(${name} PRIVATE gpuarch_tool)
endforeach()

# Each of these programs is one test.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_properties.c unit/*_test.c)
foreach(file IN LISTS unit_tests)
  cmake_path(GET file STEM name)
  add_executable(${name} "${file}")
  target_link_libraries(${name} PRIVATE gpuarch_tool)
  add_test(NAME unit.${name} COMMAND ${name})
endforeach()

set(suites portable)
if(CMAKE_CROSSCOMPILING)
  list(APPEND suites cross)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(APPEND suites linux)
endif()
if(WIN32)
  list(APPEND suites windows)
  add_executable(wine_bridge mocks/wine_bridge.c)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND suites native cmake gpu)
endif()

list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
file(
  GENERATE OUTPUT config.sh
  CONTENT
    "SOURCE='${PROJECT_SOURCE_DIR}'
BUILD='${PROJECT_BINARY_DIR}'
CMAKE='${CMAKE_COMMAND}'
PROGRAM='$<TARGET_FILE:gpuarch>'
TEST_BINARY_DIR='$<TARGET_FILE_DIR:mock_tool>'
EXE='${CMAKE_EXECUTABLE_SUFFIX}'
EMULATOR='${emulator}'
SYSTEM_NVCC='${SYSTEM_NVCC}'
"
)

foreach(suite IN LISTS suites)
  file(GLOB files CONFIGURE_DEPENDS integration/${suite}/*.sh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(GET file STEM topic)
    file(STRINGS "${file}" lines REGEX "^test_")
    foreach(line IN LISTS lines)
      # test_name() { # needs: cuda slurm
      string(REGEX MATCH "^test_([a-z0-9_]+)\\(\\) {( # needs: (.*))?" line "${line}")
      set(name ${suite}.${topic}.${CMAKE_MATCH_1})
      set(case test_${CMAKE_MATCH_1})
      string(REPLACE " " ";" needs "${CMAKE_MATCH_3}")
      add_test(
        NAME ${name}
        COMMAND
          "${BASH}" "${CMAKE_CURRENT_SOURCE_DIR}/support/run-case" config.sh "${file}" ${case}
          ${needs}
      )
      set_tests_properties(
        ${name}
        PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 400 LABELS "${suite};${needs}"
      )
    endforeach()
  endforeach()
endforeach()
