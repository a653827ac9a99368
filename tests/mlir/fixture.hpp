// Parses MLIR, runs a pass on it and keeps the diagnostics.
#pragma once

#include "tosa_rules.hpp"

#include <doctest/doctest.h>
#include <memory>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/PassManager.h>
#include <ostream>
#include <regex>
#include <string>
#include <vector>

namespace graft::test {

class MlirFixture {
public:
  MlirFixture() {
    context.loadDialect<mlir::func::FuncDialect, mlir::tosa::TosaDialect>();
    context.allowUnregisteredDialects();
    context.getDiagEngine().registerHandler([this](mlir::Diagnostic& diagnostic) {
      const bool remark = diagnostic.getSeverity() == mlir::DiagnosticSeverity::Remark;
      said +=
          detail::concat(remark ? "remark at " + text_of(diagnostic.getLocation()) : "error", ": ", diagnostic.str());
    });
  }

  static std::string text_of(auto printable) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    printable.print(stream);
    return text;
  }

  /// `<2x3>` is short for `tensor<2x3xf32>`, `[[1, 0]]` for a constant, and `shape[6]` for the attribute of a reshape.
  mlir::OwningOpRef<mlir::ModuleOp> parse(std::string text) {
    text = std::regex_replace(text, std::regex(R"(<([0-9?x]+)>)"), "tensor<$1xf32>");
    text = std::regex_replace(text, std::regex(R"(shape\[(.*?)\])"), "{new_shape = array<i64: $1>}");
    text = std::regex_replace(text, std::regex(R"(\[(\[.*?\])\] : (\S+))"),
                              R"("tosa.const"() {value = dense<$1> : $2} : () -> $2)");
    text = "!p2 = tensor<2xi32> !p3 = tensor<3xi32> " + text;
    auto parsed = mlir::parseSourceString<mlir::ModuleOp>(text, &context, "in.mlir");
    REQUIRE_MESSAGE(static_cast<bool>(parsed), said);
    return parsed;
  }

  /// Runs the pass on each function of `module`.
  bool run(std::unique_ptr<mlir::Pass> pass, const std::string& options = "") {
    REQUIRE(mlir::succeeded(pass->initializeOptions(options, [](const llvm::Twine&) { return mlir::failure(); })));
    mlir::PassManager manager(&context);
    manager.addNestedPass<mlir::func::FuncOp>(std::move(pass));
    return mlir::succeeded(manager.run(*module));
  }

  void check_becomes(const std::string& before, const std::string& after,
                     std::unique_ptr<mlir::Pass> pass = tosa::tidy_pass()) {
    module = parse(before);
    REQUIRE_MESSAGE(run(std::move(pass)), said);
    CHECK(mlir::succeeded(mlir::verify(*module)));
    CHECK(text_of(*module) == text_of(*parse(after)));
  }
  void check_stays(const std::string& text, std::unique_ptr<mlir::Pass> pass = tosa::tidy_pass()) {
    check_becomes(text, text, std::move(pass));
  }

  mlir::Block& body() { return (*module->getOps<mlir::func::FuncOp>().begin()).front(); }

  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::string said;
};

/// A function that returns `%r`. The first of its lines is line 2.
inline std::string function(const std::string& arguments, const std::string& result,
                            const std::vector<std::string>& lines, const std::string& name = "f") {
  return detail::concat("func.func @", name, '(', arguments, ") -> ", result, " {\n",
                        detail::join(lines, "\n", [](const std::string& line) { return line; }),
                        "\nreturn %r : ", result, "\n}\n");
}

} // namespace graft::test
