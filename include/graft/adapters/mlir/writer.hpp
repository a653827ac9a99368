// A form and its operands as a new MLIR operation.
#pragma once

#include <graft/adapters/mlir/attributes.hpp>
#include <graft/adapters/mlir/binding.hpp>
#include <graft/adapters/mlir/types.hpp>
#include <mlir/IR/Builders.h>
#include <mlir/IR/Dialect.h>

namespace graft::detail::mlir_ir {

class Writer {
public:
  explicit Writer(const MlirBinding& binding) : binding_(&binding) {}

  /// Makes the op, after its constants, and appends to `numbers` where `operands` are among its own. What MLIR cannot
  /// hold is left out, and `status` says so.
  mlir::Operation* write(mlir::OpBuilder& builder, mlir::Location location, const Form& form,
                         Span<const mlir::Value> operands, Span<const Type* const> types,
                         llvm::SmallVectorImpl<unsigned>& numbers) {
    const BoundOp& bound = binding_->bound(*form.op);
    mlir::OperationState state(location, bound.name);
    if (!state.name.isRegistered()) fail(bound, "MLIR has no such op");
    for (std::size_t i = 0; i < form.args().size(); ++i) {
      if (form.op->parameters[i].kind != Kind::tensor) {
        add_attribute(builder, state, bound, i, form.args()[i]);
        continue;
      }
      if (form.args()[i].is_number()) fail(bound, "it is given a number for a tensor");
      form.for_each_operand_of(Effects::bit(i), [&](std::size_t operand) {
        numbers.push_back(static_cast<unsigned>(state.operands.size()));
        state.addOperands(operands[operand]);
      });
    }
    for (const Type* type : types) {
      const mlir::Type written = write_type(builder.getContext(), *type);
      if (!written) fail(bound, "MLIR has no type ", to_string(*type));
      state.addTypes(written ? written : builder.getNoneType());
    }
    return builder.create(state);
  }

  /// The first failure.
  const Status& status() const { return status_; }

private:
  void add_attribute(mlir::OpBuilder& builder, mlir::OperationState& state, const BoundOp& bound, std::size_t position,
                     const Arg& arg) {
    if (arg.is_none()) return;
    const std::string_view name = bound.info->parameters[position].name;
    const Encoding encoding = bound.encodings[position];
    const mlir::Attribute value = write_attribute(builder.getContext(), arg, encoding);
    if (!value) return fail(bound, '`', name, "` does not fit its type in MLIR");
    if (!encoding.constant) return state.addAttribute(name, value);
    mlir::Dialect* dialect = state.name.getDialect();
    const mlir::Type type = mlir::cast<mlir::TypedAttr>(value).getType();
    mlir::Operation* constant =
        dialect != nullptr ? dialect->materializeConstant(builder, value, type, state.location) : nullptr;
    if (constant == nullptr) return fail(bound, "its dialect makes no constant for `", name, '`');
    state.addOperands(constant->getResult(0));
  }

  void fail(const BoundOp& bound, const auto&... reason) {
    if (status_) status_ = failure("cannot build ", bound.name, ": ", reason...);
  }

  const MlirBinding* binding_;
  Status status_;
};

} // namespace graft::detail::mlir_ir
