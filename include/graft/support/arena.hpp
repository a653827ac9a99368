// Storage for many small objects that die together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace graft::detail {

/// Hands out copies whose addresses stay valid until the arena is destroyed, even if it is moved.
class Arena {
public:
  template <class T>
    requires std::is_trivially_destructible_v<T>
  std::span<T> array(std::size_t count) {
    static_assert(alignof(T) <= alignment);
    T* items = static_cast<T*>(allocate(count * sizeof(T))); // NOLINT(bugprone-sizeof-expression)
    std::uninitialized_value_construct_n(items, count);
    return {items, count};
  }

  template <class T>
  std::span<T> copy(std::span<const T> items) {
    const std::span<T> copies = array<T>(items.size());
    std::copy(items.begin(), items.end(), copies.begin());
    return copies;
  }

  std::string_view copy(std::string_view text) {
    return {copy(std::span<const char>(text.data(), text.size())).data(), text.size()};
  }

  template <class T>
  T* make(const T& item) {
    return copy(std::span<const T>(&item, 1)).data();
  }

private:
  static constexpr std::size_t alignment = 8;
  static constexpr std::size_t first_block = 1024;
  static constexpr std::size_t most_doublings = 8;

  void* allocate(std::size_t bytes) {
    bytes = (bytes + alignment - 1) / alignment * alignment;
    if (bytes > free_.size()) {
      const std::size_t size = std::max(bytes, first_block << std::min(blocks_.size(), most_doublings));
      blocks_.push_back(std::make_unique_for_overwrite<std::byte[]>(size));
      free_ = {blocks_.back().get(), size};
    }
    void* start = free_.data();
    free_ = free_.subspan(bytes);
    return start;
  }

  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  std::span<std::byte> free_;
};

} // namespace graft::detail
