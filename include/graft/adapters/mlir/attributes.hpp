// MLIR's attributes as arguments, and back.
#pragma once

#include <graft/adapters/mlir/binding.hpp>
#include <graft/adapters/mlir/types.hpp>
#include <mlir/IR/BuiltinAttributes.h>

namespace graft::detail::mlir_ir {

/// Null for an integer that does not fit. A float is rounded.
inline mlir::Attribute write_number(mlir::Type type, const Arg& number) {
  if (!number.is_number()) return {};
  if (mlir::isa<mlir::FloatType>(type)) return mlir::FloatAttr::get(type, number.as_double());
  if (type.isInteger(1)) return mlir::BoolAttr::get(type.getContext(), number.as_bool());
  if (!llvm::isIntN(type.getIntOrFloatBitWidth(), number.as_int())) return {};
  return mlir::IntegerAttr::get(type, number.as_int());
}

/// The argument as a tensor of rank 0 or 1; null if it does not fit.
inline mlir::DenseElementsAttr write_elements(mlir::Type type, const Arg& arg) {
  llvm::SmallVector<mlir::Attribute> numbers;
  for_each_leaf(arg, [&](const Arg& number) { numbers.push_back(write_number(type, number)); });
  if (llvm::is_contained(numbers, mlir::Attribute())) return {};
  const llvm::SmallVector<std::int64_t> shape(arg.is_list() ? 1 : 0, std::ssize(numbers));
  return mlir::DenseElementsAttr::get(mlir::RankedTensorType::get(shape, type), numbers);
}

/// Calls `visit` with a zero of the C++ type that a dense array of that dtype holds.
auto with_array_item(Dtype dtype, auto&& visit) {
  switch (dtype) {
  case Dtype::boolean: return visit(bool{});
  case Dtype::i8: return visit(std::int8_t{});
  case Dtype::i16: return visit(std::int16_t{});
  case Dtype::i32: return visit(std::int32_t{});
  case Dtype::f32: return visit(float{});
  case Dtype::f64: return visit(double{});
  default: return visit(std::int64_t{});
  }
}

/// Null if the argument does not fit. For a constant operand it is the constant's value.
inline mlir::Attribute write_attribute(mlir::MLIRContext* context, const Arg& arg, Encoding encoding) {
  if (arg.tag() == ArgTag::string) return mlir::StringAttr::get(context, llvm::StringRef(arg.as_string()));
  const mlir::Type type = element_type(context, arg.tag() == ArgTag::dtype ? arg.dtype() : encoding.dtype);
  if (arg.tag() == ArgTag::dtype) return type ? mlir::TypeAttr::get(type) : mlir::Attribute();
  if (encoding.constant) return write_elements(type, arg);
  if (!arg.is_list()) return write_number(type, arg);
  return with_array_item(encoding.dtype, [&]<class Item>(Item) -> mlir::Attribute {
    llvm::SmallVector<Item> items;
    for (const Arg& item : arg.items()) {
      if (!write_number(type, item)) return {};
      items.push_back(std::floating_point<Item> ? static_cast<Item>(item.as_double())
                                                : static_cast<Item>(item.as_int()));
    }
    return mlir::detail::DenseArrayAttrImpl<Item>::get(context, items);
  });
}

/// `None` for anything but a number of a dtype that an argument can hold.
inline Arg read_number(mlir::Attribute attribute) {
  if (const auto flag = mlir::dyn_cast<mlir::BoolAttr>(attribute)) return flag.getValue();
  if (const auto real = mlir::dyn_cast<mlir::FloatAttr>(attribute))
    return dtype_of(real.getType()) ? Arg(real.getValueAsDouble()) : Arg();
  const auto integer = mlir::dyn_cast<mlir::IntegerAttr>(attribute);
  return integer && integer.getType().isSignlessInteger() && dtype_of(integer.getType()) ? Arg(integer.getInt())
                                                                                         : Arg();
}

/// The value of a constant operand; `None` if it is neither a number nor a short list.
inline Arg read_elements(mlir::Attribute attribute, Arena& arena) {
  // A splat may stand for more numbers than there is memory.
  constexpr std::int64_t most_items = 4096;
  const auto elements = mlir::dyn_cast<mlir::DenseIntOrFPElementsAttr>(attribute);
  if (!elements || elements.getType().getRank() > 1 || elements.size() > most_items) return {};
  const Span<Arg> items = arena.array<Arg>(static_cast<std::size_t>(elements.size()));
  llvm::transform(elements.getValues<mlir::Attribute>(), items.begin(), read_number);
  return elements.getType().getRank() == 0 ? items[0] : Arg::list(items);
}

inline Arg read_leniently(mlir::Attribute attribute, Dtype dtype, Arena& arena) {
  if (const auto text = mlir::dyn_cast<mlir::StringAttr>(attribute)) return std::string_view(text.getValue());
  if (const auto type = mlir::dyn_cast<mlir::TypeAttr>(attribute)) {
    const std::optional<Dtype> named = dtype_of(type.getValue());
    return named ? Arg(*named) : Arg();
  }
  return with_array_item(dtype, [&]<class Item>(Item) {
    const auto array = mlir::dyn_cast<mlir::detail::DenseArrayAttrImpl<Item>>(attribute);
    if (!array) return read_number(attribute);
    const Span<Arg> items = arena.array<Arg>(array.asArrayRef().size());
    llvm::copy(array.asArrayRef(), items.begin());
    return Arg::list(items);
  });
}

/// Nothing, unless `write_attribute` would give the attribute back.
inline std::optional<Arg> read_attribute(mlir::Attribute attribute, Encoding encoding, Arena& arena) {
  const Arg arg = read_leniently(attribute, encoding.dtype, arena);
  if (write_attribute(attribute.getContext(), arg, encoding) != attribute) return std::nullopt;
  return arg;
}

} // namespace graft::detail::mlir_ir
