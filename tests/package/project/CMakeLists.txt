# A user's project. It does not enable CUDA itself, and builds one source in each supported way.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(POLYHEAP_URL)
  include(FetchContent)
  FetchContent_Declare(polyheap GIT_REPOSITORY "${POLYHEAP_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(polyheap)
else()
  find_package(polyheap 0.1 REQUIRED)
endif()

polyheap_add_executable(user_default main.cu)

if(TARGET polyheap::cuda)
  if(NOT BUILD_SHARED_LIBS)
    add_executable(user_plain main.cu)
    target_link_libraries(user_plain PRIVATE polyheap::cuda)
  endif()
  if(TARGET polyheap::cpu)
    polyheap_add_executable(user_cpu BACKEND cpu main.cu)
  endif()
endif()
