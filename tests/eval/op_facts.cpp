// What a declaration says of an op reaches each job, for a user's op as for PyTorch's.
#include <graft/aten/core.hpp>
#include <graft/chunk/auto_chunk.hpp>
#include <graft/io/new_model.hpp>
#include <graft/numerics/compare.hpp>
#include <graft/passes/decompose.hpp>
#include <graft/passes/fusion.hpp>
#include <graft/rewrite/rewrite.hpp>
#include <support/running.hpp>

namespace graft::test::op_fact_tests {
namespace {

inline constexpr struct AsRow : Op<AsRow> {
  static constexpr OpDef def =
      OpDef("my::as_row(Tensor self) -> Tensor").may_alias("self").reshapes().defined_as([](Value x) {
        return aten::reshape(x, list(1, -1));
      });
} as_row;

inline constexpr struct Project : Op<Project> {
  static constexpr OpDef def =
      OpDef("my::project(Tensor a, Tensor b) -> Tensor").spelling_of("aten::mm").defined_as([](Value a, Value b) {
        return aten::mm(a, b);
      });
} project;

inline constexpr struct Encode : Op<Encode> {
  static constexpr OpDef def =
      OpDef("my::encode(Tensor x, float step) -> Tensor").quantizes("my::decode").defined_as([](Value x, Value step) {
        return aten::to_copy(aten::round(aten::div(x, step)), "dtype"_a = Dtype::i8);
      });
} encode;
inline constexpr struct Decode : Op<Decode> {
  static constexpr OpDef def =
      OpDef("my::decode(Tensor x, float step) -> Tensor").dequantizes().defined_as([](Value x, Value step) {
        return aten::mul(aten::to_copy(x, "dtype"_a = Dtype::f32), step);
      });
} decode;
inline constexpr struct EncodeForGood : Op<EncodeForGood> {
  static constexpr OpDef def =
      synonym(Encode::def, "my::for_good(Tensor x, float step) -> Tensor").quantizes("my::lost");
} encode_for_good;

inline constexpr struct PlusGram : Op<PlusGram> {
  static constexpr OpDef def = contraction<"+,ni,nj->ij">("my::plus_gram(Tensor? sum, Tensor a, Tensor b) -> Tensor")
                                   .yields(same_as("a"))
                                   .accumulates()
                                   .defined_as([](Value sum, Value a, Value b) {
                                     const Value product = aten::mm(aten::t(a), b);
                                     return sum.is_none() ? product : aten::add(sum, product);
                                   });
} plus_gram;

constexpr void rows_whole(const Call& call, DimMap& map) {
  const Axes axes{map.kept(call[0].size(0)), map.whole(call[0].size(1))};
  map.operand(0, axes);
  map.result(axes);
}

inline constexpr struct Shares : Op<Shares> {
  static constexpr OpDef def = dense_op("my::shares(Tensor x) -> Tensor", rows_whole).defined_as([](Value x) {
    return aten::softmax_kernel(x, 1, false);
  });
} shares;
inline constexpr struct RobustShares : Op<RobustShares> {
  static constexpr OpDef def = synonym(Shares::def, "my::robust_shares(Tensor x) -> Tensor").takes_empty_pieces();
} robust_shares;

inline constexpr struct CoreShares : Op<CoreShares> {
  static constexpr OpDef def = synonym(Shares::def, "my::core_shares(Tensor x) -> Tensor").core();
} core_shares;

inline constexpr struct Filled : Op<Filled> {
  static constexpr OpDef def = pointwise("my::filled(Tensor like, Scalar with) -> Tensor")
                                   .fills_with("with")
                                   .defined_as([](Value like, Value with) { return aten::full_like(like, with); });
} filled;
inline constexpr struct Misnamed : Op<Misnamed> {
  static constexpr OpDef def = pointwise("my::misnamed(Tensor like, Scalar with) -> Tensor").fills_with("value");
} misnamed;

inline constexpr struct Line : Op<Line> {
  static constexpr OpDef def =
      synonym(aten::Select::def, "my::line(Tensor(a) self, Dim dim, SymInt index) -> Tensor(a)")
          .scattered_by("aten::select_scatter");
} line;

inline constexpr struct Cosecant : Like<Cosecant, aten::Sin, "my::csc"> {
} cosecant;
inline constexpr struct Tanh2 : Like<Tanh2, Shares, "my::tanh2.Rows(Tensor rows) -> Tensor"> {
} tanh2;
inline constexpr struct Total : Synonym<Total, aten::Sum, "my::total"> {
} total;
inline constexpr struct LineCopy : CopyOf<LineCopy, Line> {
} line_copy;

const Context& context() {
  return context_with(as_row, project, encode, decode, encode_for_good, plus_gram, shares, robust_shares, core_shares,
                      filled, line, cosecant, tanh2, total, line_copy);
}

struct Built : Fixture {
  Built() : Fixture(context()) {}

