# A test's label is the back end that it runs on, or "build" if it only exercises the build.
include(GoogleTest)
_polyheap_need_googletest()
_polyheap_need_cli11()

include_directories(.)
set(stress_arguments --operations 1000000 --seed 1)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cu)
_polyheap_join_sources(support_source test_support.cu ${support_sources})

# The suite is every *_test.cu here. The files of a group are compiled as one, so their names must
# not clash. A file in no group is compiled alone.
file(GLOB suite_sources CONFIGURE_DEPENDS *_test.cu)
function(group_tests name)
  list(TRANSFORM ARGN REPLACE "^(.+)$" "${CMAKE_CURRENT_SOURCE_DIR}/\\1_test.cu" OUTPUT_VARIABLE files)
  _polyheap_join_sources(joined ${name}_tests.cu ${files})
  list(REMOVE_ITEM suite_sources ${files})
  set(suite_sources "${joined}" ${suite_sources} PARENT_SCOPE)
endfunction()

group_tests(heap
  debug heap_allocator heap_blocks heap_checked heap_faults heap_full heap_growth heap_stats
  heap_types heap_arithmetic)
# functions and members must stay apart: one checks class data against the other's file.
group_tests(container batch functions lifetime object_pool object_vector passes streams)
group_tests(object concurrent_vector members objects thrust weak_ptr)
group_tests(travel cast host_copy travel_clone travel_compact travel_misuse)

# libomp looks for Archer, which tells ThreadSanitizer how OpenMP synchronises, on the search path.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libarcher.so
    OUTPUT_VARIABLE archer OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT EXISTS "${archer}")
    message(FATAL_ERROR "ThreadSanitizer needs clang and its libarcher.so (Debian: libomp-dev).")
  endif()
  cmake_path(GET archer PARENT_PATH archer_dir)
  list(APPEND CMAKE_BUILD_RPATH "${archer_dir}")
endif()

# A GoogleTest program. Each of its tests is an entry in ctest, so a skipped one shows as skipped.
function(add_gtest name back_end)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" PREFIX "SOURCES;PROPERTIES")
  polyheap_add_executable(${name}_${back_end} BACKEND ${back_end} ${arg_SOURCES})
  target_link_libraries(${name}_${back_end} PRIVATE GTest::gtest_main GTest::gmock)
  gtest_discover_tests(${name}_${back_end}
    TEST_PREFIX ${back_end}.${arg_PREFIX}
    DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${back_end} ${arg_PROPERTIES})
endfunction()

foreach(back_end IN LISTS polyheap_back_ends)
  set(support polyheap_test_support_${back_end})
  polyheap_add_library(${support} STATIC BACKEND ${back_end} "${support_source}")
  target_link_libraries(${support} PUBLIC GTest::gmock)

  add_gtest(polyheap_tests ${back_end} SOURCES ${suite_sources})
  target_link_libraries(polyheap_tests_${back_end} PRIVATE ${support})

  add_gtest(polyheap_images_test ${back_end} SOURCES images/images_test.cu)
  foreach(library IN ITEMS library_a library_b)
    polyheap_add_library(polyheap_${library}_${back_end} SHARED BACKEND ${back_end} images/${library}.cu)
    target_link_libraries(polyheap_images_test_${back_end} PRIVATE polyheap_${library}_${back_end})
  endforeach()

  polyheap_add_executable(polyheap_stress_${back_end} BACKEND ${back_end} stress/stress.cu)
  target_link_libraries(polyheap_stress_${back_end} PRIVATE polyheap_cli11)
  add_test(NAME ${back_end}.stress COMMAND polyheap_stress_${back_end} ${stress_arguments})
  set_tests_properties(${back_end}.stress PROPERTIES
    LABELS ${back_end}
    SKIP_RETURN_CODE ${polyheap_no_gpu_exit_code})
endforeach()

if(POLYHEAP_ENABLE_CUDA)
  add_gtest(polyheap_no_gpu_test cuda
    SOURCES no_gpu/no_gpu_test.cu
    PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=)
  add_subdirectory(debug)
endif()

foreach(component IN LISTS polyheap_components)
  add_subdirectory(${component})
endforeach()

# The rest cannot run under a sanitizer, or would learn nothing from one.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

if(TARGET polyheap::cpu)
  # A filter that matches no test must not pass.
  set(limited_run LABELS cpu FAIL_REGULAR_EXPRESSION "Running 0 tests")

  add_test(NAME cpu.address_space_limit
    COMMAND sh -c [[ulimit -v 4194304 && exec "$0" --gtest_filter='Limits.*']] $<TARGET_FILE:polyheap_tests_cpu>)
  # Each thread takes address space for its stack and its malloc arena.
  set_tests_properties(cpu.address_space_limit PROPERTIES ${limited_run} ENVIRONMENT OMP_NUM_THREADS=4)

  find_program(POLYHEAP_VALGRIND valgrind)
  if(POLYHEAP_VALGRIND)
    add_test(NAME cpu.valgrind
      COMMAND "${POLYHEAP_VALGRIND}" --quiet --error-exitcode=1
        $<TARGET_FILE:polyheap_tests_cpu> --gtest_filter=Limits.*)
    # valgrind runs one thread at a time, so one that spins only delays the others.
    set_tests_properties(cpu.valgrind PROPERTIES ${limited_run}
      ENVIRONMENT "OMP_NUM_THREADS=2;OMP_WAIT_POLICY=passive")
  endif()

  add_subdirectory(planted_bug)
endif()

if(POLYHEAP_ENABLE_CUDA)
  add_subdirectory(nvrtc)

  cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH toolkit_programs)
  find_program(POLYHEAP_COMPUTE_SANITIZER compute-sanitizer HINTS "${toolkit_programs}")
  if(POLYHEAP_COMPUTE_SANITIZER)
    add_test(NAME cuda.stress.memcheck
      COMMAND "${POLYHEAP_COMPUTE_SANITIZER}" --error-exitcode 1
        $<TARGET_FILE:polyheap_stress_cuda> ${stress_arguments})
    set_tests_properties(cuda.stress.memcheck PROPERTIES
      LABELS cuda
      ENVIRONMENT POLYHEAP_BLOCKING_GROWTH=1
      SKIP_REGULAR_EXPRESSION "needs a GPU;Device not supported")
  endif()
endif()

find_package(Python3 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME docs.how_do_i COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/how_do_i_test.py")
  set_tests_properties(docs.how_do_i PROPERTIES LABELS build)
  if(POLYHEAP_BUILD_SAMPLES AND Python3_VERSION VERSION_GREATER_EQUAL 3.11)
    add_subdirectory(samples)
  endif()
endif()

add_subdirectory(compile_errors)
add_subdirectory(package)

if(POLYHEAP_ENABLE_CUDA AND Python3_VERSION VERSION_GREATER_EQUAL 3.11)
  add_subdirectory(python)
else()
  message(STATUS "polyheap: the Python package needs nvcc 13 and Python 3.11, so its test is left out")
endif()
