// The bytes that are live while tasks run in a given order. A task is a node, or a loop that the planner has made.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <graft/graph/graph.hpp>
#include <graft/graph/storage.hpp>
#include <graft/types/size_value.hpp>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

namespace graft::detail::chunker {

/// Keeps sums of sizes from overflowing; no tensor is as large.
inline constexpr std::int64_t most_bytes = std::int64_t{1} << 48;

/// With every symbol at its declared upper bound; nothing if one has none.
inline std::optional<std::size_t> at_upper_bounds(Size size) {
  const auto highest = [](const Atom& atom) {
    return atom.range.high < most_bytes ? std::optional(atom.range.high) : std::nullopt;
  };
  std::optional<std::int64_t> bound = size.is_constant() ? size.constant() : size_at(size, highest);
  // Such as `4096 - s0`, which is largest at the other end.
  if (const Term* term = lone_symbol(size); term != nullptr && term->coefficient < 0) bound = size.range().high;
  if (!bound || *bound >= most_bytes) return std::nullopt;
  return static_cast<std::size_t>(std::max<std::int64_t>(*bound, 0));
}

/// 0 for what is no tensor.
inline std::optional<std::size_t> bytes_of(const Type& type) {
  Size bytes = type.is_tensor() ? static_cast<std::int64_t>(byte_size(type.dtype)) : 0;
  for (const Size size : type.shape) {
    const std::optional<std::size_t> bound = at_upper_bounds(size);
    if (!bound) return std::nullopt;
    bytes = bytes * static_cast<std::int64_t>(*bound);
  }
  return at_upper_bounds(bytes);
}

using TaskId = std::uint32_t;
using TaskOrder = std::vector<TaskId>;
inline constexpr TaskId no_task = ~TaskId{0};

struct Task {
  /// Null for a loop.
  NodeId node{};
  SmallVector<ValueId, 3> reads{};
  SmallVector<ValueId, 1> makes{};
  /// For a view, the operand whose buffer its results stand for.
  ValueId viewed{};
  /// The most bytes that it adds while it holds on to what it reads.
  std::size_t running = 0;
  /// The same once it has let go of that, for a loop that joins its pieces.
  std::size_t finishing = 0;
  /// The number of nodes that it stands for.
  std::size_t weight = 1;
  /// It has an effect, so it stays, and keeps its order among those that have one.
  bool is_ordered = false;
  /// The number of writes so far, counted before and after each. Nothing moves into another segment.
  std::uint32_t segment = 0;
};

struct Timeline {
  struct Step {
    /// Live before the task begins.
    std::size_t held = 0;
    /// What of that is still live after it.
    std::size_t kept = 0;
    std::size_t peak = 0;
  };
  /// A buffer is named by the value that owns it.
  struct Life {
    ValueId owner{};
    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };

  std::vector<Step> steps{};
  /// By the index of the value; the steps are set for owners alone.
  std::vector<Life> lives{};
  std::size_t floor = 0;
  std::size_t peak = 0;
  /// The first at which it is reached.
  std::size_t peak_step = 0;
};

/// The nodes of a graph as tasks, numbered in their order, and the loops that are added after them.
class Tasks {
public:
  explicit Tasks(const Graph& graph) : graph_(&graph), bytes_(graph.value_limit()) {
    for (const ValueId input : graph.inputs()) measure(input);
    Storage storage(graph);
    std::uint32_t segment = 0;
    all_.reserve(graph.size() + 1);
    for (const NodeId node : graph.nodes()) {
      const Effects effects = storage.effects(node);
      const bool writes = effects.written != 0;
      all_.push_back({.node = node, .is_ordered = !effects.removable(), .segment = segment += writes ? 1 : 0});
      segment += writes ? 1 : 0;
      describe(all_.back(), storage);
    }
  }

  const Graph& graph() const { return *graph_; }
  const Task& operator[](TaskId task) const { return all_[task]; }
  std::size_t size() const { return all_.size(); }
  /// As if the value had a buffer of its own.
  std::size_t bytes(ValueId value) const { return bytes_[value.index]; }
  /// The first value, or node with a subgraph that has one, whose size has no bound. Nothing else is valid then.
  ValueId unbounded_value() const { return unbounded_value_; }
  NodeId unbounded_node() const { return unbounded_node_; }
  bool is_bounded() const { return !unbounded_value_ && !unbounded_node_; }

  TaskId add(Task loop) {
    all_.push_back(std::move(loop));
    return static_cast<TaskId>(all_.size() - 1);
  }
  void remove_last() { all_.pop_back(); }

  TaskOrder nodes_in_order() const {
    TaskOrder order(graph_->size());
    std::iota(order.begin(), order.end(), TaskId{0});
    return order;
  }

