# CPack pre-build script: adjusts the staged files of a .deb to comply with Debian policy.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")
set(doc "${usr}/share/doc/gpuarch")
file(RENAME "${usr}/share/doc/GPUArch" "${doc}")
file(RENAME "${doc}/LICENSE" "${doc}/copyright")
configure_file("${CMAKE_CURRENT_LIST_DIR}/../CHANGELOG.md" "${doc}/NEWS" COPYONLY)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(
  WRITE "${doc}/changelog"
  "gpuarch (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
  "  * NEWS.gz lists the changes.\n\n"
  " -- ${CPACK_PACKAGE_CONTACT}  ${date}\n"
)
execute_process(
  COMMAND gzip -9n "${doc}/changelog" "${doc}/NEWS" "${usr}/share/man/man1/gpuarch.1"
  COMMAND_ERROR_IS_FATAL ANY
)

# A build for a prefix other than /usr does not use the multiarch directory.
if(CPACK_GPUARCH_MULTIARCH AND EXISTS "${usr}/lib/libgpuarch.a")
  set(lib "${usr}/lib/${CPACK_GPUARCH_MULTIARCH}")
  file(READ "${usr}/lib/pkgconfig/gpuarch.pc" text)
  string(REPLACE "includedir=\${pcfiledir}" "includedir=\${pcfiledir}/.." text "${text}")
  file(WRITE "${lib}/pkgconfig/gpuarch.pc" "${text}")
  file(REMOVE_RECURSE "${usr}/lib/pkgconfig")
  file(GLOB names RELATIVE "${usr}/lib" "${usr}/lib/*gpuarch*")
  foreach(name IN LISTS names)
    file(RENAME "${usr}/lib/${name}" "${lib}/${name}")
  endforeach()
endif()
