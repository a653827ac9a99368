// One node as a call of ATen's dispatcher.
#pragma once

#include <ATen/ScalarOps.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <graft/adapters/libtorch/constants.hpp>
#include <graft/adapters/libtorch/tensors.hpp>
#include <graft/eval/kernel.hpp>
#include <vector>

namespace graft::detail::libtorch {

class BoxedCall {
public:
  /// `effects` are those of graft's declaration, if there is one.
  BoxedCall(KernelCall& call, const c10::OperatorHandle& op, const Effects& effects)
      : call_(&call), op_(op), effects_(effects) {}

  void run() {
    for (std::size_t position = 0; position < call_->args().size(); ++position) prepare_storage(position);
    std::vector<c10::IValue> stack;
    for (const c10::Argument& parameter : op_.schema().arguments()) stack.push_back(argument_for(parameter));
    op_.callBoxed(stack);

    memory_.follow_moves();
    for (const Operand& operand : operands_) {
      if (operand.written) TensorAccess::become(operand.ours, memory_.take(operand.theirs));
    }
    std::vector<Datum> results;
    for (const c10::IValue& result : stack) unbox(result, results);
    // A file may write an op without results as returning `None`.
    if (stack.empty() && call_->result_count() == 1) return;
    if (results.size() != call_->result_count()) {
      refuse("it gives ", results.size(), " results, but the graph has ", call_->result_count());
    }
    for (std::size_t i = 0; i < results.size(); ++i) call_->set_result(i, std::move(results[i]));
  }

private:
  struct Operand {
    Tensor ours;
    at::Tensor theirs;
    bool written;
  };

  /// Positions are those of the node, which may lack some of the schema's parameters.
  bool may_write(std::size_t position) const {
    const std::string_view name = call_->op().parameters[position].name;
    const std::optional<int> index = op_.schema().argumentIndexWithName(name);
    if (!index) refuse("libtorch's op has no parameter `", name, '`');
    if ((effects_.written & Effects::bit(position)) != 0) return true;
    // The schemas of the normalisations keep quiet about the statistics that they update.
    if (call_->op().def == nullptr && (name == "running_mean" || name == "running_var")) return true;
    const c10::AliasInfo* alias = op_.schema().arguments()[static_cast<std::size_t>(*index)].alias_info();
    return alias != nullptr && (alias->isWrite() || lean::any_of(alias->containedTypes(), &c10::AliasInfo::isWrite));
  }

  /// Has borrowed storage copied if it is written, or less aligned than ATen's complex doubles are.
  void prepare_storage(std::size_t position) const {
    const bool written = may_write(position);
    (*call_)[position].for_each_operand([&](const Arg& operand) {
      const Tensor tensor = call_->tensor(operand);
      const bool misaligned = tensor.dtype() == Dtype::c128 &&
                              reinterpret_cast<std::uintptr_t>(tensor.bytes()) % alignof(c10::complex<double>) != 0;
      if (written || misaligned) TensorAccess::buffer(tensor)->writable_bytes();
    });
  }

  c10::IValue argument_for(const c10::Argument& parameter) {
    const std::optional<std::size_t> position = find_parameter(call_->op().parameters, parameter.name());
    if (!position) {
      if (!parameter.default_value()) refuse('`', parameter.name(), "` is missing");
      return *parameter.default_value();
    }
    // Memory is pinned only for the sake of other devices.
    const Arg arg = parameter.name() == "pin_memory" ? Arg(false) : (*call_)[*position];
    const bool widened = parameter.N() && arg.is_number();
    const std::vector<Arg> copies(widened ? static_cast<std::size_t>(*parameter.N()) : 0, arg);
    std::optional<c10::IValue> value =
        boxed(widened ? Arg::list(copies) : arg, *parameter.type(), may_write(*position));
    if (!value) refuse('`', parameter.name(), "` is no ", parameter.real_type()->str());
    return *std::move(value);
  }

  /// Nothing if the argument is not of that type.
  std::optional<c10::IValue> boxed(const Arg& arg, const c10::Type& type, bool written) {
    switch (type.kind()) {
    case c10::TypeKind::OptionalType:
      if (arg.is_none()) return c10::IValue();
      return boxed(arg, *type.containedType(0), written);
    case c10::TypeKind::ListType: return boxed_list(arg, type.containedType(0), written);
    case c10::TypeKind::TensorType: return boxed_tensor(arg, written);
    default: return boxed_constant(arg, type.kind());
    }
  }

  std::optional<c10::IValue> boxed_list(const Arg& arg, const c10::TypePtr& item_type, bool written) {
    if (!arg.is_list()) return std::nullopt;
    c10::impl::GenericList list(item_type);
    for (const Arg& item : arg.items()) {
      std::optional<c10::IValue> value = boxed(item, *item_type, written);
      if (!value) return std::nullopt;
      list.push_back(*std::move(value));
    }
    return list;
  }

  /// A plain number is marked as one, so that it promotes as in Python.
  std::optional<c10::IValue> boxed_tensor(const Arg& arg, bool written) {
    if (arg.is_none()) return at::Tensor();
    if (const std::optional<c10::Scalar> number = as_scalar(arg)) return at::native::wrapped_scalar_tensor(*number);
    if (!arg.is_operand()) return std::nullopt;
    const Tensor tensor = call_->tensor(arg);
    operands_.push_back({tensor, memory_.lend(tensor), written});
    return operands_.back().theirs;
  }

  /// An operand that comes back keeps its handle.
  Tensor unboxed_tensor(const at::Tensor& tensor) {
    if (!tensor.defined()) return {};
    const auto same = [&](const Operand& operand) { return operand.theirs.is_same(tensor); };
    const auto found = lean::find_if(operands_, same);
    return found != operands_.end() ? found->ours : memory_.take(tensor);
  }

  void unbox(const c10::IValue& value, std::vector<Datum>& results) {
    if (value.isList()) {
      for (const c10::IValue& item : value.toListRef()) unbox(item, results);
    } else if (value.isTensor()) results.emplace_back(unboxed_tensor(value.toTensor()));
    else if (value.isBool()) results.emplace_back(value.toBool());
    else if (value.isInt()) results.emplace_back(value.toInt());
    else if (value.isDouble()) results.emplace_back(value.toDouble());
    else if (value.isNone()) results.emplace_back();
    else refuse("it gives a ", value.tagKind(), ", which cannot be a value of a graph");
  }

  KernelCall* call_;
  c10::OperatorHandle op_;
  Effects effects_;
  SharedMemory memory_;
  std::vector<Operand> operands_;
};

} // namespace graft::detail::libtorch
