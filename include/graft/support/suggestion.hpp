// What a misspelt name may have meant.
#pragma once

#include <graft/support/algorithms.hpp>
#include <graft/support/lower_case.hpp>
#include <graft/support/result.hpp>
#include <graft/support/vector.hpp>

namespace graft::detail {

/// The number of characters to insert, remove, replace, or swap with a neighbour; at most `enough`.
[[gnu::cold]] inline std::size_t edit_distance(std::string_view a, std::string_view b, std::size_t enough) {
  if (lean::max(a.size(), b.size()) - lean::min(a.size(), b.size()) >= enough) return enough;
  // The last three rows of the table lie in turn in one array.
  Vector<std::size_t> table(3 * (b.size() + 1));
  const auto cell = [&](std::size_t i, std::size_t j) -> std::size_t& { return table[j * 3 + i % 3]; };
  for (std::size_t i = 0; i <= a.size(); ++i) {
    std::size_t least = cell(i, 0) = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      std::size_t cost = cell(i, j - 1) + 1;
      if (i > 0)
        cost = lean::min(lean::min(cost, cell(i - 1, j) + 1), cell(i - 1, j - 1) + (a[i - 1] == b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost = lean::min(cost, cell(i - 2, j - 2) + 1);
      least = lean::min(least, cell(i, j) = cost);
    }
    if (least >= enough) return enough;
  }
  return lean::min(cell(a.size(), b.size()), enough);
}

/// The one of `known` that a slip of the fingers may have turned into `name`, or null. Slips come late in a word.
[[gnu::cold]] inline const std::string* nearest_name(std::string_view name, Span<const std::string> known) {
  constexpr std::size_t longest = 256;
  const auto agreeing = [&](std::string_view other) {
    std::size_t length = 0;
    while (length < name.size() && length < other.size() && name[length] == other[length]) ++length;
    return length;
  };
  const std::string lowered = lower_case(std::string(name));
  const std::string* nearest = nullptr;
  std::size_t least = lean::max<std::size_t>(2, name.size() / 3) + 1;
  for (std::size_t i = 0; i < known.size() && name.size() <= longest; ++i) {
    const std::size_t distance = edit_distance(lowered, lower_case(known[i]), least + 1);
    if (distance < least || (distance == least && nearest != nullptr && agreeing(known[i]) > agreeing(*nearest)))
      nearest = &known[i], least = distance;
  }
  return nearest;
}

/// Says that there is no `noun` of that name, and gives the nearest of `known`, or else all of them.
[[gnu::cold]] inline Error unknown_name(std::string_view noun, std::string_view name, Span<const std::string> known) {
  const std::string complaint = concat("there is no ", noun, " `", name, '`');
  if (known.empty()) return {complaint};
  if (const std::string* nearest = nearest_name(name, known))
    return failure(complaint, "; did you mean `", *nearest, "`?");
  return failure(complaint, "; choose from ", join(known, ", ", [](const std::string& other) { return other; }));
}

} // namespace graft::detail
