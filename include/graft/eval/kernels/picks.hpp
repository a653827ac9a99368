// The elements that indices pick out of a tensor: what every gather reads and every scatter writes.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <graft/aten/indexing.hpp>
#include <graft/eval/kernel.hpp>
#include <graft/eval/kernels/parts.hpp>
#include <graft/eval/loops.hpp>
#include <graft/eval/run/copy_loops.hpp>
#include <vector>

namespace graft::detail {

/// A strided view with a further offset for each element. All of them lie within the tensor that it was made for.
struct Picks {
  Ints shape;
  /// 0 for the dims that only the offsets move along.
  Ints strides;
  /// Of `Long`, counting elements. It is broadcast to the shape, so a whole row needs only one.
  Tensor offsets;

  /// With the strides of `other`, the view and the offsets, in this order.
  Runs beside(const Tensor& other) const {
    return {shape, std::array{broadcast_strides(other, shape), strides, broadcast_strides(offsets, shape)},
            Runs::Order::logical};
  }
};

/// Where the positions that `index` holds lie along a dim of `tensor`. A dim that `index` is expanded along shrinks.
inline Tensor offsets_along(const Tensor& tensor, std::size_t dim, const Tensor& index, Negatives negatives) {
  Ints shape = index.shape();
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (index.strides()[i] == 0 && shape[i] > 1) shape[i] = 1;
  }
  Tensor offsets = copy_of(restrided(index, shape, index.strides()), Dtype::i64);
  const Long size = tensor.size(dim);
  const Long stride = tensor.numel() > 1 ? tensor.strides()[dim] : 0;
  for (Long& item : Span(offsets.writable_data<Long>(), static_cast<std::size_t>(offsets.numel()))) {
    item = checked_index(item, size, negatives) * stride;
  }
  return offsets;
}

/// A vector with the offset, under `strides`, of each element of `mask` that is not zero.
inline Tensor offsets_where(const Tensor& mask, const Ints& strides) {
  const Tensor flags = dense(mask, Dtype::boolean);
  const std::byte* flag = flags.bytes();
  std::vector<Long> found;
  Runs(mask.shape(), {&strides, 1}, Runs::Order::logical).visit([&](const Ints& at, const Ints& steps, Long count) {
    for (Long i = 0; i < count; ++i) {
      if (*flag++ != std::byte{0}) found.push_back(at[0] + i * steps[0]);
    }
  });
  return *Tensor::of<Long>({std::ssize(found)}, found);
}

inline Ints broadcast_index_shapes(const Ints& a, const Ints& b) {
  const std::optional<Shape> shape = broadcast_shapes(as_shape(a), as_shape(b));
  if (!shape) refuse("indices of the shapes ", to_string(as_shape(a)), " and ", to_string(as_shape(b)), " do not fit");
  return as_ints(*shape);
}

/// The broadcast sum. `a` may be undefined.
inline Tensor summed_offsets(const Tensor& a, const Tensor& b) {
  if (!a) return b;
  Tensor sum = Tensor::empty(Dtype::i64, broadcast_index_shapes(a.shape(), b.shape()));
  map_elements<Long>(sum, [](Long x, Long y) { return x + y; }, a, b);
  return sum;
}

/// One element for each of `index`, which gives its position along `dim`. A scalar counts as a vector.
inline Picks element_picks(const Tensor& tensor, std::size_t dim, const Tensor& index) {
  Picks picks{index.shape(), Ints(index.rank(), 0), offsets_along(tensor, dim, index, Negatives::refused)};
  for (std::size_t i = 0; i < std::min(index.rank(), tensor.rank()); ++i) {
    if (i != dim) picks.strides[i] = tensor.strides()[i];
  }
  return picks;
}

/// Whole slices: the dims `indexed` go, and those of `shape`, which `offsets` is broadcast to, come in at `position`.
inline Picks slice_picks(const Tensor& tensor, const Ints& indexed, std::size_t position, const Ints& shape,
                         const Tensor& offsets) {
  Picks picks;
  for (std::size_t dim = 0; dim < tensor.rank(); ++dim) {
    if (indexed.contains(static_cast<Long>(dim))) continue;
    picks.shape.push_back(tensor.shape()[dim]);
    picks.strides.push_back(tensor.strides()[dim]);
  }
  picks.offsets = with_unit_dims(offsets, offsets.rank(), picks.shape.size() - position);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    picks.shape.insert(position + i, shape[i]);
    picks.strides.insert(position + i, 0);
  }
  return picks;
}

