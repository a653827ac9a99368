// `proved` and `graft prove` give each kind of verdict. tests/pytorch/test_proofs.py has the yardstick and the stock
// rules.
#include <graft/eval/proving.hpp>
#include <sstream>
#include <support/captures.hpp>
#include <support/commands.hpp>
#include <support/running.hpp>

namespace graft::test::proof_tests {
namespace {

using namespace captures;
using namespace aten;
using Finding = ProofReport::Finding;

constexpr auto A = capture<"a">;
constexpr auto F = capture<"f">;

const ProofOptions brief{.holds = {.instances = 10}, .rank = 2};
/// What is refuted with these, the solver has refuted.
const ProofOptions without_tests{.holds = {.instances = 0}, .rank = 2};

ProofReport::OfRule verdict_of(const RuleSet auto& one, const ProofOptions& options = brief) {
  return proved(one, backend(), options).rules.front();
}

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

constexpr auto neg_twice = rule<"neg_twice">(neg(neg(X)) >> X);
constexpr auto plus_zero = rule<"plus_zero">(add(X, 0) >> X);

TEST_CASE("a rule's own words pick its arithmetic") {
  CHECK(verdict_of(neg_twice).scope == "to the bit; ranks to 2");
  const ProofReport::OfRule exact = verdict_of(plus_zero, without_tests);
  CHECK(exact.finding == Finding::refuted);
  CHECK(has(exact.reason, "[-0"));
  CHECK(verdict_of(plus_zero.for_finite_results()).scope == "for finite results; ranks to 2");

  constexpr auto scaled = rule<"scaled">(mul(mul(X, 3), 5) >> mul(X, 15));
  CHECK(verdict_of(scaled, without_tests).finding == Finding::refuted);
  CHECK(verdict_of(scaled.when(has_dtype(X, dtypes::integers) && dtype(mul(mul(X, 3), 5)) == dtype(X))).finding ==
        Finding::proved);
  CHECK(verdict_of(scaled.up_to_rounding()).scope == "over the reals; ranks to 2");
}

TEST_CASE("the solver finds the one size at which a rule fails") {
  constexpr auto all_but_one =
      rule<"all_but_one">(flip(X, list(0)) >> X).when(size(X, 0) * 7 == 5 * 1001 + 2 * 1001 || size(X, 0) == 1);
  const ProofReport::OfRule found = verdict_of(all_but_one, without_tests);
  CHECK(found.finding == Finding::refuted);
  CHECK(has(found.reason, "[1001]"));
  CHECK(verdict_of(rule<"single">(flip(X, list(0)) >> X).when(size(X, 0) < 2)).finding == Finding::proved);
}

TEST_CASE("a guard that random instances miss gets its instance from the solver") {
  constexpr auto rare = neg_twice.when(size(X, 0) * size(X, 0) == 289);
  CHECK(verdict_of(rare).finding == Finding::proved);
}

TEST_CASE("a rule whose premises cannot be met is not proved") {
  constexpr auto never = rule<"never">(relu(X) >> X).when(size(X, 0) > 4 && size(X, 0) * 2 < 7);
  CHECK(verdict_of(never).finding == Finding::untested);
  constexpr auto refused = neg_twice.when(fn([](const Type&) { return false; })(X));
  CHECK(verdict_of(refused).finding == Finding::untested);
}

TEST_CASE("a function that may look at sizes is opaque") {
  constexpr auto is_short = fn<"is_short">([](const Type& x) { return x.shape[0] == 1; });
  const ProofReport::OfRule guarded = verdict_of(rule<"flip">(flip(X, list(0)) >> X).when(rank(X) > 0 && is_short(X)));
  CHECK(guarded.finding == Finding::tested);
  CHECK(guarded.reason == "`is_short` is opaque");
  CHECK(verdict_of(neg_twice.when(rank(X) > 0 && is_short(X))).finding == Finding::proved);

  constexpr auto doubled = fn<"doubled">([](const Value& x) { return x + x; });
  constexpr auto is_long = dtype(X) == Dtype::i64;
  CHECK(verdict_of(rule<"twice">(mul(X, 2) >> doubled(X)).when(is_long)).reason == "`doubled` is opaque");
  CHECK(verdict_of(rule<"twice">(mul(X, 2) >> doubled.for_any_sizes()(X)).when(is_long)).finding == Finding::proved);
}

TEST_CASE("a captured call may count its dims from the back") {
  constexpr auto under =
      rule<"under">(as_call(F, flip(unsqueeze(X, -1), etc)) >> unsqueeze(again(F, X), -1)).when(rank(X) == 2);
  CHECK(verdict_of(under, without_tests).finding == Finding::refuted);
}

TEST_CASE("a mistake in mixed dtypes is found") {
  constexpr auto hoist = rule<"hoist">(cat(each(X, neg(X)), D) >> neg(cat(X, D)));
  CHECK(verdict_of(hoist, without_tests).finding == Finding::refuted);

  // Only its mixed cases fire.
  constexpr auto widened_first = rule<"widened_first">(sub(X, shaped(Y, _)) >> sub(cast(X, Dtype::f32), Y));
  CHECK(verdict_of(widened_first.when(dtype(X) == Dtype::f16 && dtype(Y) == Dtype::f32)).finding == Finding::proved);
}

TEST_CASE("a mistake that needs two tensors of each of two dtypes is found") {
  constexpr auto regrouped =
      rule<"regrouped">(cat(list(cat(list(X, Y)), cat(list(A, B)))) >> cat(list(X, Y, A, B)))
          .when(dtype(X) == Dtype::i64 && dtype(Y) == Dtype::f16 && dtype(A) == Dtype::f64 && dtype(B) == Dtype::f64);
  CHECK(verdict_of(regrouped, without_tests).finding == Finding::refuted);
}

TEST_CASE("the reals do not hide a rounding from an op that jumps") {
  constexpr auto halved = to_copy(X, "dtype"_a = Dtype::bf16);
  const ProofReport::OfRule compared = verdict_of(
      rule<"compared">(gt_scalar(halved, 1) >> gt_scalar(X, 1)).when(dtype(X) == Dtype::f32).up_to_rounding());
  CHECK(compared.finding != Finding::proved);
  constexpr auto regrouped =
      rule<"regrouped">(aten::floor(mul(mul(X, 0.5), 0.25)) >> aten::floor(mul(X, 0.125))).when(dtype(X) == Dtype::f64);
  CHECK(verdict_of(regrouped.up_to_rounding()).reason == "aten.floor.default is an unknown function");
  constexpr auto reordered =
      rule<"reordered">(aten::floor(mul(mul(X, 0.1), 10.0)) >> aten::floor(mul(mul(X, 10.0), 0.1)));
  CHECK(verdict_of(reordered.when(dtype(X) == Dtype::f64).up_to_rounding(), without_tests).finding != Finding::proved);
  CHECK(verdict_of(rule<"moved">(aten::floor(t(mul(X, 3))) >> t(aten::floor(mul(X, 3)))).up_to_rounding()).finding ==
        Finding::proved);
}

TEST_CASE("an integer that a rule computes with may be large") {
  constexpr auto dropped = rule<"dropped">(add_scalar(X, A) >> aten::clone(X))
                               .when(dtype(X) == Dtype::i64 && (A == 0 || A - 1 > 4'000'000'000));
  CHECK(verdict_of(dropped, without_tests).finding == Finding::refuted);
}

TEST_CASE("a right side that would fail as it runs is not proved") {
  constexpr auto merged =
      rule<"merged">(constant_pad_nd(constant_pad_nd(X, list(0, A)), list(B, 0)) >> constant_pad_nd(X, list(B, A)));
  CHECK(has(verdict_of(merged.when(A >= 0), without_tests).reason, "the right side fails"));
  CHECK(verdict_of(merged.when(A >= 0 && B >= 0)).finding == Finding::proved);
}

inline constexpr struct Doubled : Op<Doubled> {
  static constexpr OpDef def =
      OpDef("npu::doubled(Tensor self) -> Tensor").defined_as([](const Value& x) { return x + x; });
} doubled;
inline constexpr struct Curve : Op<Curve> {
  static constexpr OpDef def = pointwise("npu::curve(Tensor self) -> Tensor");
} curve;

TEST_CASE("an op of one's own means its definition, or else is an unknown function") {
  Backend npu = backend();
  npu.add(curve, [](KernelCall& call) { call.set_result(0, copy_of(call.tensor("self"))); });
  CHECK(proved(rule<"doubled">(add(X, X) >> doubled(X)), npu, brief));
  CHECK(proved(rule<"moved">(curve(permute(X, D)) >> permute(curve(X), D)), npu, brief));
  const ProofReport dropped = proved(rule<"dropped">(curve(X) >> X), npu, brief);
  std::ostringstream text;
  text << dropped;
  CHECK(text.str() == "\nthe rule dropped is only tested: npu.curve.default is an unknown function");

  npu.add(doubled, [](KernelCall& call) { call.set_result(0, copy_of(call.tensor("self"))); });
  CHECK(has(proved(rule<"doubled">(add(X, X) >> doubled(X)), npu, without_tests).rules[0].reason, "a kernel departs"));
}

constexpr void band_dims(const Call& call, DimMap& map) {
  if (call["low"].as_int() >= call["high"].as_int()) map.fail("must be below `high`", "low");
  map.result_like("self");
}
inline constexpr struct Band : Op<Band> {
  static constexpr OpDef def = OpDef("npu::band(Tensor self, int low, int high) -> Tensor").dims(band_dims);
} band;

TEST_CASE("a case that a dim map refuses only for want of numbers is not passed over") {
  const ProofReport::OfRule found = verdict_of(rule<"either">((neg(neg(X)) | band(X, _, _)) >> X));
  CHECK(found.finding == Finding::tested);
  CHECK(found.reason == "the ranks of npu.band.default depend on sizes or attributes");
}

TEST_CASE("a sum of floats has a meaning only up to rounding") {
  constexpr auto fused = rule<"fused">(mm(X, t(W)) >> linear(X, W));
  CHECK(has(verdict_of(fused).reason, "does not say `up_to_rounding`"));
  CHECK(verdict_of(fused.up_to_rounding()).finding == Finding::proved);
}

TEST_CASE("a case that reaches the solver's limit leaves the rule tested") {
  constexpr auto cubes = rule<"cubes">(constant_pad_nd(X, list(A, B)) >> constant_pad_nd(X, list(B, A)))
                             .when(A == B || (A > 0 && B > 0 && rank(X) == 1 && size(X, 0) > 0 &&
                                              A * A * A + B * B * B == size(X, 0) * size(X, 0) * size(X, 0)));
  const ProofReport::OfRule found = verdict_of(cubes);
  CHECK(found.finding == Finding::tested);
  CHECK(found.reason == "the solver has reached its limit");
}

TEST_CASE("graft prove") {
  Driver driver = compiled_driver("my-opt");
  driver.add_pass(pipeline("npu", "", {rule_pass("", "", neg_twice), rule_pass("", "", neg_twice)}));
  driver.add_pass(rule_pass("hasty", "", plus_zero));

  const Outcome good = outcome_of(driver, {"prove", "-p", "npu", "--json"});
  CHECK(good.exit == Exit::done);
  CHECK(good["/rules"] == R"([{"name":"neg_twice","verdict":"proved","scope":"to the bit; ranks to 4","reason":""}])");

  const Outcome bad = outcome_of(driver, {"prove", "-p", "npu,hasty", "--rank", "1"});
  CHECK(bad.exit == Exit::no);
  CHECK(bad.out.starts_with(
      "neg_twice  proved  to the bit; ranks to 1\nplus_zero  refuted\n\nthe rule plus_zero does not hold"));
  CHECK(bad.out.ends_with("\n1 proved, 1 refuted, 0 tested, 0 untested\n"));

  const Outcome alone = outcome_of(driver, {"prove", "--rule", "neg_twice", "--solver", "/no/such/z3"});
  CHECK(alone.exit == Exit::done);
  CHECK(
      alone.out.ends_with("1 tested, 0 untested\nno rule is proved, since `/no/such/z3` cannot be run; install Z3\n"));
  CHECK(outcome_of(driver, {"prove", "-p", "npu", "--solver", "true", "--require-proofs"}).exit == Exit::no);
  CHECK(outcome_of(driver, {"prove", "-p", "hasty", "--solver", "true"}).exit == Exit::no);

  CHECK(has(outcome_of(driver, {"prove", "--rule", "neg_twic"}).err, "neg_twice"));
  CHECK(outcome_of(driver, {"prove", "-p", "dce"}).err == "my-opt: the passes have no rules\n");
}

TEST_CASE("graft prove tells apart the rules of one name") {
  static std::int64_t factor = -1;
  const auto scale = rule<"scale">(neg(X) >> mul(X, option(factor))).when(dtype(X) == Dtype::i64);
  Driver driver = compiled_driver("my-opt");
  driver.add_pass(rule_pass("right", "", rule<"twice">(neg(neg(X)) >> X)));
  driver.add_pass(rule_pass("wrong", "", rule<"twice">(neg(neg(X)) >> neg(X))));
  driver.add_pass(rule_pass("set", "", scale), {Option("by", "the factor", factor)});
  driver.add_pass(rule_pass("unset", "", scale));

  const auto refuted = [&](const char* passes) {
    const Outcome outcome = outcome_of(driver, {"prove", "-p", passes, "--rank", "1", "--json"});
    return std::array{outcome["/rules/0/verdict"] == R"("refuted")", outcome["/rules/1/verdict"] == R"("refuted")"};
  };
  CHECK(refuted("right,wrong") == std::array{false, true});
  CHECK(refuted("set{by=2},unset") == std::array{true, false});
  CHECK(refuted("unset,set{by=2}") == std::array{false, true});
  factor = 2;
  CHECK(refuted("set{by=-1},unset") == std::array{false, true});
}

} // namespace
} // namespace graft::test::proof_tests
