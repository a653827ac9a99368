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

/// The declaration of `Original` under another schema, whose parameters have the same names.
template <Operator Original>
constexpr OpDef synonym(Original, const char* schema) {
  OpDef def = Original::def;
  def.schema_text = schema;
  return def;
}

} // namespace detail

inline constexpr struct Absolute : Op<Absolute> {
  static constexpr OpDef def = detail::synonym(abs, "aten::absolute(Tensor self) -> Tensor");
} absolute;
inline constexpr struct AbsoluteInPlace : Op<AbsoluteInPlace> {
  static constexpr OpDef def = in_place(absolute, "aten::absolute_").accepts(any_of("self", detail::non_complex));
} absolute_;
inline constexpr struct Negative : Op<Negative> {
  static constexpr OpDef def = detail::synonym(neg, "aten::negative(Tensor self) -> Tensor");
} negative;
inline constexpr struct NegativeInPlace : Op<NegativeInPlace> {
  static constexpr OpDef def = in_place(negative, "aten::negative_");
} negative_;
inline constexpr struct Fix : Op<Fix> {
  static constexpr OpDef def = detail::synonym(trunc, "aten::fix(Tensor self) -> Tensor");
} fix;
inline constexpr struct FixInPlace : Op<FixInPlace> {
  static constexpr OpDef def = in_place(fix, "aten::fix_");
} fix_;
inline constexpr struct Arccos : Op<Arccos> {
  static constexpr OpDef def = detail::synonym(acos, "aten::arccos(Tensor self) -> Tensor");
} arccos;
inline constexpr struct ArccosInPlace : Op<ArccosInPlace> {
  static constexpr OpDef def = in_place(arccos, "aten::arccos_");
} arccos_;
inline constexpr struct Arccosh : Op<Arccosh> {
  static constexpr OpDef def = detail::synonym(acosh, "aten::arccosh(Tensor self) -> Tensor");
} arccosh;
inline constexpr struct ArccoshInPlace : Op<ArccoshInPlace> {
  static constexpr OpDef def = in_place(arccosh, "aten::arccosh_");
} arccosh_;
inline constexpr struct Arcsin : Op<Arcsin> {
  static constexpr OpDef def = detail::synonym(asin, "aten::arcsin(Tensor self) -> Tensor");
} arcsin;
inline constexpr struct ArcsinInPlace : Op<ArcsinInPlace> {
  static constexpr OpDef def = in_place(arcsin, "aten::arcsin_");
} arcsin_;
inline constexpr struct Arcsinh : Op<Arcsinh> {
  static constexpr OpDef def = detail::synonym(asinh, "aten::arcsinh(Tensor self) -> Tensor");
} arcsinh;
inline constexpr struct ArcsinhInPlace : Op<ArcsinhInPlace> {
  static constexpr OpDef def = in_place(arcsinh, "aten::arcsinh_");
} arcsinh_;
inline constexpr struct Arctan : Op<Arctan> {
  static constexpr OpDef def = detail::synonym(atan, "aten::arctan(Tensor self) -> Tensor");
} arctan;
inline constexpr struct ArctanInPlace : Op<ArctanInPlace> {
  static constexpr OpDef def = in_place(arctan, "aten::arctan_");
} arctan_;
inline constexpr struct Arctanh : Op<Arctanh> {
  static constexpr OpDef def = detail::synonym(atanh, "aten::arctanh(Tensor self) -> Tensor");
} arctanh;
inline constexpr struct ArctanhInPlace : Op<ArctanhInPlace> {
  static constexpr OpDef def = in_place(arctanh, "aten::arctanh_");
} arctanh_;
inline constexpr struct Arctan2 : Op<Arctan2> {
  static constexpr OpDef def = detail::synonym(atan2, "aten::arctan2(Tensor self, Tensor other) -> Tensor");
} arctan2;
inline constexpr struct Arctan2InPlace : Op<Arctan2InPlace> {
  static constexpr OpDef def = in_place(arctan2, "aten::arctan2_");
} arctan2_;

