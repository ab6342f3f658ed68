# The commands that build one set of sources for either back end. Installed with the package.
#
#   polyheap_add_executable(<name> [BACKEND cuda|cpu] [EXCLUDE_FROM_ALL] <source>...)
#   polyheap_add_library(<name> [STATIC|SHARED|MODULE] [BACKEND cuda|cpu] [EXCLUDE_FROM_ALL] <source>...)
#
# Each *.cu, *.cpp, *.cc and *.cxx source is compiled by the back end's compiler: nvcc for cuda, the
# C++ compiler for cpu. The default is cuda if that back end is available. Files that should stay
# with the compiler that their extension implies go in a later target_sources().
include_guard(GLOBAL)

macro(polyheap_add_executable name)
  _polyheap_share_cuda_language()
  _polyheap_add_target(executable ${name} ${ARGN})
endmacro()

macro(polyheap_add_library name)
  _polyheap_share_cuda_language()
  _polyheap_add_target(library ${name} ${ARGN})
endmacro()

# After FetchContent, CUDA may be enabled in polyheap's directory and not in the caller's.
macro(_polyheap_share_cuda_language)
  if(TARGET polyheap::cuda AND NOT CMAKE_CUDA_COMPILER_LOADED)
    enable_language(CUDA)
  endif()
endmacro()

# Sets `out` to sources that `back_end`'s compiler will take. A file's LANGUAGE property holds for a
# whole directory, so a file with the other extension is included from a generated one instead.
function(_polyheap_sources_for out target back_end)
  if(back_end STREQUAL "cuda")
    set(foreign "\\.(cpp|cc|cxx)$")
    set(extension cu)
  else()
    set(foreign "\\.cu$")
    set(extension cpp)
  endif()
  set(sources "")
  foreach(source IN LISTS ARGN)
    if(source MATCHES "${foreign}")
      cmake_path(ABSOLUTE_PATH source NORMALIZE)
      cmake_path(GET source FILENAME name)
      string(MD5 hash "${source}")
      string(SUBSTRING "${hash}" 0 6 hash)
      set(wrapper "${CMAKE_CURRENT_BINARY_DIR}/${target}.sources/${name}.${hash}.${extension}")
      file(CONFIGURE OUTPUT "${wrapper}" CONTENT "#include \"@source@\"\n" @ONLY)
      set_source_files_properties("${wrapper}" PROPERTIES OBJECT_DEPENDS "${source}")
      set(source "${wrapper}")
    endif()
    list(APPEND sources "${source}")
  endforeach()
  set(${out} "${sources}" PARENT_SCOPE)
endfunction()

function(_polyheap_add_target kind name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" BACKEND "")
  set(call "polyheap_add_${kind}(${name})")
  if(NOT DEFINED arg_BACKEND AND NOT arg_KEYWORDS_MISSING_VALUES)
    set(arg_BACKEND cpu)
    if(TARGET polyheap::cuda)
      set(arg_BACKEND cuda)
    endif()
  endif()
  if(NOT "${arg_BACKEND}" MATCHES "^(cuda|cpu)$")
    message(FATAL_ERROR "${call}: BACKEND must be cuda or cpu, not '${arg_BACKEND}'.")
  elseif(NOT TARGET polyheap::${arg_BACKEND})
    message(FATAL_ERROR
      "${call}: the ${arg_BACKEND} back end is not available. cuda needs nvcc 13 or later and "
      "POLYHEAP_ENABLE_CUDA; cpu needs OpenMP and CCCL 3.")
  endif()

  # Keywords such as SHARED pass through with the sources.
  _polyheap_sources_for(arguments ${name} ${arg_BACKEND} ${arg_UNPARSED_ARGUMENTS})
  cmake_language(CALL add_${kind} ${name} ${arguments})

  # The property, unlike target_link_libraries(), leaves the caller free to use either signature.
  set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES polyheap::${arg_BACKEND})
  set_property(TARGET ${name} APPEND PROPERTY INTERFACE_LINK_LIBRARIES polyheap::${arg_BACKEND})
  if(arg_BACKEND STREQUAL "cuda")
    set_target_properties(${name} PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  endif()
endfunction()
