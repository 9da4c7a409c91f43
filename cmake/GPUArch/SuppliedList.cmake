# Under autofill, the audit must distinguish a CMake target that got GPUArch's cached list from one
# for which the project set an equal list. So the cache entry is removed while CMake initializes a
# new target, and the unset property inherits the list from a global property instead.

function(_gpuarch_remove_cached_list variable access)
  _gpuarch_record_hook(target_begin)
  get_property(_gpuarch_help CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
  set(list "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
  if(access STREQUAL "UNKNOWN_READ_ACCESS" AND _gpuarch_help MATCHES "GPUArch" AND list)
    set_property(GLOBAL PROPERTY CUDA_ARCHITECTURES "${list}")
    set_property(GLOBAL PROPERTY GPUArch_REMOVED_LIST_HELP "${_gpuarch_help}")
    unset(CMAKE_CUDA_ARCHITECTURES CACHE)
  endif()
endfunction()

function(_gpuarch_restore_cached_list)
  _gpuarch_record_hook(target_end)
  get_property(_gpuarch_help GLOBAL PROPERTY GPUArch_REMOVED_LIST_HELP)
  if(_gpuarch_help)
    get_property(_gpuarch_list GLOBAL PROPERTY CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES "${_gpuarch_list}" CACHE STRING "${_gpuarch_help}")
    set_property(GLOBAL PROPERTY GPUArch_REMOVED_LIST_HELP)
  endif()
endfunction()

# For each new target, CMake reads the first variable before CMAKE_CUDA_ARCHITECTURES, and the second
# after it.
function(_gpuarch_watch_new_targets)
  set(docs "BRIEF_DOCS;CUDA architectures;FULL_DOCS;Inherited from GPUArch's autofill if unset")
  define_property(TARGET PROPERTY CUDA_ARCHITECTURES INHERITED ${docs})
  variable_watch(CMAKE_ANDROID_API_MIN _gpuarch_remove_cached_list)
  variable_watch(CMAKE_LINK_SEARCH_END_STATIC _gpuarch_restore_cached_list)
endfunction()
