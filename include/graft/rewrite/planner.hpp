// Makes the plan for a match, or remembers it: models repeat their layers, and so their types.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <graft/rewrite/evaluate.hpp>
#include <graft/rewrite/matcher.hpp>
#include <graft/rewrite/plan.hpp>
#include <graft/support/hash_index.hpp>
#include <span>

namespace graft::detail {

template <RewritableGraph G>
class Planner {
public:
  using Match = typename Matcher<G>::Match;
  using Values = SmallVector<typename G::ValueRef, 16>;

  /// Also sets `inputs` to the values that the plan's inputs stand for.
  const Plan& plan(const G& graph, const BoundRule& rule, const Match& match, Values& inputs) {
    const auto root = match.nodes.front();
    const Form& form = graph.form(root);
    key_.clear();
    inputs.clear();
    const auto add = [&](std::uintptr_t word) { key_.push_back(word); };
    const auto add_address = [&](const void* address) { add(reinterpret_cast<std::uintptr_t>(address)); };
    const auto add_operand = [&](const Site<G>& site, std::size_t offset) {
      inputs.push_back(graph.operand(site.owner, site.first_operand + offset));
      add_address(&graph.type(inputs.back()));
    };
    add_address(&rule);
    add_address(&form);
    add(match.result);
    for_each_replaced(graph, match, [&](const Type* type) { add_address(type); });
    for (const std::uint32_t capture : rule.read_captures) {
      const Site<G>& site = *match.captures[capture];
      if (site.arg->is_operand()) {
        add_operand(site, 0);
        continue;
      }
      add_address(site.arg);
      if (site.is_dim()) add(site.dim_count(graph));
      if (site.first_operand == graph.form(site.owner).operand_count) continue;
      for (std::size_t i = 0, count = site.arg->operand_count(); i < count; ++i) add_operand(site, i);
    }
    // Mixed once at the end: a multiplication for each word would chain them all.
    std::uint64_t folded = 0;
    for (const std::uintptr_t word : key_) folded = std::rotl(folded, 11) + word;
    const std::uint64_t hash = Hasher().add(folded).value();
    const Entry* known = known_.find(hash, [&](const Entry& entry) { return std::ranges::equal(entry.key, key_); });
    return known != nullptr ? known->plan : remember(graph, rule, match, inputs, hash);
  }

private:
  struct Entry {
    std::span<const std::uintptr_t> key;
    Plan plan;
  };

  static void for_each_replaced(const G& graph, const Match& match, auto&& visit) {
    const auto root = match.nodes.front();
    if (match.result != all_results) return visit(&graph.type(graph.result(root, match.result)));
    for (std::size_t i = 0; i < graph.form(root).result_count; ++i) visit(&graph.type(graph.result(root, i)));
  }

  [[gnu::noinline]] const Plan& remember(const G& graph, const BoundRule& rule, const Match& match,
                                         const Values& inputs, std::uint64_t hash) {
    const std::size_t symbols_before = graph.store().symbols().fresh_count();
    const Entry* entry = arena_.make(Entry{arena_.copy<std::uintptr_t>(key_), make(graph, rule, match, inputs)});
    // A size that depends on data belongs to one node.
    if (graph.store().symbols().fresh_count() == symbols_before) known_.insert(hash, entry);
    return entry->plan;
  }

  Plan make(const G& graph, const BoundRule& rule, const Match& match, const Values& inputs) {
    Draft draft(graph.store());
    PlanMaker maker(draft, arena_, HasStrides<G>);
    SmallVector<Arg, 16> captures(rule.table.capture_count, none);
    for (const std::uint32_t capture : rule.read_captures) {
      const Site<G>& site = *match.captures[capture];
      const auto counted_from_front = [&](const Arg& dim) { return normalized(dim, site.dim_count(graph)); };
      const Arg arg = site.is_dim() ? map_leaves(*site.arg, draft.arena(), counted_from_front) : *site.arg;
      captures[capture] = draft.adopt(arg, [&](const Arg&) { return &graph.type(inputs[draft.input_count()]); });
    }
    const std::span<const Arg> literals = std::span(rule.literals).subspan(rule.table.left_literals);
    if (!rule.table.guard.empty()) {
      const Value holds =
          Evaluator{draft, captures, literals.subspan(rule.table.right_literals)}(rule.table.guard.front());
      if (!draft.status()) return maker.refuse("the guard has no answer: ", draft.status().error().message);
      if (truth_of(holds) != Truth::yes) return {.refusal = "the guard does not hold"};
      draft.discard_nodes();
    }
    const Value replacement = Evaluator{draft, captures, literals}(rule.table.right.front());
    if (!draft.status()) return maker.refuse(draft.status().error().message);
    ResultTypes replaced;
    for_each_replaced(graph, match, [&](const Type* type) { replaced.push_back(type); });
    return maker.make(graph.form(match.nodes.front()), match.result == all_results ? 0 : match.result, replaced,
                      replacement.is_list() ? replacement.items()
                                            : std::span<const Arg>(static_cast<const Arg*>(&replacement), 1));
  }

  SmallVector<std::uintptr_t, 32> key_;
  Arena arena_;
  HashIndex<const Entry> known_;
};

} // namespace graft::detail
