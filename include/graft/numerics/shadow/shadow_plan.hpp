// What of A a shadow copies, and which values of B it is fed.
#pragma once

#include <algorithm>
#include <graft/numerics/pair/twins.hpp>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace graft::detail::numerics {

/// A node of A to copy, or a value of A in whose place a twin is fed.
struct ShadowStep {
  NodeId node{};
  ValueId entry{};
  ValueId twin{};
};

struct ShadowPlan {
  /// In the order of A.
  std::vector<ShadowStep> steps{};
  /// Whether any value that it uses is written, in either model.
  bool meets_writes = false;
};

/// Where a value of B goes into A: A's integers if it quantises the origin, and else its reading.
inline ValueId entry_of(const Side& a, ValueId origin) {
  const NodeId quantizer = a.quantizer(origin);
  return quantizer ? a.graph().result(quantizer) : a.reading(origin);
}

class ShadowPlanner {
public:
  explicit ShadowPlanner(const Twins& twins) : twins_(&twins), a_(&twins.a()), b_(&twins.b()) {}

  /// It goes no further back than the values that `is_at_hand`. The error says why there can be no shadow.
  Result<ShadowPlan> plan(const Pair& pair, auto&& is_at_hand) const {
    const Graph& graph = a_->graph();
    ShadowPlan plan;
    std::unordered_set<std::uint32_t> seen;
    std::unordered_set<std::uint32_t> copied;
    Fed fed;
    if (pair.output &&
        !(a_->writes_before({}, pair.origins.a).empty() && b_->writes_before({}, pair.origins.b).empty()))
      return failure("output ", *pair.output, " is written after it is made");
    std::vector<ValueId> pending{a_->reading(pair.origins.a)};
    while (!pending.empty()) {
      const ValueId value = pending.back();
      pending.pop_back();
      if (!seen.insert(value.index).second) continue;
      plan.meets_writes = plan.meets_writes || a_->is_written(value);
      const NodeId node = graph.producer(value);
      std::size_t first_operand = 0;
      if (const ValueId twin = twin_to_feed(value, pair)) {
        plan.steps.push_back({node, value, twin});
        fed.emplace(value.index, twin);
        plan.meets_writes = plan.meets_writes || b_->is_written(b_->reading(twin));
        if (!node || node != a_->quantizer(a_->origin(value))) continue;
        first_operand = 1;
      } else if (!node && !a_->spec(value)->weight) {
        return failure("it needs %", a_->notes().name(value), " before B has it");
      } else if (!node && a_->is_written(value)) {
        return failure("B has no counterpart of the buffer ", a_->spec(value)->fqn);
      } else if (!node || (a_->origin(value) != pair.origins.a && is_at_hand(value)) ||
                 !copied.insert(node.index).second) {
        continue;
      } else {
        plan.steps.push_back({node});
      }
      for (std::size_t i = first_operand; i < graph.form(node).operand_count; ++i)
        pending.push_back(graph.operand(node, i));
    }
    std::ranges::sort(plan.steps, {},
                      [&](const ShadowStep& step) { return std::pair(a_->position(step.node), step.entry.index + 1); });
    for (const ShadowStep& step : plan.steps) {
      if (const std::string why = step.entry ? "" : objection(step.node, pair, fed, copied); !why.empty())
        return failure('%', a_->notes().name(step.node), ' ', why);
    }
    return plan;
  }

private:
  /// By the index of a value of A, the twin that is fed in its place.
  using Fed = std::unordered_map<std::uint32_t, ValueId>;

  ValueId twin_to_feed(ValueId value, const Pair& pair) const {
    const ValueId origin = a_->origin(value);
    if (!twins_->links().has_a(origin)) return {};
    // An input of A has no other way in, so its twin is fed before the casts that follow it.
    const bool is_own_input = !a_->graph().producer(value) && value == origin;
    if (value != entry_of(*a_, origin) && !is_own_input) return {};
    const auto position = [&](ValueId b) { return reading_position(*b_, b); };
    ValueId found;
    for (const ValueId twin : twins_->links().twins_of_a(origin)) {
      const bool is_late = twin == pair.origins.b || position(twin) > position(pair.origins.b);
      if (is_late && !is_own_input && !pair.output) continue;
      if (!found || pair.b.first_user(twin) != nullptr) found = twin;
    }
    return found;
  }

  /// Whether the twin is written before B's nodes of the pair use it, and so holds what A's writes make too.
  bool is_written_in_b(ValueId twin, const Pair& pair) const {
    const NodeId* user = pair.b.first_user(twin);
    return !b_->writes_before(user != nullptr ? *user : pair.b.principal, b_->reading(twin)).empty();
  }

  std::string objection(NodeId node, const Pair& pair, const Fed& fed,
                        const std::unordered_set<std::uint32_t>& copied) const {
    const Graph& graph = a_->graph();
    if (graph.op(node).def == nullptr) return "is not declared";
    if (Storage(graph).effects(node).random) return "draws random numbers";
    for (std::size_t i = 0; i < graph.form(node).operand_count; ++i) {
      const ValueId operand = graph.operand(node, i);
      const auto twin = fed.find(operand.index);
      if (twin != fed.end() && is_written_in_b(twin->second, pair)) continue;
      for (const NodeId write : a_->writes_before(node, operand)) {
        if (!copied.contains(write.index)) return concat("reads what %", a_->notes().name(write), " writes");
      }
    }
    return {};
  }

  const Twins* twins_;
  const Side* a_;
  const Side* b_;
};

} // namespace graft::detail::numerics
