// What a comparison of two models finds.
#pragma once

#include <algorithm>
#include <graft/numerics/pairing.hpp>
#include <graft/numerics/statistics.hpp>
#include <numeric>
#include <vector>

namespace graft {

/// The errors at one pair of nodes.
struct NodeComparison : NodePair {
  /// B's value against A's, each model on its own.
  ErrorStatistics accumulated{};
  /// B's value against what A's nodes make of B's inputs to these.
  std::optional<ErrorStatistics> own{};
  /// If that is missing, why.
  std::string why_no_shadow{};
  /// The share of elements that lay beyond the limits, if B quantises the value.
  std::optional<double> clipped{};
  Histogram values{};
  Histogram reference_values{};
  /// Whether the accumulated error arises here although no shadow shows it, as at a random op or after a lost write.
  bool is_unexplained = false;

  /// The error for which the node is blamed; null if none is known.
  const ErrorStatistics* blame() const { return is_unexplained ? &accumulated : own ? &*own : nullptr; }
};

/// The error of one weight.
struct WeightComparison : WeightPair {
  ErrorStatistics error{};
  /// Whether B scales the weight's rows or columns elsewhere, so that the error is that after the best such scales.
  bool is_up_to_scales = false;
};

namespace detail::numerics {

/// The places of the items, by descending `badness` and then in their order.
template <class Item>
std::vector<std::size_t> worst_first(const std::vector<Item>& items, auto&& badness) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(-badness(items[i]), i); });
  return order;
}

} // namespace detail::numerics

/// What `compare` found, over all batches.
struct Comparison {
  std::size_t batches = 0;
  std::vector<ErrorStatistics> outputs{};
  /// In the order of B.
  std::vector<NodeComparison> nodes{};
  std::vector<WeightComparison> weights{};
  std::vector<NodeNote> unpaired_in_a{};
  std::vector<NodeNote> unpaired_in_b{};

  /// The places in `nodes`, the worst `blame` first, and those without any last.
  std::vector<std::size_t> ranking() const {
    return detail::numerics::worst_first(
        nodes, [](const NodeComparison& node) { return node.blame() != nullptr ? node.blame()->relative_l2() : -1; });
  }

  /// That with the worst `blame`. It is null only if none has any, and then the outputs are equal.
  const NodeComparison* culprit() const {
    const NodeComparison* worst = nodes.empty() ? nullptr : &nodes[ranking()[0]];
    return worst != nullptr && worst->blame() != nullptr && worst->blame()->relative_l2() > 0 ? worst : nullptr;
  }

  /// The first whose value holds a NaN, or an infinity in only one model; null if none does.
  const NodeComparison* first_non_finite() const {
    const auto found = lean::find_if(nodes, [](const NodeComparison& node) {
      return node.accumulated.non_finite() + node.accumulated.shared_nans() > 0;
    });
    return found != nodes.end() ? &*found : nullptr;
  }

  /// Whether most weights are so far apart that the models were likely not trained together.
  bool has_unrelated_weights() const {
    const auto is_far = [](const WeightComparison& weight) { return weight.error.cosine() < 0.5; };
    const auto differs = [](const WeightComparison& weight) { return weight.error.relative_l2() > 0; };
    const auto far = lean::count_if(weights, is_far);
    return far >= 2 && 3 * far > std::ssize(weights) && 2 * far > lean::count_if(weights, differs);
  }
};

} // namespace graft
