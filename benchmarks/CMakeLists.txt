if(NOT POLYHEAP_ENABLE_CUDA)
  message(FATAL_ERROR
    "The benchmarks measure the cuda back end, which is off (it needs nvcc 13 or later). "
    "Turn on POLYHEAP_ENABLE_CUDA, or turn off POLYHEAP_BUILD_BENCHMARKS.")
endif()
_polyheap_need_benchmark()

file(GLOB sources CONFIGURE_DEPENDS *.cu)
polyheap_add_executable(polyheap_benchmarks BACKEND cuda ${sources})
target_include_directories(polyheap_benchmarks PRIVATE . ../samples)
target_link_libraries(polyheap_benchmarks PRIVATE benchmark::benchmark)
