// The code that computes one op.
#pragma once

#include <graft/eval/convert.hpp>
#include <graft/eval/kernel_arg.hpp>
#include <graft/eval/run/failure.hpp>
#include <graft/eval/tensor.hpp>
#include <graft/graph/context.hpp>
#include <graft/op/name_check.hpp>
#include <graft/support/callable.hpp>
#include <vector>

namespace graft {

class Backend;
struct RandomEngine;

namespace detail {

class Executor;

/// The strides that pack `shape` in the order of `model`'s dims; contiguous ones if that is not known.
inline Ints strides_ordered_like(const Type* model, const Ints& shape) {
  if (model == nullptr || !model->has_strides || model->rank() != shape.size()) return contiguous_strides(shape);
  const Ints steps = as_ints(model->strides);
  const Ints sizes = as_ints(model->shape);
  DimOrder order = dim_order(shape.size());
  lean::sort(order, [&](std::size_t a, std::size_t b) {
    if (steps[a] != steps[b]) return steps[a] < steps[b];
    return (sizes[a] == 1) != (sizes[b] == 1) ? sizes[a] == 1 : a > b;
  });
  return as_ints(dense_strides(as_shape(shape), order));
}

} // namespace detail

/// A node as its kernel sees it. The call is legal by the op's declaration, its arguments are as `Call` describes, and
/// every number and size among them is a constant.
class KernelCall {
public:
  const OpInfo& op() const { return *op_; }
  Span<const Arg> args() const { return call_.args; }
  /// By name or position; `None` for what the op does not have. The run ends with an error if none of the ops that the
  /// kernel was added for has the name and it does not end in `?`, or if the argument is read as another kind.
  detail::KernelArg operator[](std::string_view name) const { return (*this)[position(name)]; }
  detail::KernelArg operator[](std::integral auto position) const {
    const auto at = static_cast<std::size_t>(position);
    return {call_[at], !served_.empty() && at < call_.parameters.size() ? call_.parameters[at].name : ""};
  }

  /// The tensor that an argument or an item of one is. A number gives a zero-dim tensor, and `None` an undefined one.
  Tensor tensor(const Arg& arg) const {
    if (arg.is_number()) return detail::number_tensor(arg);
    return arg.is_operand() ? operands_[detail::id_of(arg)] : Tensor();
  }
  Tensor tensor(const char* name) const { return tensor(position(name)); }
  Tensor tensor(std::integral auto position) const {
    const detail::KernelArg arg = (*this)[position];
    return tensor(arg.as("a tensor", arg.is_operand() || arg.is_number()));
  }
  /// The items of a list.
  std::vector<Tensor> tensors(std::string_view name) const {
    std::vector<Tensor> all;
    const Span<const Arg> items = (*this)[name].items();
    for (const Arg& item : items) all.push_back(tensor(item));
    return all;
  }

  /// A list result counts item by item.
  std::size_t result_count() const { return results_.size(); }
  /// What inference gives.
  const Type& result_type(std::size_t index = 0) const { return *types_[result_among(types_.size(), index)]; }
  /// The tensor to fill, with PyTorch's dtype, sizes and strides. It is allocated when it is first asked for.
  GRAFT_ENTRY const Tensor& result(std::size_t index = 0);
  /// The same for a result whose sizes depend on data.
  GRAFT_ENTRY const Tensor& result(std::size_t index, const Ints& shape);
  /// Gives a number, or a tensor of the result's shape that the kernel has made. If its dtype or strides are not the
  /// result's, it is converted.
  void set_result(std::size_t index, Datum datum) { results_[result_among(result_count(), index)] = std::move(datum); }

  /// The generator of this run. Include <graft/eval/random_engine.hpp> to draw from it.
  RandomEngine& generator() const { return *generator_; }

  /// Ends the run with an error made of strings and integers.
  [[noreturn]] void fail(const auto&... parts) const { detail::refuse(parts...); }

private:
  friend detail::Executor;
  friend Backend;
  KernelCall() = default;

  GRAFT_ENTRY std::size_t position(std::string_view name) const;

  std::size_t result_among(std::size_t count, std::size_t index) const {
    if (index >= count) fail("its kernel asks for result ", index, ", but there are only ", count);
    return index;
  }

  const OpInfo* op_ = nullptr;
  Call call_;
  /// The ops that the kernel was added for; none if its use of the arguments is not checked.
  Span<const OpDef* const> served_;
  Span<const Tensor> operands_;
  Span<const Type* const> types_;
  /// The types that the graph has for the results, which settle the strides that inference leaves open.
  Span<const Type* const> recorded_;
  std::vector<Datum> results_;
  RandomEngine* generator_ = nullptr;
};

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY const Tensor& KernelCall::result(std::size_t index) {
  if (results_[result_among(result_count(), index)].tensor) return results_[index].tensor;
  const Type& type = result_type(index);
  const Ints shape = detail::as_ints(type.shape);
  if (!type.has_strides || !same_shape(type.shape, detail::as_shape(shape))) return result(index, shape);
  return results_[index].tensor =
             Tensor::empty(type.dtype, shape, detail::as_ints(type.strides), hint(type.offset).value_or(0));
}

GRAFT_ENTRY const Tensor& KernelCall::result(std::size_t index, const Ints& shape) {
  const Type* const model = index < recorded_.size() ? recorded_[index] : nullptr;
  const Dtype dtype = result_type(index).dtype;
  return results_[index].tensor = Tensor::empty(dtype, shape, detail::strides_ordered_like(model, shape));
}

GRAFT_ENTRY std::size_t KernelCall::position(std::string_view name) const {
  if (served_.empty()) return call_.position(name);
  detail::NameCheck names(served_);
  const std::size_t found = names.watched(call_).position(name);
  if (!names.status()) fail("in its kernel, ", names.status().error().message);
  return found;
}
#endif

/// Sets every result of the call. Whatever it throws becomes the error of the run.
using Kernel = detail::Callable<void(KernelCall&)>;

} // namespace graft
