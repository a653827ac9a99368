// What the form of an op's name tells: `library::op.overload` in a schema, `library.op.overload` in a graph.
#pragma once

#include <graft/graph/context.hpp>

namespace graft::detail {

/// Whether the op is one of PyTorch's dispatcher, which has overloads, binds arguments by name and holds results to the
/// schema. The others are Python functions.
constexpr bool is_dispatched(const OpDef& def) { return def.name().find("::") != std::string_view::npos; }
constexpr bool is_dispatched(const OpInfo& op) {
  if (op.def != nullptr) return is_dispatched(*op.def);
  return lean::count(op.name, '.') == 2 && !op.name.starts_with("torch.");
}

constexpr std::string_view last_part(std::string_view name) { return name.substr(name.find_last_of(".:") + 1); }

/// `aten.add.Tensor` and `_operator.add` give `add`.
constexpr std::string_view short_name(const OpDef& def) {
  const std::string_view name = def.name();
  return last_part(is_dispatched(def) ? name.substr(0, name.find('.', name.find("::"))) : name);
}
constexpr std::string_view short_name(const OpInfo& op) {
  return last_part(is_dispatched(op) ? op.name.substr(0, op.name.rfind('.')) : op.name);
}

} // namespace graft::detail
