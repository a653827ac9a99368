// Reductions, products of matrices, and the ops on windows.
#pragma once

#include <graft/eval/proving/meanings/moving.hpp>
#include <graft/eval/proving/meanings/pointwise.hpp>

namespace graft::detail::proof::meanings {

/// A sum of IEEE floats depends on its order, which no op promises.
inline bool may_sum(MeantCall& call) {
  if (!call.f.is_ring(call.dtype)) call.objection = "it sums floats, and the rule does not say `up_to_rounding`";
  return call.objection.empty();
}

/// Gives the reduction `name` of the first argument along `dim`, and returns the sizes that it runs over.
inline Shape give_reduced(MeantCall& call, std::string_view name) {
  const SymbolicTensor& x = call.tensor(0);
  const Ints named = call["dim?"].as_ints();
  const bool keeps_dims = call["keepdim?"].as_bool();
  DimOrder dims;
  Shape bounds;
  Shape shape;
  for (std::size_t dim = 0; dim < x.rank(); ++dim) {
    const bool is_reduced = named.empty() || named.contains(static_cast<Long>(dim));
    if (is_reduced) dims.push_back(dim), bounds.push_back(x.shape[dim]);
    if (!is_reduced || keeps_dims) shape.push_back(is_reduced ? 1 : x.shape[dim]);
  }
  const Index positions = call.scene.shop.unknowns.positions(bounds);
  call.give(shape, [=, &f = call.f, &x, dtype = call.dtype](Index index) {
    for (std::size_t i = 0; i < dims.size(); ++i)
      index = with_dims_replaced(index, dims[i], keeps_dims ? 1 : 0, Shape{positions[i]});
    const Formula element = f.cast(x.at(index), dtype);
    return dims.empty() && name != sum_name ? element : f.reduction(name, positions, bounds, element);
  });
  return bounds;
}

inline void summed(MeantCall& call) {
  if (may_sum(call)) give_reduced(call, sum_name);
}

inline void averaged(MeantCall& call) {
  if (!may_sum(call)) return;
  const Shape bounds = give_reduced(call, sum_name);
  call.results[0].at = [&f = call.f, total = call.results[0].at, bounds](const Index& index) {
    Formula mean = total(index);
    for (const Size count : bounds) mean = f.quotient(mean, f.cast(f.integer(count), mean->dtype));
    return mean;
  };
}

inline void extreme(MeantCall& call) {
  for (const Size count : give_reduced(call, call.op.is(aten::amax) ? "max" : "min")) call.assume_at_most(1, count);
}

/// As `matmul`, with its batch dims broadcast.
inline void give_product(MeantCall& call, const SymbolicTensor& a, const SymbolicTensor& b) {
  void_unless(a.rank() > 0 && b.rank() > 0);
  const auto batch_of = [](const SymbolicTensor& x) {
    return Sizes(x.shape).first(lean::max<std::size_t>(x.rank(), 2) - 2);
  };
  const Shape batch = call.broadcast(batch_of(a), batch_of(b));
  const Shape inner{a.shape.back()};
  call.assume_same(inner[0], b.shape[batch_of(b).size()]);
  Shape shape = batch;
  if (a.rank() > 1) shape.push_back(a.shape[a.rank() - 2]);
  if (b.rank() > 1) shape.push_back(b.shape.back());
  const Index k = call.scene.shop.unknowns.positions(inner);
  call.give(shape, [=, &f = call.f, &a, &b](const Index& index) {
    Index left = broadcast_index(batch_of(a), batch, Sizes(index).first(batch.size()));
    Index right = broadcast_index(batch_of(b), batch, Sizes(index).first(batch.size()));
    if (a.rank() > 1) left.push_back(index[batch.size()]);
    left.append(k);
    right.append(k);
    if (b.rank() > 1) right.push_back(index.back());
    return f.reduction(sum_name, k, inner, f.product(a.at(left), b.at(right)));
  });
}

/// Makes the result `alpha * result + beta * addend`.
inline void add_to_result(MeantCall& call, const Arg& addend, const Arg& alpha, const Arg& beta) {
  SymbolicTensor& result = call.results[0];
  void_unless(addend.rank() <= result.rank());
  // Each dim of size 1 makes a case of its own: the other sizes are then spelled alike, as a reshape around it needs.
  Shape shape(Sizes(result.shape).last(addend.rank()));
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (call.scene.decide(call.f.same(addend.size(dim), 1))) shape[dim] = 1;
    else call.assume_same(addend.size(dim), shape[dim]);
  }
  result.at = [=, &scene = call.scene, &f = call.f, product = result](const Index& index) {
    Index own(Sizes(index).last(shape.size()));
    for (std::size_t dim = 0; dim < shape.size(); ++dim) own[dim] = shape[dim] == 1 ? 0 : own[dim];
    const auto scaled = [&](const Arg& factor, Formula x) {
      return f.product(f.cast(scene.number(factor), product.dtype), f.cast(x, product.dtype));
    };
    return f.sum(scaled(alpha, product.at(index)), scaled(beta, scene.tensor(addend).at(own)));
  };
}

