// The interpreter of a rule's guard and right side.
#pragma once

#include <graft/rewrite/match/builtins.hpp>

namespace graft::detail {

/// Calls the function of a head, the user's or a built-in one.
inline Value call_function_of(Builder& builder, const Head& head, Span<const Value> args) {
  if (head.builtin == Builtin::none) return head.call(builder, args);
  return {builder, BuiltinCall(builder, head, args).result()};
}

struct Evaluator {
  Builder& builder;
  /// By capture number.
  Span<Arg> captures;
  /// Those that the match has bound, as bits.
  std::uint64_t bound;
  /// Those of the side that is evaluated.
  Span<const Arg> literals;
  /// A proof has its own, which computes with symbols.
  Value (*call_function)(Builder&, const Head&, Span<const Value>) = call_function_of;

  /// The name of the function that has made the builder fail, if one has.
  mutable std::string_view failed_function{};

  [[gnu::noinline]] Value operator()(const Step& step) const {
    switch (step.action) {
    case Action::capture: return {builder, captures[step.index]};
    case Action::literal: return {builder, literals[step.index]};
    case Action::call: return call(step);
    case Action::function: {
      if (step.head->builtin == Builtin::choice) return choice(step);
      const SmallVector<Value, 8> args = children(step);
      if (!builder.status()) return {builder, none};
      const Value returned = call_function(builder, *step.head, args);
      if (!builder.status()) failed_function = step.head->name;
      return returned;
    }
    case Action::both: return connective(step, Truth::no);
    case Action::either: return connective(step, Truth::yes);
    case Action::or_else:
      return (*this)((bound & Effects::bit(first_child(step).index)) != 0 ? first_child(step) : last_child(step));
    case Action::named: return (*this)(first_child(step));
    case Action::each: return for_each_item(step);
    case Action::wildcard:
    case Action::about:
    case Action::list:
    case Action::items:
    case Action::shaped:
    case Action::family:
    case Action::choice:
    case Action::roots:
    case Action::root:
    case Action::results: break;
    }
    return builder.value(children(step));
  }

private:
  [[gnu::noinline]] SmallVector<Value, 8> children(const Step& step) const {
    SmallVector<Value, 8> values;
    for_each_child(step, [&](const Step& child) {
      if (child.action != Action::items) return values.push_back((*this)(child));
      const Value run = (*this)(first_child(child));
      if (!run.is_list()) builder.fail("`items` needs a list");
      for (const Arg& item : run.items()) values.push_back({builder, item});
    });
    return values;
  }

  [[gnu::cold]] Value for_each_item(const Step& step) const {
    const Span<const Step> varying(&step + 1, &last_child(step));
    SmallVector<Arg, 8> lists;
    for (const Step& capture : varying) lists.push_back(captures[capture.index]);
    for (const Arg& list : lists) {
      if (!list.is_list() || list.items().size() != lists[0].items().size())
        return builder.fail("`each` needs lists of one length");
    }
    SmallVector<Value, 8> values;
    for (std::size_t item = 0; item < lists[0].items().size(); ++item) {
      for (std::size_t i = 0; i < lists.size(); ++i) captures[varying[i].index] = lists[i].items()[item];
      values.push_back((*this)(last_child(step)));
    }
    for (std::size_t i = 0; i < lists.size(); ++i) captures[varying[i].index] = lists[i];
    return builder.value(values);
  }

  [[gnu::noinline]] Value call(const Step& step) const {
    SmallVector<Arg, 8> args;
    for_each_child(step, [&](const Step& child) {
      args.emplace_back() = child.action == Action::capture ? captures[child.index] : Arg((*this)(child));
    });
    const Value results = builder.call(step.op(), step.head->positions, args);
    return step.index != all_results && results.is_list() ? results[step.index] : results;
  }

  [[gnu::cold]] Value choice(const Step& step) const {
    const Truth condition = truth_of((*this)(first_child(step)));
    if (condition == Truth::unknown) return builder.fail("the condition of `if_` is undecided");
    return (*this)(condition == Truth::yes ? next_sibling(first_child(step)) : last_child(step));
  }

  /// Three-valued: `decisive` from either child is the answer.
  [[gnu::noinline]] Value connective(const Step& step, Truth decisive) const {
    const Value first = (*this)(first_child(step));
    if (truth_of(first) == decisive) return first;
    const Value second = (*this)(last_child(step));
    return truth_of(second) == decisive || truth_of(first) != Truth::unknown ? second : first;
  }
};

} // namespace graft::detail
