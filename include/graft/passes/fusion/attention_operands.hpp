// The scales and masks of spelled-out attention, and how they become arguments of the fused op.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <graft/passes/definitions/products.hpp>
#include <graft/passes/fusion/spellings.hpp>
#include <optional>

namespace graft::detail::stock::fused {

inline constexpr auto q = capture<"q">;
inline constexpr auto k = capture<"k">;
inline constexpr auto kt = capture<"kt">;
inline constexpr auto v = capture<"v">;
inline constexpr auto mask = capture<"mask">;
inline constexpr auto product = capture<"product">;
inline constexpr auto widened_product = capture<"widened_product">;
inline constexpr auto scores = capture<"scores">;
inline constexpr auto logits = capture<"logits">;
inline constexpr auto weights = capture<"weights">;
inline constexpr auto rows = capture<"rows">;
inline constexpr auto columns = capture<"columns">;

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

/// Each takes a mask that is to be added to the scores, or `None`, and gives one.
struct Biased {
  std::optional<Value> operator()(const Value& mask, const Value& addend, const Type& scores) const {
    if (addend.is_none()) return mask;
    if (!addend.is_tensor()) return std::nullopt;
    return mask.is_none() ? cast(addend, scores.dtype) : add(mask, cast(addend, scores.dtype));
  }
};
template <bool Where>
struct Filled {
  Value operator()(const Value& mask, const Value& condition, const Value& fill, const Type& scores) const {
    if (condition.is_none()) return mask;
    const auto number = [&](const Arg& value) {
      return mask.builder()(scalar_tensor, value, "dtype"_a = scores.dtype, "device"_a = defined::device_of(condition));
    };
    const Value hidden = number(fill);
    const Value others = mask.is_none() ? number(0) : mask;
    return Where ? where(condition, hidden, others) : where(condition, others, hidden);
  }
};
/// It follows the scores into another shape.
struct Reshaped {
  Value operator()(const Value& mask, const Type& from, const Type& to) const {
    return mask.is_none() || same_shape(from.shape, to.shape) ? mask
                                                              : reshape(defined::spread_to(mask, from.shape), to.shape);
  }
};

/// A score that is replaced by this or less might as well be added to it, since rounding loses it.
inline constexpr double swamping_fill = -1e30;
inline constexpr double mildest_fill = -1e9;

/// Whether the fills act as an added mask does. A milder one does so, if no bias is added, in each row that has a key
/// left; so does the least float16.
struct HideScores {
  bool operator()(const Arg& fills, const Arg& biases, const Type& scores) const {
    constexpr double least_half = -65504;
    double mildest = std::ranges::all_of(biases.items(), &Arg::is_none) ? mildest_fill : swamping_fill;
    if (scores.dtype == Dtype::f16) mildest = least_half;
    return std::ranges::all_of(fills.items(),
                               [&](const Arg& fill) { return fill.is_number() && fill.as_double() <= mildest; });
  }
};

/// A mild fill replaces the scores of a row without keys, and a mask that is added in 16 bits rounds them away. The
/// fused op would keep them, so those rows get queries of 0.
inline Value even_where_hidden(const Value& queries, const Value& mask, const Arg& fills, Dtype scores) {
  // From here on float16 has steps of 4 or more.
  constexpr double hiding = -4096;
  const auto swamps = [](const Arg& fill) { return fill.as_double() <= swamping_fill; };
  if (mask.is_none() || (!is_narrow_float(scores) && std::ranges::all_of(fills.items(), swamps))) return queries;
  return where(all_dim(le_scalar(mask, hiding), -1, true), defined::scalar_like(queries, 0), queries);
}

/// Scores that may have a bias added and be reshaped, in that order.
template <Name Bias, Name Scores>
struct Biasing {
  constexpr auto operator()(const AnyPattern auto& scores) const {
    return maybe(reshaping(as(capture<Scores>, maybe(add(scores, capture<Bias>))), etc));
  }
  /// `next` has the shape that comes out.
  constexpr auto mask(const PatternArgument auto& earlier, const AnyPattern auto& next,
                      const AnyPattern auto& scores) const {
    return fn<"reshaped_mask">(Reshaped{})(fn<"tensor_bias">(Biased{})(earlier, addend, scores), capture<Scores>, next);
  }
  static constexpr auto addend = or_else(capture<Bias>, none);
  static constexpr auto biased = capture<Scores>;
};

/// Scores that may be filled with a number, where one condition holds or another does not.
template <Name Hidden, Name Kept, Name Fill>
struct Filling {
  constexpr auto operator()(const AnyPattern auto& scores) const {
    constexpr auto filler = constant(fill) | fill;
    const auto kept =
        maybe(one_of(where, where_scalar_other)("self"_a = scores, "condition"_a = capture<Kept>, "other"_a = filler));
    const auto hidden =
        maybe(one_of(where, where_scalar_self)("other"_a = kept, "condition"_a = capture<Hidden>, "self"_a = filler));
    return maybe(one_of(masked_fill, masked_fill_tensor)(hidden, capture<Hidden>, filler));
  }
  constexpr auto mask(const PatternArgument auto& earlier, const AnyPattern auto& scores) const {
    const auto kept = fn(Filled<false>{})(earlier, or_else(capture<Kept>, none), or_else(fill, none), scores);
    return fn(Filled<true>{})(kept, or_else(capture<Hidden>, none), or_else(fill, none), scores);
  }
  static constexpr auto fill = capture<Fill>;
  static constexpr auto number = or_else(fill, swamping_fill);
};

/// In place of a `Filling`.
struct NoFilling {
  constexpr auto operator()(const AnyPattern auto& scores) const { return scores; }
  constexpr auto mask(const PatternArgument auto& earlier, const AnyPattern auto&) const { return earlier; }
  static constexpr double number = swamping_fill;
};

/// `scaled_dot_product_attention` in the widest dtype of its operands, for scores that were reshaped to other batch
/// dims than those of the product. `last_scale` applies to the mask too.
struct Attend {
  Value operator()(const Value& queries, const Value& keys, const Value& values, const Value& mask, double scale,
                   double last_scale, const Arg& fills, const Type& product, const Type& scores) const {
    const Dtype dtype = promote_types(queries.dtype(), values.dtype()).value_or(queries.dtype());
    const auto batched = [&](const Value& matrices) {
      if (same_shape(product.shape, scores.shape)) return cast(matrices, dtype);
      const auto under = [&](const Type& model) {
        Shape shape(model.shape);
        shape[model.rank() - 2] = matrices.size(-2);
        shape[model.rank() - 1] = matrices.size(-1);
        return shape;
      };
      return cast(reshape(defined::spread_to(matrices, under(product)), under(scores)), dtype);
    };
    Value added = mask.dtype() == Dtype::f32 && is_narrow_float(dtype) ? mask : cast(mask, dtype);
    while (added.is_tensor() && added.rank() < 2) added = unsqueeze(added, 0);
    const Value own_queries = even_where_hidden(batched(queries), added, fills, scores.dtype);
    if (added.is_tensor() && last_scale != 1) added = mul(added, last_scale);
    const Value own_keys = batched(keys);
    return scaled_dot_product_attention(own_queries, own_keys, cast(values, dtype), added,
                                        "scale"_a = scale * last_scale);
  }
};

} // namespace graft::detail::stock::fused
