// Meshes and their compositions, as values. The types in typed_meshes.hpp are checked by the same functions.
#pragma once

#include <graft/mesh/chips.hpp>
#include <graft/mesh/refusal.hpp>
#include <graft/support/small_vector.hpp>
#include <initializer_list>

namespace graft {
namespace detail::placing {
struct MeshAccess;
} // namespace detail::placing

namespace meshes {

/// What runs a mesh's kernel.
enum class CoreType : std::uint8_t { scalar_subcore, vector_subcore, tensor_core };
/// `any` leaves the choice to the compiler.
enum class Space : std::uint8_t { any, hbm, vmem, vmem_shared, smem, cmem, semaphore };
/// How the points of an axis may run.
enum class Semantics : std::uint8_t { parallel, core_parallel, subcore_parallel };

/// `scalar`, `vector` or `tensor`.
constexpr std::string_view to_string(CoreType type) {
  constexpr std::string_view names[] = {"scalar", "vector", "tensor"};
  return names[static_cast<std::size_t>(type)];
}

/// In capitals, as in `VMEM_SHARED`.
constexpr std::string_view to_string(Space space) {
  constexpr std::string_view names[] = {"ANY", "HBM", "VMEM", "VMEM_SHARED", "SMEM", "CMEM", "SEMAPHORE"};
  return names[static_cast<std::size_t>(space)];
}

/// A mesh runs its kernel `count` times along it.
struct MeshAxis {
  /// It must outlive the mesh.
  std::string_view name{};
  std::int64_t count = 0;

  friend constexpr bool operator==(const MeshAxis&, const MeshAxis&) = default;
};

/// A name that is borrowed, and so no temporary string.
struct AxisName : std::string_view {
  constexpr AxisName(std::string_view name) : std::string_view(name) {}
  constexpr AxisName(const char* name) : std::string_view(name) {}
  AxisName(const std::string& name) : std::string_view(name) {}
  AxisName(std::string&&) = delete;
};

/// The outermost axis first.
using MeshShape = SmallVector<MeshAxis, 3>;

/// Says where a kernel runs: once for each point of its axes. Make it with `scalar_mesh`, `vector_mesh` or
/// `tensor_mesh`.
class Mesh {
public:
  constexpr const Chip& chip() const { return chip_; }
  constexpr CoreType core_type() const { return type_; }
  /// The cores, and then for a vector mesh the subcores.
  constexpr MeshShape shape() const {
    if (is_vector()) return {cores_, subcores_};
    return {cores_};
  }
  constexpr std::int64_t size() const { return cores_.count * subcores_.count; }

  /// One for each axis.
  constexpr SmallVector<Semantics, 2> dimension_semantics() const {
    if (is_vector()) return {Semantics::core_parallel, Semantics::subcore_parallel};
    return {type_ == CoreType::tensor_core ? Semantics::parallel : Semantics::core_parallel};
  }

  /// That of an operand which names none.
  constexpr Space default_space() const { return type_ == CoreType::tensor_core ? Space::any : Space::hbm; }
  /// Those that it can own.
  constexpr SmallVector<Space, 4> supported_spaces() const {
    using enum Space;
    if (is_vector()) return {vmem, vmem_shared, smem, semaphore};
    if (type_ == CoreType::scalar_subcore) return {vmem_shared, smem, semaphore};
    return {vmem, smem, cmem, semaphore};
  }

  /// Whether a kernel's effects end at the mesh, unseen by the graph around it. With these three kinds none does.
  constexpr bool discharges_effects() const { return false; }

private:
  friend detail::placing::MeshAccess;

  constexpr bool is_vector() const { return type_ == CoreType::vector_subcore; }

  Chip chip_{};
  CoreType type_ = CoreType::tensor_core;
  MeshAxis cores_{};
  MeshAxis subcores_{"", 1};
};

/// Meshes whose kernels run together, and share their operands.
class Composition {
public:
  constexpr Span<const Mesh> meshes() const { return meshes_; }

  /// The union of the axes, in the order in which they first appear.
  constexpr MeshShape shape() const {
    MeshShape all;
    for (const Mesh& mesh : meshes_) {
      for (const MeshAxis& axis : mesh.shape()) {
        if (!all.contains(axis)) all.push_back(axis);
      }
    }
    return all;
  }

private:
  friend detail::placing::MeshAccess;

  SmallVector<Mesh, 3> meshes_;
};

} // namespace meshes

namespace detail::placing {

using namespace meshes;

struct MeshAccess {
  static constexpr Mesh unchecked(const Chip& chip, CoreType type, MeshAxis cores, MeshAxis subcores = {"", 1}) {
    Mesh mesh;
    mesh.chip_ = chip;
    mesh.type_ = type;
    mesh.cores_ = cores;
    mesh.subcores_ = subcores;
    return mesh;
  }

