// Turns the calls of out-style ops into their functional ops, and back.
#pragma once

#include <graft/aten/factories.hpp>
#include <graft/define/expand/expander.hpp>
#include <graft/define/out_style.hpp>
#include <graft/graph/copy_node.hpp>
#include <graft/graph/verify.hpp>
#include <map>
#include <vector>

namespace graft::detail {

inline constexpr std::string_view out_call_rule = "out_style";

inline const OutForm* out_form_of(const OpInfo& op) { return op.def != nullptr ? op.def->out_form : nullptr; }

/// What is kept of one graph while its calls are functional.
struct LiftedCalls {
  /// The `empty` of a tensor that a call only wrote. An erased node has no operands, so they are kept here.
  struct Allocation {
    NodeId node;
    SmallVector<ValueId, 4> operands;
  };
  /// The functional ops from this node on are turned back.
  std::size_t first_new = 0;
  /// By the index of the result that stands for the tensor.
  std::map<std::uint32_t, Allocation> allocations{};
  /// By the index of the subgraph.
  std::vector<LiftedCalls> bodies{};
};

/// Works on a graph and its bodies. No gate is asked, since only what happens between `lift` and `lower` is a change.
class OutCalls {
public:
  OutCalls(Graph& graph, LiftedCalls& lifted, std::vector<std::string>& notes)
      : graph_(&graph), lifted_(&lifted), notes_(&notes), build_(graph), storage_(graph), strides_(graph) {}

  /// Sets `wrapper` to that of each out-style call that it meets.
  void lift(std::string_view& wrapper) {
    lifted_->first_new = graph_->node_limit();
    TracedShapes shapes(*graph_);
    std::vector<NodeId> calls;
    for (const NodeId node : graph_->nodes()) {
      for_each_body(node, [&](OutCalls& body) { body.lift(wrapper); });
      if (out_form_of(graph_->op(node)) == nullptr) continue;
      wrapper = out_form_of(graph_->op(node))->wrapper;
      if (shapes.has_unsettled_operand(node)) note_failure(node, failure(unsettled_shape));
      else calls.push_back(node);
    }
    for (const NodeId node : calls) note_failure(node, lift_call(node));
  }

  /// A functional op that `lift` did not make becomes a call in `wrapper`, or a direct one if that is empty.
  void lower(std::string_view wrapper) {
    std::map<const OpDef*, const OpInfo*> out_ops;
    for (const OpInfo& op : graph_->store().context().ops()) {
      const OutForm* form = out_form_of(op);
      if (form != nullptr && form->wrapper == wrapper) out_ops.emplace(form->functional, &op);
    }
    for (NodeId next = graph_->first(); next;) {
      const NodeId node = std::exchange(next, graph_->next(next));
      for_each_body(node, [&](OutCalls& body) { body.lower(wrapper); });
      const auto out_op = out_ops.find(graph_->op(node).def);
      if (node.index >= lifted_->first_new && out_op != out_ops.end())
        note_failure(node, lower_call(node, *out_op->second));
      if (!graph_->is_erased(node)) build_.note(node);
    }
    for (auto entry = lifted_->allocations.end(); entry != lifted_->allocations.begin();) {
      const NodeId node = (--entry)->second.node;
      if (node.index < graph_->node_limit() && allocates(node)) Edit(*graph_, out_call_rule).erase(node).commit();
    }
  }

private:
  void for_each_body(NodeId node, FunctionRef<void(OutCalls&)> visit) {
    if (!graph_->form(node).has_subgraphs || graph_->op(node).def == nullptr) return;
    lifted_->bodies.resize(graph_->subgraph_count());
    for_each_leaf(graph_->form(node).call, [&](const Arg& leaf) {
      if (leaf.tag() != ArgTag::graph) return;
      OutCalls body(graph_->subgraph(id_of(leaf)), lifted_->bodies[id_of(leaf)], *notes_);
      visit(body);
    });
  }

  void note_failure(NodeId node, const Status& status) const {
    const std::string note =
        status ? "" : concat("left a call of ", graph_->op(node).name, ": ", status.error().message);
    if (!status && !lean::contains(*notes_, note)) notes_->push_back(note);
  }

  const OpInfo& direct_op(const OpInfo& op) const {
    return op.def->out_form->wrapped != nullptr ? *graph_->store().context().find(*op.def->out_form->wrapped) : op;
  }

  bool allocates(NodeId node) const {
    constexpr auto empties = ops(aten::empty, aten::empty_strided, aten::empty_permuted, aten::empty_like,
                                 aten::new_empty, aten::new_empty_strided);
    return node && lean::contains(empties, graph_->op(node).def);
  }
  /// A null user is an output.
  bool is_after(NodeId user, NodeId node) const { return !user || graph_->comes_before(node, user); }

