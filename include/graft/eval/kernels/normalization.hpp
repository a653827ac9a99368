// Layer, group and batch normalisation.
#pragma once

#include <cmath>
#include <graft/aten/normalization.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/kernels/packed_rows.hpp>

namespace graft::detail::kernels {

struct RowMoments {
  double mean;
  /// Without correction.
  double variance;

  double inverse_deviation(double eps) const { return 1 / std::sqrt(variance + eps); }
};

template <std::floating_point T>
RowMoments row_moments(Span<const T> row) {
  const auto count = static_cast<double>(row.size());
  const double mean = accurate_sum(row_array(row)) / count;
  return {row.empty() ? 0 : mean, accurate_sum((row_array(row) - static_cast<T>(mean)).square()) / count};
}

/// A weight or a bias, packed; `count` times `neutral` if there is none.
template <std::floating_point T>
Tensor affine_parameter(const Tensor& given, Long count, T neutral) {
  if (given) return dense(given, dtype_of<T>);
  Tensor made = Tensor::empty(dtype_of<T>, {count});
  row_array(made.writable_data<T>(), count).setConstant(neutral);
  return made;
}

/// Sets the three results of a layer or group norm. `apply(row, x, mean, inverse_deviation, out)` fills one row.
template <std::floating_point T>
void normalize_rows(KernelCall& call, const Tensor& input, Long length, auto apply) {
  const Tensor out = Tensor::empty(dtype_of<T>, input.shape());
  const Tensor means = Tensor::empty(dtype_of<T>, as_ints(call.result_type(1).shape));
  const Tensor scales = Tensor::empty(dtype_of<T>, means.shape());
  const double eps = call["eps"].as_double();
  parallel_for(means.numel(), length, [&](Long begin, Long end) {
    for (Long row = begin; row < end; ++row) {
      const Span<const T> x(input.data<T>() + row * length, std::size_t(length));
      const RowMoments moments = row_moments(x);
      const T mean = means.writable_data<T>()[row] = static_cast<T>(moments.mean);
      const T scale = scales.writable_data<T>()[row] = static_cast<T>(moments.inverse_deviation(eps));
      apply(row, row_array(x), mean, scale, row_array(out.writable_data<T>() + row * length, length));
    }
  });
  call.set_result(0, out);
  call.set_result(1, means);
  call.set_result(2, scales);
}

template <std::floating_point T>
void layer_norm_in(KernelCall& call) {
  const Long length = product(call["normalized_shape"].as_ints());
  const Tensor weight = affine_parameter<T>(call.tensor("weight"), length, 1);
  const Tensor bias = affine_parameter<T>(call.tensor("bias"), length, 0);
  const auto weights = row_array<T>({weight.data<T>(), std::size_t(length)});
  const auto biases = row_array<T>({bias.data<T>(), std::size_t(length)});
  normalize_rows<T>(
      call, dense(call.tensor("input"), dtype_of<T>), length,
      [&](Long, const auto& x, T mean, T scale, auto out) { out = (x - mean) * scale * weights + biases; });
}

template <std::floating_point T>
void group_norm_in(KernelCall& call) {
  const Tensor input = dense(call.tensor("input"), dtype_of<T>);
  const Long groups = call["group"].as_int();
  const Long members = input.size(1) / groups;
  const Long area = call["HxW"].as_int();
  const Tensor weight = affine_parameter<T>(call.tensor("weight"), input.size(1), 1);
  const Tensor bias = affine_parameter<T>(call.tensor("bias"), input.size(1), 0);
  normalize_rows<T>(
      call, input, saturating_mul(members, area), [&](Long row, const auto& x, T mean, T scale, auto out) {
        for (Long member = 0; member < members; ++member) {
          const Long channel = row % groups * members + member;
          out.segment(member * area, area) =
              (x.segment(member * area, area) - mean) * (scale * weight.data<T>()[channel]) + bias.data<T>()[channel];
        }
      });
}

/// Sets the first result to `(input - mean) * scale * weight + bias`, with one of each for a channel.
template <std::floating_point T>
void normalize_channels(KernelCall& call, const Tensor& mean, const Tensor& scale) {
  const Tensor input = call.tensor("input");
  const Long channels = input.size(1);
  const Tensor weight = affine_parameter<T>(call.tensor("weight"), channels, 1);
  const Tensor bias = affine_parameter<T>(call.tensor("bias"), channels, 0);
  const auto each = [&](const Tensor& of) { return row_array<T>({of.data<T>(), std::size_t(channels)}); };
  const auto means = each(mean);
  const auto biases = each(bias);
  const Eigen::Array<T, Eigen::Dynamic, 1> factors = each(scale) * each(weight);

  const bool channels_last = input.strides()[1] == 1;
  const Ints dims = channels_last ? Ints{1} : aten::detail::dims_between(2, input.rank());
  const PackedRows<T> rows(input, dims);
  const PackedRows<T> results(input.shape(), dims);
  const auto normalize = [&](Long row) {
    const auto x = row_array(rows[row]);
    auto out = row_array(results.writable(row), rows.length);
    const Long channel = row % channels;
    if (channels_last) out = (x - means) * factors + biases;
    else out = (x - means[channel]) * factors[channel] + biases[channel];
  };
  if (input.numel() > 0) rows.for_each(1, normalize);
  call.set_result(0, results.tensor);
}

template <std::floating_point T>
void batch_norm_in(KernelCall& call) {
  const bool training = call["training"].as_bool();
  const double eps = call["eps"].as_double();
  const Tensor input = call.tensor("input");
  const Tensor running_mean = copy_of(affine_parameter<T>(call.tensor("running_mean"), input.size(1), 0));
  const Tensor running_var = copy_of(affine_parameter<T>(call.tensor("running_var"), input.size(1), 1));
  const Tensor mean = training ? Tensor::empty(dtype_of<T>, running_mean.shape()) : running_mean;
  const Tensor scale = Tensor::empty(dtype_of<T>, mean.shape());
  if (training) {
    const PackedRows<T> channels(input, aten::detail::all_but_channels(input.rank()));
    const auto count = static_cast<double>(channels.length);
    const auto update = [momentum = call["momentum"].as_double()](T& running, double seen) {
      running = static_cast<T>(momentum * seen + (1 - momentum) * running);
    };
    channels.for_each(1, [&](Long channel) {
      const RowMoments moments = row_moments(channels[channel]);
      const bool is_flat = moments.variance == 0 && eps == 0;
      mean.writable_data<T>()[channel] = static_cast<T>(moments.mean);
      scale.writable_data<T>()[channel] = is_flat ? 0 : static_cast<T>(moments.inverse_deviation(eps));
      update(running_mean.writable_data<T>()[channel], moments.mean);
      update(running_var.writable_data<T>()[channel], moments.variance * count / (count - 1));
    });
  } else {
    for (Long channel = 0; channel < input.size(1); ++channel) {
      scale.writable_data<T>()[channel] = static_cast<T>(1 / std::sqrt(running_var.data<T>()[channel] + eps));
    }
  }
  normalize_channels<T>(call, mean, scale);
  call.set_result(1, training ? mean : call.result(1));
  call.set_result(2, training ? scale : call.result(2));
  if (!call.op().is(aten::native_batch_norm_legit_functional)) return;
  call.set_result(3, running_mean);
  call.set_result(4, running_var);
}

inline void add_normalization(Backend& backend) {
  backend.add(aten::native_layer_norm, [](KernelCall& call) {
    with_floats(call["input"].dtype(), [&]<class T>(T) { layer_norm_in<T>(call); });
  });
  backend.add(aten::native_group_norm, [](KernelCall& call) {
    with_floats(call["input"].dtype(), [&]<class T>(T) { group_norm_in<T>(call); });
  });
  backend.add(
      ops(aten::native_batch_norm_legit_no_training, aten::native_batch_norm_legit_no_stats,
          aten::native_batch_norm_legit_functional),
      [](KernelCall& call) { with_floats(call["input"].dtype(), [&]<class T>(T) { batch_norm_in<T>(call); }); });
}

} // namespace graft::detail::kernels
