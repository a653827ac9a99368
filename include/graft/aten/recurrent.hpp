// Recurrent layers and their cells.
#pragma once

#include <graft/aten/shaping.hpp>

namespace graft::aten {
namespace detail {

/// The hidden state, and for an LSTM the cell state after it.
constexpr Span<const Arg> recurrent_states(const Call& call, DimMap& map) {
  if (!call["hx"].is_list()) return {&call["hx"], 1};
  return demand(map, call["hx"].items().size() == 2, "needs two tensors", "hx") ? call["hx"].items()
                                                                                : Span<const Arg>();
}

/// Describes each state as `outer` and its own features, both as an argument and as the next result.
constexpr void carry_states(const Call& call, DimMap& map, const Axes& outer) {
  const Span<const Arg> states = recurrent_states(call, map);
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Axes axes = followed_by(outer, {map.whole(states[i].size(-1))});
    map.operand(call["hx"].is_list() ? Slot("hx", i) : Slot("hx"), axes);
    map.result(axes);
  }
}

constexpr bool drops_between_layers(const Call& call) {
  return call["train"].as_bool() && may_be_nonzero(call["dropout"]);
}

constexpr void recurrent_dims(const Call& call, DimMap& map) {
  const Span<const Arg> states = recurrent_states(call, map);
  const Span<const Arg> parameters = call["params"].items();
  const Size directions = call["bidirectional"].as_bool() ? 2 : 1;
  const Size cells = call["num_layers"].as_size() * directions;
  demand(map, !parameters.empty() && !surely_below(cells, 1) && !surely_indivisible(std::ssize(parameters), cells),
         "does not fit the number of layers", "params");
  if (map.failed() || !demand_rank(call, map, 0, 3, 3)) return;
  const bool batch_first = call["batch_first"].as_bool();
  const Axis batch = map.kept(call[0].size(batch_first ? 0 : 1));
  const Axis steps = map.whole(call[0].size(batch_first ? 1 : 0));
  const Axes outer = either(batch_first, Axes{batch, steps}, Axes{steps, batch});
  map.operand(0, followed_by(outer, {map.whole(parameters[0].size(1))}));
  map.result(followed_by(outer, {map.whole(states[0].size(-1) * directions)}));
  carry_states(call, map, {map.whole(cells), batch});
  if (drops_between_layers(call)) map.keep_whole();
}

/// The steps lie outermost, also with `batch_first`.
constexpr std::optional<Placement> recurrent_strides(const Call& call, Sizes shape, std::size_t index) {
  if (!on_cpu(call[0])) return std::nullopt;
  return placed(dense_strides(shape, index == 0 && call["batch_first"].as_bool() ? DimOrder{2, 0, 1} : dim_order(3)));
}

constexpr OpDef recurrent_layer(const char* schema) {
  return OpDef(schema)
      .dims(recurrent_dims)
      .strides(recurrent_strides)
      .accepts(alike("input hx params", dtypes::numbers))
      .effects([](const Call& call, Effects& effects) { effects.random = drops_between_layers(call); });
}

constexpr void cell_dims(const Call& call, DimMap& map) {
  const Axis batch = map.kept(call[0].size(0));
  map.operand(0, {batch, map.whole(call["w_ih"].size(1))});
  carry_states(call, map, {batch});
  if (map.failed()) return;
  const Axis gates = map.whole(call["w_ih"].size(0));
  map.operand("w_hh", {gates, map.whole(recurrent_states(call, map)[0].size(-1))});
}

constexpr OpDef recurrent_cell(const char* schema) {
  return OpDef(schema)
      .dims(cell_dims)
      .strides(contiguous_if_row_major)
      .accepts(alike("input hx w_ih w_hh b_ih b_hh", dtypes::numbers));
}

} // namespace detail

inline constexpr struct Lstm : Op<Lstm> {
  static constexpr OpDef def = detail::recurrent_layer(
      "aten::lstm.input(Tensor input, Tensor[] hx, Tensor[] params, bool has_biases, int num_layers, float dropout, "
      "bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor, Tensor)");
} lstm;

inline constexpr struct Gru : Op<Gru> {
  static constexpr OpDef def = detail::recurrent_layer(
      "aten::gru.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float dropout, bool "
      "train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)");
} gru;

inline constexpr struct RnnTanh : Like<RnnTanh, Gru, "aten::rnn_tanh.input"> {
} rnn_tanh;

inline constexpr struct RnnRelu : Like<RnnRelu, Gru, "aten::rnn_relu.input"> {
} rnn_relu;

inline constexpr struct LstmCell : Op<LstmCell> {
  static constexpr OpDef def =
      detail::recurrent_cell("aten::lstm_cell(Tensor input, Tensor[] hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, "
                             "Tensor? b_hh=None) -> (Tensor, Tensor)");
} lstm_cell;

inline constexpr struct GruCell : Op<GruCell> {
  static constexpr OpDef def = detail::recurrent_cell("aten::gru_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor "
                                                      "w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> Tensor");
} gru_cell;

inline constexpr struct RnnTanhCell : Op<RnnTanhCell> {
  static constexpr OpDef def = detail::recurrent_cell("aten::rnn_tanh_cell(Tensor input, Tensor hx, Tensor w_ih, "
                                                      "Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> Tensor")
                                   .yields(same_as("input").to_float());
} rnn_tanh_cell;

inline constexpr struct RnnReluCell : Like<RnnReluCell, GruCell, "aten::rnn_relu_cell"> {
} rnn_relu_cell;

/// The ops of this header.
inline constexpr auto recurrent_ops =
    ops(lstm, gru, rnn_tanh, rnn_relu, lstm_cell, gru_cell, rnn_tanh_cell, rnn_relu_cell);

} // namespace graft::aten
