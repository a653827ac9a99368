// One MLIR block as a graph for the walker.
#pragma once

#include <deque>
#include <graft/adapters/mlir/nodes.hpp>
#include <graft/adapters/mlir/reader.hpp>
#include <graft/adapters/mlir/writer.hpp>
#include <graft/rewrite/miss.hpp>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringMap.h>
#include <mlir/IR/Block.h>

namespace graft {

/// A `RewritableGraph` that edits a block in place, for `rewrite`, `explain` or a `Rewriter` of the binding's context.
/// Nothing else may change the block while it lives, and it is for one thread.
///
/// Constants and values from outside the block are inputs. A use by the terminator, in another block or in a nested
/// region is an output. The members without a comment are those of the concept.
class MlirBlock {
public:
  using NodeRef = detail::mlir_ir::Node*;
  using ValueRef = detail::mlir_ir::Val*;
  static constexpr bool value_semantics = true;

  MlirBlock(MlirBinding binding, mlir::Block& block)
      : binding_(std::move(binding)), block_(&block), store_(binding_.context(), UnknownOps::are_functional),
        reader_(binding_, store_), writer_(binding_) {
    for (mlir::Operation& op : block) {
      if (!is_constant(op) && !op.hasTrait<mlir::OpTrait::IsTerminator>()) read(op);
    }
  }
  MlirBlock(const MlirBlock&) = delete;
  MlirBlock& operator=(const MlirBlock&) = delete;

  /// Fails once a rule has built what MLIR cannot hold, such as 300 in an `i8` attribute. The block is then invalid.
  const Status& status() const { return writer_.status(); }

  /// The location of the node in a miss that `explain` found in this graph.
  mlir::Location location_of(const Miss& miss) const {
    const auto found = shown_.find(miss.line);
    return found != shown_.end() ? found->second : block_->getParent()->getLoc();
  }

  /// These are as `RewritableGraph` asks.
  Store& store() const { return store_; }
  NodeRef first() const { return nodes_.first(); }
  static NodeRef next(NodeRef node) { return node->next; }
  static bool comes_before(NodeRef a, NodeRef b) { return a->position < b->position; }
  static const Form& form(NodeRef node) { return *node->form; }
  ValueRef operand(NodeRef node, std::size_t index) const {
    return by_value_.lookup(node->op->getOperand(node->operands[index]));
  }
  ValueRef result(NodeRef node, std::size_t index) const {
    return by_value_.lookup(node->op->getResult(static_cast<unsigned>(index)));
  }
  static const Type& type(ValueRef value) { return *value->type; }
  static NodeRef producer(ValueRef value) { return value->producer; }
  detail::mlir_ir::Users users(ValueRef value) const { return {nodes_, value->value}; }

  /// `file:line:column` if the location holds one, and otherwise as MLIR prints it.
  SourceLocation location(NodeRef node) const {
    const mlir::Location place = node->op->getLoc();
    if (mlir::isa<mlir::UnknownLoc>(place)) return {};
    std::string text;
    llvm::raw_string_ostream stream(text);
    if (auto file = mlir::LocationAttr(place).findInstanceOf<mlir::FileLineColLoc>())
      stream << file.getFilename().getValue() << ':' << file.getLine() << ':' << file.getColumn();
    else stream << place;
    return {.line = shown_.try_emplace(stream.str(), place).first->getKey()};
  }

  /// The locations of the nodes, fused, with the rule's name as metadata.
  mlir::Location derive(std::string_view rule, Span<const NodeRef> nodes) const {
    mlir::MLIRContext* context = block_->getParent()->getContext();
    llvm::SmallVector<mlir::Location> locations;
    for (NodeRef node : nodes) locations.push_back(node->op->getLoc());
    return mlir::FusedLoc::get(locations, mlir::StringAttr::get(context, llvm::StringRef(rule)), context);
  }

