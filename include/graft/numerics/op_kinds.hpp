// Which ops a comparison sees through, and which count as spellings of one another.
#pragma once

#include <algorithm>
#include <graft/aten/aten.hpp>
#include <graft/graph/graph.hpp>
#include <graft/graph/value_names.hpp>
#include <graft/passes/views.hpp>
#include <string_view>

namespace graft::detail::numerics {

template <std::size_t N>
bool is_among(const OpInfo& op, const OpList<N>& list) {
  return std::ranges::count(list, op.def) > 0;
}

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

/// The same for the overloads of an op, its in-place form, and the ops that PyTorch lowers it to.
inline std::string_view kin_of(const OpInfo& op) {
  using namespace aten;
  static constexpr auto products = ops(mm, bmm, addmm, baddbmm, matmul, linear, einsum);
  static constexpr auto convolutions =
      ops(convolution, convolution_kernel, conv1d, conv2d, conv3d, conv1d_padding, conv2d_padding, conv3d_padding,
          conv_transpose1d, conv_transpose2d, conv_transpose3d);
  static constexpr auto permutations = ops(permute, transpose, t, swapaxes, swapdims, movedim, movedim_intlist);
  if (is_among(op, products)) return "product";
  if (is_among(op, convolutions)) return "convolution";
  if (is_among(op, permutations)) return "permute";
  if (is_among(op, batch_norms)) return "batch_norm";
  if (is_among(op, ops(softmax_kernel, safe_softmax))) return "softmax";
  if (op.is(max_pool2d_with_indices)) return "max_pool2d";
  if (op.is(max_pool3d_with_indices)) return "max_pool3d";
  if (op.is(native_layer_norm)) return "layer_norm";
  if (op.is(native_group_norm)) return "group_norm";
  if (op.is(split_with_sizes)) return "split";
  std::string_view name = short_name(op);
  while (name.starts_with('_')) name.remove_prefix(1);
  while (name.ends_with('_')) name.remove_suffix(1);
  return name;
}

} // namespace graft::detail::numerics
