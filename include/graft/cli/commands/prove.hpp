// `graft prove`.
#pragma once

#include <CLI/CLI.hpp>
#include <graft/cli/console.hpp>
#include <graft/cli/driver.hpp>
#include <graft/cli/options/pass_option.hpp>
#include <graft/cli/options/run_option.hpp>
#include <graft/eval/proving.hpp>
#include <vector>

namespace graft::detail {

class ProveCommand {
public:
  /// Adds the command, whose options `app` parses into this object.
  CLI::App* declare(CLI::App& app, const Toolset& tools) {
    constexpr std::size_t highest_rank_asked = 8;
    constexpr std::size_t most_effort = 1000;
    CLI::App* command = app.add_subcommand("prove", "Prove or refute the rules of passes");
    passes_.declare(*command, tools.passes)->description("The passes whose rules to prove; by default all");
    command->add_option("--rule", names_, "Only the rules of these names")->type_name("RULE,...")->delimiter(',');
    command->add_option("--rank", options_.rank, "The highest rank to prove; by default 4")
        ->type_name("N")
        ->check(CLI::Range(std::size_t{0}, highest_rank_asked).description(""));
    command->add_option("--effort", options_.effort, "Multiplies the limits on cases and on the solver; by default 1")
        ->type_name("N")
        ->check(CLI::Range(std::size_t{1}, most_effort).description(""));
    command->add_flag("--require-proofs", requires_proofs_, "Exit with 1 unless every rule is proved");
    command->add_option("--seed", options_.holds.seed, "For the tests; by default 0")->type_name("N");
    command->add_option("--solver", options_.solver, "The Z3 program; by default z3 on the PATH")->type_name("FILE");
    backend_.declare(*command, tools.backends, "What runs the tests and the counterexamples");
    offered_ = tools.passes;
    return command;
  }

  Exit run(const Context& context, Console& console) const {
    const std::vector<Task> tasks = chosen_tasks();
    const Backend backend = backend_.make();
    ProofOptions options = options_;
    options.holds.context = context;
    ProofReport all;
    for (const Task& task : tasks) {
      console.progress(concat("proving ", task.name(), " (", all.rules.size() + 1, " of ", tasks.size(), ')'));
      const ProofReport one = task.settings.during([&] { return prove_rules(task.rule, {}, backend, options); });
      all.rules.push_back(one.rules.front());
      all.has_solver = all.has_solver && one.has_solver;
    }

    const std::ptrdiff_t failed = requires_proofs_ ? std::ssize(all.rules) - count(all, ProofReport::Finding::proved)
                                                   : count(all, ProofReport::Finding::refuted);
    const std::string error = failed > 0 ? concat(failed, failed == 1 ? " rule is" : " rules are",
                                                  requires_proofs_ ? " not proved" : " refuted")
                                         : "";
    return console.finish(failed > 0 ? Exit::no : Exit::done, error, report(all), [&](JsonWriter& json) {
      json.key("has_solver").boolean(all.has_solver);
      json.key("rules").objects(all.rules, [&](const ProofReport::OfRule& rule) {
        json.key("name").string(rule.name);
        json.key("verdict").string(to_string(rule.finding));
        json.key("scope").string(rule.scope);
        json.key("reason").string(rule.reason);
      });
    });
  }

private:
  /// One rule, with the values that its pass's options are given.
  struct Task {
    RuleSpan rule;
    Settings settings;
    /// Whether its pass has options, which the rule may read.
    bool has_options;

    std::string_view name() const { return rule.tables.front().name; }
    bool has_rule(RuleSpan other) const {
      const RuleTable& a = rule.tables.front();
      const RuleTable& b = other.tables.front();
      return a.name == b.name && a.left.data() == b.left.data() && a.right.data() == b.right.data() &&
             a.guard.data() == b.guard.data() && a.caveats == b.caveats && lean::equal(rule.literals, other.literals);
    }
  };

  /// A rule that several passes have counts once, unless options may change it.
  std::vector<Task> chosen_tasks() const {
    std::vector<ChosenPass> passes = passes_.chosen();
    for (std::size_t i = 0, count = passes.empty() ? offered_.size() : 0; i < count; ++i)
      passes.push_back({&offered_[i]});
    std::vector<Task> tasks;
    for (const ChosenPass& chosen : passes) {
      const bool has_options = !chosen.pass->options.empty();
      const std::size_t first_own = tasks.size();
      span_of(chosen.pass->rules).for_each([&](RuleSpan rule) {
        for (std::size_t i = 0; i < tasks.size(); ++i) {
          const bool has_same_settings = i >= first_own || !(has_options || tasks[i].has_options);
          if (has_same_settings && tasks[i].has_rule(rule)) return;
        }
        tasks.push_back({rule, chosen.settings, has_options});
      });
    }
    for (const std::string& name : names_) {
      if (!lean::contains(tasks, name, &Task::name))
        refuse(unknown_name("rule", name, names_of(tasks, &Task::name)).message);
    }
    std::erase_if(tasks, [&](const Task& task) { return !names_.empty() && !lean::contains(names_, task.name()); });
    if (tasks.empty()) refuse("the passes have no rules");
    return tasks;
  }

  static std::ptrdiff_t count(const ProofReport& proofs, ProofReport::Finding finding) {
    return lean::count(proofs.rules, finding, &ProofReport::OfRule::finding);
  }

  std::string report(const ProofReport& proofs) const {
    using enum ProofReport::Finding;
    std::size_t width = 0;
    for (const ProofReport::OfRule& rule : proofs.rules) width = lean::max(width, rule.name.size());
    std::string text;
    std::string details;
    for (const ProofReport::OfRule& rule : proofs.rules) {
      const bool is_long = rule.finding == refuted || rule.finding == untested;
      text += concat(rule.name, std::string(width + 2 - rule.name.size(), ' '), to_string(rule.finding));
      text += is_long ? "\n" : concat("  ", rule.finding == proved ? rule.scope : rule.reason, '\n');
      if (is_long) details += concat('\n', rule.reason, '\n');
    }
    const auto tally = [&](ProofReport::Finding finding) {
      return concat(count(proofs, finding), ' ', to_string(finding));
    };
    text += concat(details, '\n', join(std::array{proved, refuted, tested, untested}, ", ", tally), '\n');
    if (!proofs.has_solver)
      text += concat("no rule is proved, since `", options_.solver, "` cannot be run; install Z3\n");
    return text;
  }

  Span<const OfferedPass> offered_;
  PassOption passes_;
  std::vector<std::string> names_;
  bool requires_proofs_ = false;
  ProofOptions options_;
  BackendOption backend_;
};

} // namespace graft::detail
