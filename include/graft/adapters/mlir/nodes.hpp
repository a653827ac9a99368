// What the adapter keeps beside a block's operations and values.
#pragma once

#include <algorithm>
#include <deque>
#include <graft/graph/form.hpp>
#include <iterator>
#include <llvm/ADT/DenseMap.h>
#include <mlir/IR/Operation.h>

namespace graft::detail::mlir_ir {

struct Node;

struct Val {
  /// Null once it is erased.
  mlir::Value value;
  const Type* type = nullptr;
  Node* producer = nullptr;
};

struct Node {
  mlir::Operation* op = nullptr;
  const Form* form = nullptr;
  /// The numbers of the operation's operands that fill the form's holes, in rising order.
  llvm::SmallVector<unsigned, 4> operands{};
  Node* previous = nullptr;
  Node* next = nullptr;
  /// MLIR's own order is rebuilt for the whole block after most insertions.
  std::uint64_t position = 0;
};

/// The nodes in order. An erased one keeps its address, so no handle is given out twice.
class Nodes {
public:
  Node* first() const { return first_; }
  /// Null if the operation is no node.
  Node* find(mlir::Operation* op) const { return by_op_.lookup(op); }

  /// At the end if `before` is null.
  Node* insert(Node* before, const Node& content) {
    Node* node = by_op_[content.op] = &all_.emplace_back(content);
    node->next = before;
    node->previous = std::exchange(before != nullptr ? before->previous : last_, node);
    (node->previous != nullptr ? node->previous->next : first_) = node;
    const std::uint64_t low = node->previous != nullptr ? node->previous->position : 0;
    node->position = low + (before != nullptr ? (before->position - low) / 2 : spacing);
    if (node->position == low) renumber();
    return node;
  }

  void erase(Node* node) {
    (node->previous != nullptr ? node->previous->next : first_) = node->next;
    (node->next != nullptr ? node->next->previous : last_) = node->previous;
    by_op_.erase(node->op);
  }

private:
  static constexpr std::uint64_t spacing = std::uint64_t{1} << 32;

  void renumber() {
    std::uint64_t position = 0;
    for (Node* node = first_; node != nullptr; node = node->next) node->position = position += spacing;
  }

  std::deque<Node> all_;
  llvm::DenseMap<mlir::Operation*, Node*> by_op_;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
};

/// The uses of a value, each as the node that has it for an operand, or else as null. It is its own iterator.
class Users {
public:
  using value_type = Node*;
  using difference_type = std::ptrdiff_t;

  Users() = default;
  Users(const Nodes& nodes, mlir::Value value)
      : nodes_(&nodes), use_(value && !value.use_empty() ? &*value.use_begin() : nullptr) {}

  Users begin() const { return *this; }
  Users end() const { return {}; }
  Node* operator*() const {
    Node* user = nodes_->find(use_->getOwner());
    return user != nullptr && std::ranges::binary_search(user->operands, use_->getOperandNumber()) ? user : nullptr;
  }
  Users& operator++() {
    use_ = static_cast<mlir::OpOperand*>(use_->getNextOperandUsingThisValue());
    return *this;
  }
  Users operator++(int) { return std::exchange(*this, ++Users(*this)); }
  friend bool operator==(const Users& a, const Users& b) { return a.use_ == b.use_; }

private:
  const Nodes* nodes_ = nullptr;
  mlir::OpOperand* use_ = nullptr;
};

} // namespace graft::detail::mlir_ir
