// A rule's tables with the op ids of a context.
#pragma once

#include <graft/pattern/rules.hpp>
#include <graft/rewrite/match/fixed_pattern.hpp>

namespace graft::detail {

inline constexpr std::uint32_t no_op = ~std::uint32_t{0};

/// An op that a call of the left side may be.
struct BoundCallee {
  /// `no_op` if the context lacks the op, which then matches nothing.
  std::uint32_t op_id = no_op;
  /// It commutes, and the pattern can tell the two orders apart.
  bool may_swap = false;
  /// The arguments that need not have their default, as bits by position.
  std::uint64_t given = 0;
  /// For each child, if they are not the children's own.
  const std::size_t* positions = nullptr;
};

/// A step of the left side, as the matcher reads it.
struct Test {
  Action action;
  bool optional;
  bool single_use;
  bool whole_call;
  /// Its parent, a call, has dealt with it: it is a wildcard, or the first mention of a capture and no more.
  bool is_settled;
  /// As in `Step`; but for a root the result that it stands for, and for `items` the number of the test after its list.
  std::uint32_t position;
  std::uint32_t size;
  std::uint32_t index;
  /// For a capture that varies in an `each`, the number of the test that says so; otherwise 0.
  std::uint32_t slot = 0;
  /// Of a call.
  BoundCallee callee{};
  /// Those of a family lie in `BoundRule::callees`, sorted. One that has a test for its ops has none.
  std::uint32_t first_callee = 0;
  std::uint32_t callee_count = 0;

  bool is_call() const { return action == Action::call || action == Action::family; }
};

[[gnu::cold]] inline BoundCallee bound_callee(const Step& call, const OpInfo* op, const std::size_t* positions);

struct BoundRule {
  RuleTable table;
  Vector<Arg> literals;
  /// Its place in the set.
  std::size_t number = 0;
  /// Empty until it is bound, as is all that follows.
  Vector<Test> tests{};
  Vector<BoundCallee> callees{};
  /// The captures that the guard or the right side reads.
  Vector<std::uint32_t> read_captures{};
  /// The same as bits, and those among all that are gathered by an `each`.
  std::uint64_t read = 0;
  std::uint64_t gathered = 0;
  /// The most nodes that a match has on one path.
  std::size_t depth = 0;
  /// The result that its first root stands for.
  std::uint32_t first_result = 0;
  /// A capture may be a result that is replaced, or come later than one.
  bool may_need_reordering = false;
  /// A function gets several captures as they are, and so can ask whether two are one value.
  bool compares_captures = false;
  FixedPattern fixed{};
  /// The left side is fixed and bare, there is no guard, and the right side is a capture or one call on captures and
  /// literals. `built` is the op of that call.
  bool is_direct = false;
  const OpInfo* built = nullptr;

