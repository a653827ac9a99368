// Maxima and averages over fixed and adaptive windows, and their gradients.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <graft/aten/pooling.hpp>
#include <graft/eval/kernels/patches.hpp>
#include <graft/eval/kernels/products.hpp>
#include <limits>
#include <vector>

namespace graft::detail::kernels {

/// The windows of a pooling op, which are the same in every plane.
class PoolingWindows {
public:
  /// The elements of a window along one dim, as offsets in the plane.
  struct Extent {
    Long begin = 0;
    Long end = 1;
    Long step = 1;
    /// What an average is divided by.
    Long divisor = 1;
  };

  struct Box {
    Extent depth;
    Extent height;
    Extent width;

    Long first() const { return depth.begin + height.begin + width.begin; }
    Long divisor() const { return saturating_mul(saturating_mul(depth.divisor, height.divisor), width.divisor); }
    [[gnu::always_inline]] void for_each(auto&& visit) const {
      for (Long z = depth.begin; z < depth.end; z += depth.step) {
        for (Long y = z + height.begin; y < z + height.end; y += height.step) {
          for (Long x = y + width.begin; x < y + width.end; x += width.step) visit(x);
        }
      }
    }
  };

  /// The tensors give only their shapes.
  PoolingWindows(const KernelCall& call, const Tensor& input, const Tensor& output) {
    if (output.numel() == 0) return;
    const bool adaptive = call["kernel_size"].is_none();
    const std::size_t listed = call[adaptive ? "output_size" : "kernel_size"].items().size();
    // The gradient of an adaptive average has neither list.
    const std::size_t count = listed > 0 ? listed : 2;
    for (std::size_t back = 0; back < count; ++back) {
      const Slide slide{input.size(input.rank() - 1 - back), output.size(output.rank() - 1 - back)};
      std::vector<Extent>& extents = extents_[extents_.size() - 1 - back];
      extents = adaptive ? adaptive_extents(slide) : fixed_extents(call, slide, count - 1 - back);
      for (Extent& extent : extents) extent = in_plane(extent, slide.size);
      area_ *= slide.size;
      positions_ *= slide.count;
    }
    planes_ = output.numel() / positions_;
  }

  /// Calls `visit(box, start of its plane in the input, index in the output)`. Each plane stays on one thread.
  void for_each(auto visit) const {
    parallel_for(planes_, 4 * std::max(area_, positions_), [&](Long begin, Long end) {
      for (Long plane = begin, index = begin * positions_; plane < end; ++plane) {
        for (const Extent& depth : extents_[0]) {
          for (const Extent& height : extents_[1]) {
            for (const Extent& width : extents_[2]) visit(Box{depth, height, width}, plane * area_, index++);
          }
        }
      }
    });
  }

  Long area() const { return area_; }

private:
  static std::vector<Extent> adaptive_extents(const Slide& slide) {
    if (saturating_mul(slide.size, slide.count) == std::numeric_limits<Long>::max()) refuse("it is too large");
    std::vector<Extent> extents;
    for (Long position = 0; position < slide.count; ++position) {
      const Long begin = position * slide.size / slide.count;
      const Long end = steps_to_cover((position + 1) * slide.size, slide.count);
      extents.push_back({begin, end, 1, end - begin});
    }
    return extents;
  }

  static std::vector<Extent> fixed_extents(const KernelCall& call, Slide slide, std::size_t dim) {
    const auto option = [&](const char* name, Long absent) {
      return call[name].items().empty() ? absent : call[name].items()[dim].as_int();
    };
    slide.kernel = option("kernel_size", 1);
    slide.stride = option("stride", slide.kernel);
    slide.dilation = option("dilation", 1);
    slide.padding = option("padding", 0);
    slide.check();
    std::vector<Extent> extents;
    for (Long position = 0; position < slide.count; ++position) {
      const Long start = slide.index(position, 0);
      const Long stop = slide.index(position, slide.kernel - 1) + 1;
      const Long begin = start + steps_to_cover(-start, slide.dilation) * slide.dilation;
      const Long end = std::min(stop, slide.size);
      const Long padded = std::min(stop, slide.size + slide.padding) - start;
      extents.push_back({begin, end, slide.dilation, call["count_include_pad"].as_bool() ? padded : end - begin});
    }
    return extents;
  }

  /// From indices along the dim outside those that `area_` covers so far.
  Extent in_plane(const Extent& extent, Long size) const {
    const auto scaled = [&](Long index) { return std::clamp<Long>(index, 0, size) * area_; };
    return {scaled(extent.begin), scaled(extent.end), scaled(extent.step), extent.divisor};
  }

