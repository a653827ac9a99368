// In-place ops to their functional twins. The engine refuses wherever the write could be seen.
#pragma once

#include <graft/passes/lower/captures.hpp>

namespace graft::stock {

struct HasTwin {
  constexpr bool operator()(const OpDef& op) const { return op.twin != nullptr; }
};

/// The twin on the same arguments, cast to the dtype of the tensor that was written.
struct AsTwin {
  Value operator()(const Value& call) const {
    Builder& build = call.builder();
    const OpInfo& op = *call.op();
    if (effects_of(*op.def, {op.parameters, call.items()}, op.results).random && !is_contiguous(*call[0].type())) {
      return build.fail("the twin may give the elements their random numbers in another order");
    }
    SmallVector<std::size_t, 6> positions;
    while (positions.size() < call.items().size()) positions.push_back(positions.size());
    return cast(build.call(*op.def->twin, positions, call.items()), call[0].dtype());
  }
};

/// `op_(x, ...)` is `op(x, ...)`.
inline constexpr auto in_place_rules =
    rule<"in_place_to_functional">(as_call(call, any_op(HasTwin{})(etc)) >> fn(AsTwin{}).for_any_sizes()(call));

} // namespace graft::stock
