// Meshes and their compositions as types. What the functions of mesh.hpp refuse does not compile.
#pragma once

// First, so that the compiler's notes show a short chain of includes.
#include <graft/mesh/static_check.hpp>

#include <boost/hana/at_key.hpp>
#include <boost/hana/integral_constant.hpp>
#include <boost/hana/map.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/union.hpp>
#include <graft/mesh/mesh.hpp>
#include <graft/op/signature.hpp>

namespace graft {
namespace detail::placing {

template <Name Text, std::int64_t Count>
struct AxisOf {
  using Key = graft::Key<Text>;
  static constexpr auto count = boost::hana::integral_c<std::int64_t, Count>;
};

template <const Chip& On, CoreType Type, class... Axis>
struct MeshOf {
  using Static = MeshOf;

  /// A Hana map from `key<"name">` to the count.
  static constexpr auto axes() {
    return boost::hana::make_map(boost::hana::make_pair(boost::hana::type_c<typename Axis::Key>, Axis::count)...);
  }
  static constexpr Mesh value() { return MeshAccess::unchecked(On, Type, MeshAxis{Axis::Key::name, Axis::count}...); }

  constexpr operator Mesh() const { return value(); }
  constexpr const Mesh* operator->() const { return &stored; }

private:
  static constexpr Mesh stored = value();
};

template <class... Parts>
struct CompositionOf {
  using Static = CompositionOf;

  /// As for a mesh.
  static constexpr auto axes() { return merged(Parts::axes()...); }
  static constexpr Composition value() {
    return MeshAccess::unchecked(std::array<Mesh, sizeof...(Parts)>{Parts::value()...});
  }

  constexpr operator Composition() const { return value(); }

private:
  static constexpr auto merged(auto first, auto... rest) {
    if constexpr (sizeof...(rest) == 0) return first;
    else return boost::hana::union_(first, merged(rest...));
  }
};

template <class T>
inline constexpr bool is_mesh = false;
template <const Chip& On, CoreType Type, class... Axis>
inline constexpr bool is_mesh<MeshOf<On, Type, Axis...>> = true;

template <class T>
inline constexpr bool is_composition = false;
template <class... Parts>
inline constexpr bool is_composition<CompositionOf<Parts...>> = true;

template <class M>
struct Making {
  using Made = M;
  static constexpr auto run() { return checked(M::value()); }
};
template <const Chip& On, Name Axis, std::int64_t Cores>
using MakingScalar = Making<MeshOf<On, CoreType::scalar_subcore, AxisOf<Axis, Cores>>>;
template <const Chip& On, Name CoreAxis, Name SubcoreAxis, std::int64_t Cores, std::int64_t Subcores>
using MakingVector =
    Making<MeshOf<On, CoreType::vector_subcore, AxisOf<CoreAxis, Cores>, AxisOf<SubcoreAxis, Subcores>>>;
template <const Chip& On, Name Axis, std::int64_t Cores>
using MakingTensor = Making<MeshOf<On, CoreType::tensor_core, AxisOf<Axis, Cores>>>;

template <class... Parts>
struct Composing {
  using Made = CompositionOf<Parts...>;
  static constexpr auto run() { return meshes::compose({Parts::value()...}); }
};
template <class C>
struct Defaulting {
  static constexpr auto run() { return default_space(C::value()); }
};

} // namespace detail::placing

namespace meshes {

/// It has `axes()`, converts to its `value()`, and `->` reaches the members of that.
template <class T>
concept StaticMesh = detail::placing::is_mesh<std::remove_cv_t<T>>;
/// It has `axes()`, and converts to its `value()`.
template <class T>
concept StaticComposition = detail::placing::is_composition<std::remove_cv_t<T>>;

template <const Chip& On, Name Axis, std::int64_t Cores = On.sparse.cores>
  requires detail::placing::passes<detail::placing::MakingScalar<On, Axis, Cores>>
constexpr auto scalar_mesh() {
  return typename detail::placing::MakingScalar<On, Axis, Cores>::Made{};
}
template <const Chip& On, Name Axis, std::int64_t Cores = On.sparse.cores>
  requires(!detail::placing::passes<detail::placing::MakingScalar<On, Axis, Cores>>)
auto scalar_mesh()
    -> decltype(detail::undefined(detail::placing::why<detail::placing::MakingScalar<On, Axis, Cores>>()));

template <const Chip& On, Name CoreAxis, Name SubcoreAxis, std::int64_t Cores = On.sparse.cores,
          std::int64_t Subcores = On.sparse.subcores>
  requires detail::placing::passes<detail::placing::MakingVector<On, CoreAxis, SubcoreAxis, Cores, Subcores>>
constexpr auto vector_mesh() {
  return typename detail::placing::MakingVector<On, CoreAxis, SubcoreAxis, Cores, Subcores>::Made{};
}
template <const Chip& On, Name CoreAxis, Name SubcoreAxis, std::int64_t Cores = On.sparse.cores,
          std::int64_t Subcores = On.sparse.subcores>
  requires(!detail::placing::passes<detail::placing::MakingVector<On, CoreAxis, SubcoreAxis, Cores, Subcores>>)
auto vector_mesh() -> decltype(detail::undefined(
    detail::placing::why<detail::placing::MakingVector<On, CoreAxis, SubcoreAxis, Cores, Subcores>>()));

template <const Chip& On, Name Axis, std::int64_t Cores = On.tensor_cores>
  requires detail::placing::passes<detail::placing::MakingTensor<On, Axis, Cores>>
constexpr auto tensor_mesh() {
  return typename detail::placing::MakingTensor<On, Axis, Cores>::Made{};
}
template <const Chip& On, Name Axis, std::int64_t Cores = On.tensor_cores>
  requires(!detail::placing::passes<detail::placing::MakingTensor<On, Axis, Cores>>)
auto tensor_mesh()
    -> decltype(detail::undefined(detail::placing::why<detail::placing::MakingTensor<On, Axis, Cores>>()));

template <StaticMesh M, StaticMesh... Parts>
  requires detail::placing::passes<detail::placing::Composing<M, Parts...>>
constexpr auto compose(M, Parts...) {
  return typename detail::placing::Composing<M, Parts...>::Made{};
}
template <StaticMesh M, StaticMesh... Parts>
  requires(!detail::placing::passes<detail::placing::Composing<M, Parts...>>)
auto compose(M, Parts...) -> decltype(detail::undefined(
    detail::placing::why<detail::placing::Composing<typename M::Static, typename Parts::Static...>>()));

template <StaticComposition C>
  requires detail::placing::passes<detail::placing::Defaulting<C>>
constexpr auto default_space(C) {
  return detail::placing::value_of<detail::placing::Defaulting<C>>();
}
template <StaticComposition C>
  requires(!detail::placing::passes<detail::placing::Defaulting<C>>)
auto default_space(C)
    -> decltype(detail::undefined(detail::placing::why<detail::placing::Defaulting<typename C::Static>>()));

} // namespace meshes
} // namespace graft
