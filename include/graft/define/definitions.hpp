// Definitions of ops in other ops, kept apart from their declarations: only who runs or decomposes graphs compiles
// them.
#pragma once

#include <graft/graph/builder.hpp>
#include <graft/graph/context.hpp>

namespace graft {
namespace detail {

/// A call that is being spelled out. Its arguments are as `Call` describes.
struct Composite {
  Builder& build;
  const OpInfo& op;
  Call call;
  Span<const Type* const> results;

  /// By name or position; `None` for what the op does not have, so that one definition can serve several overloads.
  Value operator[](std::string_view name) const { return {build, call[name]}; }
  Value operator[](std::integral auto position) const { return {build, call[position]}; }
  /// The type that the declaration gives. A list result counts item by item.
  const Type& result(std::size_t index = 0) const { return *results[index]; }
};

enum class Precision : bool {
  as_given,
  widened ///< The definition sees its 16-bit floats as float32, so that the result is rounded once.
};

struct Definition {
  /// Gives the result or a list of them, with `None` for an undefined one, or makes the builder fail. The caller casts
  /// each to its dtype, and copies one that shares storage which it should not.
  Value (*build)(const Composite&);
  Precision precision;
};

} // namespace detail

/// The definitions of PyTorch's ops, see `aten_definitions`. Your own ops have theirs in `OpDef::defined_as`.
class Definitions {
public:
  /// For the headers in define/aten.
  void add(const Operators auto& defined, Value (*build)(const detail::Composite&),
           detail::Precision precision = detail::Precision::as_given) {
    add_to_each(defined.def, {build, precision});
  }

  /// Null if there is none here.
  const detail::Definition* find(const OpDef* op) const { return by_op_.find(op); }

  /// Whether the op has a definition, here or in its declaration.
  bool has(const OpDef* op) const { return op != nullptr && (op->definition != nullptr || find(op) != nullptr); }

private:
  [[gnu::noinline]] void add_to_each(detail::OpDefs defined, detail::Definition definition) {
    for (const OpDef* op : defined) by_op_[op] = definition;
  }

  detail::HashMap<const OpDef*, detail::Definition> by_op_;
};

} // namespace graft
