// References and copies as types. What the functions of refs.hpp and copies.hpp refuse does not compile.
#pragma once

// First, so that the compiler's notes show a short chain of includes.
#include <graft/mesh/static_check.hpp>

#include <graft/mesh/copies.hpp>
#include <graft/mesh/typed_meshes.hpp>

namespace graft {
namespace detail::placing {

/// A `CoreType`, or this.
inline constexpr int no_owner = -1;

template <Space In, Dtype Of, int Owner, std::int64_t... Dims>
struct RefOf {
  using Static = RefOf;

  static constexpr RefType value() {
    RefType ref{In, Of, {Dims...}};
    if constexpr (Owner != no_owner) ref.owner = static_cast<CoreType>(Owner);
    return ref;
  }
  constexpr operator RefType() const { return value(); }

  friend constexpr bool operator==(RefOf, RefOf) = default;
  friend std::string to_string(RefOf) { return meshes::to_string(value()); }
};

template <class T>
inline constexpr bool is_ref = false;
template <Space In, Dtype Of, int Owner, std::int64_t... Dims>
inline constexpr bool is_ref<RefOf<In, Of, Owner, Dims...>> = true;

template <class M, class R>
struct Owning {
  static constexpr auto run() { return owned_by(M::value(), R::value()); }
};
template <class C, class R>
struct Scratching {
  static constexpr auto run() { return scratch(C::value(), R::value()); }
};
template <const Chip& On, class R>
struct Slicing {
  static constexpr auto run() { return subcore_slice(On, R::value()); }
};
template <const Chip& On, Dtype Of>
struct Registers {
  static constexpr auto run() { return register_shapes(On, Of); }
};
template <CopyOptions How, class M, class Source, class Target>
struct Copying {
  static constexpr auto run() { return check_copy(M::value(), Source::value(), Target::value(), How); }
};
template <bool Gathers, CopyOptions How, class M, class Table, class Ids, class Dense>
struct Indexing {
  static constexpr auto run() {
    return indexed(Gathers, M::value(), Table::value(), Ids::value(), Dense::value(), How);
  }
};

/// The reference that the check gives, as a type.
template <class Check>
constexpr auto ref_of() {
  return []<std::size_t... Dim>(std::index_sequence<Dim...>) {
    constexpr int owner = value_of<Check>().owner ? static_cast<int>(*value_of<Check>().owner) : no_owner;
    return RefOf<value_of<Check>().space, value_of<Check>().dtype, owner, value_of<Check>().shape[Dim]...>{};
  }(std::make_index_sequence<value_of<Check>().shape.size()>());
}

template <class Check>
concept Pushes = passes<Check> && (value_of<Check>() == Warning::push_stream);
template <class Check>
concept PassesQuietly = passes<Check> && !Pushes<Check>;

} // namespace detail::placing

namespace meshes {

/// It converts to its `value()`.
template <class T>
concept StaticRef = detail::placing::is_ref<std::remove_cv_t<T>>;

/// A `RefType` as a type.
template <Space In, Dtype Of, std::int64_t... Dims>
  requires((Dims >= 0) && ...)
inline constexpr detail::placing::RefOf<In, Of, detail::placing::no_owner, Dims...> ref_in{};

/// As for values; what would be refused does not compile.
template <StaticMesh M, StaticRef R>
  requires detail::placing::passes<detail::placing::Owning<M, R>>
constexpr auto owned_by(M, R) {
  return detail::placing::ref_of<detail::placing::Owning<M, R>>();
}
template <StaticMesh M, StaticRef R>
  requires(!detail::placing::passes<detail::placing::Owning<M, R>>)
auto owned_by(M, R) -> decltype(detail::undefined(
    detail::placing::why<detail::placing::Owning<typename M::Static, typename R::Static>>()));

template <StaticComposition C, StaticRef R>
  requires detail::placing::passes<detail::placing::Scratching<C, R>>
constexpr auto scratch(C, R) {
  return detail::placing::ref_of<detail::placing::Scratching<C, R>>();
}
template <StaticComposition C, StaticRef R>
  requires(!detail::placing::passes<detail::placing::Scratching<C, R>>)
auto scratch(C, R) -> decltype(detail::undefined(
    detail::placing::why<detail::placing::Scratching<typename C::Static, typename R::Static>>()));

template <const Chip& On, StaticRef R>
  requires detail::placing::passes<detail::placing::Slicing<On, R>>
constexpr auto subcore_slice(R) {
  return detail::placing::ref_of<detail::placing::Slicing<On, R>>();
}
template <const Chip& On, StaticRef R>
  requires(!detail::placing::passes<detail::placing::Slicing<On, R>>)
auto subcore_slice(R)
    -> decltype(detail::undefined(detail::placing::why<detail::placing::Slicing<On, typename R::Static>>()));

template <const Chip& On, Dtype Of>
  requires detail::placing::passes<detail::placing::Registers<On, Of>>
constexpr auto register_shapes() {
  return detail::placing::value_of<detail::placing::Registers<On, Of>>();
}
template <const Chip& On, Dtype Of>
  requires(!detail::placing::passes<detail::placing::Registers<On, Of>>)
auto register_shapes() -> decltype(detail::undefined(detail::placing::why<detail::placing::Registers<On, Of>>()));

// The overloads that are marked deprecated make a `Warning` one of the compiler too.

template <CopyOptions How = CopyOptions{}, StaticMesh M, StaticRef Source, StaticRef Target>
  requires detail::placing::PassesQuietly<detail::placing::Copying<How, M, Source, Target>>
constexpr Warning check_copy(M, Source, Target) {
  return Warning::none;
}
template <CopyOptions How = CopyOptions{}, StaticMesh M, StaticRef Source, StaticRef Target>
  requires detail::placing::Pushes<detail::placing::Copying<How, M, Source, Target>>
[[deprecated("push_stream: it ignores its target semaphore")]] constexpr Warning check_copy(M, Source, Target) {
  return Warning::push_stream;
}
template <CopyOptions How = CopyOptions{}, StaticMesh M, StaticRef Source, StaticRef Target>
  requires(!detail::placing::passes<detail::placing::Copying<How, M, Source, Target>>)
auto check_copy(M, Source, Target) -> decltype(detail::undefined(
    detail::placing::why<
        detail::placing::Copying<How, typename M::Static, typename Source::Static, typename Target::Static>>()));

template <CopyOptions How = CopyOptions{}, StaticMesh M, StaticRef Source, StaticRef Target, StaticRef Ids>
  requires detail::placing::PassesQuietly<detail::placing::Indexing<true, How, M, Source, Ids, Target>>
constexpr Warning check_gather(M, Source, Indices<Ids>, Target) {
  return Warning::none;
}
template <CopyOptions How = CopyOptions{}, StaticMesh M, StaticRef Source, StaticRef Target, StaticRef Ids>
  requires(!detail::placing::passes<detail::placing::Indexing<true, How, M, Source, Ids, Target>>)
auto check_gather(M, Source, Indices<Ids>, Target) -> decltype(detail::undefined(
    detail::placing::why<
        detail::placing::Indexing<true, How, typename M::Static, typename Source::Static, Ids, Target>>()));

template <CopyOptions How = CopyOptions{}, StaticMesh M, StaticRef Source, StaticRef Target, StaticRef Ids>
  requires detail::placing::PassesQuietly<detail::placing::Indexing<false, How, M, Target, Ids, Source>>
constexpr Warning check_scatter(M, Source, Target, Indices<Ids>) {
  return Warning::none;
}
template <CopyOptions How = CopyOptions{}, StaticMesh M, StaticRef Source, StaticRef Target, StaticRef Ids>
  requires detail::placing::Pushes<detail::placing::Indexing<false, How, M, Target, Ids, Source>>
[[deprecated("push_stream: it ignores its target semaphore")]] constexpr Warning check_scatter(M, Source, Target,
                                                                                               Indices<Ids>) {
  return Warning::push_stream;
}
template <CopyOptions How = CopyOptions{}, StaticMesh M, StaticRef Source, StaticRef Target, StaticRef Ids>
  requires(!detail::placing::passes<detail::placing::Indexing<false, How, M, Target, Ids, Source>>)
auto check_scatter(M, Source, Target, Indices<Ids>)
    -> decltype(detail::undefined(detail::placing::why<detail::placing::Indexing<false, How, typename M::Static, Target,
                                                                                 Ids, typename Source::Static>>()));

} // namespace meshes
} // namespace graft
