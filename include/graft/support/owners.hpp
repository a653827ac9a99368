// Owners of one object, in place of those of <memory>, which alone takes longer to compile than all of Hana.
#pragma once

#include <graft/support/vocabulary.hpp>

namespace graft::detail {

/// Holds a copy of any object, or nothing.
class Box {
public:
  Box() = default;
  template <class T>
  static Box of(T item) {
    Box box;
    box.item_ = static_cast<void*>(new T(static_cast<T&&>(item)));
    box.manage_ = manage<T>;
    return box;
  }
  Box(const Box& other)
      : item_(other.item_ != nullptr ? other.manage_(other.item_, Order::copy) : nullptr), manage_(other.manage_) {}
  Box(Box&& other) noexcept : item_(other.item_), manage_(other.manage_) { other.item_ = nullptr; }
  Box& operator=(Box other) noexcept {
    std::swap(item_, other.item_);
    std::swap(manage_, other.manage_);
    return *this;
  }
  ~Box() {
    if (item_ != nullptr) manage_(item_, Order::destroy);
  }

  /// Null if it is empty.
  void* get() const { return item_; }

private:
  enum class Order : bool { destroy, copy };

  template <class T>
  static void* manage(void* item, Order order) {
    if (order == Order::copy) return static_cast<void*>(new T(*static_cast<const T*>(item)));
    delete static_cast<T*>(item);
    return nullptr;
  }

  void* item_ = nullptr;
  void* (*manage_)(void*, Order) = nullptr;
};

struct UseCount {
  long uses;
  void (*destroy)(UseCount*) noexcept;

  [[gnu::noinline]] void release() noexcept {
    if (__atomic_sub_fetch(&uses, 1, __ATOMIC_ACQ_REL) == 0) destroy(this);
  }
};

/// As `std::shared_ptr`: threads may hold copies, and `T` need be complete only where it is made.
template <class T>
class Shared {
public:
  Shared() = default;
  template <class... Args>
  static Shared make(Args&&... args) {
    struct Block : UseCount {
      T item;
    };
    Shared made;
    auto* const block = new Block{{1, [](UseCount* own) noexcept { delete static_cast<Block*>(own); }},
                                  T(static_cast<Args&&>(args)...)};
    made.count_ = block;
    made.item_ = &block->item;
    return made;
  }
  Shared(const Shared& other) noexcept : count_(other.count_), item_(other.item_) {
    if (count_ != nullptr) __atomic_add_fetch(&count_->uses, 1, __ATOMIC_RELAXED);
  }
  Shared& operator=(Shared other) noexcept {
    std::swap(count_, other.count_);
    item_ = other.item_;
    return *this;
  }
  ~Shared() {
    if (count_ != nullptr) count_->release();
  }

  explicit operator bool() const { return item_ != nullptr; }
  T& operator*() const { return *item_; }
  T* operator->() const { return item_; }
  T* get() const { return item_; }
  bool operator==(const Shared& other) const { return item_ == other.item_; }

private:
  UseCount* count_ = nullptr;
  T* item_ = nullptr;
};

} // namespace graft::detail
