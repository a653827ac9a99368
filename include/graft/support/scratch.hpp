// Room for a few items that each step of a loop fills anew.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace graft::detail {

/// It only grows, so asking for room is one comparison.
template <class T>
class Scratch {
public:
  /// What an earlier call gave is no longer valid.
  std::span<T> room(std::size_t count) {
    if (count > size_) grow(count);
    return {items_.data(), count};
  }

private:
  [[gnu::noinline]] void grow(std::size_t count) { items_.resize(size_ = 2 * count); }

  std::vector<T> items_;
  std::size_t size_ = 0;
};

} // namespace graft::detail
