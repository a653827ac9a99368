// The convolution of one plane with one kernel, which is too thin a product for `gemm`.
#pragma once

#include <graft/eval/kernels/eigen.hpp>
#include <graft/eval/kernels/patches.hpp>
#include <vector>

namespace graft::detail {

/// Pads the plane and deals it out into one grid for each remainder of an index by the stride. There the elements that
/// a tap reads are neighbours, so the result is a weighted sum of shifted arrays, with a margin that is then cut off.
template <std::floating_point T>
class PlaneFilter {
public:
  /// Whether the grids are not much larger than the plane, as they are with a wide dilation or stride.
  static bool suits(const Slides& slides) {
    const Slides grids = grids_of(slides);
    const Long size = saturating_mul(product_of(grids, &Slide::kernel), product_of(grids, &Slide::count));
    return size / 8 <= product_of(slides, &Slide::size);
  }

  explicit PlaneFilter(const Slides& slides)
      : slides_(slides), grid_(grids_of(slides)), dealer_(grid_, product_of(grid_, &Slide::count)),
        grids_(Eigen::ArrayX<T>::Zero(dealer_.taps * dealer_.positions + chunk)), sums_(dealer_.positions + chunk) {
    for (Long tap = 0; tap < product_of(slides, &Slide::kernel); ++tap) shifts_.push_back(shift_of(tap));
  }

  void add(const T* plane, const T* kernel, T* out) {
    const auto& [depth, height, width] = slides_;
    const auto line = [&](Long z, Long y) { return (z * grid_[1].count + y) * grid_[2].count; };
    dealer_.gather(grids_.data(), plane, 1, 0);
    for (Long at = 0; at < line(depth.count - 1, height.count - 1) + width.count; at += chunk) {
      Eigen::Array<T, chunk, 1> sum = Eigen::Array<T, chunk, 1>::Zero();
      for (std::size_t tap = 0; tap < shifts_.size(); ++tap)
        sum += kernel[tap] * grids_.template segment<chunk>(at + shifts_[tap]);
      sums_.template segment<chunk>(at) = sum;
    }
    for (Long z = 0; z < depth.count; ++z) {
      for (Long y = 0; y < height.count; ++y, out += width.count)
        Eigen::Map<Eigen::ArrayX<T>>(out, width.count) += sums_.segment(line(z, y), width.count);
    }
  }

private:
  /// As many sums as stay in registers.
  static constexpr int chunk = 32;

  /// The grids are the patches of a window that is as wide as its stride.
  static Slides grids_of(Slides slides) {
    for (Slide& slide : slides) {
      slide.count += (slide.kernel - 1) * slide.dilation / slide.stride;
      slide.kernel = slide.stride;
      slide.dilation = 1;
    }
    return slides;
  }

  /// Where in the grids the element lies that a tap reads for the first position.
  Long shift_of(Long tap) const {
    Long grid = 0;
    Long place = 0;
    Long inner_taps = product_of(slides_, &Slide::kernel);
    for (std::size_t dim = 0; dim < slides_.size(); ++dim) {
      const Slide& slide = slides_[dim];
      inner_taps /= slide.kernel;
      const Long index = tap / inner_taps % slide.kernel * slide.dilation;
      grid = grid * slide.stride + index % slide.stride;
      place = place * grid_[dim].count + index / slide.stride;
    }
    return grid * dealer_.positions + place;
  }

  Slides slides_;
  Slides grid_;
  Patches dealer_;
  Eigen::ArrayX<T> grids_;
  Eigen::ArrayX<T> sums_;
  std::vector<Long> shifts_;
};

} // namespace graft::detail
