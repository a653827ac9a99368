// The flat form of a pattern: its steps in preorder. The checks read it at compile time, the rewriter at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/op/mistake.hpp>
#include <graft/op/op_def.hpp>
#include <span>
#include <string_view>

namespace graft::detail {

enum class Action : std::uint8_t {
  capture, ///< Binds `name`, or compares with what it is bound to. On the left it may have a child to match as well.
  wildcard,
  literal,
  list,
  call,
  any_op, ///< A call of any op that `select` accepts, bound whole to `name`.
  choice, ///< One of the children.
  function,
  both,    ///< `&&`, which looks at its second child only if it must.
  either,  ///< `||`, likewise.
  results, ///< One child for each result of the root.
};

/// What a step stands for. `Kind::any` fits everything, lists too.
struct Sort {
  Kind kind = Kind::any;
  bool is_list = false;
  /// A `Tensor` of an op that takes numbers.
  bool may_be_number = false;
  friend constexpr bool operator==(Sort, Sort) = default;
};

struct OpFacts {
  const OpDef* def;
  std::span<const Parameter> parameters;
  std::span<const Parameter> results;
};

struct FunctionFacts {
  Thunk call;
  std::span<const Sort> parameters;
  bool like_arguments;
};

inline constexpr std::uint32_t all_results = ~std::uint32_t{0};

struct Step {
  Action action = Action::wildcard;
  /// Of a literal or a function's result.
  Sort sort{};
  bool is_none = false;
  /// The call may be absent, and its first argument stand in its place.
  bool optional = false;
  /// Nothing but its parent uses the value.
  bool single_use = false;
  /// The parameter of the parent call that it is for.
  std::uint32_t position = 0;
  /// The number of steps in its subtree, itself included.
  std::uint32_t size = 1;
  /// The number of a literal or a capture, or the result of a call that is meant.
  std::uint32_t index = all_results;
  std::string_view name{};
  const OpFacts* op = nullptr;
  /// Null if the function has no one signature.
  const FunctionFacts* function = nullptr;
  bool (*select)(const OpDef&) = nullptr;
  /// What is wrong with the arguments of a call, if anything.
  const Mistake* mistake = nullptr;
};

/// Calls `visit` with each child of a step, of a `Step` or of anything else with its `size`.
template <class S>
constexpr void for_each_child(S& parent, auto&& visit) {
  for (S* child = &parent + 1; child != &parent + parent.size; child += child->size) visit(*child);
}

constexpr std::size_t child_count(const auto& parent) {
  std::size_t count = 0;
  for_each_child(parent, [&](const auto&) { ++count; });
  return count;
}

/// How far short of an identity a rule says that it falls.
struct Caveats {
  bool rounding = false;
  bool finite_only = false;
};

/// A rule without its type. Each side numbers its literals from 0; they are stored in the order left, right, guard.
struct RuleTable {
  std::string_view name;
  std::uint64_t name_hash;
  std::span<const Step> left;
  std::span<const Step> right;
  std::span<const Step> guard;
  std::size_t capture_count;
  std::size_t left_literals;
  std::size_t right_literals;
  std::size_t guard_literals;
  Caveats caveats;
};

/// Sets of captures are bits of one word.
inline constexpr std::size_t most_captures = 64;

} // namespace graft::detail