  /// Leaves out the tasks whose results nothing uses.
  void drop_unused(TaskOrder& order) const {
    std::vector<char> used(bytes_.size(), 0);
    graph_->for_each_output([&](ValueId output) { used[output.index] = 1; });
    for (std::size_t step = order.size(); step-- > 0;) {
      const Task& task = all_[order[step]];
      if (!task.is_ordered && std::ranges::none_of(task.makes, [&](ValueId made) { return used[made.index] != 0; }))
        order[step] = no_task;
      else
        for (const ValueId read : task.reads) used[read.index] = 1;
    }
    std::erase(order, no_task);
  }

  Timeline timeline(std::span<const TaskId> order) const {
    Timeline line{.steps = std::vector<Timeline::Step>(order.size()), .lives = lives(order)};
    // Bytes that die at each step: those made before it, and those that it makes itself.
    std::vector<std::pair<std::size_t, std::size_t>> dying(order.size() + 1);
    std::size_t live = 0;
    for (std::size_t index = 0; index < line.lives.size(); ++index) {
      const Timeline::Life& life = line.lives[index];
      if (life.owner.index != index) continue;
      if (!graph_->producer(life.owner)) live += bytes_[index];
      (life.first < life.last ? dying[life.last].first : dying[life.last].second) += bytes_[index];
    }
    line.peak = line.floor = dying.back().first + dying.back().second;
    for (std::size_t step = 0; step < order.size(); ++step) {
      const Task& task = all_[order[step]];
      const std::size_t kept = live - dying[step].first;
      line.steps[step] = {live, kept, std::max(live + task.running, kept + task.finishing)};
      if (step == 0 || line.steps[step].peak > line.steps[line.peak_step].peak) line.peak_step = step;
      live = kept + made_bytes(task) - dying[step].second;
    }
    if (!order.empty()) line.peak = line.steps[line.peak_step].peak;
    return line;
  }

private:
  void measure(ValueId value) {
    const std::optional<std::size_t> bytes = bytes_of(graph_->type(value));
    if (!bytes && is_bounded()) unbounded_value_ = value;
    bytes_[value.index] = bytes.value_or(0);
  }

  void describe(Task& task, Storage<Graph>& storage) {
    const Form& form = graph_->form(task.node);
    for (std::size_t i = 0; i < form.operand_count; ++i) task.reads.push_back(graph_->operand(task.node, i));
    for (std::size_t i = 0; i < form.result_count; ++i) task.makes.push_back(graph_->result(task.node, i));
    for (const ValueId made : task.makes) measure(made);
    const std::span<const Parameter> results = form.op->results;
    const bool is_view_by_schema = form.op->def != nullptr && !results.empty() && results[0].alias != 0;
    if (is_view_by_schema && !results[0].written && storage.aliasing(task.node) != Aliasing::none)
      task.viewed = task.reads[0];
    task.running = made_bytes(task);
    for_each_subgraph(*graph_, task.node, [&](const Graph& body) {
      const Tasks inner(body);
      if (!inner.is_bounded() && is_bounded()) unbounded_node_ = task.node;
      std::size_t passed = 0;
      for (const ValueId input : body.inputs()) passed += inner.bytes(input);
      task.running = std::max(task.running, inner.timeline(inner.nodes_in_order()).peak - passed);
    });
  }

  std::size_t made_bytes(const Task& task) const {
    std::size_t total = 0;
    for (const ValueId made : task.makes) total += task.viewed ? 0 : bytes_[made.index];
    return total;
  }

  std::vector<Timeline::Life> lives(std::span<const TaskId> order) const {
    std::vector<Timeline::Life> all(bytes_.size());
    const auto end = static_cast<std::uint32_t>(order.size());
    const auto keep = [&](ValueId value, std::uint32_t until) {
      std::uint32_t& last = all[all[value.index].owner.index].last;
      last = std::max(last, until);
    };
    for (const ValueId input : graph_->inputs()) all[input.index] = {input, 0, end};
    for (std::uint32_t step = 0; step < end; ++step) {
      const Task& task = all_[order[step]];
      for (const ValueId read : task.reads) keep(read, step);
      for (const ValueId made : task.makes)
        all[made.index] = {task.viewed ? all[task.viewed.index].owner : made, step, step};
    }
    graph_->for_each_output([&](ValueId output) { keep(output, end); });
    return all;
  }

  const Graph* graph_;
  std::vector<Task> all_;
  std::vector<std::size_t> bytes_;
  ValueId unbounded_value_;
  NodeId unbounded_node_;
};

} // namespace graft::detail::chunker
