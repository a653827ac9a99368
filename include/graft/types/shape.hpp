// Lists of sizes.
#pragma once

#include <graft/support/small_vector.hpp>
#include <graft/types/size.hpp>

namespace graft {

/// The sizes or the strides of a tensor, owned.
using Shape = SmallVector<Size, 6>;
/// The sizes or the strides of a tensor, borrowed.
using Sizes = Span<const Size>;
/// Constant integers, such as dims.
using Ints = SmallVector<std::int64_t, 6>;

/// The number of elements.
[[gnu::noinline]] constexpr Size numel(Sizes shape) {
  Size count = 1;
  for (const Size size : shape) count = count * size;
  return count;
}

/// Whether the shapes are the same for every value of the symbols.
[[gnu::noinline]] constexpr bool same_shape(Sizes a, Sizes b) {
  return lean::equal(a, b, [](Size x, Size y) { return equal(x, y) == Truth::yes; });
}

namespace detail {

/// Of a tensor in a file, and of a result.
inline constexpr std::size_t highest_rank = 64;

/// Whether nothing proves that they differ.
constexpr bool may_be_same_shape(Sizes a, Sizes b) {
  return lean::equal(a, b, [](Size x, Size y) { return equal(x, y) != Truth::no; });
}

} // namespace detail

/// The shape that both broadcast to; nothing if there is provably none.
constexpr std::optional<Shape> broadcast_shapes(Sizes a, Sizes b) {
  if (a.size() < b.size()) std::swap(a, b);
  Shape shape(a);
  for (std::size_t i = 0; i < b.size(); ++i) {
    Size& size = shape[a.size() - b.size() + i];
    if (b[i] == 1) continue;
    if (size != 1 && equal(size, b[i]) == Truth::no) return std::nullopt;
    if (size == 1 || b[i].is_constant()) size = b[i];
  }
  return shape;
}

/// `dim` counted from the front; nothing if it is out of range. As in PyTorch, rank 0 takes the dims 0 and -1.
constexpr std::optional<std::size_t> normalize_dim(std::int64_t dim, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(lean::max<std::size_t>(rank, 1));
  if (dim < -count || dim >= count) return std::nullopt;
  return static_cast<std::size_t>(dim < 0 ? dim + count : dim);
}

} // namespace graft
