// Inference batch norm, folded into the convolution before it.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/aten/aten.hpp>
#include <graft/passes/lower/single_result.hpp>

namespace graft::stock {

/// The new weight, computed now. In float16 it may overflow where the old ones did not, and the rule then declines.
inline Value new_weight(const Value& computed, Dtype dtype) {
  const Value weight = cast(computed, dtype);
  const auto is_finite = [](double element) { return std::isfinite(element); };
  if (dtype == Dtype::f16 && !std::ranges::all_of(Constant::read(weight).elements, is_finite))
    return weight.builder().fail("the new weights would overflow float16");
  return precomputed(weight);
}

/// What inference batch norm multiplies each channel by.
struct ChannelScale {
  Value operator()(const Value& gamma, const Value& variance, const Value& epsilon) const {
    const Value inverse_deviation = aten::rsqrt(widened(variance) + epsilon);
    return gamma.is_none() ? inverse_deviation : inverse_deviation * widened(gamma);
  }
};

/// A convolution's weight with each output channel scaled.
struct ScaledWeight {
  Value operator()(const Value& weight, const Value& scale, bool transposed, Size groups) const {
    Shape by_channel(weight.rank(), 1);
    by_channel[transposed ? 1 : 0] = weight.size(transposed ? 1 : 0);
    Value factors = scale;
    if (transposed) {
      // The weight is [inputs, outputs of one group, ...].
      const Shape by_group{groups, floor_div(weight.size(0), groups), weight.size(1)};
      factors = aten::expand(aten::reshape(scale, list(groups, 1, weight.size(1))), by_group);
      by_channel[0] = weight.size(0);
    }
    return new_weight(widened(weight) * aten::reshape(factors, by_channel), weight.dtype());
  }
};

struct ShiftedBias {
  Value operator()(const Value& bias, const Value& scale, const Value& mean, const Value& beta,
                   const Type& weight) const {
    const Value scaled = (bias.is_none() ? -widened(mean) : widened(bias) - widened(mean)) * scale;
    return new_weight(beta.is_none() ? scaled : scaled + widened(beta), weight.dtype);
  }
};

inline constexpr auto gamma = capture<"gamma">;
inline constexpr auto beta = capture<"beta">;

inline constexpr auto transposed = capture<"transposed">;
inline constexpr auto output_padding = capture<"output_padding">;

constexpr auto normalized_for_inference(const AnyPattern auto& y) {
  return aten::batch_norm(y, gamma, beta, mean, var, false, _, eps, _) |
         result<0>(aten::native_batch_norm_legit_no_training(y, gamma, beta, mean, var, _, eps)) |
         result<0>(aten::native_batch_norm_legit(y, gamma, beta, mean, var, false, _, eps)) |
         result<0>(aten::native_batch_norm(y, gamma, beta, mean, var, false, _, eps));
}

/// batch_norm(conv(x, w, b)) = conv(x, w * scale, (b - mean) * scale + beta), where x has a batch dim.
template <Name Text>
constexpr auto batch_norm_into(Operator auto conv, const auto& is_transposed, const auto&... attributes) {
  const auto scale = fn(ChannelScale{}).for_any_sizes()(gamma, var, eps);
  return rule<Text>(normalized_for_inference(single_use(conv(x, weight, bias, attributes...))) >>
                    conv(x, fn(ScaledWeight{}).for_any_sizes()(weight, scale, is_transposed, groups),
                         fn(ShiftedBias{}).for_any_sizes()(bias, scale, mean, beta, weight), attributes...))
      .when(rank(x) == rank(weight))
      .up_to_rounding()
      .for_finite_results();
}

template <Name Text>
constexpr auto batch_norm_into_plain(Operator auto conv) {
  return batch_norm_into<Text>(conv, false, stride, padding, dilation, groups);
}

template <Name Text>
constexpr auto batch_norm_into_transposed(Operator auto conv) {
  return batch_norm_into<Text>(conv, true, stride, padding, output_padding, groups, dilation);
}

inline constexpr auto conv_batch_norm_rules = rules(
    batch_norm_into<"convolution_batch_norm">(aten::convolution, transposed, stride, padding, dilation, transposed,
                                              output_padding, groups),
    batch_norm_into_plain<"conv1d_batch_norm">(aten::conv1d), batch_norm_into_plain<"conv2d_batch_norm">(aten::conv2d),
    batch_norm_into_plain<"conv3d_batch_norm">(aten::conv3d),
    batch_norm_into_plain<"conv1d_padding_batch_norm">(aten::conv1d_padding),
    batch_norm_into_plain<"conv2d_padding_batch_norm">(aten::conv2d_padding),
    batch_norm_into_plain<"conv3d_padding_batch_norm">(aten::conv3d_padding),
    batch_norm_into_transposed<"conv_transpose1d_batch_norm">(aten::conv_transpose1d),
    batch_norm_into_transposed<"conv_transpose2d_batch_norm">(aten::conv_transpose2d),
    batch_norm_into_transposed<"conv_transpose3d_batch_norm">(aten::conv_transpose3d));

} // namespace graft::stock
