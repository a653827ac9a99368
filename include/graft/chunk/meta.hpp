// How a value relates to its pieces: as a type, and as a value.
#pragma once

#include <graft/graph/id.hpp>
#include <graft/op/mistake.hpp>
#include <graft/support/result.hpp>

namespace graft {
namespace mistake {
/// Metadata that cannot be joined with `|`.
template <std::size_t Dim>
struct chunk_dim_and_need_sum_exclude_each_other;
template <std::size_t Dim, std::size_t OtherDim>
struct two_chunk_dims;
} // namespace mistake

namespace detail {

/// A dim, or one of the two constants below. Being one number, it cannot be both a dim and a sum.
using Split = std::size_t;
inline constexpr Split not_split = ~Split{0};
inline constexpr Split summed = not_split - 1;

} // namespace detail

/// Whether a comparison of metadata minds `scale_by`.
enum class Scales : bool { compared, ignored };

/// The whole value is its pieces joined along `chunk_dim`, or else their sum if `need_sum`, or else each of them; and
/// that times the scalar `scale_by`, if there is one.
class ChunkMeta {
public:
  struct Fields {
    std::optional<std::size_t> chunk_dim{};
    bool need_sum = false;
    ValueId scale_by{};
  };

  constexpr ChunkMeta() = default;

  /// An error if it has both a `chunk_dim` and `need_sum`.
  static Result<ChunkMeta> make(const Fields& fields) {
    if (fields.chunk_dim && fields.need_sum)
      return detail::failure("chunk_dim ", *fields.chunk_dim, " and need_sum exclude each other");
    if (fields.chunk_dim >= detail::summed) return detail::failure("chunk_dim is negative; count it from the front");
    return ChunkMeta(fields.need_sum ? detail::summed : fields.chunk_dim.value_or(detail::not_split), fields.scale_by);
  }

  /// The dim along which the pieces are joined, and whether they are summed instead.
  constexpr std::optional<std::size_t> chunk_dim() const {
    return split_ < detail::summed ? std::optional(split_) : std::nullopt;
  }
  constexpr bool need_sum() const { return split_ == detail::summed; }
  /// Null if there is none.
  constexpr ValueId scale_by() const { return scale_by_; }

  /// A value is a nop if it is neither split nor scaled.
  constexpr bool chunked_by_dim(std::size_t dim) const { return chunk_dim() == dim; }
  constexpr bool is_nop() const { return *this == ChunkMeta(); }

  /// Copies with a change. Each of the first three replaces both `chunk_dim` and `need_sum`.
  constexpr ChunkMeta with_chunk_dim(std::size_t dim) const { return {dim, scale_by_}; }
  constexpr ChunkMeta with_need_sum() const { return {detail::summed, scale_by_}; }
  constexpr ChunkMeta unsplit() const { return {detail::not_split, scale_by_}; }
  constexpr ChunkMeta with_scale_by(ValueId scalar) const { return {split_, scalar}; }

  /// `==`, unless the scales are ignored.
  constexpr bool equals(const ChunkMeta& other, Scales scales = Scales::compared) const {
    return split_ == other.split_ && (scales == Scales::ignored || scale_by_ == other.scale_by_);
  }
  friend constexpr bool operator==(const ChunkMeta&, const ChunkMeta&) = default;

private:
  constexpr ChunkMeta(detail::Split split, ValueId scale_by) : split_(split), scale_by_(scale_by) {}

