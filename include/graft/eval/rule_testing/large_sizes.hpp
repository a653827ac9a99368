// Sizes beyond those that are drawn: which to try, and how an instance gets one or loses it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <graft/eval/rule_testing/variations.hpp>
#include <vector>

namespace graft::detail {

/// Tried for every rule: primes, and widths at which a kernel may turn.
inline constexpr std::array<Long, 8> usual_large_sizes{7, 13, 31, 64, 127, 257, 1009, 4099};

/// A larger number in a rule stands for "no bound", or costs too much to try.
inline constexpr Long largest_tried_size = 1 << 17;

/// The magnitudes of the rule's numbers, as far as drawn sizes do not surround them. The smallest comes first.
inline Ints mentioned_sizes(const RuleTable& rule, Span<const Arg> literals) {
  std::vector<Arg> numbers(literals.begin(), literals.end());
  // The set of a `has_dtype` is stored as an integer.
  const auto drop_dtype_sets = [&](Span<const Step> side, std::size_t first_literal) {
    for (const Step& step : side) {
      if (step.head->builtin != Builtin::has_dtype) continue;
      for_each_child(step, [&](const Step& child) {
        if (child.action == Action::literal) numbers[first_literal + child.index] = {};
      });
    }
  };
  drop_dtype_sets(rule.right, rule.left_literals);
  drop_dtype_sets(rule.guard, rule.left_literals + rule.right_literals);
  std::set<Long> sizes;
  for (const Arg& number : numbers) {
    const double size = number.is_number() ? std::round(std::abs(number.as_double())) : 0;
    if (size >= largest_drawn_size && size <= largest_tried_size) sizes.insert(static_cast<Long>(size));
  }
  Ints in_order;
  for (const Long size : sizes) in_order.push_back(size);
  return in_order;
}

/// One dim of one input.
struct InputDim {
  std::size_t entry;
  std::size_t dim;

  Long size_in(const Instance& instance) const { return instance.entries[entry].input.shape[dim]; }
};

inline std::vector<InputDim> input_dims(const Instance& instance) {
  std::vector<InputDim> dims;
  for (std::size_t at = 0; at < instance.entries.size(); ++at) {
    for (std::size_t dim = 0; dim < instance.entries[at].input.shape.size(); ++dim) dims.push_back({at, dim});
  }
  return dims;
}

/// A guess at what shares the size of a dim. Only inference can tell which guess is right.
enum class Sharing : std::uint8_t {
  products,    ///< All equal sizes, and their multiples in the lists that may be shapes.
  equal_sizes, ///< All equal sizes.
  same_dim,    ///< The equal sizes of inputs that lie as far from the last dim.
  nothing
};
inline constexpr std::array sharings{Sharing::products, Sharing::equal_sizes, Sharing::same_dim, Sharing::nothing};

inline Instance resized(Instance instance, Arena& arena, InputDim where, Long size, Sharing sharing) {
  const Long old_size = where.size_in(instance);
  if (sharing == Sharing::products || sharing == Sharing::equal_sizes)
    return with_size(std::move(instance), arena, old_size, size, sharing == Sharing::products);
  Ints& shape = instance.entries[where.entry].input.shape;
  shape[where.dim] = size;
  const std::size_t from_back = shape.size() - where.dim;
  for (InstanceInput* input : inputs_of(instance)) {
    if (sharing == Sharing::nothing || input->shape.size() < from_back) continue;
    if (Long& other = input->shape[input->shape.size() - from_back]; other == old_size) other = size;
  }
  if (instance.symbolic.contains(old_size)) instance.symbolic.push_back(size);
  return instance;
}

inline bool is_count(const Parameter& parameter, const Arg& leaf) {
  return parameter.kind == Kind::integer && parameter.dim_role == DimRole::none && leaf.tag() == ArgTag::integer;
}

/// The integer attributes that are no dims, such as the bounds of a slice, in order.
inline Ints counts_of(const Instance& instance) {
  Ints counts;
  for (const Instance::Entry& entry : instance.entries) {
    for (std::size_t i = 0; i < entry.args.size(); ++i) {
      for_each_leaf(entry.args[i], [&](const Arg& leaf) {
        if (is_count(entry.op->parameters[i], leaf)) counts.push_back(leaf.as_int());
      });
    }
  }
  return counts;
}

/// Changes the count at that position of `counts_of`, and those that equal it if `with_equals`.
inline Instance with_count(Instance instance, Arena& arena, std::size_t position, Long count, bool with_equals) {
  const Long old_count = counts_of(instance)[position];
  std::size_t at = 0;
  change_attributes(instance, arena, [&](const Parameter& parameter, const Arg& leaf) -> Arg {
    if (!is_count(parameter, leaf)) return leaf;
    return at++ == position || (with_equals && leaf.as_int() == old_count) ? Arg(count) : leaf;
  });
  return instance;
}

/// In all inputs together. A dim of size 0 counts as 1, and no product overflows.
inline double input_elements(const Instance& instance) {
  double total = 0;
  for (const Instance::Entry& entry : instance.entries) {
    double count = entry.op == nullptr ? 1 : 0;
    for (const Long size : entry.input.shape) count *= static_cast<double>(std::max<Long>(size, 1));
    total += count;
  }
  return total;
}

/// Whether an input has a size that is never drawn.
inline bool is_large(const Instance& instance) {
  return lean::any_of(input_dims(instance), [&](InputDim dim) { return dim.size_in(instance) > largest_drawn_size; });
}

/// Asks `passes` about a few numbers below `high`, which is above 6. Each that passes is less than those that have.
inline void bisect_below(Long high, FunctionRef<bool(Long)> passes) {
  // Most faults need no large number at all, and most of the others need the very number that showed them.
  if (passes(1) || passes(2)) return;
  const std::array guesses{high / 2, high - 2, high - 1};
  const auto* const first = std::ranges::find_if(guesses, [&](Long guess) { return passes(guess); });
  if (first == guesses.end()) return;
  high = *first;
  for (Long low = 2; high - low > 1;) {
    const Long middle = low + (high - low) / 2;
    (passes(middle) ? high : low) = middle;
  }
}

} // namespace graft::detail
