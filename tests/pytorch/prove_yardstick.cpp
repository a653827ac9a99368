// Prints a line of tab-separated fields for each verdict on the yardstick's rules, for test_proofs.py.
#include "yardstick/changes.hpp"
#include "yardstick/moving.hpp"
#include "yardstick/pointwise.hpp"
#include "yardstick/sums.hpp"
#include "yardstick/wrong.hpp"

#include <graft/eval/proved.hpp>
#include <iostream>

namespace {

using namespace graft;
namespace yardstick = test::yardstick;

void print(std::string_view change, const ProofReport::OfRule& rule) {
  std::string reason = rule.reason;
  std::ranges::replace(reason, '\n', ' ');
  std::cout << rule.name << '\t' << change << '\t' << to_string(rule.finding) << '\t' << rule.scope << '\t' << reason
            << '\n';
}

/// Whether a counterexample overflows or mixes dtypes, neither of which the reals can show.
bool may_be_rounding(std::string_view counterexample) {
  const auto has = [&](std::string_view part) { return counterexample.find(part) != std::string_view::npos; };
  const std::ptrdiff_t float_count = lean::count_if(
      dtypes::floats, [&](Dtype dtype) { return has(graft::detail::concat(' ', to_string(dtype), '[')); });
  return has("nan") || has("inf") || float_count > 1;
}

/// Of every `every`th change from `first` on, those that `holds` refutes. The prover meets them without its own test,
/// unless only that can find the fault.
void print_changed(const RuleList& identities, std::size_t first, std::size_t every) {
  const Backend backend = builtin_backend();
  std::size_t number = 0;
  span_of(identities).for_each([&](graft::detail::RuleSpan one) {
    const yardstick::Changes changes(one);
    for (const auto& [change, rule] : changes.all()) {
      if (number++ % every != first % every) continue;
      const Verdict::OfRule tested = holds(rule, backend).rules.front();
      if (tested.finding != Verdict::Finding::refuted) continue;
      const bool needs_test = span_of(rule).tables.front().caveats.rounding && may_be_rounding(tested.text);
      print(change,
            proved(rule, backend, {.holds = {.instances = needs_test ? HoldsOptions().instances : 0}}).rules.front());
    }
  });
}

} // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const RuleList identities = rules(yardstick::moving_rules(), yardstick::pointwise_rules(), yardstick::sum_rules());
  if (arguments.at(0) == "changed") {
    print_changed(identities, std::stoul(arguments.at(1)), std::stoul(arguments.at(2)));
    return 0;
  }
  for (const ProofReport::OfRule& rule : proved(arguments[0] == "wrong" ? yardstick::wrong_rules() : identities).rules)
    print("", rule);
  return 0;
}
