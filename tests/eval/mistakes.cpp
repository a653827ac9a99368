// Mistakes in the kernels, rules and targets that users write give errors which name them.
#include <support/running.hpp>

#include <graft/graph/from_text.hpp>
#include <graft/passes/legalize.hpp>
#include <graft/passes/partition.hpp>
#include <stdexcept>
#include <string>

namespace graft::test::mistakes_tests {
namespace {

constexpr struct Scale : Op<Scale> {
  static constexpr OpDef def =
      pointwise("my::scale(Tensor self, float factor, int[] dims, Tensor? bias=None) -> Tensor");
} scale;

constexpr struct Count : Op<Count> {
  static constexpr OpDef def = OpDef("my::count(Tensor self) -> SymInt").dims([](const Call&, DimMap& map) {
    map.typed_result(Type{.kind = TypeKind::integer, .dtype = Dtype::i64, .value = 2});
  });
} count;

constexpr struct BadDims : Op<BadDims> {
  static constexpr OpDef def = OpDef("my::bad_dims(Tensor input) -> Tensor").dims([](const Call& call, DimMap& map) {
    map.result({map.kept(call["inptu"].shape()[0])});
  });
} bad_dims;

constexpr struct BadStrides : Op<BadStrides> {
  static constexpr OpDef def =
      pointwise("my::bad_strides(Tensor input) -> Tensor").strides([](const Call& call, Sizes, std::size_t) {
        return std::optional(Placement{Shape(call["self"].type()->strides), 0});
      });
} bad_strides;

Result<Graph> graph_of(std::string_view call) {
  return from_text(context_with(scale, count, bad_dims, bad_strides),
                   graft::detail::concat("input %x: f32[2]\n%y = ", call, "\nreturn %y"));
}

template <class T>
void check_error(const Result<T>& result, std::string_view op, std::string_view cause) {
  REQUIRE(!result);
  const std::string& message = result.error().message;
  CHECK_MESSAGE(message.find(op) != std::string::npos, message);
  CHECK_MESSAGE(message.find(cause) != std::string::npos, message);
}

Result<RunResult> run_with(const Operators auto& served, const Kernel& kernel, std::string_view call) {
  Backend own;
  own.add(served, kernel);
  return run(*graph_of(call), own, {counting({2})}, {.threads = 2});
}

void check_kernel(const Kernel& kernel, std::string_view cause) {
  check_error(run_with(scale, kernel, "my.scale(%x, 0.5, [0])"), "my.scale", cause);
}

TEST_CASE("whatever a kernel throws is the error of the run") {
  check_kernel([](KernelCall&) { throw std::runtime_error("the device is gone"); }, "the device is gone");
  check_kernel([](KernelCall&) { throw 1; }, "no std::exception");
  check_kernel(
      [](KernelCall&) {
        graft::detail::parallel_for(2, 1 << 20, [](std::int64_t begin, std::int64_t) {
          if (begin > 0) throw std::out_of_range("the second half");
        });
      },
      "the second half");
}

TEST_CASE("a kernel that misreads its call is told how") {
  check_kernel([](KernelCall& call) { call.tensor("slef").rank(); }, "no argument `slef`; did you mean `self`?");
  check_kernel([](KernelCall& call) { call["factr"].as_double(); }, "did you mean `factor`?");
  check_kernel([](KernelCall& call) { call["factor"].as_int(); }, "`factor` for an integer, but it is a float");
  check_kernel([](KernelCall& call) { call["self"].as_double(); }, "`self` for a number, but it is a tensor");
  check_kernel([](KernelCall& call) { call.tensor("dims"); }, "`dims` for a tensor, but it is a list");
  check_kernel([](KernelCall& call) { call.tensors("self"); }, "`self` for a list");
  check_kernel([](KernelCall& call) { call.tensor("bias").numel(); }, "an undefined tensor");
  check_kernel([](KernelCall& call) { call.tensor("self").data<double>(); }, "f32 is taken for f64");
}

TEST_CASE("a kernel must set the results that its op has") {
  check_kernel([](KernelCall&) {}, "result 0 has not been set");
  check_kernel([](KernelCall& call) { call.set_result(0, 1.5); }, "result 0 is a number");
  check_kernel([](KernelCall& call) { call.result(1); }, "asks for result 1");
  check_kernel([](KernelCall& call) { call.set_result(3, call.tensor(0)); }, "asks for result 3");
  check_error(run_with(count, [](KernelCall&) {}, "my.count(%x)"), "my.count", "has not been set");
  check_error(run_with(aten::alias, [](KernelCall&) {}, "aten.alias(%x)"), "aten.alias", "has not been set");
}

TEST_CASE("a kernel for several ops may ask for what any of them has") {
  const Kernel kernel = [](KernelCall& call) {
    CHECK(call["factor"].is_none());
    CHECK(call["anything?"].is_none());
    call.set_result(0, call.tensor("self"));
  };
  CHECK(run_with(ops(scale, aten::clone), kernel, "aten.clone(%x)"));
}

TEST_CASE("a misspelt name in a dim map or a stride rule refuses the call") {
  check_error(graph_of("my.bad_dims(%x)"), "bad_dims", "dim map, there is no argument `inptu`");
  check_error(graph_of("my.bad_strides(%x)"), "bad_strides", "there is no argument `self`");
}

struct Misspelt : Target<Misspelt> {
  static constexpr auto def = target(
      "misspelt",
      legal(aten::cumsum).where("the first dim", [](const Call& call) { return call["dims"].as_int() == 0; }),
      legal(aten::neg, aten::add).where("no factor", [](const Call& call) { return call["alpha"].as_int() <= 1; }));
};

TEST_CASE("a misspelt name in a target's test is an error of whatever takes the target") {
  Graph graph = *graph_of("aten.cumsum(%x, 0)");
  check_error(partition(graph, Misspelt{}), "aten.cumsum", "no argument `dims`; did you mean `dim`?");
  check_error(legalize(graph, Misspelt{}, backend().definitions), "the first dim", "no argument `dims`");
  CHECK(partition(*graph_of("aten.neg(%x)"), Misspelt{})->host.empty());
}

} // namespace
} // namespace graft::test::mistakes_tests
