// The rules that can stand in the way of chunking.
#pragma once

#include <cstdint>
#include <string_view>

namespace graft {

/// Why a graph cannot be chunked further.
enum class ChunkRule : std::uint8_t {
  none,
  needs_whole, ///< The op needs the dim whole, as softmax does its own.
  indexed,     ///< Another operand selects along the dim.
  windowed,    ///< The op reads neighbours along the dim, and so can only begin a region.
  regrouped,   ///< The op treats the parts of the dim differently.
  two_cuts,    ///< The op needs an operand cut in another way than it comes.
  needs_total, ///< The op uses what is known only after the last piece.
  empty_piece, ///< The rows are symbolic, and the op may not take a piece that has none.
  not_linear,  ///< A scale or a sum cannot be put off past the op.
  no_dim_map,  ///< The op is unknown, or its declaration has no dim map.
  random,      ///< Pieces would get other random numbers.
  has_effects, ///< The op writes, asserts or observes strides, or may return an operand that is written.
  unbounded,   ///< A size has no upper bound.
  floor,       ///< Little besides the inputs and outputs is live.
  finest,      ///< The node is in a region, and smaller pieces do not help.
  most_pieces, ///< The node is in a region that has as many pieces as it may.
  no_gain,     ///< Its values can be cut, but are needed whole elsewhere or too small to matter.
  unsettled    ///< Its recorded shapes do not hold at every size, as after `squeeze` of a symbolic dim.
};

/// The name of the enumerator.
constexpr std::string_view to_string(ChunkRule rule) {
  constexpr std::string_view names[] = {"none",        "needs_whole", "indexed",     "windowed",   "regrouped",
                                        "two_cuts",    "needs_total", "empty_piece", "not_linear", "no_dim_map",
                                        "random",      "has_effects", "unbounded",   "floor",      "finest",
                                        "most_pieces", "no_gain",     "unsettled"};
  return names[static_cast<std::uint8_t>(rule)];
}

} // namespace graft