  std::array<std::vector<Extent>, 3> extents_{{{Extent{}}, {Extent{}}, {Extent{}}}};
  Long area_ = 1;
  Long positions_ = 1;
  Long planes_ = 0;
};

/// The first of equal maxima wins, and the last NaN.
template <Computable T>
void pool_maxima(KernelCall& call) {
  using Limits = std::numeric_limits<T>;
  const Tensor input = dense(call.tensor("self"), dtype_of<T>);
  const Tensor output = workspace_for<T>(call);
  const Tensor indices = call.result_count() > 1 ? workspace_for<Long>(call, 1) : Tensor();
  const T* const in = input.data<T>();
  T* const out = output.writable_data<T>();
  Long* const places = indices ? indices.writable_data<Long>() : nullptr;
  PoolingWindows(call, input, output).for_each([=](const PoolingWindows::Box& box, Long plane, Long index) {
    T best = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    Long place = box.first();
    bool has_nan = false;
    box.for_each([&](Long at) {
      const T x = in[plane + at];
      // Arithmetic, since a branch here cannot be predicted.
      place += (at - place) * Long{x > best};
      best = std::max(best, x);
      has_nan |= std::isnan(x);
    });
    if (has_nan) {
      box.for_each([&](Long at) { place = std::isnan(in[plane + at]) ? at : place; });
      best = in[plane + place];
    }
    out[index] = best;
    if (places != nullptr) places[index] = place;
  });
  call.set_result(0, output);
  if (indices) call.set_result(1, indices);
}

/// Integers are summed as such, and floats as `double`.
template <Computable T>
using PoolingSum = std::conditional_t<std::integral<T>, Long, double>;

/// `given` is `divisor_override`, or 0.
template <Computable T>
T pooling_quotient(PoolingSum<T> sum, const PoolingWindows::Box& box, Long given) {
  const Long divisor = given != 0 ? given : std::max<Long>(box.divisor(), 1);
  if (divisor == -1) return static_cast<T>(wrapping_product(sum, PoolingSum<T>{-1}));
  return static_cast<T>(sum / static_cast<PoolingSum<T>>(divisor));
}

template <Computable T>
void pool_averages(KernelCall& call) {
  const Tensor input = dense(call.tensor("self"), dtype_of<T>);
  const Tensor output = workspace_for<T>(call);
  const T* const in = input.data<T>();
  T* const out = output.writable_data<T>();
  const Long divisor = call["divisor_override"].as_int();
  PoolingWindows(call, input, output).for_each([=](const PoolingWindows::Box& box, Long plane, Long index) {
    PoolingSum<T> sum = 0;
    box.for_each([&](Long at) { sum = wrapping_sum<PoolingSum<T>>(sum, in[plane + at]); });
    out[index] = pooling_quotient<T>(sum, box, divisor);
  });
  call.set_result(0, output);
}

/// Hands each gradient to the element that `indices` names, or else shares it out over its window.
template <Computable T>
void pool_backward(KernelCall& call) {
  const Tensor gradient = dense(call.tensor("grad_output"), dtype_of<T>);
  const Tensor indices = dense(call.tensor("indices"), Dtype::i64);
  const Tensor output = Tensor::zeros(dtype_of<T>, call.tensor("self").shape());
  call.set_result(0, output);
  if (output.numel() == 0) return;
  const T* const in = gradient.data<T>();
  T* const out = output.writable_data<T>();
  const Long divisor = call["divisor_override"].as_int();
  const PoolingWindows windows(call, output, gradient);
  windows.for_each([&](const PoolingWindows::Box& box, Long plane, Long index) {
    const T share = indices ? in[index] : pooling_quotient<T>(in[index], box, divisor);
    const auto receive = [&](Long at) { out[plane + at] = wrapping_sum(out[plane + at], share); };
    if (indices) receive(checked_index(indices.data<Long>()[index], windows.area()));
    else box.for_each(receive);
  });
}

inline void add_pooling(Backend& backend) {
  backend.add(ops(aten::max_pool1d, aten::max_pool2d, aten::max_pool3d, aten::max_pool2d_with_indices,
                  aten::max_pool3d_with_indices, aten::adaptive_max_pool1d, aten::adaptive_max_pool2d,
                  aten::adaptive_max_pool3d),
              [](KernelCall& call) { with_reals(call["self"].dtype(), [&]<class T>(T) { pool_maxima<T>(call); }); });
  backend.add(ops(aten::avg_pool1d, aten::avg_pool2d, aten::avg_pool3d, aten::adaptive_avg_pool1d,
                  aten::adaptive_avg_pool2d_kernel, aten::adaptive_avg_pool3d_kernel),
              [](KernelCall& call) { with_reals(call["self"].dtype(), [&]<class T>(T) { pool_averages<T>(call); }); });
  backend.add(
      ops(aten::max_pool2d_with_indices_backward, aten::avg_pool2d_backward, aten::adaptive_avg_pool2d_backward),
      [](KernelCall& call) { with_reals(call["self"].dtype(), [&]<class T>(T) { pool_backward<T>(call); }); });
}

} // namespace graft::detail::kernels
