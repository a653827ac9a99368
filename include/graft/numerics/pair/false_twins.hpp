// Merges the pairs whose values, as a run shows, only look alike.
#pragma once

#include <algorithm>
#include <graft/numerics/comparison.hpp>
#include <graft/numerics/shadow/channel_scales.hpp>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace graft::detail::numerics {

/// B may hold a value with a scale that it undoes later. The pair that makes the value and the pair that undoes the
/// scale then both have a large error of their own, and neither is at fault. Errors here are relative ones.
class FalseTwins {
public:
  explicit FalseTwins(Twins& twins) : twins_(&twins) {}

  /// Takes what a run with the present pairs has found, and changes the pairs or else gives false.
  bool revise(const Comparison& found, Span<const ErrorUpToScales> errors_up_to_scales) {
    look_at(found);
    up_to_scales_ = errors_up_to_scales;
    if (undo_failed_trials()) return true;
    if (++rounds_ > most_rounds) return false;
    merged_.assign(pairs().size(), false);
    // The surer signs come first. Trials undo a chain of scales one link in a round, which a long one has no time for.
    const auto is_open = [&] { return !lean::contains(merged_, true); };
    for (std::size_t i = 0; i < pairs().size(); ++i) {
      merge_unfinished_sources(i);
      merge_sources_if(i, &FalseTwins::is_other_view);
    }
    if (is_open() && rounds_ <= most_rounds / 2) start_trials();
    if (is_open()) {
      for (std::size_t i = 0; i < pairs().size(); ++i) merge_sources_if(i, &FalseTwins::is_undone_by);
    }
    std::vector<Link> links;
    for (std::size_t i = 0; i < pairs().size(); ++i) {
      if (!merged_[i]) continue;
      links.push_back(pairs()[i].origins);
      if (!is_fed_by_merged(i) && !pairs()[i].is_insertion() && looks_scaled(i))
        suspects_[pairs()[i].b.principal.index] = {pairs()[i].a.principal, up_to_scales_[i].least};
    }
    if (!links.empty()) twins_->unlink(links);
    return !links.empty();
  }

  /// After the last run: a merged pair is named after an earlier part of it whose error, scales aside, is the pair's.
  void choose_principals(const Comparison& found) {
    look_at(found);
    for (std::size_t i = 0; i < pairs().size(); ++i) {
      for (const NodeId node : pairs()[i].b.nodes) {
        const auto suspect = suspects_.find(node.index);
        if (suspect != suspects_.end() && suspect->second.error > std::max(clearly_less * own(i), least_moved_scale))
          twins_->set_principals(i, suspect->second.reference, node);
      }
    }
  }

private:
  static constexpr int most_rounds = 12;
  static constexpr double clearly_less = 0.7;
  /// No quantisation that is of use has as large an error.
  static constexpr double ruinous = 0.3;
  static constexpr double far_db = 20;

  /// A merger that stands if it lessens the error of one of the pairs that follow.
  struct Trial {
    std::vector<Link> links{};
    /// Their origins in B, each with its error before the merger.
    std::vector<std::pair<ValueId, double>> followers{};
  };
  struct Suspect {
    NodeId reference;
    double error;
  };

  const std::vector<Pair>& pairs() const { return twins_->pairs(); }
  const NodeComparison& node(std::size_t pair) const { return found_->nodes[pair]; }
  double own(std::size_t pair) const { return node(pair).own ? node(pair).own->relative_l2() : 0; }
  bool looks_scaled(std::size_t pair) const {
    return up_to_scales_[pair].least < clearly_less * std::min(own(pair), 1.0);
  }

