// Finds where an error arises that no shadow shows.
#pragma once

#include <algorithm>
#include <graft/numerics/comparison.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail::numerics {

/// A node without a shadow has no error of its own, and a shadow does not see a write that one model lacks. Such a node
/// is blamed if its accumulated error is far above that of the values which it reads.
class UnexplainedErrors {
public:
  explicit UnexplainedErrors(const Twins& twins) : twins_(&twins) {}

  /// After each batch. If an output differs, the comparison then has a culprit.
  void mark(Comparison& found) {
    const std::vector<Pair>& pairs = twins_->pairs();
    stored_.assign(twins_->b().graph().value_limit(), 0);
    carry(found);
    // A buffer holds what the batch before has left.
    if (found.batches > 1) carry(found);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      NodeComparison& node = found.nodes[i];
      const bool is_blind = !node.own || reads_writes(twins_->a(), pairs[i].a) || reads_writes(twins_->b(), pairs[i].b);
      const double explained = std::max(inherited_[i], node.own ? node.own->relative_l2() : 0);
      node.is_unexplained = is_blind && node.accumulated.relative_l2() > most_growth * explained;
    }
    mark_numbers(found);

    const auto differs = [](const ErrorStatistics& error) { return error.relative_l2() > 0; };
    if (lean::none_of(found.outputs, differs) || found.culprit() != nullptr) return;
    const auto first =
        lean::find_if(found.nodes, [&](const NodeComparison& node) { return differs(node.accumulated); });
    if (first != found.nodes.end()) first->is_unexplained = true;
  }

private:
  /// By how much a healthy node may enlarge the relative error of its operands.
  static constexpr double most_growth = 3;

  static bool reads_writes(const Side& side, const Stretch& stretch) {
    return lean::any_of(stretch.frontier, [&](const auto& use) {
      const bool is_state = side.spec(use.first) != nullptr && side.is_written(use.first);
      return is_state || !side.writes_before(use.second, side.reading(use.first)).empty();
    });
  }

  double error_of(ValueId value) const { return std::max(errors_[value.index], stored_[twins_->b().storage(value)]); }

  /// Gives each value of B its accumulated error, or else the worst of those that it is made from.
  void carry(const Comparison& found) {
    const Side& b = twins_->b();
    const Graph& graph = b.graph();
    const std::vector<Pair>& pairs = twins_->pairs();
    errors_.assign(graph.value_limit(), 0);
    inherited_.assign(pairs.size(), 0);
    std::unordered_map<std::uint32_t, std::size_t> pair_of;
    for (std::size_t i = 0; i < pairs.size() && !pairs[i].output; ++i) pair_of.emplace(pairs[i].origins.b.index, i);
    const auto define = [&](ValueId value, double inherited) {
      errors_[value.index] = inherited;
      const auto pair = pair_of.find(value.index);
      if (pair == pair_of.end()) return;
      inherited_[pair->second] = inherited;
      errors_[value.index] = found.nodes[pair->second].accumulated.relative_l2();
    };
    for (const ValueId input : graph.inputs()) define(input, 0);
    Storage storage(graph);
    for (const NodeId node : graph.nodes()) {
      double worst = 0;
      for (std::size_t i = 0; i < graph.form(node).operand_count; ++i)
        worst = std::max(worst, error_of(graph.operand(node, i)));
      for (std::size_t i = 0; i < graph.form(node).result_count; ++i) define(graph.result(node, i), worst);
      const double written = graph.form(node).result_count > 0 ? errors_[graph.result(node).index] : worst;
      storage.for_each_written(node, [&](ValueId target) { store(target, written); });
    }
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      if (pairs[i].output) inherited_[i] = error_of(pairs[i].origins.b);
    }
    for (std::size_t i = 0; i < graph.output_count() && found.batches > 1; ++i) {
      const std::optional<std::size_t> input = b.model().mutated_input(i);
      if (input && graph.output(i).is_operand()) store(graph.inputs()[*input], error_of(value_id(graph.output(i))));
    }
  }

  void store(ValueId target, double error) {
    double& stored = stored_[twins_->b().storage(target)];
    stored = std::max(stored, error);
  }

  /// An output that is a number has no pair, and gets an entry once it differs.
  void mark_numbers(Comparison& found) {
    const Side& b = twins_->b();
    for (std::size_t i = 0; i < found.outputs.size(); ++i) {
      const Arg& output = b.outputs()[i];
      if (output.is_tensor() || found.outputs[i].relative_l2() == 0) continue;
      const auto [entry, is_new] = entries_of_numbers_.emplace(i, found.nodes.size());
      if (is_new) {
        found.nodes.push_back({{.node = note_on(b, i), .reference = note_on(twins_->a(), i), .as_output = i}});
        found.nodes.back().why_no_shadow = "it is a number";
      }
      NodeComparison& node = found.nodes[entry->second];
      node.accumulated = found.outputs[i];
      const double inherited = output.is_operand() ? error_of(value_id(output)) : 0;
      node.is_unexplained = node.accumulated.relative_l2() > most_growth * inherited;
    }
  }

  static NodeNote note_on(const Side& side, std::size_t output) {
    const Arg& value = side.outputs()[output];
    const NodeId producer = value.is_operand() ? side.graph().producer(value_id(value)) : NodeId{};
    return producer ? side.notes()(producer, "") : NodeNote{concat("output.", output)};
  }

  const Twins* twins_;
  /// Relative errors: of each value of B, of what has been written to each storage, and of what each pair reads.
  std::vector<double> errors_;
  std::vector<double> stored_;
  std::vector<double> inherited_;
  /// By the number of an output, its place in `Comparison::nodes`.
  std::unordered_map<std::size_t, std::size_t> entries_of_numbers_;
};

} // namespace graft::detail::numerics
