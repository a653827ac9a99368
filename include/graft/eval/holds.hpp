// `CHECK(holds(my_rules))`. From headers alone it compiles all built-in kernels, so include it in one source file.
#pragma once

#include <graft/eval/builtin.hpp>
#include <graft/eval/rule_testing.hpp>

namespace graft {

/// With the built-in back end.
template <RuleSet Set>
Verdict holds(const Set& set, const HoldsOptions& options = {}) {
  return holds(set, builtin_backend(), options);
}

} // namespace graft
