# CPack pre-build script: adds the files from bundle.cmake to a tarball, for vendoring.
if(CPACK_GENERATOR STREQUAL "TGZ")
  set(DESTINATION "${CPACK_TEMPORARY_DIRECTORY}/share/gpuarch/bundle")
  include("${CMAKE_CURRENT_LIST_DIR}/bundle.cmake")
endif()
