// NumPy's and SciPy's names for ops, which PyTorch keeps as ops of their own.
#pragma once

#include <graft/aten/arithmetic.hpp>
#include <graft/aten/attention.hpp>
#include <graft/aten/comparison.hpp>
#include <graft/aten/reductions.hpp>
#include <graft/aten/transcendental.hpp>
#include <graft/aten/unary.hpp>

namespace graft::aten {
namespace detail {

/// The declaration of `original` under another schema, whose parameters have the same names.
constexpr OpDef synonym(const OpDef& original, const char* schema) {
  OpDef def = original;
  def.schema_text = schema;
  return def;
}

} // namespace detail

inline constexpr struct Absolute : Op<Absolute> {
  static constexpr OpDef def = detail::synonym(Abs::def, "aten::absolute(Tensor self) -> Tensor");
} absolute;
inline constexpr struct AbsoluteInPlace : Op<AbsoluteInPlace> {
  static constexpr OpDef def = in_place(Absolute::def, "aten::absolute_").accepts(any_of("self", detail::non_complex));
} absolute_;
inline constexpr struct Negative : Op<Negative> {
  static constexpr OpDef def = detail::synonym(Neg::def, "aten::negative(Tensor self) -> Tensor");
} negative;
inline constexpr InPlace<Negative> negative_;
inline constexpr struct Fix : Op<Fix> {
  static constexpr OpDef def = detail::synonym(Trunc::def, "aten::fix(Tensor self) -> Tensor");
} fix;
inline constexpr InPlace<Fix> fix_;
inline constexpr struct Arccos : Op<Arccos> {
  static constexpr OpDef def = detail::synonym(Acos::def, "aten::arccos(Tensor self) -> Tensor");
} arccos;
inline constexpr InPlace<Arccos> arccos_;
inline constexpr struct Arccosh : Op<Arccosh> {
  static constexpr OpDef def = detail::synonym(Acosh::def, "aten::arccosh(Tensor self) -> Tensor");
} arccosh;
inline constexpr InPlace<Arccosh> arccosh_;
inline constexpr struct Arcsin : Op<Arcsin> {
  static constexpr OpDef def = detail::synonym(Asin::def, "aten::arcsin(Tensor self) -> Tensor");
} arcsin;
inline constexpr InPlace<Arcsin> arcsin_;
inline constexpr struct Arcsinh : Op<Arcsinh> {
  static constexpr OpDef def = detail::synonym(Asinh::def, "aten::arcsinh(Tensor self) -> Tensor");
} arcsinh;
inline constexpr InPlace<Arcsinh> arcsinh_;
inline constexpr struct Arctan : Op<Arctan> {
  static constexpr OpDef def = detail::synonym(Atan::def, "aten::arctan(Tensor self) -> Tensor");
} arctan;
inline constexpr InPlace<Arctan> arctan_;
inline constexpr struct Arctanh : Op<Arctanh> {
  static constexpr OpDef def = detail::synonym(Atanh::def, "aten::arctanh(Tensor self) -> Tensor");
} arctanh;
inline constexpr InPlace<Arctanh> arctanh_;
inline constexpr struct Arctan2 : Op<Arctan2> {
  static constexpr OpDef def = detail::synonym(Atan2::def, "aten::arctan2(Tensor self, Tensor other) -> Tensor");
} arctan2;
inline constexpr InPlace<Arctan2> arctan2_;

inline constexpr struct Subtract : Op<Subtract> {
  static constexpr OpDef def =
      detail::synonym(Sub::def, "aten::subtract.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor");
} subtract;
inline constexpr InPlace<Subtract> subtract_;
inline constexpr struct SubtractScalar : Op<SubtractScalar> {
  static constexpr OpDef def =
      detail::synonym(SubScalar::def, "aten::subtract.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor");
} subtract_scalar;
inline constexpr InPlace<SubtractScalar> subtract_scalar_;
inline constexpr struct MultiplyScalar : Op<MultiplyScalar> {
  static constexpr OpDef def =
      detail::synonym(MulScalar::def, "aten::multiply.Scalar(Tensor self, Scalar other) -> Tensor");
} multiply_scalar;
inline constexpr InPlace<MultiplyScalar> multiply_scalar_;
inline constexpr struct DivideScalar : Op<DivideScalar> {
  static constexpr OpDef def =
      detail::synonym(DivScalar::def, "aten::divide.Scalar(Tensor self, Scalar other) -> Tensor");
} divide_scalar;
inline constexpr InPlace<DivideScalar> divide_scalar_;
inline constexpr struct TrueDivideScalar : Op<TrueDivideScalar> {
  static constexpr OpDef def =
      detail::synonym(DivScalar::def, "aten::true_divide.Scalar(Tensor self, Scalar other) -> Tensor");
} true_divide_scalar;
inline constexpr InPlace<TrueDivideScalar> true_divide_scalar_;
inline constexpr struct DivideTensorMode : Op<DivideTensorMode> {
  static constexpr OpDef def = detail::synonym(
      DivTensorMode::def, "aten::divide.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor");
} divide_tensor_mode;
inline constexpr InPlace<DivideTensorMode> divide_tensor_mode_;
inline constexpr struct DivideScalarMode : Op<DivideScalarMode> {
  static constexpr OpDef def = detail::synonym(
      DivScalarMode::def, "aten::divide.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor");
} divide_scalar_mode;
inline constexpr InPlace<DivideScalarMode> divide_scalar_mode_;

inline constexpr struct NotEqual : Op<NotEqual> {
  static constexpr OpDef def = detail::synonym(Ne::def, "aten::not_equal.Tensor(Tensor self, Tensor other) -> Tensor");
} not_equal;
inline constexpr InPlace<NotEqual> not_equal_;
inline constexpr struct LessEqual : Op<LessEqual> {
  static constexpr OpDef def = detail::synonym(Le::def, "aten::less_equal.Tensor(Tensor self, Tensor other) -> Tensor");
} less_equal;
inline constexpr InPlace<LessEqual> less_equal_;
inline constexpr struct NotEqualScalar : Op<NotEqualScalar> {
  static constexpr OpDef def =
      detail::synonym(NeScalar::def, "aten::not_equal.Scalar(Tensor self, Scalar other) -> Tensor");
} not_equal_scalar;
inline constexpr InPlace<NotEqualScalar> not_equal_scalar_;
inline constexpr struct LessEqualScalar : Op<LessEqualScalar> {
  static constexpr OpDef def =
      detail::synonym(LeScalar::def, "aten::less_equal.Scalar(Tensor self, Scalar other) -> Tensor");
} less_equal_scalar;
inline constexpr InPlace<LessEqualScalar> less_equal_scalar_;
inline constexpr struct LessScalar : Op<LessScalar> {
  static constexpr OpDef def = detail::synonym(LtScalar::def, "aten::less.Scalar(Tensor self, Scalar other) -> Tensor");
} less_scalar;
inline constexpr InPlace<LessScalar> less_scalar_;
inline constexpr struct GreaterEqualScalar : Op<GreaterEqualScalar> {
  static constexpr OpDef def =
      detail::synonym(GeScalar::def, "aten::greater_equal.Scalar(Tensor self, Scalar other) -> Tensor");
} greater_equal_scalar;
inline constexpr InPlace<GreaterEqualScalar> greater_equal_scalar_;

inline constexpr struct SpecialErf : Op<SpecialErf> {
  static constexpr OpDef def = detail::synonym(Erf::def, "aten::special_erf(Tensor self) -> Tensor");
} special_erf;
inline constexpr struct SpecialErfc : Op<SpecialErfc> {
  static constexpr OpDef def = detail::synonym(Erfc::def, "aten::special_erfc(Tensor self) -> Tensor");
} special_erfc;
inline constexpr struct SpecialErfinv : Op<SpecialErfinv> {
  static constexpr OpDef def = detail::synonym(Erfinv::def, "aten::special_erfinv(Tensor self) -> Tensor");
} special_erfinv;
inline constexpr struct SpecialExp2 : Op<SpecialExp2> {
  static constexpr OpDef def = detail::synonym(Exp2::def, "aten::special_exp2(Tensor self) -> Tensor");
} special_exp2;
inline constexpr struct SpecialExpm1 : Op<SpecialExpm1> {
  static constexpr OpDef def = detail::synonym(Expm1::def, "aten::special_expm1(Tensor self) -> Tensor");
} special_expm1;
inline constexpr struct SpecialLog1p : Op<SpecialLog1p> {
  static constexpr OpDef def = detail::synonym(Log1p::def, "aten::special_log1p(Tensor self) -> Tensor");
} special_log1p;
inline constexpr struct SpecialSinc : Op<SpecialSinc> {
  static constexpr OpDef def = detail::synonym(Sinc::def, "aten::special_sinc(Tensor self) -> Tensor");
} special_sinc;
inline constexpr struct SpecialI0 : Op<SpecialI0> {
  static constexpr OpDef def = detail::synonym(I0::def, "aten::special_i0(Tensor self) -> Tensor");
} special_i0;
inline constexpr struct SpecialDigamma : Op<SpecialDigamma> {
  static constexpr OpDef def = detail::synonym(Digamma::def, "aten::special_digamma(Tensor self) -> Tensor");
} special_digamma;
inline constexpr struct SpecialGammaln : Op<SpecialGammaln> {
  static constexpr OpDef def = detail::synonym(Lgamma::def, "aten::special_gammaln(Tensor self) -> Tensor");
} special_gammaln;
inline constexpr struct SpecialXlogy : Op<SpecialXlogy> {
  static constexpr OpDef def = detail::synonym(Xlogy::def, "aten::special_xlogy(Tensor self, Tensor other) -> Tensor");
} special_xlogy;
inline constexpr struct SpecialSoftmax : Op<SpecialSoftmax> {
  static constexpr OpDef def =
      detail::synonym(Softmax::def, "aten::special_softmax(Tensor self, Dim dim, ScalarType? dtype=None) -> Tensor");
} special_softmax;
inline constexpr struct SpecialLogSoftmax : Op<SpecialLogSoftmax> {
  static constexpr OpDef def = detail::synonym(
      LogSoftmax::def, "aten::special_log_softmax(Tensor self, Dim dim, *, ScalarType? dtype=None) -> Tensor");
} special_log_softmax;
inline constexpr struct SpecialLogsumexp : Op<SpecialLogsumexp> {
  static constexpr OpDef def =
      detail::synonym(Logsumexp::def, "aten::special_logsumexp(Tensor self, Dim[1] dim, bool keepdim=False) -> Tensor");
} special_logsumexp;

/// The ops of this header.
inline constexpr auto synonym_ops =
    ops(absolute, absolute_, negative, negative_, fix, fix_, arccos, arccos_, arccosh, arccosh_, arcsin, arcsin_,
        arcsinh, arcsinh_, arctan, arctan_, arctanh, arctanh_, arctan2, arctan2_, subtract, subtract_, subtract_scalar,
        subtract_scalar_, multiply_scalar, multiply_scalar_, divide_scalar, divide_scalar_, true_divide_scalar,
        true_divide_scalar_, divide_tensor_mode, divide_tensor_mode_, divide_scalar_mode, divide_scalar_mode_,
        not_equal, not_equal_, less_equal, less_equal_, not_equal_scalar, not_equal_scalar_, less_equal_scalar,
        less_equal_scalar_, less_scalar, less_scalar_, greater_equal_scalar, greater_equal_scalar_, special_erf,
        special_erfc, special_erfinv, special_exp2, special_expm1, special_log1p, special_sinc, special_i0,
        special_digamma, special_gammaln, special_xlogy, special_softmax, special_log_softmax, special_logsumexp);

} // namespace graft::aten
