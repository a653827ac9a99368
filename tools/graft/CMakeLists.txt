# Without contraction, results do not depend on what the optimiser fuses.
set(flags -ffp-contract=off)
if(GRAFT_NATIVE AND NOT CMAKE_CROSSCOMPILING)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=native GRAFT_HAS_MARCH_NATIVE)
  if(GRAFT_HAS_MARCH_NATIVE)
    list(APPEND flags -march=native)
  endif()
endif()

graft_sources(parts tools/graft/parts)
add_library(graft_driver STATIC ${parts})
add_library(graft::driver ALIAS graft_driver)
set_target_properties(graft_driver PROPERTIES EXPORT_NAME driver POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(graft_driver PUBLIC GRAFT_COMPILED)
target_compile_options(graft_driver PRIVATE ${flags})
# On sources this large, g++'s first collections of garbage free little, and take a twentieth of its time.
target_compile_options(graft_driver PRIVATE $<$<CXX_COMPILER_ID:GNU>:-pipe --param=ggc-min-heapsize=1572864>)
target_link_libraries(graft_driver PUBLIC graft::cli)

# The same library for graft's own programs, which share its flags and the header of its libtorch back end.
add_library(graft_parts INTERFACE)
target_include_directories(graft_parts INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(graft_parts INTERFACE ${flags})
target_link_libraries(graft_parts INTERFACE graft::driver)

if(TARGET graft::libtorch)
  add_library(graft_libtorch_part STATIC EXCLUDE_FROM_ALL libtorch/backend.cpp)
  target_link_libraries(graft_libtorch_part PUBLIC graft_parts graft::libtorch)
  # It only hands calls over, and a run's time is spent inside libtorch.
  target_compile_options(graft_libtorch_part PRIVATE $<$<CONFIG:Release>:-O1>)
endif()

if(GRAFT_BUILD_PROGRAM)
  # An object library, so that main.cpp need not wait for the other program to be linked.
  add_library(graft_main OBJECT main.cpp)
  target_link_libraries(graft_main PUBLIC graft_parts)
  add_executable(graft)
  target_link_libraries(graft PRIVATE graft_main)
  if(TARGET graft::libtorch)
    add_executable(graft-libtorch libtorch/main.cpp)
    target_link_libraries(graft-libtorch PRIVATE graft_libtorch_part)
    add_dependencies(graft graft-libtorch)
  endif()
endif()
