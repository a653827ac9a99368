// What ends a case of a proof early. Both are thrown.
#pragma once

#include <graft/support/concat.hpp>

namespace graft::detail::proof {

/// No graph is like the case, or the rule does not fire there.
struct Void {
  /// Other dtypes would not help.
  bool in_all_dtypes = false;
};

/// The case is beyond the prover, and so is its rule.
struct Unprovable {
  std::string reason;
};

[[noreturn]] void give_up(const auto&... reason) { throw Unprovable{concat(reason...)}; }

/// For a condition on ranks, dims and lengths.
inline void void_unless(bool is_legal) {
  if (!is_legal) throw Void{true};
}

/// For work that may take another way in other dtypes, so that nothing which voids it voids those.
auto depending_on_dtypes(const auto& work) {
  try {
    return work();
  } catch (Void& stop) {
    stop.in_all_dtypes = false;
    throw;
  }
}

} // namespace graft::detail::proof
