// Selects the rules that may match a node, by its op and the ops of its operands.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <graft/graph/concept.hpp>
#include <graft/rewrite/match/requirements.hpp>
#include <span>
#include <utility>
#include <vector>

namespace graft::detail {

/// Each fork looks at the op at one path from the root. Rules that do not care go down a branch of their own, and both
/// branches are followed; a rule is in it once for each of its variants, and no more.
class DecisionTree {
public:
  using Candidates = SmallVector<std::uint32_t, 16>;

  DecisionTree(const Context& context, std::span<const BoundRule> rules) : roots_(context.ops().size() + 1, no_fork) {
    std::vector<std::vector<Entry>> by_op(context.ops().size());
    for (std::uint32_t number = 0; number < rules.size(); ++number) {
      depth_ = std::max(depth_, rules[number].depth);
      most_tests_ = std::max(most_tests_, rules[number].tests.size());
      Requirements(rules[number]).for_each_root([&](std::uint32_t op_id, Needs needs) {
        by_op[op_id].push_back({number, std::move(needs)});
      });
    }
    for (std::size_t op = 0; op < by_op.size(); ++op) roots_[op] = build(std::move(by_op[op]));
  }

  /// Of the deepest rule, and the longest.
  std::size_t depth() const { return depth_; }
  std::size_t most_tests() const { return most_tests_; }

  bool has_rules_for(const Form& form) const { return roots_[form.op_id] != no_fork; }

  /// In the order of `rules`. Valid until `scratch` changes.
  template <ReadableGraph G>
  std::span<const std::uint32_t> candidates(const G& graph, typename G::NodeRef node, Candidates& scratch) const {
    const Fork& root = forks_[roots_[graph.form(node).op_id]];
    return root.path.empty() ? root.rules : select(graph, node, scratch);
  }

private:
  struct Entry {
    std::uint32_t rule;
    Needs requirements;
  };
  struct Fork {
    std::vector<std::uint32_t> rules;
    Path path;
    /// Op ids with their forks, sorted.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> branches;
    std::uint32_t otherwise = no_fork;
  };

  static constexpr std::uint32_t no_fork = ~std::uint32_t{0};
  // The matcher rejects this many rules as fast as a fork would.
  static constexpr std::size_t few_rules = 2;

  /// The path that most entries look at, the shortest of equals; empty if none looks at any.
  static Path commonest_path(std::span<const Entry> entries) {
    std::vector<std::pair<const Path*, std::size_t>> counts;
    for (const Entry& entry : entries) {
      for (const Need& requirement : entry.requirements) {
        const auto known =
            std::ranges::find_if(counts, [&](const auto& count) { return *count.first == requirement.path; });
        if (known == counts.end()) counts.emplace_back(&requirement.path, 1);
        else ++known->second;
      }
    }
    const auto best = std::ranges::max_element(counts, [](const auto& a, const auto& b) {
      return a.second != b.second ? a.second < b.second : a.first->size() > b.first->size();
    });
    return best == counts.end() ? Path{} : *best->first;
  }

  std::uint32_t build(std::vector<Entry> entries) {
    if (entries.empty()) return no_fork;
    Fork fork{{}, entries.size() > few_rules ? commonest_path(entries) : Path{}, {}};
    std::vector<std::pair<std::uint32_t, Entry>> deciding;
    std::vector<Entry> indifferent;
    for (Entry& entry : entries) {
      const auto required = std::ranges::find(entry.requirements, fork.path, &Need::path);
      if (fork.path.empty() || entry.requirements.empty()) {
        if (fork.rules.empty() || fork.rules.back() != entry.rule) fork.rules.push_back(entry.rule);
      } else if (required == entry.requirements.end()) {
        indifferent.push_back(std::move(entry));
      } else {
        const std::uint32_t op_id = required->op_id;
        entry.requirements.erase(required);
        deciding.emplace_back(op_id, std::move(entry));
      }
    }
    std::ranges::sort(deciding, {}, [](const auto& pair) { return std::pair(pair.first, pair.second.rule); });
    for (auto next = deciding.begin(); next != deciding.end();) {
      const std::uint32_t op_id = next->first;
      std::vector<Entry> group;
      for (; next != deciding.end() && next->first == op_id; ++next) group.push_back(std::move(next->second));
      fork.branches.emplace_back(op_id, build(std::move(group)));
    }
    fork.otherwise = build(std::move(indifferent));
    forks_.push_back(std::move(fork));
    return static_cast<std::uint32_t>(forks_.size() - 1);
  }

  template <class G>
  [[gnu::noinline]] std::span<const std::uint32_t> select(const G& graph, typename G::NodeRef node,
                                                          Candidates& scratch) const {
    scratch.clear();
    collect(graph, node, roots_[graph.form(node).op_id], scratch);
    std::sort(scratch.begin(), scratch.end());
    return {scratch.begin(), std::unique(scratch.begin(), scratch.end())};
  }

  template <class G>
  void collect(const G& graph, typename G::NodeRef root, std::uint32_t index, Candidates& found) const {
    for (; index != no_fork; index = forks_[index].otherwise) {
      const Fork& fork = forks_[index];
      found.append(fork.rules);
      if (fork.path.empty()) continue;
      const std::uint32_t op_id = op_at(graph, root, fork.path);
      const auto branch = std::lower_bound(fork.branches.begin(), fork.branches.end(), std::pair(op_id, 0U));
      if (branch != fork.branches.end() && branch->first == op_id) collect(graph, root, branch->second, found);
    }
  }

  template <class G>
  static std::uint32_t op_at(const G& graph, typename G::NodeRef node, const Path& path) {
    for (const std::uint32_t position : path) {
      const Form& form = graph.form(node);
      if (position >= form.args().size() || form.first_operand[position] == form.first_operand[position + 1])
        return no_op;
      node = graph.producer(graph.operand(node, form.first_operand[position]));
      if (node == typename G::NodeRef{}) return no_op;
    }
    return graph.form(node).op_id;
  }

  std::vector<std::uint32_t> roots_;
  std::vector<Fork> forks_;
  std::size_t depth_ = 0;
  std::size_t most_tests_ = 0;
};

} // namespace graft::detail
