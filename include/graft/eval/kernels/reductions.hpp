// Sums, products, extremes and variances along dims.
#pragma once

#include <algorithm>

#include <cmath>
#include <complex>
#include <graft/aten/reductions.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/kernels/packed_rows.hpp>
#include <span>
#include <vector>

namespace graft::detail::kernels {

/// Sets the result to `summary(row)` of each row.
template <Element Out, class T>
void summarise_rows(KernelCall& call, const PackedRows<T>& rows, auto summary) {
  const Tensor result = Tensor::empty(dtype_of<Out>, as_ints(call.result_type().shape));
  Out* const out = result.writable_data<Out>();
  rows.for_each(1, [&](Long row) { out[row] = static_cast<Out>(summary(rows[row])); });
  call.set_result(0, result);
}

/// Cuts a long row, at places that do not depend on the number of threads.
template <Computable T>
RunningTotal<T> row_total(Span<const T> row) {
  constexpr std::size_t longest = 1 << 15;
  RunningTotal<T> total{};
  if (row.size() > longest) {
    std::vector<RunningTotal<T>> parts((row.size() + longest - 1) / longest);
    parallel_for(std::ssize(parts), longest / 4, [&](Long begin, Long end) {
      for (auto part = std::size_t(begin); part < std::size_t(end); ++part) {
        parts[part] = row_total(row.subspan(part * longest, std::min(longest, row.size() - part * longest)));
      }
    });
    for (const RunningTotal<T> part : parts) total += part;
  } else if constexpr (std::floating_point<T>) {
    total = accurate_sum(row_array(row));
  } else {
    for (const T term : row) total += static_cast<RunningTotal<T>>(term);
  }
  return total;
}

/// Adds along neighbouring dims that are not the last, without moving them there, and divides by `divisor`.
template <std::floating_point T>
void sum_columns(KernelCall& call, const Tensor& self, const Ints& dims, double divisor) {
  constexpr Long widest = 512;
  constexpr Long stretch = 32;
  const Span<const Long> shape = self.shape();
  const Long height = product(shape.subspan(std::size_t(dims[0]), dims.size()));
  const Long width = product(shape.subspan(std::size_t(dims[0]) + dims.size()));
  const Long bands = (width + widest - 1) / widest;
  const Tensor source = dense(self, dtype_of<T>);
  const Tensor result = Tensor::empty(dtype_of<T>, as_ints(call.result_type().shape));
  T* const out = result.writable_data<T>();
  parallel_for(result.numel() / width * bands, height * std::min(width, widest) / 4, [&](Long begin, Long end) {
    Eigen::Array<T, Eigen::Dynamic, 1, 0, widest> partial;
    Eigen::Array<double, Eigen::Dynamic, 1, 0, widest> totals;
    for (Long band = begin; band < end; ++band) {
      const Long left = band % bands * widest;
      const Long count = std::min(widest, width - left);
      const T* const top = source.data<T>() + band / bands * height * width + left;
      totals.setZero(count);
      for (Long row = 0; row < height;) {
        partial.setZero(count);
        for (const Long stop = std::min(height, row + stretch); row < stop; ++row) {
          partial += row_array<T>({top + row * width, std::size_t(count)});
        }
        totals += partial.template cast<double>();
      }
      row_array(out + band / bands * width + left, count) = (totals / divisor).template cast<T>();
    }
  });
  call.set_result(0, result);
}

template <Computable T>
void sum_or_mean_in(KernelCall& call, bool is_mean) {
  const Tensor self = operand_in_given_dtype(call);
  const Ints dims = dims_worked_along(call);
  double divisor = 1;
  for (const Long dim : dims) divisor *= is_mean ? static_cast<double>(self.size(dim)) : 1;
  if constexpr (std::floating_point<T>) {
    const bool neighbours = !dims.empty() && dims[dims.size() - 1] - dims[0] + 1 == std::ssize(dims);
    if (neighbours && self.numel() > 0 && self.is_contiguous() &&
        product(Span<const Long>(self.shape()).subspan(std::size_t(dims[0]) + dims.size())) > 1) {
      return sum_columns<T>(call, self, dims, divisor);
    }
  }
  summarise_rows<T>(call, PackedRows<T>(self, dims), [&](Span<const T> row) {
    if constexpr (std::same_as<T, Long>) return row_total(row);
    else return row_total(row) / divisor;
  });
}

inline void sum_or_mean(KernelCall& call) {
  const bool is_mean = call.op().is(aten::mean) || call.op().is(aten::mean_dim);
  with_numbers(call.result_type().dtype, [&]<class T>(T) { sum_or_mean_in<T>(call, is_mean); });
}

inline void product_along(KernelCall& call) {
  with_numbers(call.result_type().dtype, [&]<class T>(T) {
    const PackedRows<T> rows(operand_in_given_dtype(call), dims_worked_along(call));
    summarise_rows<T>(call, rows, [](Span<const T> row) {
      RunningTotal<T> total{1};
      for (const T factor : row) total *= static_cast<RunningTotal<T>>(factor);
      return total;
    });
  });
}

inline void any_along(KernelCall& call) {
  const bool no_dims = call["dim"].is_list() && call["dim"].items().empty();
  const PackedRows<bool> rows(call.tensor("self"), no_dims ? Ints() : dims_worked_along(call));
  summarise_rows<bool>(call, rows, [](Span<const bool> row) {
    return lean::any_of(std::as_bytes(std::span(row)), [](std::byte flag) { return flag != std::byte{0}; });
  });
}

/// The place of the first NaN, or else of the first largest or smallest element.
template <class T>
std::size_t place_of_extreme(Span<const T> row, bool largest) {
  std::size_t best = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (std::isnan(row[i])) return i;
    if (largest ? row[i] > row[best] : row[i] < row[best]) best = i;
  }
  return best;
}

