// In-place ops to their functional twins. The engine refuses wherever the write could be seen.
#pragma once

#include <graft/passes/lower/captures.hpp>

namespace graft::detail::stock {

struct HasTwin {
  constexpr bool operator()(const OpDef& op) const { return op.twin != nullptr; }
};

/// The twin on the same arguments, cast to the dtype of the tensor that was written.
struct AsTwin {
  Value operator()(const Value& call) const {
    Builder& build = call.builder();
    const Context& context = build.store().context();
    const OpInfo& op = context.ops()[id_of(call)];
    if (effects_of(*op.def, {op.parameters, call.items()}, op.results).random && !is_contiguous(*call[0].type())) {
      return build.fail("the twin may give the elements their random numbers in another order");
    }
    const OpDef& def = *op.def->twin;
    const OpInfo* twin = context.find(def);
    if (twin == nullptr) return build.fail(concat(def.name(), " is not in the context"));
    const Value computed = build.call(*twin, call.items());
    return computed.dtype() == call[0].dtype() ? computed : aten::to_copy(computed, "dtype"_a = call[0].dtype());
  }
};

/// `op_(x, ...)` is `op(x, ...)`.
inline constexpr auto in_place_rules =
    rule<"in_place_to_functional">(as_call(call, any_op(HasTwin{})(etc)) >> fn(AsTwin{})(call));

} // namespace graft::detail::stock
