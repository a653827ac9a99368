cmake_minimum_required(VERSION 3.22)
project(graft VERSION 0.1.0 DESCRIPTION "Compile-time checked rewriting of tensor graphs" LANGUAGES CXX)

include(CMakeDependentOption)

# A parent project gets the core alone unless it asks for more.
option(GRAFT_WITH_IO "Provide graft::io (needs simdjson, minizip and zlib)" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(GRAFT_WITH_EVAL "Provide graft::eval (needs Eigen)" ${PROJECT_IS_TOP_LEVEL} GRAFT_WITH_IO OFF)
cmake_dependent_option(GRAFT_WITH_CLI "Provide graft::cli (needs CLI11)" ${PROJECT_IS_TOP_LEVEL} GRAFT_WITH_EVAL OFF)
cmake_dependent_option(GRAFT_BUILD_PROGRAM "Build the graft program" ${PROJECT_IS_TOP_LEVEL} GRAFT_WITH_CLI OFF)
option(GRAFT_NATIVE "Build the program for the vector instructions of this machine" ON)
set(GRAFT_LIBTORCH_ROOT "" CACHE PATH "The folder with libtorch's include and lib; if given, provide graft::libtorch")
option(GRAFT_BUILD_TESTS "Build the tests (needs doctest and Python)" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_BUILD_BENCHMARKS "Build the benchmarks (needs MLIR 19)" OFF)

find_package(Boost 1.74 CONFIG REQUIRED)
add_library(graft_core INTERFACE)
add_library(graft::graft ALIAS graft_core)
target_include_directories(graft_core INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_compile_features(graft_core INTERFACE cxx_std_20)
target_link_libraries(graft_core INTERFACE Boost::headers)

if(GRAFT_WITH_IO)
  find_package(simdjson CONFIG REQUIRED)
  find_package(ZLIB REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)
  add_library(graft_io INTERFACE)
  add_library(graft::io ALIAS graft_io)
  target_link_libraries(graft_io INTERFACE graft::graft simdjson::simdjson PkgConfig::minizip ZLIB::ZLIB)
endif()

if(GRAFT_WITH_EVAL)
  find_package(Eigen3 CONFIG REQUIRED)
  find_package(Threads REQUIRED)
  add_library(graft_eval INTERFACE)
  add_library(graft::eval ALIAS graft_eval)
  target_link_libraries(graft_eval INTERFACE graft::io Eigen3::Eigen Threads::Threads)
endif()

if(GRAFT_WITH_EVAL AND GRAFT_LIBTORCH_ROOT)
  add_library(graft_libtorch INTERFACE)
  add_library(graft::libtorch ALIAS graft_libtorch)
  # Searched after the system's, since a conda environment has other versions of graft's own dependencies there.
  target_compile_options(graft_libtorch INTERFACE "-idirafter${GRAFT_LIBTORCH_ROOT}/include")
  # It may need a newer libstdc++ than the compiler's, and then finds that beside it at run time.
  target_link_options(graft_libtorch INTERFACE LINKER:--allow-shlib-undefined)
  target_link_libraries(graft_libtorch INTERFACE graft::eval)
  foreach(library IN ITEMS torch_cpu c10)
    find_library(path_of_${library} ${library} PATHS "${GRAFT_LIBTORCH_ROOT}/lib" REQUIRED NO_DEFAULT_PATH NO_CACHE)
    # As a flag, or CMake warns that the environment has a zlib too.
    target_link_libraries(graft_libtorch INTERFACE "-Wl,${path_of_${library}},-rpath,${GRAFT_LIBTORCH_ROOT}/lib")
  endforeach()
endif()

if(GRAFT_WITH_CLI)
  find_package(CLI11 CONFIG REQUIRED)
  add_library(graft_cli INTERFACE)
  add_library(graft::cli ALIAS graft_cli)
  target_link_libraries(graft_cli INTERFACE graft::eval CLI11::CLI11)
endif()

# The rest concerns graft's own programs; none of it reaches a consumer.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Werror)

# Sets `variable` to the C++ sources in `folder`, which is relative to the source root.
function(graft_sources variable folder)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  if(NOT sources)
    message(WARNING "SKIPPED: ${folder} has no sources")
  endif()
  set(${variable} "${sources}" PARENT_SCOPE)
endfunction()

if(GRAFT_WITH_CLI AND (GRAFT_BUILD_PROGRAM OR GRAFT_BUILD_TESTS))
  add_subdirectory(tools/graft)
endif()

if(GRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(GRAFT_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
