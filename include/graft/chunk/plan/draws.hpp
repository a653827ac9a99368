// Parts a random op from the values around it, so that those can be cut and recomputed while the draw stays whole.
#pragma once

#include <graft/aten/factories.hpp>
#include <graft/aten/random.hpp>
#include <graft/define/layouts.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/graph/traced/strides.hpp>
#include <vector>

namespace graft::detail::chunker {

/// The numbers that these ops draw depend on the type of their first operand, but not on its elements.
inline constexpr auto draws_by_type = ops(aten::native_dropout, aten::rand_like, aten::randn_like, aten::bernoulli_p,
                                          aten::uniform, aten::normal_functional);

/// The results of a call of one of those, from a draw for a blank tensor. None if the strides of a blank are not
/// certain.
inline std::vector<Value> drawn_apart(GraphBuilder& build, const OpInfo& op, const Call& call) {
  const Value given(build, call[0]);
  const bool is_dropout = op.is(aten::native_dropout);
  const bool drops_some =
      !is_dropout || (call["train"] != Arg(false) && call["p"].is_number() && call["p"].as_double() < 1);
  if (!drops_some || !is_contiguous(*given.type())) return {};
  // The numbers of the others are dealt out in the order in which the elements lie.
  if (!is_dropout && TracedStrides(build.graph()).follow_caller(value_id(given))) return {};
  // The CPU draws the mask of a dropout as `bernoulli` does, which needs a fraction of the memory.
  const bool draws_mask_alone = is_dropout && given.type()->device == "cpu";
  SmallVector<Arg, 8> args(call.args);
  const Value blank = build(aten::full, given.shape(), 0, "dtype"_a = draws_mask_alone ? Dtype::boolean : given.dtype(),
                            "device"_a = Arg::device(given.type()->device));
  args[0] = blank;
  if (!is_dropout) return {build.call(op, args)};
  const double kept = 1 - call["p"].as_double();
  const Value mask = draws_mask_alone ? aten::bernoulli_p(blank, kept) : build.call(op, args)[1];
  return {aten::native_dropout_backward(given, mask, 1 / kept), mask};
}

} // namespace graft::detail::chunker
