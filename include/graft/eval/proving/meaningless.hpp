// What is known of an op that has neither a meaning nor a definition: that it is a function of its arguments.
#pragma once

#include <graft/eval/proving/meanings/moving.hpp>
#include <graft/eval/proving/meanings/pointwise.hpp>

namespace graft::detail::proof {

/// Whether the dim map has each element of the results depend on the same element of each tensor, and on no other.
inline bool is_pointwise(const OpInfo& op, const Call& call) {
  if (op.def->dim_rule == nullptr || lean::any_of(call.args, &Arg::is_list)) return false;
  if (op.def->dim_rule == elementwise) return true;
  const CallDims dims = dim_map(*op.def, call);
  if (dims.failed() || dims.results().size() != 1 || dims.results()[0].type || !dims.piece_arguments().empty())
    return false;
  const Span<const Axis> axes = dims.results()[0].axes;
  const auto is_aligned = [&](const DimMap::Operand& operand) {
    return operand.axes.size() <= axes.size() &&
           lean::equal(operand.axes, axes.last(operand.axes.size()), [&](const Axis& own, const Axis& shared) {
             return own == shared || (operand.is_broadcast && own.factors().empty());
           });
  };
  return dims.factors().size() == axes.size() &&
         lean::count(dims.factors(), Role::kept, &Factor::role) == std::ssize(axes) &&
         lean::count_if(call.args, &Arg::is_tensor) == std::ssize(dims.operands()) &&
         lean::all_of(dims.operands(), is_aligned) &&
         lean::any_of(dims.operands(),
                      [&](const DimMap::Operand& operand) { return operand.axes.size() == axes.size(); });
}

/// Whether a declaration or a definition may read an unknown `int` as a constant.
inline bool has_unknown_int(const OpInfo& op, const Call& call) {
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = op.parameters[i];
    if (parameter.kind == Kind::integer && !parameter.symbolic && any_leaf(call[i], is_unknown_number)) return true;
  }
  return false;
}

/// Whether inference finds the right shapes for every value of the symbols. It takes two sizes that meet in a broadcast
/// for equal.
inline bool is_shape_exact(const OpInfo& op, const Call& call) {
  if (has_unknown_int(op, call)) return false;
  return op.def->dim_rule == nullptr ||
         lean::none_of(dim_map(*op.def, call).operands(), &DimMap::Operand::is_broadcast);
}

/// The op's name, with all that its arguments say besides numbers and elements.
inline std::string spelling_of(const MeantCall& call) {
  const bool is_rounded = !call.f.over_reals() || call.op.def->width_rule != nullptr;
  const auto dtype_text = [&](Dtype dtype) {
    return is_rounded || !dtypes::floats.contains(dtype) ? to_string(dtype) : "real";
  };
  std::string text = concat(call.op.name, ' ', dtype_text(call.dtype));
  for (const Arg& arg : call.call.args) {
    text += concat(',', arg.is_list() ? "[" : "");
    for_each_leaf(arg, [&](const Arg& leaf) {
      if (leaf.is_tensor() || leaf.tag() == ArgTag::dtype) text += concat(' ', dtype_text(leaf.dtype()));
      else if (leaf.has_text()) text += concat(" '", leaf.as_string(), '\'');
      else text += leaf.is_number() || is_unknown_number(leaf) ? " #" : " -";
    });
  }
  return text;
}

/// An unknown function of the elements, which is enough to move the op.
inline void give_unknown_function(MeantCall& call, std::size_t result) {
  meanings::give_pointwise(call, [name = concat(spelling_of(call), result)](const meanings::Point& point) {
    SmallVector<Formula, 4> operands;
    for (const Formula one : point.given) {
      if (one != nullptr) operands.push_back(one);
    }
    return point.f.function(name, point.dtype, operands);
  });
}

/// An unknown function of the whole arguments. A size of its result is known only if it is that of an operand.
inline void give_unknown_call(MeantCall& call, std::size_t result, Sizes declared) {
  struct Whole {
    const SymbolicTensor* tensor;
    Index positions;
  };
  std::vector<Whole> wholes;
  Shape integers;
  Shape operand_sizes;
  std::string name = concat(spelling_of(call), result);
  for (std::size_t i = 0; i < call.call.args.size(); ++i) {
    for_each_leaf(call[i], [&](const Arg& leaf) {
      if (!leaf.is_operand() && !leaf.is_number() && !is_size(leaf)) return;
      const Kind kind = call.op.parameters[i].kind;
      if (kind == Kind::integer || kind == Kind::boolean) return integers.append(Shape{leaf.as_size()});
      wholes.push_back({&call.scene.tensor(leaf), call.scene.shop.unknowns.positions(leaf.shape())});
      integers.append(leaf.shape());
      operand_sizes.append(leaf.shape());
      name += concat(' ', leaf.rank());
    });
  }
  const bool is_exact = is_shape_exact(call.op, call.call);
  Shape shape;
  for (const Size size : declared) {
    // Any other size may depend on the elements, so no other call is known to share it.
    const bool is_known = is_exact && (size.is_constant() || operand_sizes.contains(size));
    shape.push_back(is_known ? size : call.scene.shop.unknowns.size());
  }
  call.give(shape, [=, &f = call.f, dtype = call.dtype](const Index& index) {
    SmallVector<Formula, 8> operands;
    for (const auto& [tensor, positions] : wholes)
      operands.push_back(f.reduction("whole", positions, tensor->shape, tensor->at(positions)));
    return f.call(name, dtype, operands, meanings::with_dims_replaced(index, 0, 0, integers));
  });
}

/// Adds the results that the call has not been given.
inline void add_by_family(MeantCall& call, const ResultTypes& types) {
  const bool is_function = call.objection.empty() && is_pointwise(call.op, call.call);
  if (call.results.empty() && !types.empty()) {
    call.scene.blind_spot = concat(call.op.name, is_function ? " is an unknown function" : " has no meaning",
                                   call.objection.empty() ? "" : ", since ", call.objection);
  }
  for (std::size_t i = call.results.size(); i < types.size(); ++i) {
    if (!types[i]->is_tensor()) give_up(call.op.name, " has no meaning");
    call.dtype = types[i]->dtype;
    if (is_function) give_unknown_function(call, i);
    else if (call.op.def->has(OpProperty::reshapes) && is_shape_exact(call.op, call.call))
      meanings::give_reshaped(call, types[i]->shape);
    else give_unknown_call(call, i, types[i]->shape);
  }
}

} // namespace graft::detail::proof
