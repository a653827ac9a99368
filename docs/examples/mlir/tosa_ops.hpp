// Some of TOSA's ops as graft types, and their binding to MLIR's dialect.
#pragma once

#include <algorithm>
#include <cstddef>
#include <graft/adapters/mlir/binding.hpp>
#include <graft/op/families.hpp>
#include <optional>

namespace tosa {

using namespace graft;

/// Unlike in `pointwise`, the ranks are equal, and a dynamic size may turn out to be 1 and be broadcast.
constexpr void broadcast_dims(const Call& call, DimMap& map) {
  std::optional<Shape> shape = broadcast_shapes(call[0].shape(), call[1].shape());
  if (!shape || call[0].rank() != call[1].rank()) return map.fail("does not fit the other operand", 1);
  for (std::size_t dim = 0; dim < shape->size(); ++dim) {
    const Size a = call[0].size(dim);
    const Size b = call[1].size(dim);
    if (!a.is_constant() && !b.is_constant()) (*shape)[dim] = max(a, b); // TOSA has no empty tensors
  }
  map.result(map.whole(*shape));
}

constexpr void transpose_dims(const Call& call, DimMap& map) {
  const Ints perms = call["perms"].as_ints();
  const Axes source = map.kept(call[0].shape());
  if (perms.size() != source.size()) return map.fail("has the wrong length", "perms");
  Axes axes;
  for (const std::int64_t dim : perms) {
    if (dim < 0 || dim >= std::ssize(perms) || std::ranges::count(perms, dim) > 1)
      return map.fail("is no permutation", "perms");
    axes.push_back(source[static_cast<std::size_t>(dim)]);
  }
  map.operand(0, source);
  map.result(axes);
}

/// One size may be -1, for what the others leave.
constexpr void reshape_dims(const Call& call, DimMap& map) {
  Shape shape = call["new_shape"].as_sizes();
  const Size count = numel(call[0].shape());
  if (const auto open = std::ranges::find(shape, Size(-1)); open != shape.end()) {
    *open = 1;
    const Size rest = numel(shape);
    if (at_most(1, rest) != Truth::yes) return map.fail("leaves a size open", "new_shape");
    *open = exact_quotient(count, rest).value_or(floor_div(count, rest));
  }
  if (equal(count, numel(shape)) == Truth::no) return map.fail("has another number of elements", "new_shape");
  map.result(map.whole(shape));
}

constexpr void concat_dims(const Call& call, DimMap& map) {
  if (call[0].items().empty() || call[0].items()[0].rank() == 0) return map.fail("has nothing to join", 0);
  const std::size_t axis = call["axis"].as_dim();
  Shape shape(call[0].items()[0].shape());
  for (const Arg& part : call[0].items().subspan(1)) {
    if (part.rank() != shape.size() || axis >= shape.size()) return map.fail("has tensors of several ranks", 0);
    for (std::size_t dim = 0; dim < shape.size(); ++dim) {
      if (dim == axis) shape[dim] = shape[dim] + part.size(dim);
      else if (part.size(dim).is_constant()) shape[dim] = part.size(dim);
    }
  }
  map.result(map.whole(shape));
}

constexpr bool has_ordered_bounds(const Call& call) {
  return call["min_int"].as_int() <= call["max_int"].as_int() &&
         call["min_fp"].as_double() <= call["max_fp"].as_double();
}

/// Narrower integers saturate or widen. An op on those is not covered by these declarations, and so is left alone.
inline constexpr DtypeSet arithmetic = dtypes::floats | Dtype::i32;

constexpr OpDef binary(const char* schema) {
  return OpDef(schema).dims(broadcast_dims).accepts(alike("input1 input2", arithmetic));
}

inline constexpr struct Add : Op<Add> {
  static constexpr OpDef def = binary("tosa::add(Tensor input1, Tensor input2) -> Tensor").commutative();
} add;
inline constexpr struct Sub : Op<Sub> {
  static constexpr OpDef def = binary("tosa::sub(Tensor input1, Tensor input2) -> Tensor");
} sub;
inline constexpr struct Mul : Op<Mul> {
  static constexpr OpDef def = binary("tosa::mul(Tensor input1, Tensor input2, int shift=0) -> Tensor").commutative();
} mul;
inline constexpr struct Negate : Op<Negate> {
  static constexpr OpDef def = pointwise("tosa::negate(Tensor input1) -> Tensor").accepts(any_of("input1", arithmetic));
} negate;
inline constexpr struct Clamp : Op<Clamp> {
  static constexpr OpDef def =
      pointwise("tosa::clamp(Tensor input, int min_int, int max_int, float min_fp, float max_fp) -> Tensor")
          .only_where(has_ordered_bounds);
} clamp;
inline constexpr struct Transpose : Op<Transpose> {
  static constexpr OpDef def = OpDef("tosa::transpose(Tensor input1, int[] perms) -> Tensor").dims(transpose_dims);
} transpose;
inline constexpr struct Reshape : Op<Reshape> {
  static constexpr OpDef def = OpDef("tosa::reshape(Tensor input1, int[] new_shape) -> Tensor").dims(reshape_dims);
} reshape;
inline constexpr struct Concat : Op<Concat> {
  static constexpr OpDef def = OpDef("tosa::concat(Tensor[] input1, Dim axis) -> Tensor").dims(concat_dims);
} concat;
inline constexpr struct Matmul : Op<Matmul> {
  static constexpr OpDef def =
      contraction<"bmk,bkn->bmn">("tosa::matmul(Tensor a, Tensor b) -> Tensor").accepts(alike("a b", dtypes::floats));
} matmul;
inline constexpr struct FullyConnected : Op<FullyConnected> {
  static constexpr OpDef def =
      contraction<"mk,nk,+->mn">("tosa::fully_connected(Tensor input, Tensor weight, Tensor bias) -> Tensor")
          .accepts(alike("input weight bias", dtypes::floats));
} fully_connected;

inline Result<MlirBinding> binding() {
  return MlirBinding::make({
      add,
      sub,
      MlirOp(mul).attribute("shift", Dtype::i8),
      negate,
      MlirOp(clamp).attribute("min_fp", Dtype::f32).attribute("max_fp", Dtype::f32),
      MlirOp(transpose).constant("perms", Dtype::i32),
      reshape,
      MlirOp(concat).attribute("axis", Dtype::i32),
      matmul,
      fully_connected,
  });
}

} // namespace tosa
