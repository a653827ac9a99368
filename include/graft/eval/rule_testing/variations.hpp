// Instances near a given one: at random, to explore, and simpler, to shrink a counterexample. Many are illegal.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/eval/rule_testing/attribute_draws.hpp>
#include <graft/eval/rule_testing/instance.hpp>
#include <set>
#include <vector>

namespace graft::detail {

inline std::vector<InstanceInput*> inputs_of(Instance& instance) {
  std::vector<InstanceInput*> inputs;
  for (Instance::Entry& entry : instance.entries) {
    if (entry.op == nullptr) inputs.push_back(&entry.input);
  }
  return inputs;
}

/// Applies `change(parameter, leaf)` to every attribute.
void change_attributes(Instance& instance, Arena& arena, const auto& change) {
  for (Instance::Entry& entry : instance.entries) {
    for (std::size_t i = 0; i < entry.args.size(); ++i) {
      entry.args[i] = map_leaves(entry.args[i], arena,
                                 [&](const Arg& leaf) -> Arg { return change(entry.op->parameters[i], leaf); });
    }
  }
}

/// Changes a size in all inputs and in the lists that may be shapes; there also as a factor, if `in_products`.
inline Instance with_size(Instance instance, Arena& arena, Long from, Long to, bool in_products) {
  for (InstanceInput* input : inputs_of(instance)) std::ranges::replace(input->shape, from, to);
  std::ranges::replace(instance.symbolic, from, to);
  change_attributes(instance, arena, [&](const Parameter& parameter, const Arg& leaf) -> Arg {
    const Long size = leaf.as_int();
    if (leaf.tag() != ArgTag::integer || !parameter.is_list || parameter.length > 0 ||
        parameter.dim_role != DimRole::none)
      return leaf;
    if (size == from) return to;
    return in_products && from > 1 && size > 0 && size <= Instance::most_computed && size % from == 0 ? size / from * to
                                                                                                      : size;
  });
  return instance;
}

inline Instance with_dtypes(Instance instance, Arena& arena, DtypeSet from, Dtype to) {
  for (InstanceInput* input : inputs_of(instance)) input->dtype = from.contains(input->dtype) ? to : input->dtype;
  change_attributes(instance, arena, [&](const Parameter&, const Arg& leaf) {
    return leaf.tag() == ArgTag::dtype && from.contains(leaf.dtype()) ? Arg(to) : leaf;
  });
  return instance;
}

/// Replaces half of the values by some at which ops turn: ties, saturation, the limits of a dtype, and the numbers that
/// the rule and the instance mention.
inline void sharpen_values(Instance& instance, Dice& dice, Caveats caveats, Span<const Arg> literals) {
  const std::vector<double> edges{0.5, 1.5, 2.5, 3, 6, 7.5, 12, 25, 50, 100};
  const std::vector<double> limits{127, 128, 255, 2049, 32767, 0x1p24 + 1, 0x1p31 - 1, 0x1p31, 0x1p40 + 1};
  constexpr double modest = 128;
  std::vector<double> mentioned;
  const auto mention = [&](const Arg& arg) {
    if (arg.is_number() && std::abs(arg.as_double()) < (caveats.rounding ? modest : 0x1p15))
      mentioned.push_back(arg.as_double());
  };
  std::ranges::for_each(literals, mention);
  for (const Instance::Entry& entry : instance.entries) std::ranges::for_each(entry.args, mention);
  for (InstanceInput* input : inputs_of(instance)) {
    const bool takes_limits = !caveats.rounding && category(input->dtype) == Category::integer;
    for (double& value : input->values) {
      if (dice.percent(50)) continue;
      value = dice.pick(takes_limits && dice.percent(50) ? limits : edges);
      if (dice.percent(50)) value = -value;
      if (!mentioned.empty() && dice.percent(30)) value = dice.pick(mentioned);
    }
  }
}

/// With other values, and one or two other changes.
inline Instance varied(Instance instance, Arena& arena, Dice& dice, Caveats caveats, Span<const Arg> literals) {
  TensorDraws tensors(dice, caveats);
  for (std::size_t changes = 1 + dice.below(2); changes > 0; --changes) {
    const std::vector<InstanceInput*> inputs = inputs_of(instance);
    InstanceInput none_at_all;
    InstanceInput& input = inputs.empty() ? none_at_all : *dice.pick(inputs);
    const std::size_t dim = dice.below(input.shape.size());
    const Long size = input.shape.empty() ? 1 : input.shape[dim];
    const Dtype dtype = input.dtype;
    const Long other_size = tensors.size();
    switch (dice.below(9)) {
    case 0: instance = with_size(instance, arena, size, other_size, dice.percent(50)); break;
    case 1: instance = with_dtypes(instance, arena, dtype, dice.pick(drawn_dtypes)); break;
    case 2: input.dtype = dice.pick(drawn_dtypes); break;
    case 3: input.arrangement = tensors.arrangement(input.shape.size()); break;
    case 4:
      if (!input.shape.empty()) input.shape[dim] = dice.percent(40) ? 1 : other_size;
      break;
    case 5:
      if (!input.shape.empty() && dice.percent(50)) input.shape.erase(0);
      else input.shape.insert(0, other_size);
      break;
    default: {
      Instance::Entry& entry = instance.entries[dice.below(instance.entries.size())];
      const std::size_t position = dice.below(entry.args.size());
      if (entry.args.empty() || entry.args[position].operand_count() > 0 || entry.args[position].is_none()) break;
      const AttributePlace place{entry.op->parameters[position], input.shape};
      entry.args[position] = AttributeDraws(dice, tensors, arena, literals).draw(place);
    }
    }
  }
  for (InstanceInput* input : inputs_of(instance)) {
    while (product(input->shape) > Instance::most_elements) input->shape.erase(0);
    tensors.fill(*input);
  }
  return instance;
}

/// Lists instances that are simpler in one respect, the boldest first. Large sizes are left to a bisection.
class Simplifier {
public:
  Simplifier(const Instance& instance, Arena& arena) : instance_(&instance), arena_(&arena) {}