  detail::Split split_ = detail::not_split;
  ValueId scale_by_{};
};

/// Also true of a value without metadata, which lies outside the region.
constexpr bool is_nop(const std::optional<ChunkMeta>& meta) { return !meta || meta->is_nop(); }

/// `whole`, `chunk_dim<1>`, `scaled<need_sum>`.
inline std::string to_string(const ChunkMeta& meta) {
  std::string split = meta.need_sum() ? "need_sum" : "whole";
  if (meta.chunk_dim()) split = detail::concat("chunk_dim<", *meta.chunk_dim(), '>');
  return meta.scale_by() ? detail::concat("scaled<", split, '>') : split;
}

namespace chunking {

/// `ChunkMeta` as a type. Write it as `whole`, `chunk_dim<D>`, `need_sum` or `scaled<M>`.
template <detail::Split How, bool Scaled>
struct Meta {
  static constexpr std::optional<std::size_t> chunk_dim() { return value().chunk_dim(); }
  static constexpr bool need_sum() { return How == detail::summed; }
  static constexpr bool is_scaled() { return Scaled; }
  static constexpr bool chunked_by_dim(std::size_t dim) { return value().chunked_by_dim(dim); }
  static constexpr bool is_nop() { return How == detail::not_split && !Scaled; }

  /// Split as the argument is, and scaled as before.
  template <detail::Split Other>
  static constexpr Meta<Other, Scaled> with(Meta<Other, false>) {
    return {};
  }
  static constexpr Meta<How, false> unscaled() { return {}; }

  /// `==`, unless the scales are ignored.
  template <detail::Split Other, bool OtherScaled>
  static constexpr bool equals(Meta<Other, OtherScaled>, Scales scales = Scales::compared) {
    return How == Other && (scales == Scales::ignored || Scaled == OtherScaled);
  }

  /// As a value. One that is scaled needs to be told by what.
  static constexpr ChunkMeta value(ValueId scale_by = {}) {
    const ChunkMeta meta = ChunkMeta().with_scale_by(Scaled ? scale_by : ValueId{});
    if (How == detail::not_split) return meta;
    return How == detail::summed ? meta.with_need_sum() : meta.with_chunk_dim(How);
  }
};

/// The scales count.
template <detail::Split A, bool AScaled, detail::Split B, bool BScaled>
constexpr bool operator==(Meta<A, AScaled> a, Meta<B, BScaled> b) {
  return a.equals(b);
}

} // namespace chunking

namespace detail {

template <class T>
inline constexpr bool is_chunk_meta = false;
template <Split How, bool Scaled>
inline constexpr bool is_chunk_meta<chunking::Meta<How, Scaled>> = true;

template <Split How, bool Scaled>
constexpr chunking::Meta<How, true> with_scale(chunking::Meta<How, Scaled>) {
  return {};
}

constexpr bool can_combine(Split a, Split b) { return a == b || a == not_split || b == not_split; }

template <Split Low, Split High>
using Clash = std::conditional_t<High == summed, mistake::chunk_dim_and_need_sum_exclude_each_other<Low>,
                                 mistake::two_chunk_dims<Low, High>>;

} // namespace detail

namespace chunking {

/// Chunking metadata as a type.
template <class T>
concept AnyMeta = detail::is_chunk_meta<std::remove_const_t<T>>;

/// The same in every piece.
inline constexpr Meta<detail::not_split, false> whole{};
template <std::size_t Dim>
  requires(Dim < detail::summed)
inline constexpr Meta<Dim, false> chunk_dim{};
inline constexpr Meta<detail::summed, false> need_sum{};
/// Still to be multiplied by the tangent.
template <AnyMeta auto M>
inline constexpr auto scaled = detail::with_scale(M);

/// What both say: `chunk_dim<0> | scaled<whole>`.
template <detail::Split A, bool AScaled, detail::Split B, bool BScaled>
  requires(detail::can_combine(A, B))
constexpr Meta<(A < B ? A : B), AScaled || BScaled> operator|(Meta<A, AScaled>, Meta<B, BScaled>) {
  return {};
}

template <detail::Split A, bool AScaled, detail::Split B, bool BScaled>
  requires(!detail::can_combine(A, B))
auto operator|(Meta<A, AScaled>, Meta<B, BScaled>)
    -> decltype(detail::undefined(std::type_identity<detail::Clash<(A < B ? A : B), (A < B ? B : A)>>{}));

} // namespace chunking
} // namespace graft
