// Views that reorder dims, or add and drop dims of size 1.
#pragma once

#include <graft/aten/shaping.hpp>

namespace graft::aten {
namespace detail {

/// For each dim of the result, the dim of the first argument that it shows. Nothing if the call is illegal.
using SourceDims = std::optional<Ints>;
/// Among `SourceDims`, a new dim of size 1.
inline constexpr std::int64_t inserted_dim = -1;

constexpr void show_dims(const Call& call, DimMap& map, const SourceDims& sources, const Ints& whole_dims = {}) {
  if (!sources || !all_distinct(*sources)) return map.fail("its dims do not fit the rank of `self`, or repeat");
  const Axes source = first_kept_except(call, map, whole_dims);
  Axes axes;
  for (const std::int64_t dim : *sources) {
    if (dim == inserted_dim) axes.push_back({});
    else axes.push_back(source[static_cast<std::size_t>(dim)]);
  }
  map.result(axes);
}

constexpr std::optional<Placement> shown_dims(const Call& call, Sizes shape, const Ints& sources) {
  const Type& type = *call[0].type();
  if (!type.has_strides) return std::nullopt;
  Shape strides(shape.size(), 1);
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    if (sources[dim] != inserted_dim) strides[dim] = type.strides[static_cast<std::size_t>(sources[dim])];
    else if (dim + 1 < shape.size()) strides[dim] = strides[dim + 1] * shape[dim + 1];
  }
  return Placement{strides, type.offset};
}

template <SourceDims (*Sources)(const Call&)>
constexpr OpDef dim_shuffle(const char* schema) {
  return view_op(
      schema, [](const Call& call, DimMap& map) { show_dims(call, map, Sources(call)); },
      [](const Call& call, Sizes shape, std::size_t) { return shown_dims(call, shape, *Sources(call)); });
}

constexpr SourceDims same_order(const Call& call) { return dims_between(0, call[0].rank()); }

constexpr SourceDims listed_order(const Call& call) {
  if (call[1].items().size() != call[0].rank()) return std::nullopt;
  return call[1].as_ints();
}

constexpr SourceDims swapped_order(const Call& call) {
  Ints dims = dims_between(0, call[0].rank());
  if (!dims.empty()) std::swap(dims[call[1].as_dim()], dims[call[2].as_dim()]);
  return dims;
}

constexpr SourceDims reversed_order(const Call& call) {
  Ints dims = dims_between(0, call[0].rank());
  for (std::size_t i = 0; i < dims.size() / 2; ++i) std::swap(dims[i], dims[dims.size() - 1 - i]);
  return dims;
}

constexpr SourceDims matrix_transposed(const Call& call) {
  if (call[0].rank() > 2) return std::nullopt;
  return reversed_order(call);
}

constexpr SourceDims matrices_transposed(const Call& call) {
  Ints dims = dims_between(0, call[0].rank());
  if (dims.size() == 1) return std::nullopt;
  if (!dims.empty()) std::swap(dims[dims.size() - 2], dims.back());
  return dims;
}

constexpr SourceDims moved_order(const Call& call) {
  const Ints from = named_dims(call["source"]);
  const Ints to = named_dims(call["destination"]);
  if (from.size() != to.size() || !all_distinct(from) || !all_distinct(to)) return std::nullopt;
  Ints dims;
  std::int64_t unmoved = 0;
  for (const std::int64_t dim : dims_between(0, call[0].rank())) {
    const auto move = static_cast<std::size_t>(lean::find(to, dim) - to.begin());
    while (from.contains(unmoved)) ++unmoved;
    dims.push_back(move < to.size() ? from[move] : unmoved++);
  }
  return dims;
}

constexpr SourceDims unsqueezed_order(const Call& call) {
  Ints dims = dims_between(0, call[0].rank());
  dims.insert(call["dim"].as_dim(), inserted_dim);
  return dims;
}

constexpr Ints squeeze_candidates(const Call& call) {
  return either(call["dim?"].is_none(), dims_between(0, call[0].rank()), named_dims(call["dim?"]));
}

constexpr Ints squeezed_order(const Call& call) {
  const Ints candidates = squeeze_candidates(call);
  Ints dims;
  for (const std::int64_t dim : dims_between(0, call[0].rank())) {
    if (!candidates.contains(dim) || hint(call[0].size(dim)) != 1) dims.push_back(dim);
  }
  return dims;
}

/// A candidate that stays is needed whole, since a piece of size 1 would lose it.
constexpr void squeezed_axes(const Call& call, DimMap& map) {
  demand(map, all_distinct(squeeze_candidates(call)), "names a dim twice", "dim");
  show_dims(call, map, squeezed_order(call), squeeze_candidates(call));
}

constexpr OpDef squeezing(const char* schema) {
  return view_op(
             schema, squeezed_axes,
             [](const Call& call, Sizes shape, std::size_t) { return shown_dims(call, shape, squeezed_order(call)); })
      .reshapes();
}

} // namespace detail

inline constexpr struct Alias : Op<Alias> {
  static constexpr OpDef def = detail::dim_shuffle<detail::same_order>("aten::alias(Tensor(a) self) -> Tensor(a)")
                                   .keeps_elements()
                                   .idle_at_same_shape()
                                   .core();
} alias;

inline constexpr struct Detach : Op<Detach> {
  static constexpr OpDef def =
      detail::dim_shuffle<detail::same_order>("aten::detach(Tensor(a) self) -> Tensor(a)").keeps_elements();
} detach;

