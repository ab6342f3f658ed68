# Every rank runs all the tests of one program, so ctest has one entry for each number of ranks.
_polyheap_join_sources(source mpi_tests.cu
  "${CMAKE_CURRENT_SOURCE_DIR}/devices_test.cu"
  "${CMAKE_CURRENT_SOURCE_DIR}/exchange_test.cu"
  "${CMAKE_CURRENT_SOURCE_DIR}/failure_test.cu"
  "${CMAKE_CURRENT_SOURCE_DIR}/large_test.cu"
  "${CMAKE_CURRENT_SOURCE_DIR}/main.cu")

foreach(back_end IN LISTS polyheap_back_ends)
  set(program polyheap_mpi_tests_${back_end})
  polyheap_add_executable(${program} BACKEND ${back_end} "${source}")
  target_link_libraries(${program} PRIVATE polyheap::mpi polyheap_test_support_${back_end})

  set(tests "")
  foreach(ranks RANGE 1 3)
    add_mpi_test(${back_end}.mpi.ranks_${ranks} ${ranks} ${program}
      --gtest_brief=1 --gtest_filter=-TwoDevices.*)
    list(APPEND tests ${back_end}.mpi.ranks_${ranks})
  endforeach()

  # These may be skipped. Each has an entry of its own, so that ctest shows that.
  add_mpi_test(${back_end}.mpi.two_devices 2 ${program} --gtest_filter=TwoDevices.*)
  add_mpi_test(${back_end}.mpi.device_staging 2 ${program}
    --gtest_filter=Exchange.RanksMayStageDifferently)
  set(may_skip ${back_end}.mpi.two_devices ${back_end}.mpi.device_staging)
  set_tests_properties(${may_skip} PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")

  # The ranks share the machine's cores, and MPI's own leaks would fail a sanitized run.
  set_tests_properties(${tests} ${may_skip} PROPERTIES
    LABELS ${back_end}
    ENVIRONMENT "OMP_NUM_THREADS=2;OMP_WAIT_POLICY=passive;LSAN_OPTIONS=detect_leaks=0")
endforeach()

# The same tests on one GPU that passes for two. --wrap cannot reach into a shared polyheap.
if(POLYHEAP_ENABLE_CUDA AND NOT BUILD_SHARED_LIBS)
  target_sources(polyheap_mpi_tests_cuda PRIVATE stand_in_device_cuda.cu)
  foreach(call IN ITEMS
      GetDeviceCount GetDevice SetDevice DeviceGetAttribute MemPoolCreate GetDriverEntryPointByVersion)
    target_link_options(polyheap_mpi_tests_cuda PRIVATE "$<HOST_LINK:LINKER:--wrap=cuda${call}>")
  endforeach()
  add_mpi_test(cuda.mpi.stand_in_device 2 polyheap_mpi_tests_cuda
    --gtest_brief=1 --gtest_filter=-Exchange.RanksMayStageDifferently)
  set_tests_properties(cuda.mpi.stand_in_device PROPERTIES
    LABELS cuda
    FAIL_REGULAR_EXPRESSION "needs two GPUs"
    ENVIRONMENT POLYHEAP_TEST_STAND_IN_DEVICE=1)
endif()

# This asks only MPI, so one back end is enough. It also shows that a program with no heap links.
if("cpu" IN_LIST polyheap_back_ends)
  polyheap_add_executable(polyheap_mpi_awareness_test BACKEND cpu awareness_test.cpp)
  target_link_libraries(polyheap_mpi_awareness_test PRIVATE polyheap::mpi GTest::gtest_main)
  add_mpi_test(cpu.mpi.awareness 1 polyheap_mpi_awareness_test)
  set_tests_properties(cpu.mpi.awareness PROPERTIES
    LABELS cpu
    SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]"
    ENVIRONMENT "OMPI_MCA_opal_cuda_support=0;LSAN_OPTIONS=detect_leaks=0")
endif()