  static constexpr Composition unchecked(Span<const Mesh> parts) {
    Composition all;
    all.meshes_.append(parts);
    return all;
  }
};

constexpr std::int64_t cores_of(const Chip& chip, CoreType type) {
  return type == CoreType::tensor_core ? chip.tensor_cores : chip.sparse.cores;
}

constexpr Checked<Mesh> checked(const Mesh& mesh) {
  const Chip& chip = mesh.chip();
  const MeshShape axes = mesh.shape();
  const std::int64_t most = cores_of(chip, mesh.core_type());
  if (mesh.core_type() != CoreType::tensor_core && !chip.has_sparse_cores())
    return Refusal(Reason::no_sparsecore, chip.name);
  if (axes[0].count > most) return Refusal(Reason::too_many_cores, axes[0].name, axes[0].count, chip.name, most);
  if (axes.size() > 1 && axes[1].count > chip.sparse.subcores)
    return Refusal(Reason::too_many_subcores, axes[1].name, axes[1].count, chip.name, chip.sparse.subcores);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].count < 1) return Refusal(Reason::non_positive_count, axes[i].name, axes[i].count);
    if (axes[i].name.empty()) return Refusal(Reason::empty_axis_name, i);
  }
  if (axes.size() > 1 && axes[0].name == axes[1].name) return Refusal(Reason::repeated_axis, axes[0].name);
  return mesh;
}

/// The same in either order.
constexpr Refusal clash(const Mesh& a, const Mesh& b) {
  if (a.core_type() > b.core_type()) return clash(b, a);
  const MeshShape of_a = a.shape();
  const MeshAxis of_b = b.shape()[0];
  const std::string_view kind = to_string(a.core_type());
  if (a.chip().name != b.chip().name) return Refusal(Reason::different_chips, a.chip().name, b.chip().name);
  if (a.core_type() == b.core_type()) return Refusal(Reason::same_kind_twice, kind, of_a[0].name, of_b.name);
  if (b.core_type() == CoreType::vector_subcore) {
    if (of_a[0] == of_b) return {};
    return Refusal(Reason::core_axis_mismatch, of_a[0].name, of_a[0].count, of_b.name, of_b.count);
  }
  if (of_a[0].name == of_b.name) return Refusal(Reason::core_axis_clash, of_b.name, kind);
  return of_a.back().name == of_b.name ? Refusal(Reason::subcore_axis_clash, of_b.name, kind) : Refusal();
}

} // namespace detail::placing

namespace meshes {

// A count that is left out is that of the chip.

/// The scalar subcore of each SparseCore.
constexpr Checked<Mesh> scalar_mesh(const Chip& chip, AxisName axis, std::optional<std::int64_t> cores = {}) {
  using namespace detail::placing;
  return checked(MeshAccess::unchecked(chip, CoreType::scalar_subcore, {axis, cores.value_or(chip.sparse.cores)}));
}

/// The vector subcores of each SparseCore.
constexpr Checked<Mesh> vector_mesh(const Chip& chip, AxisName core_axis, AxisName subcore_axis,
                                    std::optional<std::int64_t> cores = {}, std::optional<std::int64_t> subcores = {}) {
  using namespace detail::placing;
  return checked(MeshAccess::unchecked(chip, CoreType::vector_subcore, {core_axis, cores.value_or(chip.sparse.cores)},
                                       {subcore_axis, subcores.value_or(chip.sparse.subcores)}));
}

/// The TensorCores.
constexpr Checked<Mesh> tensor_mesh(const Chip& chip, AxisName axis, std::optional<std::int64_t> cores = {}) {
  using namespace detail::placing;
  return checked(MeshAccess::unchecked(chip, CoreType::tensor_core, {axis, cores.value_or(chip.tensor_cores)}));
}

/// Each is checked against every other, so their order does not change whether they are refused.
constexpr Checked<Composition> compose(Span<const Mesh> parts) {
  using namespace detail::placing;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const Mesh& later : parts.subspan(i + 1)) {
      if (const Refusal refusal = clash(parts[i], later)) return refusal;
    }
  }
  return MeshAccess::unchecked(parts);
}
constexpr Checked<Composition> compose(std::initializer_list<Mesh> parts) {
  return compose(Span(parts.begin(), parts.size()));
}

/// That of an operand which names none, if the meshes agree on it.
constexpr Checked<Space> default_space(const Composition& all) {
  const Space first = all.meshes().empty() ? Space::any : all.meshes()[0].default_space();
  for (const Mesh& mesh : all.meshes()) {
    if (mesh.default_space() != first)
      return detail::placing::Refusal(Reason::space_needed, to_string(first), to_string(mesh.default_space()));
  }
  return first;
}

/// `{core: 4, subcore: 16}`.
inline std::string to_string(const MeshShape& shape) {
  return detail::concat(
      '{', detail::join(shape, ", ", [](const MeshAxis& axis) { return detail::concat(axis.name, ": ", axis.count); }),
      '}');
}

} // namespace meshes
} // namespace graft
