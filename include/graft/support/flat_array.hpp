// The arrays that a graph is made of.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <type_traits>
#include <utility>

namespace graft::detail {

/// A vector that grows with `realloc`. Large blocks are then remapped, where `std::vector` would copy them and hold
/// both.
template <class T>
class FlatArray {
public:
  FlatArray() = default;
  FlatArray(const FlatArray& other) {
    if (other.size_ > 0) grow(other.size_);
    std::uninitialized_copy_n(other.data_, other.size_, data_);
    size_ = other.size_;
  }
  FlatArray(FlatArray&& other) noexcept { swap(other); }
  FlatArray& operator=(FlatArray other) noexcept {
    swap(other);
    return *this;
  }
  ~FlatArray() { std::free(data_); }

  std::size_t size() const { return size_; }
  const T* data() const { return data_; }
  T& operator[](std::size_t index) {
    assert(index < size_);
    return data_[index];
  }
  const T& operator[](std::size_t index) const {
    assert(index < size_);
    return data_[index];
  }

  /// The index may be past the end. Unless it is inlined by force, g++ drops the call as one without effect.
  [[gnu::always_inline]] void prefetch(std::size_t index) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(data_) + index * sizeof(T)));
  }

  /// Adds `count` items, and returns the first; the caller sets them all.
  T* extend(std::size_t count) {
    if (size_ + count > capacity_) grow(size_ + count);
    return data_ + std::exchange(size_, size_ + count);
  }
  void push_back(T item) { std::construct_at(extend(1), item); }

private:
  void swap(FlatArray& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[gnu::noinline]] void grow(std::size_t needed) {
    static_assert(std::is_trivially_copyable_v<T>);
    capacity_ = std::max({needed, 2 * capacity_, std::size_t{16}});
    void* grown = std::realloc(data_, capacity_ * sizeof(T));
    if (grown == nullptr) std::abort();
    data_ = static_cast<T*>(grown);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

} // namespace graft::detail
