// What a proof takes an op to mean is what the interpreter computes, and assumes nothing that a legal call does not
// meet.
#include <cstdlib>
#include <graft/eval/proving/solver.hpp>
#include <graft/eval/proving/symbolic_builder.hpp>
#include <graft/eval/rule_testing/generator.hpp>
#include <graft/eval/rule_testing/trial.hpp>
#include <set>
#include <support/running.hpp>

namespace graft::test::meaning_tests {
namespace {

using namespace detail;
using namespace detail::proof;

/// The formula has a part without a meaning.
struct Meaningless {};

/// One call, built on symbols, with the values that those have in an instance.
class Replay {
public:
  Replay(Workshop& shop, Semantics& semantics, Solver& solver, const Instance& instance, bool hides_attributes)
      : scene_(shop), builder_(scene_, semantics), values_(shop.formulas, shop.unknowns), solver_(&solver) {
    std::vector<Arg> inputs;
    for (const Datum& datum : instance.data()) inputs.push_back(input_for(datum.tensor));
    const Instance::Entry& call = instance.entries.back();
    std::vector<Arg> args;
    for (const Arg& arg : call.args) {
      const Parameter& parameter = call.op->parameters[args.size()];
      args.push_back(map_leaves(arg, scene_.arena, [&](const Arg& leaf) {
        if (leaf.is_operand()) return inputs[id_of(leaf) / Instance::most_results];
        return hides_attributes ? hidden(leaf, parameter) : leaf;
      }));
    }
    builder_.call(*call.op, args).for_each_operand([&](const Arg& result) { results_.push_back(result); });
  }

  /// A size that the meaning leaves open is the interpreter's.
  bool meets_premises(Span<const Datum> outputs) {
    if (results_.size() != outputs.size()) return false;
    for (std::size_t i = 0; i < outputs.size(); ++i) {

      if (results_[i].rank() != outputs[i].tensor.rank() || results_[i].dtype() != outputs[i].tensor.dtype())
        return false;
      for (std::size_t dim = 0; dim < results_[i].rank(); ++dim) {
        const Size size = values_(results_[i].size(dim));
        const Term* const open = lone_symbol(size);
        if (open != nullptr && size.form().constant == 0) values_.set(open->atoms[0], outputs[i].tensor.size(dim));
        else scene_.premises.push_back(scene_.f.same(size, outputs[i].tensor.size(dim)));
      }
    }
    Formula all = scene_.f.truth(true);
    for (const Formula premise : scene_.premises) all = scene_.f.both(all, grounded(values_(premise)));
    return solver_->can_hold(all, Detail::exact) != Truth::no;
  }

  /// Gives the number of elements that it has compared.
  std::size_t check_elements(std::size_t result, const Tensor& expected, Dice& dice) {
    const std::vector<double> wanted = elements<double>(expected);
    const Leniency leniency{scene_.f.over_reals(), scene_.f.over_reals()};
    std::size_t count = 0;
    for (; count < lean::min<std::size_t>(wanted.size(), 3); ++count) {
      const std::size_t number = dice.below(wanted.size());
      const Index index = unflattened(as_shape(expected.shape()), static_cast<Long>(number));
      const Formula element = grounded(values_(scene_.tensor(results_[result]).at(index)));
      if (is_undefined_) return count;
      const double found = evaluated(element);
      CHECK_MESSAGE(leniency.accepts(wanted[number], found, expected.dtype()), "element ", number, " is ", found,
                    " instead of ", wanted[number]);
    }
    return count;
  }

private:
  Size symbol_for(Size symbol, Long value) {
    values_.set(sole_atom(symbol), value);
    return symbol;
  }

  Arg input_for(const Tensor& tensor) {
    Shape shape;
    for (const Long size : tensor.shape()) shape.push_back(symbol_for(scene_.shop.unknowns.size(), size));
    const auto element = [this, number = inputs_.size(), dtype = tensor.dtype(), shape](const Index& index) {
      return scene_.f.element(number, dtype, shape, index);
    };
    inputs_.push_back(tensor);
    return scene_.add_tensor({tensor.dtype(), shape, element});
  }

