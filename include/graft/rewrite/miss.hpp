// Why a rule does not apply at a node, as data and as text.
#pragma once

#include <graft/graph/text/node_text.hpp>
#include <vector>

namespace graft {

/// A place where the graph departs from a pattern.
struct Mismatch {
  /// The ops and sub-patterns on the way from the root: `matmul > weights > softmax`.
  std::string place;
  /// The argument and its node: `` `dim` of %y = aten.softmax.int ``.
  std::string at;
  std::string wanted;
  std::string found;
};

/// A node at which a rule nearly applies.
struct Miss {
  /// The node that would be the root, with its module path and source line.
  std::string node;
  std::string module{};
  std::string line{};
  /// The number of the pattern's ops that match.
  std::size_t matched = 0;
  /// Empty if the whole pattern matches.
  std::vector<Mismatch> mismatches{};
  /// In that case, the guard or the guarantee that refuses.
  std::string refusal{};
};

/// For people: a line for the node, and an indented one for each reason.
inline std::string to_string(const Miss& miss) {
  std::string text = detail::located(miss.node, miss.module, miss.line);
  if (miss.mismatches.empty()) return detail::concat(text, "\n  the pattern matches, but ", miss.refusal, '\n');
  text += detail::concat(": ", miss.matched, miss.matched == 1 ? " op matches\n" : " ops match\n");
  for (const Mismatch& one : miss.mismatches)
    text += detail::concat("  ", one.place, ": wanted ", one.wanted, ", found ", one.found, ", as ", one.at, '\n');
  return text;
}

} // namespace graft