  /// Whether the tensor holds nothing when `call` is reached, and the nodes before that have read only its type.
  bool is_fresh(ValueId tensor, NodeId call) const {
    for (const NodeId user : graph_->users(tensor)) {
      if (user != call && !is_after(user, call) && !allocates(user) && !graph_->op(user).is(aten::sym_size))
        return false;
    }
    return allocates(graph_->producer(tensor));
  }

  /// Whether a write by `call` would show only in the later uses of this very value, and in none of the call's own.
  bool is_unshared(ValueId tensor, NodeId call) {
    std::size_t own_uses = 0;
    for (const NodeId user : graph_->users(tensor)) {
      if (user == call ? ++own_uses > 1 : !is_after(user, call) && !graph_->form(user).only_reads) return false;
    }
    return graph_->producer(tensor) && storage_.aliasing(graph_->producer(tensor)) == Aliasing::none;
  }

  static bool are_alike(const Type& a, const Type& b) {
    return interchangeable(a, b) && a.has_strides && b.has_strides && a.offset == b.offset && same_element_order(a, b);
  }

  Status lift_call(NodeId node) {
    const OpInfo& op = graph_->op(node);
    const OpInfo& direct = direct_op(op);
    const OpInfo& functional = *graph_->store().context().find(*op.def->out_form->functional);
    Edit edit(build_, out_call_rule);
    edit.place(node, node);
    edit.erase(node);
    Arena arena;
    const Span<const Arg> args = arguments_in(build_, *graph_, node, arena);
    build_.call(functional, passed_by_name(direct, args, functional));
    if (!build_.status()) return build_.status();
    const NodeId made = graph_->previous(node);
    std::map<std::uint32_t, LiftedCalls::Allocation> allocations;
    SmallVector<std::pair<ValueId, ValueId>, 2> heirs;
    for (std::size_t i = 0; i < args.size(); ++i) {
      const std::string_view name = direct.parameters[i].name;
      if (!direct.parameters[i].written) continue;
      const ValueId tensor = value_id(args[i]);
      const ValueId result = graph_->result(made, heirs.size());
      const ValueId before = &op == &direct ? tensor : graph_->result(node, heirs.size());
      const bool is_read = find_parameter(functional.parameters, name).has_value();
      if (!is_read && !is_fresh(tensor, node)) return failure('`', name, "` is no fresh `empty` tensor");
      if (&op == &direct && !is_unshared(tensor, node)) return failure('`', name, "` is an input, or shares storage");
      if (!are_alike(graph_->type(before), graph_->type(result)))
        return failure('`', name, "` is ", type_text(graph_->type(before)), ", and not ",
                       type_text(graph_->type(result)));
      if (strides_.follow_caller(tensor) != strides_.follow_caller(result))
        return failure("of `", name, "` and its result, only one has strides that follow the caller's");
      move_later_uses(edit, before, result, node);
      heirs.push_back({before, result});
      if (!is_read) allocations[result.index] = set_aside(edit, graph_->producer(tensor));
    }
    if (!edit.commit()) return edit.status();
    lifted_->allocations.merge(allocations);
    for (const auto& [before, result] : heirs) graph_->set_annotations(result, graph_->annotations(before));
    return {};
  }

  void move_later_uses(Edit& edit, ValueId before, ValueId after, NodeId node) const {
    std::vector<NodeId> users;
    for (const NodeId user : graph_->users(before)) {
      if (is_after(user, node)) users.push_back(user);
    }
    for (const NodeId user : users) {
      for (std::size_t i = 0; i < (user ? graph_->form(user).operand_count : graph_->output_count()); ++i) {
        if (user && graph_->operand(user, i) == before) edit.set_operand(user, i, after);
        if (!user && value_id(graph_->output(i)) == before) edit.set_output(i, after);
      }
    }
  }

  /// An `empty_like` goes for now, since `single_use` would count it. An `empty` keeps its place.
  LiftedCalls::Allocation set_aside(Edit& edit, NodeId node) const {
    LiftedCalls::Allocation allocation{node, {}};
    for (std::size_t i = 0; i < graph_->form(node).operand_count; ++i) {
      allocation.operands.push_back(graph_->operand(node, i));
      if (graph_->type(graph_->operand(node, i)).is_tensor()) edit.erase(node);
    }
    return allocation;
  }