inline void matrix_product(MeantCall& call) {
  if (!may_sum(call)) return;
  const bool adds = !call["beta?"].is_none();
  const SymbolicTensor& a = call.tensor(adds ? 1 : 0);
  const SymbolicTensor& b = call.tensor(adds ? 2 : 1);
  if (call.op.is(aten::bmm) || call.op.is(aten::baddbmm)) call.assume_same(a.shape[0], b.shape[0]);
  give_product(call, a, b);
  if (adds) add_to_result(call, call[0], call["alpha"], call["beta"]);
}

inline void linear_layer(MeantCall& call) {
  if (!may_sum(call)) return;
  const SymbolicTensor& weight = call.tensor("weight");
  const auto reversed = [](Shape sizes) { return std::ranges::reverse(sizes), sizes; };
  const Arg transposed = call.scene.add_tensor(
      {weight.dtype, reversed(weight.shape), [=, &weight](const Index& index) { return weight.at(reversed(index)); }});
  give_product(call, call.tensor("input"), call.scene.tensor(transposed));
  if (!call["bias"].is_none()) add_to_result(call, call["bias"], 1, 1);
}

/// The windows of a call along the last dims of its first argument.
struct Windows {
  SmallVector<Window, 3> along{};
  /// The number of windows, and the position within one, for each of those dims.
  Shape counts{};
  Shape kernel{};
  Index offsets{};

  /// Item `dim` of a list that may have one for all dims, or none.
  static Size item(const Arg& list, std::size_t dim, Size absent) {
    return list.items().empty() ? absent : list.items()[dim % list.items().size()].as_size();
  }

  void add(MeantCall& call, const Window& window, Size count) {
    for (const Size positive : {window.kernel, window.stride, window.dilation, window.padding + 1, count})
      call.assume_at_most(1, positive);
    along.push_back(window);
    counts.push_back(count);
    kernel.push_back(window.kernel);
    offsets.append(call.scene.shop.unknowns.positions({&window.kernel, 1}));
  }

  /// The element of `x` at the offsets in the window at `index`, or `fill` if that lies in the padding.
  Formula element(Formulas& f, const SymbolicTensor& x, Index index, Formula fill) const {
    Formula is_inside = f.truth(true);
    for (std::size_t i = 0, dim = x.rank() - along.size(); i < along.size(); ++i, ++dim) {
      index[dim] = index[dim] * along[i].stride + offsets[i] * along[i].dilation - along[i].padding;
      is_inside = f.both(is_inside, f.within(index[dim], x.shape[dim]));
    }
    return f.choice(is_inside, x.at(index), fill);
  }
};

inline void convolved(MeantCall& call) {
  if (aten::calls::is_transposed(call.call)) call.objection = "it is transposed";
  if (!may_sum(call)) return;
  const SymbolicTensor& x = call.tensor("input");
  const SymbolicTensor& weight = call.tensor("weight");
  const std::size_t channel_dim = x.rank() + 1 - weight.rank();
  const bool keeps_size = call["padding"].as_string() == "same";
  Windows windows;
  for (std::size_t dim = 0; dim + 2 < weight.rank(); ++dim) {
    Window window{weight.shape[dim + 2], Windows::item(call["stride"], dim, 1),
                  Windows::item(call["dilation"], dim, 1)};
    window.padding =
        keeps_size ? floor_div(window.dilation * (window.kernel - 1), 2) : Windows::item(call["padding"], dim, 0);
    const Size size = x.shape[channel_dim + 1 + dim];
    if (keeps_size) call.assume_same(window.stride, 1);
    windows.add(call, window, keeps_size ? size : aten::detail::window_count(size, window));
  }
  const Size groups = call.size("groups");
  const Size group_outputs = floor_div(weight.shape[0], groups);
  call.assume_at_most(1, groups);
  call.assume_same(x.shape[channel_dim], groups * weight.shape[1]);
  call.assume_same(weight.shape[0], groups * group_outputs);
  const Shape shape =
      with_dims_replaced(windows.counts, 0, 0,
                         with_dims_replaced(Sizes(x.shape).first(channel_dim), channel_dim, 0, Shape{weight.shape[0]}));
  const Index within_filter =
      with_dims_replaced(windows.offsets, 0, 0, call.scene.shop.unknowns.positions({&weight.shape[1], 1}));
  const SymbolicTensor* const bias = call["bias"].is_none() ? nullptr : &call.tensor("bias");
  if (bias != nullptr) call.assume_same(bias->shape[0], weight.shape[0]);
  call.give(shape, [=, &f = call.f, &x, &weight](Index index) {
    const Index output{index[channel_dim]};
    index[channel_dim] = if_one(groups, 0, floor_div(output[0], group_outputs)) * weight.shape[1] + within_filter[0];
    const Formula product = f.product(windows.element(f, x, index, f.whole(0, x.dtype)),
                                      weight.at(with_dims_replaced(within_filter, 0, 0, output)));
    const Formula total = f.reduction(sum_name, within_filter, Sizes(weight.shape).subspan(1), product);
    return bias != nullptr ? f.sum(total, bias->at(output)) : total;
  });
}

