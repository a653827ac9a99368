// A pattern as text for people.
#pragma once

#include <graft/graph/text.hpp>
#include <graft/pattern/table/table.hpp>

namespace graft::detail {

/// `aten::add.Tensor` gives `add.Tensor`.
constexpr std::string_view op_text(const OpFacts& op) {
  const std::size_t colons = op.name.find("::");
  return colons == std::string_view::npos ? op.name : op.name.substr(colons + 2);
}

inline std::string constant_text(const Arg& arg) {
  return arg_text(
      arg, [](const Arg& operand) { return operand.type() != nullptr ? to_string(*operand.type()) : "a value"; });
}

/// The op or ops of a call, without its arguments.
inline std::string callee_text(const Step& call) {
  if (call.head->callees.empty()) return "any_op";
  return join(call.head->callees, "|", [](const Callee& callee) { return op_text(*callee.op); });
}

/// A guard, or an argument without calls. `literals` are those of its side.
inline std::string step_text(const Step& step, Span<const Arg> literals) {
  SmallVector<std::string, 4> parts;
  const bool is_operator = step.action == Action::function && step.head->name.size() <= 2 && step.head->name != "fn";
  for_each_child(step, [&](const Step& child) {
    const bool joins = child.action == Action::both || child.action == Action::either;
    const bool binds_weaker = joins || (is_operator && child.action == Action::function &&
                                        child.head->name.size() <= 2 && child.head->name != "fn");
    const std::string text = step_text(child, literals);
    parts.push_back(binds_weaker && child.action != Action::both ? concat('(', text, ')') : text);
  });
  const auto all = [&](std::string_view separator) {
    return join(parts, separator, [](const std::string& part) { return part; });
  };
  switch (step.action) {
  case Action::capture: return std::string(step.head->name);
  case Action::wildcard: return "_";
  case Action::literal: return constant_text(literals[step.index]);
  case Action::about: return concat("about ", parts[0]);
  case Action::list: return concat('[', all(", "), ']');
  case Action::items: return concat(parts[0] == "_" ? "" : parts[0], "...");
  case Action::choice: return all(" | ");
  case Action::both: return all(" && ");
  case Action::either: return all(" || ");
  case Action::or_else: return parts[0];
  case Action::call:
  case Action::family: return concat(callee_text(step), '(', all(", "), ')');
  case Action::function:
    if (is_operator && parts.size() == 2) return all(concat(' ', step.head->name, ' '));
    return concat(step.head->name, '(', all(", "), ')');
  case Action::each:
  case Action::shaped:
  case Action::named:
  case Action::roots:
  case Action::root:
  case Action::results: break;
  }
  return parts.back();
}

} // namespace graft::detail
