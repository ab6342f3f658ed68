# Finds CCCL's headers for the cpu back end; nvcc brings its own. Installed with the package.
# CCCL's own CMake package is left alone, since a user may have configured its Thrust for CUDA.
include_guard(GLOBAL)

function(_polyheap_is_cccl_3 valid dir)
  set(version "")
  if(EXISTS "${dir}/cuda/std/__cccl/version.h")
    file(STRINGS "${dir}/cuda/std/__cccl/version.h" version REGEX "define CCCL_VERSION 3[0-9]+$")
  endif()
  if(NOT version)
    set(${valid} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets the cache entry POLYHEAP_CCCL_INCLUDE_DIR. The arguments are directories to try first.
function(_polyheap_find_cccl)
  find_path(POLYHEAP_CCCL_INCLUDE_DIR thrust/version.h
    HINTS ${CCCL_ROOT} ENV CCCL_ROOT ${ARGN} ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES}
    PATHS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
    PATH_SUFFIXES cccl include/cccl include
    VALIDATOR _polyheap_is_cccl_3
    DOC "The directory that holds CCCL 3's thrust/, cub/ and cuda/")
endfunction()
