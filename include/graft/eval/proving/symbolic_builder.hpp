// The builder of a proof: a call on it adds no node, but gives what its results mean.
#pragma once

#include <graft/define/expand/spell_out.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/proving/inference.hpp>
#include <graft/eval/proving/meaningless.hpp>
#include <graft/eval/proving/meanings/sums.hpp>
#include <graft/eval/proving/numbers.hpp>
#include <graft/eval/proving/rounding.hpp>
#include <map>

namespace graft::detail::proof {

/// Where the ops get their meanings from.
class Semantics {
public:
  explicit Semantics(const Backend& of) : backend(of) {}

  const Backend& backend;
  const Meanings meanings = stock_meanings();

  /// The op as one that takes a symbol for every integer but a dim.
  const OpInfo& on_symbols(const OpInfo& op) {
    const auto [known, is_new] = relaxed_.try_emplace(&op, op);
    if (!is_new) return known->second;
    const Span<Parameter> parameters = arena_.copy(op.parameters);
    for (Parameter& one : parameters) one.symbolic = one.symbolic || one.kind == Kind::integer;
    known->second.parameters = parameters;
    return known->second;
  }

private:
  std::map<const OpInfo*, OpInfo> relaxed_;
  Arena arena_;
};

/// An op means what the first of these says: its twin, its entry among the `Meanings`, its definition, its family.
class SymbolicBuilder final : public Builder, ConstantSource {
public:
  /// What an in-place op has put into which tensor.
  struct Write {
    std::size_t target;
    const SymbolicTensor* written;
  };

  SymbolicBuilder(Scene& of, Semantics& semantics)
      : Builder(of.shop.store), scene(of), semantics_(&semantics), draft_(of.shop.store) {
    set_match_site(site_);
  }

  Scene& scene;
  std::vector<Write> writes;

  using Builder::recover;
  Semantics& semantics() const { return *semantics_; }
  Span<const OpInfo> ops() const override { return store().context().ops(); }

  Value call(const OpDef& def, Span<const std::size_t> positions, Span<const Arg> given) override {
    const OpInfo& op = required(store().context().find(def), def.name());
    return call(op, with_defaults(op, positions.data(), given, scene.arena));
  }
  Value call(const OpName& named, const std::size_t* positions, Span<const Arg> given) override {
    const OpInfo& op = required(store().context().find(named), named.name);
    return call(op, with_defaults(op, positions, given, scene.arena));
  }

  Value call(const OpInfo& op, Span<const Arg> args) override {
    if (!status()) return value(none);
    ++scene.shop.calls;
    for (std::size_t i = 0; i < args.size(); ++i) check_argument(op, i, args[i]);
    const Result<Call> checked = checked_call(semantics_->on_symbols(op), args, store().symbols(), scene.arena);
    if (!checked && op.def->domain_rule != nullptr && any_leaf(Arg::list(args), is_unknown_number))
      give_up(op.name, " is declared only for some attributes");
    void_unless(bool(checked));
    if (const std::optional<Arg> number = number_op(scene, op, *checked)) return {*this, *number};
    const Effects effects = effects_of(*op.def, *checked, op.results);
    if (effects.random || effects.changes_metadata || effects.stride_use == StrideUse::observes)
      give_up(op.name, effects.random ? " is random" : " depends on strides");
    const std::size_t first_new = scene.value_count();
    const Results results =
        op.def->twin != nullptr ? Results{written_by_twin(op, *checked)} : results_of(op, *checked, effects);
    for (const Arg& result : results) {
      if (scene.f.over_reals() && result.is_tensor() && id_of(result) >= first_new)
        note_history(scene, op, *checked, result);
      if (effects.aliasing != Aliasing::none && result.is_tensor() && args[0].is_tensor())
        scene.tensor(result).owner = scene.tensor(args[0]).owner;
    }
    const bool is_single = results.size() == 1 && op.results.size() == 1 && !op.results[0].is_list;
    return {*this, is_single ? results[0] : scene.list(results)};
  }

private:
  using Results = SmallVector<Arg, 3>;

  // A precomputed tensor is what it is computed from. A function may decline for its elements, so it is shown none.
  bool is_constant(MatchSite&, const Arg&) const override { give_up("it asks whether a tensor is constant"); }
  Span<const double> elements(MatchSite&, const Arg&) const override { return {}; }
  Arg precomputed(MatchSite&, const Arg& operand) const override { return operand; }

  static const OpInfo& required(const OpInfo* op, std::string_view name) {
    if (op == nullptr) give_up(name, " is not in the context");
    return *op;
  }

  void check_argument(const OpInfo& op, std::size_t position, const Arg& arg) {
    if (position >= op.parameters.size()) return;
    const Parameter& parameter = op.parameters[position];
    if ((parameter.dim_role != DimRole::none || parameter.kind == Kind::boolean) && any_leaf(arg, is_unknown_number))
      give_up("the `", parameter.name, "` of ", op.name, " is computed from sizes");
    for (const Write& write : writes) {
      const auto is_overwritten = [&](const Arg& leaf) {
        return leaf.is_tensor() && scene.tensor(leaf).owner == write.target && &scene.tensor(leaf) != write.written;
      };
      if (any_leaf(arg, is_overwritten)) give_up("it reads a tensor that it has written");
    }
  }

