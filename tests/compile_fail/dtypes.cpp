// Each mistake in the dtypes of a rule or in the coverage of a target, beside the rule without it.
#include <graft/op/families.hpp>
#include <graft/passes/targets/coverage.hpp>

using namespace graft;

inline constexpr struct Flip : Op<Flip> {
  static constexpr OpDef def = pointwise("my::flip(Tensor self) -> Tensor").accepts(any_of("self", dtypes::integers));
} flip;
inline constexpr struct Wave : Op<Wave> {
  static constexpr OpDef def = pointwise("my::wave(Tensor self) -> Tensor")
                                   .accepts(any_of("self", dtypes::reals))
                                   .yields(same_as("self").to_float());
} wave;
inline constexpr struct Smooth : Op<Smooth> {
  static constexpr OpDef def = pointwise("my::smooth(Tensor self) -> Tensor").accepts(any_of("self", dtypes::floats));
} smooth;
inline constexpr struct Plus : Op<Plus> {
  static constexpr OpDef def = pointwise("my::plus(Tensor self, Tensor other, Scalar alpha=1) -> Tensor")
                                   .accepts(castable("alpha"))
                                   .yields(promote("self other"));
} plus;
inline constexpr struct Fill : Op<Fill> {
  static constexpr OpDef def = OpDef("my::fill(int[] size, Scalar value) -> Tensor").yields(promote("value"));
} fill;
inline constexpr struct Join : Op<Join> {
  static constexpr OpDef def =
      OpDef("my::join(Tensor[] parts, Tensor? last=None) -> Tensor").accepts(alike("parts last"));
} join;
inline constexpr struct Top : Op<Top> {
  static constexpr OpDef def = OpDef("my::top(Tensor self) -> (Tensor, Tensor)").yields(same_as("self"), Dtype::i64);
} top;
inline constexpr struct Cast : Op<Cast> {
  static constexpr OpDef def = pointwise("my::cast(Tensor self, ScalarType dtype) -> Tensor").yields(same_as("dtype"));
} cast;

constexpr auto x = capture<"x">;
constexpr auto y = capture<"y">;
constexpr auto a = capture<"a">;

// Each of these suits some dtypes.
[[maybe_unused]] constexpr auto of_integers = rule<"of_integers">(wave(flip(x)) >> wave(x));
[[maybe_unused]] constexpr auto of_floats = rule<"of_floats">(wave(x) >> smooth(x));
[[maybe_unused]] constexpr auto promoted = rule<"promoted">(smooth(plus(flip(x), y)) >> y);
[[maybe_unused]] constexpr auto one_branch = rule<"one_branch">(flip(wave(x) | plus(x, x)) >> x);
[[maybe_unused]] constexpr auto skipped = rule<"skipped">(flip(maybe(wave(x))) >> x);
[[maybe_unused]] constexpr auto listed = rule<"listed">(join(list(flip(x), y), y) >> x);
[[maybe_unused]] constexpr auto absent = rule<"absent">(join(list(wave(x)), y) >> join(list(wave(x), wave(x)), y));
[[maybe_unused]] constexpr auto indices = rule<"indices">(top(x) >> results(x, cast(x, Dtype::i64)));
[[maybe_unused]] constexpr auto guarded =
    rule<"guarded">(flip(x) >> x).when(has_dtype(x, dtype_set<Dtype::f32, Dtype::i8>));
[[maybe_unused]] constexpr auto literal_cast =
    rule<"literal_cast">(cast(x, Dtype::f16) >> smooth(x)).when(dtype(x) == Dtype::f16);

[[maybe_unused]] constexpr auto filled = rule<"filled">(smooth(capture<"x">) >> fill(list(2), 1.0));
#ifdef FILLED_WITH_AN_INTEGER // error: right_side_gives_another_dtype "whole" "my::fill"
constexpr auto whole = rule<"whole">(smooth(capture<"x">) >> fill(list(2), 1));
#endif

#ifdef LEFT // error: left_side_matches_no_dtype "bad" "my::flip" "self"
constexpr auto bad = rule<"bad">(flip(wave(x)) >> x);
#endif
#ifdef LEFT_BY_A_REPEATED_CAPTURE // error: left_side_matches_no_dtype "bad" "self"
constexpr auto bad = rule<"bad">(plus(flip(x), smooth(x)) >> x);
#endif
#ifdef LEFT_IN_A_LIST // error: left_side_matches_no_dtype "bad" "my::join" "parts"
constexpr auto bad = rule<"bad">(join(list(flip(x), wave(y))) >> x);
#endif
#ifdef LEFT_BY_ITS_GUARD // error: left_side_matches_no_dtype "bad" "my::flip" "self"
constexpr auto bad = rule<"bad">(flip(x) >> x).when(has_dtype(x, dtype_set<Dtype::f32>));
#endif
[[maybe_unused]] constexpr auto by_a_set = rule<"by_a_set">(flip(x) >> x).when(has_dtype(x, dtypes::reals));
#ifdef LEFT_BY_A_SET // error: left_side_matches_no_dtype "bad" "my::flip" "self"
constexpr auto bad = rule<"bad">(flip(x) >> x).when(has_dtype(x, dtypes::floats));
#endif
#ifdef RIGHT_ILLEGAL // error: right_side_takes_no_dtype_of_the_left "bad" "my::flip" "self"
constexpr auto bad = rule<"bad">(smooth(x) >> flip(x));
#endif
#ifdef RIGHT_CANNOT_CAST // error: right_side_takes_no_dtype_of_the_left "bad" "my::plus" "alpha"
constexpr auto bad = rule<"bad">(flip(x) >> plus(x, x, 0.5));
#endif
#ifdef RIGHT_OTHER_DTYPE // error: right_side_gives_another_dtype "bad" "my::wave" "result"
constexpr auto bad = rule<"bad">(flip(x) >> wave(x));
#endif
#ifdef RIGHT_OTHER_SECOND_RESULT // error: right_side_gives_another_dtype "bad" "my::smooth" "result"
constexpr auto bad = rule<"bad">(top(x) >> results(x, smooth(x)));
#endif
#ifdef RIGHT_OTHER_LITERAL // error: right_side_gives_another_dtype "bad" "my::cast" "result"
constexpr auto bad = rule<"bad">(cast(x, Dtype::f16) >> cast(x, Dtype::f32));
#endif

inline constexpr struct Chip : Target<Chip> {
  static constexpr auto def = target("chip", legal(smooth, cast));
} chip;

constexpr auto source = ops(smooth, wave, plus, flip);
constexpr auto lower_wave = rule<"lower_wave">(wave(x) >> smooth(cast(x, Dtype::f32)));
constexpr auto lower_plus = rule<"lower_plus">(plus(x, y, a) >> wave(x));
constexpr auto lower_flip = rule<"lower_flip">(flip(x) >> plus(x, x));
static_assert(covers<source>(rules(lower_flip, lower_plus, lower_wave), chip));
static_assert(!is_covered<source>(rules(lower_flip, lower_plus), chip));
static_assert(!is_covered<plus>(rule<"only_alpha_1">(plus(x, y) >> smooth(x)), chip));
static_assert(!is_covered<wave>(lower_wave.when(rank(x) == 2), chip));

#ifdef NOT_COVERED // error: ops_not_covered "chip" "my::plus, my::flip"
static_assert(covers<source>(rules(lower_flip, lower_wave), chip));
#endif
