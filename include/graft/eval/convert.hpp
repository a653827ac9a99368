// Copying tensors, between any dtypes and strides.
#pragma once

#include <graft/eval/tensor.hpp>
#include <vector>

namespace graft {
namespace detail {

/// Writes `source`, broadcast and converted, into `target`. They may overlap.
GRAFT_ENTRY void copy_into(const Tensor& target, const Tensor& source);

/// A bool, an integer or a float as a zero-dim tensor of Python's dtype for it.
GRAFT_ENTRY Tensor number_tensor(const Arg& number);

} // namespace detail

/// A contiguous copy in that dtype.
inline Tensor copy_of(const Tensor& tensor, Dtype dtype) {
  Tensor copy = Tensor::empty(dtype, tensor.shape());
  detail::copy_into(copy, tensor);
  return copy;
}
inline Tensor copy_of(const Tensor& tensor) { return copy_of(tensor, tensor.dtype()); }

/// The tensor itself if it is contiguous and of that dtype, and otherwise such a copy. An undefined one stays so.
inline Tensor dense(const Tensor& tensor, Dtype dtype) {
  return !tensor || (tensor.dtype() == dtype && tensor.is_contiguous()) ? tensor : copy_of(tensor, dtype);
}

namespace detail {

/// For a kernel that computes in `std::int64_t` and depends on the sign, as all do that compare or divide.
inline Tensor within_long(const Tensor& tensor) {
  if (!tensor || tensor.dtype() != Dtype::u64) return tensor;
  const Tensor bits = copy_of(tensor, Dtype::i64);
  if (lean::any_of(Span<const Long>(bits.data<Long>(), bits.data<Long>() + bits.numel()), [](Long x) { return x < 0; }))
    refuse("it is not implemented for u64 values from 2^63 on");
  return tensor;
}

/// `copy_into` for an in-place op. An expanded target takes only elements that agree wherever they share a place.
GRAFT_ENTRY void write_into(const Tensor& target, const Tensor& source);

} // namespace detail

/// The elements in order, converted to `T`.
template <Element T>
std::vector<T> elements(const Tensor& tensor) {
  const Tensor copy = copy_of(tensor, dtype_of<T>);
  return std::vector<T>(copy.data<T>(), copy.data<T>() + copy.numel());
}

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/eval/run/copy_loops.hpp>
#endif
