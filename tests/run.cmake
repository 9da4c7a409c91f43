# Builds GPUArch in build/, and runs its tests: cmake -P tests/run.cmake
cmake_minimum_required(VERSION 4.4)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

math(EXPR cores "${cores} + 1") # Oversubscribe, because some tests mostly sleep.

function(run_command)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${root}/build" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(MAKE_DIRECTORY "${root}/build")
run_command("${CMAKE_COMMAND}" "${root}" -DBUILD_TESTING=ON)
run_command("${CMAKE_COMMAND}" --build . --parallel ${cores})
run_command("${CMAKE_CTEST_COMMAND}" --output-on-failure --no-label-summary --parallel ${cores})
