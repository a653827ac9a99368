// Turns the heads of a side into its steps.
#pragma once

#include <graft/pattern/table/table.hpp>

namespace graft::detail {

/// Takes one side after the other from a list of heads. The checks then number the captures and the literals.
struct Flattener {
  const Head* const* next;
  /// Room for a step for each head.
  Step* out;
  /// The `Feature`s of the side.
  unsigned features = 0;
  bool has_chosen_a_result = false;

  constexpr void add(std::uint32_t position = 0) {
    const Head& head = **next++;
    Step* const step = out;
    if (head.mark != Mark::none) return add(position), mark(head, *step);
    *out++ = {&head, head.action, false, false, false, position, 1, all_results};
    features |= head.features;
    if (head.arity == 0) return;
    const bool has_positions = head.action == Action::call || (head.action == Action::family && !head.callees.empty());
    for (std::uint32_t i = 0; i < head.arity; ++i)
      add(has_positions ? static_cast<std::uint32_t>(head.positions[i]) : (head.action == Action::family ? i : 0));
    step->size = static_cast<std::uint32_t>(out - step);
    if (has_positions && step[1].action == Action::literal) features |= may_refuse_float;
  }

private:
  constexpr void mark(const Head& head, Step& step) {
    if (head.mark == Mark::single_use) return mark_single_use(step);
    Step* marked = &step;
    while (marked->action == Action::named) ++marked;
    marked->optional |= head.mark == Mark::optional;
    marked->whole_call |= head.mark == Mark::whole_call;
    if (head.mark != Mark::result) return;
    if (has_chosen_a_result && marked->index == all_results) features |= opaque_to_sets;
    has_chosen_a_result = true;
    marked->index = head.result;
  }

  /// Marks each call that the step may be.
  static constexpr void mark_single_use(Step& step) {
    Step& inner = unwrapped(step);
    if (inner.action == Action::choice) for_each_child(inner, mark_single_use);
    else inner.single_use = true;
  }
};

} // namespace graft::detail
