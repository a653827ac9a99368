// Runs a graph node by node.
#pragma once

#include <functional>
#include <graft/define/expand/spell_out.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/random_engine.hpp>
#include <graft/eval/run/control_flow.hpp>
#include <graft/eval/run/lazy_views.hpp>
#include <graft/eval/run/result_homes.hpp>
#include <graft/graph/text/node_text.hpp>
#include <vector>

namespace graft::detail {

inline const Type* type_of(Store& store, const Tensor& tensor) {
  const Shape shape = as_shape(tensor.shape());
  const Shape strides = as_shape(tensor.strides());
  return store.intern(
      {.dtype = tensor.dtype(), .shape = shape, .strides = strides, .has_strides = true, .offset = tensor.offset()});
}

/// Infers each node's types afresh from the tensors that it gets, so that kernels see neither symbols nor illegal
/// calls, whatever the graph records. Its functions refuse by throwing, see failure.hpp.
class Executor {
public:
  using Data = std::vector<Datum>;
  using RecordedTypes = Span<const Type* const>;

  /// `on_inner_node`, if given, is called before each node of a subgraph or a definition.
  Executor(const Context& context, const Backend& backend, RandomEngine& generator,
           std::function<void()> on_inner_node = {}, ResultHomes* homes = nullptr)
      : store_(context), backend_(&backend), generator_(&generator), on_inner_node_(std::move(on_inner_node)),
        homes_(homes) {}

  /// If given, it may change each result of a node before anything reads it, except within a definition.
  void (*adjust_result)(Datum&) = nullptr;

  /// A graph that is being run. It lets go of each value after its last use.
  class Progress {
  public:
    Progress(Executor& executor, const Graph& graph, Data inputs)
        : executor_(&executor), graph_(&graph), next_(graph.first()), values_(graph.value_limit()),
          uses_left_(graph.value_limit(), 0) {
      if (inputs.size() != graph.inputs().size()) {
        refuse("a graph takes ", graph.inputs().size(), " inputs, but is given ", inputs.size());
      }
      for (std::size_t i = 0; i < inputs.size(); ++i) define(graph.inputs()[i], inputs[i]);
    }

    /// Null at the end.
    NodeId next() const { return next_; }

    void step() {
      const NodeId node = std::exchange(next_, graph_->next(next_));
      Data operands;
      for (std::size_t i = 0; i < graph_->form(node).operand_count; ++i) {
        const std::uint32_t id = graph_->operand(node, i).index;
        operands.push_back(--uses_left_[id] > 0 ? values_[id] : std::exchange(values_[id], {}));
      }
      Result<Data> results =
          catching([&]() -> Result<Data> { return executor_->run_node(*graph_, node, std::move(operands)); });
      if (!results)
        refuse(executor_->nesting_ > 0 ? std::string(graph_->op(node).name) : describe_node(*graph_, node), ": ",
               results.error().message);
      for (std::size_t i = 0; i < results->size(); ++i) {
        if (executor_->adjust_result != nullptr && executor_->nesting_ == 0) executor_->adjust_result((*results)[i]);
        define(graph_->result(node, i), (*results)[i]);
      }
    }

    /// For the end.
    Data outputs() const {
      Data all;
      for (std::size_t i = 0; i < graph_->output_count(); ++i) {
        const Arg output = graph_->output(i);
        all.push_back(output.is_operand() ? values_[id_of(output)] : Datum(output.is_number() ? output : Arg()));
      }
      return all;
    }

  private:
    void define(ValueId id, Datum& datum) {
      for ([[maybe_unused]] const NodeId user : graph_->users(id)) ++uses_left_[id.index];
      if (uses_left_[id.index] > 0) values_[id.index] = std::move(datum);
    }

    Executor* executor_;
    const Graph* graph_;
    NodeId next_;
    Data values_;
    std::vector<std::uint32_t> uses_left_;
  };

  /// `on_node` hears of the nodes of this graph, not of those within them.
  Data run(const Graph& graph, Data inputs, const std::function<void(NodeId)>& on_node = {}) {
    Progress progress(*this, graph, std::move(inputs));
    for (; progress.next(); progress.step()) {
      if (on_node) on_node(progress.next());
      else if (on_inner_node_) on_inner_node_();
    }
    return progress.outputs();
  }

