// A vector that keeps its first elements inline and also works in constant expressions.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <graft/support/algorithms.hpp>
#include <graft/support/span.hpp>
#include <graft/support/vector.hpp>
#include <initializer_list>
#include <new>

namespace graft {
namespace detail {

struct RowCounts {
  std::size_t size;
  std::size_t capacity;
};

/// `SmallVector::append` for all trivial items at run time. It gives the row, which is on the heap once it has grown.
[[gnu::noinline]] inline void* appended_to_row(void* row, RowCounts& counts, bool is_on_heap, const void* items,
                                               std::size_t count, std::size_t item_size) {
  const bool grows = counts.size + count > counts.capacity;
  void* const target = grows ? grown_row(nullptr, counts.capacity, counts.size + count, item_size) : row;
  if (grows) std::memcpy(target, row, counts.size * item_size);
  if (count > 0) std::memcpy(static_cast<char*>(target) + counts.size * item_size, items, count * item_size);
  if (grows && is_on_heap) std::free(row);
  counts.size += count;
  return target;
}

/// Not inlined, or g++ 12 may take the inline items for what is freed, and warn.
[[gnu::noinline]] inline void free_row(void* row) noexcept { std::free(row); }

} // namespace detail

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
  constexpr SmallVector(const SmallVector& other) noexcept : SmallVector() {
    append({other.data(), other.counts_.size});
  }
  [[gnu::noinline]] constexpr ~SmallVector() {
    clear();
    if (counts_.capacity > Inline) release();
    if constexpr (!__is_trivially_copyable(T) && is_constant_item()) {
      if (__builtin_is_constant_evaluated()) inline_.row.~Row();
    }
  }

  constexpr SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    clear();
    append({other.data(), other.counts_.size});
    return *this;
  }

  /// These mean what they do for `std::vector`.
  constexpr std::size_t size() const { return counts_.size; }
  constexpr bool empty() const { return counts_.size == 0; }
  constexpr T* data() { return data_ == nullptr ? inline_.row.items : data_; }
  constexpr const T* data() const { return data_ == nullptr ? inline_.row.items : data_; }
  constexpr T* begin() { return data(); }
  constexpr const T* begin() const { return data(); }
  constexpr T* end() { return data() + counts_.size; }
  constexpr const T* end() const { return data() + counts_.size; }
  constexpr T& operator[](std::size_t index) { return GRAFT_IN_RANGE(index < counts_.size), data()[index]; }
  constexpr const T& operator[](std::size_t index) const { return GRAFT_IN_RANGE(index < counts_.size), data()[index]; }
  constexpr T& back() { return (*this)[counts_.size - 1]; }
  constexpr const T& back() const { return (*this)[counts_.size - 1]; }

  /// Adding or removing an item may move the others.
  [[gnu::noinline]] constexpr void push_back(const T& item) {
    if (counts_.size == counts_.capacity) append({&item, 1});
    else put(data() + counts_.size++, item);
  }
  constexpr void append(Span<const T> items) {
    if constexpr (__is_trivially_copyable(T)) {
      if (!__builtin_is_constant_evaluated()) return append_bytes(items);
    }
    append_each(items);
  }
  constexpr void insert(std::size_t index, T item) {
    push_back(item);
    for (std::size_t i = counts_.size - 1; i > index; --i) data()[i] = data()[i - 1];
    data()[index] = item;
  }
  constexpr void resize(std::size_t count, const T& item = T{}) {
    for (truncate(count); counts_.size < count;) push_back(item);
  }

  constexpr void erase(std::size_t index) {
    for (std::size_t i = index; i + 1 < counts_.size; ++i) data()[i] = data()[i + 1];
    pop_back();
  }
  constexpr void pop_back() { truncate(counts_.size - 1); }
  constexpr void clear() { truncate(0); }
  /// Keeps at most the first `count`.
  constexpr void truncate(std::size_t count) {
    if constexpr (!__is_trivially_copyable(T)) {
      if (!__builtin_is_constant_evaluated()) return destroy_from(count);
    }
    if (count < counts_.size) counts_.size = count;
  }

  constexpr bool contains(const T& item) const { return lean::contains(*this, item); }
  [[gnu::noinline]] constexpr bool operator==(const SmallVector& other) const { return lean::equal(*this, other); }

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

  // NOLINTBEGIN(bugprone-sizeof-expression): an item may be a pointer
  void append_bytes(Span<const T> items) {
    data_ = static_cast<T*>(detail::appended_to_row(static_cast<void*>(data()), counts_, counts_.capacity > Inline,
                                                    static_cast<const void*>(items.data()), items.size(), sizeof(T)));
  }

  [[gnu::noinline]] constexpr void append_each(Span<const T> items) {
    const std::size_t needed = counts_.size + items.size();
    T* const row = needed > counts_.capacity ? allocate(2 * needed) : data();
    // The old row goes last, since the items may lie in it.
    for (std::size_t i = needed > counts_.capacity ? 0 : counts_.size; i < needed; ++i)
      put(row + i, i < counts_.size ? data()[i] : items.data()[i - counts_.size]);
    if (needed > counts_.capacity) {
      clear();
      if (counts_.capacity > Inline) release();
      data_ = row;
      counts_.capacity = 2 * needed;
    }
    counts_.size = needed;
  }

  static constexpr T* allocate(std::size_t count) {
    if constexpr (is_constant_item()) {
      if (__builtin_is_constant_evaluated()) return new T[count]();
    }
    return static_cast<T*>(detail::reallocated(nullptr, count * sizeof(T)));
  }
  // NOLINTEND(bugprone-sizeof-expression)

  constexpr void release() {
    if (__builtin_is_constant_evaluated()) delete[] data_;
    else detail::free_row(static_cast<void*>(data_));
  }

  [[gnu::noinline]] void destroy_from(std::size_t count) {
    while (counts_.size > count) data()[--counts_.size].~T();
  }

  /// Null stands for the inline items. Nothing may point to those in a constant expression, where g++ 12 copies the
  /// result of `?:` bit by bit, and the vector that such an expression makes may be read at run time.
  T* data_ = nullptr;
  detail::RowCounts counts_{0, Inline};
  Storage inline_;
};

} // namespace graft
