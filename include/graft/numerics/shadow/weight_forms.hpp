// Compares weights that B may hold in another form than A: without their scales, or with those of a neighbour.
#pragma once

#include <algorithm>
#include <graft/numerics/comparison.hpp>
#include <graft/numerics/shadow/channel_scales.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail::numerics {

/// Its indices are those of `Twins::weights`.
class WeightForms {
public:
  explicit WeightForms(const Twins& twins) {
    const Side& b = twins.b();
    std::unordered_map<std::uint32_t, std::size_t> pair_of;
    std::vector<bool> is_merged;
    for (const Pair& pair : twins.pairs()) {
      for (const NodeId node : pair.b.nodes) pair_of.emplace(node.index, is_merged.size());
      const auto is_absorbed = [&](NodeId node) { return twins.is_absorbed(node); };
      const auto layers = [](const Side& side, const Stretch& stretch) {
        return lean::count_if(stretch.nodes, [&](NodeId node) { return side.is_layer(node); });
      };
      is_merged.push_back(lean::any_of(pair.b.nodes, is_absorbed) || layers(b, pair.b) != layers(twins.a(), pair.a));
    }
    for (const Link& weight : twins.weights()) {
      const NodeId user = b.consumers(weight.b)[0];
      Use& use = uses_.emplace_back();
      if (const auto found = pair_of.find(user.index); found != pair_of.end()) use.pair = found->second;
      use.is_matrix = b.is_matrix(weight.b);
      use.is_coded =
          may_be_codes(b.graph().type(weight.b).dtype) != may_be_codes(twins.a().graph().type(weight.a).dtype);
      const bool lacks_scales =
          use.is_coded && (may_be_codes(b.graph().type(real_weight(b, weight.b)).dtype) ||
                           may_be_codes(twins.a().graph().type(real_weight(twins.a(), weight.a)).dtype));
      use.is_rescaled = use.is_matrix ? lacks_scales || (use.pair && is_merged[*use.pair]) : twins.is_absorbed(user);
    }
  }

  void compare(std::size_t index, const Tensor& reference, const Tensor& value, WeightComparison& weight) const {
    constexpr std::size_t sweeps = 8;
    const std::vector<double> wanted = numbers_of(reference);
    std::vector<double> found = numbers_of(value);
    weight.error.add(wanted, found);
    const bool may_fit = uses_[index].is_rescaled && uses_[index].is_matrix && wanted.size() == found.size();
    if (!may_fit || weight.error.relative_l2() <= least_moved_scale) return;
    // Rows and columns take turns.
    for (std::size_t i = 0; i < sweeps; ++i) Channels(reference.shape(), i % 2, i % 2 + 1).fit(wanted, found);
    ErrorStatistics fitted;
    fitted.add(wanted, found);
    weight.is_up_to_scales = 2 * fitted.relative_l2() < weight.error.relative_l2();
    if (weight.is_up_to_scales) weight.error = fitted;
  }

  /// Removes the weights whose error says nothing: a vector that has taken a scale, and a weight in a form that was not
  /// undone, which is far from A's although its layer is close.
  void drop_incomparable(Comparison& found) const {
    constexpr double margin_db = 10;
    const auto is_incomparable = [&](const Use& use, const ErrorStatistics& error) {
      if (use.is_rescaled && !use.is_matrix) return error.relative_l2() > least_moved_scale;
      if (!(use.is_rescaled || use.is_coded) || !use.pair || !found.nodes[*use.pair].own) return false;
      return error.sqnr_db() < std::min(margin_db, found.nodes[*use.pair].own->sqnr_db() - margin_db);
    };
    std::vector<WeightComparison> kept;
    for (std::size_t i = 0; i < found.weights.size(); ++i) {
      if (i >= uses_.size() || !is_incomparable(uses_[i], found.weights[i].error))
        kept.push_back(std::move(found.weights[i]));
    }
    found.weights = std::move(kept);
  }

private:
  struct Use {
    /// The pair of the first node that uses the weight.
    std::optional<std::size_t> pair{};
    bool is_matrix = false;
    /// Whether just one model stores it as codes.
    bool is_coded = false;
    /// Whether some of its scales are applied elsewhere.
    bool is_rescaled = false;
  };

  std::vector<Use> uses_;
};

} // namespace graft::detail::numerics
