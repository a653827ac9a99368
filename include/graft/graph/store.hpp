// What a graph and its subgraphs share: symbols, interned types and forms, and text.
#pragma once

#include <bit>
#include <graft/graph/context.hpp>
#include <graft/graph/form.hpp>
#include <graft/graph/hooks.hpp>
#include <graft/graph/node_memo.hpp>
#include <graft/types/symbols.hpp>
#include <graft/types/type_text.hpp>

namespace graft {

/// What to assume of an op that the context does not know. It always stays, and may alias its operands.
enum class UnknownOps : std::uint8_t {
  may_write,
  are_functional ///< The source of the graph rules out writes.
};

/// Everything that it hands out lives as long as it does. Not for use by two threads at once.
class Store {
public:
  [[gnu::noinline]] explicit Store(Context context, UnknownOps unknown_ops = UnknownOps::may_write)
      : context_(std::move(context)), unknown_ops_(unknown_ops) {}

  /// What it was made with, and the owner of the symbols in its types.
  const Context& context() const { return context_; }
  UnknownOps unknown_ops() const { return unknown_ops_; }
  Symbols& symbols() { return symbols_; }

  /// The store's copy of the text.
  std::string_view copy(std::string_view text) { return arena_.copy(text); }
  /// Internal: the latest of each kind of hook, or null.
  const detail::Gate*& gate() { return gate_; }
  const detail::WeightListener*& weight_listener() { return weight_listener_; }
  const detail::Inspector*& inspector() { return inspector_; }
  const detail::ConstantSource*& constant_source() { return constant_source_; }

  /// Internal: what the analyses in graph/traced have found out about each kind of node.
  detail::NodeMemo<bool>& contradicted_shapes() { return contradicted_shapes_; }

  /// Whether passes also apply the rules that hold only for finite values. By default they do not.
  bool allows_fast_math() const { return allows_fast_math_; }
  void allow_fast_math(bool allowed = true) { allows_fast_math_ = allowed; }

  /// Internal: whether the rewriter reuses plans, and makes those of simple rules directly. Tests compare both ways.
  bool takes_shortcuts() const { return takes_shortcuts_; }
  void take_shortcuts(bool taken) { takes_shortcuts_ = taken; }

  /// Holds on to a copy of the owner of text that the graph borrows, such as a mapped file.
  void keep_alive(const std::copy_constructible auto& owner) { owners_.push_back(detail::Box::of(owner)); }

  /// The store's copy of the type; equal types have one address.
  const Type* intern(const Type& type) {
    detail::Hasher hasher;
    hasher.add(static_cast<std::uint64_t>(type.kind) << 8 | static_cast<std::uint64_t>(type.dtype));
    for (const Sizes& sizes : {type.shape, type.strides, Sizes(&type.offset, 1), Sizes(&type.value, 1)}) {
      for (const Size size : sizes) hash(hasher, size);
    }
    if (const Type* known = types_.find(hasher.value(), [&](const Type& other) { return other == type; })) return known;
    Type owned = type;
    owned.shape = arena_.copy(type.shape);
    owned.strides = arena_.copy(type.strides);
    owned.device = type.device == Type{}.device ? Type{}.device : arena_.copy(type.device);
    return types_.insert(hasher.value(), arena_.make(owned));
  }

  /// The form of a call with one argument per parameter. Operands become holes.
  const Form& form(const OpInfo& op, Span<const Arg> args, std::size_t result_count) {
    const std::uint64_t hash = hashed(detail::Hasher().add_address(&op).add(result_count), args).value();
    const Form* known = forms_.find(hash, [&](const Form& other) {
      return other.op == &op && other.result_count == result_count && fills(args, other.args());
    });
    return known != nullptr ? *known : *forms_.insert(hash, new_form(op, args, result_count));
  }

  /// Stands for an op that is not in the context, called with arguments of those names (which may be empty).
  [[gnu::cold, gnu::noinline]] const OpInfo& unknown_op(std::string_view name,
                                                        Span<const std::string_view> argument_names) {
    detail::Hasher hasher;
    hasher.add_text(name);
    for (const std::string_view argument : argument_names) hasher.add_text(argument);
    const OpInfo* known = unknown_.find(hasher.value(), [&](const OpInfo& op) {
      const auto named = [](const Parameter& parameter, std::string_view text) { return parameter.name == text; };
      return op.name == name && lean::equal(op.parameters, argument_names, named);
    });
    if (known != nullptr) return *known;
    const Span<Parameter> parameters = arena_.array<Parameter>(argument_names.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].name = arena_.copy(argument_names[i]);
    const OpInfo op{.id = static_cast<std::uint32_t>(context_.ops().size()),
                    .name = arena_.copy(name),
                    .parameters = parameters,
                    .defaults = arena_.array<Arg>(parameters.size()),
                    .eager_form = context_.eager_form_of(name)};
    return *unknown_.insert(hasher.value(), arena_.make(op));
  }

  /// Internal: room for a trivial object that lives as long as the store.
  detail::Arena& arena() { return arena_; }

