# The target graft_header_checks: every header compiles alone, and the core without exceptions or RTTI and under
# UBSan, with which g++ takes fewer expressions for constant.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include"
  "${PROJECT_SOURCE_DIR}/include/graft/*.hpp")

if(NOT TARGET graft::libtorch)
  list(REMOVE_ITEM headers graft/adapters/libtorch.hpp)
  list(FILTER headers EXCLUDE REGEX "^graft/adapters/libtorch/")
endif()

# Writes a source file that includes the given headers, and appends it to the list `variable`.
function(graft_source_including variable name)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/headers/${name}.cpp")
  list(TRANSFORM ARGN REPLACE "(.+)" "#include <\\1>\n")
  string(JOIN "" text ${ARGN})
  file(CONFIGURE OUTPUT "${source}" CONTENT "${text}")
  set(${variable} ${${variable}} "${source}" PARENT_SCOPE)
endfunction()

foreach(header IN LISTS headers)
  graft_source_including(header_sources "${header}" "${header}")
endforeach()
graft_source_including(header_sources all ${headers})
add_library(graft_header_checks OBJECT EXCLUDE_FROM_ALL ${header_sources})
target_link_libraries(graft_header_checks PRIVATE graft_quick_compile graft::cli $<TARGET_NAME_IF_EXISTS:graft::libtorch>)

graft_source_including(bare_core_source bare_core graft/graft.hpp graft/passes/fusion_passes.hpp
  graft/chunk/auto_chunk.hpp graft/chunk/propagate.hpp graft/mesh/place.hpp graft/mesh/typed_refs.hpp
  graft/passes/check.hpp graft/passes/legalize.hpp graft/passes/regions.hpp graft/passes/targets/coverage.hpp
  graft/passes/targets/query.hpp graft/passes/targets/stock_targets.hpp)
add_library(graft_bare_core OBJECT EXCLUDE_FROM_ALL ${bare_core_source})
target_compile_options(graft_bare_core PRIVATE -fno-exceptions -fno-rtti -fsanitize=undefined)
target_link_libraries(graft_bare_core PRIVATE graft_quick_compile graft::graft)
add_dependencies(graft_header_checks graft_bare_core)
