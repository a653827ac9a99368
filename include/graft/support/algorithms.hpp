// The few algorithms that graft uses everywhere. They mean what those of `std::ranges` do, each call of which takes g++
// 20 to 100 ms to compile.
#pragma once

#include <graft/support/vocabulary.hpp>

namespace graft::lean {

/// Internal, like all of this namespace: calls a function on the item, or reads a member of it.
template <class Function, class Item>
constexpr decltype(auto) invoke(const Function& function, Item&& item) {
  if constexpr (!std::is_member_pointer_v<Function>) return function(item);
  else if constexpr (std::is_pointer_v<std::remove_reference_t<Item>>) return lean::invoke(function, *item);
  else if constexpr (std::is_member_function_pointer_v<Function>) return (item.*function)();
  else return (item.*function);
}

template <class T>
constexpr T min(const T& a, const T& b) {
  return b < a ? b : a;
}
template <class T>
constexpr T max(const T& a, const T& b) {
  return a < b ? b : a;
}

template <class T>
constexpr T clamp(const T& value, const T& low, const T& high) {
  return lean::min(lean::max(value, low), high);
}

constexpr bool any_of(auto&& items, const auto& test) {
  for (auto&& item : items) {
    if (lean::invoke(test, item)) return true;
  }
  return false;
}
constexpr bool all_of(auto&& items, const auto& test) {
  for (auto&& item : items) {
    if (!lean::invoke(test, item)) return false;
  }
  return true;
}
constexpr bool none_of(auto&& items, const auto& test) { return !lean::any_of(items, test); }

constexpr auto find_if(auto&& items, const auto& test) {
  auto at = std::begin(items);
  while (at != std::end(items) && !lean::invoke(test, *at)) ++at;
  return at;
}
constexpr auto find(auto&& items, const auto& wanted, const auto&... key) {
  auto at = std::begin(items);
  if constexpr (sizeof...(key) == 0) {
    while (at != std::end(items) && !(*at == wanted)) ++at;
  } else {
    while (at != std::end(items) && !(lean::invoke(key..., *at) == wanted)) ++at;
  }
  return at;
}
constexpr bool contains(auto&& items, const auto& wanted, const auto&... key) {
  return lean::find(items, wanted, key...) != std::end(items);
}

constexpr std::ptrdiff_t count_if(auto&& items, const auto& test) {
  std::ptrdiff_t count = 0;
  for (auto&& item : items) count += lean::invoke(test, item) ? 1 : 0;
  return count;
}
constexpr std::ptrdiff_t count(auto&& items, const auto& wanted, const auto&... key) {
  if constexpr (sizeof...(key) == 0) return lean::count_if(items, [&](const auto& item) { return item == wanted; });
  else return lean::count_if(items, [&](const auto& item) { return lean::invoke(key..., item) == wanted; });
}

constexpr bool equal(const auto& a, const auto& b, const auto&... same) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if constexpr (sizeof...(same) == 0) {
      if (!(a[i] == b[i])) return false;
    } else if (!(same(a[i], b[i]), ...)) {
      return false;
    }
  }
  return true;
}

/// The first item that is not `before` what is sought, in a row in which all that are come first.
constexpr auto* partition_point(auto&& items, const auto& before) {
  auto* first = items.data();
  for (std::size_t count = items.size(); count > 0; count /= 2) {
    if (before(first[count / 2])) first += count-- / 2 + 1;
  }
  return first;
}

/// A heap sort, which is little code and is not stable.
[[gnu::noinline, gnu::cold]] void sort(auto&& row, const auto& less) {
  auto* const items = row.data();
  for (std::size_t end = row.size(), unheaped = end / 2; end > 1;) {
    if (unheaped > 0) --unheaped;
    else std::swap(items[0], items[--end]);
    for (std::size_t parent = unheaped, child = 2 * parent + 1; child < end; parent = child, child = 2 * parent + 1) {
      if (child + 1 < end && less(items[child], items[child + 1])) ++child;
      if (!less(items[parent], items[child])) break;
      std::swap(items[parent], items[child]);
    }
  }
}

/// Moves the items that `is_dropped` refuses to the front, and gives their number.
constexpr std::size_t remove_if(auto&& items, const auto& is_dropped) {
  std::size_t kept = 0;
  for (auto& item : items) {
    if (!is_dropped(item)) items[kept++] = item;
  }
  return kept;
}

/// Moves one of each run of equal items to the front, and gives their number.
constexpr std::size_t unique(auto&& items) {
  std::size_t kept = 0;
  for (auto& item : items) {
    if (kept == 0 || !(items[kept - 1] == item)) items[kept++] = item;
  }
  return kept;
}

} // namespace graft::lean
