// A small graph with its inputs, as plain data that can be varied and shrunk.
#pragma once

#include <algorithm>
#include <cmath>
#include <graft/eval/convert.hpp>
#include <graft/eval/run/parallel.hpp>
#include <graft/graph/graph_builder.hpp>
#include <vector>

namespace graft::detail {

/// How a tensor lies in memory, in terms that outlast a change of its shape. The default is contiguous.
struct Arrangement {
  /// By dim; a dim with a higher one varies faster.
  Ints depths{};
  /// Between the elements of the fastest dim.
  Long step = 1;
  Long offset = 0;
  /// A dim whose stride is 0.
  std::optional<std::size_t> expanded{};

  Ints strides(const Ints& shape) const {
    DimOrder order = dim_order(shape.size());
    std::ranges::sort(order, {},
                      [&](std::size_t dim) { return std::pair(dim < depths.size() ? -depths[dim] : 0, ~dim); });
    Ints all = as_ints(dense_strides(as_shape(shape), order));
    for (std::size_t dim = 0; dim < all.size(); ++dim) all[dim] *= dim == expanded ? 0 : step;
    return all;
  }

  friend bool operator==(const Arrangement&, const Arrangement&) = default;
};

struct InstanceInput {
  Dtype dtype = Dtype::f32;
  Ints shape{};
  Arrangement arrangement{};
  /// In order, and repeated as far as needed.
  std::vector<double> values{0};
  /// The capture that it was drawn for, or its name in an example.
  std::string_view name{};

  Tensor tensor() const {
    const Tensor wide = Tensor::empty(category(dtype) == Category::complex ? Dtype::c128 : Dtype::f64, shape);
    const bool is_integral = category(dtype) < Category::floating;
    const Span parts(reinterpret_cast<double*>(wide.writable_bytes()),
                     static_cast<std::size_t>(wide.numel()) * byte_size(wide.dtype()) / sizeof(double));
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const double value = values[i % values.size()];
      parts[i] = is_integral && !std::isfinite(value) ? 0 : value;
      if (dtype == Dtype::boolean) parts[i] = value > 0 ? 1 : 0;
    }
    Tensor made = Tensor::empty(dtype, shape, arrangement.strides(shape), arrangement.offset);
    TensorAccess::zero_storage(made);
    copy_into(made, wide);
    return made;
  }
};

/// Its arguments lie in an arena that outlives it.
struct Instance {
  /// An input, or a call.
  struct Entry {
    const OpInfo* op = nullptr;
    InstanceInput input{};
    std::vector<Arg> args{};
  };

  static constexpr std::size_t most_results = 1 << 10;
  static constexpr Long most_elements = 1 << 12;
  /// A value can have more elements than are ever drawn, but no more than this.
  static constexpr Long most_computed = 1 << 19;

  /// The id of an operand.
  static std::size_t id(std::size_t entry, std::size_t result) { return entry * most_results + result; }

  /// Drops the entries that the outputs do not need.
  void prune(Arena& arena) {
    std::vector<bool> needed(entries.size(), false);
    const auto need = [&](const Arg& operand) { needed[id_of(operand) / most_results] = true; };
    Arg::list(outputs).for_each_operand(need);
    for (std::size_t at = entries.size(); at-- > 0;) {
      if (needed[at]) Arg::list(entries[at].args).for_each_operand(need);
    }
    std::vector<std::size_t> place(entries.size());
    const auto renumber = [&](std::vector<Arg>& args) {
      for (Arg& arg : args) {
        arg = map_leaves(arg, arena, [&](const Arg& leaf) {
          return leaf.is_operand()
                     ? Arg::operand(nullptr, id(place[id_of(leaf) / most_results], id_of(leaf) % most_results))
                     : leaf;
        });
      }
    };
    std::vector<Entry> kept;
    for (std::size_t at = 0; at < entries.size(); ++at) {
      if (!needed[at]) continue;
      place[at] = kept.size();
      renumber(kept.emplace_back(std::move(entries[at])).args);
    }
    renumber(outputs);
    entries = std::move(kept);
  }