  void look_at(const Comparison& found) {
    found_ = &found;
    pair_of_.clear();
    followers_.assign(pairs().size(), {});
    for (std::size_t i = 0; i < pairs().size(); ++i) {
      for (const auto& [source, user] : pairs()[i].b.frontier) {
        if (const std::optional<std::size_t> made = pair_of(source)) followers_[*made].push_back(i);
      }
      // An input stays linked, whatever B does to it.
      if (!pairs()[i].output && twins_->b().graph().producer(pairs()[i].origins.b))
        pair_of_.emplace(pairs()[i].origins.b.index, i);
    }
    outputs_.clear();
    for (const Arg& output : twins_->b().outputs()) {
      if (output.is_tensor()) outputs_.insert(twins_->b().origin(value_id(output)).index);
    }
  }

  std::optional<std::size_t> pair_of(ValueId origin) const {
    const auto found = pair_of_.find(origin.index);
    return found != pair_of_.end() ? std::optional(found->second) : std::nullopt;
  }

  bool is_fed_by_merged(std::size_t pair) const {
    return lean::any_of(pairs()[pair].b.frontier, [&](const auto& use) {
      const std::optional<std::size_t> source = pair_of(use.first);
      return source && merged_[*source];
    });
  }

  bool undo_failed_trials() {
    const auto is_better = [&](const std::pair<ValueId, double>& before) {
      const std::optional<std::size_t> pair = pair_of(before.first);
      return pair && node(*pair).own && own(*pair) < std::min(clearly_less * before.second, 1.0);
    };
    std::vector<Link> links;
    for (const Trial& trial : std::exchange(trials_, {})) {
      if (lean::none_of(trial.followers, is_better)) links.insert(links.end(), trial.links.begin(), trial.links.end());
    }
    if (!links.empty()) twins_->relink(links);
    return !links.empty();
  }

  void merge_unfinished_sources(std::size_t pair) {
    if (!node(pair).own || !pairs()[pair].is_insertion()) return;
    for (const auto& [origin, user] : pairs()[pair].b.frontier) {
      const std::optional<std::size_t> source = pair_of(origin);
      if (source && pairs()[*source].origins.a == pairs()[pair].origins.a && is_finished_by(*source, pair))
        merged_[*source] = true;
    }
  }

  /// Asks `is_false` of each pair that the pair's shadow may be fed from.
  void merge_sources_if(std::size_t pair, bool (FalseTwins::*is_false)(std::size_t, std::size_t) const) {
    if (!node(pair).own) return;
    for (const auto& [origin, user] : pairs()[pair].a.frontier) {
      for (const ValueId twin : twins_->links().twins_of_a(origin)) {
        const std::optional<std::size_t> source = pair_of(twin);
        if (source && (this->*is_false)(*source, pair)) merged_[*source] = true;
      }
    }
  }

  /// Whether ops that only B has bring the source's value to A's, as a scale and a bias after a product do. If they do
  /// so badly, they and the source are both far off, in one module.
  bool is_finished_by(std::size_t source, std::size_t added) const {
    if (own(source) <= least_moved_scale || is_fed_by_merged(source)) return false;
    if (node(added).accumulated.relative_l2() < clearly_less * node(source).accumulated.relative_l2()) return true;
    return std::min(own(source), own(added)) > ruinous && node(source).node.module == node(added).node.module;
  }

  /// Whether the source is a mere view and far from its twin, as a key and its transpose are, and A does not do with it
  /// what B does.
  bool is_other_view(std::size_t source_pair, std::size_t next_pair) const {
    constexpr double clean_db = 90;
    const NodeComparison& source = node(source_pair);
    const NodeComparison& next = node(next_pair);
    const Graph& graph = twins_->b().graph();
    const bool is_far_view = graph.form(graph.producer(pairs()[source_pair].origins.b)).effects.is_view() &&
                             source.nodes.size() == 1 && source.own && source.own->sqnr_db() < far_db;
    return is_far_view && !next.as_output &&
           next.own->sqnr_db() < (next.nodes.size() == next.reference_nodes.size() ? far_db : clean_db);
  }

  /// Whether the source is far from its twin, yet the next pair is close to its own, and closer than A's nodes are when
  /// fed with it.
  bool is_undone_by(std::size_t source, std::size_t next) const {
    constexpr double margin_db = 10;
    const double limit = node(next).accumulated.sqnr_db() - margin_db;
    return node(next).own->sqnr_db() < limit && node(source).accumulated.sqnr_db() < std::min(limit, far_db);
  }

