// The ops that read elements at positions which they are given or work out, and those that find positions.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <graft/aten/embeddings.hpp>
#include <graft/aten/joins.hpp>
#include <graft/aten/padding.hpp>
#include <graft/aten/rearrangements.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/kernels/picks.hpp>
#include <vector>

namespace graft::detail::kernels {

inline void gather_elements(KernelCall& call) {
  const Tensor self = call.tensor("self");
  read_picks(call.result(), self, element_picks(self, call["dim"].as_dim(), call.tensor("index")));
}

/// Serves `embedding` too, whose indices have any rank.
inline void gather_slices(KernelCall& call) {
  const Tensor source = call.tensor(0);
  const std::size_t dim = call["dim"].as_dim();
  const Tensor index = call.tensor(call["dim"].is_none() ? "indices" : "index");
  const Tensor offsets = offsets_along(source, dim, index, Negatives::refused);
  if (source.rank() == 0) return copy_into(call.result(), source);
  const Ints shape = call["dim"].is_none() ? index.shape() : Ints{index.numel()};
  read_picks(call.result(), source, slice_picks(source, {call["dim"].as_int()}, dim, shape, offsets));
}

inline void gather_advanced(KernelCall& call) {
  const Tensor self = call.tensor("self");
  const Picks picks = advanced_picks(self, call);
  const bool is_declared = same_shape(call.result_type().shape, as_shape(picks.shape));
  read_picks(is_declared ? call.result() : call.result(0, picks.shape), self, picks);
}

/// A view with negative strides.
inline void gather_flipped(KernelCall& call) {
  const Tensor self = call.tensor("self");
  Ints strides = self.strides();
  Long last = 0;
  const Span<const Arg> dims = call["dims"].items();
  for (const Arg& dim : dims) {
    if (self.numel() <= 1) break;
    last += (self.size(dim.as_dim()) - 1) * strides[dim.as_dim()];
    strides[dim.as_dim()] *= -1;
  }
  read_picks(call.result(), self, {self.shape(), strides, number_tensor(last)});
}

/// The position within a dim of that size which stands for one outside.
using BorderRule = Long (*)(Long position, Long size);

inline Long mirrored_position(Long position, Long size) {
  return position < size ? std::abs(position) : 2 * (size - 1) - position;
}
inline Long nearest_position(Long position, Long size) { return std::clamp<Long>(position, 0, size - 1); }

template <BorderRule Inside>
void gather_with_border(KernelCall& call) {
  constexpr Long farthest = Long{1} << 60;
  const Tensor self = call.tensor("self");
  const Tensor& out = call.result();
  if (out.numel() == 0) return;
  const Ints widths = call["padding"].as_ints();
  Picks picks{out.shape(), self.strides(), {}};
  for (std::size_t pair = 0; pair < widths.size() / 2; ++pair) {
    const std::size_t dim = self.rank() - 1 - pair;
    const Long before = std::clamp(widths[2 * pair], -farthest, farthest);
    const Tensor index = Tensor::empty(Dtype::i64, {out.size(dim)});
    std::generate_n(index.writable_data<Long>(), index.numel(),
                    [&, position = -before]() mutable { return Inside(position++, self.size(dim)); });
    picks.offsets =
        summed_offsets(picks.offsets, offsets_along(self, dim, with_unit_dims(index, 1, pair), Negatives::refused));
    picks.strides[dim] = 0;
  }
  read_picks(out, self, picks);
}

inline void find_nonzero(KernelCall& call) {
  const Tensor self = call.tensor("self");
  const Tensor places = offsets_where(self, contiguous_strides(self.shape()));
  const Long count = places.numel();
  const Tensor out = Tensor::empty(Dtype::i64, {count, std::ssize(self.shape())}, {1, count});
  Long* const rest = places.writable_data<Long>();
  for (std::size_t dim = self.rank(); dim-- > 0;) {
    Long* const column = out.writable_data<Long>() + static_cast<Long>(dim) * count;
    const Long size = self.size(dim);
    for (Long i = 0; i < count; ++i) {
      column[i] = rest[i] % size;
      rest[i] /= size;
    }
  }
  call.set_result(0, out);
}

inline void repeat_positions(KernelCall& call) {
  const std::vector<Long> counts = elements<Long>(call.tensor("repeats"));
  Long total = 0;
  for (const Long count : counts) {
    if (count < 0) call.fail("it cannot repeat ", count, " times");
    total = saturating_add(total, count);
  }
  const Arg& promised = call["output_size"];
  if (!promised.is_none() && promised.as_int() != total) {
    call.fail("the repeats add up to ", total, ", but `output_size` is ", promised.as_int());
  }
  const Tensor out = Tensor::empty(Dtype::i64, {total});
  Long* next = out.writable_data<Long>();
  for (Long position = 0; const Long count : counts) next = std::fill_n(next, count, position++);
  call.set_result(0, out);
}

inline void add_indexing(Backend& backend) {
  backend.add(aten::gather, gather_elements);
  backend.add(ops(aten::index_select, aten::embedding), gather_slices);
  backend.add(aten::index, gather_advanced);
  backend.add(aten::flip, gather_flipped);
  backend.add(ops(aten::reflection_pad1d, aten::reflection_pad2d, aten::reflection_pad3d),
              gather_with_border<mirrored_position>);
  backend.add(ops(aten::replication_pad2d, aten::replication_pad3d), gather_with_border<nearest_position>);
  backend.add(aten::nonzero, find_nonzero);
  backend.add(aten::repeat_interleave, repeat_positions);
}

} // namespace graft::detail::kernels
