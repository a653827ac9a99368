// PyTorch's `quantized_decomposed` ops, in which a quantised tensor is a plain tensor of integers.
#pragma once

#include <graft/aten/pointwise.hpp>

namespace graft::aten::detail {

constexpr void per_tensor_dims(const Call& call, DimMap& map) {
  for (std::size_t position = 1; position < call.args.size(); ++position) {
    if (equal(numel(call[position].shape()), 1) == Truth::no) map.fail("must have one element", position);
  }
  const Axes axes = map.kept(call["input"].shape());
  map.operand("input", axes);
  map.result(axes);
}

constexpr void per_channel_dims(const Call& call, DimMap& map) {
  if (call["input"].rank() == 0) return map.fail("needs a dim", "input");
  const Axes axes = map.kept(call["input"].shape());
  map.operand("input", axes);
  for (const char* name : {"scales", "zero_points"}) map.broadcast(name, {axes[call["axis"].as_dim()]});
  map.result(axes);
}

/// One scale and one zero point for the whole input.
constexpr void tensor_qparams_dims(const Call&, DimMap& map) {
  map.result({Axis{}});
  map.result({Axis{}});
}

/// One scale and one zero point for each row.
constexpr void token_qparams_dims(const Call& call, DimMap& map) {
  if (call["input"].rank() == 0) return map.fail("needs a dim", "input");
  Axes axes = map.kept(call["input"].shape().first(call["input"].rank() - 1));
  axes.push_back(map.whole(call["input"].size(-1)));
  map.operand("input", axes);
  axes.back() = {};
  map.result(axes);
  map.result(axes);
}

/// One scale and one zero point for each `group_size` elements of a row.
constexpr void per_group_dims(const Call& call, DimMap& map) {
  const Arg& input = call[0];
  if (input.rank() != 2) return map.fail("must have two dims", 0);
  if (call["group_size"].as_int() < 2) return map.fail("must be above 1", "group_size");
  const Size group = min(call["group_size"].as_size(), max(input.size(1), 1));
  const Axes groups = {map.kept(input.size(0)), map.kept(floor_div(input.size(1), group))};
  const Axes axes = {groups[0], groups[1] * map.whole(group)};
  map.operand(0, axes);
  for (const char* name : {"scales", "zero_points"}) {
    if (call[name].rank() == 2) map.operand(name, groups);
    else map.operand(name, {groups[0] * groups[1]});
  }
  map.result(axes);
}

constexpr OpDef quantization(DimRule dims, const char* schema) {
  return OpDef(schema).dims(dims).strides(contiguous_if_operands_are);
}

inline constexpr DtypeSet quantizable = dtypes::floats - Dtype::f64;

constexpr OpDef quantizing(DimRule dims, const char* schema) {
  return quantization(dims, schema).accepts(any_of("input", quantizable)).yields(same_as("dtype"));
}

constexpr OpDef dequantizing(DimRule dims, const char* schema) {
  return quantization(dims, schema)
      .accepts(alike("input dtype"))
      .yields(ResultDtype(Dtype::f32).unless("out_dtype"))
      .dequantizes();
}

constexpr OpDef choosing_qparams(DimRule dims, const char* schema) {
  return quantization(dims, schema)
      .accepts(any_of("input", quantizable))
      .yields(Dtype::f64, Dtype::i64)
      .chooses_scales();
}

} // namespace graft::aten::detail