  std::vector<Instance> structures() {
    add_smaller_sizes();
    for (std::size_t at = 0; at < instance_->entries.size(); ++at) {
      if (instance_->entries[at].op == nullptr) add_plainer_input(at);
      else add_plainer_attributes(at);
    }
    return std::move(found_);
  }

  std::vector<Instance> values() {
    for (std::size_t at = 0; at < instance_->entries.size(); ++at) {
      if (instance_->entries[at].op == nullptr) add_plainer_values(at);
    }
    return std::move(found_);
  }

private:
  Instance::Entry& add(std::size_t at) { return found_.emplace_back(*instance_).entries[at]; }

  void add_smaller_sizes() {
    std::set<Long> sizes;
    for (const Instance::Entry& entry : instance_->entries)
      sizes.insert(entry.input.shape.begin(), entry.input.shape.end());
    for (const Long size : sizes) {
      for (const Long smaller : std::set<Long>{1, 2, std::min(size - 1, largest_drawn_size)}) {
        if (smaller < 1 || smaller >= size) continue;
        for (const bool in_products : {true, false})
          found_.push_back(with_size(*instance_, *arena_, size, smaller, in_products));
      }
    }
    Instance flatter = *instance_;
    std::size_t rank = 0;
    for (const InstanceInput* input : inputs_of(flatter)) rank = std::max(rank, input->shape.size());
    for (InstanceInput* input : inputs_of(flatter)) {
      if (rank > 0 && input->shape.size() == rank) input->shape.erase(0);
    }
    if (rank > 0) found_.push_back(std::move(flatter));
  }

  void add_plainer_input(std::size_t at) {
    const InstanceInput& input = instance_->entries[at].input;
    if (input.arrangement != Arrangement{}) add(at).input.arrangement = {};
    if (input.dtype != Dtype::f32) {
      found_.push_back(with_dtypes(*instance_, *arena_, input.dtype, Dtype::f32));
      add(at).input.dtype = Dtype::f32;
    }
    for (std::size_t dim = 0; dim < input.shape.size(); ++dim) {
      add(at).input.shape.erase(dim);
      if (input.shape[dim] > 1) add(at).input.shape[dim] = 1;
      if (input.shape[dim] > 2 && input.shape[dim] <= largest_drawn_size) --add(at).input.shape[dim];
    }
  }

  void add_plainer_attributes(std::size_t at) {
    const Instance::Entry& entry = instance_->entries[at];
    for (std::size_t i = 0; i < entry.args.size(); ++i) {
      const Parameter& parameter = entry.op->parameters[i];
      const Arg& arg = entry.args[i];
      const Arg plain = parameter.default_text.empty() ? Arg() : entry.op->defaults[i];
      if (arg == plain) continue;
      if (!parameter.default_text.empty() || parameter.optional) add(at).args[i] = plain;
      if (arg.tag() == ArgTag::integer && arg.as_int() < 0) add(at).args[i] = 0;
    }
  }

  void add_plainer_values(std::size_t at) {
    const InstanceInput& input = instance_->entries[at].input;
    const auto plainness = [](double x) {
      return Arg(x) == Arg(1.0) ? 3 : (Arg(x) == Arg(0.0) ? 2 : (x == std::round(x) && std::isfinite(x) ? 1 : 0));
    };
    // A given instance may have a value for each of thousands of elements.
    const std::size_t count = std::min<std::size_t>(input.values.size(), 64);
    if (input.values.size() > 1) {
      add(at).input.values = {1};
      for (std::size_t i = 0; i < count; ++i) add(at).input.values = {input.values[i]};
    }
    if (input.values.size() > count) add(at).input.values.resize(input.values.size() / 2);
    for (std::size_t i = 0; i < count && std::cmp_less(i, 2 * product(input.shape)); ++i) {
      if (std::isinf(input.values[i])) add(at).input.values[i] = std::nan("");
      for (const double plainer : {1.0, 0.0, std::round(input.values[i])}) {
        if (plainness(plainer) > plainness(input.values[i])) add(at).input.values[i] = plainer;
      }
    }
  }

  const Instance* instance_;
  Arena* arena_;
  std::vector<Instance> found_;
};

} // namespace graft::detail
