// The flat form of a pattern: its steps in preorder. The checks read it at compile time, the rewriter at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/graph/context.hpp>
#include <graft/op/mistake.hpp>
#include <graft/op/op_def.hpp>
#include <graft/op/possible_dtypes.hpp>
#include <graft/support/slice.hpp>
#include <span>
#include <string_view>

namespace graft::detail {

enum class Action : std::uint8_t {
  capture, ///< Binds `name`, or compares with what it is bound to. On the left it may have a child to match as well.
  wildcard,
  literal,
  about, ///< A number near its first child, within its second.
  list,
  items,  ///< Any number of neighbours in a list, which its child sees as a list.
  each,   ///< A list of items like its last child. The other children are the captures that vary with the item.
  shaped, ///< Its first child, with the shape that is its second.
  call,
  family, ///< A call of one of several ops.
  choice, ///< One of the children.
  named,  ///< Its child, as the sub-pattern `name`.
  roots,  ///< Its children, each a `root`.
  root,   ///< Its child, at a node of its own. One after the first is found among the users of the capture `index`.
  function,
  both,    ///< `&&`, which looks at its second child only if it must.
  either,  ///< `||`, likewise.
  or_else, ///< Its first child, a capture, if the match has bound that, and otherwise its second.
  results, ///< One child for each result of the roots.
};

/// What a step stands for. `Kind::any` fits everything, lists too.
struct Sort {
  Kind kind = Kind::any;
  bool is_list = false;
  /// A `Tensor` of an op that takes numbers.
  bool may_be_number = false;
  friend constexpr bool operator==(Sort, Sort) = default;
};

/// It does not point to the declaration, or every source file with a rule would compile the op's functions.
struct OpFacts {
  const char* schema_text;
  /// `aten::add.Tensor`.
  std::string_view name;
  std::uint64_t name_hash;
  bool commutes;
  bool numbers_are_tensors;
  Slice<Parameter> parameters;
  Slice<Parameter> results;
  LoweredConstraint constraint;
  /// It takes float32 for all its tensors, and then gives one such.
  bool keeps_float = results.size() == 1 && results[0].kind == Kind::tensor && constraint.keeps_float(parameters);
};

/// Null if the context lacks it.
inline const OpInfo* find_op(const Context& context, const OpFacts& op) {
  return context.find(op.name_hash, op.schema_text);
}

/// An op, and the parameter that each argument of a step is for.
struct Callee {
  const OpFacts* op;
  const std::size_t* positions;
  /// What is wrong with the arguments, if anything.
  Mistake mistake;
};

/// The functions of a guard that the check of dtypes understands.
enum class DtypeWord : std::uint8_t { none, dtype_of, equals, is_in };

constexpr DtypeSet dtypes_of_bits(std::int64_t bits) {
  DtypeSet set;
  for (const Dtype dtype : dtypes::all) set = (bits >> static_cast<int>(dtype) & 1) != 0 ? set | dtype : set;
  return set;
}

struct FunctionFacts {
  Thunk call;
  std::span<const Sort> parameters;
  bool like_arguments;
  DtypeWord word = DtypeWord::none;
  /// For `is_in`, unless its set is a second argument.
  DtypeSet members{};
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
  /// The arguments that the call leaves out may be anything.
  bool open = false;
  /// The capture is bound to the call that makes the value.
  bool whole_call = false;
  /// The function has no one signature. Under its UBSan, g++ cannot compare an address with null at compile time.
  bool is_generic = false;
  /// The parameter of the parent call that it is for; in a family, that of the first op.
  std::uint32_t position = 0;
  /// The number of steps in its subtree, itself included.
  std::uint32_t size = 1;
  /// The number of a literal or a capture, or the result of a call that is meant.
  std::uint32_t index = all_results;
  std::string_view name{};
  /// That of a capture's name, since the compiler is slow to compare texts.
  std::uint64_t name_hash = 0;
  /// The name of the sub-pattern whose own capture it is.
  std::string_view scope{};
  /// One for a call; none for a family that has `select`.
  Slice<Callee> callees{};
  bool (*select)(const OpDef&) = nullptr;
  /// Null if it `is_generic`.
  const FunctionFacts* function = nullptr;

  constexpr bool is_call() const { return action == Action::call || action == Action::family; }
  /// Of a call, or the first of a family.
  constexpr const OpFacts& op() const { return *callees.begin()->op; }
};

/// Calls `visit` with each child of a step, of a `Step` or of anything else with its `size`.
template <class S>
constexpr void for_each_child(S& parent, auto&& visit) {
  for (S* child = &parent + 1; child != &parent + parent.size; child += child->size) visit(*child);
}

template <class S>
constexpr S& first_child(S& parent) {
  return *(&parent + 1);
}

template <class S>
constexpr S& next_sibling(S& step) {
  return *(&step + step.size);
}

template <class S>
constexpr S& last_child(S& parent) {
  S* last = &parent;
  for_each_child(parent, [&](S& child) { last = &child; });
  return *last;
}

constexpr std::size_t child_count(const auto& parent) {
  std::size_t count = 0;
  for_each_child(parent, [&](const auto&) { ++count; });
  return count;
}

/// Whether the step matches only where its first child does.
constexpr bool is_wrapper(const auto& step) {
  return step.action == Action::named || step.action == Action::shaped || step.action == Action::root ||
         (step.action == Action::capture && step.size > 1);
}

template <class S>
constexpr S& unwrapped(S& step) {
  return is_wrapper(step) ? unwrapped(first_child(step)) : step;
}

/// The result that a root stands for, where it must be one.
constexpr std::uint32_t result_index(const Step& root) {
  const Step& inner = unwrapped(root);
  if (inner.action == Action::choice || inner.action == Action::roots) return result_index(first_child(inner));
  return inner.index == all_results ? 0 : inner.index;
}

/// How far short of an identity a rule says that it falls.
struct Caveats {
  bool rounding = false;
  bool finite_only = false;
  bool finite_results = false;
};

/// What a rule says of itself.
struct Traits {
  Caveats caveats{};
  int priority = 0;
};

/// The ops that a pattern needs whichever way it matches, as hashes that add up to a key.
struct Outline {
  static constexpr std::size_t most_operands = 5;
  /// 0 if there are several.
  std::uint64_t root = 0;
  /// Each is of an op below the root and its path.
  std::uint64_t operands[most_operands]{};
  std::size_t operand_count = 0;
};

/// A rule without its type. Each side numbers its literals from 0; they are stored in the order left, right, guard.
struct RuleTable {
  std::string_view name;
  std::uint64_t name_hash;

  std::span<const Step> left;
  std::span<const Step> right;
  std::span<const Step> guard;
  const Outline* left_outline;
  const Outline* right_outline;
  /// It has one root, no guard, and no function that could decline.
  bool unconditional;
  std::size_t capture_count;
  std::size_t left_literals;
  std::size_t right_literals;
  std::size_t literal_count;
  Traits traits;
};

/// Sets of captures are bits of one word.
inline constexpr std::size_t most_captures = 64;
inline constexpr std::size_t most_roots = 8;

} // namespace graft::detail
