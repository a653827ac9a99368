// Sums, means and maxima of bags of rows of an embedding table.
#pragma once

#include <algorithm>
#include <graft/aten/embeddings.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/elements.hpp>
#include <graft/eval/kernels/parts.hpp>
#include <graft/eval/run/parallel.hpp>
#include <vector>

namespace graft::detail::kernels {

using aten::detail::BagMode;

/// Where each bag starts among the indices, and where the last one ends.
inline std::vector<Long> bag_bounds(const KernelCall& call) {
  const Long count = call.tensor("indices").numel();
  std::vector<Long> bounds = elements<Long>(call.tensor("offsets"));
  if (!bounds.empty() && bounds.front() != 0) call.fail("the offsets must start at 0");
  if (!call["include_last_offset"].as_bool()) bounds.push_back(count);
  if (bounds.empty() || !std::ranges::is_sorted(bounds) || bounds.back() > count) {
    call.fail("the offsets must ascend within the ", count, " indices");
  }
  return bounds;
}

template <class T>
struct BagTable {
  /// In the dtype that it is given in, since only a few of its rows are read.
  Tensor table;
  std::vector<Long> indices;
  /// Empty if all are 1.
  std::vector<T> weights;
  BagMode mode;
  Long padding;

  /// Combines the rows of some indices into `out`, which holds zeros, and counts them. Each maximum's index goes to
  /// `winners`.
  Long combine(Long begin, Long end, Span<T> out, Long* winners) const {
    std::vector<T> row(out.size());
    const Long row_bytes = table.strides()[0] * static_cast<Long>(byte_size(table.dtype()));
    Long count = 0;
    for (auto at = static_cast<std::size_t>(begin); at < static_cast<std::size_t>(end); ++at) {
      const Long index = checked_index(indices[at], table.size(0));
      if (index == padding) continue;
      if (!row.empty())
        load(table.dtype(), table.bytes() + index * row_bytes, table.strides()[1], table.size(1), row.data());
      const T weight = weights.empty() ? 1 : weights[at];
      for (std::size_t i = 0; i < out.size(); ++i) {
        if (mode != BagMode::max) {
          out[i] += weight * row[i];
        } else if (count == 0 || row[i] > out[i]) {
          out[i] = row[i];
          winners[i] = index;
        }
      }
      ++count;
    }
    if (mode == BagMode::mean && count > 0) {
      for (T& sum : out) sum /= static_cast<T>(count);
    }
    return count;
  }
};

/// The bag of each index, unless it is declared to be empty.
inline Tensor bag_of_each_index(const KernelCall& call, const std::vector<Long>& bounds) {
  const Long count = call.result_type(1).shape[0].constant().value_or(0);
  Tensor bags = Tensor::zeros(Dtype::i64, {count});
  Long* const first = bags.writable_data<Long>();
  for (std::size_t bag = 0; count > 0 && bag < bounds.size(); ++bag) {
    const Long end = bag + 1 < bounds.size() ? bounds[bag + 1] : count;
    std::fill(first + bounds[bag], first + end, static_cast<Long>(bag));
  }
  return bags;
}

inline void combine_bags(KernelCall& call) {
  if (call.tensor("indices").rank() != 1) call.fail("it is not implemented for a matrix of indices");
  const Tensor table = call.tensor("weight");
  const BagMode mode{call["mode"].as_int()};
  const std::vector<Long> bounds = bag_bounds(call);
  // PyTorch's kernels pass over such indices in a plain sum, and disagree on them in every other mode.
  if (bounds.back() != call.tensor("indices").numel() && (mode != BagMode::sum || call["padding_idx"].as_int() >= 0))
    call.fail("the last offset must be the number of indices");
  const Long bags = std::ssize(bounds) - 1;
  const Long width = table.size(1);
  const Tensor out = Tensor::zeros(compute_dtype(table.dtype()), {bags, width});
  const Tensor counts = Tensor::zeros(Dtype::i64, {bags});
  const Tensor winners = Tensor::zeros(Dtype::i64, {bags, mode == BagMode::max ? width : 0});
  with_floats(table.dtype(), [&]<class T>(T) {
    const Tensor weights = call.tensor("per_sample_weights");
    const BagTable<T> rows{table, elements<Long>(call.tensor("indices")),
                           weights ? elements<T>(weights) : std::vector<T>(), mode, call["padding_idx"].as_int()};
    parallel_for(bags, saturating_mul(width, bounds.back() / std::max<Long>(bags, 1)), [&](Long begin, Long end) {
      for (Long bag = begin; bag < end; ++bag) {
        const Long* const bound = bounds.data() + bag;
        const Span<T> result(out.writable_data<T>() + bag * width, static_cast<std::size_t>(width));
        const Long count =
            rows.combine(bound[0], bound[1], result, winners.writable_data<Long>() + bag * winners.size(1));
        // PyTorch leaves the sizes of sums at 0.
        if (mode != BagMode::sum) counts.writable_data<Long>()[bag] = count;
      }
    });
  });
  call.set_result(0, out);
  call.set_result(1, bag_of_each_index(call, bounds));
  call.set_result(2, counts);
  call.set_result(3, mode == BagMode::max ? winners : counts);
}

inline void add_embeddings(Backend& backend) { backend.add(aten::embedding_bag_kernel, combine_bags); }

} // namespace graft::detail::kernels
