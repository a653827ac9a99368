// What a misspelt name may have meant.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/support/result.hpp>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::detail {

/// The number of characters to insert, remove or replace.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (c == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

/// Says that there is no `noun` of that name, and gives the nearest of `known`, or else all of them.
inline Error unknown_name(std::string_view noun, std::string_view name, std::span<const std::string> known) {
  const std::string complaint = concat("there is no ", noun, " `", name, '`');
  const auto distance = [&](const std::string& other) { return edit_distance(name, other); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end()) return {complaint};
  const std::size_t tolerated = std::max<std::size_t>(2, name.size() / 3);
  if (distance(*nearest) <= tolerated) return failure(complaint, "; did you mean `", *nearest, "`?");
  return failure(complaint, "; choose from ", join(known, ", ", [](const std::string& other) { return other; }));
}

} // namespace graft::detail