  Status lower_call(NodeId node, const OpInfo& usual) {
    const bool is_untouched = graph_->made_by(node) == out_call_rule && graph_->sources(node).size() == 1;
    const NodeId former = is_untouched ? graph_->sources(node)[0] : NodeId{};
    const OpInfo& op = former ? graph_->op(former) : usual;
    const OpInfo& direct = direct_op(op);
    Edit edit(build_, graph_->made_by(node));
    Arena arena;
    SmallVector<Arg, 8> args = passed_by_name(graph_->op(node), arguments_in(build_, *graph_, node, arena), op);
    SmallVector<ValueId, 2> heirs;
    for (std::size_t i = 0; i < args.size(); ++i) {
      if (!direct.parameters[i].written) continue;
      args[i] = tensor_to_write(edit, graph_->result(node, heirs.size()), value_id(args[i]), &op == &direct);
      heirs.push_back(value_id(args[i]));
    }
    edit.place(node, former ? NodeId{} : node);
    build_.call(op, args);
    if (!build_.status()) return build_.status();
    const NodeId made = graph_->previous(node);
    if (former) reinstate(made, former);
    for (std::size_t i = 0; i < heirs.size(); ++i) {
      if (&op != &direct) heirs[i] = graph_->result(made, i);
      edit.replace(graph_->result(node, i), heirs[i]);
    }
    if (!edit.erase(node).commit()) return edit.status();
    graph_->set_annotations(made, graph_->annotations(node));
    for (std::size_t i = 0; i < heirs.size(); ++i) {
      graph_->set_annotations(heirs[i], graph_->annotations(graph_->result(node, i)));
      lowered_.set(graph_->result(node, i), heirs[i]);
    }
    return {};
  }

  /// A tensor with the type of `result` that its producer may write. It has the elements of `read`, unless that is
  /// null.
  Value tensor_to_write(Edit& edit, ValueId result, ValueId read, bool is_direct) {
    const NodeId node = graph_->producer(result);
    const Type& type = graph_->type(result);
    const ValueId held = read ? read : former_tensor(edit, result);
    bool fits = held && are_alike(graph_->type(held), type) &&
                (!strides_.follow_caller(held) || strides_.follow_caller(result));
    if (fits && is_direct) {
      fits = is_unshared(held, node);
      for (const NodeId user : graph_->users(held)) fits = fits && !is_after(user, node);
    }
    if (fits) return build_.value(held);
    if (!packing_order(type)) return build_.fail("the strides of a result are unknown, or leave gaps");
    edit.place(node, node);
    if (read) return copied_like(build_.value(read), type);
    const auto dtype = "dtype"_a = type.dtype;
    const auto device = "device"_a = Arg::device(type.device);
    return is_contiguous(type) ? build_(aten::empty, type.shape, dtype, device)
                               : build_(aten::empty_strided, type.shape, type.strides, dtype, device);
  }

  /// The tensor that a call wrote before it was lifted. Null if there was none, or what it was made of is gone.
  ValueId former_tensor(Edit& edit, ValueId result) {
    const auto found = lifted_->allocations.find(result.index);
    if (found == lifted_->allocations.end() || graph_->made_by(graph_->producer(result)) != out_call_rule) return {};
    LiftedCalls::Allocation& allocation = found->second;
    const NodeId node = graph_->producer(result);
    const auto is_at_hand = [&](ValueId value) { return is_made_before(*graph_, lowered_(value), node); };
    if (is_at_hand(graph_->result(allocation.node))) return graph_->result(allocation.node);
    if (!lean::all_of(allocation.operands, is_at_hand)) return {};
    Arena arena;
    const auto operand = [&](std::size_t i) -> Arg { return build_.value(lowered_(allocation.operands[i])); };
    edit.place(node, {});
    const ValueId tensor =
        value_id(build_.call(graph_->op(allocation.node), arguments(*graph_, allocation.node, arena, operand)));
    if (tensor) reinstate(graph_->producer(tensor), std::exchange(allocation.node, graph_->producer(tensor)));
    return tensor;
  }

  /// Gives a node all that the erased one which it repeats had.
  void reinstate(NodeId node, NodeId former) const {
    inherit_identity(*graph_, former, *graph_, node);
    graph_->set_annotations(node, graph_->annotations(former));
    for (std::size_t i = 0; i < graph_->form(node).result_count; ++i) {
      const Type& recorded = graph_->type(graph_->result(former, i));
      if (are_alike(recorded, graph_->type(graph_->result(node, i))))
        graph_->set_type(graph_->result(node, i), &recorded);
    }
  }

  Graph* graph_;
  LiftedCalls* lifted_;
  std::vector<std::string>* notes_;
  SizingBuilder build_;
  Storage<Graph> storage_;
  TracedStrides<Graph> strides_;
  /// The tensors that have taken the place of functional results.
  ValueMap lowered_;
};

} // namespace graft::detail
