// The declarations of the ops that a set of rules names, which its tables leave out.
#pragma once

#include <graft/pattern/rules.hpp>
#include <utility>
#include <vector>

namespace graft::detail {

/// Each overload adds those of the type that its null pointer points to.
struct OpsIn {
  std::vector<const OpDef*> found;

  template <class... Parts>
  void add_all() {
    [[maybe_unused]] const bool in_turn[] = {true, (add(static_cast<const Parts*>(nullptr)), true)...};
  }

  void add(const void* /*without_ops*/) {}
  template <class... Parts>
  void add(const Rules<Parts...>*) {
    add_all<Parts...>();
  }
  template <Name Text, class Left, class Right, class Guard, Traits Said>
  void add(const Rule<Text, Left, Right, Guard, Said>*) {
    add_all<Left, Right, Guard>();
  }
  template <class... Children>
  void add(const Parent<Children...>*) {
    add_all<Children...>();
  }
  template <class Ops, class... Arguments>
  void add(const CallTree<Ops, Arguments...>*) {
    add_all<Ops, Arguments...>();
  }
  template <auto Field, auto Setting, class Inner>
  void add(const Marked<Field, Setting, Inner>*) {
    add_all<Inner>();
  }
  template <class Inner>
  void add(const SingleUse<Inner>*) {
    add_all<Inner>();
  }
  template <class... O, class... Positions>
  void add(const Callees<std::pair<O, Positions>...>*) {
    found.insert(found.end(), {&O::def...});
  }
};

/// None for a `RuleList`. An op may be there several times.
template <RuleSet Set>
std::vector<const OpDef*> ops_in() {
  OpsIn ops;
  ops.add_all<Set>();
  return std::move(ops.found);
}

} // namespace graft::detail