  /// Adds its inputs and calls to the builder's graph, each input through `enter`, and gives its outputs.
  std::vector<Value> build(GraphBuilder& builder, FunctionRef<Value(const Value&)> enter) const {
    Arena arena;
    std::vector<Value> made;
    const auto resolve = [&](const Arg& leaf) -> Arg {
      if (!leaf.is_operand()) return leaf;
      const Value& results = made[id_of(leaf) / most_results];
      return results.is_list() ? results[id_of(leaf) % most_results] : results;
    };
    std::size_t input_count = 0;
    for (const Entry& entry : entries) {
      if (entry.op == nullptr) made.push_back(enter(add_input(builder, entry.input, input_count++)));
      else made.push_back(builder.call(*entry.op, map_leaves(Arg::list(entry.args), arena, resolve).items()));
      made.back().for_each_operand([&](const Arg& result) {
        if (product(as_ints(result.shape())) > most_computed) builder.fail("it is too large");
      });
    }
    std::vector<Value> results;
    results.reserve(outputs.size());
    for (const Arg& output : outputs) results.emplace_back(builder, resolve(output));
    return results;
  }

  std::vector<Datum> data() const {
    std::vector<Datum> tensors;
    for (const Entry& entry : entries) {
      if (entry.op == nullptr) tensors.emplace_back(entry.input.tensor());
    }
    return tensors;
  }

  std::vector<Entry> entries;
  std::vector<Arg> outputs;
  /// The graph has a symbol for each of these sizes of its inputs.
  Ints symbolic;

private:
  Value add_input(GraphBuilder& builder, const InstanceInput& input, std::size_t number) const {
    Shape shape;
    for (const Long size : input.shape) {
      const bool is_symbol = size > 1 && symbolic.contains(size);
      shape.push_back(is_symbol ? builder.store().symbols().symbol(concat('s', size), {.low = 2}, size) : size);
    }
    const bool is_static = lean::all_of(shape, &Size::is_constant);
    const bool is_plain = input.arrangement == Arrangement{};
    const Shape strides =
        is_static ? as_shape(input.arrangement.strides(input.shape)) : (is_plain ? dense_strides(shape) : Shape{});
    return builder.input(concat('x', number), {.dtype = input.dtype,
                                               .shape = shape,
                                               .strides = strides,
                                               .has_strides = is_static || is_plain,
                                               .offset = input.arrangement.offset});
  }
};

/// The instance that a graph without subgraphs is, whose inputs are tensors. A symbol has the size of its hint.
inline Result<Instance> instance_of(const Graph& graph, Arena& arena) {
  Instance instance;
  std::vector<std::size_t> ids(graph.value_limit());
  for (const ValueId input : graph.inputs()) {
    const Type& type = graph.type(input);
    if (!type.is_tensor()) return failure("its inputs must be tensors");
    InstanceInput made{.dtype = type.dtype, .shape = as_ints(type.shape), .name = arena.copy(graph.name(input))};
    for (const Size stride : is_contiguous(type) ? Sizes() : type.strides)
      made.arrangement.depths.push_back(-hint(stride).value_or(0));
    for (const Size size : type.shape) {
      if (!hint(size)) return failure("its symbols need hints");
      if (!size.is_constant()) instance.symbolic.push_back(*hint(size));
    }
    ids[input.index] = Instance::id(instance.entries.size(), 0);
    instance.entries.push_back({.input = made});
  }
  for (const NodeId node : graph.nodes()) {
    if (graph.form(node).has_subgraphs) return failure("it cannot have subgraphs");
    const auto args = arguments(
        graph, node, arena, [&](std::size_t i) { return Arg::operand(nullptr, ids[graph.operand(node, i).index]); });
    for (std::size_t i = 0; i < graph.form(node).result_count; ++i)
      ids[graph.result(node, i).index] = Instance::id(instance.entries.size(), i);
    const Arg own = map_leaves(Arg::list(args), arena, [&](const Arg& leaf) {
      return leaf.has_text() ? leaf.with_text(arena.copy(leaf.as_string())) : leaf;
    });
    instance.entries.push_back({.op = &graph.op(node), .args = {own.items().begin(), own.items().end()}});
  }
  graph.for_each_output([&](ValueId output) { instance.outputs.push_back(Arg::operand(nullptr, ids[output.index])); });
  if (instance.outputs.empty()) return failure("it has no outputs");
  return instance;
}

} // namespace graft::detail
