// For each node of a graph, the nodes that must run before it.
#pragma once

#include <graft/graph/alias/storage.hpp>
#include <graft/graph/alias/storage_classes.hpp>
#include <graft/graph/graph.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail {

/// Nodes go by their positions. A node follows the producers of its operands, the last write to what it reads or
/// writes, the reads of what it writes, and the last random draw if it draws.
class Dependences {
public:
  /// Inputs other than the `unshared` ones may share storage with each other.
  Dependences(const Graph& graph, Span<const ValueId> unshared) : graph_(&graph), storage_(graph) {
    std::vector<std::uint32_t> made_at(graph.value_limit(), nobody);
    nodes_.reserve(graph.size());
    starts_.reserve(graph.size() + 1);
    bool writes = false;
    for (const NodeId node : graph.nodes()) {
      nodes_.push_back(node);
      writes = writes || storage_.effects(node).written != 0;
    }
    InputStorage inputs{Inputs::may_share};
    for (const ValueId input : unshared) inputs.groups.push_back({input});
    if (writes) classes_.emplace(graph, inputs);
    std::uint32_t last_draw = nobody;
    for (std::uint32_t position = 0; position < nodes_.size(); ++position) {
      const NodeId node = nodes_[position];
      const Form& form = graph.form(node);
      starts_.push_back(earlier_.size());
      for (std::size_t i = 0; i < form.operand_count; ++i) follow(made_at[graph.operand(node, i).index]);
      for (std::size_t i = 0; i < form.result_count; ++i) made_at[graph.result(node, i).index] = position;
      if (storage_.effects(node).random) follow(std::exchange(last_draw, position));
      if (writes) order_accesses(node, position);
    }
    starts_.push_back(earlier_.size());
  }

  Span<const NodeId> nodes() const { return nodes_; }
  Span<const std::uint32_t> before(std::size_t position) const {
    return Span(earlier_).subspan(starts_[position], starts_[position + 1] - starts_[position]);
  }

private:
  static constexpr std::uint32_t nobody = ~std::uint32_t{0};

  /// Of the elements of a storage, or of the sizes and strides of its tensors.
  struct Accesses {
    std::uint32_t last_write = nobody;
    std::vector<std::uint32_t> reads_since{};
  };
  struct History {
    Accesses elements{};
    Accesses metadata{};
  };

  void follow(std::uint32_t position) {
    if (position != nobody && position + 1 != starts_.size()) earlier_.push_back(position);
  }

  void read(Accesses& accesses, std::uint32_t position) {
    follow(accesses.last_write);
    accesses.reads_since.push_back(position);
  }
  void write(Accesses& accesses, std::uint32_t position) {
    follow(std::exchange(accesses.last_write, position));
    for (const std::uint32_t reader : accesses.reads_since) follow(reader);
    accesses.reads_since.clear();
  }

  void order_accesses(NodeId node, std::uint32_t position) {
    const Effects effects = storage_.effects(node);
    const bool only_views = effects.written == 0 && storage_.aliasing(node) == Aliasing::always;
    for (std::size_t i = 0; i < graph_->form(node).operand_count; ++i) {
      const ValueId operand = graph_->operand(node, i);
      if (!classes_->is_written(operand)) continue;
      History& history = histories_[classes_->id(operand)];
      read(history.metadata, position);
      if (!only_views) read(history.elements, position);
    }
    storage_.for_each_written(node, [&](ValueId target) {
      History& history = histories_[classes_->id(target)];
      write(history.elements, position);
      if (effects.changes_metadata || graph_->op(node).def == nullptr) write(history.metadata, position);
    });
  }

  const Graph* graph_;
  Storage<Graph> storage_;
  std::optional<StorageClasses> classes_;
  std::unordered_map<std::uint32_t, History> histories_;
  std::vector<NodeId> nodes_;
  std::vector<std::size_t> starts_;
  std::vector<std::uint32_t> earlier_;
};

} // namespace graft::detail
