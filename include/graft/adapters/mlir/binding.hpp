// Which MLIR op each graft op stands for, and where it keeps each argument.
#pragma once

#include <graft/graph/context.hpp>
#include <llvm/ADT/StringMap.h>
#include <memory>
#include <vector>

namespace graft {
namespace detail::mlir_ir {

/// How MLIR holds one argument.
struct Encoding {
  /// That of its numbers.
  Dtype dtype = Dtype::i64;
  /// It is an operand that a constant defines.
  bool constant = false;
};

struct BoundOp {
  std::string name;
  const OpInfo* info;
  /// One per parameter.
  std::vector<Encoding> encodings;

  bool is_operand(std::size_t position) const {
    return info->parameters[position].kind == Kind::tensor || encodings[position].constant;
  }
  /// Whether the argument is any number of operands, or at most one.
  bool varies(std::size_t position) const {
    const Parameter& parameter = info->parameters[position];
    return parameter.kind == Kind::tensor && (parameter.is_list || parameter.optional);
  }
};

class Reader;
class Writer;

} // namespace detail::mlir_ir

/// An op, bound to the MLIR op of its name: `tosa::add` is `tosa.add`. Its tensors are the operands, in order. Any
/// other parameter is the attribute of that name: an `int` is an `i64`, a `float` an `f64` and a list a dense array.
class MlirOp {
public:
  template <Operator O>
  MlirOp(O) : def_(&O::def) {}

  /// The numbers in that attribute are of this type.
  [[nodiscard]] MlirOp attribute(std::string parameter, Dtype dtype) const {
    return with(std::move(parameter), {dtype, false});
  }
  /// That parameter is an operand, in its place among the tensors, which a constant of rank 0 (or 1, for a list) must
  /// define. Its numbers may be of any width; a new op gets a constant of `dtype` from its dialect.
  [[nodiscard]] MlirOp constant(std::string parameter, Dtype dtype) const {
    return with(std::move(parameter), {dtype, true});
  }

private:
  friend class MlirBinding;

  MlirOp with(std::string parameter, detail::mlir_ir::Encoding encoding) const {
    MlirOp op = *this;
    op.encodings_.emplace_back(std::move(parameter), encoding);
    return op;
  }

  const OpDef* def_;
  std::vector<std::pair<std::string, detail::mlir_ir::Encoding>> encodings_;
};

/// An immutable set of bound ops, for any `MLIRContext`. Copies are cheap and share it, also across threads.
class MlirBinding {
public:
  /// Fails where `Context::make` does, and if an op is listed twice or has a parameter that MLIR cannot hold as told.
  static Result<MlirBinding> make(const std::vector<MlirOp>& ops) {
    std::vector<const OpDef*> defs;
    defs.reserve(ops.size());
    for (const MlirOp& op : ops) defs.push_back(op.def_);
    Result<Context> context = Context::make(Span<const OpDef* const>(defs));
    if (!context) return context.error();
    auto table = std::make_shared<Table>(Table{*std::move(context)});
    for (const MlirOp& op : ops) {
      BoundOp bound{name_of(*op.def_), table->context.find(*op.def_), {}};
      Status status = encode(op, bound);
      if (status && !table->ids.try_emplace(bound.name, table->ops.size()).second) status = Error{"it is listed twice"};
      if (!status) return detail::failure("cannot bind ", bound.name, ": ", status.error().message);
      table->ops.push_back(std::move(bound));
    }
    return MlirBinding(std::move(table));
  }

  /// The bound ops, for a `Rewriter`.
  const Context& context() const { return table_->context; }
  /// MLIR's name for an op of that context.
  std::string_view name(const OpInfo& op) const { return bound(op).name; }

private:
  friend detail::mlir_ir::Reader;
  friend detail::mlir_ir::Writer;
  using BoundOp = detail::mlir_ir::BoundOp;

  struct Table {
    Context context;
    /// By id.
    std::vector<BoundOp> ops{};
    llvm::StringMap<std::size_t> ids{};
  };

  explicit MlirBinding(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

  const BoundOp& bound(const OpInfo& op) const { return table_->ops[op.id]; }
  const BoundOp* find(llvm::StringRef name) const {
    const auto found = table_->ids.find(name);
    return found != table_->ids.end() ? &table_->ops[found->second] : nullptr;
  }

  static std::string name_of(const OpDef& def) {
    std::string name(def.name());
    const std::size_t colons = name.find("::");
    return colons != std::string::npos ? name.replace(colons, 2, ".") : name;
  }

  static DtypeSet dtypes_of(const Parameter& parameter) {
    if (parameter.kind == Kind::integer) return dtypes::integers - Dtype::u8;
    if (parameter.kind == Kind::real) return parameter.is_list ? DtypeSet(Dtype::f32) | Dtype::f64 : dtypes::floats;
    return parameter.kind == Kind::boolean ? dtypes::boolean : DtypeSet();
  }

  static Status encode(const MlirOp& op, BoundOp& bound) {
    const Span<const Parameter> parameters = bound.info->parameters;
    std::size_t varying = 0;
    for (const Parameter& parameter : parameters) {
      if (parameter.written) return detail::failure('`', parameter.name, "` is written, but MLIR's tensors are values");
      const bool single = !parameter.is_list && (parameter.kind == Kind::string || parameter.kind == Kind::dtype);
      if (parameter.optional_items || (parameter.kind != Kind::tensor && !single && dtypes_of(parameter).empty()))
        return detail::failure("MLIR has nothing of the kind of `", parameter.name, '`');
      if (bound.varies(bound.encodings.size()) && ++varying > 1)
        return detail::failure("more than one of its tensors is a list or optional");
      Dtype widest = Dtype::i64;
      for (const Dtype dtype : dtypes_of(parameter)) widest = dtype;
      bound.encodings.push_back({widest});
    }
    for (const auto& [name, encoding] : op.encodings_) {
      const std::optional<std::size_t> position = find_parameter(parameters, name);
      if (!position) return detail::failure("it has no parameter `", name, '`');
      if (!dtypes_of(parameters[*position]).contains(encoding.dtype))
        return detail::failure('`', name, "` cannot be held as ", to_string(encoding.dtype));
      if (encoding.constant && parameters[*position].optional)
        return detail::failure("the constant `", name, "` is optional");
      bound.encodings[*position] = encoding;
    }
    return {};
  }

  std::shared_ptr<const Table> table_;
};

} // namespace graft
