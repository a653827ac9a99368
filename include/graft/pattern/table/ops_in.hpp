// The declarations of the ops that a set of rules names, which its tables leave out.
#pragma once

#include <graft/pattern/rules.hpp>
#include <graft/support/small_vector.hpp>
#include <utility>

namespace graft::detail {

/// Each overload adds those of the type that its null pointer points to.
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
  template <Name Text, class Left, class Right, class Guard, Traits Said>
  constexpr void add(const Rule<Text, Left, Right, Guard, Said>*) {
    add_all<Left, Right, Guard>();
  }
  template <class... Children>
  constexpr void add(const Parent<Children...>*) {
    add_all<Children...>();
  }
  template <class Ops, class... Arguments>
  constexpr void add(const CallTree<Ops, Arguments...>*) {
    add_all<Ops, Arguments...>();
  }
  template <auto Field, auto Setting, class Inner>
  constexpr void add(const Marked<Field, Setting, Inner>*) {
    add_all<Inner>();
  }
  template <class Inner>
  constexpr void add(const SingleUse<Inner>*) {
    add_all<Inner>();
  }
  template <class... O, class... Positions>
  constexpr void add(const Callees<std::pair<O, Positions>...>*) {
    (found.push_back(&O::def), ...);
  }
};

/// Of a set, or of the tree of a pattern; none for a `RuleList`. An op may be there several times.
template <class T>
constexpr SmallVector<const OpDef*, 8> ops_in() {
  OpsIn ops;
  ops.add_all<T>();
  return ops.found;
}

} // namespace graft::detail
