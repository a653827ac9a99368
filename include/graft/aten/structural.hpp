// The ops that move elements between positions: views, copies, indexing, products, and the layers built on them.
#pragma once

#include <graft/aten/attention.hpp>
#include <graft/aten/convolution.hpp>
#include <graft/aten/copies.hpp>
#include <graft/aten/embeddings.hpp>
#include <graft/aten/fourier.hpp>
#include <graft/aten/indexing.hpp>
#include <graft/aten/joins.hpp>
#include <graft/aten/losses.hpp>
#include <graft/aten/matrices.hpp>
#include <graft/aten/normalization.hpp>
#include <graft/aten/padding.hpp>
#include <graft/aten/permutations.hpp>
#include <graft/aten/pooling.hpp>
#include <graft/aten/products.hpp>
#include <graft/aten/rearrangements.hpp>
#include <graft/aten/recurrent.hpp>
#include <graft/aten/resampling.hpp>
#include <graft/aten/reshapes.hpp>
#include <graft/aten/scatters.hpp>
#include <graft/aten/slices.hpp>
#include <graft/aten/stacking.hpp>
#include <graft/aten/tensor_products.hpp>
#include <graft/aten/view_copies.hpp>

namespace graft::aten {

/// The ops of the headers above.
inline constexpr auto structural_ops = ops(
    attention_ops, convolution_ops, copy_ops, embedding_ops, fourier_ops, indexing_ops, join_ops, loss_ops, matrix_ops,
    normalization_ops, padding_ops, permutation_ops, pooling_ops, product_ops, rearrangement_ops, recurrent_ops,
    resampling_ops, reshape_ops, scatter_ops, slice_ops, stacking_ops, tensor_product_ops, view_copy_ops);

} // namespace graft::aten
