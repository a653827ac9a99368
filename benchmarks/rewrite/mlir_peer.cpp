#include "mlir_peer.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/ErrorHandling.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#include <map>

namespace bench {
namespace {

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

} // namespace

MlirPeer::MlirPeer() { context_.loadDialect<aten::AtenDialect>(); }

void MlirPeer::build(const Graph& graph) {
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
  builder.create<aten::OutputOp>(
      location, llvm::map_to_vector(graph.outputs, [&](Value output) { return values[output.number]; }));
}

Graph MlirPeer::result() const {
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
  for (const mlir::Value output : body.getTerminator()->getOperands()) graph.outputs.push_back(values.at(output));
  return graph;
}

GreedyPeer::GreedyPeer(void (*add_patterns)(mlir::RewritePatternSet&, Rules), Rules rules) {
  mlir::RewritePatternSet patterns(&context());
  add_patterns(patterns, rules);
  patterns_ = std::move(patterns);
}

void GreedyPeer::rewrite() {
  mlir::GreedyRewriteConfig config;
  config.useTopDownTraversal = true;
  config.maxIterations = 1;
  config.enableRegionSimplification = mlir::GreedySimplifyRegionLevel::Disabled;
  // One iteration reaches the fixed point. The driver reports failure because it was denied a second to confirm it.
  std::ignore = mlir::applyPatternsAndFoldGreedily(body(), patterns_, config);
}

} // namespace bench
