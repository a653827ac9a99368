// The checks on one side of a rule, which also number its captures and literals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/op/mistake.hpp>
#include <graft/pattern/table.hpp>
#include <graft/support/small_vector.hpp>
#include <span>
#include <string_view>

namespace graft::detail {

/// A capture as the left side leaves it.
struct Binding {
  std::string_view name{};
  Sort sort{};
  /// False if some way of matching leaves it unbound.
  bool certain = true;
};

/// The place in which a step stands.
struct Place {
  Sort sort{};
  bool takes_none = true;
  /// One number may stand for the list.
  bool widens = false;
  bool items_take_none = true;
  std::string_view op{};
  std::string_view argument{};
};

constexpr bool is_numeric(Kind kind) {
  return kind == Kind::boolean || kind == Kind::integer || kind == Kind::real || kind == Kind::scalar;
}

/// Whether something of that sort can stand in the place.
constexpr bool flows(Sort from, const Place& to) {
  if (from.kind == Kind::any || to.sort.kind == Kind::any) return true;
  if (from.is_list != to.sort.is_list && (from.is_list || !to.widens)) return false;
  if (from.kind == to.sort.kind) return true;
  if (from.kind == Kind::string) return to.sort.kind == Kind::device;
  if (from.kind == Kind::tensor) return from.may_be_number && to.sort.kind == Kind::scalar;
  const bool wants_number = to.sort.kind == Kind::scalar || to.sort.kind == Kind::real;
  return is_numeric(from.kind) && (wants_number || (to.sort.kind == Kind::tensor && to.sort.may_be_number));
}

/// How many values a whole side gives; `any_count` if only the graph can tell.
inline constexpr std::size_t any_count = ~std::size_t{0};

constexpr std::size_t value_count(const Step& root) {
  switch (root.action) {
  case Action::results: return child_count(root);
  case Action::any_op:
  case Action::function: return any_count;
  case Action::choice: return value_count(*(&root + 1));
  case Action::capture: return root.size > 1 ? value_count(*(&root + 1)) : 1;
  case Action::call:
    if (root.index != all_results) return 1;
    return root.op->results.size() == 1 && root.op->results[0].is_list ? any_count : root.op->results.size();
  default: return 1;
  }
}

/// The kind of each of them, if that is one and the same.
constexpr Kind value_kind(const Step& root) {
  if (root.action == Action::choice) return value_kind(*(&root + 1));
  if (root.action != Action::call || root.op->results.empty() || root.op->results[0].is_list) return Kind::any;
  for (const Parameter& result : root.op->results) {
    if (result.kind != root.op->results[0].kind) return Kind::any;
  }
  return is_numeric(root.op->results[0].kind) ? Kind::scalar : root.op->results[0].kind;
}

enum class Side : std::uint8_t { left, right, guard };

class SideCheck {
public:
  /// `bound` is what the left side binds, and `wanted` the kind of what the side must give.
  constexpr SideCheck(Side side, Step& root, std::span<const Binding> bound, Kind wanted)
      : side_(side), bindings_(bound) {
    if (side == Side::left) check_root(root);
    const std::uint64_t certain =
        check(root, side == Side::guard ? condition : Place{.sort = {wanted}, .op = "the right side"}, true);
    for (std::size_t i = 0; side == Side::left && i < bindings_.size(); ++i) {
      bindings_[i].certain = (certain & Effects::bit(i)) != 0;
    }
  }

  constexpr Mistake mistake() const { return mistake_; }
  constexpr std::span<const Binding> bindings() const { return bindings_; }

private:
  static constexpr Place condition{.sort = {Kind::boolean}, .takes_none = false};

  constexpr void report(const Mistake& mistake) {
    if (!mistake_) mistake_ = mistake;
  }
  constexpr void forbid(bool forbidden, std::string_view what) {
    if (forbidden) report({side_ == Side::left ? Slip::not_on_the_left : Slip::not_on_the_right, what});
  }
  constexpr void require(bool fits, const Place& place) {
    if (fits) return;
    report(place.op.empty() ? Mistake{Slip::not_a_condition} : Mistake{Slip::wrong_kind, place.op, place.argument});
  }

  constexpr void check_root(const Step& root) {
    if (root.action == Action::choice) {
      for_each_child(root, [&](const Step& child) {
        check_root(child);
        forbid(value_count(child) != value_count(root), "roots with unlike results");
      });
      return;
    }
    forbid(root.action != Action::call && root.action != Action::any_op, "a root that is not an op");
    forbid(root.optional || root.single_use, "maybe or single_use as root");
  }

