// What a run of rules did.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

/// What one rule did in a run.
struct RuleReport {
  /// A rule's name lives as long as the program, and so must one that a pass of your own puts here.
  std::string_view name;
  std::size_t count = 0;
  /// Spent in checking and applying its matches, if the run was timed.
  double seconds = 0;
  /// Why the last match that was not applied was not; empty if there was none.
  std::string refusal{};
};

/// Why a run ended.
enum class Stop : std::uint8_t {
  fixed_point, ///< No rule applies anywhere.
  limit        ///< The rules did not come to an end. The graph is valid all the same.
};

/// What a run of rules, or a pass, did.
struct Report {
  /// In the order of the set.
  std::vector<RuleReport> rules{};
  Stop stop = Stop::fixed_point;
  /// With `Stop::limit`, the rules that were still firing.
  std::vector<std::string_view> looping{};
  /// What the user should know besides, such as the nodes that a pass had to leave. One line each.
  std::vector<std::string> notes{};
  /// The parameters and buffers that a pass has frozen: their values are part of constants now, and their keys are
  /// gone.
  std::vector<std::string> frozen{};

  /// How often the rule of that name was applied.
  std::size_t count(std::string_view rule) const {
    for (const RuleReport& entry : rules) {
      if (entry.name == rule) return entry.count;
    }
    return 0;
  }

  /// How often any rule was.
  std::size_t total() const {
    std::size_t sum = 0;
    for (const RuleReport& entry : rules) sum += entry.count;
    return sum;
  }
};

/// For `rewrite` and a `Rewriter`.
struct RewriteOptions {
  /// The run stops with `Stop::limit` rather than make more than `spare_rewrites + rewrites_per_node * nodes`.
  std::size_t rewrites_per_node = 16;
  std::size_t spare_rewrites = 1024;
  /// Fills in `RuleReport::seconds`, at the price of reading the clock twice for each attempt.
  bool timed = false;
};

namespace detail {

/// Adds the entry if there is none. The name must outlive the report.
inline RuleReport& entry_for(Report& report, std::string_view rule) {
  for (RuleReport& entry : report.rules) {
    if (entry.name == rule) return entry;
  }
  return report.rules.emplace_back(RuleReport{rule});
}

} // namespace detail
} // namespace graft
