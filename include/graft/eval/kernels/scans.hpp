// Running sums and products, sorting and searching.
#pragma once

#include <algorithm>
#include <graft/aten/scans.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/kernels/packed_rows.hpp>
#include <limits>
#include <vector>

namespace graft::detail::kernels {

inline void accumulate_along(KernelCall& call) {
  const bool multiplies = call.op().is(aten::cumprod);
  const Ints dims = dims_worked_along(call);
  with_numbers(call.result_type().dtype, [&]<class T>(T) {
    const PackedRows<T> rows(operand_in_given_dtype(call), dims);
    const PackedRows<T> out(rows.tensor.shape(), dims);
    const auto scan = [&](Long row) {
      RunningTotal<T> total(multiplies ? 1 : 0);
      for (T* next = out.writable(row); const T x : rows[row]) {
        total = multiplies ? total * static_cast<RunningTotal<T>>(x) : total + static_cast<RunningTotal<T>>(x);
        *next++ = static_cast<T>(total);
      }
    };
    if (rows.length > 0) rows.for_each(1, scan);
    call.set_result(0, out.tensor);
  });
}

template <class T>
struct RankedElement {
  T value;
  Long index;
};

/// Brings the first `count` of the order to the front. Unless it is stable, nothing is promised for equal elements;
/// but the algorithms are those that PyTorch calls, so that with the same standard library they fall alike.
template <class T>
void rank_row(const KernelCall& call, std::vector<RankedElement<T>>& row, Long count) {
  const bool stable = call["stable"].as_bool();
  const bool descending = call["descending"].as_bool() || call["largest"].as_bool();
  // With the top bit flipped, `u64` values are in the order of signed ones.
  const Long offset = call["self"].dtype() == Dtype::u64 ? std::numeric_limits<Long>::min() : 0;
  const auto key = [=](T x) {
    if constexpr (std::same_as<T, Long>) return x ^ offset;
    else return x;
  };
  const auto precedes = [=](const RankedElement<T>& a, const RankedElement<T>& b) {
    const T low = key(descending ? b.value : a.value);
    const T high = key(descending ? a.value : b.value);
    return sorts_before(low, high) || (stable && a.index < b.index && !sorts_before(high, low));
  };
  if (!call.op().is(aten::topk)) return std::sort(row.begin(), row.end(), precedes);
  if (count <= std::ssize(row) / 64) return std::partial_sort(row.begin(), row.begin() + count, row.end(), precedes);
  std::nth_element(row.begin(), row.begin() + count - 1, row.end(), precedes);
  if (call["sorted"].as_bool()) std::sort(row.begin(), row.begin() + count - 1, precedes);
}

inline void rank_along(KernelCall& call) {
  const Ints dims = dims_worked_along(call);
  const Ints shape = as_ints(call.result_type().shape);
  with_reals(call["self"].dtype(), [&]<class T>(T) {
    const PackedRows<T> rows(call.tensor("self"), dims);
    const PackedRows<T> values(shape, dims);
    const PackedRows<Long> indices(shape, dims);
    const auto rank = [&](Long row) {
      std::vector<RankedElement<T>> ranked;
      ranked.reserve(rows[row].size());
      for (const T x : rows[row]) ranked.push_back({x, std::ssize(ranked)});
      rank_row(call, ranked, values.length);
      for (Long i = 0; i < values.length; ++i) {
        values.writable(row)[i] = ranked[std::size_t(i)].value;
        indices.writable(row)[i] = ranked[std::size_t(i)].index;
      }
    };
    if (values.length > 0) rows.for_each(16, rank);
    call.set_result(0, values.tensor);
    call.set_result(1, indices.tensor);
  });
}

/// How many elements of a sorted row lie below `x`, or with `right` not above it. `order` sorts the row, or is null.
template <class T>
Long insertion_place(Span<const T> row, const Long* order, T x, bool right) {
  Long low = 0;
  for (Long high = std::ssize(row); low < high;) {
    const Long middle = low + (high - low) / 2;
    const T bound = row[std::size_t(order != nullptr ? checked_index(order[middle], std::ssize(row)) : middle)];
    if (right ? bound > x : bound >= x) high = middle;
    else low = middle + 1;
  }
  return low;
}

inline void search_sorted_rows(KernelCall& call) {
  const Tensor sequence = call.tensor(call.op().is(aten::bucketize) ? "boundaries" : "sorted_sequence");
  const Tensor self = call.tensor("self");
  const Tensor sorter = dense(call.tensor("sorter"), Dtype::i64);
  const bool right = call["right"].as_bool() || call["side"].as_string() == "right";
  const bool self_decides = self.rank() > 0 || category(self.dtype()) > category(sequence.dtype());
  const Dtype common =
      self_decides ? promote_types(self.dtype(), sequence.dtype()).value_or(Dtype::f64) : sequence.dtype();
  with_reals(common, [&]<class T>(T) {
    const PackedRows<T> rows(within_long(dense(sequence, common)), {Long(sequence.rank()) - 1});
    const Tensor sought = dense(within_long(dense(self, common)), dtype_of<T>);
    const Tensor places = Tensor::empty(Dtype::i64, self.shape());
    Long* const out = places.writable_data<Long>();
    parallel_for(self.numel(), 32, [&](Long begin, Long end) {
      for (Long i = begin; i < end; ++i) {
        const Long row = sequence.rank() == 1 ? 0 : i / self.size(-1);
        const Long* const order = sorter ? sorter.data<Long>() + row * rows.length : nullptr;
        out[i] = insertion_place(rows[row], order, sought.data<T>()[i], right);
      }
    });
    call.set_result(0, places);
  });
}

inline void add_scans(Backend& backend) {
  backend.add(ops(aten::cumsum, aten::cumprod), accumulate_along);
  backend.add(ops(aten::sort, aten::sort_stable, aten::topk), rank_along);
  backend.add(ops(aten::searchsorted, aten::bucketize), search_sorted_rows);
}

} // namespace graft::detail::kernels
