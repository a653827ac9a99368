// Logical and bitwise ops.
#pragma once

#include <graft/aten/pointwise.hpp>

namespace graft::aten {
namespace detail {

constexpr OpDef bitwise(const char* schema) { return promoting(bit_patterns, schema).takes_numbers(); }
constexpr OpDef bit_shift(const char* schema) { return promoting(dtypes::integers, schema).takes_numbers(); }

} // namespace detail

inline constexpr struct LogicalNot : Op<LogicalNot> {
  static constexpr OpDef def = detail::predicate(dtypes::all, "aten::logical_not(Tensor self) -> Tensor").core();
} logical_not;
inline constexpr InPlace<LogicalNot> logical_not_;
inline constexpr struct LogicalAnd : Op<LogicalAnd> {
  static constexpr OpDef def = detail::predicate(dtypes::all, "aten::logical_and(Tensor self, Tensor other) -> Tensor")
                                   .strides(detail::contiguous_if_operands_are)
                                   .commutative()
                                   .core();
} logical_and;
inline constexpr InPlace<LogicalAnd> logical_and_;
inline constexpr struct LogicalOr : Sibling<LogicalOr, LogicalAnd, "aten::logical_or"> {
} logical_or;
inline constexpr InPlace<LogicalOr> logical_or_;
inline constexpr struct LogicalXor : Sibling<LogicalXor, LogicalAnd, "aten::logical_xor"> {
} logical_xor;
inline constexpr InPlace<LogicalXor> logical_xor_;

inline constexpr struct BitwiseNot : Op<BitwiseNot> {
  static constexpr OpDef def =
      detail::closed_over(detail::bit_patterns, "aten::bitwise_not(Tensor self) -> Tensor").core();
} bitwise_not;
inline constexpr InPlace<BitwiseNot> bitwise_not_;
inline constexpr struct BitwiseAnd : Op<BitwiseAnd> {
  static constexpr OpDef def =
      detail::bitwise("aten::bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor").commutative().core();
} bitwise_and;
inline constexpr InPlace<BitwiseAnd> bitwise_and_;
inline constexpr struct BitwiseAndScalar : Op<BitwiseAndScalar> {
  static constexpr OpDef def = detail::bitwise("aten::bitwise_and.Scalar(Tensor self, Scalar other) -> Tensor").core();
} bitwise_and_scalar;
inline constexpr InPlace<BitwiseAndScalar> bitwise_and_scalar_;
inline constexpr struct BitwiseOr : Sibling<BitwiseOr, BitwiseAnd, "aten::bitwise_or.Tensor"> {
} bitwise_or;
inline constexpr InPlace<BitwiseOr> bitwise_or_;
inline constexpr struct BitwiseOrScalar : Like<BitwiseOrScalar, BitwiseAndScalar, "aten::bitwise_or.Scalar"> {
} bitwise_or_scalar;
inline constexpr InPlace<BitwiseOrScalar> bitwise_or_scalar_;
inline constexpr struct BitwiseXor : Sibling<BitwiseXor, BitwiseAnd, "aten::bitwise_xor.Tensor"> {
} bitwise_xor;
inline constexpr InPlace<BitwiseXor> bitwise_xor_;
inline constexpr struct BitwiseXorScalar : Like<BitwiseXorScalar, BitwiseAndScalar, "aten::bitwise_xor.Scalar"> {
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
inline constexpr struct BitwiseRightShift
    : Like<BitwiseRightShift, BitwiseLeftShift, "aten::bitwise_right_shift.Tensor"> {
} bitwise_right_shift;
inline constexpr InPlace<BitwiseRightShift> bitwise_right_shift_;
inline constexpr struct BitwiseRightShiftTensorScalar
    : Like<BitwiseRightShiftTensorScalar, BitwiseLeftShiftTensorScalar, "aten::bitwise_right_shift.Tensor_Scalar"> {
} bitwise_right_shift_tensor_scalar;
inline constexpr InPlace<BitwiseRightShiftTensorScalar> bitwise_right_shift_tensor_scalar_;

// Python's operators. C++ reserves their names, so `__and__` is `operator_and` and `__iand__` is `operator_and_`.
inline constexpr struct OperatorAnd : Op<OperatorAnd> {
  static constexpr OpDef def = detail::bitwise("aten::__and__.Tensor(Tensor self, Tensor other) -> Tensor");
} operator_and;
inline constexpr InPlace<OperatorAnd, "aten::__iand__.Tensor"> operator_and_;
inline constexpr struct OperatorAndScalar : Synonym<OperatorAndScalar, BitwiseAndScalar, "aten::__and__.Scalar"> {
} operator_and_scalar;
inline constexpr InPlace<OperatorAndScalar, "aten::__iand__.Scalar"> operator_and_scalar_;
inline constexpr struct OperatorOr : Like<OperatorOr, OperatorAnd, "aten::__or__.Tensor"> {
} operator_or;
inline constexpr InPlace<OperatorOr, "aten::__ior__.Tensor"> operator_or_;
inline constexpr struct OperatorOrScalar : Synonym<OperatorOrScalar, BitwiseOrScalar, "aten::__or__.Scalar"> {
} operator_or_scalar;
inline constexpr InPlace<OperatorOrScalar, "aten::__ior__.Scalar"> operator_or_scalar_;
inline constexpr struct OperatorXor : Like<OperatorXor, OperatorAnd, "aten::__xor__.Tensor"> {
} operator_xor;
inline constexpr InPlace<OperatorXor, "aten::__ixor__.Tensor"> operator_xor_;
inline constexpr struct OperatorXorScalar : Synonym<OperatorXorScalar, BitwiseXorScalar, "aten::__xor__.Scalar"> {
} operator_xor_scalar;
inline constexpr InPlace<OperatorXorScalar, "aten::__ixor__.Scalar"> operator_xor_scalar_;
inline constexpr struct OperatorLshift : Synonym<OperatorLshift, BitwiseLeftShift, "aten::__lshift__.Tensor"> {
} operator_lshift;
inline constexpr InPlace<OperatorLshift, "aten::__ilshift__.Tensor"> operator_lshift_;
inline constexpr struct OperatorLshiftScalar
    : Synonym<OperatorLshiftScalar, BitwiseLeftShiftTensorScalar, "aten::__lshift__.Scalar"> {
} operator_lshift_scalar;
inline constexpr InPlace<OperatorLshiftScalar, "aten::__ilshift__.Scalar"> operator_lshift_scalar_;
inline constexpr struct OperatorRshift : Synonym<OperatorRshift, BitwiseRightShift, "aten::__rshift__.Tensor"> {
} operator_rshift;
inline constexpr InPlace<OperatorRshift, "aten::__irshift__.Tensor"> operator_rshift_;
inline constexpr struct OperatorRshiftScalar
    : Synonym<OperatorRshiftScalar, BitwiseRightShiftTensorScalar, "aten::__rshift__.Scalar"> {
} operator_rshift_scalar;
inline constexpr InPlace<OperatorRshiftScalar, "aten::__irshift__.Scalar"> operator_rshift_scalar_;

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
