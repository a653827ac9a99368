// The factors of spelled-out attention, which become the one scale of the fused op.
#pragma once

#include <cmath>
#include <graft/passes/fusion/spellings.hpp>

namespace graft::stock::fused {

// Both take a divisor, a factor and another divisor, each a number or a tensor.

/// The scale that the numbers make.
struct ScaleOfNumbers {
  std::optional<double> operator()(const Arg& steps) const {
    double scale = 1;
    for (std::size_t i = 0; i < steps.items().size(); ++i) {
      const Arg& step = steps.items()[i];
      if (!step.is_number() && !step.is_tensor()) return std::nullopt;
      if (step.is_number()) scale = i == 1 ? scale * step.as_double() : scale / step.as_double();
    }
    return std::isfinite(scale) ? std::optional(scale) : std::nullopt;
  }
};

/// A tensor that scales whole rows of the scores can scale the queries instead.
struct RowsScaled {
  std::optional<Value> operator()(Value queries, const Value& steps) const {
    for (std::size_t i = 0; i < steps.items().size(); ++i) {
      if (steps[i].size(-1) != 1) return std::nullopt;
      if (steps[i].is_tensor()) queries = i == 1 ? mul(queries, steps[i]) : div(queries, steps[i]);
    }
    return queries;
  }
};

/// A tensor may be an infinite factor, which makes NaN on the queries. Only the safe softmax would have given a number.
struct MayScaleQueries {
  bool operator()(const Value& softmax_call, const Arg& steps) const {
    return steps.operand_count() == 0 || !softmax_call.op()->is(safe_softmax);
  }
};

/// A tensor that may be multiplied, and divided before or after that.
template <Name Before, Name Times, Name After>
struct Scaling {
  constexpr auto operator()(const AnyPattern auto& tensor) const {
    return maybe(over(maybe(times(maybe(over(tensor, capture<Before>)), capture<Times>)), capture<After>));
  }
  /// If all are numbers.
  static constexpr auto scale = or_else(capture<Times>, 1) / or_else(capture<Before>, 1) / or_else(capture<After>, 1);

  static constexpr auto steps =
      list(or_else(capture<Before>, 1), or_else(capture<Times>, 1), or_else(capture<After>, 1));
  static constexpr auto of_numbers = fn<"constant_scale">(ScaleOfNumbers{})(steps);
  constexpr auto by_tensors(const AnyPattern auto& queries) const {
    return fn<"scales_whole_rows">(RowsScaled{})(queries, steps);
  }
};

} // namespace graft::stock::fused
