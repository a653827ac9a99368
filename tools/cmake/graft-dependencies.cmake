# Finds what a component needs from others. graft's own build and its installed package both use this file.

macro(_graft_need package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND graft_missing ${package})
  endif()
endmacro()

macro(_graft_need_libtorch)
  find_library(_graft_torch torch_cpu PATHS "${GRAFT_LIBTORCH_ROOT}/lib" NO_DEFAULT_PATH NO_CACHE)
  find_library(_graft_c10 c10 PATHS "${GRAFT_LIBTORCH_ROOT}/lib" NO_DEFAULT_PATH NO_CACHE)
  if(NOT _graft_torch OR NOT _graft_c10)
    list(APPEND graft_missing "libtorch in GRAFT_LIBTORCH_ROOT (${GRAFT_LIBTORCH_ROOT})")
  elseif(NOT TARGET graft::external_libtorch)
    add_library(graft::external_libtorch INTERFACE IMPORTED)
    # Searched after the system's, since a conda environment has other versions of graft's own dependencies there.
    target_compile_options(graft::external_libtorch INTERFACE "-idirafter${GRAFT_LIBTORCH_ROOT}/include")
    # It may need a newer libstdc++ than the compiler's, and then finds that beside it at run time.
    target_link_options(graft::external_libtorch INTERFACE LINKER:--allow-shlib-undefined)
    # As a flag, or CMake warns that the environment has a zlib too.
    target_link_libraries(graft::external_libtorch INTERFACE
      "-Wl,${_graft_torch},${_graft_c10},-rpath,${GRAFT_LIBTORCH_ROOT}/lib")
  endif()
endmacro()

macro(_graft_need_mlir)
  # LLVM's package configuration runs C programs.
  enable_language(C)
  _graft_need(MLIR CONFIG HINTS /usr/lib/llvm-19/lib/cmake/mlir)
  if(MLIR_FOUND AND NOT TARGET graft::external_mlir)
    add_library(graft::external_mlir INTERFACE IMPORTED)
    target_include_directories(graft::external_mlir SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
    target_link_libraries(graft::external_mlir INTERFACE MLIRIR MLIRPass MLIRSideEffectInterfaces)
  endif()
endmacro()

# Sets `graft_missing` to the names of what was not found. The components below this one are not looked at.
macro(graft_find_dependencies component)
  set(graft_missing "")
  if("${component}" MATCHES "^core$")
    _graft_need(Boost 1.74 CONFIG)
  elseif("${component}" MATCHES "^io$")
    _graft_need(simdjson CONFIG)
    _graft_need(ZLIB)
    _graft_need(Threads)
  elseif("${component}" MATCHES "^holds$")
    _graft_need(Eigen3 3.4 CONFIG)
    _graft_need(Threads)
  elseif("${component}" MATCHES "^cli$")
    _graft_need(CLI11 CONFIG)
  elseif("${component}" MATCHES "^libtorch$")
    _graft_need_libtorch()
  elseif("${component}" MATCHES "^mlir$")
    _graft_need_mlir()
  endif()
  list(JOIN graft_missing ", " graft_missing)
endmacro()
