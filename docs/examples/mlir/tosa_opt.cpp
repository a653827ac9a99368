// `mlir-opt` with one more pass: tosa-opt --tosa-tidy layer.mlir
#include "tosa_rules.hpp"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Pass/PassRegistry.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

int main(int argc, char** argv) {
  mlir::registerPass(tosa::tidy_pass);
  mlir::DialectRegistry registry;
  registry.insert<mlir::func::FuncDialect, mlir::tosa::TosaDialect>();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "TOSA, rewritten by graft\n", registry));
}
