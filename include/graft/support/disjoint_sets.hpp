// Disjoint sets of indices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace graft::detail {

/// Each index below `size` starts in a set of its own.
class DisjointSets {
public:
  explicit DisjointSets(std::size_t size) : parents_(size) { std::iota(parents_.begin(), parents_.end(), 0U); }

  /// One member of the index's set, the same for all of them.
  std::uint32_t find(std::uint32_t index) {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

  /// The joined set is found as `a`'s was.
  void join(std::uint32_t a, std::uint32_t b) { parents_[find(b)] = find(a); }

private:
  std::vector<std::uint32_t> parents_;
};

} // namespace graft::detail
