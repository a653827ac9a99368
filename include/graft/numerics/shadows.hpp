// Runs each part of a reference, A, beside its counterpart in B, on B's inputs to that part.
#pragma once

#include <graft/io/model_decompose.hpp>
#include <graft/io/models/mutations.hpp>
#include <graft/numerics/pairing.hpp>
#include <graft/numerics/shadow/shadow_builder.hpp>
#include <memory>
#include <vector>

namespace graft {

/// A pair of nodes, and where its shadow comes out.
struct Shadow : NodePair {
  /// Among the outputs that go to the caller, the place of B's value; that of the shadow follows it. Both hold real
  /// numbers where a model quantises, and the same elements in the same order, though their shapes may differ.
  std::optional<std::size_t> output{};
  /// If there is no shadow, why not.
  std::string why_not{};
};

/// What `add_shadows` gives.
struct Shadowed {
  /// B, with A's weights as constants, and further outputs after its own.
  Model model;
  /// One for each pair of nodes.
  std::vector<Shadow> shadows;
};

namespace detail::numerics {

inline Result<Shadowed> with_shadows(const Twins& twins, const CastTable& casts) {
  Shadowed shadowed{twins.b().model(), {}};
  ShadowBuilder shadows(twins, shadowed.model, casts);
  std::size_t outputs = twins.b().outputs().size();
  for (const Pair& pair : twins.pairs()) {
    shadows.move_after(pair);
    const Result<Value> shadow = shadows.shadow(pair);
    shadowed.shadows.push_back(
        {describe(twins, pair), shadow ? std::optional(outputs) : std::nullopt, shadow.error().message});
    if (!shadow) continue;
    // Copies, since B may go on to write either.
    for (const Value& value : {real_reading(shadows.builder(), twins.b(), pair.origins.b), *shadow}) {
      const Value copy = aten::clone(value);
      if (!shadows.builder().status()) return shadows.builder().status().error();
      shadowed.model.add_output(value_id(copy));
      ++outputs;
    }
  }
  if (detail::has_writes(shadowed.model.graph())) shadowed.model.mark_functional(false);
  return shadowed;
}

} // namespace detail::numerics

/// The result is an ordinary model, which can be saved and run. B's own outputs, writes and random numbers do not
/// change. The pairs are those of `pair_nodes`; `Comparer::shadowed` has those that a run has confirmed.
inline Result<Shadowed> add_shadows(const Model& a, const Model& b, const CastTable& casts = stock_casts) {
  const Result<std::unique_ptr<detail::numerics::Twins>> twins = detail::numerics::Twins::make(a, b);
  if (!twins) return twins.error();
  return detail::numerics::with_shadows(**twins, casts);
}

} // namespace graft
