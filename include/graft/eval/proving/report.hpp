// What `proved` takes and gives.
#pragma once

#include <graft/eval/rule_testing/verdict.hpp>

namespace graft {

/// How far `proved` goes.
struct ProofOptions {
  /// For the test that every rule gets first.
  HoldsOptions holds{};
  /// The highest rank to prove. A proof stops at a lower one where the next would be too much work.
  std::size_t rank = 4;
  /// Multiplies the limits on the number of cases and on the solver's steps.
  std::size_t effort = 1;
  /// The Z3 program. A name without a slash is looked for on the `PATH`.
  std::string solver = "z3";
};

/// What `proved` has found. As a condition it is true if every rule is proved, and then prints as their scopes.
/// Otherwise it prints as the rules that are not.
struct ProofReport {
  enum class Finding : std::uint8_t { proved, refuted, tested, untested };
  struct OfRule {
    std::string_view name;
    Finding finding = Finding::untested;
    /// What has been proved, or on how many instances the rule has held.
    std::string scope{};
    /// Why it is not proved. For a refuted rule it has the counterexample, in several lines.
    std::string reason{};
  };

  /// In the order of the set.
  std::vector<OfRule> rules{};
  /// False if Z3 was needed and could not be run.
  bool has_solver = true;

  explicit operator bool() const { return lean::count(rules, Finding::proved, &OfRule::finding) == std::ssize(rules); }

  friend std::string_view to_string(Finding finding) {
    constexpr std::string_view words[] = {"proved", "refuted", "tested", "untested"};
    return words[static_cast<std::size_t>(finding)];
  }

  friend std::ostream& operator<<(std::ostream& out, const ProofReport& proofs) {
    for (const OfRule& rule : proofs.rules) {
      if (proofs) out << "\nthe rule " << rule.name << " is proved " << rule.scope;
      if (rule.finding == Finding::tested) out << "\nthe rule " << rule.name << " is only tested: " << rule.reason;
      else if (rule.finding != Finding::proved) out << '\n' << rule.reason;
    }
    return out;
  }
};

} // namespace graft
