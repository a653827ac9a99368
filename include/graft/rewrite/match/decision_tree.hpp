// Selects the rules that may match a node, by its op and the ops of its operands.
#pragma once

#include <graft/graph/concept.hpp>
#include <graft/rewrite/match/requirements.hpp>

namespace graft::detail {

/// Each fork looks at the op at one path from the root. Rules that do not care go down a branch of their own, and both
/// branches are followed; a rule is in it once for each of its variants, and no more.
class DecisionTree {
public:
  using Candidates = SmallVector<std::uint32_t, 16>;

  [[gnu::cold]] DecisionTree(const Context& context, Span<const BoundRule> rules) {
    Vector<Vector<Entry>> by_op(context.ops().size() + 1);
    for (std::uint32_t number = 0; number < rules.size(); ++number) {
      depth_ = lean::max(depth_, rules[number].depth);
      most_tests_ = lean::max(most_tests_, rules[number].tests.size());
      Requirements(rules[number]).for_each_root([&](std::uint32_t op_id, Needs needs) {
        by_op[op_id].push_back({number, std::move(needs)});
      });
    }
    for (Vector<Entry>& entries : by_op) roots_.push_back(build(entries));
  }

  /// Of the deepest rule, and the longest.
  std::size_t depth() const { return depth_; }
  std::size_t most_tests() const { return most_tests_; }

  bool has_rules_for(const Form& form) const { return roots_[form.op_id] != no_fork; }

  /// In the order of `rules`. Valid until `scratch` changes.
  template <ReadableGraph G>
  Span<const std::uint32_t> candidates(const G& graph, typename G::NodeRef node, Candidates& scratch) const {
    const Fork& root = forks_[roots_[graph.form(node).op_id]];
    return root.path == 0 ? Span<const std::uint32_t>(root.rules) : select(graph, node, scratch);
  }

private:
  struct Entry {
    std::uint32_t rule;
    Needs requirements;
  };
  struct Branch {
    std::uint32_t op_id;
    std::uint32_t fork;
  };

  struct Fork {
    Vector<std::uint32_t> rules{};
    Path path = 0;
    /// Sorted by op.
    Vector<Branch> branches{};
    std::uint32_t otherwise = no_fork;
  };

  static constexpr std::uint32_t no_fork = ~std::uint32_t{0};
  // The matcher rejects this many rules as fast as a fork would.
  static constexpr std::size_t few_rules = 2;

  /// The path that most entries look at, the shortest of equals; 0 if none looks at any.
  [[gnu::cold]] static Path commonest_path(Span<const Entry> entries) {
    HashMap<Path, std::uint32_t> counts;
    Path best = 0;
    std::uint32_t most = 0;
    for (const Entry& entry : entries) {
      for (const Need& need : entry.requirements) {
        const std::uint32_t count = ++counts[need.path];
        if (count > most || (count == most && need.path < best)) best = need.path, most = count;
      }
    }
    return best;
  }

  /// It uses up the entries, which are in the order of their rules.
  [[gnu::noinline, gnu::cold]] std::uint32_t build(Span<Entry> entries) {
    if (entries.empty()) return no_fork;
    Fork fork{.path = entries.size() > few_rules ? commonest_path(entries) : 0};
    Vector<Vector<Entry>> groups;
    Vector<Entry> indifferent;
    for (Entry& entry : entries) {
      const Need* const need = lean::find(entry.requirements, fork.path, &Need::path);
      if (fork.path == 0 || entry.requirements.empty()) {
        if (fork.rules.empty() || fork.rules.back() != entry.rule) fork.rules.push_back(entry.rule);
      } else if (need == entry.requirements.end()) {
        indifferent.push_back(std::move(entry));
      } else {
        const std::uint32_t group = group_for(need->op_id, fork.branches);
        entry.requirements.erase(static_cast<std::size_t>(need - entry.requirements.begin()));
        groups.room(group + 1)[group].push_back(std::move(entry));
      }
    }
    for (Branch& branch : fork.branches) branch.fork = build(groups[branch.fork]);
    fork.otherwise = build(indifferent);
    forks_.push_back(std::move(fork));
    return static_cast<std::uint32_t>(forks_.size() - 1);
  }

  /// Until its fork is built, a branch holds the number of its group of entries.
  [[gnu::cold]] static std::uint32_t group_for(std::uint32_t op_id, Vector<Branch>& branches) {
    const Branch* const later = lean::partition_point(branches, [&](Branch one) { return one.op_id < op_id; });
    const auto place = static_cast<std::size_t>(later - branches.begin());
    if (later == branches.end() || later->op_id != op_id)
      branches.insert(place, {op_id, static_cast<std::uint32_t>(branches.size())});
    return branches[place].fork;
  }

  template <class G>
  [[gnu::noinline]] Span<const std::uint32_t> select(const G& graph, typename G::NodeRef node,
                                                     Candidates& scratch) const {
    scratch.clear();
    collect(graph, node, roots_[graph.form(node).op_id], scratch);
    lean::sort(scratch, [](std::uint32_t a, std::uint32_t b) { return a < b; });
    return {scratch.data(), lean::unique(scratch)};
  }

  template <class G>
  void collect(const G& graph, typename G::NodeRef root, std::uint32_t index, Candidates& found) const {
    for (; index != no_fork; index = forks_[index].otherwise) {
      const Fork& fork = forks_[index];
      found.append(fork.rules);
      if (fork.path == 0) continue;
      const std::uint32_t op_id = op_at(graph, root, fork.path);
      const Branch* branch = lean::partition_point(fork.branches, [&](Branch one) { return one.op_id < op_id; });
      if (branch != fork.branches.end() && branch->op_id == op_id) collect(graph, root, branch->fork, found);
    }
  }

  template <class G>
  static std::uint32_t op_at(const G& graph, typename G::NodeRef node, Path path) {
    for (; path != 0; path >>= 8) {
      const std::size_t position = (path & 0xff) - 1;
      const Form& form = graph.form(node);
      if (position >= form.args().size() || form.first_operand[position] == form.first_operand[position + 1])
        return no_op;
      node = graph.producer(graph.operand(node, form.first_operand[position]));
      if (node == typename G::NodeRef{}) return no_op;
    }
    return graph.form(node).op_id;
  }

  Vector<std::uint32_t> roots_;
  Vector<Fork> forks_;
  std::size_t depth_ = 0;
  std::size_t most_tests_ = 0;
};

} // namespace graft::detail
