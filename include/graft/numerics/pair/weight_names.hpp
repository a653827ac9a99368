// The weights that two models have under one name.
#pragma once

#include <algorithm>
#include <graft/numerics/pair/links.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail::numerics {

/// Constants are numbered as they are made, so their names say nothing.
inline bool has_telling_name(const InputSpec& spec) { return spec.weight && spec.kind != InputKind::tensor_constant; }

/// `conv1.weight` and `conv1_weight` are one name, since quantisers move weights to the top module.
inline std::string weight_name(const Side& side, ValueId weight) {
  std::string name(has_telling_name(*side.spec(weight)) ? side.spec(weight)->fqn : "");
  std::ranges::replace(name, '.', '_');
  return name;
}

/// Those of the weights that the node uses, in one text.
inline std::string weight_names(const Side& side, NodeId node) {
  return join(side.weights(node), "", [&](ValueId weight) {
    const std::string name = weight_name(side, weight);
    return name.empty() ? name : name + ' ';
  });
}

/// The weights and buffers that have one name and one number of elements in both, in the order of B.
inline std::vector<Link> weights_by_name(const Side& a, const Side& b) {
  std::unordered_map<std::string, ValueId> named;
  for (const ValueId input : a.graph().inputs()) {
    if (has_telling_name(*a.spec(input))) named.emplace(weight_name(a, input), input);
  }
  std::vector<Link> links;
  for (const ValueId input : b.graph().inputs()) {
    const auto found = named.find(weight_name(b, input));
    if (found != named.end() && are_regroupings(a.shape(found->second), b.shape(input)))
      links.push_back({found->second, input});
  }
  return links;
}

} // namespace graft::detail::numerics