/// `tensor[indices]`, with the argument `indices` of the call.
inline Picks advanced_picks(const Tensor& tensor, const KernelCall& call) {
  const bool is_empty = tensor.numel() == 0;
  Ints shape;
  Tensor offsets;
  std::size_t dim = 0;
  const Span<const Arg> items = call["indices"].items();
  for (const Arg& item : items) {
    const Tensor index = call.tensor(item);
    if (aten::detail::is_mask(item)) {
      Ints strides;
      for (; strides.size() < index.rank(); ++dim) strides.push_back(is_empty ? 0 : tensor.strides()[dim]);
      const Tensor found = offsets_where(index, strides);
      shape = broadcast_index_shapes(shape, found.shape());
      offsets = summed_offsets(offsets, found);
      continue;
    }
    if (index) {
      shape = broadcast_index_shapes(shape, index.shape());
      offsets = summed_offsets(offsets, offsets_along(tensor, dim, index, Negatives::count_from_end));
    }
    ++dim;
  }
  const aten::detail::IndexPlan plan = aten::detail::index_plan({call.op().parameters, call.args()});
  return slice_picks(tensor, plan.indexed, plan.position, shape, offsets);
}

enum class Transfer : bool { from_picks, to_picks };

/// Copies one run of `Picks::beside`, with elements of that many bytes.
template <Transfer Direction, std::size_t Bytes>
void transfer_run(std::byte* out, const std::byte* in, const Long* offsets, const Ints& at, const Ints& steps,
                  Long count) {
  const auto plain = [start = at[0], step = steps[0]](Long i) { return (start + i * step) * Long{Bytes}; };
  const auto picked = [start = at[1], step = steps[1], first = offsets + at[2], apart = steps[2]](Long i) {
    return (start + i * step + first[i * apart]) * Long{Bytes};
  };
  if constexpr (Direction == Transfer::from_picks) {
    if (steps[2] == 0) return copy_run(Bytes, out + plain(0), steps[0], in + picked(0), steps[1], count);
    for (Long i = 0; i < count; ++i) std::memcpy(out + plain(i), in + picked(i), Bytes);
  } else {
    if (steps[2] == 0) return copy_run(Bytes, out + picked(0), steps[1], in + plain(0), steps[0], count);
    for (Long i = 0; i < count; ++i) std::memcpy(out + picked(i), in + plain(i), Bytes);
  }
}

/// Copies between tensors of one dtype. Writing is in order, so the last value for an element stays.
template <Transfer Direction>
void transfer(const Tensor& target, const Tensor& source, const Picks& picks) {
  if (product(picks.shape) == 0) return;
  const std::size_t bytes = byte_size(target.dtype());
  const auto copy = bytes == 1   ? transfer_run<Direction, 1>
                    : bytes == 2 ? transfer_run<Direction, 2>
                    : bytes == 4 ? transfer_run<Direction, 4>
                    : bytes == 8 ? transfer_run<Direction, 8>
                                 : transfer_run<Direction, 16>;
  std::byte* const out = target.writable_bytes();
  const std::byte* const in = source.bytes();
  const Long* const offsets = picks.offsets.data<Long>();
  const auto each = [&](const Ints& at, const Ints& steps, Long count) { copy(out, in, offsets, at, steps, count); };
  if constexpr (Direction == Transfer::from_picks) picks.beside(target).visit_in_parallel(1, each);
  else picks.beside(source).visit(each);
}

/// Fills `target`, which has the shape of the picks, with those of `source`.
inline void read_picks(const Tensor& target, const Tensor& source, const Picks& picks) {
  transfer<Transfer::from_picks>(target, source, picks);
}

/// Broadcasts `source` into the picks of `target`.
inline void write_picks(const Tensor& target, const Picks& picks, const Tensor& source) {
  transfer<Transfer::to_picks>(target, in_dtype(source, target.dtype()), picks);
}

} // namespace graft::detail
