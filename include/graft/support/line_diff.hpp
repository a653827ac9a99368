// What two sequences have in common, and the difference of two texts.
#pragma once

#include <algorithm>
#include <graft/support/result.hpp>
#include <vector>

namespace graft::detail {

using Alignment = std::vector<std::pair<std::size_t, std::size_t>>;

/// The positions of a longest common subsequence. Of long sequences it finds only the common start and end.
template <class T>
Alignment align(const std::vector<T>& a, const std::vector<T>& b) {
  constexpr std::size_t most_cells = std::size_t{1} << 24;
  const std::size_t shorter = std::min(a.size(), b.size());
  Alignment pairs;
  std::size_t start = 0;
  for (; start < shorter && a[start] == b[start]; ++start) pairs.emplace_back(start, start);
  std::size_t tail = 0;
  while (start + tail < shorter && a[a.size() - 1 - tail] == b[b.size() - 1 - tail]) ++tail;
  const std::size_t rows = a.size() - start - tail;
  const std::size_t columns = b.size() - start - tail;
  if (rows * columns <= most_cells) {
    std::vector<std::uint32_t> cells((rows + 1) * (columns + 1));
    const auto common = [&](std::size_t i, std::size_t j) -> std::uint32_t& { return cells[i * (columns + 1) + j]; };
    for (std::size_t i = rows; i-- > 0;) {
      for (std::size_t j = columns; j-- > 0;) {
        common(i, j) =
            a[start + i] == b[start + j] ? common(i + 1, j + 1) + 1 : std::max(common(i + 1, j), common(i, j + 1));
      }
    }
    for (std::size_t i = 0, j = 0; i < rows && j < columns;) {
      if (a[start + i] == b[start + j]) pairs.emplace_back(start + i++, start + j++);
      else ++(common(i + 1, j) >= common(i, j + 1) ? i : j);
    }
  }
  for (; tail > 0; --tail) pairs.emplace_back(a.size() - tail, b.size() - tail);
  return pairs;
}

inline std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

/// The lines that only `a` has after `-`, and those that only `b` has after `+`, with three common ones around them.
inline std::string line_diff(std::string_view a, std::string_view b) {
  constexpr std::size_t context = 3;
  const std::vector<std::string_view> left = lines_of(a);
  const std::vector<std::string_view> right = lines_of(b);
  Alignment pairs = align(left, right);
  pairs.emplace_back(left.size(), right.size());
  std::vector<std::string> lines;
  std::pair<std::size_t, std::size_t> next;
  for (const auto& [i, j] : pairs) {
    while (next.first < i) lines.push_back(concat("- ", left[next.first++]));
    while (next.second < j) lines.push_back(concat("+ ", right[next.second++]));
    if (i < left.size()) lines.push_back(concat("  ", left[i]));
    next = {i + 1, j + 1};
  }
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    bool is_near = false;
    for (std::size_t j = i - std::min(i, context); j <= i + context && j < lines.size(); ++j)
      is_near = is_near || lines[j][0] != ' ';
    if (is_near) text += lines[i] + '\n';
    else if (!text.ends_with("  ...\n")) text += "  ...\n";
  }
  return text;
}

} // namespace graft::detail