inline constexpr struct Subtract : Op<Subtract> {
  static constexpr OpDef def =
      detail::synonym(sub, "aten::subtract.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor");
} subtract;
inline constexpr struct SubtractInPlace : Op<SubtractInPlace> {
  static constexpr OpDef def = in_place(subtract, "aten::subtract_.Tensor");
} subtract_;
inline constexpr struct SubtractScalar : Op<SubtractScalar> {
  static constexpr OpDef def =
      detail::synonym(sub_scalar, "aten::subtract.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor");
} subtract_scalar;
inline constexpr struct SubtractScalarInPlace : Op<SubtractScalarInPlace> {
  static constexpr OpDef def = in_place(subtract_scalar, "aten::subtract_.Scalar");
} subtract_scalar_;
inline constexpr struct MultiplyScalar : Op<MultiplyScalar> {
  static constexpr OpDef def =
      detail::synonym(mul_scalar, "aten::multiply.Scalar(Tensor self, Scalar other) -> Tensor");
} multiply_scalar;
inline constexpr struct MultiplyScalarInPlace : Op<MultiplyScalarInPlace> {
  static constexpr OpDef def = in_place(multiply_scalar, "aten::multiply_.Scalar");
} multiply_scalar_;
inline constexpr struct DivideScalar : Op<DivideScalar> {
  static constexpr OpDef def = detail::synonym(div_scalar, "aten::divide.Scalar(Tensor self, Scalar other) -> Tensor");
} divide_scalar;
inline constexpr struct DivideScalarInPlace : Op<DivideScalarInPlace> {
  static constexpr OpDef def = in_place(divide_scalar, "aten::divide_.Scalar");
} divide_scalar_;
inline constexpr struct TrueDivideScalar : Op<TrueDivideScalar> {
  static constexpr OpDef def =
      detail::synonym(div_scalar, "aten::true_divide.Scalar(Tensor self, Scalar other) -> Tensor");
} true_divide_scalar;
inline constexpr struct TrueDivideScalarInPlace : Op<TrueDivideScalarInPlace> {
  static constexpr OpDef def = in_place(true_divide_scalar, "aten::true_divide_.Scalar");
} true_divide_scalar_;
inline constexpr struct DivideTensorMode : Op<DivideTensorMode> {
  static constexpr OpDef def = detail::synonym(
      div_tensor_mode, "aten::divide.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor");
} divide_tensor_mode;
inline constexpr struct DivideTensorModeInPlace : Op<DivideTensorModeInPlace> {
  static constexpr OpDef def = in_place(divide_tensor_mode, "aten::divide_.Tensor_mode");
} divide_tensor_mode_;
inline constexpr struct DivideScalarMode : Op<DivideScalarMode> {
  static constexpr OpDef def = detail::synonym(
      div_scalar_mode, "aten::divide.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor");
} divide_scalar_mode;
inline constexpr struct DivideScalarModeInPlace : Op<DivideScalarModeInPlace> {
  static constexpr OpDef def = in_place(divide_scalar_mode, "aten::divide_.Scalar_mode");
} divide_scalar_mode_;

inline constexpr struct NotEqual : Op<NotEqual> {
  static constexpr OpDef def = detail::synonym(ne, "aten::not_equal.Tensor(Tensor self, Tensor other) -> Tensor");
} not_equal;
inline constexpr struct NotEqualInPlace : Op<NotEqualInPlace> {
  static constexpr OpDef def = in_place(not_equal, "aten::not_equal_.Tensor");
} not_equal_;
inline constexpr struct LessEqual : Op<LessEqual> {
  static constexpr OpDef def = detail::synonym(le, "aten::less_equal.Tensor(Tensor self, Tensor other) -> Tensor");
} less_equal;
inline constexpr struct LessEqualInPlace : Op<LessEqualInPlace> {
  static constexpr OpDef def = in_place(less_equal, "aten::less_equal_.Tensor");
} less_equal_;
inline constexpr struct NotEqualScalar : Op<NotEqualScalar> {
  static constexpr OpDef def =
      detail::synonym(ne_scalar, "aten::not_equal.Scalar(Tensor self, Scalar other) -> Tensor");
} not_equal_scalar;
inline constexpr struct NotEqualScalarInPlace : Op<NotEqualScalarInPlace> {
  static constexpr OpDef def = in_place(not_equal_scalar, "aten::not_equal_.Scalar");
} not_equal_scalar_;
inline constexpr struct LessEqualScalar : Op<LessEqualScalar> {
  static constexpr OpDef def =
      detail::synonym(le_scalar, "aten::less_equal.Scalar(Tensor self, Scalar other) -> Tensor");
} less_equal_scalar;
inline constexpr struct LessEqualScalarInPlace : Op<LessEqualScalarInPlace> {
  static constexpr OpDef def = in_place(less_equal_scalar, "aten::less_equal_.Scalar");
} less_equal_scalar_;
inline constexpr struct LessScalar : Op<LessScalar> {
  static constexpr OpDef def = detail::synonym(lt_scalar, "aten::less.Scalar(Tensor self, Scalar other) -> Tensor");
} less_scalar;
inline constexpr struct LessScalarInPlace : Op<LessScalarInPlace> {
  static constexpr OpDef def = in_place(less_scalar, "aten::less_.Scalar");
} less_scalar_;
inline constexpr struct GreaterEqualScalar : Op<GreaterEqualScalar> {
  static constexpr OpDef def =
      detail::synonym(ge_scalar, "aten::greater_equal.Scalar(Tensor self, Scalar other) -> Tensor");
} greater_equal_scalar;
inline constexpr struct GreaterEqualScalarInPlace : Op<GreaterEqualScalarInPlace> {
  static constexpr OpDef def = in_place(greater_equal_scalar, "aten::greater_equal_.Scalar");
} greater_equal_scalar_;

