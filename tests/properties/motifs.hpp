// The pieces of which programs are made.
#pragma once

#include <properties/sketch.hpp>
#include <span>
#include <string_view>

namespace graft::test::properties {

struct Motif {
  std::string_view name;
  /// The step that is meant to rewrite it.
  std::string_view step;
  /// Appends it and gives its result.
  Var (*plant)(Sketch&);
};

/// Views, copies, writes, draws and subgraphs: what makes rewriting go wrong.
std::span<const Motif> plain_motifs();
/// Layers of networks, spelled out as exports have them.
std::span<const Motif> layer_motifs();

/// Two in three are plain.
inline const Motif& draw_motif(Dice& dice) {
  const std::span<const Motif> motifs = dice.percent(67) ? plain_motifs() : layer_motifs();
  return motifs[dice.below(motifs.size())];
}

/// A `view` where that is sure to fit, perhaps of a copy, or a `reshape`.
Var reshaped(Sketch& sketch, const Var& tensor, const Shape& shape, const Words& sizes);

} // namespace graft::test::properties
