// Copying tensors, between any dtypes and strides.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <graft/eval/loops.hpp>
#include <graft/eval/tensor.hpp>
#include <vector>

namespace graft {
namespace detail {

template <std::size_t Bytes>
void copy_run_of(std::byte* out, Long out_step, const std::byte* in, Long in_step, Long count) {
  for (Long i = 0; i < count; ++i) std::memcpy(out + i * out_step * Long{Bytes}, in + i * in_step * Long{Bytes}, Bytes);
}

/// Copies `count` elements of that many bytes each. Steps count elements.
inline void copy_run(std::size_t bytes, std::byte* out, Long out_step, const std::byte* in, Long in_step, Long count) {
  if (out_step == 1 && in_step == 1) std::memcpy(out, in, static_cast<std::size_t>(count) * bytes);
  else if (bytes == 1) copy_run_of<1>(out, out_step, in, in_step, count);
  else if (bytes == 2) copy_run_of<2>(out, out_step, in, in_step, count);
  else if (bytes == 4) copy_run_of<4>(out, out_step, in, in_step, count);
  else if (bytes == 8) copy_run_of<8>(out, out_step, in, in_step, count);
  else copy_run_of<16>(out, out_step, in, in_step, count);
}

/// Writes `source`, broadcast and converted, into `target`. They may overlap.
inline void copy_into(const Tensor& target, const Tensor& source) {
  if (target.shares_storage(source)) {
    const Tensor aside = Tensor::empty(source.dtype(), source.shape());
    copy_into(aside, source);
    return copy_into(target, aside);
  }
  if (target.dtype() != source.dtype()) {
    // In the source's own type, so that the value is rounded once. A `Long` cannot hold every `u64`.
    const bool huge = source.dtype() == Dtype::u64 && category(target.dtype()) >= Category::floating;
    return with_numbers(huge ? Dtype::f64 : source.dtype(), [&]<class T>(T) {
      map_blocks<T>(target, {&source, 1}, [](T* out, const T* const* in, Long count) { std::copy_n(*in, count, out); });
    });
  }
  const std::size_t bytes = byte_size(target.dtype());
  std::byte* const out = target.writable_bytes();
  const std::byte* const in = source.bytes();
  const Runs runs(target.shape(), std::array{target.strides(), broadcast_strides(source, target.shape())},
                  Runs::Order::memory);
  runs.visit_in_parallel(1, [&](const Ints& at, const Ints& steps, Long count) {
    copy_run(bytes, out + at[0] * Long(bytes), steps[0], in + at[1] * Long(bytes), steps[1], count);
  });
}

/// A bool, an integer or a float as a zero-dim tensor of Python's dtype for it.
inline Tensor number_tensor(const Arg& number) {
  if (number.tag() == ArgTag::real) return *Tensor::of<double>({}, {number.as_double()});
  return number.tag() == ArgTag::boolean ? *Tensor::of<bool>({}, {number.as_bool()})
                                         : *Tensor::of<Long>({}, {number.as_int()});
}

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

/// For a kernel that computes in `Long` and depends on the sign, as all do that compare or divide.
inline const Tensor& within_long(const Tensor& tensor) {
  if (!tensor || tensor.dtype() != Dtype::u64) return tensor;
  const Tensor bits = copy_of(tensor, Dtype::i64);
  if (std::any_of(bits.data<Long>(), bits.data<Long>() + bits.numel(), [](Long x) { return x < 0; }))
    refuse("it is not implemented for u64 values from 2^63 on");
  return tensor;
}

/// `copy_into` for an in-place op. An expanded target takes only elements that agree wherever they share a place.
inline void write_into(const Tensor& target, const Tensor& source) {
  const bool is_expanded = !target.is_contiguous() && target.strides().contains(0);
  if (!is_expanded) return copy_into(target, source);
  const Tensor wanted = Tensor::empty(target.dtype(), target.shape());
  copy_into(wanted, source);
  const Setting<Workers*> serial(Workers::current, nullptr);
  copy_into(target, wanted);
  if (std::ranges::equal(TensorAccess::buffer(copy_of(target))->bytes(), TensorAccess::buffer(wanted)->bytes())) return;
  refuse("it writes different values to one place, since its target is expanded");
}

} // namespace detail

/// The elements in order, converted to `T`.
template <Element T>
std::vector<T> elements(const Tensor& tensor) {
  const Tensor copy = copy_of(tensor, dtype_of<T>);
  return std::vector<T>(copy.data<T>(), copy.data<T>() + copy.numel());
}

} // namespace graft
