// The adapter and the TOSA example, on real MLIR.
#include "fixture.hpp"

#include <array>
#include <graft/graph/conformance.hpp>
#include <mlir/AsmParser/AsmParser.h>

namespace graft::test::mlir_tests {

using namespace tosa;
using detail::concat;
using Lines = std::vector<std::string>;

namespace {

std::string negations(const std::string& type, const std::string& attributes = "") {
  return function("%x: " + type, type,
                  {concat("%n = tosa.negate %x ", attributes, " : (", type, ") -> ", type),
                   concat("%r = tosa.negate %n : (", type, ") -> ", type)});
}

std::string bounds(int low, int high, const std::string& type = "f32") {
  return concat("{min_int = ", low, ", max_int = ", high, ", min_fp = ", low, ".0 : ", type, ", max_fp = ", high,
                ".0 : ", type, "} : (<4>) -> <4>");
}

std::string clamps(const std::string& first, const std::string& second) {
  return function("%x: <4>", "<4>", {"%c = tosa.clamp %x " + first, "%r = tosa.clamp %c " + second});
}

/// `%s` and `%t` are the transposes of `%x` and `%y`.
std::string after_transposes(const Lines& more) {
  Lines lines{"%p = [[1, 0]] : !p2", "%s = tosa.transpose %x, %p : (<2x3>, !p2) -> <3x2>",
              "%t = tosa.transpose %y, %p : (<2x3>, !p2) -> <3x2>"};
  lines.insert(lines.end(), more.begin(), more.end());
  return function("%x: <2x3>, %y: <2x3>", "<3x2>", lines);
}
constexpr const char* sum_of_transposes = "%r = tosa.add %s, %t : (<3x2>, <3x2>) -> <3x2>";

std::string linear_layer(const std::string& rows, const std::string& summands, const std::string& perms = "1, 0") {
  const std::string size = rows == "?" ? "-1" : rows;
  const std::string in = concat('<', rows, "x4>");
  const std::string batch = concat("<1x", rows, "x4>");
  const std::string types = summands == "%m, %c" ? in + ", <1x4>" : "<1x4>, " + in;
  return function(concat("%x: ", in, ", %w: <4x4>, %b: <4>"), in,
                  {concat("%p = [[", perms, "]] : !p2"), "%t = tosa.transpose %w, %p : (<4x4>, !p2) -> <4x4>",
                   concat("%u = tosa.reshape %x shape[1, ", size, ", 4] : (", in, ") -> ", batch),
                   "%v = tosa.reshape %t shape[1, 4, 4] : (<4x4>) -> <1x4x4>",
                   concat("%z = tosa.matmul %u, %v : (", batch, ", <1x4x4>) -> ", batch),
                   concat("%m = tosa.reshape %z shape[", size, ", 4] : (", batch, ") -> ", in),
                   "%c = tosa.reshape %b shape[1, 4] : (<4>) -> <1x4>",
                   concat("%r = tosa.add ", summands, " : (", types, ") -> ", in)});
}

std::unique_ptr<mlir::Pass> pass_of(const RuleList& set, const Result<MlirBinding>& bound = binding()) {
  return mlir_pass("test", "", bound, set);
}

/// Declared without a thought for dynamic sizes.
constexpr struct Maximum : Op<Maximum> {
  static constexpr OpDef def = pointwise("tosa::maximum(Tensor input1, Tensor input2) -> Tensor");
} maximum;
constexpr struct Missing : Op<Missing> {
  static constexpr OpDef def = pointwise("tosa::missing(Tensor input1) -> Tensor");
} missing;
constexpr struct Overwrite : Op<Overwrite> {
  static constexpr OpDef def = in_place(missing, "tosa::overwrite");
} overwrite;

} // namespace

TEST_CASE_FIXTURE(MlirFixture, "transposes merge, and the constants that die go") {
  for (const std::string a : {"2", "?"}) {
    const std::string in = concat('<', a, "x3x4>");
    const std::string middle = concat("<3x", a, "x4>");
    const std::string out = concat("<3x4x", a, '>');
    check_becomes(
        function("%x: " + in, out,
                 {"%p = [[1, 0, 2]] : tensor<3xi64>", "%q = [[0, 2, 1]] : !p3",
                  concat("%t = tosa.transpose %x, %p : (", in, ", tensor<3xi64>) -> ", middle),
                  concat("%r = tosa.transpose %t, %q : (", middle, ", !p3) -> ", out)}),
        function("%x: " + in, out,
                 {"%p = [[1, 2, 0]] : !p3", concat("%r = tosa.transpose %x, %p : (", in, ", !p3) -> ", out)}));
  }
}

TEST_CASE_FIXTURE(MlirFixture, "ops that undo each other go, although an argument is then returned") {
  check_becomes(function("%x: <?x?>", "<?x?>",
                         {"%p = [[1, 0]] : !p2", "%t = tosa.transpose %x, %p : (<?x?>, !p2) -> <?x?>",
                          "%r = tosa.transpose %t, %p : (<?x?>, !p2) -> <?x?>"}),
                function("%r: <?x?>", "<?x?>", {}));
  check_becomes(function("%x: <?x6>", "<?x6>",
                         {"%t = tosa.reshape %x shape[-1, 2] : (<?x6>) -> <?x2>",
                          "%r = tosa.reshape %t shape[-1, 6] : (<?x2>) -> <?x6>"}),
                function("%r: <?x6>", "<?x6>", {}));
  check_becomes(negations("tensor<4xi32>"), function("%r: tensor<4xi32>", "tensor<4xi32>", {}));
}

TEST_CASE_FIXTURE(MlirFixture, "a transpose that moves only ones is a reshape, and reshapes merge") {
  check_becomes(function("%x: <?x1x3>", "<?>",
                         {"%p = [[1, 0, 2]] : !p3", "%t = tosa.transpose %x, %p : (<?x1x3>, !p3) -> <1x?x3>",
                          "%r = tosa.reshape %t shape[-1] : (<1x?x3>) -> <?>"}),
                function("%x: <?x1x3>", "<?>", {"%r = tosa.reshape %x shape[-1] : (<?x1x3>) -> <?>"}));
  check_stays(function("%x: <?x1x?>", "<1x?x?>",
                       {"%p = [[1, 0, 2]] : !p3", "%r = tosa.transpose %x, %p : (<?x1x?>, !p3) -> <1x?x?>"}));
}

TEST_CASE_FIXTURE(MlirFixture, "transposes sink below a pointwise op, which keeps its attributes") {
  for (const std::string op : {"add %s, %t", "sub %s, %t", "mul %s, %t {shift = 0 : i8}"}) {
    check_becomes(after_transposes({concat("%r = tosa.", op, " : (<3x2>, <3x2>) -> <3x2>")}),
                  function("%s: <2x3>, %t: <2x3>", "<3x2>",
                           {concat("%u = tosa.", op, " : (<2x3>, <2x3>) -> <2x3>"), "%p = [[1, 0]] : !p2",
                            "%r = tosa.transpose %u, %p : (<2x3>, !p2) -> <3x2>"}));
  }
}

TEST_CASE_FIXTURE(MlirFixture, "concats along one axis merge") {
  const std::string inner = "%c = tosa.concat %x, %y {axis = 0 : i32} : (<1x2>, <1x2>) -> <2x2>";
  const std::string arguments = "%x: <1x2>, %y: <1x2>, %z: <2x2>";
  check_becomes(function(arguments, "<5x2>",
                         {inner, "%r = tosa.concat %z, %c, %x {axis = 0 : i32} : (<2x2>, <2x2>, <1x2>) -> <5x2>"}),
                function(arguments, "<5x2>",
                         {"%r = tosa.concat %z, %x, %y, %x {axis = 0 : i32} : (<2x2>, <1x2>, <1x2>, <1x2>) -> <5x2>"}));
  check_stays(
      function(arguments, "<2x4>", {inner, "%r = tosa.concat %z, %c {axis = 1 : i32} : (<2x2>, <2x2>) -> <2x4>"}));
}

TEST_CASE_FIXTURE(MlirFixture, "clamps merge, whether their ranges meet or not") {
  check_becomes(clamps(bounds(0, 9), bounds(-3, 6)),
                function("%x: <4>", "<4>", {"%r = tosa.clamp %x " + bounds(0, 6)}));
  check_becomes(clamps(bounds(0, 1), bounds(3, 6)), function("%x: <4>", "<4>", {"%r = tosa.clamp %x " + bounds(3, 3)}));
}

TEST_CASE_FIXTURE(MlirFixture, "a commutative op matches in both orders") {
  for (const std::string type : {"<4>", "<?>"}) {
    const std::string arguments = concat("%x: ", type, ", %y: ", type);
    const std::string negated = concat("%n = tosa.negate %y : (", type, ") -> ", type);
    const std::string types = concat(" : (", type, ", ", type, ") -> ", type);
    for (const char* sum : {"%r = tosa.add %x, %n", "%r = tosa.add %n, %x"}) {
      check_becomes(function(arguments, type, {negated, sum + types}),
                    function(arguments, type, {"%r = tosa.sub %x, %y" + types}));
    }
  }
}

TEST_CASE_FIXTURE(MlirFixture, "a linear layer is fused") {
  for (const std::string rows : {"2", "?"}) {
    const std::string in = concat('<', rows, "x4>");
    for (const char* summands : {"%m, %c", "%c, %m"}) {
      check_becomes(linear_layer(rows, summands),
                    function(concat("%x: ", in, ", %w: <4x4>, %b: <4>"), in,
                             {concat("%r = tosa.fully_connected %x, %w, %b : (", in, ", <4x4>, <4>) -> ", in)}));
    }
  }
  module = parse(linear_layer("2", "%m, %c", "0, 1"));
  REQUIRE(run(tidy_pass()));
  CHECK(body().getOps<mlir::tosa::FullyConnectedOp>().empty());
}

TEST_CASE_FIXTURE(MlirFixture, "new ops and their constants have the fused locations of the match") {
  module = parse(after_transposes({sum_of_transposes}));
  REQUIRE(run(tidy_pass()));
  REQUIRE(body().getOperations().size() == 4);
  for (mlir::Operation& op : body().without_terminator())
    CHECK(text_of(op.getLoc()) == R"(loc(fused<"sink_transposes">["in.mlir":5:6, "in.mlir":3:6, "in.mlir":4:6]))");
}

TEST_CASE_FIXTURE(MlirFixture, "any other use of a value counts") {
  check_stays(after_transposes({sum_of_transposes, R"("my.use"(%s) : (<3x2>) -> ())"}));
  check_stays(after_transposes({sum_of_transposes, R"("my.loop"() ({ "my.use"(%s) : (<3x2>) -> () }) : () -> ())"}));
  check_stays(after_transposes({"%u = tosa.add %s, %t : (<3x2>, <3x2>) -> <3x2>", R"("my.jump"()[^next] : () -> ())",
                                "^next:", "%r = tosa.sub %u, %s : (<3x2>, <3x2>) -> <3x2>"}));
}

TEST_CASE_FIXTURE(MlirFixture, "nested blocks are rewritten, and their uses of outer values updated") {
  check_becomes(
      function("%r: <4>", "<4>",
               {R"(%u = "my.source"(%r) : (<4>) -> <4>)", "%a = tosa.negate %u : (<4>) -> <4>",
                "%b = tosa.negate %a : (<4>) -> <4>", R"("my.loop"() ({)", "%c = tosa.negate %b : (<4>) -> <4>",
                "%d = tosa.negate %c : (<4>) -> <4>", R"("my.yield"(%d) : (<4>) -> () }) : () -> ())"}),
      function(
          "%r: <4>", "<4>",
          {R"(%u = "my.source"(%r) : (<4>) -> <4>)", R"("my.loop"() ({ "my.yield"(%u) : (<4>) -> () }) : () -> ())"}));
}

TEST_CASE_FIXTURE(MlirFixture, "a cycle in a graph region is left alone") {
  check_stays(function("%r: <4>", "<4>",
                       {R"("my.graph"() ({)", "%a = tosa.negate %b : (<4>) -> <4>",
                        "%b = tosa.negate %a : (<4>) -> <4>", "}) : () -> ()"}));
}

TEST_CASE_FIXTURE(MlirFixture, "what the binding cannot hold is left alone") {
  check_stays(negations("<4>", "{my.note = 1}"));
  check_stays(negations("<4>", "{quantization_info = #tosa.unary_quant<input_zp = 1, output_zp = 2>}"));
  for (const char* type : {"tensor<*xf32>", R"(tensor<4xf32, "sparse">)", "tensor<4xi48>", "tensor<4xi8>",
                           "tensor<4x!quant.uniform<i8:f32, 0.5>>"})
    check_stays(negations(type));
  check_stays(clamps(bounds(0, 9, "f64"), bounds(0, 6)));
  check_stays(function(
      "%x: <2x2>, %p: !p2", "<2x2>",
      {"%t = tosa.transpose %x, %p : (<2x2>, !p2) -> <2x2>", "%r = tosa.transpose %t, %p : (<2x2>, !p2) -> <2x2>"}));
}

TEST_CASE_FIXTURE(MlirFixture, "a value keeps its type, where that is vaguer or sharper than inference") {
  check_stays(function("%x: <4>", "<?>", {"%n = tosa.negate %x : (<4>) -> <4>", "%r = tosa.negate %n : (<4>) -> <?>"}));
  check_stays(function("%x: <?>", "<4>", {"%r = tosa.reshape %x shape[4] : (<?>) -> <4>"}));
}

TEST_CASE_FIXTURE(MlirFixture, "dynamic sizes are equal only where that is proven") {
  const Result<MlirBinding> bound = MlirBinding::make({maximum});
  constexpr auto first = rule<"first">(maximum(x, _) >> x);
  check_becomes(function("%x: <?>", "<?>", {"%r = tosa.maximum %x, %x : (<?>, <?>) -> <?>"}),
                function("%r: <?>", "<?>", {}), pass_of(first, bound));
  check_stays(function("%x: <?>, %y: <?>", "<?>", {"%r = tosa.maximum %x, %y : (<?>, <?>) -> <?>"}),
              pass_of(first, bound));
}

TEST_CASE_FIXTURE(MlirFixture, "nor is a size that a new node assumes taken on trust") {
  module = parse(function("%x: <?>, %y: <?>", "<?>", {"%r = tosa.maximum %x, %y : (<?>, <?>) -> <?>"}));
  MlirBlock graph(*MlirBinding::make({maximum}), body());
  const auto node = graph.first();
  const std::array operands{graph.operand(node, 0), graph.operand(node, 1)};
  const Type* assumed = &graph.type(operands[0]);
  const auto copy = graph.insert(node, graph.form(node), operands, {&assumed, 1}, graph.derive("copy", {&node, 1}));
  CHECK_FALSE(interchangeable(graph.type(graph.result(copy, 0)), *assumed));
}

TEST_CASE_FIXTURE(MlirFixture, "an attribute is read only if it can be written back") {
  detail::Arena arena;
  const auto read = [&](const char* text, Dtype dtype = Dtype::i64) {
    return detail::mlir_ir::read_attribute(mlir::parseAttribute(text, &context), {dtype}, arena);
  };
  CHECK(read("-3 : i8", Dtype::i8) == Arg(-3));
  CHECK(read("true", Dtype::boolean) == Arg(true));
  CHECK(read("0.5 : bf16", Dtype::bf16) == Arg(0.5));
  CHECK(read(R"("NEAREST")") == Arg("NEAREST"));
  CHECK(read("ui16") == Arg(Dtype::u16));
  CHECK(read("array<i32: 1, -2>", Dtype::i32) == Arg::list(std::array{Arg(1), Arg(-2)}));
  CHECK(read("array<f32: 0.25>", Dtype::f32) == Arg::list(std::array{Arg(0.25)}));
  CHECK(read("array<i1: true, false>", Dtype::boolean) == Arg::list(std::array{Arg(true), Arg(false)}));
  for (const char* text : {"3 : i32", "3 : ui64", "3 : i128", "3 : index", "3.0", "array<i32: 1>", "[1]", "i48", "unit",
                           R"("typed" : i32)"})
    CHECK_MESSAGE(!read(text), std::string(text));
}

TEST_CASE_FIXTURE(MlirFixture, "explanations show MLIR's locations") {
  module = parse(function("%x: <4>", "<4>", {"%n = tosa.abs %x : (<4>) -> <4>", "%r = tosa.negate %n : (<4>) -> <4>"}));
  const std::string reason =
      ": 1 op matches\n  negate: wanted negate, found tosa.abs, as `input1` of tosa.negate.default";
  {
    MlirBlock graph(*binding(), body());
    CHECK(to_string(explain(graph, tidy, "drop_negations")->at(0)) ==
          "tosa.negate.default (at in.mlir:3:6)" + reason + '\n');
  }
  REQUIRE(run(tidy_pass(), "explain=drop_negations"));
  CHECK(said == R"(remark at loc("in.mlir":3:6): drop_negations does not apply to tosa.negate.default)" + reason);
}

TEST_CASE_FIXTURE(MlirFixture, "the pass fails with a diagnostic") {
  module = parse(function("%x: <4>", "<4>", {"%r = tosa.mul %x, %x {shift = 0 : i8} : (<4>, <4>) -> <4>"}));
  const auto complaint = [&](std::unique_ptr<mlir::Pass> pass, const std::string& options = "") {
    CHECK_FALSE(run(std::move(pass), options));
    return std::exchange(said, "");
  };
  CHECK(complaint(pass_of(rule<"swap">(mul(x, y) >> mul(y, x)).when(rank(x) == 1))) ==
        "error: test: the rules do not come to an end: swap");
  CHECK(complaint(pass_of({}, MlirBinding::make({missing}))) ==
        "error: test: cannot bind tosa.missing: no loaded dialect has it");
  CHECK(complaint(pass_of({}, MlirBinding::make({add, add}))) ==
        "error: test: cannot bind tosa.add: it is listed twice");
  CHECK(complaint(pass_of(rule<"unbound">(mul(x, x) >> missing(x)))) ==
        "error: test: the rule unbound builds tosa::missing, which is not in the context");
  CHECK(complaint(tidy_pass(), "explain=nothing") == "error: tosa-tidy: no rule is named nothing");
  CHECK(complaint(pass_of(rule<"far">(mul(x, y) >> mul(x, y, 300)))) ==
        "error: test: cannot build tosa.mul: `shift` does not fit its type in MLIR");
}

TEST_CASE("a binding that cannot work says why") {
  const auto why = [](const MlirOp& op) { return MlirBinding::make({op}).error().message; };
  CHECK(why(MlirOp(mul).attribute("shfit", Dtype::i8)) == "cannot bind tosa.mul: it has no parameter `shfit`");
  CHECK(why(MlirOp(mul).constant("shift", Dtype::f32)) == "cannot bind tosa.mul: `shift` cannot be held as f32");
  CHECK(why(overwrite) == "cannot bind tosa.overwrite: `input1` is written, but MLIR's tensors are values");
}

TEST_CASE_FIXTURE(MlirFixture, "functions are rewritten in parallel") {
  REQUIRE(context.isMultithreadingEnabled());
  std::string before;
  std::string after;
  for (int i = 0; i < 64; ++i) {
    before += function("%x: <4>", "<4>", {"%c = tosa.clamp %x " + bounds(0, i), "%r = tosa.clamp %c " + bounds(-1, 99)},
                       concat('f', i));
    after += function("%x: <4>", "<4>", {"%r = tosa.clamp %x " + bounds(0, i)}, concat('f', i));
  }
  check_becomes(before, after);
}

TEST_CASE_FIXTURE(MlirFixture, "the adapter conforms") {
  const std::string others = after_transposes(
      {"%a = tosa.mul %s, %s {shift = 0 : i8} : (<3x2>, <3x2>) -> <3x2>", "%b = tosa.abs %a : (<3x2>) -> <3x2>",
       "%c = tosa.concat %b, %t, %b {axis = 1 : i32} : (<3x2>, <3x2>, <3x2>) -> <3x6>",
       R"("my.loop"(%p) ({ "my.use"(%c) : (<3x6>) -> () }) : (!p2) -> ())",
       "%r = tosa.sub %a, %t : (<3x2>, <3x2>) -> <3x2>"});
  for (const std::string& sample : {others, linear_layer("?", "%m, %c"), clamps(bounds(0, 9), bounds(-3, 6))}) {
    module = parse(sample);
    MlirBlock graph(*binding(), body());
    for (const Error& fault : check_conformance(graph)) FAIL_CHECK(fault.message);
    CHECK(graph.status().error().message.empty());
    CHECK(mlir::succeeded(mlir::verify(*module)));
  }
}

} // namespace graft::test::mlir_tests