enum class ExtremeGives : std::uint8_t { values, indices, both };

inline Kernel extreme_along(bool largest, ExtremeGives gives) {
  return [=](KernelCall& call) {
    with_reals(call["self"].dtype(), [&]<class T>(T) {
      const PackedRows<T> rows(within_long(call.tensor("self")), dims_worked_along(call));
      if (rows.length == 0 && rows.count > 0) call.fail("no elements have no extreme");
      const Tensor values = Tensor::empty(dtype_of<T>, as_ints(call.result_type().shape));
      const Tensor indices = Tensor::empty(Dtype::i64, values.shape());
      rows.for_each(1, [&](Long row) {
        const std::size_t place = place_of_extreme(rows[row], largest);
        values.writable_data<T>()[row] = rows[row][place];
        indices.writable_data<Long>()[row] = Long(place);
      });
      call.set_result(0, gives == ExtremeGives::indices ? indices : values);
      if (gives == ExtremeGives::both) call.set_result(1, indices);
    });
  };
}

inline void variance_along(KernelCall& call) {
  const Arg& given = call["unbiased"].is_none() ? call["correction"] : call["unbiased"];
  const double correction = given.is_none() ? 1 : given.as_double();
  with_inexact(call["self"].dtype(), [&]<class T>(T) {
    summarise_rows<double>(call, PackedRows<T>(call.tensor("self"), dims_worked_along(call)), [&](auto row) {
      const auto count = static_cast<double>(row.size());
      // Relative to the first element, so that equal ones neither overflow nor leave an error of rounding.
      const RunningTotal<T> origin = row.empty() ? T{} : row[0];
      RunningTotal<T> mean{};
      for (const T x : row) mean += x - origin;
      mean /= count;
      double squares = 0;
      for (const T x : row) squares += std::norm(x - origin - mean);
      return squares / std::max(0.0, count - correction);
    });
  });
}

inline void add_reductions(Backend& backend) {
  backend.add(ops(aten::sum, aten::sum_dim, aten::mean, aten::mean_dim), sum_or_mean);
  backend.add(ops(aten::prod, aten::prod_dim), product_along);
  backend.add(ops(aten::any, aten::any_dim, aten::any_dims), any_along);
  backend.add(aten::amax, extreme_along(true, ExtremeGives::values));
  backend.add(aten::amin, extreme_along(false, ExtremeGives::values));
  backend.add(aten::argmax, extreme_along(true, ExtremeGives::indices));
  backend.add(aten::argmin, extreme_along(false, ExtremeGives::indices));
  backend.add(aten::max_dim, extreme_along(true, ExtremeGives::both));
  backend.add(aten::min_dim, extreme_along(false, ExtremeGives::both));
  backend.add(ops(aten::var_dim, aten::var_correction), variance_along);
}

} // namespace graft::detail::kernels
