// The interpreter of a rule's guard and right side.
#pragma once

#include <cstddef>
#include <graft/graph/builder.hpp>
#include <graft/pattern/query.hpp>
#include <graft/pattern/table.hpp>
#include <span>

namespace graft::detail {

struct Evaluator {
  Builder& builder;
  /// By capture number.
  std::span<const Arg> captures;
  /// Those of the side that is evaluated.
  std::span<const Arg> literals;

  Value operator()(const Step& step) const {
    switch (step.action) {
    case Action::capture: return {builder, captures[step.index]};
    case Action::literal: return {builder, literals[step.index]};
    case Action::call: return call(step);
    case Action::function: {
      const SmallVector<Value, 8> args = children(step);
      return builder.status() ? step.function->call(builder, args) : Value(builder, none);
    }
    case Action::both: return connective(step, Truth::no);
    case Action::either: return connective(step, Truth::yes);
    default: return builder.value(children(step));
    }
  }

private:
  SmallVector<Value, 8> children(const Step& step) const {
    SmallVector<Value, 8> values;
    for_each_child(step, [&](const Step& child) { values.push_back((*this)(child)); });
    return values;
  }

  Value call(const Step& step) const {
    SmallVector<std::size_t, 8> positions;
    SmallVector<Arg, 8> args;
    for_each_child(step, [&](const Step& child) {
      positions.push_back(child.position);
      args.push_back((*this)(child));
    });
    const Value results = builder.call(*step.op->def, positions, args);
    return step.index != all_results && results.is_list() ? results[step.index] : results;
  }

  /// Three-valued: `decisive` from either child is the answer.
  Value connective(const Step& step, Truth decisive) const {
    const Step& left = *(&step + 1);
    const Value first = (*this)(left);
    if (truth_of(first) == decisive) return first;
    const Value second = (*this)(*(&left + left.size));
    return truth_of(second) == decisive || truth_of(first) != Truth::unknown ? second : first;
  }
};

} // namespace graft::detail
