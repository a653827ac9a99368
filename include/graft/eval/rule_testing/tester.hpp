// Looks for a counterexample to one rule.
#pragma once

#include <algorithm>
#include <graft/eval/rule_testing/enlarger.hpp>
#include <graft/eval/rule_testing/generator.hpp>
#include <graft/eval/rule_testing/preconditions.hpp>
#include <graft/eval/rule_testing/trial.hpp>
#include <graft/eval/rule_testing/variations.hpp>
#include <map>
#include <vector>

namespace graft::detail {

class RuleTester {
public:
  /// `literals` are the rule's own. The back end has the edge kernels.
  RuleTester(const Context& context, const Backend& backend, const Rewriter& rewriter, const RuleTable& rule,
             Span<const Arg> literals, std::uint64_t seed)
      : store_(context), backend_(&backend), rewriter_(&rewriter), rule_(&rule), literals_(literals),
        dice_(seed ^ rule.name_hash) {}

  Arena& arena() { return arena_; }
  void assume(const Precondition& precondition) { preconditions_.push_back(&precondition); }

  /// Tries the examples, and then fresh instances and variations of those on which the rule fired, until that many
  /// have. Then it tries large sizes. Gives the text of a shrunk counterexample, if it finds one.
  std::optional<std::string> search(Span<const Instance> examples, std::size_t wanted) {
    constexpr std::size_t attempts_per_instance = 40;
    std::size_t attempt = 0;
    for (; fired_.size() < wanted && attempt < attempts_per_instance * wanted; ++attempt) {
      std::optional<Instance> instance =
          attempt < examples.size() ? filled(examples[attempt]) : next_instance(examples);
      if (!instance) continue;
      if (dice_.percent(35)) sharpen_values(*instance, dice_, rule_->caveats, literals_);
      conform(*instance, preconditions_);
      if (!conforms(*instance, preconditions_)) {
        ++obstacles_["no values were found that meet its preconditions"];
        continue;
      }
      const Trial trial = try_out(*instance);
      if (refutes(trial, *instance)) return text_of(*instance);
      if (trial.outcome() == Trial::Outcome::idle) ++obstacles_[trial.remark()];
      if (trial.outcome() != Trial::Outcome::idle) fired_.push_back(*std::move(instance));
      else if (trial.is_legal() && declined_.size() < 8 * wanted) declined_.push_back(*std::move(instance));
    }
    return search_large_sizes(attempt, wanted);
  }

  /// Tries the instance as it is, and then with other values. Gives the text of a shrunk counterexample, if one of
  /// those refutes the rule.
  std::optional<std::string> counterexample_near(Instance instance) {
    constexpr std::size_t fillings = 8;
    for (std::size_t turn = 0; turn <= fillings; ++turn) {
      if (turn > 0) instance = refilled(std::move(instance), turn % 2 == 1);
      if (answer_to(instance) == Answer::refuted) return text_of(instance);
    }
    return std::nullopt;
  }

  /// The number of instances on which the rule has fired and held.
  std::size_t fired() const { return fired_.size() + fired_elsewhere_; }

  /// What kept the rule from firing most often.
  std::string main_obstacle() const {
    const auto most = std::ranges::max_element(obstacles_, {}, [](const auto& entry) { return entry.second; });
    return most != obstacles_.end() ? most->first : "no legal instance of its left side was found";
  }

private:
  using Answer = Enlarger::Answer;

  Trial try_out(const Instance& instance, Long affordable = Trial::most_elements) const {
    return {store_.context(), *backend_, *rewriter_, rule_->caveats, instance, affordable};
  }

  std::string text_of(const Instance& counterexample) {
    const Instance smallest = shrunk(counterexample);
    return try_out(smallest).text();
  }

  Answer answer_to(const Instance& instance, Long affordable = Trial::most_elements) {
    if (!conforms(instance, preconditions_)) return Answer::declined;
    const Trial trial = try_out(instance, affordable);
    if (trial.outcome() == Trial::Outcome::idle) return trial.is_legal() ? Answer::declined : Answer::illegal;
    if (refutes(trial, instance)) return Answer::refuted;
    ++fired_elsewhere_;
    return Answer::held;
  }

  std::optional<std::string> search_large_sizes(std::size_t attempts, std::size_t wanted) {
    std::optional<std::string> counterexample;
    const auto test = [&](Instance instance, Long affordable) {
      instance = refilled(std::move(instance), dice_.percent(85));
      const Answer answer = answer_to(instance, affordable);
      if (answer == Answer::refuted) counterexample = text_of(instance);
      return answer;
    };
    const auto draw = [&](Long size) {
      InstanceGenerator generator(store_, arena_, dice_, rule_->caveats, literals_);
      generator.add_size(size);
      return generator.of_pattern(rule_->left.front());
    };
    Enlarger(arena_, dice_, fired_, declined_, test, draw).search(mentioned_sizes(*rule_, literals_), attempts, wanted);
    return counterexample;
  }

