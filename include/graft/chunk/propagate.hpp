// Lets the compiler say how a pattern chunks.
#pragma once

// First, so that the compiler's notes show a short chain of includes.
#include <graft/pattern/table/ops_in.hpp>

#include <array>
#include <boost/hana/map.hpp>
#include <boost/hana/pair.hpp>
#include <graft/chunk/static/pattern_cuts.hpp>

namespace graft {
namespace mistake {
/// `Why` is a `ChunkRule`, or else what is wrong with the pattern.
template <Name Op, Name Why>
struct cannot_chunk;
} // namespace mistake

namespace chunking {

/// What `tensor` gives. `M` is `void` if the metadata is to be found.
template <Name Capture, class M, Dtype Element, std::int64_t... Dims>
struct Given {
  /// With another dtype than float32.
  template <Dtype Other>
  constexpr Given<Capture, M, Other, Dims...> of() const {
    return {};
  }
};

/// A capture as a tensor of that shape.
template <std::int64_t... Dims, Name Capture>
constexpr Given<Capture, void, Dtype::f32, Dims...> tensor(detail::CaptureNamed<Capture>) {
  return {};
}
template <std::int64_t... Dims, Name Capture, AnyMeta M>
constexpr Given<Capture, M, Dtype::f32, Dims...> tensor(detail::CaptureNamed<Capture>, M) {
  return {};
}

/// What `propagate` gives.
template <AnyMeta M, class Captures>
struct Propagated {
  M result;
  /// A Hana map from `key<"name">` to the metadata of each capture.
  Captures captures;

  /// The metadata of that capture.
  template <Name Capture>
  constexpr auto of(detail::CaptureNamed<Capture>) const {
    return captures[key<Capture>];
  }
};

} // namespace chunking

namespace detail::chunker {

template <class M>
inline constexpr Label label_of{};
template <Split How, bool Scaled>
inline constexpr Label label_of<chunking::Meta<How, Scaled>>{true, How, Scaled};

template <class T>
struct GivenFacts;
template <Name Capture, class M, Dtype Element, std::int64_t... Dims>
struct GivenFacts<chunking::Given<Capture, M, Element, Dims...>> {
  static constexpr auto name = key<Capture>;
  static constexpr std::array<Size, sizeof...(Dims)> shape{Dims...};
  static constexpr CaptureType type{Key<Capture>::name, Element, shape};
  static constexpr Label label = label_of<M>;
};

template <class T>
concept GivenTensor = requires { GivenFacts<T>::label; };

template <const auto& Checked, class Wanted, class... Tensors>
struct Propagation {
  using Whole = std::remove_cvref_t<decltype(Checked)>;
  static constexpr auto& flat = lowered<Whole, Nothing>;

  struct Outcome {
    PatternRefusal refusal{};
    /// Those of the captures, and then that of the result.
    std::array<Label, sizeof...(Tensors) + 1> labels{GivenFacts<Tensors>::label..., label_of<Wanted>};
  };

  static constexpr Outcome outcome = [] {
    const auto ops = ops_in<Whole>();
    const std::array<CaptureType, sizeof...(Tensors)> captures{GivenFacts<Tensors>::type...};
    const TypedPattern<flat.facts.left_size + sizeof...(Tensors)> pattern(flat.steps[0], Checked.literals, captures,
                                                                          ops);
    Outcome found{{pattern.culprit(), pattern.complaint()}};
    if (found.refusal) return found;
    const PatternCuts cuts(pattern, found.labels);
    found.refusal = cuts.refusal();
    for (std::size_t i = 0; i < captures.size(); ++i) found.labels[i] = cuts.label(i);
    found.labels.back() = cuts.label(pattern.result());
    return found;
  }();
  static constexpr bool passes = !outcome.refusal;

  template <std::size_t I>
  using MetaAt = chunking::Meta<outcome.labels[I].split, outcome.labels[I].is_scaled>;

  template <std::size_t... I>
  static constexpr auto metadata(std::index_sequence<I...>) {
    constexpr auto captures = boost::hana::make_map(boost::hana::make_pair(GivenFacts<Tensors>::name, MetaAt<I>{})...);
    return chunking::Propagated<MetaAt<sizeof...(I)>, std::remove_const_t<decltype(captures)>>{{}, captures};
  }

  static constexpr auto verdict() {
    constexpr Name<outcome.refusal.culprit.size() + 1> op(outcome.refusal.culprit);
    constexpr Name<outcome.refusal.complaint.size() + 1> why(outcome.refusal.complaint);
    return std::type_identity<mistake::cannot_chunk<op, why>>{};
  }
};

/// A call pattern in a variable.
template <class T>
concept ChunkablePattern = CallPattern<std::remove_cvref_t<T>>;

/// In place of the metadata of the result: it is to be found.
struct Open {};

template <class T>
concept WantedMeta = chunking::AnyMeta<T> || std::same_as<std::remove_const_t<T>, Open>;

template <const auto& Checked, auto Wanted, class... Tensors>
using PropagationFor = Propagation<Checked, std::remove_const_t<decltype(Wanted)>, Tensors...>;

} // namespace detail::chunker

namespace chunking {

/// Whether `propagate` would compile.
template <const auto& Checked, detail::chunker::WantedMeta auto Wanted = detail::chunker::Open{},
          detail::chunker::GivenTensor... Tensors>
  requires detail::chunker::ChunkablePattern<decltype(Checked)>
constexpr bool can_chunk(Tensors...) {
  return detail::chunker::PropagationFor<Checked, Wanted, Tensors...>::passes;
}

/// The metadata of a pattern's result and captures, from that of some captures or from the one `Wanted` of the result:
///
///     constexpr auto logits = aten::mm(x, w);
///     static_assert(propagate<logits>(tensor<8, 4>(x, chunk_dim<0>), tensor<4, 16>(w)).result == chunk_dim<0>);
///     static_assert(propagate<logits, chunk_dim<1>>(tensor<8, 4>(x), tensor<4, 16>(w)).of(w) == chunk_dim<1>);
///
/// If it does not chunk so, the error names the op and the rule.
template <const auto& Checked, detail::chunker::WantedMeta auto Wanted = detail::chunker::Open{},
          detail::chunker::GivenTensor... Tensors>
  requires detail::chunker::ChunkablePattern<decltype(Checked)> &&
           detail::chunker::PropagationFor<Checked, Wanted, Tensors...>::passes
constexpr auto propagate(Tensors...) {
  return detail::chunker::PropagationFor<Checked, Wanted, Tensors...>::metadata(std::index_sequence_for<Tensors...>());
}

template <const auto& Checked, detail::chunker::WantedMeta auto Wanted = detail::chunker::Open{},
          detail::chunker::GivenTensor... Tensors>
  requires detail::chunker::ChunkablePattern<decltype(Checked)> &&
           (!detail::chunker::PropagationFor<Checked, Wanted, Tensors...>::passes)
auto propagate(Tensors...)
    -> decltype(detail::undefined(detail::chunker::PropagationFor<Checked, Wanted, Tensors...>::verdict()));

} // namespace chunking
} // namespace graft