  /// Builds the bound op. If MLIR cannot hold it, `status` says so.
  NodeRef insert(NodeRef before, const Form& form, Span<const ValueRef> operands, Span<const Type* const> types,
                 mlir::Location location) {
    llvm::SmallVector<mlir::Value> values;
    for (ValueRef operand : operands) values.push_back(operand->value);
    mlir::OpBuilder builder(before->op);
    detail::mlir_ir::Node made{.form = &form};
    made.op = writer_.write(builder, location, form, values, types, made.operands);
    NodeRef node = nodes_.insert(before, made);
    add_results(node, types);
    forget_assumed_sizes(node);
    return node;
  }

  /// In other blocks too.
  static void replace_uses(ValueRef old_value, ValueRef new_value) {
    old_value->value.replaceAllUsesWith(new_value->value);
  }

  /// The constants that only the node used go with it.
  void erase(NodeRef node) {
    llvm::SmallSetVector<mlir::Operation*, 4> constants;
    for (const mlir::Value operand : node->op->getOperands()) {
      mlir::Operation* source = operand.getDefiningOp();
      if (source != nullptr && is_constant(*source)) constants.insert(source);
    }
    nodes_.erase(node);
    destroy(*node->op);
    for (mlir::Operation* constant : constants) {
      if (constant->use_empty()) destroy(*constant);
    }
  }

private:
  static bool is_constant(mlir::Operation& op) { return op.hasTrait<mlir::OpTrait::ConstantLike>(); }

  void read(mlir::Operation& op) {
    SmallVector<const Type*, 8> types;
    for (const mlir::Value operand : op.getOperands()) {
      // In a graph region a use may come before its definition. It counts as an output, which keeps the order.
      mlir::Operation* source = operand.getDefiningOp();
      const bool early = source != nullptr && source->getBlock() == block_ && !source->isBeforeInBlock(&op);
      if (!early && !by_value_.contains(operand))
        add_value({operand, detail::mlir_ir::read_type(store_, operand.getType())});
      types.push_back(early ? nullptr : by_value_.lookup(operand)->type);
    }
    const detail::mlir_ir::Reading reading = reader_.read(op, types);
    add_results(nodes_.insert(nullptr, {&op, reading.form, reading.operands}), reading.types);
  }

  void add_value(const detail::mlir_ir::Val& value) { by_value_[value.value] = &values_.emplace_back(value); }

  void add_results(NodeRef node, Span<const Type* const> types) {
    for (const mlir::OpResult result : node->op->getResults())
      add_value({result, types[result.getResultNumber()], node});
  }

  /// A new node is trusted no further than one that is read.
  void forget_assumed_sizes(NodeRef node) {
    detail::Arena arena;
    const Span<const Arg> args = detail::arguments(*this, node, arena);
    if (!status() || !detail::mlir_ir::assumes_sizes(store_, *node->form->op, args)) return;
    const Result<ResultTypes> assumed = infer_types(store_, *node->form->op, args);
    for (std::size_t i = 0; assumed && i < assumed->size(); ++i) {
      ValueRef value = result(node, i);
      if (interchangeable(*value->type, *(*assumed)[i]))
        value->type = detail::mlir_ir::read_type(store_, value->value.getType());
    }
  }

  void destroy(mlir::Operation& op) {
    for (const mlir::Value result : op.getResults()) {
      if (ValueRef value = by_value_.lookup(result)) value->value = {};
      by_value_.erase(result);
    }
    op.erase();
  }

  MlirBinding binding_;
  mlir::Block* block_;
  mutable Store store_;
  detail::mlir_ir::Reader reader_;
  detail::mlir_ir::Writer writer_;
  detail::mlir_ir::Nodes nodes_;
  std::deque<detail::mlir_ir::Val> values_;
  llvm::DenseMap<mlir::Value, ValueRef> by_value_;
  /// The locations that explanations have asked for, by their text.
  mutable llvm::StringMap<mlir::Location> shown_;
};

static_assert(RewritableGraph<MlirBlock>);

} // namespace graft