/// With `ceil_mode` a last window may overhang, if it starts before the padding.
inline void max_pooled(MeantCall& call) {
  const SymbolicTensor& x = call.tensor(0);
  const std::size_t count = call["kernel_size"].items().size();
  Windows windows;
  for (std::size_t dim = 0; dim < count; ++dim) {
    const auto item = [&](const char* name, Size absent) { return Windows::item(call[name], dim, absent); };
    const Window window{item("kernel_size", 1), item("stride", item("kernel_size", 1)), item("dilation", 1),
                        item("padding", 0)};
    const Size size = x.shape[x.rank() - count + dim];
    const Size rounded_up = ceil_div(aten::detail::window_travel(size, window), window.stride) + 1;
    const Size overhanging = rounded_up - if_negative((rounded_up - 1) * window.stride - size - window.padding, 0, 1);
    call.assume_at_most(window.padding * 2, window.kernel);
    windows.add(call, window, call["ceil_mode"].as_bool() ? overhanging : aten::detail::window_count(size, window));
  }
  call.give(with_dims_replaced(x.shape, x.rank() - count, count, windows.counts),
            [=, &f = call.f, &x](const Index& index) {
              return f.reduction("max", windows.offsets, windows.kernel,
                                 windows.element(f, x, index, f.function("lowest", x.dtype, {})));
            });
}

inline void normalized_for_inference(MeantCall& call) {
  if (!call.f.over_reals()) return;
  for (const char* name : {"weight", "bias", "running_mean", "running_var"}) {
    if (call[name].rank() == 1) call.assume_same(call[name].size(0), call[0].size(1));
    else if (!call[name].is_none()) return;
  }
  call.give(call[0].shape(), [&scene = call.scene, &f = call.f, args = call.call](const Index& index) {
    const auto of_channel = [&](const char* name, Long absent) {
      return f.cast(args[name].is_none() ? f.integer(absent) : scene.tensor(args[name]).at({index[1]}), Dtype::f64);
    };
    const Formula centred = f.sum(scene.tensor(args[0]).at(index), f.negative(of_channel("running_mean", 0)));
    const Formula variance = f.sum(of_channel("running_var", 1), f.cast(scene.number(args["eps"]), Dtype::f64));
    return f.sum(f.product(f.quotient(centred, square_root(f, variance)), of_channel("weight", 1)),
                 of_channel("bias", 0));
  });
}

inline void add_sums(Meanings& table) {
  using namespace aten;
  table.add(ops(sum, sum_dim), summed);
  table.add(ops(mean, mean_dim), averaged);
  table.add(ops(amax, amin), extreme);
  table.add(ops(mm, bmm, matmul, mv, dot, addmm, baddbmm), matrix_product);
  table.add(linear, linear_layer);
  table.add(ops(convolution, conv1d, conv2d, conv3d, conv1d_padding, conv2d_padding, conv3d_padding), convolved);
  table.add(ops(max_pool1d, max_pool2d, max_pool3d, max_pool2d_with_indices, max_pool3d_with_indices), max_pooled);
  table.add(native_batch_norm_legit_no_training, normalized_for_inference);
}

} // namespace graft::detail::proof::meanings

namespace graft::detail::proof {

inline Meanings stock_meanings() {
  Meanings table;
  meanings::add_moving(table);
  meanings::add_pointwise(table);
  meanings::add_sums(table);
  table.distrust(ops(aten::sum_to_size, aten::diff, aten::tensordot, aten::cross, aten::linalg_matrix_power,
                     aten::fourier_ops, aten::resampling_ops));
  return table;
}

} // namespace graft::detail::proof
