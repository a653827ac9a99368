// The checks on one side of a rule, which also number its captures and literals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/op/mistake.hpp>
#include <graft/pattern/check/sorts.hpp>
#include <graft/pattern/table/table.hpp>
#include <span>
#include <string_view>

namespace graft::detail {

/// A capture as the left side leaves it.
struct Binding {
  std::string_view name{};
  std::uint64_t name_hash = 0;
  Sort sort{};
  /// False if some way of matching leaves it unbound.
  bool certain = true;
  /// The use of a sub-pattern whose own it is.
  const Step* scope = nullptr;
};

enum class Side : std::uint8_t { left, right, guard };

class SideCheck {
public:
  /// `bound` is what the left side binds, and `wanted` the kind of what the side must give.
  constexpr SideCheck(Side side, Step& root, Slice<Binding> bound, Kind wanted) : side_(side), top_(&root) {
    for (const Binding& binding : bound) slots_[public_count_++] = binding;
    if (side == Side::left) check_root(root, false);
    const std::uint64_t certain =
        check(root, side == Side::guard ? condition : Place{.sort = {wanted}, .op = "the right side"}, true);
    for (std::size_t i = 0; side == Side::left && i < public_count_; ++i) {
      slots_[i].certain = (certain & Effects::bit(i)) != 0;
    }
  }

  constexpr Mistake mistake() const { return mistake_; }
  /// Without those of sub-patterns, which are numbered from the other end.
  constexpr Slice<Binding> bindings() const { return {slots_, public_count_}; }

private:
  static constexpr Place condition{.sort = {Kind::boolean}, .takes_none = false};
  static constexpr std::uint32_t last_capture = most_captures - 2;

  /// A sub-pattern that is being checked.
  struct Scope {
    const Step* step;
    const Scope* enclosing;
  };

  constexpr bool left() const { return side_ == Side::left; }

  constexpr void report(const Mistake& mistake) {
    if (!mistake_) mistake_ = mistake;
  }
  constexpr void forbid(bool forbidden, const char* what) {
    if (forbidden) report({left() ? Slip::not_on_the_left : Slip::not_on_the_right, what});
  }
  constexpr void require(bool fits, const Place& place) {
    if (fits) return;
    report(place.op.empty() ? Mistake{Slip::not_a_condition} : Mistake{Slip::wrong_kind, place.op, place.argument});
  }
  constexpr void require_list(const Place& place) {
    require(place.sort.is_list || place.sort.kind == Kind::any, place);
  }

  /// `as_value` if a capture or a shape takes it for one value.
  constexpr void check_root(const Step& root, bool as_value) {
    if (is_wrapper(root)) {
      const bool names_value = root.action == Action::shaped || (root.action == Action::capture && !root.whole_call);
      return check_root(first_child(root), as_value || names_value);
    }
    if (root.action == Action::roots || root.action == Action::choice) {
      for_each_child(root, [&](const Step& child) {
        check_root(child, as_value);
        const bool alike =
            value_count(child) == value_count(root) && (!as_value || result_index(child) == result_index(root));
        forbid(root.action == Action::choice && !alike, "roots with unlike results");
      });
      return;
    }
    forbid(!root.is_call(), "a root that is not an op");
    forbid(root.optional || root.single_use, "maybe or single_use as root");
    if (as_value && !root.callees.empty() && value_count(root) != 1) report({Slip::needs_result_index, root.op().name});
  }

