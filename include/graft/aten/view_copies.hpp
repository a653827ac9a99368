// The views that give contiguous copies, as ExecuTorch's graphs have them.
#pragma once

#include <graft/aten/permutations.hpp>
#include <graft/aten/reshapes.hpp>
#include <graft/aten/slices.hpp>

namespace graft::aten {
namespace detail {

template <Operator Viewing>
constexpr OpDef copy_of(Viewing, const char* schema) {
  OpDef def = Viewing::def.strides(contiguous_result);
  def.schema_text = schema;
  return def.stride_use == StrideUse::must_fit ? def.uses_strides(StrideUse::indifferent) : def;
}

} // namespace detail

inline constexpr struct AliasCopy : Op<AliasCopy> {
  static constexpr OpDef def = detail::copy_of(alias, "aten::alias_copy(Tensor self) -> Tensor");
} alias_copy;
inline constexpr struct DetachCopy : Op<DetachCopy> {
  static constexpr OpDef def = detail::copy_of(detach, "aten::detach_copy(Tensor self) -> Tensor");
} detach_copy;
inline constexpr struct ViewCopy : Op<ViewCopy> {
  static constexpr OpDef def = detail::copy_of(view, "aten::view_copy(Tensor self, SymInt[] size) -> Tensor");
} view_copy;
inline constexpr struct ExpandCopy : Op<ExpandCopy> {
  static constexpr OpDef def =
      detail::copy_of(expand, "aten::expand_copy(Tensor self, SymInt[] size, *, bool implicit=False) -> Tensor");
} expand_copy;
inline constexpr struct AsStridedCopy : Op<AsStridedCopy> {
  static constexpr OpDef def = detail::copy_of(
      as_strided,
      "aten::as_strided_copy(Tensor self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor");
} as_strided_copy;
inline constexpr struct PermuteCopy : Op<PermuteCopy> {
  static constexpr OpDef def = detail::copy_of(permute, "aten::permute_copy(Tensor self, Dim[] dims) -> Tensor");
} permute_copy;
inline constexpr struct TransposeCopy : Op<TransposeCopy> {
  static constexpr OpDef def =
      detail::copy_of(transpose, "aten::transpose_copy.int(Tensor self, Dim dim0, Dim dim1) -> Tensor");
} transpose_copy;
inline constexpr struct TCopy : Op<TCopy> {
  static constexpr OpDef def = detail::copy_of(t, "aten::t_copy(Tensor self) -> Tensor");
} t_copy;
inline constexpr struct UnsqueezeCopy : Op<UnsqueezeCopy> {
  static constexpr OpDef def = detail::copy_of(unsqueeze, "aten::unsqueeze_copy(Tensor self, NewDim dim) -> Tensor");
} unsqueeze_copy;
inline constexpr struct SqueezeDimCopy : Op<SqueezeDimCopy> {
  static constexpr OpDef def = detail::copy_of(squeeze_dim, "aten::squeeze_copy.dim(Tensor self, Dim dim) -> Tensor");
} squeeze_dim_copy;
inline constexpr struct SqueezeDimsCopy : Op<SqueezeDimsCopy> {
  static constexpr OpDef def =
      detail::copy_of(squeeze_dims, "aten::squeeze_copy.dims(Tensor self, Dim[] dim) -> Tensor");
} squeeze_dims_copy;
inline constexpr struct SliceCopy : Op<SliceCopy> {
  static constexpr OpDef def = detail::copy_of(
      slice,
      "aten::slice_copy.Tensor(Tensor self, Dim dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1) -> Tensor");
} slice_copy;
inline constexpr struct SelectCopy : Op<SelectCopy> {
  static constexpr OpDef def =
      detail::copy_of(select, "aten::select_copy.int(Tensor self, Dim dim, SymInt index) -> Tensor");
} select_copy;
inline constexpr struct UnbindCopy : Op<UnbindCopy> {
  static constexpr OpDef def = detail::copy_of(unbind, "aten::unbind_copy.int(Tensor self, Dim dim=0) -> Tensor[]");
} unbind_copy;
inline constexpr struct SplitCopy : Op<SplitCopy> {
  static constexpr OpDef def =
      detail::copy_of(split, "aten::split_copy.Tensor(Tensor self, SymInt split_size, Dim dim=0) -> Tensor[]");
} split_copy;
inline constexpr struct SplitWithSizesCopy : Op<SplitWithSizesCopy> {
  static constexpr OpDef def = detail::copy_of(
      split_with_sizes, "aten::split_with_sizes_copy(Tensor self, SymInt[] split_sizes, Dim dim=0) -> Tensor[]");
} split_with_sizes_copy;

/// The ops of this header.
inline constexpr auto view_copy_ops =
    ops(alias_copy, detach_copy, view_copy, expand_copy, as_strided_copy, permute_copy, transpose_copy, t_copy,
        unsqueeze_copy, squeeze_dim_copy, squeeze_dims_copy, slice_copy, select_copy, unbind_copy, split_copy,
        split_with_sizes_copy);

} // namespace graft::aten
