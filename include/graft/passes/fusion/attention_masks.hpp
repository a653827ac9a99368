// The masks of spelled-out attention, and how they become the one mask that the fused op adds to its scores.
#pragma once

#include <algorithm>
#include <graft/passes/fusion/spellings.hpp>

namespace graft::stock::fused {

/// The sum of `mask`, which may be `None`, and a bias. In 16 bits that sum would round the bias away.
struct Biased {
  std::optional<Value> operator()(const Value& mask, const Value& addend, const Type& scores) const {
    if (addend.is_none()) return mask;
    if (!addend.is_tensor()) return std::nullopt;
    const bool fits =
        dtypes::floats.contains(addend.dtype()) && promote_types(addend.dtype(), scores.dtype) == scores.dtype;
    const Value bias = fits ? addend : cast(addend, scores.dtype);
    return mask.is_none() ? bias : widened(mask) + widened(bias);
  }
};

/// `mask`, which may be `None`, with a fill where the condition is `Where`.
template <bool Where>
struct Filled {
  Value operator()(const Value& mask, const Value& condition, const Value& fill, const Type& scores) const {
    if (condition.is_none()) return mask;
    const auto number = [&](const Arg& value) {
      return mask.builder()(scalar_tensor, value, "dtype"_a = scores.dtype, "device"_a = device_of(condition));
    };
    const Value hidden = number(fill);
    const Value others =
        mask.is_none() ? number(0) : cast(mask, promote_types(mask.dtype(), scores.dtype).value_or(scores.dtype));
    return Where ? where(condition, hidden, others) : where(condition, others, hidden);
  }
};

/// Where scores are filled: `earlier`, and where `kept` does not hold or `hidden` does. Each may be `None`.
struct FilledWhere {
  Value operator()(const Value& earlier, const Value& kept, const Value& hidden) const {
    const auto either = [](const Value& a, const Value& b) {
      return a.is_none() ? b : (b.is_none() ? a : logical_or(a, b));
    };
    return either(either(earlier, kept.is_none() ? kept : logical_not(kept)), hidden);
  }
};

/// A mask, or `None`, that follows the scores into another shape.
struct Reshaped {
  Value operator()(const Value& mask, const Type& from, const Type& to) const {
    if (mask.is_none() || same_shape(from.shape, to.shape)) return mask;
    Shape before(from.shape);
    Shape after(to.shape);
    // If only the batch dims change, a mask that is the same for all rows stays so.
    if (from.rank() >= 2 && to.rank() >= 2 && same_shape(from.shape.last(2), to.shape.last(2)) && mask.size(-2) == 1)
      before[from.rank() - 2] = after[to.rank() - 2] = 1;
    return reshape(spread_to(mask, before), after);
  }
};

/// A score that is replaced by this or less might as well be added to it, since rounding loses it.
inline constexpr double swamping_fill = -1e30;
inline constexpr double mildest_fill = -1e9;

/// Whether the fills act on finite scores as an added mask does. A milder one does so, if no bias is added, in each row
/// that has a key left; so does the least float16.
struct HideScores {
  bool operator()(const Arg& fills, const Arg& biases, const Type& scores) const {
    constexpr double least_half = -65504;
    double mildest = std::ranges::all_of(biases.items(), &Arg::is_none) ? mildest_fill : swamping_fill;
    if (scores.dtype == Dtype::f16) mildest = least_half;
    return std::ranges::all_of(fills.items(),
                               [&](const Arg& fill) { return fill.is_number() && fill.as_double() <= mildest; });
  }
};

/// A fill as a number. `torch.tensor(finfo.min)` in a model is a constant of its archive. A tensor that is `held_as`
/// no float may have lost the number from which it was made.
struct AsNumber {
  std::optional<Arg> operator()(const Value& fill, const Arg& held_as) const {
    if (!held_as.is_none() && !dtypes::floats.contains(held_as.dtype())) return std::nullopt;
    if (!fill.is_tensor()) return fill;
    if (fill.rank() > 0) return std::nullopt;
    const Span<const double> number = Constant::read(fill).elements;
    return !number.empty() && number[0] <= mildest_fill ? std::optional<Arg>(number[0]) : std::nullopt;
  }
};

/// Scores that may have a bias added and be reshaped, in that order.
template <Name Bias, Name Scores>
struct Biasing {
  constexpr auto operator()(const AnyPattern auto& scores) const {
    return maybe(reshaping(as(capture<Scores>, maybe(add(scores, capture<Bias>))), etc));
  }
  /// `next` has the shape that comes out.
  constexpr auto reshaped(const PatternArgument auto& mask, const AnyPattern auto& next) const {
    return fn<"reshaped_mask">(Reshaped{})(mask, capture<Scores>, next);
  }
  constexpr auto mask(const PatternArgument auto& earlier, const AnyPattern auto& next,
                      const AnyPattern auto& scores) const {
    return reshaped(fn<"tensor_bias">(Biased{})(earlier, addend, scores), next);
  }
  static constexpr auto addend = or_else(capture<Bias>, none);
  static constexpr auto biased = capture<Scores>;
};

/// Scores that may be filled with a number, where one condition holds or another does not.
template <Name Hidden, Name Kept, Name Fill, Name HeldAs>
struct Filling {
  constexpr auto operator()(const AnyPattern auto& scores) const {
    constexpr auto filler = constant(fill, capture<HeldAs>) | fill;
    const auto kept =
        maybe(one_of(where, where_scalar_other)("self"_a = scores, "condition"_a = capture<Kept>, "other"_a = filler));
    const auto hidden =
        maybe(one_of(where, where_scalar_self)("other"_a = kept, "condition"_a = capture<Hidden>, "self"_a = filler));
    return maybe(one_of(masked_fill, masked_fill_tensor)(hidden, maybe(one_of(expand, expand_as)(capture<Hidden>, etc)),
                                                         filler));
  }
  constexpr auto mask(const PatternArgument auto& earlier, const AnyPattern auto& scores) const {
    const auto kept = fn(Filled<false>{})(earlier, or_else(capture<Kept>, none), number, scores);
    return fn(Filled<true>{})(kept, or_else(capture<Hidden>, none), number, scores);
  }
  constexpr auto filled(const PatternArgument auto& earlier) const {
    return fn(FilledWhere{})(earlier, or_else(capture<Kept>, none), or_else(capture<Hidden>, none));
  }
  static constexpr auto fill = capture<Fill>;
  static constexpr auto number =
      fn<"as_number">(AsNumber{})(or_else(fill, swamping_fill), or_else(capture<HeldAs>, none));
};

/// Stands in place of a `Filling`.
struct NoFilling {
  constexpr auto operator()(const AnyPattern auto& scores) const { return scores; }
  constexpr auto mask(const PatternArgument auto& earlier, const AnyPattern auto&) const { return earlier; }
  constexpr auto filled(const PatternArgument auto& earlier) const { return earlier; }
};

} // namespace graft::stock::fused