  Results results_of(const OpInfo& op, const Call& given, const Effects& effects) {
    if (semantics_->meanings.distrusts(*op.def)) give_up(op.name, " has no meaning");
    const std::optional<Dtype> dtype = dtype_of_result(*op.def, given, 0);
    const bool may_jump = scene.f.over_reals() && has_jumps(op, given, dtype.value_or(Dtype::f32));
    const Call call = may_jump ? on_rounded_operands(scene, op, given) : given;
    MeantCall meant{scene, scene.f, op, call, dtype.value_or(Dtype::f32)};
    if (const Meaning* const meaning = semantics_->meanings.find(*op.def)) {
      if (meaning->check == RankCheck::by_dim_map) void_unless(bool(ranks_of(op, call)));
      meaning->give(meant);
      if (!dtype || !check_conditions(*op.def, call, *dtype)) throw Void{};
    }
    if (meant.results.empty() && meant.objection.empty() && is_definition_usable(op, call, meant.dtype)) {
      if (std::optional<Results> defined = by_definition(meant)) return *defined;
    }
    if (effects.written != 0) give_up(op.name, " writes, and has no meaning");
    if (meant.results.empty() || meant.results.size() < op.results.size()) add_by_family(meant, inferred(op, call));
    Results results;
    for (SymbolicTensor& result : meant.results) results.push_back(scene.add_tensor(std::move(result)));
    return results;
  }

  Arg written_by_twin(const OpInfo& op, const Call& given) {
    const OpDef& twin = *op.def->twin;
    const Value computed = call(required(store().context().find(twin), twin.name()), given.args);
    void_unless(computed.rank() == given[0].rank());
    if (!can_cast(computed.dtype(), given[0].dtype())) throw Void{};
    for (std::size_t dim = 0; dim < computed.rank(); ++dim)
      scene.assume(scene.f.same(computed.size(dim), given[0].size(dim)));
    const Arg written = call(aten::Copy::def, std::array<std::size_t, 2>{0, 1}, std::array<Arg, 2>{given[0], computed});
    writes.push_back({scene.tensor(given[0]).owner, &scene.tensor(written)});
    return written;
  }

  ResultTypes inferred(const OpInfo& op, const Call& call) {
    return inferred_on_symbols(scene, semantics_->on_symbols(op), call);
  }

  /// One of graft's definitions is built for the shape that is declared, and may round otherwise than a kernel.
  bool is_definition_usable(const OpInfo& op, const Call& call, Dtype dtype) const {
    if (semantics_->backend.definitions.find(op.def) == nullptr) return op.def->definition != nullptr;

    if (semantics_->backend.kernel(op.def) != nullptr && !scene.f.is_ring(dtype) && dtype != Dtype::boolean)
      return false;
    return is_pointwise(op, call) ? !has_unknown_int(op, call) : is_shape_exact(op, call);
  }

  std::optional<Results> by_definition(MeantCall& meant) {
    const OpInfo& op = meant.op;
    const Setting deeper(nesting_, nesting_ + 1);
    if (nesting_ == deepest_definition) give_up("the definition of ", op.name, " does not end");
    const Definitions& definitions = semantics_->backend.definitions;
    ResultTypes types;
    if (definitions.find(op.def) != nullptr || !op.def->is_typed_by_definition()) types = inferred(op, meant.call);
    if (types.size() == 1 && is_pointwise(op, meant.call))
      types[0] =
          scene.arena.make(Type{.dtype = types[0]->dtype, .shape = scene.arena.copy<Size>(meant.broadcast_shape())});

    const std::size_t premise_count = scene.premises.size();
    const Value built =
        depending_on_dtypes([&] { return build_definition(*this, definitions, op, meant.call, types, scene.arena); });
    if (!status()) {
      if (op.def->is_typed_by_definition() && is_refused_in_numbers(scene, op, meant.call, status().error()))
        throw Void{};
      recover();
      scene.premises.resize(premise_count);
      return std::nullopt;
    }
    Results results;
    for_each_leaf(built, [&](const Arg& leaf) { results.push_back(leaf); });
    if (!types.empty() || op.results.empty()) results.resize(types.size());
    for (std::size_t i = 0; i < types.size(); ++i) results[i] = cast(Value(*this, results[i]), types[i]->dtype);
    if (!results.empty() && !check_conditions(*op.def, meant.call, results[0].dtype())) throw Void{};
    return results;
  }

  Semantics* semantics_;
  int nesting_ = 0;
  Draft draft_;
  Vector<Box> kept_;
  static constexpr auto no_input = [](std::size_t) -> const void* { give_up("it looks at a node's annotations"); };
  MatchSite site_{draft_, nullptr, nullptr, no_input, this, kept_};
};

} // namespace graft::detail::proof