  /// Returns the captures that every match of the step binds.
  constexpr std::uint64_t check(Step& step, const Place& place, bool at_root) {
    std::uint64_t bound = 0;
    const auto check_children = [&](const Place& inner, bool as_roots = false) {
      for_each_child(step, [&](Step& child) { bound |= check(child, inner, as_roots); });
    };
    if (step.optional || step.single_use) forbid(!step.is_call(), "maybe or single_use of no call");
    switch (step.action) {
    case Action::capture:
      forbid(!left() && step.size > 1, "as");
      check_children(place, at_root);
      return bound |
             check_capture(step, step.whole_call ? Place{} : (at_root && left() ? Place{{Kind::tensor}} : place));
    case Action::wildcard: forbid(!left(), "_"); break;
    case Action::literal:
      forbid(at_root && side_ == Side::right, "a literal as result");
      step.index = literal_count_++;
      require(step.is_none ? place.takes_none : flows(step.sort, place), place);
      break;
    case Action::about:
      forbid(!left(), "about");
      check_children(place);
      break;
    case Action::list: return check_list(step, place);
    case Action::items: forbid(true, "items outside a list"); break;
    case Action::each: return check_each(step, at_root ? Place{} : place);
    case Action::shaped:
      forbid(!left(), "shaped");
      require(flows({Kind::tensor}, place), place);
      bound = check(first_child(step), at_root ? place : Place{{Kind::tensor}, false, false, true, "shaped"}, at_root);
      return bound | check(last_child(step), {{Kind::integer, true}, false, false, false, "shaped"}, false);
    case Action::call:
    case Action::family: return check_call(step, place, at_root);
    case Action::choice:
      forbid(!left(), "alternatives");
      bound = ~bound;
      for_each_child(step, [&](Step& child) { bound &= check(child, place, at_root); });
      break;
    case Action::named: {
      const Scope scope{&step, scope_};
      scope_ = &scope;
      check_children(place, at_root);
      scope_ = scope.enclosing;
      break;
    }
    case Action::roots: return check_roots(step, place);
    case Action::root: check_children(place, true); break;
    case Action::function: check_function(step, place); break;
    case Action::both:
    case Action::either:
      forbid(left(), "a condition");
      require(flows(condition.sort, place), place);
      check_children(condition);
      break;
    case Action::or_else:
      forbid(left(), "or_else");
      check_capture(first_child(step), place, true);
      check(last_child(step), place, at_root);
      break;
    case Action::results:
      forbid(left() || !at_root, "results inside a pattern");
      check_children(place);
      break;
    }
    return bound;
  }

  constexpr Binding& binding(std::size_t index) { return slots_[index]; }

  /// Gives the step its number, and returns whether it is new.
  constexpr bool look_up(Step& step) {
    const Step* scope = nullptr;
    for (const Scope* outer = scope_; outer != nullptr && scope == nullptr; outer = outer->enclosing)
      scope = outer->step->name == step.scope ? outer->step : nullptr;
    const bool is_local = !step.scope.empty();
    std::uint32_t& count = is_local ? local_count_ : public_count_;
    for (std::uint32_t at = 0; at <= count; ++at) {
      step.index = is_local ? last_capture - at : at;
      if (at < count && slots_[step.index].name_hash == step.name_hash && slots_[step.index].scope == scope)
        return false;
    }
    if (public_count_ + local_count_ > last_capture) {
      forbid(true, "more than 63 captures");
      step.index = 0;
    } else {
      slots_[step.index] = {.name = step.name, .name_hash = step.name_hash, .scope = scope};
      ++count;
    }
    return true;
  }

  constexpr std::uint64_t check_capture(Step& step, const Place& place, bool may_be_unbound = false) {
    const bool is_new = look_up(step);
    Binding& found = binding(step.index);
    if (!left()) {
      if (is_new || !(found.certain || may_be_unbound)) report({Slip::unbound_capture, step.name});
      else if (!flows(found.sort, place)) report({Slip::two_kinds, step.name});
      return 0;
    }
    if (is_new) found.sort = place.sort;
    const bool alike = flows(found.sort, {place.sort}) || flows(place.sort, {found.sort});
    if (!alike || (gathered_ & Effects::bit(step.index)) != 0) report({Slip::two_kinds, step.name});
    return Effects::bit(step.index);
  }

  constexpr std::uint64_t check_list(Step& step, const Place& place) {
    require_list(place);
    std::uint64_t bound = 0;
    for_each_child(step, [&](Step& child) {
      if (child.action != Action::items) {
        bound |= check(child, place.of_item(), false);
        return;
      }
      forbid(left() && first_child(child).is_call(), "a call in items");
      Place run = place;
      run.takes_none = run.widens = false;
      bound |= check(first_child(child), run, false);
    });
    return bound;
  }

  constexpr std::uint64_t check_each(Step& step, const Place& place) {
    require_list(place);
    Step& item = last_child(step);
    const std::span<Step> varying(&step + 1, &item);
    forbid(left() && in_each_, "each within each");
    forbid(!left() && varying.empty(), "each without a capture");
    for (Step& capture : varying) {
      forbid(capture.action != Action::capture || capture.size > 1, "each over what is no capture");
      if (mistake_) return 0;
      if (!left()) check_capture(capture, {{Kind::any}});
      const bool is_new = look_up(capture);
      Binding& found = binding(capture.index);
      if (left() ? !is_new : !found.sort.is_list && found.sort.kind != Kind::any)
        report({Slip::two_kinds, capture.name});
      found.sort.is_list = false;
    }
    in_each_ = true;
    const std::uint64_t bound = check(item, place.of_item(), false);
    in_each_ = false;
    for (const Step& capture : varying) {
      if (left() && (bound & Effects::bit(capture.index)) == 0) report({Slip::unbound_capture, capture.name});
      Sort& sort = binding(capture.index).sort;
      sort = {sort.is_list ? Kind::any : sort.kind, true};
      gathered_ |= Effects::bit(capture.index);
    }
    return bound;
  }

