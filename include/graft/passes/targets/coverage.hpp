// Has the compiler show that a set of rules takes every op of a source set into a target.
#pragma once

// First, so that the compiler's notes show a short chain of includes.

#include <array>
#include <graft/passes/targets/target.hpp>
#include <graft/pattern/rules.hpp>

namespace graft {
namespace detail {

/// Each op, or whatever has its `schema_text`, by its name, since g++'s UBSan cannot compare their addresses at compile
/// time.
class OpSet {
public:
  constexpr explicit OpSet(std::size_t most = 0) : keys_(2 * most + 1, 0) {}

  constexpr bool contains(const auto& op) const { return keys_[place_of(key_of(op))] != 0; }
  /// Whether it is new.
  constexpr bool insert(const auto& op) {
    const std::uint64_t key = key_of(op);
    return std::exchange(keys_[place_of(key)], key) == 0;
  }

private:
  static constexpr std::uint64_t key_of(const auto& op) {
    std::uint64_t hash = 1;
    for (const char* c = op.schema_text; *c != '(' && *c != '\0'; ++c)
      hash = (hash ^ static_cast<unsigned char>(*c)) * 0x100000001b3U;
    return hash | std::uint64_t{1} << 63;
  }
  constexpr std::size_t place_of(std::uint64_t key) const {
    std::size_t place = key % keys_.size();
    while (keys_[place] != 0 && keys_[place] != key) place = (place + 1) % keys_.size();
    return place;
  }

  SmallVector<std::uint64_t, 1> keys_;
};

using MatchedOps = SmallVector<const OpFacts*, 2>;

/// Adds the ops of which the step matches every call: it leaves no argument at its default, and asks nothing of any.
constexpr void add_wholly_matched(const Step& step, MatchedOps& found) {
  if (step.action == Action::named || (step.action == Action::capture && step.size > 1))
    return add_wholly_matched(first_child(step), found);
  if (step.action == Action::choice)
    return for_each_child(step, [&](const Step& child) { add_wholly_matched(child, found); });
  bool free = step.is_call();
  std::uint64_t captures = 0;
  for_each_child(step, [&](const Step& child) {
    const bool captured =
        child.action == Action::capture && child.size == 1 && (captures & Effects::bit(child.index)) == 0;
    if (captured) captures |= Effects::bit(child.index);
    free = free && (captured || child.action == Action::wildcard);
  });
  for (const Callee& callee : step.head->callees) {
    const bool all_results_taken =
        step.index == all_results || (callee.op->results.size() == 1 && !gives_list(*callee.op));
    if (free && all_results_taken && (step.head->open || child_count(step) == callee.op->parameters.size()))
      found.push_back(callee.op);
  }
}

class OpCoverage {
public:
  constexpr OpCoverage(TargetView target, Span<const RuleTable> rules) {
    SmallVector<MatchedOps, 8> matched(rules.size(), {});
    std::size_t most = 0;
    for (std::size_t i = 0; i < rules.size(); ++i) {
      if (rules[i].guard.empty()) add_wholly_matched(rules[i].left[0], matched[i]);
      most += matched[i].size();
    }
    covered_ = OpSet(most);
    add_target(target);
    for (bool grew = true; grew;) {
      grew = false;
      for (std::size_t i = 0; i < rules.size(); ++i) {
        if (matched[i].empty() || !gives_covered_ops(rules[i].right)) continue;
        for (const OpFacts* op : matched[i]) grew = covered_.insert(*op) || grew;
        matched[i].clear();
      }
    }
  }

  constexpr bool covers(const auto& op) const {
    const auto has = [&](const OpSet& listed) { return listed.contains(op); };
    return covered_.contains(op) || lean::all_of(targets_, has);
  }

private:
  constexpr void add_target(TargetView target) {
    if (!is_null(target.traits->within)) add_target(target.traits->within());
    std::size_t count = 0;
    for (const Row& row : target.rows) {
      if (row.for_other_ops) return;
      count += row.ops.size();
    }
    targets_.push_back(OpSet(count));
    OpSet& listed = targets_.back();
    for (const Row& row : target.rows) {
      for (const ListedOp& op : row.ops) listed.insert(op);
    }
  }

  /// A function that gives no attribute may build any nodes.
  constexpr bool gives_covered_ops(Span<const Step> right) const {
    for (const Step& step : right) {
      if (step.action == Action::function && step.head->sort.kind == Kind::any) return false;
      if (step.is_call() && !covers(step.op())) return false;
    }
    return true;
  }

  OpSet covered_;
  SmallVector<OpSet, 2> targets_;
};

template <const auto& Source, class Set, class T>
struct CoverageCheck {
  static constexpr Span<const OpDef* const> source = decltype(ops(Source))::def;
  static constexpr auto covered = [] {
    const OpCoverage coverage(view_of<T>(), Set::tables);
    std::array<bool, source.size()> each{};
    for (std::size_t i = 0; i < source.size(); ++i) each[i] = coverage.covers(*source[i]);
    return each;
  }();
  static constexpr bool whole = !lean::contains(covered, false);

  /// Writes the names of the ops that are not covered, if there is a place, and gives their length.
  static constexpr std::size_t write(char* out) {
    std::size_t length = 0;
    for (std::size_t i = 0; i < source.size(); ++i) {
      if (covered[i]) continue;
      for (const std::string_view part : {std::string_view(length > 0 ? ", " : ""), source[i]->name()}) {
        if (!is_null(out)) part.copy(out + length, part.size());
        length += part.size();
      }
    }
    return length;
  }

  static constexpr auto verdict() {
    constexpr Name<T::def.traits.name.size() + 1> target(T::def.traits.name);
    constexpr auto names = [] {
      std::array<char, write(nullptr) + 1> text{};
      write(text.data());
      return Name<text.size()>(std::string_view(text.data(), text.size() - 1));
    }();
    return std::type_identity<mistake::ops_not_covered<target, names>>{};
  }
};

} // namespace detail

/// Whether each op of `Source`, an op or a list of ops, is listed by the target, or has a rule in the set that turns
/// every call of it into such ops. A rule counts if it has no guard and no callback, and its left side is the op with
/// a capture or `_` for each argument. The target's terms on dtypes, shapes and attributes are left to `legalize`.
template <const auto& Source, detail::TypedRules Set, TargetType T>
  requires Operators<std::remove_cvref_t<decltype(Source)>>
constexpr bool is_covered(const Set&, T) {
  return detail::CoverageCheck<Source, Set, T>::whole;
}

/// For `static_assert(covers<source>(rules, target))`: true if `is_covered`, and otherwise an error that lists the ops.
template <const auto& Source, detail::TypedRules Set, TargetType T>
  requires detail::CoverageCheck<Source, Set, T>::whole
constexpr bool covers(const Set&, T) {
  return true;
}

template <const auto& Source, detail::TypedRules Set, TargetType T>
  requires(!detail::CoverageCheck<Source, Set, T>::whole)
auto covers(const Set&, T) -> decltype(detail::undefined(detail::CoverageCheck<Source, Set, T>::verdict()));

} // namespace graft
