find_package(CUDAToolkit QUIET)
if(NOT TARGET CUDA::nvrtc)
  message(STATUS "polyheap: the toolkit has no NVRTC, so its test is left out")
  return()
endif()

add_executable(polyheap_nvrtc_compile compile.cpp)
target_link_libraries(polyheap_nvrtc_compile PRIVATE CUDA::nvrtc)

list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_include)
add_test(NAME cuda.compile.nvrtc
  COMMAND polyheap_nvrtc_compile "${CMAKE_CURRENT_SOURCE_DIR}/kernel.cu" -std=c++20 -rdc=true
    "-I${PROJECT_SOURCE_DIR}/include" "-I${toolkit_include}" "-I${toolkit_include}/cccl")
set_tests_properties(cuda.compile.nvrtc PROPERTIES LABELS build FAIL_REGULAR_EXPRESSION "warning")
