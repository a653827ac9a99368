# Sets `joined_examples` to a source with a test case for each program in docs/examples, each in a namespace of its own,
# since they instantiate much the same templates. Meson builds each by itself.
graft_sources(examples docs/examples)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${examples})

set(includes "")
set(programs "")
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  file(STRINGS "${source}" own_includes REGEX "^#include <")
  file(STRINGS "${source}" has_main REGEX "^int main\\(")
  list(APPEND includes ${own_includes})
  string(APPEND programs "namespace example_${name} {\n#include \"${source}\"\n")
  if(has_main)
    string(APPEND programs "TEST_CASE(\"${name}.cpp\") { CHECK(main() == 0); }\n")
  endif()
  string(APPEND programs "}\n")
endforeach()
list(JOIN includes "\n" includes)
set(joined_examples "${CMAKE_CURRENT_BINARY_DIR}/examples.cpp")
file(CONFIGURE OUTPUT "${joined_examples}" CONTENT "${includes}\n${programs}" @ONLY)

# Only for their compile commands.
add_library(graft_example_sources OBJECT EXCLUDE_FROM_ALL ${examples})
target_link_libraries(graft_example_sources PRIVATE graft_test_settings graft::cli)
