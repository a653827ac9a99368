// The declarations of the ops that a set of rules names, which its tables leave out.
#pragma once

#include <graft/pattern/rules.hpp>

namespace graft::detail {

/// Whether the list, or a list within it, names the op. It compiles no declaration.
template <class O>
constexpr bool names_op(const void* /*part*/) {
  return false;
}
template <class O, class... Parts>
constexpr bool names_op(const OpList<Parts...>*) {
  return (__is_same(O, Parts) || ...) ||
         ((__is_base_of(AnyOpList, Parts) && names_op<O>(static_cast<const Parts*>(nullptr))) || ...);
}

/// Each overload adds those of the type that its null pointer points to, unless they are in the list `Known`.
template <class Known>
struct OpsIn {
  SmallVector<const OpDef*, 8> found;

  template <class... Parts>
  constexpr void add_all() {
    [[maybe_unused]] const bool in_turn[] = {true, (add(static_cast<const Parts*>(nullptr)), true)...};
  }

  constexpr void add(const void* /*without_ops*/) {}
  template <class... Parts>
  constexpr void add(const Rules<Parts...>*) {
    add_all<Parts...>();
  }
  template <Name Text, class Left, class Right, class Guard, int Priority, unsigned Caveats>
  constexpr void add(const Rule<Text, Left, Right, Guard, Priority, Caveats>*) {
    add_all<Left, Right, Guard>();
  }
  template <std::size_t N, class... Heads>
  constexpr void add(const Pattern<N, Heads...>*) {
    add_all<Heads...>();
  }
  template <class Ops, class... Keys>
  constexpr void add(const heads::Call<Ops, Keys...>*) {
    found.append(Ops::def);
  }
  template <class O, class... Keys>
    requires(names_op<O>(static_cast<const Known*>(nullptr)))
  constexpr void add(const heads::Call<OpList<O>, Keys...>*) {}
};

/// Of a set, or of a pattern; none for a `RuleList`. An op may be there several times.
template <class T, class Known = void>
constexpr SmallVector<const OpDef*, 8> ops_in() {
  OpsIn<Known> ops;
  ops.template add_all<T>();
  return ops.found;
}

} // namespace graft::detail