  Arg hidden(const Arg& leaf, const Parameter& parameter) {
    if (!leaf.is_number() || leaf.tag() == ArgTag::boolean || parameter.dim_role != DimRole::none) return leaf;
    if (parameter.kind == Kind::integer) return symbol_for(scene_.shop.unknowns.integer(), leaf.as_int());
    numbers_.push_back(scene_.number(leaf));
    return scene_.add_number(scene_.f.number(numbers_.size() - 1, leaf.dtype()));
  }

  double evaluated(Formula formula) const {
    if (formula->tag == Tag::constant) return formula->value();
    return solver_->example(scene_.f.truth(true), {}, {&formula, 1})->front().as_double();
  }

  /// The formula on constants alone.
  Formula grounded(Formula formula) {
    Formulas& f = scene_.f;
    if (formula->tag == Tag::number) return numbers_[static_cast<std::size_t>(formula->bits)];
    if (formula->tag == Tag::reduction) return unrolled(formula);
    if (formula->tag == Tag::element) {
      const Tensor& input = inputs_[static_cast<std::size_t>(formula->bits)];
      const std::optional<Long> number = flattened(formula->bounds(), formula->positions()).constant();
      if (!number) throw Meaningless{};
      REQUIRE((*number >= 0 && *number < input.numel()));
      const auto at = static_cast<std::size_t>(*number);
      return formula->is_float() ? f.real(elements<double>(input)[at], input.dtype())
                                 : f.whole(elements<Long>(input)[at], input.dtype());
    }
    if (formula->is_leaf()) throw Meaningless{};
    const Formula made = f.changed(formula, [&](Formula operand) { return grounded(operand); });
    if (made->tag == Tag::quotient && f.over_reals())
      is_undefined_ = is_undefined_ || evaluated(made->operands[1]) == 0;
    if (made->tag == Tag::cast && f.over_reals() && made->is_float())
      return f.real(evaluated(made->operands[0]), made->dtype);
    if (made->tag == Tag::cast && !made->is_float() && made->operands[0]->is_float())
      return f.real(evaluated(made->operands[0]), made->dtype);
    if (made->tag != Tag::function) return made;
    if (made->name == "lowest")
      return made->is_float() ? f.real(f.over_reals() ? -1e300 : -HUGE_VAL, made->dtype) : nullptr;
    if (made->name != "sqrt" && made->name != exp_name) throw Meaningless{};
    const double operand = evaluated(made->operands[0]);
    return f.real(made->name == "sqrt" ? std::sqrt(operand) : std::exp(operand), made->dtype);
  }

  Formula unrolled(Formula reduction) {
    Formulas& f = scene_.f;
    const std::optional<Long> count = numel(reduction->bounds()).constant();
    if (!count || *count > 40) throw Meaningless{};
    Formula all = reduction->name == sum_name ? f.whole(0, reduction->dtype) : nullptr;
    for (Long number = 0; number < *count; ++number) {
      Substitution at(f, scene_.shop.unknowns);
      const Index index = unflattened(reduction->bounds(), number);
      for (std::size_t i = 0; i < index.size(); ++i) at.set(sole_atom(reduction->positions()[i]), index[i]);
      const Formula one = grounded(at(reduction->operands[0]));
      if (all == nullptr || one == nullptr) all = all != nullptr ? all : one;
      else if (reduction->name == sum_name) all = f.sum(all, one);
      else all = reduction->name == "max" ? meanings::larger(f, all, one) : meanings::smaller(f, all, one);
    }
    if (all == nullptr) throw Meaningless{};
    return all;
  }

  Scene scene_;
  SymbolicBuilder builder_;
  Substitution values_;
  Solver* solver_;
  std::vector<Tensor> inputs_;
  std::vector<Formula> numbers_;
  std::vector<Arg> results_;
  /// It divides by 0 over the reals.
  bool is_undefined_ = false;
};

class Judge {
public:
  Judge(const Context& context, bool over_reals) : shop_(context, over_reals), solver_("z3", over_reals, 1) {
    REQUIRE_MESSAGE(solver_.is_running(), "the tests need z3");
  }

