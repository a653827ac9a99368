// Which ops a comparison sees through, and which count as spellings of one another.
#pragma once

#include <cstddef>
#include <graft/aten/aten.hpp>
#include <graft/graph/graph.hpp>
#include <graft/graph/op_names.hpp>
#include <graft/passes/lower/views.hpp>
#include <string_view>

namespace graft::detail::numerics {

inline bool is_among(const OpInfo& op, const Operators auto& list) { return lean::contains(list, op.def); }

/// Each op of the one list is undone by that of the other.
inline constexpr auto quantizers =
    ops(quantized::quantize_per_tensor, quantized::quantize_per_tensor_tensor, quantized::quantize_per_tensor_tensor2,
        quantized::quantize_per_channel, quantized::quantize_per_token, quantized::quantize_per_channel_group);
inline constexpr auto dequantizers = ops(quantized::dequantize_per_tensor, quantized::dequantize_per_tensor_tensor,
                                         quantized::dequantize_per_tensor_tensor2, quantized::dequantize_per_channel,
                                         quantized::dequantize_per_token, quantized::dequantize_per_channel_group);
inline constexpr auto scale_choosers =
    ops(quantized::choose_qparams, quantized::choose_qparams_symmetric, quantized::choose_qparams_per_token_asymmetric);

inline constexpr auto batch_norms = ops(
    aten::batch_norm, aten::native_batch_norm, aten::native_batch_norm_legit, aten::native_batch_norm_legit_no_stats,
    aten::native_batch_norm_legit_no_training, aten::native_batch_norm_legit_functional);

/// Whether the result holds the elements of the first operand in their order, but for rounding.
inline bool is_transparent(const Graph& graph, NodeId node) {
  using namespace aten;
  static constexpr auto copies =
      ops(clone, lift_fresh_copy, lift_fresh, contiguous, alias, detach, detach_, to_copy, to_dtype, to_device,
          to_dtype_layout, to_other, type_as, dropout, dropout_, feature_dropout, feature_dropout_, view, view_as,
          unsafe_view, reshape, reshape_as, reshape_alias, flatten, unflatten, unsqueeze, squeeze, squeeze_dim,
          squeeze_dims, expand, expand_as, broadcast_to);
  const Form& form = graph.form(node);
  if (is_among(*form.op, quantizers) || is_among(*form.op, dequantizers)) return true;
  if (!is_among(*form.op, copies) || form.effects.random) return false;
  const Type& from = graph.type(graph.operand(node, 0));
  const Type& to = graph.type(graph.result(node));
  if (form.op->is(reshape_alias) && !stock::AreStridesOfView{}(from, to.shape, form.args()[2].as_sizes())) return false;
  return category(from.dtype) == category(to.dtype) && equal(numel(from.shape), numel(to.shape)) == Truth::yes;
}

/// The op that stands for this one, for its in-place form, and for the others that PyTorch lowers it to or from.
inline const OpDef& plainest_spelling(const OpDef& op) {
  using namespace aten;
  const OpDef* plainest = op.twin != nullptr ? op.twin : &op;
  const auto alike = [&](const auto&... spellings) {
    const auto list = ops(spellings...);
    if (lean::contains(list, plainest)) plainest = *list.begin();
  };
  alike(mm, bmm, addmm, baddbmm, matmul, linear, einsum);
  alike(convolution, convolution_kernel, conv1d, conv2d, conv3d, conv1d_padding, conv2d_padding, conv3d_padding,
        conv_transpose1d, conv_transpose2d, conv_transpose3d);
  alike(permute, transpose, t, swapaxes, swapdims, movedim, movedim_intlist);
  alike(split, split_with_sizes);
  alike(batch_norms);
  alike(layer_norm, native_layer_norm);
  alike(group_norm, native_group_norm);
  alike(softmax, softmax_kernel, safe_softmax);
  alike(log_softmax, log_softmax_kernel);
  alike(max_pool2d, max_pool2d_with_indices);
  alike(max_pool3d, max_pool3d_with_indices);
  alike(adaptive_avg_pool2d, adaptive_avg_pool2d_kernel);
  alike(adaptive_avg_pool3d, adaptive_avg_pool3d_kernel);
  alike(embedding_bag, embedding_bag_kernel);
  alike(normal_tensor_float, normal_functional);
  alike(polygamma, polygamma_);
  return *plainest;
}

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
  if (op.def == nullptr || lean::contains(products, &plainest_spelling(*op.def))) return false;
  return !is_among(op, lookups) || (operand > 0 && byte_size(codes) == 1);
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