  constexpr std::uint64_t check_roots(Step& step, const Place& place) {
    forbid(!left() || &step != top_, "roots inside a pattern");
    forbid(child_count(step) > most_roots, "more than 8 roots");
    std::uint64_t bound = 0;
    for_each_child(step, [&](Step& root) {
      const std::uint64_t own = check(root, place, true);
      for (const Step& inner : std::span(&root, root.size)) {
        if (mistake_ || inner.action != Action::capture || (own & bound & Effects::bit(inner.index)) == 0) continue;
        const Sort sort = binding(inner.index).sort;
        if (root.index == all_results && sort.kind == Kind::tensor && !sort.is_list) root.index = inner.index;
      }
      if (&root != &first_child(step) && root.index == all_results) report({Slip::unconnected_roots});
      bound |= own;
    });
    return bound;
  }

  constexpr void check_results(const Step& step, const OpFacts& op, const Place& place, bool at_root) {
    const std::string_view name = op.name;
    if (step.index != all_results) {
      if (!gives_list(op) && step.index >= op.results.size()) report({Slip::result_index, name, {}, step.index});
      else require(flows({op.results[gives_list(op) ? 0 : step.index].kind}, place), place);
    } else if (!at_root || side_ == Side::guard) {
      const bool whole_list = gives_list(op) && (place.sort.is_list || (!left() && place.sort.kind == Kind::any));
      if (op.results.size() != 1 || (gives_list(op) && !whole_list)) report({Slip::needs_result_index, name});
      else require(flows({op.results[0].kind, whole_list}, place), place);
    } else {
      forbid(op.results.size() != step.op().results.size(), "roots with unlike results");
    }
  }

  constexpr std::uint64_t check_call(Step& step, const Place& place, bool at_root) {
    if (side_ != Side::left) {
      forbid(step.optional || step.single_use, "maybe or single_use");
      forbid(step.action == Action::family, "one_of or any_op");
      forbid(step.open, "etc");
    }
    for (const Callee& callee : step.callees) {
      if (callee.mistake) return report(callee.mistake), 0;
      check_results(step, *callee.op, place, at_root);
    }
    std::uint64_t bound = 0;
    std::size_t number = 0;
    for_each_child(step, [&](Step& child) {
      const std::uint64_t by_child = check(child, place_of(step, number++), false);
      if (!step.optional || number == 1) bound |= by_child;
    });
    forbid(step.optional && number == 0, "maybe without an argument");
    return bound;
  }

  constexpr void check_function(Step& step, const Place& place) {
    forbid(left(), "a function");
    if (step.is_generic) return report({Slip::generic_function});
    require(flows(step.sort, place), place);
    const std::span<const Sort> parameters = step.function->parameters;
    const std::size_t given = child_count(step);
    if (given != parameters.size()) {
      return report({given > parameters.size() ? Slip::too_many_arguments : Slip::missing_argument, "a function"});
    }
    std::size_t position = 0;
    for_each_child(step, [&](Step& child) {
      const bool like_first = step.function->like_arguments && position == 1;
      Sort sort = like_first ? sort_given_by(first_child(step)) : parameters[position];
      ++position;
      // Which kind of number a `Scalar` is shows only in the graph.
      if (is_numeric(sort.kind) || (like_first && sort.may_be_number)) sort.kind = Kind::scalar;
      check(child, {.sort = sort, .op = step.function->like_arguments ? "an operator" : "a function"}, false);
    });
  }

  constexpr Sort sort_given_by(const Step& step) const {
    return step.action == Action::capture && step.index < public_count_ ? slots_[step.index].sort : step.sort;
  }

  Side side_;
  const Step* top_;
  /// By capture number. g++ makes only those that are used.
  Binding slots_[most_captures]{};
  std::uint32_t public_count_ = 0;
  std::uint32_t local_count_ = 0;
  const Scope* scope_ = nullptr;
  /// The captures that an `each` has made lists.
  std::uint64_t gathered_ = 0;
  bool in_each_ = false;
  Mistake mistake_{};
  std::uint32_t literal_count_ = 0;
};

} // namespace graft::detail