  /// Of several pairs with one follower the likeliest is tried, since it may explain the follower's error alone. A
  /// scale that differs from channel to channel has likely moved, while one for all elements may well be a fault.
  void start_trials() {
    is_on_trial_.assign(pairs().size(), false);
    for (std::size_t i = 0; i < pairs().size(); ++i) {
      const bool is_by_channel = up_to_scales_[i].least < clearly_less * up_to_scales_[i].uniform;
      if (looks_scaled(i) && (is_by_channel || pairs()[i].is_insertion())) try_as_scaled(i);
    }
    for (std::size_t i = 0; i < pairs().size(); ++i) {
      if (looks_scaled(i)) try_as_scaled(i);
    }
    for (std::size_t i = 0; i < pairs().size(); ++i) {
      if (own(i) > ruinous) try_as_scaled(i);
    }
  }

  /// Merges a pair that may hold a moved scale on trial, with the ops that would pass the scale on, into the layers
  /// that would undo it. That goes by own errors, which a fault elsewhere does not disturb.
  void try_as_scaled(std::size_t first) {
    constexpr std::size_t most_passed = 32;
    const ValueId origin = pairs()[first].origins.b;
    if (pair_of(origin) != first || is_on_trial_[first] || tried_.contains(origin.index)) return;
    const double error = std::min(own(first), 1.0);
    std::vector<std::size_t> passed{first};
    Trial trial;
    double worst = 0;
    bool meets_insertion = false;
    for (std::size_t i = 0; i < passed.size(); ++i) {
      if (passed.size() > most_passed || outputs_.contains(pairs()[passed[i]].origins.b.index)) return;
      trial.links.push_back(pairs()[passed[i]].origins);
      for (const std::size_t next : followers_[passed[i]]) {
        if (!node(next).own || pairs()[next].output || is_on_trial_[next]) return;
        if (twins_->b().is_layer(pairs()[next].b.principal) || own(next) > error / 4) {
          trial.followers.emplace_back(pairs()[next].origins.b, own(next));
          worst = std::max(worst, own(next));
          meets_insertion = meets_insertion || pairs()[next].is_insertion();
        } else if (passed.size() <= most_passed && !lean::contains(passed, next)) {
          passed.push_back(next);
        }
      }
    }
    if (worst <= error / 4) return;
    for (const std::size_t pair : passed) is_on_trial_[pair] = merged_[pair] = true;
    for (const auto& [follower, before] : trial.followers) {
      if (const std::optional<std::size_t> pair = pair_of(follower)) is_on_trial_[*pair] = true;
    }
    tried_.insert(origin.index);
    // A bad follower of a value whose only flaw is a scale answers for both, even if it undoes that scale wrongly.
    const bool is_sure =
        !meets_insertion && up_to_scales_[first].least < error / 10 && worst > std::min(clearly_less * error, ruinous);
    if (!is_sure) trials_.push_back(std::move(trial));
  }

  Twins* twins_;
  int rounds_ = 0;
  std::vector<Trial> trials_;
  /// The indices of the origins of B with which a trial has begun.
  std::unordered_set<std::uint32_t> tried_;
  /// By the index of the principal that a merged pair had in B.
  std::unordered_map<std::uint32_t, Suspect> suspects_;

  // These hold for the latest run. The vectors have an item for each pair, and the keys are origins of B.
  const Comparison* found_ = nullptr;
  Span<const ErrorUpToScales> up_to_scales_;
  std::vector<std::vector<std::size_t>> followers_;
  std::vector<bool> merged_;
  /// True for the followers in a trial too.
  std::vector<bool> is_on_trial_;
  std::unordered_map<std::uint32_t, std::size_t> pair_of_;
  std::unordered_set<std::uint32_t> outputs_;
};

} // namespace graft::detail::numerics
