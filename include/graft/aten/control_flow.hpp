// Ops that run subgraphs. Their other effects are those of their bodies.
#pragma once

#include <graft/aten/pointwise.hpp>
#include <graft/aten/sizes.hpp>

namespace graft::aten {
namespace detail {

/// The type of a subgraph's output, which may be a constant.
constexpr Type output_type(const Arg& output) {
  if (output.type() != nullptr) return *output.type();
  if (output.tag() == ArgTag::integer) return integer_type(output.as_size());
  if (output.tag() == ArgTag::boolean) return condition_type(output.as_size());
  return {.kind = output.is_none() ? TypeKind::undefined : TypeKind::opaque};
}

constexpr void body_dims(const Call& call, DimMap& map) {
  for (const Arg& output : call["body"].items()) map.typed_result(output_type(output));
}

/// Describes a result that is of one type or the other: what they do not share depends on data.
constexpr void either_result(const Call& call, DimMap& map, Type type, const Type& other) {
  if (type.kind != other.kind || type.dtype != other.dtype || type.rank() != other.rank()) {
    return map.fail("its branches give results of different types");
  }
  if (type.value != other.value) type.value = call.symbols->fresh({});
  const bool same_sizes = same_shape(type.shape, other.shape);
  if (!same_sizes || !other.has_strides || !same_shape(type.strides, other.strides) || type.offset != other.offset) {
    type.has_strides = false;
    type.strides = {};
    type.offset = 0;
  }
  Axes axes;
  for (std::size_t dim = 0; dim < type.rank() && !same_sizes; ++dim) {
    const bool shared = equal(type.shape[dim], other.shape[dim]) == Truth::yes;
    axes.push_back(map.whole(shared ? type.shape[dim] : call.symbols->fresh()));
  }
  map.typed_result(type, axes);
}

constexpr void cond_dims(const Call& call, DimMap& map) {
  const auto first = call["true_graph"].items();
  const auto second = call["false_graph"].items();
  if (equal(numel(call["pred"].shape()), 1) == Truth::no) return map.fail("must have one element", "pred");
  if (first.size() != second.size()) return map.fail("its branches give different numbers of results");
  for (std::size_t i = 0; i < first.size(); ++i)
    either_result(call, map, output_type(first[i]), output_type(second[i]));
}

/// A body was traced for the strides of its operands, and its views may fail on others.
constexpr OpDef higher_order(DimRule dims, const char* schema) {
  return OpDef(schema).dims(dims).uses_strides(StrideUse::must_fit);
}

} // namespace detail

inline constexpr struct Cond : Op<Cond> {
  static constexpr OpDef def = detail::higher_order(
      detail::cond_dims,
      "torch.ops.higher_order.cond(Any pred, Graph true_graph, Graph false_graph, Any[] operands) -> Tensor[]");
} cond;
/// Calls its body, which sees and returns tensors by reference.
inline constexpr struct Wrap : Op<Wrap> {
  static constexpr OpDef def =
      detail::higher_order(detail::body_dims, "torch.ops.higher_order.wrap(Graph body, Any... operands) -> Tensor[]");
} wrap;
inline constexpr struct WrapWithSetGradEnabled : Op<WrapWithSetGradEnabled> {
  static constexpr OpDef def = detail::higher_order(
      detail::body_dims,
      "torch.ops.higher_order.wrap_with_set_grad_enabled(bool enabled, Graph body, Any... operands) -> Tensor[]");
} wrap_with_set_grad_enabled;

/// Only where it turns autocast off: otherwise it changes what the ops in its body mean.
inline constexpr struct WrapWithAutocast : Op<WrapWithAutocast> {
  static constexpr OpDef def =
      detail::higher_order(detail::body_dims,
                           "torch.ops.higher_order.wrap_with_autocast(str device_type, ScalarType? dtype, "
                           "bool enabled, bool? cache_enabled, Graph body, Any... operands) -> Tensor[]")
          .only_where([](const Call& call) { return !call["enabled"].as_bool(); });
} wrap_with_autocast;

/// The ops of this header.
inline constexpr auto control_flow_ops = ops(cond, wrap, wrap_with_set_grad_enabled, wrap_with_autocast);

namespace detail {

/// Whether the op only runs its body, the last argument but one, on the last.
constexpr bool is_region(const OpDef* op) {
  return op == &Wrap::def || op == &WrapWithSetGradEnabled::def || op == &WrapWithAutocast::def;
}

} // namespace detail

} // namespace graft::aten