  /// Returns the captures that every match of the step binds.
  constexpr std::uint64_t check(Step& step, const Place& place, bool at_root) {
    const bool left = side_ == Side::left;
    std::uint64_t bound = 0;
    const auto check_children = [&](const Place& inner) {
      for_each_child(step, [&](Step& child) { bound |= check(child, inner, false); });
    };
    switch (step.action) {
    case Action::capture:
      forbid(!left && step.size > 1, "as");
      check_children(place);
      return bound | check_capture(step, place);
    case Action::wildcard: forbid(!left, "_"); break;
    case Action::literal:
      forbid(at_root && side_ == Side::right, "a literal as result");
      step.index = literal_count_++;
      require(step.is_none ? place.takes_none : flows(step.sort, place), place);
      break;
    case Action::list:
      require(place.sort.is_list || place.sort.kind == Kind::any, place);
      check_children({{place.sort.kind}, place.items_take_none, false, true, place.op, place.argument});
      break;
    case Action::call: return check_call(step, place, at_root);
    case Action::any_op: forbid(!left || !at_root, "any_op inside a pattern"); return check_capture(step, {});
    case Action::choice:
      forbid(!left, "alternatives");
      bound = ~bound;
      for_each_child(step, [&](Step& child) { bound &= check(child, place, at_root); });
      break;
    case Action::function: check_function(step, place); break;
    case Action::both:
    case Action::either:
      forbid(left, "a condition");
      require(flows(condition.sort, place), place);
      check_children(condition);
      break;
    case Action::results:
      forbid(left || !at_root, "results inside a pattern");
      check_children(place);
      break;
    }
    return bound;
  }

  constexpr std::uint64_t check_capture(Step& step, const Place& place) {
    std::size_t index = 0;
    while (index < bindings_.size() && bindings_[index].name != step.name) ++index;
    step.index = static_cast<std::uint32_t>(index);
    if (side_ != Side::left) {
      if (index == bindings_.size() || !bindings_[index].certain) report({Slip::unbound_capture, step.name});
      else if (!flows(bindings_[index].sort, place)) report({Slip::two_kinds, step.name});
      return 0;
    }
    forbid(index == most_captures - 1, "more than 63 captures");
    if (index == bindings_.size()) bindings_.push_back({step.name, place.sort});
    const Sort earlier = bindings_[index].sort;
    if (!flows(earlier, {place.sort}) && !flows(place.sort, {earlier})) report({Slip::two_kinds, step.name});
    return Effects::bit(index);
  }

  constexpr std::uint64_t check_call(Step& step, const Place& place, bool at_root) {
    const OpFacts& op = *step.op;
    const std::string_view name = op.def->name();
    report(*step.mistake);
    if (*step.mistake) return 0;
    forbid(side_ != Side::left && (step.optional || step.single_use), "maybe or single_use");
    const bool gives_list = op.results.size() == 1 && op.results[0].is_list;
    if (step.index != all_results) {
      if (!gives_list && step.index >= op.results.size()) report({Slip::result_index, name, {}, step.index});
      else require(flows({op.results[gives_list ? 0 : step.index].kind}, place), place);
    } else if (!at_root || side_ == Side::guard) {
      const bool whole_list = gives_list && side_ != Side::left && flows({op.results[0].kind, true}, place);
      if (op.results.size() != 1 || (gives_list && !whole_list)) report({Slip::needs_result_index, name});
      else require(whole_list || flows({op.results[0].kind}, place), place);
    }
    std::uint64_t bound = 0;
    for_each_child(step, [&](Step& child) {
      const Parameter& parameter = op.parameters[child.position];
      const bool numbers = parameter.kind == Kind::tensor && !parameter.is_list && op.def->numbers_are_tensors;
      const Place inner{{parameter.kind, parameter.is_list, numbers},
                        parameter.optional || parameter.kind == Kind::any,
                        parameter.length > 0,
                        parameter.optional_items,
                        name,
                        parameter.name};
      const std::uint64_t by_child = check(child, inner, false);
      if (!step.optional || child.position == 0) bound |= by_child;
    });
    return bound;
  }

  constexpr void check_function(Step& step, const Place& place) {
    forbid(side_ == Side::left, "a function");
    if (step.function == nullptr) return report({Slip::generic_function});
    require(flows(step.sort, place), place);
    const std::span<const Sort> parameters = step.function->parameters;
    const std::size_t given = child_count(step);
    if (given != parameters.size()) {
      return report({given > parameters.size() ? Slip::too_many_arguments : Slip::missing_argument, "a function"});
    }
    std::size_t position = 0;
    for_each_child(step, [&](Step& child) {
      const bool like_first = step.function->like_arguments && position == 1;
      Sort sort = like_first ? sort_given_by(*(&step + 1)) : parameters[position];
      ++position;
      // Which kind of number a `Scalar` is shows only in the graph.
      if (is_numeric(sort.kind)) sort.kind = Kind::scalar;
      check(child, {.sort = sort, .op = step.function->like_arguments ? "an operator" : "a function"}, false);
    });
  }

  constexpr Sort sort_given_by(const Step& step) const {
    return step.action == Action::capture && step.index < bindings_.size() ? bindings_[step.index].sort : step.sort;
  }

  Side side_;
  SmallVector<Binding, 8> bindings_;
  Mistake mistake_{};
  std::uint32_t literal_count_ = 0;
};

} // namespace graft::detail
