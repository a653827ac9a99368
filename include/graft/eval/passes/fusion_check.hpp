// Whether a fusion that computes new weights is worth it, which the weights decide and not the types.
#pragma once

#include <cmath>
#include <graft/eval/convert.hpp>
#include <graft/eval/passes/constants.hpp>
#include <graft/eval/run/weights.hpp>
#include <vector>

namespace graft::detail {

/// For the model as it was when the check was made.
class FusionCheck {
public:
  FusionCheck(const Model& model, const Backend& backend, const FoldOptions& options)
      : graph_(&model.graph()), constants_(model, backend, options), weights_(weights_by_value(model)),
        room_(options.most_growth) {}

  std::string_view against_weights(NodeId first, NodeId second) const {
    return reads_constants(first) && reads_constants(second) ? "" : not_constant;
  }

  // Each gives why not. If it has nothing against the fusion, it takes that as done.

  std::string_view against_batch_norm(NodeId norm, NodeId conv) {
    if (!against_weights(norm, conv).empty()) return not_constant;
    if (graph_->type(graph_->operand(conv, 1)).dtype == Dtype::f16 && !stays_within_half(norm, conv))
      return "the new weights might overflow float16";
    return against_growth(growth_by(conv));
  }

  std::string_view against_siblings(NodeId first, NodeId second) {
    if (!against_weights(first, second).empty()) return not_constant;
    return against_growth(growth_by(first) + growth_by(second));
  }

private:
  static constexpr std::string_view not_constant = "the weights are not constant";

  /// A weight that others need too is stored twice, or else the fused one would be computed in every call.
  std::size_t growth_by(NodeId layer) const {
    const ValueId weight = graph_->operand(layer, 1);
    return is_used_only_by(*graph_, weight, layer) ? 0 : stored_bytes(graph_->type(weight)).value_or(0);
  }

  std::string_view against_growth(std::size_t growth) {
    if (growth > room_) return "a shared weight would be stored again, beyond the limit of folding";
    room_ -= growth;
    return {};
  }

  bool reads_constants(NodeId node) const {
    for (std::size_t i = 1; i < graph_->form(node).operand_count; ++i) {
      if (!constants_.contains(graph_->operand(node, i))) return false;
    }
    return true;
  }

  const Arg& argument(NodeId node, std::string_view name) const {
    return Call{graph_->op(node).parameters, graph_->form(node).args()}[name];
  }

  /// The magnitudes of an argument's elements; `otherwise` for `None`, and NaN for what the graph computes.
  std::vector<double> magnitudes(NodeId node, std::string_view name, double otherwise) const {
    if (!argument(node, name).is_operand()) return {otherwise};
    const std::size_t position = *find_parameter(graph_->op(node).parameters, name);
    const Weight* weight = weights_[graph_->operand(node, graph_->form(node).first_operand[position]).index];
    if (weight == nullptr) return {std::nan("")};
    std::vector<double> all = elements<double>(WeightTensors()(*weight));
    for (double& element : all) element = std::abs(element);
    return all;
  }

  /// By a bound, so some are refused that would fit.
  bool stays_within_half(NodeId norm, NodeId conv) const {
    constexpr double largest_half = 65504;
    const auto largest = [](const std::vector<double>& all) {
      double most = 0;
      for (const double element : all) most = std::isnan(element) || element > most ? element : most;
      return most;
    };
    std::vector<double> inverse_deviations = magnitudes(norm, "running_var", 1);
    for (double& element : inverse_deviations) element = 1 / std::sqrt(element + argument(norm, "eps").as_double());
    const double scale = largest(inverse_deviations) * largest(magnitudes(norm, "weight", 1));
    const double shift = largest(magnitudes(conv, "bias", 0)) + largest(magnitudes(norm, "running_mean", 0));
    return scale * largest(magnitudes(conv, "weight", 0)) < largest_half &&
           scale * shift + largest(magnitudes(norm, "bias", 0)) < largest_half;
  }

  const Graph* graph_;
  Constants constants_;
  /// By value.
  std::vector<const Weight*> weights_;
  std::size_t room_;
};

} // namespace graft::detail
