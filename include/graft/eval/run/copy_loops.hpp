// The loops that copy a tensor into another dtype and other strides.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <graft/eval/loops.hpp>
#include <graft/eval/tensor.hpp>

namespace graft::detail {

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

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY Tensor number_tensor(const Arg& number) {
  if (number.tag() == ArgTag::real) return *Tensor::of<double>({}, {number.as_double()});
  return number.tag() == ArgTag::boolean ? *Tensor::of<bool>({}, {number.as_bool()})
                                         : *Tensor::of<std::int64_t>({}, {number.as_int()});
}

GRAFT_ENTRY void copy_into(const Tensor& target, const Tensor& source) {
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

GRAFT_ENTRY void write_into(const Tensor& target, const Tensor& source) {
  const bool is_expanded = !target.is_contiguous() && target.strides().contains(0);
  if (!is_expanded) return copy_into(target, source);
  const Tensor wanted = Tensor::empty(target.dtype(), target.shape());
  copy_into(wanted, source);
  const Setting<Workers*> serial(Workers::current, nullptr);
  copy_into(target, wanted);
  const Tensor written = Tensor::empty(target.dtype(), target.shape());
  copy_into(written, target);
  if (lean::equal(TensorAccess::buffer(written)->bytes(), TensorAccess::buffer(wanted)->bytes())) return;
  refuse("it writes different values to one place, since its target is expanded");
}
#endif

} // namespace graft::detail
