// The ops that move elements between positions: views, copies, indexing, products, and the layers built on them.
#pragma once

#include <graft/aten/attention.hpp>
#include <graft/aten/copies.hpp>
#include <graft/aten/joins.hpp>
#include <graft/aten/normalization.hpp>
#include <graft/aten/permutations.hpp>
#include <graft/aten/pooling.hpp>
#include <graft/aten/products.hpp>
#include <graft/aten/reshapes.hpp>
#include <graft/aten/slices.hpp>

namespace graft::aten {

inline constexpr auto structural_ops = ops(attention_ops, copy_ops, join_ops, normalization_ops, permutation_ops,
                                           pooling_ops, product_ops, reshape_ops, slice_ops);

} // namespace graft::aten
