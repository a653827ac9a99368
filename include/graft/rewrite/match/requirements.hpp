// The ops that a rule needs at and below its root, for the decision tree.
#pragma once

#include <graft/rewrite/match/bound_rule.hpp>

namespace graft::detail {

/// Argument positions from the root down, a byte each with the first in the lowest. Each is one more than it stands
/// for.
using Path = std::uint32_t;

constexpr int path_length(Path path) { return path == 0 ? 0 : 1 + path_length(path >> 8); }

struct Need {
  Path path;
  std::uint32_t op_id;
};

/// Those of one variant of a pattern: one choice of alternatives, ops and orders.
using Needs = Vector<Need>;

class Requirements {
public:
  explicit Requirements(const BoundRule& rule) : rule_(&rule) {}

  /// Calls `visit(op_id, needs)` for each variant. Wherever the rule matches, the needs of one are met.
  [[gnu::cold]] void for_each_root(auto&& visit) const { for_each_root(rule_->tests[0], visit); }

private:
  using Variants = Vector<Needs>;

  // Past these a part of the pattern counts as needing nothing.
  static constexpr std::size_t most_variants = 8;
  static constexpr int longest_path = sizeof(Path);

  [[gnu::cold]] void for_each_root(const Test& test, auto& visit) const {
    const Test& root = unwrapped(test);
    if (root.action == Action::roots) return for_each_root(first_child(root), visit);
    if (root.action == Action::choice)
      return for_each_child(root, [&](const Test& option) { for_each_root(option, visit); });
    for (const BoundCallee& callee : rule_->callees_of(root)) {
      if (callee.op_id == no_op) continue;
      for (Needs& needs : of_arguments(root, callee, {})) visit(callee.op_id, std::move(needs));
    }
  }

  [[gnu::cold]] Variants of_argument(const Test& test, Path path) const {
    const Test& inner = unwrapped(test);
    Variants all;
    if (inner.action == Action::choice) {
      for_each_child(inner, [&](const Test& option) { all.append(of_argument(option, path)); });
    } else if (inner.is_call() && !inner.optional && inner.callee_count <= most_variants) {
      for (const BoundCallee& callee : rule_->callees_of(inner)) {
        for (Needs& needs : of_arguments(inner, callee, path)) {
          needs.push_back({path, callee.op_id});
          all.push_back(std::move(needs));
        }
      }
    }
    return all.empty() || all.size() > most_variants ? Variants(1) : all;
  }

  [[gnu::cold]] Variants of_arguments(const Test& call, const BoundCallee& callee, Path path) const {
    if (path_length(path) == longest_path) return Variants(1);
    Variants all = in_order(call, callee, path, false);
    if (!callee.may_swap || all[0].empty()) return callee.may_swap ? Variants(1) : all;
    all.append(in_order(call, callee, path, true));
    return all;
  }

  [[gnu::cold]] Variants in_order(const Test& call, const BoundCallee& callee, Path path, bool swapped) const {
    Variants all(1);
    std::size_t number = 0;
    for_each_child(call, [&](const Test& child) {
      const std::size_t position = callee.positions != nullptr ? callee.positions[number++] : child.position;
      if (child.size == 1 && !child.is_call()) return;
      const auto next = static_cast<Path>(swapped && position < 2 ? 1 - position : position);
      const Variants own = of_argument(child, path | (next + 1) << (8 * path_length(path)));
      if (all.size() * own.size() > most_variants) return;
      Variants joined;
      for (const Needs& earlier : all) {
        for (const Needs& needs : own) joined.push_back(earlier).append(needs);
      }
      all = std::move(joined);
    });
    return all;
  }

  const BoundRule* rule_;
};

} // namespace graft::detail
