// Goes through the cases of one rule, from the lowest ranks up.
#pragma once

#include <graft/eval/proving/case.hpp>
#include <graft/eval/proving/report.hpp>
#include <graft/eval/rule_testing/tester.hpp>

namespace graft::detail::proof {

inline constexpr std::string_view disagreement = "  this case has a proof, so a kernel departs from its op's meaning\n";

class Prover {
public:
  /// `rule` is one rule. The tester confirms what the solver finds.
  Prover(const Context& context, Semantics& semantics, RuleTester& tester, RuleSpan rule, const ProofOptions& options)
      : shop_(context, rule.tables.front().caveats.rounding), semantics_(&semantics), tester_(&tester), rule_(rule),
        options_(&options), solver_(options.solver, shop_.formulas.over_reals(), options.effort) {}

  bool has_solver() const { return solver_.is_running(); }
  /// After `run`, a proved rule has a scope. Any other has an obstacle, and a refuted one a counterexample too.
  const std::optional<std::string>& counterexample() const { return counterexample_; }
  const std::string& obstacle() const { return obstacle_; }
  const std::string& scope() const { return scope_; }

  void run() {
    try {
      if (!has_solver()) give_up("the solver `", options_->solver, "` cannot be run");
      const std::optional<std::size_t> highest = lean::max(options_->rank, highest_needed_rank);
      Levels levels;
      for (const Mix mix : {Mix::none, Mix::one, Mix::more}) {
        const std::optional<std::size_t> limit = can_fire_ ? levels.back() : highest;
        const bool has_cases = limit && (mix == Mix::none || most_inputs_ > static_cast<std::size_t>(mix));
        const bool is_first = !can_fire_;
        const std::optional<std::size_t> level = has_cases ? climb(mix, *limit) : limit;
        if (is_first && is_cut_short_ && !level) give_up("it has too many cases");
        // A mix without a case that can fire is covered as far as the next.
        if (is_first && can_fire_) levels = Levels(levels.size(), level);
        levels.push_back(level);
      }
      if (!can_fire_) give_up("no case was found that meets its premises");
      scope_ = scope_text(levels);
    } catch (const Unprovable& stop) {
      if (obstacle_.empty()) obstacle_ = stop.reason;
    }
  }

private:
  /// For each `Mix`, the highest level that is finished.
  using Levels = std::vector<std::optional<std::size_t>>;

  /// A case and each of its calls count 1, and a new question to the solver this much.
  static constexpr std::size_t work_of_question = 100;
  static constexpr std::size_t usual_work = 400'000;
  /// A proof covers at least this rank, and a higher one if the rule fires on no lower.
  static constexpr std::size_t lowest_proved_rank = 2;
  static constexpr std::size_t highest_needed_rank = 5;
  /// After a case without a proof, that many more are searched for a counterexample.
  static constexpr std::size_t most_failures = 12;

  std::size_t work() const { return cases_ + shop_.calls + work_of_question * solver_.questions(); }

  /// Gives the highest level that it has finished, if that makes a proof. A level that is not needed for one is begun
  /// only if the growth so far suggests that it can be finished.
  std::optional<std::size_t> climb(Mix mix, std::size_t highest) {
    const bool only_widens_scope = can_fire_;
    std::optional<std::size_t> finished;
    const std::size_t allowed = usual_work * options_->effort / (only_widens_scope ? 2 : 1);
    const std::size_t start = work();
    for (std::size_t level = 0, last = 1, before_last = 1; level <= highest; ++level) {
      const std::size_t done = work() - start;
      const bool is_needed = !finished || *finished < lowest_proved_rank;
      if (!is_needed &&
          (level > options_->rank || done + last * lean::clamp<std::size_t>(last / before_last, 2, 6) > allowed))
        break;
      if (!sweep({level, mix}, start + (is_needed && !only_widens_scope ? 2 : 1) * allowed)) break;
      before_last = std::exchange(last, lean::max<std::size_t>(work() - start - done, 1));
      if (!obstacle_.empty() && level >= lowest_proved_rank) break;
      if (can_fire_ && (only_widens_scope || level >= lean::min(lowest_proved_rank, options_->rank))) finished = level;
      if (finished && level >= options_->rank) break;
    }
    if (!obstacle_.empty()) give_up(obstacle_);
    return finished;
  }

