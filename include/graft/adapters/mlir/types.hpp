// MLIR's types as graft's, and back.
#pragma once

#include <graft/graph/store.hpp>
#include <mlir/IR/BuiltinTypes.h>

namespace graft::detail::mlir_ir {

/// Null if MLIR has no such type. A signed dtype is a signless integer.
inline mlir::Type element_type(mlir::MLIRContext* context, Dtype dtype) {
  using enum Dtype;
  const auto bits = static_cast<unsigned>(8 * byte_size(dtype));
  if (dtype == u8 || dtypes::wide_unsigned.contains(dtype))
    return mlir::IntegerType::get(context, bits, mlir::IntegerType::Unsigned);
  if (dtypes::integers.contains(dtype)) return mlir::IntegerType::get(context, bits);
  if (dtypes::complex.contains(dtype)) return mlir::ComplexType::get(element_type(context, real_part(dtype)));
  switch (dtype) {
  case boolean: return mlir::IntegerType::get(context, 1);
  case f16: return mlir::Float16Type::get(context);
  case bf16: return mlir::BFloat16Type::get(context);
  case f32: return mlir::Float32Type::get(context);
  case f64: return mlir::Float64Type::get(context);
  case f8_e4m3fn: return mlir::Float8E4M3FNType::get(context);
  case f8_e5m2: return mlir::Float8E5M2Type::get(context);
  case f8_e4m3fnuz: return mlir::Float8E4M3FNUZType::get(context);
  case f8_e5m2fnuz: return mlir::Float8E5M2FNUZType::get(context);
  default: return {};
  }
}

inline std::optional<Dtype> dtype_of(mlir::Type element) {
  for (const Dtype dtype : dtypes::all) {
    if (element_type(element.getContext(), dtype) == element) return dtype;
  }
  return std::nullopt;
}

/// Opaque, unless `write_type` would give the type back. A `?` is the size in `known` if that is symbolic, and
/// otherwise a new symbol: never a constant, so that values which graft may exchange have one type in MLIR too.
inline const Type* read_type(Store& store, mlir::Type type, Sizes known = {}) {
  const auto tensor = mlir::dyn_cast<mlir::RankedTensorType>(type);
  const auto dtype = tensor && !tensor.getEncoding() ? dtype_of(tensor.getElementType()) : std::nullopt;
  if (!dtype) return store.intern({.kind = TypeKind::opaque});
  Shape shape;
  for (const std::int64_t size : tensor.getShape()) {
    const Size inferred = shape.size() < known.size() ? known[shape.size()] : Size();
    if (!mlir::ShapedType::isDynamic(size)) shape.push_back(size);
    else if (inferred.range().low != inferred.range().high) shape.push_back(inferred);
    else shape.push_back(store.symbols().fresh());
  }
  return store.intern({.dtype = *dtype, .shape = shape});
}

/// Null if MLIR has no such type.
inline mlir::Type write_type(mlir::MLIRContext* context, const Type& type) {
  const mlir::Type element = type.is_tensor() ? element_type(context, type.dtype) : mlir::Type();
  if (!element) return {};
  llvm::SmallVector<std::int64_t> shape;
  for (const Size size : type.shape) shape.push_back(size.constant().value_or(mlir::ShapedType::kDynamic));
  return mlir::RankedTensorType::get(shape, element);
}

} // namespace graft::detail::mlir_ir
