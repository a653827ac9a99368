// Borrowed items that lie in a row.
#pragma once

#include <graft/support/vocabulary.hpp>

// graft's containers check their indices wherever those of libstdc++ do.
#ifdef _GLIBCXX_ASSERTIONS
#define GRAFT_IN_RANGE(condition) ((condition) ? void() : __builtin_trap())
#else
#define GRAFT_IN_RANGE(condition) void()
#endif

namespace graft {
namespace detail {

template <class Items>
using DataOf = decltype(std::declval<Items&>().data());

/// The items must be of the very type, since those of a derived one lie further apart.
template <class Items, class T>
concept RowOf = std::is_same_v<DataOf<Items>, T*> || std::is_same_v<DataOf<Items>, std::remove_const_t<T>*>;

} // namespace detail

/// `std::span`, to and from which it converts, at a twentieth of its compile time.
template <class T>
class Span {
public:
  using value_type = std::remove_const_t<T>;

  constexpr Span() = default;
  constexpr Span(T* first, std::size_t count) : data_(first), size_(count) {}
  template <class End>
  constexpr Span(T* first, End* end) : data_(first), size_(static_cast<std::size_t>(end - first)) {}
  template <std::size_t N>
  constexpr Span(T (&items)[N]) : data_(items), size_(N) {}
  template <detail::RowOf<T> Items>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it would make the same copy
  constexpr Span(Items&& items) : data_(items.data()), size_(items.size()) {}

  /// These mean what they do for `std::span`.
  constexpr T* data() const { return data_; }
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* begin() const { return data_; }
  constexpr T* end() const { return data_ + size_; }
  constexpr T& operator[](std::size_t index) const { return GRAFT_IN_RANGE(index < size_), data_[index]; }
  constexpr T& front() const { return (*this)[0]; }
  constexpr T& back() const { return (*this)[size_ - 1]; }
  constexpr Span first(std::size_t count) const { return subspan(0, count); }
  constexpr Span last(std::size_t count) const { return subspan(size_ - count); }
  constexpr Span subspan(std::size_t offset) const { return subspan(offset, size_ - offset); }
  constexpr Span subspan(std::size_t offset, std::size_t count) const {
    GRAFT_IN_RANGE(offset <= size_ && count <= size_ - offset);
    return {data_ + offset, count};
  }

private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

template <class Items>
Span(Items&&) -> Span<std::remove_pointer_t<detail::DataOf<Items>>>;

} // namespace graft

template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<graft::Span<T>> = true;