  /// Gives the number of elements that it has compared.
  std::size_t check(const OpInfo& op, Semantics& semantics, std::uint64_t seed) {
    const bool over_reals = shop_.formulas.over_reals();
    Arena arena;
    Dice dice(seed * 1000 + op.id);
    std::optional<Instance> instance =
        InstanceGenerator(shop_.store, arena, dice, {over_reals, over_reals}, {}).of_op(op);
    if (!instance) return 0;
    if (over_reals) instance = with_wide_floats(*instance, arena);
    Graph graph(shop_.store.context());
    GraphBuilder build(graph);
    for (const Value& output : instance->build(build, [](const Value& input) { return input; })) build.output(output);
    if (!build.status()) return 0;
    const Result<RunResult> ran = run(graph, backend(), instance->data(), {.threads = 1, .most_bytes = 1 << 24});
    if (!ran || !lean::all_of(ran->outputs, [](const Datum& output) { return bool(output.tensor); })) return 0;
    INFO(to_text(graph), "seed ", seed, " over the reals: ", over_reals);
    std::size_t compared = 0;
    try {
      check_ways(semantics, *instance, ran->outputs, dice, compared);
    } catch (const Unprovable&) {
      return 0;
    } catch (const Meaningless&) {
      return compared;
    }
    return compared;
  }

private:
  static Instance with_wide_floats(Instance instance, Arena& arena) {
    for (Instance::Entry& entry : instance.entries) {
      if (dtypes::floats.contains(entry.input.dtype)) entry.input.dtype = Dtype::f64;
      for (Arg& arg : entry.args) {
        arg = map_leaves(arg, arena, [](const Arg& leaf) {
          return leaf.tag() == ArgTag::dtype && dtypes::floats.contains(leaf.dtype()) ? Arg(Dtype::f64) : leaf;
        });
      }
    }
    return instance;
  }

  /// One of the cases that the meaning makes must be that of the instance.
  void check_ways(Semantics& semantics, const Instance& instance, Span<const Datum> outputs, Dice& dice,
                  std::size_t& compared) {
    const bool hides_attributes = dice.percent(70);
    shop_.structure.restart();
    std::size_t ways_left = 64;
    do {
      if (ways_left-- == 0) return;
      try {
        Replay replay(shop_, semantics, solver_, instance, hides_attributes);
        if (!replay.meets_premises(outputs)) continue;
        for (std::size_t i = 0; i < outputs.size(); ++i) compared += replay.check_elements(i, outputs[i].tensor, dice);
        return;
      } catch (const Void&) {
        continue;
      }
    } while (shop_.structure.advance());
    CHECK_MESSAGE(outputs.size() > longest_list, "no case covers the call");
  }

  Workshop shop_;
  Solver solver_;
};

std::uint64_t cases_per_op(std::uint64_t usual) {
  const char* const asked = std::getenv("GRAFT_MEANING_CASES");
  return asked != nullptr ? std::stoull(asked) : usual;
}

TEST_CASE("each meaning is what its kernel computes") {
  const Context context = *Context::make(aten::all_ops);
  Semantics semantics(backend());
  Judge exact(context, false);
  Judge real(context, true);
  for (const OpInfo& op : context.ops()) {
    // No device is drawn, and `to.device` needs one.
    if (semantics.meanings.find(*op.def) == nullptr || op.is(aten::to_device)) continue;
    std::size_t compared = 0;
    for (std::uint64_t seed = 0; seed < cases_per_op(4) || (compared == 0 && seed < 200); ++seed)
      compared += exact.check(op, semantics, seed) + real.check(op, semantics, seed);
    CHECK_MESSAGE(compared > 0, op.name);
  }
}

TEST_CASE("an op means on symbols what its definition or its family computes on numbers") {
  const Context context = *Context::make(aten::all_ops);
  Semantics semantics(backend());
  Judge exact(context, false);
  Judge real(context, true);
  std::set<std::string_view> compared;
  for (const OpInfo& op : context.ops()) {
    for (std::uint64_t seed = 0; semantics.meanings.find(*op.def) == nullptr && seed < cases_per_op(2); ++seed) {
      if ((seed % 2 == 0 ? exact : real).check(op, semantics, seed) > 0) compared.insert(op.name);
    }
  }
  CHECK(compared.size() > 100);
}

} // namespace
} // namespace graft::test::meaning_tests