  /// A product that is much larger than its operands.
  Value wide(Size rows = 61) {
    const Value x = tensor({rows, 2});
    return aten::mm(x, tensor({2, 96}));
  }
  std::size_t count(Operator auto op) const {
    REQUIRE_MESSAGE(build.status(), build.status().error().message);
    return count_of(graph, op);
  }
};

Floats first_output(const Graph& graph) {
  std::vector<Datum> inputs;
  for (const ValueId input : graph.inputs()) {
    Ints shape;
    for (const Size size : graph.type(input).shape) shape.push_back(*size.constant());
    inputs.emplace_back(counting(shape));
  }
  const Result<RunResult> result = run(graph, backend(), inputs);
  REQUIRE_MESSAGE(result, result.error().message);
  return values_of(result->outputs.at(0));
}

Result<Comparison> compared(const auto& a, const auto& b) {
  const auto model_of = [](const auto& body) {
    Built f;
    f.build.output(body(f.tensor({2, 2})));
    return to_model(std::move(f.graph));
  };
  return compare(model_of(a), model_of(b), backend(), Batch{floats({2, 2}, {0.3F, 0.9F, 1.7F, 2.2F})});
}

TEST_CASE("a variation of an op takes its schema and its types") {
  static_assert(std::string_view(Cosecant::def.schema_text) == "my::csc(Tensor self) -> Tensor");
  static_assert(std::string_view(Tanh2::def.schema_text) == "my::tanh2.Rows(Tensor rows) -> Tensor");
  static_assert(std::string_view(LineCopy::def.schema_text) ==
                "my::line_copy(Tensor self, Dim dim, SymInt index) -> Tensor");
  struct Shuffle : Like<Shuffle, aten::Reshape, "my::shuffle"> {};
  static_assert(aten::Reshape::def.has(OpProperty::idle_at_same_shape) && Shuffle::def.properties == 0);
  struct Lower : Like<Lower, aten::Maximum, "my::lower"> {};
  struct Least : Sibling<Least, aten::Maximum, "my::least"> {};
  static_assert(!Lower::def.commutes && Least::def.commutes);
  struct Bend : Like<Bend, aten::Neg, "my::bend"> {};
  static_assert(graft::detail::is_null(Bend::def.linear_sets) && !graft::detail::is_null(aten::Neg::def.linear_sets));
  static_assert(InPlace<Tanh2>::def.name() == "my::tanh2_.Rows");
  static_assert(InPlace<Tanh2, "my::itanh2">::def.name() == "my::itanh2");
  CHECK((Tanh2::def.definition == nullptr));
  CHECK((RobustShares::def.definition == Shares::def.definition));
  CHECK(Total::def.original == &aten::Sum::def);

  Built f;
  const Value integers = f.build.input("n", Dtype::i32, {3, 4});
  CHECK(cosecant(integers).dtype() == Dtype::f32);
  CHECK(total(integers).rank() == 0);
  CHECK(total(integers).dtype() == Dtype::i64);
  CHECK(!is_contiguous(*line(integers, 1, 0).type()));
  CHECK(is_contiguous(*line_copy(integers, 1, 0).type()));
}

TEST_CASE("the core ops are those that are declared so") {
  CHECK(lean::contains(aten::core_ops, &aten::Addmm::def));
  CHECK(lean::contains(aten::core_ops, &aten::Cos::def));
  CHECK(!lean::contains(aten::core_ops, &aten::Arccos::def));
  CHECK(!lean::contains(aten::core_ops, &aten::ViewCopy::def));
  CHECK(!lean::contains(aten::core_ops, &aten::cos_.def));
}

TEST_CASE("each op that a stock declaration names is declared") {
  for (const OpInfo& op : context().ops()) {
    for (const char* name : {op.def->plain_spelling, op.def->scatter_name, op.def->dequantizer_name}) {
      if (name != nullptr && !op.is(encode_for_good))
        CHECK_MESSAGE(context().find(graft::detail::dotted_name(name)) != nullptr, op.name);
    }
  }
}

TEST_CASE("a fill must name one of its arguments") {
  CHECK(Context::make(misnamed).error().message ==
        "the declaration of my.misnamed.default names `value`, which is not in its schema");
}

TEST_CASE("tidy shortens chains of a user's reshapes") {
  Built f;
  f.build.output(aten::neg(aten::reshape(as_row(f.tensor({2, 3})), list(3, 2))), aten::neg(as_row(f.tensor({1, 3}))));
  REQUIRE(rewrite(f.graph, fusion::idle_ops));
  CHECK(f.count(as_row) == 0);
}

TEST_CASE("compare sees through a user's reshape and quantiser, and pairs its spelling") {
  const auto plain = [](Value x) { return aten::sin(aten::mm(x, x)); };
  const Result<Comparison> found = compared(plain, [](Value x) {
    return aten::sin(aten::reshape(as_row(decode(encode(project(x, x), 0.1), 0.1)), list(2, 2)));
  });
  REQUIRE_MESSAGE(found, found.error().message);
  CHECK(found->unpaired_in_a.empty());
  CHECK(found->unpaired_in_b.empty());
  REQUIRE(found->culprit() != nullptr);
  CHECK(found->culprit()->node.node == "project");
  CHECK(found->culprit()->own->largest_difference() < 0.051);
  CHECK(!found->culprit()->clipped);
}

TEST_CASE("codes that are used as they are go through the quantiser's dequantiser") {
  const auto through = [](auto quantizer) {
    const auto wave = [](Value x) { return aten::sin(aten::exp(aten::cos(x))); };
    return compared([&](Value x) { return aten::mul(wave(x), 10.0); },
                    [&](Value x) { return aten::mul(quantizer(wave(x), 0.1), 1.0); });
  };
  const Result<Comparison> found = through(encode);
  REQUIRE_MESSAGE(found, found.error().message);
  CHECK(found->nodes.at(2).node.node == "sin");
  CHECK(found->nodes.at(2).accumulated.largest_difference() < 0.051);
  const Result<Comparison> lost = through(encode_for_good);
  CHECK(lost.error().message.find("my::lost is not in the context") != std::string::npos);
}

TEST_CASE("a user's op takes the running sum, if it is given an addend") {
  for (const bool has_addend : {true, false}) {
    Built f;
    const Value wide = aten::sign(aten::softmax_kernel(f.wide(), 1, false));
    f.build.output(plus_gram(has_addend ? f.tensor({96, 2}) : f.build.value(none), wide, f.tensor({61, 2})));
    const Floats wanted = first_output(f.graph);
    REQUIRE(auto_chunk(f.graph, {.pieces = 4}));
    REQUIRE(f.count(plus_gram) == 4);
    CHECK(f.count(aten::add) == (has_addend ? 0 : 3));
    CHECK(first_output(f.graph) == wanted);
  }
}

TEST_CASE("only an op that takes empty pieces is cut along a symbolic size") {
  const auto pieces = [](auto op) {
    Built f;
    f.build.output(aten::amax(op(f.wide(f.graph.store().symbols().symbol("s", {2, 64}, 9))), list(1)));
    const Result<ChunkReport> report = auto_chunk(f.graph, {.pieces = 4});
    REQUIRE(report);
    return f.count(op);
  };
  CHECK(pieces(robust_shares) == 4);
  CHECK(pieces(shares) != 4);
}

TEST_CASE("a scale is deferred past a user's fill with zeros") {
  const auto is_deferred = [](double fill) {
    Built f;
    const Value tangent = f.tensor({});
    const Value p = aten::softmax_kernel(f.wide(), 1, false);
    const Value masked = aten::where(aten::gt_scalar(p, 0.01), aten::mul(p, tangent), filled(p, fill));
    f.build.output(aten::sum(p), aten::sum_dim(masked, list(0)));
    const Result<ChunkReport> report = auto_chunk(f.graph, {.pieces = 4, .defer_scale_by = {value_id(tangent)}});
    REQUIRE(report);
    return report->regions.at(0).why_not_deferred.empty();
  };
  CHECK(is_deferred(0));
  CHECK(!is_deferred(1));
}

TEST_CASE("a write through a user's view becomes its scatter") {
  Built f;
  const Value whole = aten::neg(f.tensor({3, 4}));
  aten::relu_(line(whole, 0, 1));
  f.build.output(whole);
  REQUIRE(decompose(f.graph, backend().definitions));
  CHECK(f.count(aten::relu_) == 0);
  CHECK(f.count(aten::select_scatter) == 1);
}

TEST_CASE("decompose leaves a user's core op") {
  Built f;
  f.build.output(core_shares(shares(f.tensor({3, 4}))));
  REQUIRE(decompose(f.graph, backend().definitions));
  CHECK(f.count(shares) == 0);
  CHECK(f.count(core_shares) == 1);
}

} // namespace
} // namespace graft::test::op_fact_tests
