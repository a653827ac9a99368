// The backtracking interpreter of a rule's left side.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <graft/rewrite/bound_rule.hpp>
#include <graft/rewrite/site.hpp>
#include <span>
#include <vector>

namespace graft::detail {

/// Runs through the tests in order. Each call that matches gives its children their sites; a child without one is
/// skipped. A choice runs all the rest of the table once for each option, so any later failure retries it.
template <RewritableGraph G>
class Matcher {
public:
  using Node = typename G::NodeRef;
  using Val = typename G::ValueRef;

  struct Match {
    /// The root first. A node that the pattern reaches twice is there twice.
    std::span<const Node> nodes;
    /// By capture number.
    std::span<const Site<G>* const> captures;
    /// The result of the root that is to be replaced, or `all_results`.
    std::uint32_t result;
  };

  Matcher(const G& graph, std::size_t most_tests) : graph_(&graph), sites_(most_tests + 1), nodes_(most_tests) {}

  /// Offers each way in which the rule matches at `root` to `accept`, until that returns true.
  bool match(const BoundRule& rule, Node root, auto&& accept) {
    rule_ = &rule;
    root_ = root;
    sites_[0] = {&graph_->form(root).call};
    return run(0, {}, accept);
  }

  /// Whether a match has failed only for the uses of a value since the last call; those may yet go.
  bool take_blocked() { return std::exchange(blocked_, false); }

private:
  struct Progress {
    std::uint64_t bound = 0;
    std::size_t node_count = 0;
  };

  bool run(std::size_t at, Progress progress, auto& accept) {
    const std::span<const Test> tests = rule_->tests;
    while (at < tests.size()) {
      const Test& test = tests[at];
      const Site<G>& site = sites_[at];
      if (site.arg == nullptr) {
        at += test.size;
        continue;
      }
      switch (test.action) {
      case Action::capture:
        if (!bind(test.index, site, progress)) return false;
        if (test.size > 1) sites_[at + 1] = site;
        break;
      case Action::literal:
        if (!site.equals(*graph_, rule_->literals[test.index])) return false;
        break;
      case Action::list:
        if (!enter_list(at)) return false;
        break;
      case Action::call:
        if (!test.optional) {
          if (!enter_call(at, progress)) return false;
          break;
        }
        if (Progress with_call = progress; enter_call(at, with_call) && run(at + 1, with_call, accept)) return true;
        for_each_child(test, [&](const Test& child) { site_of(child) = child.position == 0 ? site : Site<G>{}; });
        break;
      case Action::any_op:
        if (!enter_any_op(at, progress)) return false;
        break;
      case Action::choice: return choose(at, progress, accept);
      default: break;
      }
      ++at;
    }
    return accept(Match{{nodes_.data(), progress.node_count}, captures_, result_});
  }

  [[gnu::noinline]] bool choose(std::size_t at, Progress progress, auto& accept) {
    const Test& test = rule_->tests[at];
    bool accepted = false;
    for_each_child(test, [&](const Test& option) {
      if (accepted) return;
      for_each_child(test, [&](const Test& child) { site_of(child) = &child == &option ? sites_[at] : Site<G>{}; });
      accepted = run(at + 1, progress, accept);
    });
    return accepted;
  }

  Site<G>& site_of(const Test& test) { return sites_[static_cast<std::size_t>(&test - rule_->tests.data())]; }

  bool bind(std::uint32_t capture, const Site<G>& site, Progress& progress) {
    const std::uint64_t bit = std::uint64_t{1} << capture;
    if ((progress.bound & bit) != 0) return captures_[capture]->same_as(*graph_, site);
    progress.bound |= bit;
    captures_[capture] = &site;
    return true;
  }

  [[gnu::noinline]] bool enter_list(std::size_t at) {
    const Test& test = rule_->tests[at];
    const Site<G>& site = sites_[at];
    if (!site.arg->is_list() && (site.parameter->length == 0 || site.arg->is_none())) return false;
    const std::span<const Arg> items = site.arg->is_list() ? site.arg->items() : std::span(site.arg, 1);
    const std::size_t wanted = child_count(test);
    const bool widened = items.size() == 1 && wanted == site.parameter->length;
    if (items.size() != wanted && !widened) return false;
    Site<G> item{items.data(), site.parameter, site.owner, site.first_operand};
    for_each_child(test, [&](const Test& child) {
      site_of(child) = item;
      if (!widened) item.first_operand += static_cast<std::uint32_t>(item.arg++->operand_count());
    });
    return true;
  }

  bool enter_call(std::size_t at, Progress& progress) {
    const Test& test = rule_->tests[at];
    const Site<G>& site = sites_[at];
    const bool at_root = site.owner == Node{};
    if (!at_root && !site.arg->is_operand()) return false;
    const Val value = at_root ? Val{} : graph_->operand(site.owner, site.first_operand);
    const Node node = at_root ? root_ : graph_->producer(value);
    if (node == Node{}) return false;
    const Form& form = graph_->form(node);
    if (form.op_id != test.op_id) return false;
    if (test.index != all_results &&
        (test.index >= form.result_count || (!at_root && graph_->result(node, test.index) != value)))
      return false;
    if (const std::uint64_t left_out = form.non_default & ~test.given; left_out != 0 && !mean_defaults(node, left_out))
      return false;
    if (at_root ? !others_unused(form, test.index) : test.single_use && !used_only_by(value, site.owner)) {
      blocked_ = true;
      return false;
    }
    if (at_root) result_ = test.index;
    nodes_[progress.node_count++] = node;
    Site<G>* child_site = &sites_[at + 1];
    const Test* const end = &test + test.size;
    for (const Test* child = &test + 1; child != end; child_site += child->size, child += child->size) {
      *child_site = Site<G>::of(form, node, child->position);
    }
    return true;
  }

  /// A dim may differ from its default and still mean the same.
  [[gnu::noinline]] bool mean_defaults(Node node, std::uint64_t positions) const {
    const Form& form = graph_->form(node);
    for (; positions != 0; positions &= positions - 1) {
      const auto position = static_cast<std::size_t>(std::countr_zero(positions));
      if (!Site<G>::of(form, node, position).equals(*graph_, form.op->defaults[position])) return false;
    }
    return true;
  }

  bool enter_any_op(std::size_t at, Progress& progress) {
    const Form& form = graph_->form(root_);
    const Test& test = rule_->tests[at];
    if (!test.select(*form.op->def)) return false;
    whole_call_ = {&form.call, nullptr, root_, 0};
    result_ = all_results;
    nodes_[progress.node_count++] = root_;
    return bind(test.index, whole_call_, progress);
  }

  bool others_unused(const Form& form, std::uint32_t result) const {
    for (std::size_t i = 0; result != all_results && i < form.result_count; ++i) {
      if (i != result && is_used(*graph_, graph_->result(root_, i))) return false;
    }
    return true;
  }

  bool used_only_by(Val value, Node owner) const {
    for (const Node user : graph_->users(value)) {
      if (user != owner) return false;
    }
    return true;
  }

  const G* graph_;
  const BoundRule* rule_ = nullptr;
  Node root_{};
  std::uint32_t result_ = all_results;
  bool blocked_ = false;
  std::vector<Site<G>> sites_;
  std::vector<Node> nodes_;
  Site<G> whole_call_;
  std::array<const Site<G>*, most_captures> captures_{};
};

} // namespace graft::detail
