// A vector that keeps its first elements inline and also works in constant expressions.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <graft/support/algorithms.hpp>
#include <graft/support/span.hpp>
#include <graft/support/vector.hpp>
#include <initializer_list>
#include <new>
#include <type_traits>

namespace graft {

/// The common part of `std::vector`'s interface, without allocation up to `Inline` elements.
template <class T, std::size_t Inline>
class SmallVector {
public:
  using value_type = T;

  constexpr SmallVector() : inline_(Storage::make()) {
    if (!__builtin_is_constant_evaluated()) data_ = inline_.row.items;
  }
  constexpr SmallVector(Span<const T> items) : SmallVector() { append(items); }
  constexpr SmallVector(std::initializer_list<T> items) : SmallVector() { append({items.begin(), items.size()}); }
  constexpr SmallVector(std::size_t count, const T& item) : SmallVector() { resize(count, item); }
  constexpr SmallVector(const SmallVector& other) noexcept : SmallVector() { append({other.data(), other.size_}); }
  constexpr ~SmallVector() {
    clear();
    if (capacity_ > Inline) release();
    if constexpr (!std::is_trivially_destructible_v<T> && is_constant_item()) {
      if (__builtin_is_constant_evaluated()) inline_.row.~Row();
    }
  }

  constexpr SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    clear();
    append({other.data(), other.size_});
    return *this;
  }

  /// These mean what they do for `std::vector`.
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* data() { return data_ == nullptr ? inline_.row.items : data_; }
  constexpr const T* data() const { return data_ == nullptr ? inline_.row.items : data_; }
  constexpr T* begin() { return data(); }
  constexpr const T* begin() const { return data(); }
  constexpr T* end() { return data() + size_; }
  constexpr const T* end() const { return data() + size_; }
  constexpr T& operator[](std::size_t index) { return GRAFT_IN_RANGE(index < size_), data()[index]; }
  constexpr const T& operator[](std::size_t index) const { return GRAFT_IN_RANGE(index < size_), data()[index]; }
  constexpr T& back() { return (*this)[size_ - 1]; }
  constexpr const T& back() const { return (*this)[size_ - 1]; }

  /// Adding or removing an item may move the others.
  constexpr void push_back(const T& item) {
    if (size_ == capacity_) append({&item, 1});
    else put(data() + size_++, item);
  }
  [[gnu::noinline]] constexpr void append(Span<const T> items) {
    const std::size_t needed = size_ + items.size();
    T* const row = needed > capacity_ ? allocate(2 * needed) : data();
    // The old row goes last, since the items may lie in it.
    for (std::size_t i = needed > capacity_ ? 0 : size_; i < needed; ++i)
      put(row + i, i < size_ ? data()[i] : items.data()[i - size_]);
    if (needed > capacity_) {
      clear();
      if (capacity_ > Inline) release();
      data_ = row;
      capacity_ = 2 * needed;
    }
    size_ = needed;
  }
  constexpr void insert(std::size_t index, T item) {
    push_back(item);
    for (std::size_t i = size_ - 1; i > index; --i) data()[i] = data()[i - 1];
    data()[index] = item;
  }
  constexpr void resize(std::size_t count, const T& item = T{}) {
    for (truncate(count); size_ < count;) push_back(item);
  }

  constexpr void erase(std::size_t index) {
    for (std::size_t i = index; i + 1 < size_; ++i) data()[i] = data()[i + 1];
    pop_back();
  }
  constexpr void pop_back() { truncate(size_ - 1); }
  constexpr void clear() { truncate(0); }
  /// Keeps at most the first `count`.
  constexpr void truncate(std::size_t count) {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      if (!__builtin_is_constant_evaluated()) return destroy_from(count);
    }
    if (count < size_) size_ = count;
  }

  constexpr bool contains(const T& item) const { return lean::contains(*this, item); }
  constexpr bool operator==(const SmallVector& other) const { return lean::equal(*this, other); }

private:
  static constexpr bool is_constant_item() {
    return requires(T item) { item = T(); };
  }

  struct Row {
    T items[Inline];
  };
  /// In a constant expression all items that there is room for are alive, and are assigned to.
  union Storage {
    char unused;
    Row row;

    constexpr Storage() : unused() {}
    constexpr explicit Storage(bool /*alive*/) : row() {}
    constexpr ~Storage() {} // NOLINT(modernize-use-equals-default): that would be deleted
    static constexpr Storage make() {
      if constexpr (is_constant_item()) {
        if (__builtin_is_constant_evaluated()) return Storage(true);
      }
      return {};
    }
  };

  static constexpr void put(T* place, const T& item) {
    if (!__builtin_is_constant_evaluated()) ::new (static_cast<void*>(place)) T(item);
    else if constexpr (is_constant_item()) *place = item;
  }

  static constexpr T* allocate(std::size_t count) {
    if constexpr (is_constant_item()) {
      if (__builtin_is_constant_evaluated()) return new T[count]();
    }
    return static_cast<T*>(detail::reallocated(nullptr, count * sizeof(T))); // NOLINT(bugprone-sizeof-expression)
  }

  /// Not inlined, or g++ 12 may take the inline items for what is freed, and warn.
  [[gnu::noinline]] constexpr void release() {
    if (__builtin_is_constant_evaluated()) delete[] data_;
    else std::free(static_cast<void*>(data_));
  }

  [[gnu::noinline]] void destroy_from(std::size_t count) {
    while (size_ > count) data()[--size_].~T();
  }

  /// Null stands for the inline items. Nothing may point to those in a constant expression, where g++ 12 copies the
  /// result of `?:` bit by bit, and the vector that such an expression makes may be read at run time.
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = Inline;
  Storage inline_;
};

} // namespace graft
