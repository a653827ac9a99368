// Sums of very many sizes, as a file has for a `cat` of tensors whose sizes depend on data.
#pragma once

#include <graft/types/size.hpp>

namespace graft::detail {

inline constexpr std::size_t most_summands = std::size_t{1} << 16;

/// By halves, since each partial sum is sorted and kept.
inline Size sum_of(Span<const Size> sizes) {
  const std::size_t half = sizes.size() / 2;
  if (half > 0) return sum_of(sizes.first(half)) + sum_of(sizes.subspan(half));
  return sizes.empty() ? 0 : sizes[0];
}

} // namespace graft::detail