  Span<const BoundCallee> callees_of(const Test& call) const {
    if (call.action == Action::call) return {&call.callee, 1};
    return Span(callees).subspan(call.first_callee, call.callee_count);
  }
  /// Null if the call cannot be of that op. It may be `room`.
  [[gnu::noinline]] const BoundCallee* callee_for(const Test& call, const OpInfo& op, BoundCallee& room) const {
    const Step& step = step_of(call);
    if (step.head->select != nullptr) {
      if (op.def == nullptr || child_count(step) > op.parameters.size() || !step.head->select(*op.def)) return nullptr;
      return &(room = bound_callee(step, &op, nullptr));
    }
    const Span<const BoundCallee> all = callees_of(call);
    const BoundCallee* found = lean::partition_point(all, [&](const BoundCallee& one) { return one.op_id < op.id; });
    return found != all.end() && found->op_id == op.id ? found : nullptr;
  }
  const Step& step_of(const Test& test) const { return table.left[static_cast<std::size_t>(&test - tests.data())]; }
  Span<const Arg> right_literals() const { return Span(literals).subspan(table.left_literals); }
  Span<const Arg> guard_literals() const { return right_literals().subspan(table.right_literals); }
};

/// Of a `Step` or a `Test`.
template <class S>
[[gnu::cold]] std::size_t call_depth(const S& step) {
  std::size_t deepest = 0;
  for_each_child(step, [&](const S& child) { deepest = lean::max(deepest, call_depth(child)); });
  return deepest + (step.is_call() ? 1 : 0);
}

[[gnu::cold]] inline BoundCallee bound_callee(const Step& call, const OpInfo* op, const std::size_t* positions) {
  if (op == nullptr) return {};
  BoundCallee callee{.op_id = op->id, .given = call.head->open ? Effects::every_argument : 0, .positions = positions};
  std::size_t number = 0;
  for_each_child(call, [&](const Step& child) {
    const std::size_t position = positions != nullptr ? positions[number++] : child.position;
    callee.given |= Effects::bit(position);
    callee.may_swap |= op->def->commutes && position < 2 && child.action != Action::wildcard;
  });
  return callee;
}

[[gnu::cold]] inline void bind_family(const Context& context, const Step& family, Test& test,
                                      Vector<BoundCallee>& callees) {
  test.first_callee = static_cast<std::uint32_t>(callees.size());
  for (const Callee& callee : family.head->callees) {
    if (const OpInfo* op = context.find(*callee.op)) callees.push_back(bound_callee(family, op, callee.positions));
  }

  test.callee_count = static_cast<std::uint32_t>(callees.size()) - test.first_callee;
  lean::sort(Span<BoundCallee>(callees).subspan(test.first_callee),
             [](const BoundCallee& a, const BoundCallee& b) { return a.op_id < b.op_id; });
}

[[gnu::cold]] inline void bind_each(Span<Test> each, std::uint32_t at, BoundRule& rule) {
  for (const Test* declared = &each[1]; declared != &last_child(each[0]); ++declared) {
    rule.gathered |= Effects::bit(declared->index);
    for (Test& test : each) {
      if (test.action == Action::capture && test.index == declared->index)
        test.slot = at + static_cast<std::uint32_t>(declared - each.data());
    }
  }
}

/// Marks the leaves that their calls can deal with. Those in an `each` are met once for each item, and so are not.
[[gnu::cold]] inline void settle_leaves(Span<Test> tests) {
  std::uint64_t mentioned = 0;
  const Test* end_of_each = tests.data();
  for (Test& test : tests) {
    if (test.action == Action::each) end_of_each = lean::max<const Test*>(end_of_each, &test + test.size);
    if (test.action == Action::capture) {
      test.is_settled &= test.size == 1 && !test.whole_call && (mentioned & Effects::bit(test.index)) == 0;
      mentioned |= Effects::bit(test.index);
    }
    if (!test.is_call() || test.optional || &test < end_of_each) continue;
    for_each_child(test, [](Test& child) {
      child.is_settled = child.action == Action::capture || child.action == Action::wildcard;
    });
  }
}

[[gnu::cold]] inline bool names_its_root(const Step& root) {
  if (root.action == Action::capture && !root.whole_call) return true;
  bool found = false;
  if (root.action == Action::choice) for_each_child(root, [&](const Step& option) { found |= names_its_root(option); });
  return found || (is_wrapper(root) && names_its_root(first_child(root)));
}

[[gnu::cold]] inline void bind_left_side(const Context& context, BoundRule& rule) {
  const Step& root = rule.table.left.front();
  rule.depth = call_depth(root);
  rule.first_result = result_index(root);
  rule.may_need_reordering = root.action == Action::roots || names_its_root(root);
  for (const Step& step : rule.table.left) {
    Test test{step.action, step.optional, step.single_use, step.whole_call,
              false,       step.position, step.size,       step.index};
    if (step.action == Action::call) test.callee = bound_callee(step, context.find(step.op()), nullptr);
    if (step.action == Action::family) bind_family(context, step, test, rule.callees);
    if (step.action == Action::root) test.position = result_index(step);
    rule.tests.push_back(test);
  }
  settle_leaves(rule.tests);
  for (std::uint32_t at = 0; at < rule.tests.size(); ++at) {
    Test& test = rule.tests[at];
    if (test.action == Action::each) bind_each({&test, test.size}, at, rule);
    for_each_child(test, [&](Test& child) {
      if (child.action == Action::items) child.position = at + test.size;
    });
  }
}

[[gnu::cold]] inline Status check_built_ops(const Context& context, const RuleTable& table) {
  for (const Span<const Step>& side : {table.guard, table.right}) {
    for (const Step& step : side) {
      if (step.action == Action::call && context.find(step.op()) == nullptr)
        return failure("the rule ", table.name, " builds ", step.op().name, ", which is not in the context");
    }
  }
  return {};
}

[[gnu::cold]] inline void bind_right_side(const Context& context, BoundRule& rule) {
  const Step& top = rule.table.right[0];
  const auto is_leaf = [](const Step& step) {
    return step.action == Action::capture || step.action == Action::literal;
  };
  if (rule.fixed.calls.empty() || !rule.fixed.is_bare || rule.may_need_reordering || !rule.table.guard.empty()) return;
  if (top.action == Action::call && top.head->is_ordinary && lean::all_of(rule.table.right.subspan(1), is_leaf))
    rule.built = context.find(top.op());
  rule.is_direct = rule.built != nullptr ? !rule.built->def->is_typed_by_definition() : top.action == Action::capture;
}

/// Fills in all but the table, the literals and the number, unless that has been done.
[[gnu::cold]] inline void bind(const Context& context, BoundRule& rule) {
  if (!rule.tests.empty()) return;
  bind_left_side(context, rule);
  for (const Span<const Step>& side : {rule.table.guard, rule.table.right}) {
    for (const Step& step : side) {

      if (step.action == Action::function && step.size > 2 && !step.head->like_arguments) {
        for (const Place& place : Span<const Place>(step.head->places, step.head->arity))
          rule.compares_captures |= place.sort.kind == Kind::any;
      }
      if (step.action != Action::capture || (rule.read & Effects::bit(step.index)) != 0) continue;
      rule.read |= Effects::bit(step.index);
      rule.read_captures.push_back(step.index);
    }
  }
  if (!rule.compares_captures) rule.fixed = FixedPatternReader::read(rule.table.left, rule.read_captures);
  bind_right_side(context, rule);
}

/// `one` is a single rule.
[[gnu::cold]] inline Result<BoundRule> bind_rule(const Context& context, RuleSpan one) {
  if (const Status buildable = check_built_ops(context, one.tables.front()); !buildable) return buildable.error();
  BoundRule rule{one.tables.front(), one.literals};
  bind(context, rule);
  return rule;
}

} // namespace graft::detail
