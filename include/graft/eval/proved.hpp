// `CHECK(proved(my_rules))`. From headers alone it compiles the prover and all built-in kernels, so include it in one
// source file.
#pragma once

#include <graft/eval/holds.hpp>
#include <graft/eval/proving.hpp>

namespace graft {

/// With the built-in back end.
template <RuleSet Set>
ProofReport proved(const Set& set, const ProofOptions& options = {}) {
  return proved(set, builtin_backend(), options);
}

} // namespace graft
