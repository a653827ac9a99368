// How close a tensor comes to a reference if each of its channels may have a scale.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/numerics/statistics.hpp>
#include <vector>

namespace graft::detail::numerics {

/// A smaller relative error is taken for rounding, and not for a scale that is undone elsewhere.
inline constexpr double least_moved_scale = 0.02;

/// The positions in some neighbouring dims of a packed tensor.
class Channels {
public:
  Channels(const Ints& shape, std::size_t first_dim, std::size_t end_dim) {
    for (std::size_t dim = first_dim; dim < shape.size(); ++dim)
      (dim < end_dim ? count_ : run_) *= static_cast<std::size_t>(shape[dim]);
  }

  std::size_t count() const { return count_; }

  /// Multiplies each channel of `found` by the scale that brings it closest to `reference`, which is as long.
  void fit(Span<const double> reference, Span<double> found) const {
    std::vector<double> products(count_);
    std::vector<double> squares(count_);
    for (std::size_t i = 0; i < found.size(); ++i) {
      products[of(i)] += reference[i] * found[i];
      squares[of(i)] += found[i] * found[i];
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] != 0) found[i] *= products[of(i)] / squares[of(i)];
    }
  }

private:
  std::size_t of(std::size_t element) const { return element / run_ % count_; }

  std::size_t count_ = 1;
  /// The number of elements in a row that belong to one channel.
  std::size_t run_ = 1;
};

/// What is left of a relative error after the best scales, with what they would gain by chance added again. Each figure
/// is infinite if there are too few elements to tell.
struct ErrorUpToScales {
  /// With one scale for all elements.
  double uniform = infinity;
  /// With that, or with a scale for each position in one dim, in the first few or in the last few.
  double least = infinity;
};

inline ErrorUpToScales error_up_to_scales(Span<const double> reference, Span<const double> found, const Ints& shape) {
  constexpr std::size_t least_to_spare = 8;
  const std::size_t count = found.size();
  double least = infinity;
  const auto try_dims = [&](std::size_t first, std::size_t end) {
    const Channels channels(shape, first, end);
    if (reference.size() != count || count < channels.count() + std::max(channels.count(), least_to_spare)) return;
    std::vector<double> scaled(found.begin(), found.end());
    channels.fit(reference, scaled);
    ErrorStatistics error;
    error.add(reference, scaled);
    const double spare = static_cast<double>(count - channels.count()) / static_cast<double>(count);
    least = std::min(least, error.relative_l2() / std::sqrt(spare));
  };
  try_dims(0, 0);
  const double uniform = least;
  for (std::size_t dim = 1; dim < shape.size(); ++dim) {
    try_dims(0, dim);
    try_dims(dim, shape.size());
    if (dim + 1 < shape.size()) try_dims(dim, dim + 1);
  }
  return {uniform, least};
}

} // namespace graft::detail::numerics