inline constexpr struct DetachInPlace : Op<DetachInPlace> {
  static constexpr OpDef def = in_place(Detach::def, "aten::detach_").keeps_elements();
} detach_;

inline constexpr struct LiftFresh : Sibling<LiftFresh, Detach, "aten::lift_fresh"> {
} lift_fresh;

inline constexpr struct Permute : Op<Permute> {
  static constexpr OpDef def =
      detail::dim_shuffle<detail::listed_order>("aten::permute(Tensor(a) self, Dim[] dims) -> Tensor(a)")
          .moves_elements()
          .core();
} permute;

inline constexpr struct Transpose : Op<Transpose> {
  static constexpr OpDef def =
      detail::dim_shuffle<detail::swapped_order>("aten::transpose.int(Tensor(a) self, Dim dim0, Dim dim1) -> Tensor(a)")
          .moves_elements()
          .spelling_of("aten::permute");
} transpose;

inline constexpr InPlace<Transpose, "aten::transpose_"> transpose_;

inline constexpr struct Swapaxes : Op<Swapaxes> {
  static constexpr OpDef def =
      detail::dim_shuffle<detail::swapped_order>("aten::swapaxes(Tensor(a) self, Dim axis0, Dim axis1) -> Tensor(a)")
          .spelling_of("aten::permute");
} swapaxes;

inline constexpr InPlace<Swapaxes> swapaxes_;

inline constexpr struct Swapdims : Op<Swapdims> {
  static constexpr OpDef def =
      detail::dim_shuffle<detail::swapped_order>("aten::swapdims(Tensor(a) self, Dim dim0, Dim dim1) -> Tensor(a)")
          .spelling_of("aten::permute");
} swapdims;

inline constexpr InPlace<Swapdims> swapdims_;

inline constexpr struct MatrixTranspose : Op<MatrixTranspose> {
  static constexpr OpDef def = detail::dim_shuffle<detail::matrix_transposed>("aten::t(Tensor(a) self) -> Tensor(a)")
                                   .moves_elements()
                                   .spelling_of("aten::permute");
} t;

inline constexpr InPlace<MatrixTranspose> t_;

inline constexpr struct MT : Op<MT> {
  static constexpr OpDef def =
      detail::dim_shuffle<detail::matrices_transposed>("aten::mT(Tensor(a) self) -> Tensor(a)");
} mT;

inline constexpr struct NumpyT : Op<NumpyT> {
  static constexpr OpDef def =
      detail::dim_shuffle<detail::reversed_order>("aten::numpy_T(Tensor(a) self) -> Tensor(a)");
} numpy_T;

inline constexpr struct Movedim : Op<Movedim> {
  static constexpr OpDef def = detail::dim_shuffle<detail::moved_order>(
                                   "aten::movedim.int(Tensor(a) self, Dim source, Dim destination) -> Tensor(a)")
                                   .spelling_of("aten::permute");
} movedim;

inline constexpr struct MovedimIntlist : Op<MovedimIntlist> {
  static constexpr OpDef def =
      detail::dim_shuffle<detail::moved_order>(
          "aten::movedim.intlist(Tensor(a) self, Dim[] source, Dim[] destination) -> Tensor(a)")
          .spelling_of("aten::permute");
} movedim_intlist;

inline constexpr struct Moveaxis : Op<Moveaxis> {
  static constexpr OpDef def = detail::dim_shuffle<detail::moved_order>(
      "aten::moveaxis.int(Tensor(a) self, Dim source, Dim destination) -> Tensor(a)");
} moveaxis;

inline constexpr struct Unsqueeze : Op<Unsqueeze> {
  static constexpr OpDef def =
      detail::dim_shuffle<detail::unsqueezed_order>("aten::unsqueeze(Tensor(a) self, NewDim dim) -> Tensor(a)")
          .reshapes()
          .core();
} unsqueeze;

inline constexpr InPlace<Unsqueeze> unsqueeze_;

inline constexpr struct Squeeze : Op<Squeeze> {
  static constexpr OpDef def = detail::squeezing("aten::squeeze(Tensor(a) self) -> Tensor(a)");
} squeeze;

inline constexpr InPlace<Squeeze> squeeze_;

inline constexpr struct SqueezeDim : Op<SqueezeDim> {
  static constexpr OpDef def = detail::squeezing("aten::squeeze.dim(Tensor(a) self, Dim dim) -> Tensor(a)").core();
} squeeze_dim;

inline constexpr InPlace<SqueezeDim> squeeze_dim_;

inline constexpr struct SqueezeDims : Op<SqueezeDims> {
  static constexpr OpDef def = detail::squeezing("aten::squeeze.dims(Tensor(a) self, Dim[] dim) -> Tensor(a)").core();
} squeeze_dims;

inline constexpr InPlace<SqueezeDims> squeeze_dims_;

inline constexpr struct MoveaxisIntlist : Op<MoveaxisIntlist> {
  static constexpr OpDef def = detail::dim_shuffle<detail::moved_order>(
      "aten::moveaxis.intlist(Tensor(a) self, Dim[] source, Dim[] destination) -> Tensor(a)");
} moveaxis_intlist;

/// The ops of this header.
inline constexpr auto permutation_ops =
    ops(alias, detach, detach_, lift_fresh, permute, transpose, transpose_, swapaxes, swapaxes_, swapdims, swapdims_, t,
        t_, mT, numpy_T, movedim, movedim_intlist, moveaxis, unsqueeze, unsqueeze_, squeeze, squeeze_, squeeze_dim,
        squeeze_dim_, squeeze_dims, squeeze_dims_, moveaxis_intlist);

} // namespace graft::aten
