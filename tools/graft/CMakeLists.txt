include(CheckCXXCompilerFlag)

# Without contraction, results do not depend on what the optimiser fuses.
set(flags -ffp-contract=off)
check_cxx_compiler_flag(-march=native GRAFT_HAS_MARCH_NATIVE)
if(GRAFT_NATIVE AND GRAFT_HAS_MARCH_NATIVE AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND flags -march=native)
endif()

graft_sources(parts tools/graft/parts)
add_library(graft_driver STATIC ${parts})
add_library(graft::driver ALIAS graft_driver)
set_target_properties(graft_driver PROPERTIES EXPORT_NAME driver POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(graft_driver PUBLIC GRAFT_COMPILED)
target_compile_options(graft_driver PRIVATE ${flags})
target_link_libraries(graft_driver PUBLIC graft::cli)

# The same library for graft's own programs, which share its flags and the header of its libtorch back end.
add_library(graft_parts INTERFACE)
target_include_directories(graft_parts INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(graft_parts INTERFACE ${flags})
target_link_libraries(graft_parts INTERFACE graft::driver)

if(TARGET graft::libtorch)
  add_library(graft_libtorch_part STATIC EXCLUDE_FROM_ALL libtorch/backend.cpp)
  target_link_libraries(graft_libtorch_part PUBLIC graft_parts graft::libtorch)
endif()

if(GRAFT_BUILD_PROGRAM)
  add_executable(graft main.cpp)
  target_link_libraries(graft PRIVATE graft_parts)
  if(TARGET graft::libtorch)
    add_executable(graft-libtorch libtorch/main.cpp)
    target_link_libraries(graft-libtorch PRIVATE graft_libtorch_part)
    add_dependencies(graft graft-libtorch)
  endif()
endif()
