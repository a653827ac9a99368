# Sources are found by folder, so a new test needs no edit here. meson.build beside this file does the same.
find_package(doctest CONFIG REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_library(graft_test_settings INTERFACE)
target_include_directories(graft_test_settings INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(graft_test_settings INTERFACE -UNDEBUG)
target_link_libraries(graft_test_settings INTERFACE graft::graft doctest::doctest)

# Tests take far longer to compile than to run.
add_library(graft_quick_compile INTERFACE)
target_compile_options(graft_quick_compile INTERFACE "$<$<NOT:$<CONFIG:Debug>>:-O0;-g0>")

graft_sources(support_sources tests/support)
add_library(graft_test_support OBJECT ${support_sources})
target_link_libraries(graft_test_support PUBLIC graft_test_settings graft_quick_compile)
list(REMOVE_ITEM support_sources "${CMAKE_CURRENT_SOURCE_DIR}/support/main.cpp")

# Makes one doctest program of the further arguments, linked with `component`. They are compiled as one, since the
# headers take most of the time; so each source has a namespace of its own.
function(graft_unit_tests name component)
  add_executable(graft_${name}_tests ${ARGN})
  target_link_libraries(graft_${name}_tests PRIVATE graft_test_support ${component})
  target_compile_definitions(graft_${name}_tests PRIVATE "${test_data}")
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    set_target_properties(graft_${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
  add_test(NAME ${name} COMMAND graft_${name}_tests WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endfunction()

set(test_data "GRAFT_TEST_DATA=\"${CMAKE_CURRENT_SOURCE_DIR}/data\"")

# First, since it takes longest both to compile and to run.
if(GRAFT_WITH_DRIVER)
  include(examples.cmake)
  graft_sources(eval_sources tests/eval)
  graft_sources(io_sources tests/io)
  graft_unit_tests(models graft_parts ${eval_sources} ${io_sources} "${joined_examples}")
endif()

graft_sources(core_sources tests/core)
graft_unit_tests(core graft::graft ${core_sources})

# Run by `tools/dev test --only threads`, under ThreadSanitizer.
find_package(Threads REQUIRED)
add_executable(graft_threads_test EXCLUDE_FROM_ALL consumers/threads.cpp)
target_link_libraries(graft_threads_test PRIVATE graft::graft graft_quick_compile Threads::Threads)

if(GRAFT_WITH_MLIR AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/mlir")
  add_subdirectory(mlir)
endif()

if(GRAFT_WITH_DRIVER)
  graft_sources(property_sources tests/properties)
  graft_unit_tests(properties graft_parts ${property_sources})

  # The property tests as the build type optimises them, for long runs.
  add_executable(graft_properties_long EXCLUDE_FROM_ALL ${property_sources} $<TARGET_OBJECTS:graft_test_support>)
  target_link_libraries(graft_properties_long PRIVATE graft_test_settings graft_parts)
  target_compile_definitions(graft_properties_long PRIVATE "${test_data}")
  set_target_properties(graft_properties_long PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)

  # Programs that tests/pytorch/test_*.py run.
  add_custom_target(graft_pytorch_helpers)
  graft_sources(helpers tests/pytorch)
  foreach(source IN LISTS helpers)
    cmake_path(GET source STEM name)
    add_executable(${name} EXCLUDE_FROM_ALL "${source}" ${support_sources})
    target_link_libraries(${name} PRIVATE graft_test_settings graft_quick_compile graft_parts
      $<TARGET_NAME_IF_EXISTS:graft_libtorch_part>)
    target_compile_definitions(${name} PRIVATE "${test_data}")
    add_dependencies(graft_pytorch_helpers ${name})
  endforeach()

  # Only for their compile commands: consumers/test_consumers.py builds these outside the checkout.
  add_library(graft_consumer_sources OBJECT EXCLUDE_FROM_ALL
    consumers/core.cpp consumers/driver.cpp "${PROJECT_SOURCE_DIR}/docs/tutorial/my_opt.cpp")
  target_link_libraries(graft_consumer_sources PRIVATE graft::cli)

  if(GRAFT_BUILD_PROGRAM)
    string(REGEX MATCH "address" sanitized "${CMAKE_CXX_FLAGS}")
    add_test(NAME program COMMAND Python3::Interpreter -B -m unittest discover -s "${CMAKE_CURRENT_SOURCE_DIR}/program")
    set_tests_properties(program PROPERTIES
      ENVIRONMENT "GRAFT_PROGRAM=$<TARGET_FILE:graft>;GRAFT_SANITIZED=$<BOOL:${sanitized}>")
  endif()

  add_subdirectory(fuzz)
  include(layout/header_checks.cmake)
else()
  message(WARNING "SKIPPED: the tests of all but the core, and the examples, need GRAFT_WITH_DRIVER")
endif()

graft_sources(compile_fail_sources tests/compile_fail)
# Only for their compile commands.
add_library(graft_compile_fail_sources OBJECT EXCLUDE_FROM_ALL ${compile_fail_sources})
target_link_libraries(graft_compile_fail_sources PRIVATE graft_test_settings)
foreach(source IN LISTS compile_fail_sources)
  cmake_path(GET source STEM name)
  add_test(NAME compile_fail/${name}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/compile_fail/run.py" "${source}"
      "${CMAKE_CXX_COMPILER}" -std=c++20 "-I$<JOIN:$<TARGET_PROPERTY:graft_test_support,INCLUDE_DIRECTORIES>,;-I>"
    COMMAND_EXPAND_LISTS)
endforeach()

add_test(NAME layout COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/layout/test_includes.py")
