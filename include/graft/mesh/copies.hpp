// Which copies between memory spaces a core may issue.
#pragma once

#include <algorithm>
#include <graft/mesh/refs.hpp>

namespace graft {
namespace meshes {

/// For the checks on a copy, a gather and a scatter.
struct CopyOptions {
  /// Whether a gather or a scatter adds to its target.
  bool add = false;
  /// Whether the copy is given a semaphore to signal when its data has landed.
  bool target_semaphore = false;
};

/// What is doubtful about a copy that is legal.
enum class Warning : std::uint8_t {
  none,
  /// A copy out of a subcore's own memory ignores its target semaphore. Waiting shows only that the source is free.
  push_stream
};

} // namespace meshes

namespace detail::placing {

constexpr Checked<Warning> moved(const Mesh& issuer, const RefType& source, const RefType& target, const Ints& found,
                                 const Ints& wanted, CopyOptions options) {
  constexpr std::string_view dims[] = {"size of dim 0", "size of dim 1", "size of dim 2", "size of a later dim"};
  if (source.dtype != target.dtype)
    return Refusal(Reason::dtype_mismatch, to_string(source.dtype), to_string(target.dtype));
  if (found.size() != wanted.size()) return Refusal(Reason::shape_mismatch, "rank", found.size(), wanted.size());
  for (std::size_t dim = 0; dim < found.size(); ++dim) {
    if (found[dim] != wanted[dim])
      return Refusal(Reason::shape_mismatch, dims[std::min<std::size_t>(dim, 3)], found[dim], wanted[dim]);
  }
  if (options.add && source.dtype != Dtype::i32 && source.dtype != Dtype::f32)
    return Refusal(Reason::cannot_add, to_string(source.dtype));
  const Space local = issuer.core_type() == CoreType::vector_subcore ? Space::vmem : Space::smem;
  const bool is_push = issuer.core_type() != CoreType::tensor_core && source.space == local;
  return is_push && options.target_semaphore ? Warning::push_stream : Warning::none;
}

/// The rows of `table` that the indices select are those of `dense`, in the source if it `gathers` and else the target.
constexpr Checked<Warning> indexed(bool gathers, const Mesh& issuer, const RefType& table, const RefType& indices,
                                   const RefType& dense, CopyOptions options) {
  const std::string_view what = gathers ? "gather" : "scatter";
  const RefType& source = gathers ? table : dense;
  const RefType& target = gathers ? dense : table;
  for (const CoreType type :
       {issuer.core_type(), dense.owner.value_or(issuer.core_type()), indices.owner.value_or(issuer.core_type())}) {
    if (type != CoreType::vector_subcore) return Refusal(Reason::wrong_issuer, what, to_string(type));
  }
  if (dense.space != Space::vmem || (table.space != Space::hbm && table.space != Space::vmem_shared))
    return Refusal(Reason::wrong_direction, what, to_string(source.space), to_string(target.space));
  if (indices.dtype != Dtype::i32 || indices.shape.size() != 1 || indices.space != Space::vmem)
    return Refusal(Reason::bad_indices, to_string(indices.dtype), indices.shape.size(), to_string(indices.space));
  if (table.shape.empty()) return Refusal(Reason::rank_zero, what);
  if (const auto registers = register_shapes(issuer.chip(), table.dtype); !registers)
    return CheckedAccess::refusal(registers);
  Ints selected = table.shape;
  selected[0] = indices.shape[0];
  return moved(issuer, source, target, dense.shape, selected, options);
}

} // namespace detail::placing

namespace meshes {

/// `target = source`. Each lies in HBM or in a space that the issuer supports.
constexpr Checked<Warning> check_copy(const Mesh& issuer, const RefType& source, const RefType& target,
                                      CopyOptions options = {}) {
  using namespace detail::placing;
  for (const Space space : {source.space, target.space}) {
    const bool is_reached =
        space == Space::hbm || space == issuer.default_space() || issuer.supported_spaces().contains(space);
    if (!is_reached) return Refusal(Reason::space_unsupported, to_string(issuer.core_type()), to_string(space));
    if (space == Space::semaphore)
      return Refusal(Reason::wrong_direction, "copy", to_string(source.space), to_string(target.space));
  }
  if (options.add) return Refusal(Reason::add_needs_indices);
  return moved(issuer, source, target, target.shape, source.shape, options);
}

/// `target[i] = source[indices[i]]`, from HBM or VMEM_SHARED to VMEM.
constexpr Checked<Warning> check_gather(const Mesh& issuer, const RefType& source, const Indices<RefType>& indices,
                                        const RefType& target, CopyOptions options = {}) {
  return detail::placing::indexed(true, issuer, source, indices.values, target, options);
}

/// `target[indices[i]] = source[i]`, from VMEM to HBM or VMEM_SHARED.
constexpr Checked<Warning> check_scatter(const Mesh& issuer, const RefType& source, const RefType& target,
                                         const Indices<RefType>& indices, CopyOptions options = {}) {
  return detail::placing::indexed(false, issuer, target, indices.values, source, options);
}

} // namespace meshes
} // namespace graft