namespace graft::quantized {

inline constexpr struct QuantizePerTensor : Op<QuantizePerTensor> {
  static constexpr OpDef def =
      aten::detail::quantizing(aten::detail::per_tensor_dims,
                               "quantized_decomposed::quantize_per_tensor(Tensor input, float scale, int "
                               "zero_point, int quant_min, int quant_max, ScalarType dtype) -> Tensor")
          .quantizes("quantized_decomposed::dequantize_per_tensor");
} quantize_per_tensor;
inline constexpr struct QuantizePerTensorTensor : Op<QuantizePerTensorTensor> {
  static constexpr OpDef def =
      aten::detail::quantizing(aten::detail::per_tensor_dims,
                               "quantized_decomposed::quantize_per_tensor.tensor(Tensor input, Tensor scale, "
                               "Tensor zero_point, int quant_min, int quant_max, ScalarType dtype) -> Tensor")
          .quantizes("quantized_decomposed::dequantize_per_tensor.tensor");
} quantize_per_tensor_tensor;
inline constexpr struct QuantizePerTensorTensor2 : Op<QuantizePerTensorTensor2> {
  static constexpr OpDef def =
      aten::detail::quantizing(aten::detail::per_tensor_dims,
                               "quantized_decomposed::quantize_per_tensor.tensor2(Tensor input, Tensor scale, Tensor "
                               "zero_point, Tensor quant_min, Tensor quant_max, ScalarType dtype) -> Tensor")
          .quantizes("quantized_decomposed::dequantize_per_tensor.tensor2");
} quantize_per_tensor_tensor2;
inline constexpr struct DequantizePerTensor : Op<DequantizePerTensor> {
  static constexpr OpDef def = aten::detail::dequantizing(
      aten::detail::per_tensor_dims,
      "quantized_decomposed::dequantize_per_tensor(Tensor input, float scale, int zero_point, int quant_min, int "
      "quant_max, ScalarType dtype, *, ScalarType? out_dtype=None) -> Tensor");
} dequantize_per_tensor;
inline constexpr struct DequantizePerTensorTensor : Op<DequantizePerTensorTensor> {
  static constexpr OpDef def = aten::detail::dequantizing(
      aten::detail::per_tensor_dims,
      "quantized_decomposed::dequantize_per_tensor.tensor(Tensor input, Tensor scale, Tensor zero_point, int "
      "quant_min, int quant_max, ScalarType dtype, *, ScalarType? out_dtype=None) -> Tensor");
} dequantize_per_tensor_tensor;
inline constexpr struct DequantizePerTensorTensor2 : Op<DequantizePerTensorTensor2> {
  static constexpr OpDef def = aten::detail::dequantizing(
      aten::detail::per_tensor_dims,
      "quantized_decomposed::dequantize_per_tensor.tensor2(Tensor input, Tensor scale, Tensor zero_point, Tensor "
      "quant_min, Tensor quant_max, ScalarType dtype, *, ScalarType? out_dtype=None) -> Tensor");
} dequantize_per_tensor_tensor2;
inline constexpr struct QuantizePerChannel : Op<QuantizePerChannel> {
  static constexpr OpDef def =
      aten::detail::quantizing(aten::detail::per_channel_dims,
                               "quantized_decomposed::quantize_per_channel(Tensor input, Tensor scales, Tensor "
                               "zero_points, Dim axis, int quant_min, int quant_max, ScalarType dtype) -> Tensor")
          .quantizes("quantized_decomposed::dequantize_per_channel");
} quantize_per_channel;
inline constexpr struct DequantizePerChannel : Op<DequantizePerChannel> {
  static constexpr OpDef def = aten::detail::dequantizing(
      aten::detail::per_channel_dims,
      "quantized_decomposed::dequantize_per_channel(Tensor input, Tensor scales, Tensor? zero_points, Dim axis, int "
      "quant_min, int quant_max, ScalarType dtype, *, ScalarType? out_dtype=None) -> Tensor");
} dequantize_per_channel;
inline constexpr struct QuantizePerToken : Op<QuantizePerToken> {
  static constexpr OpDef def =
      aten::detail::quantization(elementwise,
                                 "quantized_decomposed::quantize_per_token(Tensor input, Tensor scales, Tensor "
                                 "zero_points, int quant_min, int quant_max, ScalarType dtype) -> Tensor")
          .accepts(any_of("input", aten::detail::non_complex))
          .yields(same_as("dtype"))
          .quantizes("quantized_decomposed::dequantize_per_token");
} quantize_per_token;
inline constexpr struct DequantizePerToken : Op<DequantizePerToken> {
  static constexpr OpDef def =
      aten::detail::quantization(
          elementwise, "quantized_decomposed::dequantize_per_token(Tensor input, Tensor scales, Tensor zero_points, "
                       "int quant_min, int quant_max, ScalarType dtype, ScalarType output_dtype) -> Tensor")
          .accepts(any_of("input", aten::detail::non_bool))
          .yields(same_as("output_dtype"))
          .dequantizes();
} dequantize_per_token;
inline constexpr struct QuantizePerChannelGroup : Op<QuantizePerChannelGroup> {
  static constexpr OpDef def =
      aten::detail::quantization(
          aten::detail::per_group_dims,
          "quantized_decomposed::quantize_per_channel_group(Tensor input, Tensor scales, Tensor zero_points, int "
          "quant_min, int quant_max, ScalarType dtype, int group_size) -> Tensor")
          .accepts(any_of("input", aten::detail::non_complex))
          .yields(same_as("dtype"))
          .quantizes("quantized_decomposed::dequantize_per_channel_group");
} quantize_per_channel_group;
inline constexpr struct DequantizePerChannelGroup : Op<DequantizePerChannelGroup> {
  static constexpr OpDef def =
      aten::detail::quantization(
          aten::detail::per_group_dims,
          "quantized_decomposed::dequantize_per_channel_group(Tensor input, Tensor scales, Tensor? zero_points, int "
          "quant_min, int quant_max, ScalarType dtype, int group_size, ScalarType output_dtype) -> Tensor")
          .accepts(any_of("input", aten::detail::non_bool))
          .yields(same_as("output_dtype"))
          .dequantizes();
} dequantize_per_channel_group;
inline constexpr struct ChooseQparams : Op<ChooseQparams> {
  static constexpr OpDef def = aten::detail::choosing_qparams(
      aten::detail::tensor_qparams_dims, "quantized_decomposed::choose_qparams.tensor(Tensor input, int quant_min, int "
                                         "quant_max, float eps, ScalarType dtype) -> (Tensor, Tensor)");
} choose_qparams;
inline constexpr struct ChooseQparamsSymmetric
    : Sibling<ChooseQparamsSymmetric, ChooseQparams, "quantized_decomposed::choose_qparams_symmetric.tensor"> {
} choose_qparams_symmetric;
inline constexpr struct ChooseQparamsPerTokenAsymmetric : Op<ChooseQparamsPerTokenAsymmetric> {
  static constexpr OpDef def =
      aten::detail::choosing_qparams(aten::detail::token_qparams_dims,
                                     "quantized_decomposed::choose_qparams_per_token_asymmetric(Tensor input, "
                                     "ScalarType dtype) -> (Tensor, Tensor)")
          .accepts(any_of("input", dtypes::reals));
} choose_qparams_per_token_asymmetric;

/// The ops of this header.
inline constexpr auto quantized_ops =
    ops(quantize_per_tensor, quantize_per_tensor_tensor, quantize_per_tensor_tensor2, dequantize_per_tensor,
        dequantize_per_tensor_tensor, dequantize_per_tensor_tensor2, quantize_per_channel, dequantize_per_channel,
        quantize_per_token, dequantize_per_token, quantize_per_channel_group, dequantize_per_channel_group,
        choose_qparams, choose_qparams_symmetric, choose_qparams_per_token_asymmetric);

} // namespace graft::quantized