  /// Internal: the store's copy of an argument, with holes for its operands.
  Arg hollow_copy(Arg arg) {
    hollow_out({&arg, 1});
    return arg;
  }

private:
  /// What `hollow_out` has met.
  struct Leaves {
    std::uint32_t operands = 0;
    bool subgraph = false;
  };

  static bool has_leaves(const Arg& arg) { return arg.is_list() || arg.tag() == ArgTag::call; }

  /// Makes the arguments the store's own, with holes for their operands.
  [[gnu::noinline]] Leaves hollow_out(Span<Arg> args) {
    Leaves met;
    for (Arg& arg : args) {
      if (arg.is_operand()) {
        arg = Arg::operand();
        ++met.operands;
      } else if (has_leaves(arg)) {
        const Span<Arg> items = arena_.copy(arg.items());
        const Leaves inner = hollow_out(items);
        met = {met.operands + inner.operands, met.subgraph || inner.subgraph};
        arg = arg.with_items(items);
      } else if (arg.tag() == ArgTag::graph) {
        arg = Arg::graph(detail::id_of(arg));
        met.subgraph = true;
      } else if (arg.has_text()) {
        arg = arg.with_text(arena_.copy(arg.as_string()));
      }
    }
    return met;
  }

  [[gnu::noinline]] static bool fills(Span<const Arg> args, Span<const Arg> holes) {
    return lean::equal(args, holes, [](const Arg& arg, const Arg& hole) {
      if (arg.tag() != hole.tag()) return false;
      if (arg.is_operand()) return true;
      if (has_leaves(arg)) return fills(arg.items(), hole.items());
      return arg.has_text() || arg.tag() == ArgTag::symbolic ? is_same(arg, hole)
                                                             : detail::id_of(arg) == detail::id_of(hole);
    });
  }
  [[gnu::noinline]] static bool is_same(const Arg& a, const Arg& b) { return a == b; }

  static void hash(detail::Hasher& hasher, Size size) {
    hasher.add(static_cast<std::uint64_t>(size.form().constant) ^
               reinterpret_cast<std::uintptr_t>(size.form().polynomial));
  }

  [[gnu::noinline]] static detail::Hasher hashed(detail::Hasher hasher, Span<const Arg> args) {
    for (const Arg& arg : args) {
      if (has_leaves(arg)) hasher = hashed(hasher, arg.items());
      else if (arg.has_text()) hasher.add_text(arg.as_string());
      else hasher.add((arg.is_operand() ? 0 : detail::id_of(arg)) * 16 + static_cast<std::uint64_t>(arg.tag()));
    }
    return hasher;
  }

  [[gnu::noinline]] const Form* new_form(const OpInfo& op, Span<const Arg> given, std::size_t result_count) {
    const Span<Arg> args = arena_.copy(given);
    Form& form = arena_.array<Form>(1)[0];
    form.op_id = op.id;
    form.result_count = static_cast<std::uint32_t>(result_count);
    form.op = &op;
    form.call = Arg::call(op.id, args);
    const Span<std::uint32_t> first_operand = arena_.array<std::uint32_t>(args.size() + 1);
    for (std::size_t i = 0; i < args.size(); ++i) {
      const Leaves met = hollow_out({&args[i], 1});
      first_operand[i + 1] = form.operand_count += met.operands;
      form.has_subgraphs |= met.subgraph;
      const Parameter& parameter = op.parameters[i];
      if (parameter.default_text.empty() || met.operands > 0 ||
          !detail::same_constant(args[i], op.defaults[i], parameter))
        form.non_default |= Effects::bit(i);
    }

    form.first_operand = first_operand;
    form.effects =
        op.def != nullptr ? effects_of(*op.def, {op.parameters, form.args()}, op.results) : unknown_effects();
    form.only_reads = !form.has_subgraphs && form.effects.aliasing == Aliasing::none &&
                      form.effects.stride_use != StrideUse::observes;
    form.viewed = form.operand_count;
    if (!form.has_subgraphs && form.effects.aliasing == Aliasing::always)
      form.for_each_operand_of(form.effects.aliased,
                               [&](std::size_t i) { form.viewed = static_cast<std::uint32_t>(i); });
    form.care = detail::Census::care_of(form);
    return &form;
  }

  Effects unknown_effects() const {
    return {.aliased = Effects::every_argument,
            .written = unknown_ops_ == UnknownOps::may_write ? Effects::every_argument : 0,
            .aliasing = Aliasing::maybe,
            .stride_use = StrideUse::must_fit,
            .random = true,
            .must_stay = true};
  }

  Context context_;
  UnknownOps unknown_ops_;
  Symbols symbols_;
  detail::Arena arena_;
  detail::HashIndex<const Type> types_;
  detail::HashIndex<const Form> forms_;
  detail::HashIndex<const OpInfo> unknown_;
  detail::Vector<detail::Box> owners_;
  detail::NodeMemo<bool> contradicted_shapes_;
  bool allows_fast_math_ = false;
  bool takes_shortcuts_ = true;
  const detail::Gate* gate_ = nullptr;
  const detail::WeightListener* weight_listener_ = nullptr;
  const detail::Inspector* inspector_ = nullptr;
  const detail::ConstantSource* constant_source_ = nullptr;
};

} // namespace graft
