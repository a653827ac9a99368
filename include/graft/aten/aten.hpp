// All of PyTorch's ops that graft declares.
#pragma once

#include <graft/aten/activations.hpp>
#include <graft/aten/arithmetic.hpp>
#include <graft/aten/assertions.hpp>
#include <graft/aten/comparison.hpp>
#include <graft/aten/control_flow.hpp>
#include <graft/aten/distributions.hpp>
#include <graft/aten/factories.hpp>
#include <graft/aten/logic.hpp>
#include <graft/aten/quantized.hpp>
#include <graft/aten/random.hpp>
#include <graft/aten/reductions.hpp>
#include <graft/aten/scans.hpp>
#include <graft/aten/selection.hpp>
#include <graft/aten/signals.hpp>
#include <graft/aten/sizes.hpp>
#include <graft/aten/special.hpp>
#include <graft/aten/statistics.hpp>
#include <graft/aten/structural.hpp>
#include <graft/aten/synonyms.hpp>
#include <graft/aten/transcendental.hpp>
#include <graft/aten/transformers.hpp>
#include <graft/aten/unary.hpp>
#include <graft/aten/updates.hpp>

namespace graft::aten {

namespace detail {

/// A short name for a long type.
struct AllOps : decltype(ops(unary_ops, transcendental_ops, arithmetic_ops, comparison_ops, logic_ops, activation_ops,
                             selection_ops, reduction_ops, scan_ops, factory_ops, random_ops, size_ops, assertion_ops,
                             control_flow_ops, structural_ops, synonym_ops, special_ops, distribution_ops, update_ops,
                             signal_ops, statistic_ops, quantized::quantized_ops, transformers::transformers_ops)){};

/// The first `count` of `defs`.
template <std::size_t Room>
struct SomeOps {
  const OpDef* defs[Room]{};
  std::size_t count = 0;
};

/// A part of an op list: those of `Ops` that pass the test.
template <class Ops, bool (*Test)(const OpDef&)>
struct Passing {
  static constexpr auto found = [] {
    SomeOps<Ops::size()> passed;
    for (const OpDef* op : Ops::def) {
      if (Test(*op)) passed.defs[passed.count++] = op;
    }
    return passed;
  }();
  static constexpr Span<const OpDef* const> def{found.defs, found.count};
};

template <bool (*Test)(const OpDef&)>
using OpsWhere = OpList<Passing<AllOps, Test>>;

} // namespace detail

/// For `Context::make`.
inline constexpr detail::AllOps all_ops{};

} // namespace graft::aten

#ifdef GRAFT_COMPILED
extern template graft::detail::OpDefs graft::detail::defs_of<graft::aten::detail::AllOps>();
#endif
