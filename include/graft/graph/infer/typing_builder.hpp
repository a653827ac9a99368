// The part of a builder that checks calls and infers their types.
#pragma once

#include <graft/graph/builder.hpp>
#include <graft/graph/infer/declared_types.hpp>
#include <graft/graph/store.hpp>

namespace graft::detail {

/// One argument for each parameter: those given, at their positions, and the op's defaults elsewhere.
inline Span<const Arg> with_defaults(const OpInfo& op, const std::size_t* positions, Span<const Arg> given,
                                     Arena& arena) {
  const Span<Arg> args = arena.copy(op.defaults);
  for (std::size_t i = 0; i < given.size(); ++i) args[positions[i]] = given[i];
  return args;
}

class TypingBuilder : public Builder {
public:
  using Builder::Builder;
  using Builder::call;

  Span<const OpInfo> ops() const override { return store().context().ops(); }

  GRAFT_ENTRY Value call(const OpInfo& op, Span<const Arg> args) override;

  Value call(const OpDef& def, Span<const std::size_t> positions, Span<const Arg> given) override {
    const OpInfo* const op = store().context().find(def);
    return op != nullptr ? call(*op, with_defaults(*op, positions.data(), given, arena())) : missing(def.name());
  }

  Value call(const OpName& named, const std::size_t* positions, Span<const Arg> given) override {
    const OpInfo* const op = store().context().find(named);
    return op != nullptr ? call(*op, with_defaults(*op, positions, given, arena())) : missing(named.name);
  }

protected:
  /// Adds a node, and returns the id of its first result; the others follow it.
  virtual std::size_t emit(const Form& form, Span<const std::size_t> operands, const ResultTypes& types) = 0;
  /// Fills `types`, which is empty.
  virtual Status infer(const OpInfo& op, Span<const Arg> args, ResultTypes& types) = 0;
  /// A value that equals a symbolic size.
  virtual std::optional<Arg> find_size(Size) { return std::nullopt; }

private:
  Value missing(std::string_view op) { return fail(concat(op, " is not in the context")); }

  /// Adds the ids of the operands. False if a size is yet to become one.
  [[gnu::noinline]] static bool add_operands(Span<const Arg> args, SmallVector<std::size_t, 6>& operands) {
    for (const Arg& arg : args) {
      if (arg.is_operand()) operands.emplace_back() = id_of(arg);
      const bool has_leaves = arg.is_list() || arg.tag() == ArgTag::call;
      if (arg.tag() == ArgTag::symbolic || (has_leaves && !add_operands(arg.items(), operands))) return false;
    }
    return true;
  }

  [[gnu::noinline, gnu::cold]] Span<const Arg> with_sizes_as_values(Span<const Arg> args) {
    const auto as_value = [&](const Arg& leaf) {
      return leaf.tag() == ArgTag::symbolic ? size_value(leaf.as_size()) : leaf;
    };
    return map_leaves(Arg::list(args), arena(), as_value).items();
  }

  Arg size_value(Size size) {
    if (const std::optional<Arg> found = find_size(size)) return *found;
    return fail(concat("no value at hand is the size ", to_string(size), "; read it with sym_size"));
  }
};

#ifdef GRAFT_DEFINES_CORE
GRAFT_ENTRY Value TypingBuilder::call(const OpInfo& op, Span<const Arg> args) {
  if (!status()) return value(none);
  SmallVector<std::size_t, 6> operands;
  if (!add_operands(args, operands)) return TypingBuilder::call(op, with_sizes_as_values(args));
  ResultTypes types;
  if (const Status typed = infer(op, args, types); !typed) return fail(concat(op.name, ": ", typed.error().message));
  const std::size_t first = emit(store().form(op, args, types.size()), operands, types);
  if (types.size() == 1 && op.results.size() == 1 && !op.results[0].is_list)
    return {*this, Arg::operand(types[0], first)};
  const Span<Arg> results = arena().array<Arg>(types.size());
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = Arg::operand(types[i], first + i);
  return {*this, Arg::list(results)};
}
#endif

} // namespace graft::detail
