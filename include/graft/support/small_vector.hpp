// A vector that keeps its first elements inline and also works in constant expressions.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace graft {

/// The common part of `std::vector`'s interface, without allocation up to `Inline` elements.
template <class T, std::size_t Inline>
class SmallVector {
public:
  using value_type = T;

  constexpr SmallVector() {
    // In a constant expression the inline elements must be alive, and nothing may point to them: g++ 12 copies the
    // result of `?:` bit by bit and destroys both.
    if (!std::is_constant_evaluated()) {
      data_ = inline_.items;
      capacity_ = Inline;
    } else if constexpr (std::is_default_constructible_v<T>) {
      std::construct_at(&inline_);
      capacity_ = Inline;
    }
  }
  constexpr SmallVector(std::span<const T> items) : SmallVector() { append(items); }
  constexpr SmallVector(std::initializer_list<T> items) : SmallVector() { append({items.begin(), items.size()}); }
  constexpr SmallVector(std::size_t count, const T& item) : SmallVector() { resize(count, item); }
  constexpr SmallVector(const SmallVector& other) : SmallVector() { append(other); }
  constexpr SmallVector(SmallVector&& other) noexcept : SmallVector() { take(other); }
  constexpr ~SmallVector() {
    clear();
    release();
  }

  constexpr SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }
  constexpr SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      clear();
      take(other);
    }
    return *this;
  }

  /// These mean what they do for `std::vector`.
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* data() { return data_ == nullptr ? inline_.items : data_; }
  constexpr const T* data() const { return data_ == nullptr ? inline_.items : data_; }
  constexpr T* begin() { return data(); }
  constexpr const T* begin() const { return data(); }
  constexpr T* end() { return data() + size_; }
  constexpr const T* end() const { return data() + size_; }
  constexpr T& operator[](std::size_t index) {
    assert(index < size_);
    return data()[index];
  }
  constexpr const T& operator[](std::size_t index) const {
    assert(index < size_);
    return data()[index];
  }
  constexpr T& back() { return (*this)[size_ - 1]; }
  constexpr const T& back() const { return (*this)[size_ - 1]; }

  /// Adding or removing an item may move the others.
  constexpr void push_back(const T& item) {
    if (size_ < capacity_) std::construct_at(data() + size_++, item);
    else push_back_growing(item);
  }
  constexpr void pop_back() { std::destroy_at(data() + --size_); }
  /// `items` must not lie in this vector.
  constexpr void append(std::span<const T> items) {
    if (size_ + items.size() > capacity_) grow(size_ + items.size());
    T* out = data() + size_;
    size_ += items.size();
    for (const T& item : items) std::construct_at(out++, item);
  }
  constexpr void insert(std::size_t index, const T& item) {
    push_back(item);
    for (std::size_t i = size_ - 1; i > index; --i) std::swap(data()[i], data()[i - 1]);
  }
  constexpr void erase(std::size_t index) {
    for (std::size_t i = index; i + 1 < size_; ++i) data()[i] = std::move(data()[i + 1]);
    pop_back();
  }
  constexpr void resize(std::size_t count, const T& item = T{}) {
    while (size_ > count) pop_back();
    while (size_ < count) push_back(item);
  }
  constexpr void clear() { std::destroy_n(data(), std::exchange(size_, 0)); }
  constexpr bool contains(const T& item) const { return std::find(begin(), end(), item) != end(); }

  friend constexpr bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

private:
  [[gnu::noinline]] constexpr void grow(std::size_t needed) {
    const std::size_t capacity = std::max(needed, 2 * std::max(capacity_, Inline));
    T* grown = std::allocator<T>().allocate(capacity);
    for (std::size_t i = 0; i < size_; ++i) {
      std::construct_at(grown + i, std::move(data()[i]));
      std::destroy_at(data() + i);
    }
    release();
    data_ = grown;
    capacity_ = capacity;
  }
  /// By value, since the item may lie in this vector.
  constexpr void push_back_growing(T item) {
    grow(size_ + 1);
    std::construct_at(data() + size_++, std::move(item));
  }
  constexpr void release() {
    if (capacity_ > Inline) deallocate(data_, capacity_);
  }
  /// Apart, or g++ 12 may take the inline items for what is freed, and warn.
  [[gnu::noinline]] static constexpr void deallocate(T* items, std::size_t count) {
    std::allocator<T>().deallocate(items, count);
  }
  constexpr void take(SmallVector& other) {
    append(other);
    other.clear();
  }

  /// Null stands for the inline items, also at run time: the vector may have been made by the compiler.
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  struct Items {
    T items[Inline];
  };
  union {
    Items inline_;
  };
};

} // namespace graft
