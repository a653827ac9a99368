// Validates a model without running it.
#pragma once

#include <graft/io/guards/guard_value.hpp>
#include <graft/io/guards/model_guards.hpp>
#include <graft/io/model.hpp>
#include <graft/passes/check.hpp>
#include <graft/passes/check/checker.hpp>

namespace graft {
namespace detail {

/// A guard that was not read, or that has no value at a point, excuses nothing.
inline SizeTrials trials_within_guards(const Model& model) {
  return SizeTrials([&graph = model.graph(), guards = InputGuards(model)](const SizePoint& point) {
    const auto read = [&](const GuardTerm& term) {
      const bool is_size = term.op == GuardOp::size || graph.type(graph.inputs()[term.input]).kind == TypeKind::integer;
      const std::optional<double> size = is_size ? point.value(size_read_by(term, graph)) : std::nullopt;
      return size ? python_integer(*size) : Arg();
    };
    return lean::all_of(guards.all(), [&](const InputGuard& guard) { return guard_holds(guard, read).value_or(true); });
  });
}

} // namespace detail

/// As for its graph, but a recorded size need be right only for the inputs that the archive's guards let through.
inline CheckReport check(const Model& model) {
  return detail::Checker(model.graph().store(), nullptr, detail::trials_within_guards(model)).run(model.graph());
}

/// The same with a target's terms on dtypes in place of PyTorch's, for the ops for which it has any.
inline Result<CheckReport> check(const Model& model, const AnyTarget& profile) {
  if (!profile.status()) return profile.status().error();
  return detail::Checker(model.graph().store(), &detail::table_of(profile), detail::trials_within_guards(model))
      .run(model.graph());
}

} // namespace graft