  /// Gives one datum for each result.
  Data run_node(const Graph& graph, NodeId node, Data operands) {
    const Form& form = graph.form(node);
    ResultTypes recorded;
    for (std::size_t i = 0; i < form.result_count; ++i) recorded.push_back(&graph.type(graph.result(node, i)));
    const OpInfo& op = op_to_run(graph, node);
    if (homes_ == nullptr || nesting_ > 0) return run_form(form, op, std::move(operands), recorded, &graph);
    const std::vector<Tensor> ready = homes_->prepare(graph, node);
    Data results = run_form(form, op, operands, recorded, &graph, ready);
    homes_->move_in(graph, node, operands, results);
    return results;
  }

  /// The same for a call of `op` with the form's arguments. `owner` has its subgraphs, if there are any. A kernel
  /// fills those of the `ready` tensors that are like its results.
  Data run_form(const Form& form, const OpInfo& op, Data operands, RecordedTypes recorded, const Graph* owner,
                Span<const Tensor> ready = {}) {
    std::uint64_t first_bytes[64];
    Arena arena;
    arena.start_in(first_bytes);
    std::vector<Tensor> tensors;
    tensors.reserve(operands.size());
    std::size_t next = 0;
    const Arg call = map_leaves(form.call, arena, [&](const Arg& leaf) -> Arg {
      if (leaf.tag() == ArgTag::device) return Arg::device(Type{}.device);
      if (!leaf.is_operand()) return leaf;
      Datum& datum = operands[next++];
      if (!datum.tensor) return datum.number;
      tensors.push_back(std::move(datum.tensor));
      return Arg::operand(type_of(store_, tensors.back()), tensors.size() - 1);
    });
    Data results = form.has_subgraphs ? run_body(*owner, op, call.items(), tensors)
                                      : run_call(op, call.items(), tensors, recorded, ready);
    if (results.size() != form.result_count) {
      refuse("it gives ", results.size(), " results, but the graph has ", form.result_count);
    }
    return results;
  }

  static bool is_control_flow(const OpInfo& op) { return lean::contains(aten::control_flow_ops, op.def); }

private:
  Data run_body(const Graph& graph, const OpInfo& op, Span<const Arg> args, Span<const Tensor> tensors) {
    if (!is_control_flow(op)) refuse("it cannot be run");
    const auto run_graph = [&](const Arg& body, Data inputs) {
      if (body.tag() != ArgTag::graph) refuse("its body is no graph");
      Data outputs = run(graph.subgraph(id_of(body)), std::move(inputs));
      if (homes_ != nullptr && nesting_ == 0) homes_->move_out(graph.subgraph(id_of(body)), outputs);
      return outputs;
    };
    return ControlFlow(op, args, tensors, run_graph).run();
  }

  Data run_call(const OpInfo& op, Span<const Arg> args, Span<const Tensor> tensors, RecordedTypes recorded,
                Span<const Tensor> ready = {}) {
    KernelCall call;
    call.op_ = &op;
    call.call_ = {op.parameters, args};
    call.operands_ = tensors;
    call.recorded_ = recorded;
    call.generator_ = generator_;
    if (backend_->dispatcher.has && backend_->dispatcher.has(op)) {
      call.results_.resize(recorded.size());
      backend_->dispatcher.run(call);
      return std::move(call.results_);
    }

    Draft draft(store_);
    ResultTypes types;
    or_refuse(draft.infer(op, args, types));
    call.call_ = {op.parameters, draft.checked_args(), &store_.symbols()};
    call.types_ = types;
    call.results_.resize(types.size());
    const Effects effects = effects_of(*op.def, call.call_, op.results);
    const bool can_tell = effects.aliasing == Aliasing::maybe && op.def->sharing_rule != nullptr;
    const Aliasing aliasing = can_tell ? refined_aliasing(*op.def, call.call_) : effects.aliasing;
    const bool is_view = aliasing == Aliasing::always && effects.written == 0 && call[0].is_tensor();

    if (const Kernel* kernel = backend_->kernel(op.def)) {
      for (std::size_t i = 0; aliasing == Aliasing::none && i < std::min(ready.size(), types.size()); ++i) {
        if (ready[i] && is_like(ready[i], *types[i])) call.set_result(i, ready[i]);
      }
      (*kernel)(call);
      require_results(call);
    } else if (is_view && lean::all_of(types, &Type::has_strides)) {
      take_views(call);
    } else if (op.def->twin != nullptr && !backend_->definitions.has(op.def)) {
      run_twin(call, effects);
    } else if (backend_->definitions.has(op.def)) {
      run_definition(call);
    } else {
      refuse("it has neither a kernel nor a definition");
    }
    if (aliasing == Aliasing::none) settle_results(call);
    return std::move(call.results_);
  }

