// A span for the tables that the compiler checks.
#pragma once

#include <cstddef>

namespace graft::detail {

/// In a constant expression each step through a `std::span` is several calls, and each call takes microseconds.
template <class T>
class Slice {
public:
  constexpr Slice() = default;
  constexpr Slice(const T* first, std::size_t count) : begin_(first), size_(count) {}
  template <std::size_t N>
  constexpr Slice(const T (&items)[N]) : begin_(items), size_(N) {}
  template <class Items>
    requires requires(const Items& items) { static_cast<const T*>(items.data()); }
  constexpr Slice(const Items& items) : begin_(items.data()), size_(items.size()) {}

  constexpr const T* begin() const { return begin_; }
  constexpr const T* end() const { return begin_ + size_; }
  constexpr const T* data() const { return begin_; }
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T& operator[](std::size_t index) const { return begin_[index]; }

private:
  const T* begin_ = nullptr;
  std::size_t size_ = 0;
};

} // namespace graft::detail
