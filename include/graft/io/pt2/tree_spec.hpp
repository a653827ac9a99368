// PyTorch's `TreeSpec`, which says how flat arguments and results are nested.
#pragma once

#include <graft/support/result.hpp>
#include <vector>

namespace graft::detail {

/// A tuple of `first`, unless that is empty, and of that many leaves.
inline std::string tuple_spec(std::size_t leaves, std::string_view first = {}) {
  std::vector<std::string_view> children(leaves, R"({"type":null,"context":null,"children_spec":[]})");
  if (!first.empty()) children.insert(children.begin(), first);
  return concat(R"({"type":"builtins.tuple","context":"null","children_spec":[)",
                join(children, ",", [](std::string_view child) { return child; }), "]}");
}

/// `saved` is `[protocol, spec]`.
inline std::string with_more_leaves(std::string_view saved, std::size_t leaves) {
  const std::size_t start = saved.find('{');
  const std::size_t end = saved.rfind('}');
  if (start == std::string_view::npos || end == std::string_view::npos) return std::string(saved);
  return concat(saved.substr(0, start), tuple_spec(leaves, saved.substr(start, end + 1 - start)), ']');
}

} // namespace graft::detail