  /// With new values that meet the preconditions. `tame` ones are finite, as one NaN hides all else in a long sum.
  Instance refilled(Instance instance, bool tame) {
    Caveats caveats = rule_->caveats;
    if (tame) caveats.finite_only = caveats.rounding = true;
    TensorDraws tensors(dice_, caveats);
    for (InstanceInput* input : inputs_of(instance)) tensors.fill(*input);
    conform(instance, preconditions_);
    return instance;
  }

  Instance filled(Instance instance) {
    TensorDraws tensors(dice_, rule_->caveats);
    for (InstanceInput* input : inputs_of(instance)) tensors.fill(*input);
    return instance;
  }

  std::optional<Instance> next_instance(Span<const Instance> examples) {
    const Span<const Instance> known = fired_.empty() || (!examples.empty() && dice_.percent(20)) ? examples : fired_;
    // Variations fire far more often than fresh instances, and would crowd those out.
    if (!known.empty() && dice_.percent(examples.empty() ? 15 : 50))
      return varied(dice_.pick(known), arena_, dice_, rule_->caveats, literals_);
    return InstanceGenerator(store_, arena_, dice_, rule_->caveats, literals_).of_pattern(rule_->left.front());
  }

  /// A narrow float can lose more than any tolerance allows, so a difference that is gone in float64 is one of
  /// rounding.
  bool refutes(const Trial& trial, const Instance& instance) {
    if (trial.outcome() != Trial::Outcome::differs) return false;
    if (!rule_->caveats.rounding) return true;
    // Modest values overflow float32 only in a formula that is unstable.
    const auto is_narrow = [](const Instance::Entry& entry) {
      return entry.op == nullptr && is_narrow_float(entry.input.dtype);
    };
    // A long sum or product of them may overflow in any order and any dtype.
    if (trial.overflows() && is_large(instance)) return false;
    if (trial.overflows() && lean::none_of(instance.entries, is_narrow)) return true;
    // The first serves a rule that names a dtype in its guard, and the second one that casts.
    if (trial.agrees_when_widened()) return false;
    const Trial::Outcome in_float64 = try_out(with_dtypes(instance, arena_, dtypes::floats, Dtype::f64)).outcome();
    if (in_float64 != Trial::Outcome::idle) return in_float64 == Trial::Outcome::differs;
    // There is no such instance in float64.
    return !trial.is_lost_in_rounding();
  }

  Instance shrunk(Instance instance) {
    // A large trial counts as several.
    constexpr Long elements_per_trial = 20'000;
    Long trials_left = 4000;
    const auto adopts = [&](const Instance& candidate) {
      if (trials_left <= 0) return false;
      --trials_left;
      if (!conforms(candidate, preconditions_)) return false;
      const Trial trial = try_out(candidate);
      trials_left -= trial.elements_run() / elements_per_trial;
      if (!refutes(trial, candidate)) return false;
      instance = candidate;
      return true;
    };
    // The values that showed the fault may not lie where a smaller instance reads.
    const auto adopts_with_any_values = [&](const Instance& candidate) {
      const std::size_t refills = input_elements(candidate) > Instance::most_elements ? 1 : 4;
      bool adopted = adopts(candidate);
      for (std::size_t i = 0; i < refills && !adopted; ++i) adopted = adopts(filled(candidate));
      return adopted;
    };
    bisect_large_numbers(instance, adopts_with_any_values);
    while (lean::any_of(Simplifier(instance, arena_).structures(), adopts_with_any_values)) {
    }
    while (lean::any_of(Simplifier(instance, arena_).values(), adopts)) {
    }
    return instance;
  }

  /// `adopts` makes `instance` the candidate, if that refutes the rule too.
  void bisect_large_numbers(const Instance& instance, FunctionRef<bool(const Instance&)> adopts) {
    Instance start;
    // Bounds come first, since they keep their dims large.
    for (std::size_t at = 0; at < counts_of(instance).size(); ++at) {
      start = instance;
      const Long count = counts_of(start)[at];
      if (count < -Instance::most_computed || count > Instance::most_computed || std::abs(count) <= largest_drawn_size)
        continue;
      bisect_below(std::abs(count), [&](Long smaller) {
        return adopts(with_count(start, arena_, at, count < 0 ? -smaller : smaller, true));
      });
    }
    for (const InputDim dim : input_dims(instance)) {
      for (const Sharing sharing : sharings) {
        start = instance;
        const auto passes = [&](Long smaller) { return adopts(resized(start, arena_, dim, smaller, sharing)); };
        if (dim.size_in(start) > largest_drawn_size) bisect_below(dim.size_in(start), passes);
      }
    }
  }

  Store store_;
  const Backend* backend_;
  const Rewriter* rewriter_;
  const RuleTable* rule_;
  Span<const Arg> literals_;
  Dice dice_;
  Arena arena_;
  std::vector<const Precondition*> preconditions_;
  /// The small instances on which the rule has held, and some legal ones on which it has not fired.
  std::vector<Instance> fired_;
  std::vector<Instance> declined_;
  std::size_t fired_elsewhere_ = 0;
  std::map<std::string, std::size_t> obstacles_;
};

} // namespace graft::detail
