// Copies and casts, and the ops whose result is put together from copies.
#pragma once

#include <algorithm>
#include <graft/aten/joins.hpp>
#include <graft/aten/padding.hpp>
#include <graft/aten/scatters.hpp>
#include <graft/aten/special.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/kernels/parts.hpp>
#include <new>

namespace graft::detail::kernels {

inline void concatenate_parts(KernelCall& call) {
  const std::size_t dim = call["dim"].as_dim();
  const Tensor& out = call.result();
  Long start = 0;
  for (const Tensor& part : call.tensors("tensors")) {
    if (part.numel() == 0) continue;
    copy_into(part_along(out, dim, start, part.size(dim)), part);
    start += part.size(dim);
  }
}

/// A negative width cuts off.
inline void pad_with_constant(KernelCall& call) {
  const Ints widths = call["pad"].as_ints();
  Tensor source = call.tensor("self");
  Tensor inner = call.result();
  for (std::size_t pair = 0; pair < widths.size() / 2; ++pair) {
    const std::size_t dim = source.rank() - 1 - pair;
    const Long before = widths[2 * pair];
    const Long after = widths[2 * pair + 1];
    const Long kept =
        saturating_add(saturating_add(source.size(dim), std::min<Long>(before, 0)), std::min<Long>(after, 0));
    if (kept < 0) call.fail("it cuts more than the ", source.size(dim), " elements off dim ", dim);
    const Long start = std::max<Long>(before, 0);
    if (before > 0) fill_with(part_along(inner, dim, 0, before), call["value"]);
    if (after > 0) fill_with(part_along(inner, dim, saturating_add(start, kept), after), call["value"]);
    source = part_along(source, dim, start - before, kept);
    inner = part_along(inner, dim, start, kept);
  }
  copy_into(inner, source);
}

/// Serves `select_scatter` too.
inline void overwrite_slice(KernelCall& call) {
  const std::size_t dim = call["dim"].as_dim();
  const Tensor& out = call.result();
  const Long size = out.size(dim);
  const Tensor part = call.tensor("src");
  copy_into(out, call.tensor("self"));
  if (!call["index"].is_none()) {
    const Long position = checked_index(call["index"].as_int(), size, Negatives::count_from_end);
    return copy_into(part_along(out, dim, position, 1), with_unit_dims(part, dim, 1));
  }
  const Long start = call["start"].as_int();
  const Long first = std::clamp<Long>(start < 0 ? start + size : start, 0, size);
  copy_into(part_along(out, dim, first, part.size(dim), call["step"].as_int()), part);
}

/// The storage grows if it must, by zeros, for all the tensors that share it.
inline void resize_in_place(KernelCall& call) {
  const Tensor self = call.tensor("self");
  const Ints shape = as_ints(call.result_type().shape);
  const Ints strides = as_ints(call.result_type().strides);
  const std::optional<std::size_t> needed = bytes_spanned(self.dtype(), shape, strides, self.offset());
  if (!needed) throw std::bad_alloc();
  Buffer& buffer = *TensorAccess::buffer(self);
  if (const std::size_t held = buffer.bytes().size(); held < *needed) {
    buffer.reallocate(*needed);
    std::ranges::fill(buffer.writable_bytes().subspan(held), std::byte{0});
  }
  TensorAccess::become(self, restrided(self, shape, strides));
  call.set_result(0, self);
}

inline void add_copies(Backend& backend) {
  backend.add(ops(aten::clone, aten::to_copy), [](KernelCall& call) { copy_into(call.result(), call.tensor("self")); });
  backend.add(aten::copy, [](KernelCall& call) { copy_into(call.result(), call.tensor("src")); });
  backend.add(aten::copy_, [](KernelCall& call) {
    write_into(call.tensor("self"), call.tensor("src"));
    call.set_result(0, call.tensor("self"));
  });
  // No tensor of the interpreter is lazy.
  backend.add(ops(aten::resolve_conj, aten::resolve_neg),
              [](KernelCall& call) { call.set_result(0, call.tensor("self")); });
  backend.add(aten::cat, concatenate_parts);
  backend.add(aten::constant_pad_nd, pad_with_constant);
  backend.add(ops(aten::slice_scatter, aten::select_scatter), overwrite_slice);
  backend.add(aten::resize_, resize_in_place);
}

} // namespace graft::detail::kernels
