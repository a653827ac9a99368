// Logical and bitwise ops.
#pragma once

#include <graft/aten/pointwise.hpp>

namespace graft::aten {
namespace detail {

constexpr OpDef bitwise(const char* schema) { return promoting(bit_patterns, schema).takes_numbers(); }
constexpr OpDef bit_shift(const char* schema) { return promoting(dtypes::integers, schema).takes_numbers(); }

} // namespace detail

inline constexpr struct LogicalNot : Op<LogicalNot> {
  static constexpr OpDef def = detail::predicate(dtypes::all, "aten::logical_not(Tensor self) -> Tensor");
} logical_not;
inline constexpr InPlace<LogicalNot> logical_not_;
inline constexpr struct LogicalAnd : Op<LogicalAnd> {
  static constexpr OpDef def = detail::predicate(dtypes::all, "aten::logical_and(Tensor self, Tensor other) -> Tensor")
                                   .strides(detail::contiguous_if_operands_are)
                                   .commutative();
} logical_and;
inline constexpr InPlace<LogicalAnd> logical_and_;
inline constexpr struct LogicalOr : Op<LogicalOr> {
  static constexpr OpDef def = detail::predicate(dtypes::all, "aten::logical_or(Tensor self, Tensor other) -> Tensor")
                                   .strides(detail::contiguous_if_operands_are)
                                   .commutative();
} logical_or;
inline constexpr InPlace<LogicalOr> logical_or_;
inline constexpr struct LogicalXor : Op<LogicalXor> {
  static constexpr OpDef def = detail::predicate(dtypes::all, "aten::logical_xor(Tensor self, Tensor other) -> Tensor")
                                   .strides(detail::contiguous_if_operands_are)
                                   .commutative();
} logical_xor;
inline constexpr InPlace<LogicalXor> logical_xor_;

inline constexpr struct BitwiseNot : Op<BitwiseNot> {
  static constexpr OpDef def = detail::closed_over(detail::bit_patterns, "aten::bitwise_not(Tensor self) -> Tensor");
} bitwise_not;
inline constexpr InPlace<BitwiseNot> bitwise_not_;
inline constexpr struct BitwiseAnd : Op<BitwiseAnd> {
  static constexpr OpDef def =
      detail::bitwise("aten::bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor").commutative();
} bitwise_and;
inline constexpr InPlace<BitwiseAnd> bitwise_and_;
inline constexpr struct BitwiseAndScalar : Op<BitwiseAndScalar> {
  static constexpr OpDef def = detail::bitwise("aten::bitwise_and.Scalar(Tensor self, Scalar other) -> Tensor");
} bitwise_and_scalar;
inline constexpr InPlace<BitwiseAndScalar> bitwise_and_scalar_;
inline constexpr struct BitwiseOr : Op<BitwiseOr> {
  static constexpr OpDef def =
      detail::bitwise("aten::bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor").commutative();
} bitwise_or;
inline constexpr InPlace<BitwiseOr> bitwise_or_;
inline constexpr struct BitwiseOrScalar : Op<BitwiseOrScalar> {
  static constexpr OpDef def = detail::bitwise("aten::bitwise_or.Scalar(Tensor self, Scalar other) -> Tensor");
} bitwise_or_scalar;
inline constexpr InPlace<BitwiseOrScalar> bitwise_or_scalar_;
inline constexpr struct BitwiseXor : Op<BitwiseXor> {
  static constexpr OpDef def =
      detail::bitwise("aten::bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor").commutative();
} bitwise_xor;
inline constexpr InPlace<BitwiseXor> bitwise_xor_;
inline constexpr struct BitwiseXorScalar : Op<BitwiseXorScalar> {
  static constexpr OpDef def = detail::bitwise("aten::bitwise_xor.Scalar(Tensor self, Scalar other) -> Tensor");
} bitwise_xor_scalar;
inline constexpr InPlace<BitwiseXorScalar> bitwise_xor_scalar_;
inline constexpr struct BitwiseLeftShift : Op<BitwiseLeftShift> {
  static constexpr OpDef def =
      detail::bit_shift("aten::bitwise_left_shift.Tensor(Tensor self, Tensor other) -> Tensor");
} bitwise_left_shift;
inline constexpr InPlace<BitwiseLeftShift> bitwise_left_shift_;
inline constexpr struct BitwiseLeftShiftTensorScalar : Op<BitwiseLeftShiftTensorScalar> {
  static constexpr OpDef def =
      detail::bit_shift("aten::bitwise_left_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor");
} bitwise_left_shift_tensor_scalar;
inline constexpr InPlace<BitwiseLeftShiftTensorScalar> bitwise_left_shift_tensor_scalar_;
inline constexpr struct BitwiseRightShift : Op<BitwiseRightShift> {
  static constexpr OpDef def =
      detail::bit_shift("aten::bitwise_right_shift.Tensor(Tensor self, Tensor other) -> Tensor");
} bitwise_right_shift;
inline constexpr InPlace<BitwiseRightShift> bitwise_right_shift_;
inline constexpr struct BitwiseRightShiftTensorScalar : Op<BitwiseRightShiftTensorScalar> {
  static constexpr OpDef def =
      detail::bit_shift("aten::bitwise_right_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor");
} bitwise_right_shift_tensor_scalar;
inline constexpr InPlace<BitwiseRightShiftTensorScalar> bitwise_right_shift_tensor_scalar_;

// Python's operators. C++ reserves their names, so `__and__` is `operator_and` and `__iand__` is `operator_and_`.
inline constexpr struct OperatorAnd : Op<OperatorAnd> {
  static constexpr OpDef def = detail::bitwise("aten::__and__.Tensor(Tensor self, Tensor other) -> Tensor");
} operator_and;
inline constexpr struct OperatorAndInPlace : Op<OperatorAndInPlace> {
  static constexpr OpDef def = in_place(OperatorAnd::def, "aten::__iand__.Tensor");
} operator_and_;
inline constexpr struct OperatorAndScalar : Op<OperatorAndScalar> {
  static constexpr OpDef def = detail::bitwise("aten::__and__.Scalar(Tensor self, Scalar other) -> Tensor");
} operator_and_scalar;
inline constexpr struct OperatorAndScalarInPlace : Op<OperatorAndScalarInPlace> {
  static constexpr OpDef def = in_place(OperatorAndScalar::def, "aten::__iand__.Scalar");
} operator_and_scalar_;
inline constexpr struct OperatorOr : Op<OperatorOr> {
  static constexpr OpDef def = detail::bitwise("aten::__or__.Tensor(Tensor self, Tensor other) -> Tensor");
} operator_or;
inline constexpr struct OperatorOrInPlace : Op<OperatorOrInPlace> {
  static constexpr OpDef def = in_place(OperatorOr::def, "aten::__ior__.Tensor");
} operator_or_;
inline constexpr struct OperatorOrScalar : Op<OperatorOrScalar> {
  static constexpr OpDef def = detail::bitwise("aten::__or__.Scalar(Tensor self, Scalar other) -> Tensor");
} operator_or_scalar;
inline constexpr struct OperatorOrScalarInPlace : Op<OperatorOrScalarInPlace> {
  static constexpr OpDef def = in_place(OperatorOrScalar::def, "aten::__ior__.Scalar");
} operator_or_scalar_;
inline constexpr struct OperatorXor : Op<OperatorXor> {
  static constexpr OpDef def = detail::bitwise("aten::__xor__.Tensor(Tensor self, Tensor other) -> Tensor");
} operator_xor;
inline constexpr struct OperatorXorInPlace : Op<OperatorXorInPlace> {
  static constexpr OpDef def = in_place(OperatorXor::def, "aten::__ixor__.Tensor");
} operator_xor_;
inline constexpr struct OperatorXorScalar : Op<OperatorXorScalar> {
  static constexpr OpDef def = detail::bitwise("aten::__xor__.Scalar(Tensor self, Scalar other) -> Tensor");
} operator_xor_scalar;
inline constexpr struct OperatorXorScalarInPlace : Op<OperatorXorScalarInPlace> {
  static constexpr OpDef def = in_place(OperatorXorScalar::def, "aten::__ixor__.Scalar");
} operator_xor_scalar_;
inline constexpr struct OperatorLshift : Op<OperatorLshift> {
  static constexpr OpDef def = detail::bit_shift("aten::__lshift__.Tensor(Tensor self, Tensor other) -> Tensor");
} operator_lshift;
inline constexpr struct OperatorLshiftInPlace : Op<OperatorLshiftInPlace> {
  static constexpr OpDef def = in_place(OperatorLshift::def, "aten::__ilshift__.Tensor");
} operator_lshift_;
inline constexpr struct OperatorLshiftScalar : Op<OperatorLshiftScalar> {
  static constexpr OpDef def = detail::bit_shift("aten::__lshift__.Scalar(Tensor self, Scalar other) -> Tensor");
} operator_lshift_scalar;
inline constexpr struct OperatorLshiftScalarInPlace : Op<OperatorLshiftScalarInPlace> {
  static constexpr OpDef def = in_place(OperatorLshiftScalar::def, "aten::__ilshift__.Scalar");
} operator_lshift_scalar_;
inline constexpr struct OperatorRshift : Op<OperatorRshift> {
  static constexpr OpDef def = detail::bit_shift("aten::__rshift__.Tensor(Tensor self, Tensor other) -> Tensor");
} operator_rshift;
inline constexpr struct OperatorRshiftInPlace : Op<OperatorRshiftInPlace> {
  static constexpr OpDef def = in_place(OperatorRshift::def, "aten::__irshift__.Tensor");
} operator_rshift_;
inline constexpr struct OperatorRshiftScalar : Op<OperatorRshiftScalar> {
  static constexpr OpDef def = detail::bit_shift("aten::__rshift__.Scalar(Tensor self, Scalar other) -> Tensor");
} operator_rshift_scalar;
inline constexpr struct OperatorRshiftScalarInPlace : Op<OperatorRshiftScalarInPlace> {
  static constexpr OpDef def = in_place(OperatorRshiftScalar::def, "aten::__irshift__.Scalar");
} operator_rshift_scalar_;

/// The ops of this header.
inline constexpr auto logic_ops =
    ops(logical_not, logical_not_, logical_and, logical_and_, logical_or, logical_or_, logical_xor, logical_xor_,
        bitwise_not, bitwise_not_, bitwise_and, bitwise_and_, bitwise_and_scalar, bitwise_and_scalar_, bitwise_or,
        bitwise_or_, bitwise_or_scalar, bitwise_or_scalar_, bitwise_xor, bitwise_xor_, bitwise_xor_scalar,
        bitwise_xor_scalar_, bitwise_left_shift, bitwise_left_shift_, bitwise_left_shift_tensor_scalar,
        bitwise_left_shift_tensor_scalar_, bitwise_right_shift, bitwise_right_shift_, bitwise_right_shift_tensor_scalar,
        bitwise_right_shift_tensor_scalar_, operator_and, operator_and_, operator_and_scalar, operator_and_scalar_,
        operator_or, operator_or_, operator_or_scalar, operator_or_scalar_, operator_xor, operator_xor_,
        operator_xor_scalar, operator_xor_scalar_, operator_lshift, operator_lshift_, operator_lshift_scalar,
        operator_lshift_scalar_, operator_rshift, operator_rshift_, operator_rshift_scalar, operator_rshift_scalar_);

} // namespace graft::aten