  static bool is_like(const Tensor& tensor, const Type& type) {
    return type.has_strides && tensor.dtype() == type.dtype && same_shape(as_shape(tensor.shape()), type.shape) &&
           tensor.strides() == as_ints(type.strides) && type.offset == tensor.offset();
  }

  /// Each result must be a tensor or a number, as it is declared.
  static void require_results(const KernelCall& call) {
    for (std::size_t i = 0; i < call.result_count(); ++i) {
      const Type& type = call.result_type(i);
      const Datum& given = call.results_[i];
      if (type.kind == TypeKind::undefined || (type.is_tensor() ? bool(given.tensor) : given.number.is_number()))
        continue;
      if (!given.tensor && given.number.is_none()) refuse("result ", i, " has not been set");
      refuse("result ", i, " is a ", given.tensor ? "tensor" : "number", ", but ", to_string(type), " is declared");
    }
  }

  static void take_views(KernelCall& call) {
    for (std::size_t i = 0; i < call.result_count(); ++i) {
      const Type& type = call.result_type(i);
      call.set_result(i, or_refuse(call.tensor(0).view(type.dtype, as_ints(type.shape), as_ints(type.strides),
                                                       hint(type.offset).value_or(0))));
    }
  }

  void run_twin(KernelCall& call, const Effects& effects) {
    const OpInfo* twin = store_.context().find(*call.op().def->twin);
    if (twin == nullptr) refuse("its twin is not in the context");
    const Tensor target = call.tensor(0);
    const Tensor computed = run_call(*twin, call.args(), call.operands_, call.recorded_).front().tensor;
    if (effects.changes_metadata) TensorAccess::become(target, computed);
    else write_into(target, computed);
    call.set_result(0, target);
  }

  void run_definition(KernelCall& call) {
    if (nesting_ == deepest_definition) refuse("its definition does not end");
    Graph body(store_.context());
    or_refuse(spell_out_as_graph(body, backend_->definitions, call.op(), call.args()));
    Data inputs;
    Arg::list(call.args()).for_each_operand([&](const Arg& operand) { inputs.emplace_back(call.tensor(operand)); });
    const Setting deeper(nesting_, nesting_ + 1);
    call.results_ = run(body, std::move(inputs));
  }

  /// Sees to it that each tensor has the declared dtype and strides, and storage of its own.
  static void settle_results(KernelCall& call) {
    for (std::size_t i = 0; i < call.result_count(); ++i) {
      const Type& type = call.result_type(i);
      if (!type.is_tensor()) continue;
      const Tensor given = call.results_[i].tensor;
      if (!given) refuse("result ", i, " has not been set");
      const Shape shape = as_shape(given.shape());
      if (!may_be_same_shape(shape, type.shape)) {
        refuse("result ", i, " is ", to_string(given), ", but ", to_string(type), " is declared");
      }
      const bool declared = type.has_strides && same_shape(shape, type.shape);
      const Ints strides =
          declared ? as_ints(type.strides)
                   : strides_ordered_like(i < call.recorded_.size() ? call.recorded_[i] : nullptr, given.shape());
      const std::int64_t offset = declared ? hint(type.offset).value_or(0) : 0;
      const auto shared = [&](const Tensor& other) { return given.shares_storage(other); };
      bool fits = given.dtype() == type.dtype && given.offset() == offset && lean::none_of(call.operands_, shared) &&
                  lean::none_of(Span(call.results_).first(i), [&](const Datum& other) { return shared(other.tensor); });
      for (std::size_t dim = 0; dim < given.rank(); ++dim) {
        fits = fits && (given.shape()[dim] == 1 || given.strides()[dim] == strides[dim]);
      }
      if (fits) {
        if (given.strides() != strides) call.set_result(i, *given.view(type.dtype, given.shape(), strides, offset));
        continue;
      }
      call.set_result(i, Tensor::empty(type.dtype, given.shape(), strides, offset));
      copy_into(call.result(i), given);
    }
  }

  Store store_;
  const Backend* backend_;
  RandomEngine* generator_;
  std::function<void()> on_inner_node_;
  ResultHomes* homes_;
  /// Of definitions.
  int nesting_ = 0;
};

} // namespace graft::detail
