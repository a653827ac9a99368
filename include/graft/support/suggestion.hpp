// What a misspelt name may have meant.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/support/lower_case.hpp>
#include <graft/support/result.hpp>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::detail {

/// The number of characters to insert, remove, replace, or swap with a neighbour; at most `enough`.
inline std::size_t edit_distance(std::string_view a, std::string_view b, std::size_t enough) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) >= enough) return enough;
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> last = row;
  std::vector<std::size_t> before_last = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(before_last, last);
    std::swap(last, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), last[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
    if (std::ranges::min(row) >= enough) return enough;
  }
  return std::min(row.back(), enough);
}

/// The one of `known` that a slip of the fingers may have turned into `name`, or null. Slips come late in a word.
inline const std::string* nearest_name(std::string_view name, std::span<const std::string> known) {
  constexpr std::size_t longest = 256;
  const auto agreeing = [&](std::string_view other) { return std::ranges::mismatch(name, other).in1 - name.begin(); };
  const std::string lowered = lower_case(std::string(name));
  const std::string* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(2, name.size() / 3) + 1;
  for (std::size_t i = 0; i < known.size() && name.size() <= longest; ++i) {
    const std::size_t distance = edit_distance(lowered, lower_case(known[i]), least + 1);
    if (distance < least || (distance == least && nearest != nullptr && agreeing(known[i]) > agreeing(*nearest)))
      nearest = &known[i], least = distance;
  }
  return nearest;
}

/// Says that there is no `noun` of that name, and gives the nearest of `known`, or else all of them.
inline Error unknown_name(std::string_view noun, std::string_view name, std::span<const std::string> known) {
  const std::string complaint = concat("there is no ", noun, " `", name, '`');
  if (known.empty()) return {complaint};
  if (const std::string* nearest = nearest_name(name, known))
    return failure(complaint, "; did you mean `", *nearest, "`?");
  return failure(complaint, "; choose from ", join(known, ", ", [](const std::string& other) { return other; }));
}

} // namespace graft::detail
