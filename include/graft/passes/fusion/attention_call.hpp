// The call of the fused op that spelled-out attention becomes.
#pragma once

#include <cmath>
#include <graft/passes/fusion/spellings.hpp>
#include <limits>

namespace graft::stock::fused {

/// With leading dims of 1, if it has fewer than two.
inline Value as_matrix(Value tensor) {
  for (std::size_t count = tensor.rank(); count < 2; ++count) tensor = unsqueeze(tensor, 0);
  return tensor;
}

/// The tensors that the fused op takes.
struct Attention {
  Value queries;
  Value keys;
  Value values;
  /// It is added to the scores; it may be `None`.
  Value mask;
  /// Where the mask holds a fill that is to replace the score; it may be `None`.
  Value filled;

  /// Makes the filled scores 0, so that adding the fill gives the fill. A row in which all are filled gets a query of
  /// 0. Fills that are the same in every row get keys of 0, which alone hides a key that is not finite.
  void clear_filled() {
    if (filled.is_none()) return;
    filled = as_matrix(filled);
    queries = where(all_dim(filled, -1, true), scalar_like(queries, 0), queries);
    if (filled.size(-2) == 1) keys = where(transpose(filled, -2, -1), scalar_like(keys, 0), keys);
  }

  /// In a row whose whole mask is so low that rounding loses the scores, PyTorch's backward kernel also loses the sum
  /// of the weights, and gives gradients that are too large by the number of keys. Such a row gets the same weights
  /// from a query of 0 and a mask that is raised to 0.
  void raise_swamped_rows() {
    if (mask.is_tensor()) mask = as_matrix(mask);
    if (!mask.is_tensor() || category(mask.dtype()) != Category::floating || mask.dtype() == Dtype::f16) return;
    const double swamping = widest_dtype() == Dtype::f64 ? -0x1p58 : -0x1p29;
    const bool has_keys = mask.size(-1).constant().value_or(0) > 0;
    const Value row = has_keys ? mask : constant_pad_nd(mask, list(0, 1), -std::numeric_limits<double>::infinity());
    const Value peak = nan_to_num(amax(row, list(-1), true), 0.0, 0.0, 0.0);
    const Value has_scores = gt_scalar(peak, swamping);
    mask = mask - masked_fill(peak, has_scores, 0);
    queries = queries * has_scores;
  }

  /// The op takes a mask only in the dtype of the queries, so it runs in the widest dtype among its operands.
  Dtype widest_dtype() const {
    Dtype dtype = queries.dtype();
    for (const Value& operand : {values, mask}) {
      if (operand.is_tensor()) dtype = promote_types(dtype, operand.dtype()).value_or(dtype);
    }
    return dtype;
  }

  Value fused(double scale) const {
    const Dtype dtype = widest_dtype();
    const Value added = cast(mask, dtype);
    const Value own_queries = cast(queries, dtype);
    const Value own_keys = cast(keys, dtype);
    return scaled_dot_product_attention(own_queries, own_keys, cast(values, dtype), added, "scale"_a = scale);
  }
};

/// `scaled_dot_product_attention`, for scores that may have been reshaped to other batch dims than those of the
/// product. `last_scale` applies to the mask too. If it `is_exact`, it declines fills that differ from row to row.
struct Attend {
  Value operator()(const Value& queries, const Value& keys, const Value& values, const Value& mask, const Value& filled,
                   double scale, double last_scale, const Type& product, const Type& scores, bool is_exact) const {
    if (is_exact && filled.size(-2) != 1) return filled.builder().fail("the fill differs from row to row");
    if (!std::isfinite(scale)) return queries.builder().fail("the scale is not finite");
    const auto batched = [&](const Value& matrices) {
      if (same_shape(product.shape, scores.shape)) return matrices;
      const auto under = [&](const Type& model) {
        Shape shape(model.shape);
        shape[model.rank() - 2] = matrices.size(-2);
        shape[model.rank() - 1] = matrices.size(-1);
        return shape;
      };
      return reshape(spread_to(matrices, under(product)), under(scores));
    };
    const Value scaled_mask = mask.is_tensor() && last_scale != 1 ? widened(mask) * last_scale : mask;
    Attention attention{batched(queries), batched(keys), values, scaled_mask, filled};
    attention.clear_filled();
    attention.raise_swamped_rows();
    return attention.fused(scale * last_scale);
  }
};

} // namespace graft::stock::fused
