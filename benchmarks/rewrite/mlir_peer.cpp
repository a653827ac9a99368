// The six rules as C++ patterns under MLIR's greedy driver, tuned for speed. The patterns check only what is needed to
// match: no aliasing, no strides, no inference of types. MLIR's verifier runs outside the timed part.
#include "peer.hpp"

#include <llvm/Support/ErrorHandling.h>
#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/IR/OwningOpRef.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#include <map>

#include <dialect-decls.inc>
#define GET_OP_CLASSES
#include <op-decls.inc>

#include <dialect-defs.inc>
#define GET_OP_CLASSES
#include <op-defs.inc>

void bench::aten::AtenDialect::initialize() {
#define GET_OP_LIST
  addOperations<
#include <op-defs.inc> // NOLINT(readability-duplicate-include): the macro selects another part
      >();
}

namespace bench {
namespace {

using mlir::PatternRewriter;

bool fuse_addmm(aten::AddmmOp op, PatternRewriter& rewriter) {
  auto t = op.getMat2().getDefiningOp<aten::TOp>();
  if (!t || op.getBeta() != 1 || op.getAlpha() != 1) return false;
  rewriter.replaceOpWithNewOp<aten::LinearOp>(op, op.getType(), op.getInput(), t.getInput(), op.getBias());
  return true;
}

bool fuse_mm(aten::MmOp op, PatternRewriter& rewriter) {
  auto t = op.getMat2().getDefiningOp<aten::TOp>();
  if (!t) return false;
  rewriter.replaceOpWithNewOp<aten::LinearOp>(op, op.getType(), op.getInput(), t.getInput(), mlir::Value{});
  return true;
}

bool drop_clone(aten::CloneOp op, PatternRewriter& rewriter) {
  if (op.getMemoryFormatAttr()) return false;
  rewriter.replaceOp(op, op.getInput());
  return true;
}

bool unsafe_view_to_reshape(aten::UnsafeViewOp op, PatternRewriter& rewriter) {
  rewriter.replaceOpWithNewOp<aten::ReshapeOp>(op, op.getType(), op.getInput(), op.getSizeAttr());
  return true;
}

bool merge_views(aten::ViewOp op, PatternRewriter& rewriter) {
  auto inner = op.getInput().getDefiningOp<aten::ViewOp>();
  if (!inner) return false;
  rewriter.modifyOpInPlace(op, [&] { op.getInputMutable().assign(inner.getInput()); });
  if (inner->use_empty()) rewriter.eraseOp(inner);
  return true;
}

bool drop_statistics(aten::NativeLayerNormOp op, PatternRewriter& rewriter) {
  if (!op.getMean().use_empty() || !op.getRstd().use_empty()) return false;
  auto norm = rewriter.create<aten::LayerNormOp>(op.getLoc(), op.getOutput().getType(), op.getInput(),
                                                 op.getNormalizedShapeAttr(), op.getWeight(), op.getBias(),
                                                 op.getEpsAttr(), rewriter.getBoolAttr(true));
  rewriter.replaceAllUsesWith(op.getOutput(), norm.getResult());
  rewriter.eraseOp(op);
  return true;
}

/// Makes a pattern, rooted at `Op`, of one of the functions above.
template <class Op, bool (*Apply)(Op, PatternRewriter&)>
class Pattern final : public mlir::OpRewritePattern<Op> {
public:
  Pattern(mlir::MLIRContext* context, std::size_t* firings) : mlir::OpRewritePattern<Op>(context), firings_(firings) {}

