_polyheap_join_sources(sources checkpoint_tests.cu contents_test.cu files_test.cu main.cu world.cu)

foreach(back_end IN LISTS polyheap_back_ends)
  set(program polyheap_checkpoint_tests_${back_end})
  add_gtest(polyheap_checkpoint_tests ${back_end} SOURCES "${sources}")
  target_include_directories(${program} PRIVATE ..)
  target_link_libraries(${program} PRIVATE
    polyheap::hdf5 HDF5::HDF5 polyheap_test_support_${back_end})
endforeach()

# Runs one class of other_programs_test.py. The remaining arguments are back ends.
find_package(Python3 QUIET COMPONENTS Interpreter)
function(add_checkpoint_script_test class label)
  list(TRANSFORM ARGN REPLACE "(.+)" "$<TARGET_FILE:polyheap_checkpoint_tests_\\1>"
    OUTPUT_VARIABLE programs)
  add_test(NAME ${label}.Checkpoint.${class}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/other_programs_test.py"
      ${class} ${programs})
  set_tests_properties(${label}.Checkpoint.${class} PROPERTIES
    LABELS ${label} SKIP_RETURN_CODE ${polyheap_no_gpu_exit_code} TIMEOUT 300)
endfunction()

if(Python3_FOUND)
  foreach(back_end IN LISTS polyheap_back_ends)
    add_checkpoint_script_test(WithH5py ${back_end} ${back_end})
    add_checkpoint_script_test(WhenKilled ${back_end} ${back_end})
  endforeach()
  if("cpu" IN_LIST polyheap_back_ends AND "cuda" IN_LIST polyheap_back_ends)
    add_checkpoint_script_test(AcrossBackEnds cuda cpu cuda)
  endif()
endif()