  /// False if the work has passed `most_work`.
  bool sweep(Sweep which, std::size_t most_work) {
    shop_.structure.restart();
    do {
      shop_.variants.restart();
      do {
        if (work() > most_work) return is_cut_short_ = true, false;
        shop_.structure.repeat();
      } while (try_case(which) && shop_.variants.advance());
    } while (shop_.structure.advance());
    return true;
  }

  /// False if the structure is void in all dtypes.
  bool try_case(Sweep which) {
    ++cases_;
    Case one(shop_, *semantics_, solver_, rule_, which);
    try {
      one.build();
    } catch (const Void& stop) {
      most_inputs_ = lean::max(most_inputs_, one.input_count());
      return !stop.in_all_dtypes;
    }
    most_inputs_ = lean::max(most_inputs_, one.input_count());
    assumes_small_numbers_ = assumes_small_numbers_ || one.assumes_small_numbers();
    has_free_list_ = has_free_list_ || one.has_free_list();
    const std::size_t unanswered = solver_.unanswered();
    if (!one.is_proved()) fail(one, solver_.unanswered() > unanswered);
    else if (!can_fire_) can_fire_ = can_fire(one);
    return true;
  }

  /// The solver must meet the premises, and the rule must have fired in the engine.
  bool can_fire(Case& one) {
    const Doubt premises = one.premises();
    if (solver_.can_hold(premises.positions, Detail::exact) != Truth::yes ||
        solver_.can_hold(premises.values, Detail::exact) != Truth::yes)
      return false;
    if (tester_->fired() == 0 && witnesses_++ < most_failures) try_out(one, premises, disagreement);
    return tester_->fired() > 0;
  }

  void fail(Case& one, bool has_met_limit) {
    constexpr std::size_t most_doubts = 4;
    if (obstacle_.empty()) {
      obstacle_ = has_met_limit ? "the solver has reached its limit" : one.blind_spot();
      if (obstacle_.empty()) obstacle_ = "the solver has found no proof, and the interpreter no counterexample";
    }
    const std::vector<Doubt> doubts(one.doubts().begin(), one.doubts().end());
    for (std::size_t i = 0; !has_met_limit && i < lean::min(doubts.size(), most_doubts); ++i) try_out(one, doubts[i]);
    failures_ += has_met_limit ? most_failures / 2 : 1;
    if (failures_ >= most_failures) give_up(obstacle_);
  }

  /// `remark` follows a counterexample.
  void try_out(Case& one, const Doubt& doubt, std::string_view remark = "") {
    const std::optional<Instance> instance = one.instance_at(doubt, tester_->arena());
    if (instance) counterexample_ = tester_->counterexample_near(*instance);
    if (!counterexample_) return;
    *counterexample_ += remark;
    give_up("it is refuted");
  }

  std::string scope_text(const Levels& levels) const {
    const Caveats caveats = rule_.tables.front().caveats;
    std::string text = caveats.rounding         ? "over the reals"
                       : caveats.finite_only    ? "for finite values"
                       : caveats.finite_results ? "for finite results"
                                                : "to the bit";
    text += concat("; ranks to ", *levels[0]);
    if (levels[2] != levels[0]) text += levels[1] == levels[0] ? " with one other dtype" : " in one dtype";
    if (levels[1] != levels[0] && levels[1] != levels[2]) text += concat(", to ", *levels[1], " with one other");
    if (levels[2] != levels[0] && levels[2]) text += concat(", to ", *levels[2], " in any dtypes");
    if (has_free_list_) text += concat("; lists to ", lean::min(*levels[0], longest_list), " items");
    return assumes_small_numbers_ ? text + "; multiplied integers within 2^31" : text;
  }

  Workshop shop_;
  Semantics* semantics_;
  RuleTester* tester_;
  RuleSpan rule_;
  const ProofOptions* options_;
  Solver solver_;
  std::size_t cases_ = 0;
  std::size_t failures_ = 0;
  std::size_t witnesses_ = 0;
  bool can_fire_ = false;
  bool is_cut_short_ = false;
  std::size_t most_inputs_ = 0;
  bool assumes_small_numbers_ = false;
  bool has_free_list_ = false;
  std::optional<std::string> counterexample_;
  std::string obstacle_;
  std::string scope_;
};

} // namespace graft::detail::proof
