// A rule's tables with the op ids of a context.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <graft/graph/context.hpp>
#include <graft/pattern/table.hpp>
#include <graft/support/result.hpp>
#include <span>
#include <vector>

namespace graft::detail {

inline constexpr std::uint32_t no_op = ~std::uint32_t{0};

/// A step of the left side, as the matcher reads it.
struct Test {
  Action action;
  bool optional;
  bool single_use;
  std::uint32_t position;
  std::uint32_t size;
  std::uint32_t index;
  /// `no_op` if the context lacks the op, which then matches nothing.
  std::uint32_t op_id = no_op;
  /// The arguments that the pattern gives, as bits by position.
  std::uint64_t given = 0;
  bool (*select)(const OpDef&) = nullptr;
};

struct BoundRule {
  RuleTable table;
  std::vector<Arg> literals;
  std::vector<Test> tests{};
  /// The captures that the guard or the right side reads.
  std::vector<std::uint32_t> read_captures{};
  /// The most nodes that a match has on one path.
  std::size_t depth = 0;
};

inline std::size_t call_depth(const Step& step) {
  std::size_t deepest = 0;
  for_each_child(step, [&](const Step& child) { deepest = std::max(deepest, call_depth(child)); });
  return deepest + (step.action == Action::call || step.action == Action::any_op ? 1 : 0);
}

inline Result<BoundRule> bind_rule(const Context& context, const RuleTable& table, std::span<const Arg> literals) {
  BoundRule rule{table, {literals.begin(), literals.end()}};
  rule.depth = call_depth(table.left.front());
  for (const Step& step : table.left) {
    Test test{step.action, step.optional, step.single_use, step.position, step.size, step.index};
    test.select = step.select;
    if (step.action == Action::call) {
      if (const OpInfo* op = context.find(*step.op->def)) test.op_id = op->id;
      for_each_child(step, [&](const Step& child) { test.given |= Effects::bit(child.position); });
    }
    rule.tests.push_back(test);
  }
  for (const std::span<const Step> side : {table.guard, table.right}) {
    for (const Step& step : side) {
      if (step.action == Action::call && context.find(*step.op->def) == nullptr) {
        return failure("the rule ", table.name, " builds ", step.op->def->name(), ", which is not in the context");
      }
      if (step.action == Action::capture && std::ranges::count(rule.read_captures, step.index) == 0) {
        rule.read_captures.push_back(step.index);
      }
    }
  }
  return rule;
}

} // namespace graft::detail
