// Samples images at the points of a grid.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/aten/resampling.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/elements.hpp>
#include <graft/eval/run/parallel.hpp>
#include <vector>

namespace graft::detail::kernels {

/// A pixel that counts towards a point. -1 stands for one of the zeros around the image.
template <class T>
struct GridTap {
  Long pixel;
  T weight;
};

/// The height or the width of the image.
template <class T>
class GridAxis {
public:
  GridAxis(const KernelCall& call, int dim)
      : size_(static_cast<T>(call.tensor("input").size(dim))), last_(call.tensor("input").size(dim) - 1),
        interpolation_(static_cast<Interpolation>(call["interpolation_mode"].as_int())),
        padding_(static_cast<Padding>(call["padding_mode"].as_int())), aligned_(call["align_corners"].as_bool()) {}

  /// For a coordinate that runs from -1 to 1 across the image.
  SmallVector<GridTap<T>, 4> taps(T coordinate) const {
    const T position = aligned_ ? (coordinate + 1) * ((size_ - 1) / 2) : std::fma(coordinate + 1, size_ / 2, -half);
    if (interpolation_ == Interpolation::nearest) return {{pixel(std::nearbyint(padded(position))), 1}};
    if (interpolation_ == Interpolation::linear) {
      const T inside = padded(position);
      const T low = std::floor(inside);
      return {{pixel(low), 1 - (inside - low)}, {pixel(low + 1), inside - low}};
    }
    const T low = std::floor(position);
    const T t = position - low;
    return {{pixel(padded(low - 1)), outer_cubic(t + 1)},
            {pixel(padded(low)), inner_cubic(t)},
            {pixel(padded(low + 1)), inner_cubic(1 - t)},
            {pixel(padded(low + 2)), outer_cubic(2 - t)}};
  }

private:
  // As the op numbers them.
  enum class Interpolation { linear, nearest, cubic };
  enum class Padding { zeros, border, reflection };

  static constexpr T half = 0.5;
  /// The slope of Keys' cubic at the distance 1.
  static constexpr T slope = -0.75;

  static T inner_cubic(T distance) { return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1; }
  static T outer_cubic(T distance) { return slope * (distance - 1) * (distance - 2) * (distance - 2); }

  T reflected(T position) const {
    const T mirror = aligned_ ? 0 : -half;
    const T period = 2 * (aligned_ ? size_ - 1 : size_);
    const T phase = std::fmod(std::abs(position - mirror), period);
    return std::min(phase, period - phase) + mirror;
  }

  /// NaN goes to the first pixel, unless the padding is zeros.
  T padded(T position) const {
    if (padding_ == Padding::zeros) return position;
    return std::min(std::max(T{0}, padding_ == Padding::reflection ? reflected(position) : position), size_ - 1);
  }

  Long pixel(T whole) const { return whole >= 0 && whole < size_ ? std::min(static_cast<Long>(whole), last_) : -1; }

  T size_;
  Long last_;
  Interpolation interpolation_;
  Padding padding_;
  bool aligned_;
};

/// The taps of `count` points in turn, as many for each, with pixels counted through a contiguous plane.
template <class T>
std::vector<GridTap<T>> plane_taps(const KernelCall& call, const T* points, Long count) {
  const GridAxis<T> vertical(call, 2);
  const GridAxis<T> horizontal(call, 3);
  const Long width = call.tensor("input").size(3);
  std::vector<GridTap<T>> taps;
  for (Long point = 0; point < count; ++point) {
    const auto columns = horizontal.taps(points[2 * point]);
    for (const GridTap<T>& row : vertical.taps(points[2 * point + 1])) {
      for (const GridTap<T>& column : columns) {
        const bool outside = row.pixel < 0 || column.pixel < 0;
        taps.push_back({outside ? -1 : row.pixel * width + column.pixel, row.weight * column.weight});
      }
    }
  }
  return taps;
}

template <class T>
void sample_plane(T* out, const T* plane, const std::vector<GridTap<T>>& taps, Long count) {
  const Long taps_per_point = std::ssize(taps) / count;
  const GridTap<T>* tap = taps.data();
  for (Long point = 0; point < count; ++point) {
    T sum = 0;
    for (Long i = 0; i < taps_per_point; ++i, ++tap) sum += (tap->pixel < 0 ? 0 : plane[tap->pixel]) * tap->weight;
    out[point] = sum;
  }
}

/// Finds the taps of a block of points once, and uses them for every channel.
template <class T>
void sample_grid_as(KernelCall& call) {
  constexpr Long block = 256;
  const Tensor input = dense(call.tensor("input"), dtype_of<T>);
  const Tensor grid = dense(call.tensor("grid"), dtype_of<T>);
  const Tensor result = Tensor::empty(dtype_of<T>, as_ints(call.result_type().shape));
  call.set_result(0, result);
  if (input.size(2) == 0 || input.size(3) == 0) call.fail("an image is empty");
  if (result.numel() == 0) return;

  const Long channels = input.size(1);
  const Long pixels = input.size(2) * input.size(3);
  const Long points = grid.size(1) * grid.size(2);
  const Long blocks = (points + block - 1) / block;
  T* const out = result.writable_data<T>();
  parallel_for(input.size(0) * blocks, std::min(block, points) * (channels + 8), [&](Long begin, Long end) {
    for (Long item = begin; item < end; ++item) {
      const Long image = item / blocks;
      const Long first = item % blocks * block;
      const Long count = std::min(block, points - first);
      const std::vector<GridTap<T>> taps = plane_taps(call, grid.data<T>() + 2 * (image * points + first), count);
      for (Long plane = image * channels; plane < (image + 1) * channels; ++plane) {
        sample_plane(out + plane * points + first, input.data<T>() + plane * pixels, taps, count);
      }
    }
  });
}

inline void add_grid_sampling(Backend& backend) {
  backend.add(aten::grid_sampler_2d, [](KernelCall& call) {
    if (call["input"].rank() != 4) call.fail("the input must have 4 dims");
    with_floats(call["input"].dtype(), [&]<class T>(T) { sample_grid_as<T>(call); });
  });
}

} // namespace graft::detail::kernels
