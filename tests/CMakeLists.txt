# A test's label is the back end that it runs on, or "build" if it only exercises the build.
include(GoogleTest)
_polyheap_need_googletest()
_polyheap_need_cli11()

include_directories(.)
file(GLOB suite_sources CONFIGURE_DEPENDS *_test.cu support/*.cu)

# A GoogleTest program. Each of its tests is an entry in ctest, so a skipped one shows as skipped.
function(add_gtest name back_end)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;PROPERTIES")
  polyheap_add_executable(${name}_${back_end} BACKEND ${back_end} ${arg_SOURCES})
  target_link_libraries(${name}_${back_end} PRIVATE GTest::gtest_main GTest::gmock)
  gtest_discover_tests(${name}_${back_end}
    TEST_PREFIX ${back_end}.
    DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${back_end} ${arg_PROPERTIES})
endfunction()

foreach(back_end IN LISTS polyheap_back_ends)
  add_gtest(polyheap_tests ${back_end} SOURCES ${suite_sources})

  add_gtest(polyheap_images_test ${back_end} SOURCES images/images_test.cu)
  foreach(library IN ITEMS library_a library_b)
    polyheap_add_library(polyheap_${library}_${back_end} SHARED BACKEND ${back_end} images/${library}.cu)
    target_link_libraries(polyheap_images_test_${back_end} PRIVATE polyheap_${library}_${back_end})
  endforeach()

  polyheap_add_executable(polyheap_stress_${back_end} BACKEND ${back_end} stress/stress.cu)
  target_link_libraries(polyheap_stress_${back_end} PRIVATE polyheap_cli11)
  add_test(NAME ${back_end}.stress COMMAND polyheap_stress_${back_end} --operations 1000000 --seed 1)
  set_tests_properties(${back_end}.stress PROPERTIES
    LABELS ${back_end}
    SKIP_RETURN_CODE ${polyheap_no_gpu_exit_code})
endforeach()

if(POLYHEAP_ENABLE_CUDA)
  add_gtest(polyheap_no_gpu_test cuda
    SOURCES no_gpu/no_gpu_test.cu
    PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=)
endif()
