// Which ops a comparison sees through, and which count as spellings of one another.
#pragma once

#include <graft/aten/aten.hpp>
#include <graft/graph/graph.hpp>
#include <graft/graph/op_names.hpp>
#include <graft/passes/lower/views.hpp>

namespace graft::detail::numerics {

inline bool quantizes(const OpInfo& op) { return op.def != nullptr && op.def->dequantizer_name != nullptr; }
inline bool dequantizes(const OpInfo& op) { return has_property(op.def, OpProperty::dequantizes); }

/// Whether the result holds the elements of the first operand in their order, but for rounding.
inline bool is_transparent(const Graph& graph, NodeId node) {
  const Form& form = graph.form(node);
  if (form.operand_count == 0 || form.result_count != 1) return false;
  if (quantizes(*form.op) || dequantizes(*form.op)) return true;
  if (!has_property(form.op->def, OpProperty::keeps_elements) || form.effects.random) return false;
  const Type& from = graph.type(graph.operand(node, 0));
  const Type& to = graph.type(graph.result(node));
  // An op that is given strides keeps the order only with those of a view.
  if (form.op->def->stride_use == StrideUse::observes && !stock::AreStridesOfView{}(from, to.shape, to.strides))
    return false;
  return category(from.dtype) == category(to.dtype) && equal(numel(from.shape), numel(to.shape)) == Truth::yes;
}

/// A declaration with the name of the op that stands for this one, for its in-place form, and for its other spellings.
inline OpDef plainest_spelling(const OpDef& op) {
  const OpDef& functional = op.twin != nullptr && op.plain_spelling == nullptr ? *op.twin : op;
  return OpDef(functional.plain_spelling != nullptr ? functional.plain_spelling : functional.schema_text);
}

inline bool is_spelling_of(const OpInfo& op, const OpDef& plainest) {
  return op.def != nullptr && plainest_spelling(*op.def).name() == plainest.name();
}

inline bool is_batch_norm(const OpInfo& op) { return is_spelling_of(op, aten::BatchNorm::def); }

/// Whether a weight of that dtype may be codes, which stand for real numbers or hold several narrower codes.
inline bool may_be_codes(Dtype dtype) {
  return category(dtype) == Category::integer ? byte_size(dtype) <= 4
                                              : category(dtype) == Category::floating && byte_size(dtype) == 1;
}

/// Whether the op may be a step in decoding its operand of that number. A product applies codes, and a lookup selects
/// some, unless they are its ids, as those of a codebook are.
inline bool may_decode(const OpInfo& op, std::size_t operand, Dtype codes) {
  using namespace aten;
  static constexpr auto lookups = ops(embedding, aten::index, index_select, gather);
  static constexpr auto products = ops(mm, convolution, embedding_bag);
  const auto spells = [&](const OpDef* product) { return is_spelling_of(op, *product); };
  if (op.def == nullptr || lean::any_of(products, spells)) return false;
  return !lean::contains(lookups, op.def) || (operand > 0 && byte_size(codes) == 1);
}

/// A key that the spellings of an op and their overloads share, also across contexts. For an unknown op there is only
/// PyTorch's habit of marking a kernel and an in-place form with an underscore.
inline std::string_view kin_of(const OpInfo& op) {
  if (op.def != nullptr) return short_name(plainest_spelling(*op.def));
  std::string_view name = short_name(op);
  while (name.starts_with('_')) name.remove_prefix(1);
  while (name.ends_with('_')) name.remove_suffix(1);
  return name;
}

} // namespace graft::detail::numerics
