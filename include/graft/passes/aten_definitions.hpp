// All families of definitions. They take long to compile, and so are not in graft.hpp.
#pragma once

#include <graft/passes/definitions/activations.hpp>
#include <graft/passes/definitions/arithmetic.hpp>
#include <graft/passes/definitions/attention.hpp>
#include <graft/passes/definitions/convolution.hpp>
#include <graft/passes/definitions/copies.hpp>
#include <graft/passes/definitions/einsum.hpp>
#include <graft/passes/definitions/embeddings.hpp>
#include <graft/passes/definitions/factories.hpp>
#include <graft/passes/definitions/fourier.hpp>
#include <graft/passes/definitions/grid_sampling.hpp>
#include <graft/passes/definitions/indexing.hpp>
#include <graft/passes/definitions/joins.hpp>
#include <graft/passes/definitions/losses.hpp>
#include <graft/passes/definitions/matrices.hpp>
#include <graft/passes/definitions/normalization.hpp>
#include <graft/passes/definitions/padding.hpp>
#include <graft/passes/definitions/permutations.hpp>
#include <graft/passes/definitions/pooling.hpp>
#include <graft/passes/definitions/products.hpp>
#include <graft/passes/definitions/quantized.hpp>
#include <graft/passes/definitions/random.hpp>
#include <graft/passes/definitions/rearrangements.hpp>
#include <graft/passes/definitions/recurrent.hpp>
#include <graft/passes/definitions/reductions.hpp>
#include <graft/passes/definitions/reshapes.hpp>
#include <graft/passes/definitions/scans.hpp>
#include <graft/passes/definitions/scatters.hpp>
#include <graft/passes/definitions/selection.hpp>
#include <graft/passes/definitions/signals.hpp>
#include <graft/passes/definitions/slices.hpp>
#include <graft/passes/definitions/softmax.hpp>
#include <graft/passes/definitions/stacking.hpp>
#include <graft/passes/definitions/statistics.hpp>
#include <graft/passes/definitions/synonyms.hpp>
#include <graft/passes/definitions/tensor_products.hpp>
#include <graft/passes/definitions/transcendental.hpp>
#include <graft/passes/definitions/unary.hpp>
#include <graft/passes/definitions/upsampling.hpp>

namespace graft {

/// PyTorch's composite ops in terms of Core ATen, for `decompose`, and some of Core ATen in terms of the rest.
inline Definitions aten_definitions() {
  using namespace detail::defined;
  Definitions table;
  for (const auto define :
       {define_activations,    define_arithmetic,     define_attention,  define_convolution, define_copies,
        define_einsum,         define_embeddings,     define_factories,  define_fourier,     define_grid_sampling,
        define_indexing,       define_joins,          define_losses,     define_matrices,    define_normalization,
        define_padding,        define_permutations,   define_pooling,    define_products,    define_quantized,
        define_random,         define_rearrangements, define_recurrent,  define_reductions,  define_reshapes,
        define_scans,          define_scatters,       define_selection,  define_signals,     define_slices,
        define_softmax,        define_stacking,       define_statistics, define_synonyms,    define_tensor_products,
        define_transcendental, define_unary,          define_upsampling}) {
    define(table);
  }
  return table;
}

} // namespace graft
