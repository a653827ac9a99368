set(example "${PROJECT_SOURCE_DIR}/docs/examples/mlir")

add_executable(tosa-opt "${example}/tosa_opt.cpp")
target_link_libraries(tosa-opt PRIVATE graft::mlir graft_quick_compile MLIRFuncDialect MLIROptLib MLIRTosaDialect)
add_test(NAME example/tosa_opt COMMAND tosa-opt --tosa-tidy "${example}/layer.mlir")
set_tests_properties(example/tosa_opt PROPERTIES PASS_REGULAR_EXPRESSION
  "{\n *%0 = tosa.fully_connected %arg0, %arg1, %arg2 [^\n]*\n *%1 = tosa.clamp %0 [^\n]*\n *return %1")

# One source file, since MLIR's headers take most of the time.
add_executable(graft_mlir_tests adapter.cpp)
target_include_directories(graft_mlir_tests PRIVATE "${example}")
target_link_libraries(graft_mlir_tests PRIVATE graft::mlir graft_test_support MLIRFuncDialect MLIRParser MLIRTosaDialect)
add_test(NAME mlir COMMAND graft_mlir_tests)
