// References to memory, registers and indices, as values. typed_refs.hpp has them as types.
#pragma once

#include <algorithm>
#include <graft/mesh/mesh.hpp>
#include <graft/types/dtype.hpp>
#include <graft/types/shape.hpp>

namespace graft::meshes {

/// An array in one of a chip's memories.
struct RefType {
  Space space = Space::any;
  Dtype dtype = Dtype::f32;
  Ints shape{};
  /// The kind of mesh whose memory it is, where several run together. Set it with `owned_by`.
  std::optional<CoreType> owner{};

  friend constexpr bool operator==(const RefType&, const RefType&) = default;
};

/// `f32[8, 128]@VMEM`, or with an owner `f32[8, 128]@vector.VMEM`.
inline std::string to_string(const RefType& ref) {
  return detail::concat(to_string(ref.dtype), '[',
                        detail::join(ref.shape, ", ", [](std::int64_t size) { return detail::concat(size); }), "]@",
                        ref.owner ? to_string(*ref.owner) : "", ref.owner ? "." : "", to_string(ref.space));
}

} // namespace graft::meshes

namespace graft::detail::placing {

/// Nothing where it is not known. VMEM_SHARED is the VMEM of all subcores, as `subcore_slice` implies.
constexpr std::optional<std::int64_t> capacity(const Mesh& mesh, Space space) {
  const Chip& chip = mesh.chip();
  const bool is_sparse = mesh.core_type() != CoreType::tensor_core;
  if (space == Space::vmem) return is_sparse ? chip.sparse.vmem_bytes : chip.vmem_bytes;
  if (space == Space::vmem_shared) return chip.sparse.subcores * chip.sparse.vmem_bytes;
  if (space == Space::smem && !is_sparse) return chip.smem_bytes;
  return space == Space::cmem ? std::optional(chip.cmem_bytes) : std::nullopt;
}

constexpr Checked<RefType> fitting(const Mesh& mesh, const RefType& ref) {
  auto bytes = static_cast<std::int64_t>(byte_size(ref.dtype));
  for (const std::int64_t size : ref.shape) bytes = saturating_mul(bytes, size);
  const std::int64_t most = capacity(mesh, ref.space).value_or(bytes);
  if (bytes > most) return Refusal(Reason::over_capacity, bytes, meshes::to_string(ref.space), most);
  return ref;
}

} // namespace graft::detail::placing

namespace graft::meshes {

/// The reference as part of that mesh's memory, if the mesh has its space.
constexpr Checked<RefType> owned_by(const Mesh& mesh, RefType ref) {
  if (!mesh.supported_spaces().contains(ref.space))
    return detail::placing::Refusal(Reason::space_unsupported, to_string(mesh.core_type()), to_string(ref.space));
  ref.owner = mesh.core_type();
  return ref;
}

/// The reference, if the kernels can have it as scratch and it fits. With several meshes it needs one of them as its
/// owner, unless it lies in HBM or VMEM_SHARED.
constexpr Checked<RefType> scratch(const Composition& all, const RefType& ref) {
  const Span<const Mesh> parts = all.meshes();
  if (!ref.owner && ref.space == Space::hbm) return ref;
  if (!ref.owner && ref.space == Space::vmem_shared && parts.size() > 1) return detail::placing::fitting(parts[0], ref);
  for (const Mesh& mesh : parts) {
    if (ref.owner ? ref.owner != mesh.core_type() : parts.size() > 1) continue;
    Checked<RefType> owned = owned_by(mesh, ref);
    if (!owned) return owned;
    return detail::placing::fitting(mesh, *owned);
  }
  return detail::placing::Refusal(Reason::owner_needed, to_string(ref.space));
}

/// `[packing * lanes]`, and if a lane holds several elements also `[packing, lanes]`.
struct RegisterShapes {
  std::int64_t packing = 1;
  std::int64_t lanes = 0;

  /// The one or two shapes.
  constexpr std::size_t size() const { return packing > 1 ? 2 : 1; }
  constexpr Ints operator[](std::size_t index) const {
    if (index == 0) return {packing * lanes};
    return {packing, lanes};
  }
  constexpr bool contains(const Ints& shape) const { return shape == (*this)[0] || shape == (*this)[size() - 1]; }
};

/// The shapes of what a vector subcore's register holds, for elements of that many bits. Less than a byte counts as
/// one.
constexpr Checked<RegisterShapes> register_shapes(const Chip& chip, std::int64_t bits,
                                                  std::string_view name = "the element") {
  if (!chip.has_sparse_cores()) return detail::placing::Refusal(Reason::no_sparsecore, chip.name);
  if (bits > 32) return detail::placing::Refusal(Reason::dtype_too_wide, name, bits);
  return RegisterShapes{4 / std::max<std::int64_t>((bits + 7) / 8, 1), chip.sparse.lanes};
}

constexpr Checked<RegisterShapes> register_shapes(const Chip& chip, Dtype dtype) {
  return register_shapes(chip, 8 * static_cast<std::int64_t>(byte_size(dtype)), to_string(dtype));
}

/// The part of a shape in VMEM_SHARED that is one subcore's VMEM. The last dim is divided among all subcores of the
/// chip, also those that a mesh leaves idle.
constexpr Checked<Ints> subcore_slice(const Chip& chip, Ints shape) {
  using detail::placing::Refusal;
  if (shape.empty()) return Refusal(Reason::rank_zero, "slice");
  if (!chip.has_sparse_cores()) return Refusal(Reason::no_sparsecore, chip.name);
  if (shape.back() % chip.sparse.subcores != 0)
    return Refusal(Reason::not_divisible, shape.back(), chip.sparse.subcores, chip.name);
  shape.back() /= chip.sparse.subcores;
  return shape;
}

constexpr Checked<RefType> subcore_slice(const Chip& chip, const RefType& ref) {
  if (ref.space != Space::vmem_shared) return detail::placing::Refusal(Reason::not_shared, to_string(ref.space));
  const Checked<Ints> shape = subcore_slice(chip, ref.shape);
  if (!shape) return detail::placing::CheckedAccess::refusal(shape);
  return RefType{Space::vmem, ref.dtype, *shape};
}

/// What selects the rows of a gather or a scatter. A position that holds the ignored value is skipped, and its target
/// keeps what it had.
template <std::copyable Values>
struct Indices {
  Values values{};
  std::optional<std::int32_t> ignored_value{};
};

template <class Values>
Indices(Values) -> Indices<Values>;
template <class Values>
Indices(Values, std::int32_t) -> Indices<Values>;

/// `i32[128]@VMEM~-1`, or the values alone if none is ignored.
template <class Values>
  requires requires(const Values& values) { to_string(values); }
std::string to_string(const Indices<Values>& indices) {
  return detail::concat(to_string(indices.values),
                        indices.ignored_value ? detail::concat('~', *indices.ignored_value) : "");
}

} // namespace graft::meshes
