# Third-party code: each is used where it is installed, and else fetched at a pinned commit.
# Archives are much smaller than clones, and need no git.
include(FetchContent)
include("${CMAKE_CURRENT_LIST_DIR}/find_cccl.cmake")

# Fetches a repository for its headers alone, and sets `out` to its directory.
function(_polyheap_fetch_headers out name)
  message(STATUS "polyheap: fetching ${name}")
  FetchContent_Declare(${name} ${ARGN} SOURCE_SUBDIR not-a-cmake-project)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR dir)
  set(${out} "${dir}" PARENT_SCOPE)
endfunction()

# Sets `out` to CCCL's include directories.
function(_polyheap_need_cccl out)
  _polyheap_find_cccl()
  if(POLYHEAP_CCCL_INCLUDE_DIR)
    set(${out} "${POLYHEAP_CCCL_INCLUDE_DIR}" PARENT_SCOPE)
  else()
    _polyheap_fetch_headers(dir polyheap_cccl  # v3.0.1
      URL https://github.com/NVIDIA/cccl/archive/f19d875da0d8bfb2e38c109b2b40522b8abbbbc3.tar.gz)
    set(${out} "${dir}/libcudacxx/include" "${dir}/thrust" "${dir}/cub" PARENT_SCOPE)
  endif()
endfunction()

# Provides GTest::gtest_main and GTest::gmock.
function(_polyheap_need_googletest)
  find_package(GTest 1.12 CONFIG QUIET GLOBAL)
  if(NOT TARGET GTest::gmock)
    message(STATUS "polyheap: fetching GoogleTest")
    set(INSTALL_GTEST OFF)
    FetchContent_Declare(googletest SYSTEM  # v1.15.2
      URL https://github.com/google/googletest/archive/b514bdc898e2951020cbdca1304b75f5950d1f59.tar.gz)
    FetchContent_MakeAvailable(googletest)
  endif()
endfunction()

# Provides benchmark::benchmark.
function(_polyheap_need_benchmark)
  find_package(benchmark 1.7 CONFIG QUIET GLOBAL)
  if(NOT TARGET benchmark::benchmark)
    message(STATUS "polyheap: fetching Google Benchmark")
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
    set(BENCHMARK_ENABLE_TESTING OFF)
    set(BENCHMARK_ENABLE_INSTALL OFF)
    set(BENCHMARK_ENABLE_WERROR OFF)
    FetchContent_Declare(benchmark SYSTEM  # v1.8.5
      URL https://github.com/google/benchmark/archive/a6ad7fbbdc2e14fab82bb8a6d27760d700198cbf.tar.gz)
    FetchContent_MakeAvailable(benchmark)
  endif()
endfunction()

# Provides the target `name`, whose include path has `header`. Other arguments say where to fetch it.
function(_polyheap_need_header name header subdirectory)
  if(TARGET ${name})
    return()
  endif()
  string(TOUPPER "${name}_INCLUDE_DIR" entry)
  find_path(${entry} ${header} PATH_SUFFIXES ${subdirectory})
  set(dir "${${entry}}")
  if(NOT dir)
    _polyheap_fetch_headers(dir ${name} ${ARGN})
    set(dir "${dir}" "${dir}/${subdirectory}")
  endif()
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE ${dir})
endfunction()

# Provides polyheap_cli11.
function(_polyheap_need_cli11)
  _polyheap_need_header(polyheap_cli11 CLI/CLI.hpp include  # v2.4.2
    URL https://github.com/CLIUtils/CLI11/archive/6c7b07a878ad834957b98d0f9ce1dbe0cb204fc9.tar.gz)
endfunction()

# Provides polyheap_stb.
function(_polyheap_need_stb)
  _polyheap_need_header(polyheap_stb stb_image_write.h stb
    URL https://github.com/nothings/stb/archive/31c1ad37456438565541f4919958214b6e762fb4.tar.gz)
endfunction()
