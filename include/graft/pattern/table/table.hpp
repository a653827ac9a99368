// The flat form of a pattern: its steps in preorder. The checks read it at compile time, the rewriter at run time.
#pragma once

#include <graft/op/mistake.hpp>
#include <graft/op/possible_dtypes.hpp>
#include <graft/op/signature.hpp>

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
  /// It is bound by `as_call`.
  bool is_call = false;
  friend constexpr bool operator==(Sort, Sort) = default;
};

/// All that the checks know of an op.
struct OpFacts : OpName {
  bool commutes;
  bool numbers_are_tensors;
  Span<const Parameter> parameters;
  Span<const Parameter> results;
  LoweredConstraint constraint;
  /// It gives one tensor, which can stand wherever a tensor can.
  bool gives_a_tensor = results.size() == 1 && results[0].kind == Kind::tensor && !results[0].is_list;
};

/// An op, and the parameter that each argument of a step is for.
struct Callee {
  const OpFacts* op;
  const std::size_t* positions;
  /// What is wrong with the arguments, if anything.
  Mistake mistake;
};

/// The place in which a step stands.
struct Place {
  Sort sort{};
  bool takes_none = true;
  /// One number may stand for the list.
  bool widens = false;
  bool items_take_none = true;
  std::string_view op{};
  std::string_view argument{};

  /// The place of an item, if this one takes a list.
  constexpr Place of_item() const { return {{sort.kind}, items_take_none, false, true, op, argument}; }
};

/// The functions of the rule language. The evaluator has their code, so a file of rules compiles none of it.
enum class Builtin : std::uint8_t {
  none,
  dtype,
  rank,
  shape,
  size,
  is_contiguous,
  has_dtype,
  equal,
  unequal,
  less,
  at_most,
  add,
  subtract,
  multiply,
  remainder,
  divide,
  negate,
  choice, ///< `if_`, which looks only at the branch that it takes.
  again
};

constexpr bool is_arithmetic(Builtin builtin) { return builtin >= Builtin::add && builtin <= Builtin::divide; }

constexpr DtypeSet dtypes_of_bits(std::int64_t bits) {
  DtypeSet set;
  for (const Dtype dtype : dtypes::all) set = (bits >> static_cast<int>(dtype) & 1) != 0 ? set | dtype : set;
  return set;
}

/// What a head that makes no step of its own says of the pattern after it.
enum class Mark : std::uint8_t { none, optional, single_use, whole_call, result };

/// What a side may contain that calls for a further check, or is beyond one. Sets of them are bits.
enum Feature : std::uint8_t {
  names_dtypes = 1,     ///< A dtype literal or a `has_dtype`.
  may_refuse_float = 2, ///< A call for which only a search can tell whether float32 will do.
  opaque_to_sets = 4    ///< A function, several roots, or several results of one call.
};

inline constexpr std::uint32_t all_results = ~std::uint32_t{0};

/// One word of a pattern, without its place. The type of a pattern lists its heads in preorder.
struct Head {
  Action action = Action::wildcard;
  Mark mark = Mark::none;
  std::uint8_t features = 0;
  /// The number of its children.
  std::uint32_t arity = 0;
  /// The result that the mark `result` chooses.
  std::uint32_t result = 0;
  /// Of a literal or a function's result.
  Sort sort{};
  bool is_none = false;
  /// The arguments that the call leaves out may be anything.
  bool open = false;
  /// Of a capture, a function or a sub-pattern.
  std::string_view name{};
  /// The hash of that name or of a call's first op, since the compiler is slow to compare texts.
  std::uint64_t name_hash = 0;
  /// The hash of the sub-pattern whose own capture it is, or 0.
  std::uint64_t scope_hash = 0;

  /// One for a call; none for a family that has `select`.
  Span<const Callee> callees{};
  bool (*select)(const OpDef&) = nullptr;
  /// For each child of a call, its parameter in the first of the ops; for each of a call or a function, its place.
  const std::size_t* positions = nullptr;
  const Place* places = nullptr;
  /// The call is of one op, which gives one tensor, and its arguments fit the schema.
  bool is_ordinary = false;

  /// A function is built in, or else has `call` unless something is wrong with its signature.
  Builtin builtin = Builtin::none;
  Thunk call = nullptr;
  Slip signature_slip = Slip::none;
  std::uint32_t parameter_count = 0;
  /// The two arguments of the function must be of one kind.
  bool like_arguments = false;
  /// The function has said so, see `Function`.
  bool for_any_sizes = false;
  /// For `has_dtype`, unless its set is a second argument.
  DtypeSet members{};
};

/// A head at its place in a side.
struct Step {
  const Head* head;
  Action action;
  /// The call may be absent, and its first argument stand in its place.
  bool optional;
  /// Nothing but its parent uses the value.
  bool single_use;
  /// The capture is bound to the call that makes the value.
  bool whole_call;
  /// The parameter of the parent call that it is for; in a family, that of the first op.
  std::uint32_t position;
  /// The number of steps in its subtree, itself included.
  std::uint32_t size;
  /// The number of a literal or a capture, or the result of a call that is meant.
  std::uint32_t index;

  constexpr bool is_call() const { return action == Action::call || action == Action::family; }
  /// The op of a call, or the first of a family.
  constexpr const OpFacts& op() const { return *head->callees.data()->op; }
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
  friend constexpr bool operator==(Caveats, Caveats) = default;
};

/// The ops that a pattern needs whichever way it matches, as hashes.
struct Outline {
  static constexpr std::size_t most_operands = 5;
  /// 0 if there are several.
  std::uint64_t root;
  /// Each is of an op below the root and its path.
  std::uint64_t operands[most_operands];
  std::size_t operand_count;
  /// The sum of them all.
  std::uint64_t key;
};

/// A rule without its type. Each side numbers its literals from 0; they are stored in the order left, right, guard.
struct RuleTable {
  std::string_view name;
  std::uint64_t name_hash;

  Span<const Step> left;
  Span<const Step> right;
  Span<const Step> guard;
  const Outline* left_outline;
  const Outline* right_outline;
  /// It has one root, no guard, and no function that could decline.
  bool unconditional;
  std::size_t capture_count;
  std::size_t left_literals;
  std::size_t right_literals;
  std::size_t literal_count;
  int priority;
  Caveats caveats;
};

/// Sets of captures are bits of one word.
inline constexpr std::size_t most_captures = 64;
inline constexpr std::size_t most_roots = 8;

} // namespace graft::detail
