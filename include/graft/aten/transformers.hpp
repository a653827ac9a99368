// The ops that Hugging Face's `transformers` registers, and that the exports of its models contain.
#pragma once

#include <graft/aten/tensor_products.hpp>

namespace graft::transformers {

/// What its mixtures of experts call in place of `_grouped_mm`, unless their weights are bfloat16.
inline constexpr struct GroupedMmFallback : Op<GroupedMmFallback> {
  static constexpr OpDef def =
      OpDef("transformers::grouped_mm_fallback(Tensor input, Tensor weight, Tensor offs) -> Tensor")
          .dims([](const Call& call, DimMap& map) {
            if (call[0].rank() != 2 || call[1].rank() != 3) return map.fail("it takes a matrix and a stack of them");
            aten::detail::grouped_mm_dims(call, map);
          })
          .strides(contiguous_result)
          .accepts(alike("input weight"), any_of("offs", dtypes::integers | dtypes::wide_unsigned));
} grouped_mm_fallback;

/// The ops of this header.
inline constexpr auto transformers_ops = ops(grouped_mm_fallback);

} // namespace graft::transformers
