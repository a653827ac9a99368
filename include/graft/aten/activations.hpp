// Activation functions, and the gradients that training graphs keep as ops.
#pragma once

#include <graft/aten/pointwise.hpp>

namespace graft::aten {
namespace detail {

constexpr OpDef activation(const char* schema) { return closed_over(dtypes::floats, schema); }

constexpr void gelu_dims(const Call& call, DimMap& map) {
  const auto approximate = call["approximate"].as_string();
  if (approximate != "none" && approximate != "tanh") map.fail("must be none or tanh", "approximate");
  elementwise(call, map);
}

constexpr void hardtanh_dims(const Call& call, DimMap& map) {
  for (const char* bound : {"min_val", "max_val"}) {
    if (call["self"].dtype() == Dtype::u8 && call[bound].as_double() <= -1)
      map.fail("cannot be negative for u8", bound);
  }
  elementwise(call, map);
}

/// One slope, or one for each channel.
constexpr void prelu_dims(const Call& call, DimMap& map) {
  const Axes axes = map.kept(call["self"].shape());
  map.operand("self", axes);
  if (axes.size() < 2) map.broadcast("weight", {Axis{}});
  else map.broadcast("weight", {axes[1]});
  map.result(axes);
}

/// `dim` holds two halves, whose elements meet pairwise.
constexpr void glu_dims(const Call& call, DimMap& map) {
  if (call["self"].rank() == 0) return map.fail("needs a dim", "self");
  Axes source;
  Axes result;
  for (const Size size : call["self"].shape()) {
    const bool halved = source.size() == call["dim"].as_dim();
    Axis halves;
    if (halved) halves = map.whole(2);
    result.push_back(map.kept(halved ? floor_div(size, 2) : size));
    source.push_back(halves * result.back());
  }
  map.operand("self", source);
  map.result(result);
}

/// The gradient of an activation, from `grad_output` and the activation's input or output.
constexpr OpDef activation_gradient(DtypeSet allowed, const char* schema) {
  return pointwise(schema)
      .strides(contiguous_if_operands_are)
      .yields(promote("grad_output self? output?"))
      .accepts(result_in("grad_output", allowed))
      .linear_in("grad_output");
}

} // namespace detail

inline constexpr struct Relu : Op<Relu> {
  static constexpr OpDef def = detail::closed_over(detail::real_numbers, "aten::relu(Tensor self) -> Tensor").core();
} relu;
inline constexpr InPlace<Relu> relu_;
inline constexpr struct Relu6 : Op<Relu6> {
  static constexpr OpDef def = detail::closed_over(detail::real_numbers, "aten::relu6(Tensor self) -> Tensor");
} relu6;
inline constexpr InPlace<Relu6> relu6_;
inline constexpr struct Threshold : Op<Threshold> {
  static constexpr OpDef def = detail::closed_over(
      detail::real_numbers, "aten::threshold(Tensor self, Scalar threshold, Scalar value) -> Tensor");
} threshold;
inline constexpr InPlace<Threshold> threshold_;
inline constexpr struct Hardtanh : Op<Hardtanh> {
  static constexpr OpDef def =
      detail::closed_over(detail::real_numbers,
                          "aten::hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor")
          .dims(detail::hardtanh_dims)
          .core();
} hardtanh;
inline constexpr InPlace<Hardtanh> hardtanh_;
inline constexpr struct Silu : Op<Silu> {
  static constexpr OpDef def = detail::closed_over(detail::inexact, "aten::silu(Tensor self) -> Tensor");
} silu;
inline constexpr InPlace<Silu> silu_;
inline constexpr struct LeakyRelu : Op<LeakyRelu> {
  static constexpr OpDef def =
      detail::activation("aten::leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor").core();
} leaky_relu;
inline constexpr InPlace<LeakyRelu> leaky_relu_;
inline constexpr struct Elu : Op<Elu> {
  static constexpr OpDef def =
      detail::activation("aten::elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor")
          .core();
} elu;
inline constexpr InPlace<Elu> elu_;
inline constexpr struct Selu : Op<Selu> {
  static constexpr OpDef def = detail::activation("aten::selu(Tensor self) -> Tensor");
} selu;
inline constexpr InPlace<Selu> selu_;
inline constexpr struct Celu : Op<Celu> {
  static constexpr OpDef def = detail::activation("aten::celu(Tensor self, Scalar alpha=1.0) -> Tensor");
} celu;
inline constexpr InPlace<Celu> celu_;
inline constexpr struct Mish : Like<Mish, Selu, "aten::mish"> {
} mish;
inline constexpr InPlace<Mish> mish_;
inline constexpr struct Hardsigmoid : Like<Hardsigmoid, Selu, "aten::hardsigmoid"> {
} hardsigmoid;
inline constexpr InPlace<Hardsigmoid> hardsigmoid_;
inline constexpr struct Hardswish : Like<Hardswish, Selu, "aten::hardswish"> {
} hardswish;
inline constexpr InPlace<Hardswish> hardswish_;
inline constexpr struct Softplus : Op<Softplus> {
  static constexpr OpDef def =
      detail::activation("aten::softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor");
} softplus;
inline constexpr struct Softshrink : Op<Softshrink> {
  static constexpr OpDef def = detail::activation("aten::softshrink(Tensor self, Scalar lambd=0.5) -> Tensor");
} softshrink;
inline constexpr struct Hardshrink : Like<Hardshrink, Softshrink, "aten::hardshrink"> {
} hardshrink;
inline constexpr struct Gelu : Op<Gelu> {
  static constexpr OpDef def =
      detail::activation("aten::gelu(Tensor self, *, str approximate='none') -> Tensor").dims(detail::gelu_dims).core();
} gelu;
inline constexpr InPlace<Gelu> gelu_;
inline constexpr struct Sigmoid : Op<Sigmoid> {
  static constexpr OpDef def = detail::floating(dtypes::all, "aten::sigmoid(Tensor self) -> Tensor").core();
} sigmoid;
inline constexpr InPlace<Sigmoid> sigmoid_;
inline constexpr struct SpecialExpit : Synonym<SpecialExpit, Sigmoid, "aten::special_expit"> {
} special_expit;
inline constexpr struct LogSigmoid : Op<LogSigmoid> {
  static constexpr OpDef def =
      detail::activation("aten::log_sigmoid(Tensor self) -> Tensor").strides(detail::contiguous_if_operands_are);
} log_sigmoid;
inline constexpr struct Prelu : Op<Prelu> {
  static constexpr OpDef def = OpDef("aten::prelu(Tensor self, Tensor weight) -> Tensor")
                                   .dims(detail::prelu_dims)
                                   .strides(detail::contiguous_if_operands_are)
                                   .accepts(alike("self weight", dtypes::floats));
} prelu;
inline constexpr struct PreluKernel : Op<PreluKernel> {
  static constexpr OpDef def = pointwise("aten::_prelu_kernel(Tensor self, Tensor weight) -> Tensor")
                                   .strides(detail::contiguous_if_operands_are)
                                   .accepts(alike("self weight", dtypes::floats));
} prelu_kernel;
inline constexpr struct Glu : Op<Glu> {
  static constexpr OpDef def = detail::activation("aten::glu(Tensor self, Dim dim=-1) -> Tensor")
                                   .dims(detail::glu_dims)
                                   .strides(detail::contiguous_if_operands_are);
} glu;

inline constexpr struct ThresholdBackward : Op<ThresholdBackward> {
  static constexpr OpDef def = detail::activation_gradient(
      detail::real_numbers, "aten::threshold_backward(Tensor grad_output, Tensor self, Scalar threshold) -> Tensor");
} threshold_backward;
inline constexpr struct SigmoidBackward : Op<SigmoidBackward> {
  static constexpr OpDef def = detail::activation_gradient(
      detail::inexact, "aten::sigmoid_backward(Tensor grad_output, Tensor output) -> Tensor");
} sigmoid_backward;
inline constexpr struct TanhBackward : Sibling<TanhBackward, SigmoidBackward, "aten::tanh_backward"> {
} tanh_backward;
inline constexpr struct SiluBackward : Op<SiluBackward> {
  static constexpr OpDef def =
      detail::activation_gradient(detail::inexact, "aten::silu_backward(Tensor grad_output, Tensor self) -> Tensor");
} silu_backward;
inline constexpr struct GeluBackward : Op<GeluBackward> {
  static constexpr OpDef def =
      detail::activation_gradient(
          dtypes::floats, "aten::gelu_backward(Tensor grad_output, Tensor self, *, str approximate='none') -> Tensor")
          .dims(detail::gelu_dims);
} gelu_backward;

/// The ops of this header.
inline constexpr auto activation_ops =
    ops(relu, relu_, relu6, relu6_, threshold, threshold_, hardtanh, hardtanh_, silu, silu_, leaky_relu, leaky_relu_,
        elu, elu_, selu, selu_, celu, celu_, mish, mish_, hardsigmoid, hardsigmoid_, hardswish, hardswish_, softplus,
        softshrink, hardshrink, gelu, gelu_, sigmoid, sigmoid_, special_expit, log_sigmoid, prelu, prelu_kernel, glu,
        threshold_backward, sigmoid_backward, tanh_backward, silu_backward, gelu_backward);

} // namespace graft::aten
