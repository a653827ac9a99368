#include <doctest/doctest.h>
#include <graft/op/dtype_rule.hpp>
#include <graft/types/strides.hpp>
#include <limits>
#include <ostream>
#include <random>
#include <vector>

namespace graft::test::types_tests {

static_assert(floor_div(-7, 2) == -4 && floor_mod(-7, 2) == 1 && ceil_div(7, 2) == 4);
static_assert(dense_strides(Shape{2, 3, 4, 5}, MemoryFormat::channels_last) == Shape{60, 1, 15, 3});
static_assert(promote_types(Dtype::f16, Dtype::bf16) == Dtype::f32 &&
              promote_types(Dtype::u8, Dtype::i8) == Dtype::i16);
static_assert(promote_types(Dtype::i64, Dtype::f16) == Dtype::f16 &&
              promote_types(Dtype::f64, Dtype::c64) == Dtype::c128);
static_assert(!promote_types(Dtype::u16, Dtype::i32) && !promote_types(Dtype::f8_e5m2, Dtype::f32));
static_assert(DtypeSet(dtype_set<Dtype::i32, Dtype::i64>) == dtypes::indices && !dtypes::floats.contains(Dtype::i8));
static_assert(Arg(1) != Arg(1.0) && Arg(0.0) != Arg(-0.0) && Arg(true) != Arg(1));
static_assert(!OpDef("a::b(Tensr x) -> Tensor").schema().malformed.empty() &&
              !OpDef("a::b(Tensor x)").schema().malformed.empty());
static_assert(OpDef("a::b(Tensor(a!) x, *, Dim[2]? d=[0, 1]) -> ()").schema().parameters[1].default_text == "[0, 1]");

TEST_CASE("sizes have one canonical form") {
  Symbols symbols;
  const Size s = symbols.symbol("s", {.low = 2}, 6);
  const Size t = symbols.symbol("t", {.low = 2}, 6);
  CHECK((s + 1) * (t - 1) == s * t + t - s - 1);
  CHECK(floor_div(s + 2 - 1, 2) == ceil_div(s, 2));
  CHECK(floor_div(s * 4 + 6, 2) == s * 2 + 3);
  CHECK(floor_div(floor_div(s, 2), 3) == floor_div(s, 6));
  CHECK(exact_quotient(s * t * 8 - s * 8, t - 1) == s * 8);
  CHECK(!exact_quotient(s * t + 1, t));
  CHECK(min(s, t) == min(t, s));
  CHECK(max(s, 1) == s);
  CHECK(to_string(s * t * 2 - 3) == "2*s*t - 3");
  CHECK(to_string(s - ceil_div(s, 2)) == "s - (s + 1)//2");
}

TEST_CASE("a comparison of sizes is yes, no or unknown, and a hint proves nothing") {
  Symbols symbols;
  const Size s = symbols.symbol("s", {.low = 2}, 6);
  const Size t = symbols.symbol("t", {.low = 2, .high = 9}, 6);
  CHECK(hint(s) == hint(t));
  CHECK(equal(s, t) == Truth::unknown);
  CHECK(equal(s, 6) == Truth::unknown);
  CHECK(equal(s, s + 1) == Truth::no);
  CHECK(equal(t, 10) == Truth::no);
  CHECK(at_most(ceil_div(s, 2), s) == Truth::yes);
  CHECK(at_most(s + 1, std::numeric_limits<std::int64_t>::max()) == Truth::yes);
  CHECK(equal(symbols.fresh(), symbols.fresh()) == Truth::unknown);
  CHECK(!hint(symbols.fresh() + s));
}

TEST_CASE("symbolic arithmetic and its proofs agree with plain integers") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const auto pick = [&](std::size_t count) { return static_cast<std::int64_t>(random() % count); };
    Symbols symbols;
    struct Pair {
      Size size;
      std::int64_t value;
    };
    std::vector<Pair> known{{pick(9) - 4, 0}};
    known[0].value = *known[0].size.constant();
    for (const char* name : {"s", "t"}) {
      const std::int64_t value = 1 + pick(12);
      known.push_back({symbols.symbol(name, {.low = 1, .high = 12}, value), value});
    }
    for (int step = 0; step < 8; ++step) {
      const Pair a = known[random() % known.size()];
      const std::int64_t constant = 1 + pick(5);
      const Pair b = pick(2) == 0 ? known[random() % known.size()] : Pair{constant, constant};
      const std::int64_t op = pick(6);
      if (op == 3 && b.value == 0) continue;
      const auto apply = [&](Size x, Size y) {
        return std::array{x + y, x - y, x * y, floor_div(x, y), min(x, y), max(x, y)}[static_cast<std::size_t>(op)];
      };
      const Pair c{apply(a.size, b.size), *apply(a.value, b.value).constant()};
      CAPTURE(seed);
      REQUIRE(hint(c.size) == c.value);
      for (const Pair& other : known) {
        REQUIRE(at_most(c.size, other.size) != (c.value <= other.value ? Truth::no : Truth::yes));
      }
      known.push_back(c);
    }
  }
}

TEST_CASE("a shape that the compiler has made can be read, copied and grown at run time") {
  static constexpr Shape constant{2, 3};
  static constinit Shape variable;
  variable = constant;
  CHECK(variable == Shape{2, 3});
  variable.resize(7, 1);
  CHECK(variable == Shape{2, 3, 1, 1, 1, 1, 1});
}

TEST_CASE("a view needs strides that allow it") {
  const Shape shape{2, 3, 4};
  const auto typed = [&](const Shape& strides) {
    return Type{.shape = shape, .strides = strides, .has_strides = true};
  };
  const Shape padded{24, 8, 1};
  CHECK(view_strides(typed(padded), Shape{6, 2, 2}) == Shape{8, 2, 1});
  CHECK(!view_strides(typed(padded), Shape{2, 12}));
  CHECK(!view_strides({.shape = shape}, Shape{24}));
  CHECK(!is_contiguous(Type{.shape = shape}));
}

} // namespace graft::test::types_tests
