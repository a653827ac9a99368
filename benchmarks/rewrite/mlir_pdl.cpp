// The six rules in PDL, which MLIR merges into one matcher and runs as bytecode.
#include "mlir_peer.hpp"

#include <llvm/Support/ErrorHandling.h>
#include <mlir/Dialect/PDL/IR/PDL.h>
#include <mlir/Parser/Parser.h>

namespace bench {
namespace {

constexpr const char* six_patterns = R"(
pdl.pattern @addmm : benefit(1) {
  %b = operand
  %x = operand
  %w = operand
  %one = attribute = 1 : i64
  %type = type
  %t_type = type
  %t = operation "aten.t.default"(%w : !pdl.value) -> (%t_type : !pdl.type)
  %wt = result 0 of %t
  %root = operation "aten.addmm.default"(%b, %x, %wt : !pdl.value, !pdl.value, !pdl.value)
      {"beta" = %one, "alpha" = %one} -> (%type : !pdl.type)
  rewrite %root {
    %new = operation "aten.linear.default"(%x, %w, %b : !pdl.value, !pdl.value, !pdl.value) -> (%type : !pdl.type)
    replace %root with %new
  }
}
pdl.pattern @mm : benefit(1) {
  %x = operand
  %w = operand
  %type = type
  %t_type = type
  %t = operation "aten.t.default"(%w : !pdl.value) -> (%t_type : !pdl.type)
  %wt = result 0 of %t
  %root = operation "aten.mm.default"(%x, %wt : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  rewrite %root {
    %new = operation "aten.linear.default"(%x, %w : !pdl.value, !pdl.value) -> (%type : !pdl.type)
    replace %root with %new
  }
}
pdl.pattern @clone : benefit(1) {
  %x = operand
  %type = type
  %root = operation "aten.clone.default"(%x : !pdl.value) -> (%type : !pdl.type)
  apply_native_constraint "keeps_format"(%root : !pdl.operation)
  rewrite %root {
    replace %root with (%x : !pdl.value)
  }
}
pdl.pattern @unsafe_view : benefit(1) {
  %x = operand
  %size = attribute
  %type = type
  %root = operation "aten._unsafe_view.default"(%x : !pdl.value) {"size" = %size} -> (%type : !pdl.type)
  rewrite %root {
    %new = operation "aten.reshape.default"(%x : !pdl.value) {"shape" = %size} -> (%type : !pdl.type)
    replace %root with %new
  }
}
pdl.pattern @view_of_view : benefit(1) {
  %x = operand
  %size = attribute
  %type = type
  %inner_type = type
  %inner = operation "aten.view.default"(%x : !pdl.value) -> (%inner_type : !pdl.type)
  %y = result 0 of %inner
  %root = operation "aten.view.default"(%y : !pdl.value) {"size" = %size} -> (%type : !pdl.type)
  rewrite %root {
    %new = operation "aten.view.default"(%x : !pdl.value) {"size" = %size} -> (%type : !pdl.type)
    replace %root with %new
  }
}
pdl.pattern @layer_norm : benefit(1) {
  %x = operand
  %w = operand
  %b = operand
  %shape = attribute
  %eps = attribute
  %type = type
  %mean_type = type
  %rstd_type = type
  %root = operation "aten.native_layer_norm.default"(%x, %w, %b : !pdl.value, !pdl.value, !pdl.value)
      {"normalized_shape" = %shape, "eps" = %eps} -> (%type, %mean_type, %rstd_type : !pdl.type, !pdl.type, !pdl.type)
  apply_native_constraint "statistics_unused"(%root : !pdl.operation)
  rewrite %root {
    %true = attribute = true
    %new = operation "aten.layer_norm.default"(%x, %w, %b : !pdl.value, !pdl.value, !pdl.value)
        {"normalized_shape" = %shape, "eps" = %eps, "cudnn_enable" = %true} -> (%type : !pdl.type)
    %y = result 0 of %new
    // The last two replace nothing.
    replace %root with (%y, %y, %y : !pdl.value, !pdl.value, !pdl.value)
  }
}
)";

mlir::LogicalResult keeps_format(mlir::PatternRewriter&, mlir::Operation* op) {
  return mlir::success(!mlir::cast<aten::CloneOp>(op).getMemoryFormatAttr());
}

mlir::LogicalResult statistics_unused(mlir::PatternRewriter&, mlir::Operation* op) {
  return mlir::success(op->getResult(1).use_empty() && op->getResult(2).use_empty());
}

void add_patterns(mlir::RewritePatternSet& patterns, Rules rules) {
  patterns.getContext()->loadDialect<mlir::pdl::PDLDialect>();
  const std::string text = six_patterns + (rules == Rules::thousand ? extra_pdl_patterns() : "");
  auto parsed = mlir::parseSourceString<mlir::ModuleOp>(text, patterns.getContext());
  if (!parsed) llvm::report_fatal_error("the PDL patterns do not parse");
  mlir::PDLPatternModule pdl(std::move(parsed));
  pdl.registerConstraintFunction("keeps_format", keeps_format);
  pdl.registerConstraintFunction("statistics_unused", statistics_unused);
  patterns.add(std::move(pdl));
}

} // namespace

std::unique_ptr<Peer> make_pdl_peer(Rules rules) { return std::make_unique<GreedyPeer>(add_patterns, rules); }

} // namespace bench
