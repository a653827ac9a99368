// Random choices that are the same with every standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <utility>

namespace graft::detail {

class Dice {
public:
  explicit Dice(std::uint64_t seed) : generator_(seed) {}

  /// 0 if `count` is.
  std::size_t below(std::size_t count) { return count > 0 ? generator_() % count : 0; }
  /// Both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(below(static_cast<std::size_t>(high - low + 1)));
  }
  bool percent(std::size_t chance) { return below(100) < chance; }
  /// In [0, 1).
  double unit() { return static_cast<double>(generator_() >> 11) * 0x1p-53; }

  /// Of a range that is not empty.
  auto pick(const auto& items) { return std::data(items)[below(std::size(items))]; }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  void shuffle(auto& items) {
    for (std::size_t count = items.size(); count > 1; --count) std::swap(items[count - 1], items[below(count)]);
  }

private:
  std::mt19937_64 generator_;
};

} // namespace graft::detail