inline constexpr struct SpecialErf : Op<SpecialErf> {
  static constexpr OpDef def = detail::synonym(erf, "aten::special_erf(Tensor self) -> Tensor");
} special_erf;
inline constexpr struct SpecialErfc : Op<SpecialErfc> {
  static constexpr OpDef def = detail::synonym(erfc, "aten::special_erfc(Tensor self) -> Tensor");
} special_erfc;
inline constexpr struct SpecialErfinv : Op<SpecialErfinv> {
  static constexpr OpDef def = detail::synonym(erfinv, "aten::special_erfinv(Tensor self) -> Tensor");
} special_erfinv;
inline constexpr struct SpecialExp2 : Op<SpecialExp2> {
  static constexpr OpDef def = detail::synonym(exp2, "aten::special_exp2(Tensor self) -> Tensor");
} special_exp2;
inline constexpr struct SpecialExpm1 : Op<SpecialExpm1> {
  static constexpr OpDef def = detail::synonym(expm1, "aten::special_expm1(Tensor self) -> Tensor");
} special_expm1;
inline constexpr struct SpecialLog1p : Op<SpecialLog1p> {
  static constexpr OpDef def = detail::synonym(log1p, "aten::special_log1p(Tensor self) -> Tensor");
} special_log1p;
inline constexpr struct SpecialSinc : Op<SpecialSinc> {
  static constexpr OpDef def = detail::synonym(sinc, "aten::special_sinc(Tensor self) -> Tensor");
} special_sinc;
inline constexpr struct SpecialI0 : Op<SpecialI0> {
  static constexpr OpDef def = detail::synonym(i0, "aten::special_i0(Tensor self) -> Tensor");
} special_i0;
inline constexpr struct SpecialDigamma : Op<SpecialDigamma> {
  static constexpr OpDef def = detail::synonym(digamma, "aten::special_digamma(Tensor self) -> Tensor");
} special_digamma;
inline constexpr struct SpecialGammaln : Op<SpecialGammaln> {
  static constexpr OpDef def = detail::synonym(lgamma, "aten::special_gammaln(Tensor self) -> Tensor");
} special_gammaln;
inline constexpr struct SpecialXlogy : Op<SpecialXlogy> {
  static constexpr OpDef def = detail::synonym(xlogy, "aten::special_xlogy(Tensor self, Tensor other) -> Tensor");
} special_xlogy;
inline constexpr struct SpecialSoftmax : Op<SpecialSoftmax> {
  static constexpr OpDef def =
      detail::synonym(softmax, "aten::special_softmax(Tensor self, Dim dim, ScalarType? dtype=None) -> Tensor");
} special_softmax;
inline constexpr struct SpecialLogSoftmax : Op<SpecialLogSoftmax> {
  static constexpr OpDef def = detail::synonym(
      log_softmax, "aten::special_log_softmax(Tensor self, Dim dim, *, ScalarType? dtype=None) -> Tensor");
} special_log_softmax;
inline constexpr struct SpecialLogsumexp : Op<SpecialLogsumexp> {
  static constexpr OpDef def =
      detail::synonym(logsumexp, "aten::special_logsumexp(Tensor self, Dim[1] dim, bool keepdim=False) -> Tensor");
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