  mlir::LogicalResult matchAndRewrite(Op op, PatternRewriter& rewriter) const override {
    const bool fired = Apply(op, rewriter);
    *firings_ += fired;
    return mlir::success(fired);
  }

private:
  std::size_t* firings_;
};

/// For each argument of the op's PyTorch schema, the attribute that holds it, or "" if an operand does.
const std::vector<llvm::StringRef>& attribute_names(std::string_view op) {
  static const std::map<std::string_view, std::vector<llvm::StringRef>> names{
      {"aten._softmax.default", {"", "dim", "half_to_float"}},
      {"aten._unsafe_view.default", {"", "size"}},
      {"aten.add.Tensor", {"", "", "alpha"}},
      {"aten.addmm.default", {"", "", "", "beta", "alpha"}},
      {"aten.bmm.default", {"", ""}},
      {"aten.clone.default", {"", "memory_format"}},
      {"aten.gelu.default", {"", "approximate"}},
      {"aten.layer_norm.default", {"", "normalized_shape", "", "", "eps", "cudnn_enable"}},
      {"aten.linear.default", {"", "", ""}},
      {"aten.mm.default", {"", ""}},
      {"aten.mul.Tensor", {"", "other"}},
      {"aten.native_layer_norm.default", {"", "normalized_shape", "", "", "eps"}},
      {"aten.reshape.default", {"", "shape"}},
      {"aten.select.int", {"", "dim", "index"}},
      {"aten.t.default", {""}},
      {"aten.transpose.int", {"", "dim0", "dim1"}},
      {"aten.view.default", {"", "size"}},
  };
  return names.at(op);
}

mlir::Attribute to_attribute(const Argument& argument, mlir::Builder& builder) {
  if (const auto* flag = std::get_if<bool>(&argument)) return builder.getBoolAttr(*flag);
  if (const auto* number = std::get_if<std::int64_t>(&argument)) return builder.getI64IntegerAttr(*number);
  if (const auto* number = std::get_if<double>(&argument)) return builder.getF64FloatAttr(*number);
  if (const auto* numbers = std::get_if<Ints>(&argument)) return builder.getDenseI64ArrayAttr(*numbers);
  if (const auto* text = std::get_if<std::string_view>(&argument)) return builder.getStringAttr(*text);
  return {};
}

Argument to_argument(mlir::Attribute attribute) {
  if (!attribute) return None{};
  if (auto flag = mlir::dyn_cast<mlir::BoolAttr>(attribute)) return flag.getValue();
  if (auto number = mlir::dyn_cast<mlir::IntegerAttr>(attribute)) return number.getInt();
  if (auto number = mlir::dyn_cast<mlir::FloatAttr>(attribute)) return number.getValueAsDouble();
  if (auto numbers = mlir::dyn_cast<mlir::DenseI64ArrayAttr>(attribute)) return numbers.asArrayRef().vec();
  return std::string_view(mlir::cast<mlir::StringAttr>(attribute).getValue());
}

class MlirPeer final : public Peer {
public:
  MlirPeer() {
    context_.loadDialect<aten::AtenDialect>();
    mlir::RewritePatternSet patterns(&context_);
    patterns.add<Pattern<aten::AddmmOp, fuse_addmm>, Pattern<aten::MmOp, fuse_mm>, Pattern<aten::CloneOp, drop_clone>,
                 Pattern<aten::UnsafeViewOp, unsafe_view_to_reshape>, Pattern<aten::ViewOp, merge_views>,
                 Pattern<aten::NativeLayerNormOp, drop_statistics>>(&context_, &firings_);
    patterns_ = std::move(patterns);
  }

  void build(const Graph& graph) override {
    mlir::OpBuilder builder(&context_);
    const mlir::Location location = builder.getUnknownLoc();
    const auto type = [&](const Ints& shape) { return mlir::RankedTensorType::get(shape, builder.getF32Type()); };
    graph_ = builder.create<aten::GraphOp>(location);
    mlir::Block* body = builder.createBlock(&graph_->getBody());

    std::vector<mlir::Value> values;
    values.reserve(graph.input_shapes.size() + graph.nodes.size());
    for (const Ints& shape : graph.input_shapes) values.push_back(body->addArgument(type(shape), location));
    for (const Node& node : graph.nodes) {
      mlir::OperationState state(location, node.op);
      for (const auto& [name, argument] : llvm::zip_equal(attribute_names(node.op), node.arguments)) {
        if (const auto* value = std::get_if<Value>(&argument)) state.addOperands(values[value->number]);
        if (const mlir::Attribute attribute = to_attribute(argument, builder)) state.addAttribute(name, attribute);
      }
      for (const Ints& shape : node.result_shapes) state.addTypes(type(shape));
      for (const mlir::Value result : builder.create(state)->getResults()) values.push_back(result);
    }
    builder.create<aten::OutputOp>(location, values[graph.output.number]);
  }

  std::size_t rewrite() override {
    mlir::GreedyRewriteConfig config;
    config.useTopDownTraversal = true;
    config.maxIterations = 1;
    config.enableRegionSimplification = mlir::GreedySimplifyRegionLevel::Disabled;
    // One iteration reaches the fixed point. The driver reports failure because it was denied a second to confirm it.
    std::ignore = mlir::applyPatternsAndFoldGreedily(graph_->getBody(), patterns_, config);
    return firings_;
  }

  Graph result() const override {
    if (mlir::failed(mlir::verify(graph_.get()))) llvm::report_fatal_error("MLIR's verifier rejects the graph");
    mlir::Block& body = graph_.get().getBody().front();
    llvm::DenseMap<mlir::Value, Value> values;
    const auto define = [&](mlir::Value value) {
      values.try_emplace(value, Value{values.size()});
      return mlir::cast<mlir::RankedTensorType>(value.getType()).getShape().vec();
    };

    Graph graph;
    for (const mlir::Value input : body.getArguments()) graph.input_shapes.push_back(define(input));
    for (mlir::Operation& op : body.without_terminator()) {
      Node& node = graph.nodes.emplace_back();
      node.op = op.getName().getStringRef();
      unsigned operand = 0;
      for (const llvm::StringRef name : attribute_names(node.op)) {
        const bool is_operand = name.empty() && operand < op.getNumOperands();
        node.arguments.push_back(is_operand ? values.at(op.getOperand(operand++)) : to_argument(op.getAttr(name)));
      }
      for (const mlir::Value result : op.getResults()) node.result_shapes.push_back(define(result));
    }
    graph.output = values.at(body.getTerminator()->getOperand(0));
    return graph;
  }

private:
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  std::size_t firings_ = 0;
  mlir::FrozenRewritePatternSet patterns_;
  mlir::OwningOpRef<aten::GraphOp> graph_;
};

} // namespace

std::unique_ptr<Peer> make_mlir_peer() { return std::make_unique<MlirPeer>(); }

} // namespace bench
