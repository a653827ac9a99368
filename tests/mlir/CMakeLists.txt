set(example "${PROJECT_SOURCE_DIR}/docs/examples/mlir")

add_executable(tosa-opt "${example}/tosa_opt.cpp")
target_link_libraries(tosa-opt PRIVATE graft::mlir graft_quick_compile MLIRFuncDialect MLIROptLib MLIRTosaDialect)
add_test(NAME example/tosa_opt
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_tosa_opt.py" "$<TARGET_FILE:tosa-opt>")

# One source file, since MLIR's headers take most of the time.
add_executable(graft_mlir_tests adapter.cpp)
target_include_directories(graft_mlir_tests PRIVATE "${example}")
target_link_libraries(graft_mlir_tests PRIVATE graft::mlir graft_test_support MLIRFuncDialect MLIRParser MLIRTosaDialect)
add_test(NAME mlir COMMAND graft_mlir_tests)
