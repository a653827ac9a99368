// A set of rules as an MLIR pass.
#pragma once

#include <graft/adapters/mlir/block.hpp>
#include <graft/rewrite/explain.hpp>
#include <memory>
#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/DialectRegistry.h>
#include <mlir/Pass/Pass.h>
#include <vector>

namespace graft {
namespace detail::mlir_ir {

/// What the clones of a pass share.
struct PassPlan {
  std::string argument;
  std::string summary;
  Result<MlirBinding> binding;
  RuleList rules;
  Result<Rewriter> rewriter;
  RewriteOptions options;
  void (*add_dialects)(mlir::DialectRegistry&);
};

class RulePass : public mlir::PassWrapper<RulePass, mlir::OperationPass<>> {
public:
  explicit RulePass(std::shared_ptr<const PassPlan> plan) : plan_(std::move(plan)) {}
  /// MLIR copies the values of the options itself.
  RulePass(const RulePass& other) : PassWrapper(other), plan_(other.plan_) {}

  llvm::StringRef getName() const override { return plan_->argument; }
  llvm::StringRef getArgument() const override { return plan_->argument; }
  llvm::StringRef getDescription() const override { return plan_->summary; }
  void getDependentDialects(mlir::DialectRegistry& registry) const override { plan_->add_dialects(registry); }

  mlir::LogicalResult initialize(mlir::MLIRContext* context) override {
    const Status status = check(context);
    return status ? mlir::success() : complain(mlir::UnknownLoc::get(context), status.error());
  }

  void runOnOperation() override {
    // Inner blocks come first, since their rewrites may free values of the outer ones. No rewrite erases a block.
    std::vector<mlir::Block*> blocks;
    getOperation()->walk([&](mlir::Block* block) { blocks.push_back(block); });
    bool changed = false;
    for (mlir::Block* block : blocks) {
      const Result<bool> outcome = run_on(*block);
      if (!outcome) {
        static_cast<void>(complain(block->getParent()->getLoc(), outcome.error()));
        return signalPassFailure();
      }
      changed |= *outcome;
    }
    if (!changed) markAllAnalysesPreserved();
  }

private:
  Status check(mlir::MLIRContext* context) const {
    if (!plan_->rewriter) return plan_->rewriter.error();
    for (const OpInfo& op : plan_->binding->context().ops()) {
      const std::string_view name = plan_->binding->name(op);
      if (!context->isOperationRegistered(name)) return failure("cannot bind ", name, ": no loaded dialect has it");
    }
    return {};
  }

  /// Whether the block has changed.
  Result<bool> run_on(mlir::Block& block) const {
    MlirBlock graph(*plan_->binding, block);
    const Result<Report> report = (*plan_->rewriter)(graph, plan_->options);
    if (!report) return report.error();
    if (!graph.status()) return graph.status().error();
    if (report->stop == Stop::limit) {
      return failure("the rules do not come to an end: ",
                     join(report->looping, ", ", [](std::string_view rule) { return rule; }));
    }
    for (const std::string& rule : explained_) {
      const Result<std::vector<Miss>> misses = explain(graph, plan_->rules, rule);
      if (!misses) return misses.error();
      for (const Miss& miss : *misses) remark(graph.location_of(miss), rule, miss);
    }
    return report->total() > 0;
  }

  static void remark(mlir::Location location, const std::string& rule, Miss miss) {
    miss.line.clear(); // MLIR shows it
    mlir::emitRemark(location) << rule << " does not apply to " << llvm::StringRef(to_string(miss)).rtrim().str();
  }

  mlir::LogicalResult complain(mlir::Location location, const Error& error) const {
    return mlir::emitError(location) << plan_->argument << ": " << error.message;
  }

  std::shared_ptr<const PassPlan> plan_;
  ListOption<std::string> explained_{*this, "explain",
                                     llvm::cl::desc("Emit the near misses of these rules as remarks")};
};

} // namespace detail::mlir_ir

/// A pass, named `argument` in pipelines, that applies the rules to every block within the op that it runs on. It loads
/// `Dialects`, which should be those of the bound ops. Its option `explain=RULE,...` emits near misses as remarks.
///
/// It fails with a diagnostic if the binding has failed or names an op that MLIR lacks, where `Rewriter::make` fails,
/// if the rules stop at their limit, and if one builds what MLIR cannot hold.
template <std::derived_from<mlir::Dialect>... Dialects, RuleSet Set>
std::unique_ptr<mlir::Pass> mlir_pass(std::string argument, std::string summary, const Result<MlirBinding>& binding,
                                      const Set& set, RewriteOptions options = {}) {
  using namespace detail::mlir_ir;
  const auto add_dialects = []([[maybe_unused]] mlir::DialectRegistry& registry) {
    (registry.insert<Dialects>(), ...);
  };
  return std::make_unique<RulePass>(std::make_shared<const PassPlan>(
      PassPlan{std::move(argument), std::move(summary), binding, set,
               binding ? Rewriter::make(binding->context(), set) : binding.error(), options, add_dialects}));
}

} // namespace graft
