# Turns on CMake's CUDA language where a suitable nvcc exists. Installed with the package.
include_guard(GLOBAL)

# Sets `out` to the architectures of this machine's GPUs that polyheap supports, or to nothing.
function(_polyheap_gpu_architectures out)
  # CMake looks for GPUs when it enables CUDA, and leaves an error text here if there is none.
  set(architectures ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
  list(TRANSFORM architectures REPLACE "-(real|virtual)$" "")
  list(FILTER architectures INCLUDE REGEX "^(75|[89][0-9]|[0-9][0-9][0-9])$")
  set(${out} "${architectures}" PARENT_SCOPE)
endfunction()

# Chooses this machine's GPUs, else the oldest supported. Both come with PTX, for any later GPU.
function(_polyheap_choose_architectures)
  _polyheap_gpu_architectures(architectures)
  if(NOT architectures)
    set(architectures 75)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures" FORCE)
endfunction()

function(_polyheap_find_nvcc)
  if(NOT DEFINED CMAKE_CUDA_COMPILER)
    # The toolkit's installers do not put nvcc on the PATH.
    set(path "$ENV{PATH}")
    set(ENV{PATH} "${path}:/usr/local/cuda/bin")
    include(CheckLanguage)
    check_language(CUDA)
    set(ENV{PATH} "${path}")
  endif()
endfunction()

# Sets `usable` to whether the cuda back end can be compiled in this directory. It is a macro
# because enable_language() does not work in a function.
macro(_polyheap_enable_cuda usable)
  _polyheap_find_nvcc()
  if(CMAKE_CUDA_COMPILER AND NOT CMAKE_CUDA_COMPILER_LOADED)
    if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
      enable_language(CUDA)
    else()
      enable_language(CUDA)
      _polyheap_choose_architectures()
    endif()
  endif()
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    set(${usable} ON)
  else()
    set(${usable} OFF)
  endif()
endmacro()

# Makes the users of `target` compile CUDA as C++20. CMake learnt nvcc's flag for that in 3.25.2.
# The choice is not exported, since an installed package may be used by another CMake.
function(_polyheap_require_cuda_20 target)
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25.2)
    target_compile_features(${target} INTERFACE $<BUILD_INTERFACE:cuda_std_20>)
  else()
    target_compile_options(${target} INTERFACE
      $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>>)
  endif()
endfunction()
