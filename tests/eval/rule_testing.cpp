// `holds` passes every rule that graft ships and rules that are right, and refutes wrong ones.
#include <algorithm>
#include <graft/eval/rule_testing.hpp>
#include <graft/passes/fusion.hpp>
#include <graft/passes/lower.hpp>
#include <sstream>
#include <support/captures.hpp>
#include <support/running.hpp>

namespace graft::test::rule_testing_tests {
namespace {

using namespace captures;
using namespace aten;
using Finding = Verdict::Finding;

constexpr auto Z = capture<"z">;
constexpr auto E = capture<"e">;

/// `x`, with a symbolic length, split as `chunk` would split it in three.
Example symbolic_split(std::string rule, bool by_list) {
  return {std::move(rule), [by_list](GraphBuilder& build) {
            const Size length = build.store().symbols().symbol("s", {.low = 2}, 11);
            const Value x = build.input("x", Dtype::f32, {2, length});
            const Value whole = sym_size(x, 1);
            if (!by_list) return build.output(split(x, size_floordiv(size_add(whole, 2), 3), 1));
            const Value half = size_floordiv(size_add(whole, 1), 2);
            build.output(split_with_sizes(x, list(half, size_sub(whole, half)), 1));
          }};
}

TEST_CASE("every shipped rule holds") {
  const HoldsOptions options{
      .instances = 60,
      .examples = {symbolic_split("split_to_chunk", false), symbolic_split("split_with_sizes_to_chunk", true)}};
  const Verdict verdict = holds(rules(lowering::all, fusion::conv_batch_norm), backend(), options);
  CHECK(verdict);
  for (const Verdict::OfRule& rule : verdict.rules)
    CHECK_MESSAGE(rule.instances >= 20, rule.name, " fired ", rule.instances, " times");
}

/// Quantised layers, with the ranges that their dtype allows.
Example quantized_layer(std::string rule, int kind) {
  return {std::move(rule), [kind](GraphBuilder& build) {
            const auto dequantized = [&](std::string_view name, const Shape& shape) {
              return quantized::dequantize_per_tensor(build.input(name, Dtype::i8, shape), 0.5, 1, -128, 127,
                                                      Dtype::i8);
            };
            const Value x = dequantized("x", {2, 3, 4, 4});
            const Value y = kind == 0   ? linear(x, dequantized("w", {5, 4}))
                            : kind == 1 ? relu(conv2d(x, dequantized("w", {2, 3, 1, 1})))
                            : kind == 2 ? add(x, dequantized("y", {4}))
                                        : transpose(x, 1, 2);
            build.output(quantized::quantize_per_tensor(y, 0.5, 1, -128, 127, Dtype::i8));
          }};
}

TEST_CASE("every fusion holds") {
  const HoldsOptions options{.instances = 60,
                             .examples = {quantized_layer("quantized_linear", 0),
                                          quantized_layer("quantized_conv2d", 1), quantized_layer("quantized_add", 2),
                                          quantized_layer("quantized_view", 3)}};
  const Verdict verdict = holds(rules(fusion::idle_ops, fusion::chains, fusion::attention, fusion::rms_norm,
                                      fusion::filled_attention, fusion::half_rms_norm, fusion::activations,
                                      fusion::rotary, fusion::quantized, fusion::sibling_linears),
                                backend(), options);
  CHECK(verdict);
  for (const Verdict::OfRule& rule : verdict.rules)
    CHECK_MESSAGE(rule.instances >= 20, rule.name, " fired ", rule.instances, " times");
}

TEST_CASE("the ops that are declared commutative are") {
  constexpr auto swapped = fn([](const Value& call) -> std::optional<Value> {
    if (!call[1].is_tensor()) return std::nullopt;
    std::vector<Arg> args(call.items().begin(), call.items().end());
    std::swap(args[0], args[1]);
    return call.builder().call(call.builder().store().context().ops()[graft::detail::id_of(call)], args);
  });
  constexpr auto commuting = any_op([](const OpDef& op) { return op.commutes; });
  CHECK(holds(rule<"commutes">(as_call(Z, commuting(_, _)) >> swapped(Z)).up_to_rounding(), backend(),
              {.instances = 1000}));
}

TEST_CASE("the rule for in-place ops holds for many of them") {
  CHECK(holds(lowering::in_place, backend(), {.instances = 1500}));
}

TEST_CASE("right rules hold") {
  CHECK(
      holds(rules(rule<"relu_twice">(relu(relu(X)) >> relu(X)),
                  rule<"transpose_twice">(transpose(transpose(X, D, E), D, E) >> X),
                  rule<"sum_commutes">(add(X, Y) >> add(Y, X)).when(dtype(X) == dtype(Y)),
                  rule<"exp_after_transpose">(aten::exp(t(X)) >> t(aten::exp(X))),
                  rule<"cast_to_itself">(to_copy(X, "dtype"_a = D) >> X).when(dtype(X) == D),
                  rule<"slice_after_relu">(relu(slice(X, D, S, E)) >> slice(relu(X), D, S, E)),
                  rule<"times_zero">(mul(X, 0) >> zeros_like(X)).for_finite_values(),
                  rule<"product_transposed">(t(mm(X, Y)) >> mm(t(Y), t(X))).up_to_rounding(),
                  rule<"product_associates">(mm(mm(X, Y), Z) >> mm(X, mm(Y, Z)))
                      .when(dtype(X) == Dtype::bf16)
                      .up_to_rounding()
                      .for_finite_values(),
                  rule<"silu">(mul(X, sigmoid(X)) >> silu(X)).up_to_rounding(),

                  rule<"cat_of_negations">(stack(each(X, neg(X)), D) >> neg(stack(X, D))).when(fn([](const Value& all) {
                    return std::ranges::count(all.items(), all[0].dtype(), &Arg::dtype) == std::ssize(all.items());
                  })(X)),
                  rule<"outer">(mm(shaped(X, _, 1), Y) >> mul(X, Y)).for_finite_values()),
            backend(), {.instances = 100}));
}

/// Only a run shows that these are wrong.
RuleList wrong_values() {
  return rules(
      RuleList(), rule<"transpose_on_the_left">(mm(t(X), Y) >> linear(X, Y)).up_to_rounding(),
      rule<"transposed_bias">(addmm(t(B), X, W) >> linear(X, B, W)).up_to_rounding(),
      rule<"dropped_alpha">(add(X, Y, "alpha"_a = _) >> add(X, Y)),
      rule<"dropped_beta">(addmm(B, X, t(W), "beta"_a = _) >> linear(X, W, B)).up_to_rounding(),
      rule<"dropped_alpha_in_place">(add_(X, Y, "alpha"_a = _) >> add(X, Y)),
      rule<"times_zero">(mul(X, 0) >> zeros_like(X)).up_to_rounding(), rule<"plus_zero">(add(X, 0) >> X),
      rule<"minus_itself">(sub(X, X) >> zeros_like(X)),
      rule<"equals_itself">(eq(X, X) >> ones_like(X, "dtype"_a = Dtype::boolean)),
      rule<"negated_comparison">(logical_not(lt(X, Y)) >> ge(X, Y)),
      rule<"product_commutes">(mm(X, Y) >> mm(Y, X)).up_to_rounding().for_finite_values(),
      rule<"product_transposed">(t(mm(X, Y)) >> mm(t(X), t(Y))).up_to_rounding().for_finite_values(),
      rule<"sum_associates">(add(add(X, Y), Z) >> add(X, add(Y, Z))).for_finite_values(),
      rule<"times_reciprocal">(aten::div(X, Y) >> mul(X, reciprocal(Y))).for_finite_values(),
      rule<"gelu_is_approximate">(gelu(X) >> gelu(X, "approximate"_a = "tanh")).up_to_rounding().for_finite_values(),
      rule<"casts_cancel">(to_copy(to_copy(X, "dtype"_a = _), "dtype"_a = D) >> X).when(dtype(X) == D),
      rule<"floor_is_trunc">(floor_divide(X, Y) >> div_tensor_mode(X, Y, "rounding_mode"_a = "trunc")),
      rule<"remainder_is_fmod">(aten::remainder(X, Y) >> aten::fmod(X, Y)),
      rule<"root_of_square">(aten::sqrt(mul(X, X)) >> X).up_to_rounding().for_finite_values(),
      rule<"softmax_of_any_dim">(softmax(X, _) >> softmax(X, -1)).up_to_rounding(),
      rule<"permutes_cancel">(permute(permute(X, D), D) >> X),
      rule<"transpose_is_reshape">(transpose(X, _, _) >> reshape(X, shape(X))),
      rule<"any_strides">(reshape_alias(X, S, _) >> reshape(X, S)),
      rule<"outer_slice_wins">(slice(slice(X, D, _, _), D, S, E) >> slice(X, D, S, E)),
      rule<"relu6_is_relu">(relu6(X) >> relu(X))
          .when(has_dtype(X, dtype_set<Dtype::f32, Dtype::f64>))
          .up_to_rounding()
          .for_finite_values(),
      rule<"naive_softplus">(softplus(X) >> aten::log1p(aten::exp(X)))
          .when(dtype(X) == Dtype::f32)
          .up_to_rounding()
          .for_finite_values(),
      rule<"ties_round_up">(aten::round(X) >> aten::floor(add(X, 0.5)))
          .when(dtype(X) == Dtype::f64)
          .for_finite_values(),
      rule<"indices_fit_32_bits">(to_copy(to_copy(X, "dtype"_a = Dtype::i32), "dtype"_a = Dtype::i64) >> X),
      rule<"threshold_is_open">(gt_scalar(X, 0.75) >> ge_scalar(X, 0.75)),
      rule<"cat_commutes">(cat(list(X, Y), D) >> cat(list(Y, X), D)),
      rule<"scale_before_relu">(mul_scalar(relu(X), S) >> relu(mul_scalar(X, S))).up_to_rounding().for_finite_values(),
      rule<"dropped_eps">(layer_norm(X, S, W, B, _) >> layer_norm(X, S, W, B)).up_to_rounding().for_finite_values(),
      rule<"biased_variance">(var_correction(X, D, "correction"_a = _) >> var_correction(X, D))
          .up_to_rounding()
          .for_finite_values(),
      rule<"bias_after_padding">(conv1d(add_scalar(X, S), W, none, 1, E) >>
                                 add(conv1d(X, W, none, 1, E), mul_scalar(sum_dim(W, list(1, 2), true), S)))
          .up_to_rounding()
          .for_finite_values(),

      rule<"any_activation_sinks">(as_call(Z, one_of(relu, gelu, softmax)(t(X), etc)) >> t(again(Z, X)))
          .up_to_rounding(),
      rule<"relu_of_some">(cat(list(items(Y), relu(X), items(Z)), D) >> relu(cat(list(items(Y), X, items(Z)), D))),
      rule<"swapped_roots">(roots(sin(X), cos(X)) >> results(cos(X), sin(X))));
}

TEST_CASE("wrong rules are refuted, whatever the seed") {
  for (const std::uint64_t seed : {0U, 1U}) {
    for (const Verdict::OfRule& rule : holds(wrong_values(), backend(), {.seed = seed}).rules) {
      CHECK_MESSAGE(rule.finding == Finding::refuted, rule.name, " with the seed ", seed, ": ", rule.text);
    }
  }
}

TEST_CASE("a rule that gives a number for NaN must say so") {
  constexpr auto safe = rule<"safe">(softmax(X, D) >> safe_softmax(X, D)).up_to_rounding();
  CHECK(holds(safe, backend(), {.instances = 2000}).rules[0].finding == Finding::refuted);
  CHECK(holds(safe.for_finite_results(), backend(), {.instances = 2000}));
}

TEST_CASE("cancellation is no fault in floats that are made from integers either") {
  constexpr auto quarter = aten::div(X, 4);
  constexpr auto regrouped =
      rule<"regrouped">(sub(add(mul(quarter, 1e9), 0.75), mul(quarter, 1e9)) >> full_like(quarter, 0.75));
  CHECK(holds(regrouped.when(dtype(X) == Dtype::i8).up_to_rounding(), backend()));
}

TEST_CASE("a wrong rule that the engine never lets fire is untested, with the reason") {
  const Verdict verdict =
      holds(rules(RuleList(), rule<"other_dtype">(eq(X, Y) >> to_copy(eq(X, Y), "dtype"_a = Dtype::u8)),
                  rule<"other_rank">(unsqueeze(X, _) >> X), rule<"never">(relu(X) >> X).when(rank(X) > 9)),
            backend(), {.instances = 10});
  CHECK(!verdict);
  for (const Verdict::OfRule& rule : verdict.rules) CHECK(rule.finding == Finding::untested);
  CHECK(verdict.rules[2].text == "the rule never is untested: it fired on no instance (seed 0), mostly because the "
                                 "guard does not hold; give it an example\n");
}

TEST_CASE("a failure prints the seed and a shrunk counterexample") {
  std::ostringstream text;
  text << holds(rule<"minus_itself">(sub(X, X) >> zeros_like(X)).when(rank(X) == 1), backend(), {.seed = 7});
  CHECK(text.str() == R"(
the rule minus_itself does not hold (seed 7):
  %x0: f32[1] = [nan]
  before:
    %sub: f32[1] = aten.sub.Tensor(%x0, %x0)
    return %sub
  after:
    %zeros_like: f32[1] = aten.zeros_like.default(%x0)
    return %zeros_like
  the result is 0 instead of nan at [0]
)");
}

TEST_CASE("an example gets a rare rule tested, on its variations too") {
  // Wrong only where the two sizes are equal, which they are not in the example.
  constexpr auto rare =
      rule<"rare">(transpose(X, 1, 2) >> X).when(fn([](Size size) { return size == 17; })(size(X, 0)));
  const auto build = [](GraphBuilder& builder) {
    builder.output(transpose(builder.input("x", Dtype::f32, {17, 1, 1}), 1, 2));
  };
  CHECK(holds(rare, backend(), {.instances = 10}).rules[0].finding == Finding::untested);
  CHECK(holds(rare, backend(), {.examples = {{"rare", build}}}).rules[0].finding == Finding::refuted);
}

inline constexpr struct Twice : Op<Twice> {
  static constexpr OpDef def =
      OpDef("my::twice(Tensor self) -> Tensor").defined_as([](const Value& x) { return add(x, x); });
} twice;

inline constexpr struct Opaque : Op<Opaque> {
  static constexpr OpDef def = pointwise("my::opaque(Tensor self) -> Tensor");
} opaque;

TEST_CASE("a user's op is tested through its definition or its kernel") {
  CHECK(holds(rule<"twice">(mul(X, 2) >> twice(X)), backend(), {.instances = 30}));
  CHECK(!holds(rule<"thrice">(mul(X, 3) >> twice(X)), backend()));
  constexpr auto to_opaque = rule<"opaque">(neg(neg(X)) >> opaque(X));
  CHECK(holds(to_opaque, backend()).rules[0].text.find("my.opaque.default: it has neither a kernel nor a definition") !=
        std::string::npos);
  Backend extended = backend();
  extended.add(opaque, [](KernelCall& call) { call.set_result(0, call.tensor("self")); });
  CHECK(holds(to_opaque, extended, {.instances = 30}));
}

} // namespace
} // namespace graft::test::rule_testing_tests
