// Hashing, and the table behind every interner and cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::detail {

/// Accumulates words into a hash.
class Hasher {
public:
  Hasher& add(std::uint64_t word) {
    state_ = (state_ ^ word) * 0x9e3779b97f4a7c15U;
    state_ ^= state_ >> 32;
    return *this;
  }
  Hasher& add_address(const void* address) { return add(reinterpret_cast<std::uintptr_t>(address)); }
  Hasher& add_text(std::string_view text) { return add(std::hash<std::string_view>{}(text)); }
  std::uint64_t value() const { return state_; }

private:
  std::uint64_t state_ = 0x243f6a8885a308d3U;
};

/// Finds items that are stored elsewhere by their hash. It cannot be iterated, so hashes never affect an order.
template <class T>
class HashIndex {
public:
  /// The item of that hash for which `equal` holds, or null.
  T* find(std::uint64_t hash, auto equal) const {
    if (slots_.empty()) return nullptr;
    for (std::size_t i = hash & mask(); slots_[i].item != nullptr; i = (i + 1) & mask()) {
      if (slots_[i].hash == hash && equal(*slots_[i].item)) return slots_[i].item;
    }
    return nullptr;
  }

  T* insert(std::uint64_t hash, T* item) {
    if (2 * ++count_ > slots_.size()) {
      const auto old = std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(64, 2 * slots_.size())));
      for (const Slot& slot : old) {
        if (slot.item != nullptr) place(slot);
      }
    }
    place({hash, item});
    return item;
  }

private:
  struct Slot {
    std::uint64_t hash = 0;
    T* item = nullptr;
  };

  std::size_t mask() const { return slots_.size() - 1; }
  void place(Slot slot) {
    std::size_t i = slot.hash & mask();
    while (slots_[i].item != nullptr) i = (i + 1) & mask();
    slots_[i] = slot;
  }

  std::vector<Slot> slots_;
  std::size_t count_ = 0;
};

} // namespace graft::detail
