// Checks at run time. They have no results, and stay unless the types prove them.
#pragma once

#include <graft/aten/pointwise.hpp>

namespace graft::aten {
namespace detail {

constexpr void gives_nothing(const Call&, DimMap&) {}

constexpr void single_element_dims(const Call& call, DimMap& map) {
  if (equal(numel(call["self"].shape()), 1) == Truth::no) map.fail("must have one element", "self");
}

/// What it checks besides sizes and strides is true of every piece.
constexpr void metadata_dims(const Call& call, DimMap& map) {
  if (call["size"].is_none() && call["stride"].is_none()) map.operand("a", map.kept(call["a"].shape()));
}

constexpr void metadata_effects(const Call& call, Effects& effects) {
  if (!call["stride"].is_none()) effects.stride_use = StrideUse::observes;
}

constexpr bool metadata_proven(const Call& call) {
  if (!call["a"].is_tensor()) return false;
  const Type& type = *call["a"].type();
  return (call["size"].is_none() || same_shape(type.shape, call["size"].as_sizes())) &&
         (call["stride"].is_none() || (type.has_strides && same_shape(type.strides, call["stride"].as_sizes()))) &&
         (call["dtype"].is_none() || type.dtype == call["dtype"].dtype()) &&
         (call["device"].is_none() || type.device == call["device"].as_string()) &&
         (call["layout"].is_none() || type.layout == call["layout"].as_layout());
}

} // namespace detail

inline constexpr struct AssertTensorMetadata : Op<AssertTensorMetadata> {
  static constexpr OpDef def =
      OpDef("aten::_assert_tensor_metadata(Tensor a, SymInt[]? size=None, SymInt[]? stride=None, ScalarType? "
            "dtype=None, *, Device? device=None, Layout? layout=None) -> ()")
          .dims(detail::metadata_dims)
          .effects(detail::metadata_effects)
          .must_stay(detail::metadata_proven);
} assert_tensor_metadata;
inline constexpr struct AssertAsync : Op<AssertAsync> {
  static constexpr OpDef def =
      OpDef("aten::_assert_async(Tensor self) -> ()").dims(detail::single_element_dims).must_stay();
} assert_async;
inline constexpr struct AssertAsyncMsg : Op<AssertAsyncMsg> {
  static constexpr OpDef def =
      OpDef("aten::_assert_async.msg(Tensor self, str assert_msg) -> ()").dims(detail::single_element_dims).must_stay();
} assert_async_msg;

// The ranges of symbols come from these, and so cannot prove them.
inline constexpr struct AssertScalar : Op<AssertScalar> {
  static constexpr OpDef def =
      OpDef("aten::_assert_scalar(Scalar self, str assert_msg) -> ()").dims(detail::gives_nothing).must_stay();
} assert_scalar;
inline constexpr struct SymConstrainRange : Op<SymConstrainRange> {
  static constexpr OpDef def = OpDef("aten::sym_constrain_range(Scalar size, *, int? min=None, int? max=None) -> ()")
                                   .dims(detail::gives_nothing)
                                   .must_stay();
} sym_constrain_range;
inline constexpr struct SymConstrainRangeForSize
    : Like<SymConstrainRangeForSize, SymConstrainRange, "aten::sym_constrain_range_for_size"> {
} sym_constrain_range_for_size;

/// The ops of this header.
inline constexpr auto assertion_ops = ops(assert_tensor_metadata, assert_async, assert_async_msg, assert_scalar,
                                          sym_constrain_range, sym_constrain_range_for_size);

} // namespace graft::aten
