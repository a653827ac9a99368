// A vector mesh, simulated: memory with a capacity, and copies that are checked before they are made.
#pragma once

#include <algorithm>
#include <graft/eval/convert.hpp>
#include <graft/eval/run/copy_loops.hpp>
#include <graft/eval/run/failure.hpp>
#include <graft/mesh/copies.hpp>
#include <graft/mesh/windows.hpp>

namespace graft::detail::placing {

/// A vector or a matrix, and where it lies.
struct Memory {
  Space space = Space::any;
  Tensor tensor{};

  RefType type() const { return {space, tensor.dtype(), tensor.shape()}; }
  Long width() const { return tensor.rank() > 1 ? tensor.size(1) : 1; }

  Memory part(std::size_t dim, Long first, Long count) const {
    if (first < 0 || count < 0 || first + count > tensor.size(dim)) refuse("a part lies outside ", to_string(type()));
    Ints shape = tensor.shape();
    shape[dim] = count;
    return {space, or_refuse(tensor.view(tensor.dtype(), shape, tensor.strides(),
                                         tensor.offset() + first * tensor.strides()[dim]))};
  }
  Memory rows(Long first, Long count) const { return part(0, first, count); }
  Memory columns(Long first, Long count) const { return part(1, first, count); }

  /// For a subcore's own computing, which reaches no other space. The memory is packed.
  template <Element T>
  Span<T> registers() const {
    if (space != Space::vmem) refuse("a subcore cannot compute on ", to_string(type()));
    return {tensor.writable_data<T>(), static_cast<std::size_t>(tensor.numel())};
  }
};

inline void add_row(Dtype dtype, std::byte* out, Long out_step, const std::byte* in, Long in_step, Long count) {
  const auto add = [&]<class T>(T) {
    for (Long i = 0; i < count; ++i)
      reinterpret_cast<T*>(out)[i * out_step] += reinterpret_cast<const T*>(in)[i * in_step];
  };
  // Unsigned, so that it wraps.
  if (dtype == Dtype::i32) add(std::uint32_t{});
  else add(float{});
}

/// VMEM_SHARED is taken in equal parts from the VMEM of the subcores, as `subcore_slice` implies.
class Machine {
public:
  /// The pairs are those of `mesh_ops`.
  Machine(const Ints& mesh, const Ints& capacity)
      : mesh_(MeshAccess::unchecked(
            {.name = "simulated", .hbm_bytes = capacity[1], .sparse = {mesh[0], mesh[1], 1, capacity[0]}},
            CoreType::vector_subcore, {"core", mesh[0]}, {"subcore", mesh[1]})) {}

  Long cores() const { return mesh_.chip().sparse.cores; }
  Long subcores() const { return mesh_.chip().sparse.subcores; }

  Memory in_hbm(const Tensor& tensor) {
    take(hbm_used_, bytes_of(tensor.dtype(), tensor.shape()), mesh_.chip().hbm_bytes, "HBM");
    return {Space::hbm, tensor};
  }

  /// In VMEM, where every subcore has one like it, or in VMEM_SHARED. It holds rubbish, as NaN or -1.
  Memory scratch(Space space, Dtype dtype, const Ints& shape) {
    const Long bytes = bytes_of(dtype, shape);
    take(vmem_used_, space == Space::vmem ? bytes : parts_of(bytes, subcores()), mesh_.chip().sparse.vmem_bytes,
         "a subcore's VMEM");
    const Tensor tensor = Tensor::empty(dtype, shape);
    std::fill_n(tensor.writable_bytes(), bytes, std::byte{0xff});
    return {space, tensor};
  }

  void copy(const Memory& source, const Memory& target) const {
    allow(check_copy(mesh_, source.type(), target.type()));
    copy_into(target.tensor, source.tensor);
  }

  void gather(const Memory& source, const Indices<Memory>& indices, const Memory& target,
              CopyOptions options = {}) const {
    allow(check_gather(mesh_, source.type(), {indices.values.type()}, target.type(), options));
    for_each_row(indices, source, [&](Long position, Long id) { move_row(source, id, target, position, options); });
  }

  /// Duplicates are applied in the order of their positions.
  void scatter(const Memory& source, const Memory& target, const Indices<Memory>& indices,
               CopyOptions options = {}) const {
    allow(check_scatter(mesh_, source.type(), target.type(), {indices.values.type()}, options));
    for_each_row(indices, target, [&](Long position, Long id) { move_row(source, position, target, id, options); });
  }

private:
  static Long bytes_of(Dtype dtype, const Ints& shape) {
    return saturating_mul(product(shape), static_cast<Long>(byte_size(dtype)));
  }

  static void take(Long& used, Long bytes, Long capacity, std::string_view name) {
    if (saturating_add(used, bytes) > capacity)
      refuse(name, " holds ", capacity, " bytes, but at least ", saturating_add(used, bytes), " are needed");
    used += bytes;
  }

  static void allow(const Checked<Warning>& verdict) {
    if (!verdict) refuse(verdict.error().message);
  }

  static void for_each_row(const Indices<Memory>& indices, const Memory& table, auto&& visit) {
    Long position = 0;
    for (const std::int32_t id : indices.values.registers<std::int32_t>()) {
      if (id != indices.ignored_value) visit(position, checked_index(id, table.tensor.size(0)));
      ++position;
    }
  }

  static void move_row(const Memory& source, Long from, const Memory& target, Long to, CopyOptions options) {
    if (source.width() == 0) return;
    const Dtype dtype = source.tensor.dtype();
    const auto bytes = static_cast<Long>(byte_size(dtype));
    std::byte* out = target.tensor.writable_bytes() + to * target.tensor.strides()[0] * bytes;
    const std::byte* in = source.tensor.bytes() + from * source.tensor.strides()[0] * bytes;
    if (options.add)
      add_row(dtype, out, target.tensor.strides().back(), in, source.tensor.strides().back(), source.width());
    else
      copy_run(byte_size(dtype), out, target.tensor.strides().back(), in, source.tensor.strides().back(),
               source.width());
  }

  Mesh mesh_;
  Long hbm_used_ = 0;
  Long vmem_used_ = 0;
};

} // namespace graft::detail::placing
