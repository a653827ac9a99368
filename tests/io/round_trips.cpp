// What loading gives, and that saving keeps it.
#include <cstdint>
#include <cstring>
#include <graft/aten/aten.hpp>
#include <graft/graph/verify.hpp>
#include <graft/io/dot.hpp>
#include <graft/rewrite/rewrite.hpp>
#include <limits>
#include <pthread.h>
#include <support/archives.hpp>

namespace graft::test::round_trips_tests {
namespace {

struct ReluTwice {
  Value operator()(const Value& x) const { return aten::relu(aten::relu(x)); }
};
constexpr struct Twice : Op<Twice> {
  static constexpr OpDef def = OpDef("example::twice(Tensor self) -> Tensor").defined_as(ReluTwice{});
} twice;

/// Loads the entries, and checks that saving gives them back.
Model round_trip(const Entries& entries) {
  Result<Model> model = load(context_with(twice), entries);
  REQUIRE_MESSAGE(model, model.error().message);
  check_same(saved(*model), entries);
  return *std::move(model);
}
Model round_trip(const Program& program) { return round_trip(entries_of(program.json())); }

std::string plain_text(const Graph& graph) { return to_text(graph, {.types = false, .provenance = false}); }

/// Replaces a node with one result as a rule would. `make` gets the builder and the node's first operand.
void replace(Graph& graph, NodeId node, auto make) {
  GraphBuilder build(graph);
  build.insert_before(node, graph.derive("my_rule", {&node, 1}));
  const Value made = make(build, build.value(graph.operand(node, 0)));
  REQUIRE_MESSAGE(build.status(), build.status().error().message);
  graph.replace_uses(graph.result(node), value_id(made));
  graph.erase(node);
}

TEST_CASE("the samples load with the inferred types, and are saved as they were") {
  for (const char* name : {"demo", "dynamic", "cond", "weights", "unknown_op"}) {
    CAPTURE(name);
    for (const Error& error : verify(round_trip(unzip(sample(name))).graph(), Scrutiny::strides)) FAIL(error.message);
  }
}

TEST_CASE("an archive may have been zipped again") {
  const Folder folder;
  const Entries original = unzip(sample("weights"));
  Entries littered = original;
  littered["models/"] = littered["extra/.DS_Store"] = "";
  for (const char* top : {"m/", "", "größe 2/m/", "m\\"}) {
    const Model model = *load_pt2(context_with(twice), zip(folder / "in.zip", littered, top, true));
    check_same(saved(model), original);
  }
}

TEST_CASE("saving over the input keeps its mode, and gives the same aligned bytes each time") {
  const Folder folder;
  const Path path = zip(folder / "größe 2.pt2", unzip(sample("weights")));
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  std::filesystem::create_symlink(path, folder / "link");
  const Model model = *load_pt2(context_with(twice), path);
  REQUIRE(save_pt2(model, folder / "link"));
  const std::string first = read_file(path);
  REQUIRE(save_pt2(model, path));
  CHECK(read_file(path) == first);
  CHECK(std::filesystem::status(path).permissions() == std::filesystem::perms::owner_all);
  CHECK(std::filesystem::is_symlink(folder / "link"));
  const Model again = *load_pt2(context_with(twice), path);
  CHECK(reinterpret_cast<std::uintptr_t>(again.inputs()[0].weight->storage.data()) % 64 == 0);
}

TEST_CASE("the signature and the weights are data") {
  const Model model = *load_pt2(context_with(twice), sample("weights"));
  std::map<std::string_view, InputSpec> inputs;
  for (const InputSpec& input : model.inputs()) inputs[input.fqn] = input;
  CHECK(inputs.at("").kind == InputKind::user);
  CHECK(!inputs.at("").weight);
  CHECK(inputs.at("calls").kind == InputKind::buffer);
  CHECK(inputs.at("constant").kind == InputKind::tensor_constant);
  CHECK(inputs.at("strided").kind == InputKind::parameter);
  CHECK(model.outputs()[0].kind == OutputKind::buffer_mutation);
  CHECK(std::string(model.outputs()[0].target) == "calls");
  CHECK(model.outputs()[1].kind == OutputKind::user);

  const Weight strided = *inputs.at("strided").weight;
  CHECK(strided.storage.data() == inputs.at("whole").weight->storage.data());
  CHECK(strided.storage.data() == inputs.at("tied").weight->storage.data());
  const Size index = strided.type->offset + strided.type->strides[0] * 2 + strided.type->strides[1] * 1;
  float element = 0;
  std::memcpy(&element, &strided.storage[static_cast<std::size_t>(*index.constant()) * sizeof element], sizeof element);
  CHECK(element == 11);
}

TEST_CASE("numbers are not bent") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::pair<const char*, Arg> numbers[] = {
      {R"({"as_int":1})", 1},
      {R"({"as_float":1.0})", 1.0},
      {R"({"as_float":-0.0})", -0.0},
      {R"({"as_float":5e-324})", 5e-324},
      {R"({"as_float":1e+22})", 1e22},
      {R"({"as_float":0.30000000000000004})", 0.1 + 0.2},
      {R"({"as_float":"Infinity"})", infinity},
      {R"({"as_float":"-Infinity"})", -infinity},
      {R"({"as_float":"NaN"})", std::numeric_limits<double>::quiet_NaN()},
      {R"({"as_int":9223372036854775807})", std::numeric_limits<std::int64_t>::max()},
      {R"({"as_int":-9223372036854775808})", std::numeric_limits<std::int64_t>::min()},
      {R"({"as_bool":true})", true}};
  for (const auto& entry : numbers) {
    const std::string json = entry.first;
    const Arg number = entry.second;
    CAPTURE(json);
    Model model = round_trip(
        Program{.nodes = node("aten.mul.Tensor", argument("self", tensor("x")) + ',' + argument("other", json), "y")});
    Graph& graph = model.graph();
    CHECK(graph.form(graph.first()).args()[1] == number);
    replace(graph, graph.first(), [&](GraphBuilder&, const Value& x) { return aten::add(x, number); });
    check_contains(saved(model).at(program_entry), json);
  }
}

TEST_CASE("what a newer PyTorch may add is kept") {
  std::string json = Program{.types = Program().types + ',' + vector_type("leftover")}.json();
  for (const char* key : {"target", "arg", "kind", "dtype", "index", "nodes", "input_specs", "verifiers"}) {
    json = replaced(json, concat('"', key, '"'),
                    concat(R"("new":[18446744073709551615,{"name":"x"},"\u0001\n\\é"],")", key, '"'));
  }
  round_trip(entries_of(json));
  round_trip(entries_of(replaced(json, R"("user_output":{)", R"("user_output":{"new":{"arg":{"name":"x"}},)")));
  const Model model = round_trip(entries_of(replaced(Program().json(), R"("dtype":7)", R"("dtype":99)")));
  CHECK(byte_size(model.graph().type(model.graph().inputs()[0]).dtype) == 0);
}

TEST_CASE("an input without a name gets none in the signature") {
  for (const char* input : {R"({"as_new":{"name":""}})", R"({"as_new":{"as_name":[1]}})"}) {
    const std::string json = replaced(Program().json(), R"("inputs":[)", concat(R"("inputs":[)", input, ','));
    round_trip(entries_of(
        replaced(json, R"("input_specs":[)", concat(R"("input_specs":[{"user_input":{"arg":)", input, "}},"))));
  }
}

TEST_CASE("a call that does not fit its declaration is an unknown op") {
  const std::string self = argument("self", tensor("x"));
  const std::string two = R"({"as_int":2})";
  const auto is_declared = [](const std::string& nodes) {
    const Model model = round_trip(Program{.nodes = nodes});
    return model.graph().op(model.graph().first()).def != nullptr;
  };
  CHECK(is_declared(node("aten.clamp.default", self + ',' + argument("max", two, 2), "y")));
  CHECK(!is_declared(node("aten.clamp.default", self + ',' + argument("max", two, 1), "y")));
  CHECK(!is_declared(node("aten.clamp.default", self + ',' + argument("new", two, 2), "y")));
  CHECK(!is_declared(node("aten.clamp.default", self + ',' + self, "y")));
  CHECK(!is_declared(node("aten.relu.default", argument("self", two), "y")));
  CHECK(!is_declared(node("aten.relu.default", "", "y")));
  CHECK(!is_declared(node("aten.sort.default", self, "y")));
}

TEST_CASE("an unknown op may write unless the verifiers rule that out") {
  const auto writes = [](std::string_view verifiers) {
    const Program program{.nodes = node("a.b.c", argument("self", tensor("x")), "y")};
    const Model model = round_trip(entries_of(replaced(program.json(), R"(["TRAINING"])", verifiers)));
    return model.graph().form(model.graph().first()).effects.written != 0;
  };
  CHECK(writes(R"(["TRAINING"])"));
  CHECK(writes("null"));
  CHECK(!writes(R"(["ATEN"])"));
  CHECK(!writes("[]"));
}

TEST_CASE("values in an argument of unknown kind are operands") {
  const std::string odd = R"({"as_mystery":{"parts":[{"name":"a"},{"name":"no value"}]}})";
  Model model = round_trip(Program{.nodes = node("aten.relu.default", argument("self", tensor("x")), "a") + ',' +
                                            node("a.b.c", argument("p", odd), "y"),
                                   .types = Program().types + ',' + vector_type("a")});
  replace(model.graph(), model.graph().first(), [](GraphBuilder&, const Value& x) { return aten::neg(x); });
  check_contains(saved(model).at(program_entry), replaced(odd, R"("a")", R"("neg")"));
}

TEST_CASE("sympy expressions become sizes") {
  const auto parsed = [](std::string text) {
    for (const char* name : {"A", "B"}) {
      for (std::size_t at = 0; (at = text.find(concat('$', name))) != std::string::npos;) {
        text.replace(at, 2, concat("Symbol('", name, "', positive=True, integer=True)"));
      }
    }
    const Model model = round_trip(Program{.types = vector_type("x", symbolic(text)) + ',' + vector_type("y")});
    return to_string(model.graph().type(model.graph().inputs()[0]).shape[0]);
  };
  CHECK(parsed("Add(Mul(Integer(2), $A), Integer(-1), $A)") == "3*A - 1");
  CHECK(parsed("Pow(Add($A, Integer(1)), Integer(2))") == "A*A + 2*A + 1");
  CHECK(parsed("FloorDiv(Mul(Integer(4), $A), Integer(2))") == "2*A");
  CHECK(parsed("CeilDiv($A, Integer(2))") == "(A + 1)//2");
  CHECK(parsed("Mod(Mul(Integer(4), $A), Integer(2))") == "0");
  CHECK(parsed("PythonMod(Integer(-7), Integer(3))") == "2");
  CHECK(parsed("Max(Integer(1), $A)") == "A");
  CHECK(parsed("Min($A, $B, Integer(1))") == "1");
  CHECK(parsed("TruncToInt(Mul(Float('1.5', precision=53), ToFloat($A)))") ==
        R"x(TruncToInt("Float('1.5', precision=53)"()*ToFloat(A)))x");
  CHECK(parsed("Pow(Add($A, $B), Integer(1000))") == "Pow(B + A, 1000)");
  CHECK(parsed("FloorDiv($A, Integer(0))") == "FloorDiv(A, 0)");
}

TEST_CASE("symbols have their bounds and hints") {
  const Model model = *load_pt2(context_with(twice), sample("dynamic"));
  const Graph& graph = model.graph();
  const Sizes shape = graph.type(graph.inputs()[0]).shape;
  CHECK(shape[0].range().low == 4);
  CHECK(shape[0].range().high == 16);
  CHECK(hint(shape[0]) == 6);
  CHECK(hint(graph.output(0).size(1)) == 4);
  CHECK(!hint(graph.output(1).size(0)));
  check_contains(to_text(graph), "bool(GreaterThan(u0, 0))");
}

TEST_CASE("new sizes are written with the symbols that were read") {
  const std::string symbol = "Symbol('s0', positive=True, integer=True)";
  const std::string length = symbolic(symbol, R"({"as_int":5})");
  Model model = round_trip(Program{.types = vector_type("x", length) + ',' + vector_type("y", length)});
  replace(model.graph(), model.graph().first(), [](GraphBuilder&, const Value& x) {
    aten::nonzero(x);
    aten::slice(x, 0, none, none, 2);
    return aten::neg(x);
  });
  const Entries entries = saved(model);
  check_contains(entries.at(program_entry),
                 symbolic("FloorDiv(Add(" + symbol + ", Integer(1)), Integer(2))", R"({"as_int":3})"));
  check_contains(entries.at(program_entry), R"("range_constraints":{"u)");
  CHECK(verify(round_trip(entries).graph()).empty());
}

TEST_CASE("a node knows its module and the user's line") {
  const std::string metadata = R"("metadata":{"nn_module_stack":"a,,Net;b[0,1],blocks.0,Block","stack_trace":")"
                               R"(File \"/a/torch/net.py\", line 3, in forward\n    x = f(x)\n)"
                               R"(  File \"/a/torch/block.py\", line 12, in forward\n    return g(x)\n)"
                               R"(  File \"/a/site-packages/torch/functional.py\", line 7, in g\n    pass"})";
  const Model model = round_trip(entries_of(replaced(Program().json(), R"("metadata":{})", metadata)));
  check_contains(to_text(model.graph()), "# in blocks.0 at block.py:12\n");
}

TEST_CASE("a new node leaves out its defaults, and has its ancestor's metadata and a history") {
  const std::string json = replaced(Program().json(), R"("metadata":{})", R"("metadata":{"torch_fn":"f"})");
  Model model = round_trip(entries_of(json));
  replace(model.graph(), model.graph().first(),
          [](GraphBuilder&, const Value& x) { return aten::clamp(aten::sum(x, none), none, 2); });
  const std::string written = saved(model).at(program_entry);
  check_contains(written,
                 concat('[', argument("self", tensor("sum_1")), ',', argument("max", R"({"as_int":2})", 2), ']'));
  check_contains(written,
                 R"("metadata":{"torch_fn":"f","from_node":"[{\"name\":\"y\",\"target\":\"aten.relu.default\",)"
                 R"(\"graph_id\":-1,\"pass_name\":\"my_rule\",\"action\":\"create\",\"from_node\":[]}]"})");
  check_contains(written, R"("output_specs":[{"user_output":{"arg":)" + tensor("y"));
}

TEST_CASE("the signature follows an output that has become an input") {
  Model model = round_trip(Program());
  replace(model.graph(), model.graph().first(), [](GraphBuilder&, const Value& x) { return x; });
  CHECK(plain_text(round_trip(saved(model)).graph()) == "graft 1\ninput %x: f32[4]\nreturn %x\n");
}

TEST_CASE("new lists, tuples and subgraphs load again") {
  Model model = round_trip(Program());
  replace(model.graph(), model.graph().first(), [](GraphBuilder& build, const Value& x) {
    const auto branch = [&](auto op) {
      return build.subgraph([&](GraphBuilder& inner) { inner.output(op(inner.input("a", Dtype::f32, {4}))); });
    };
    const Value halves = aten::split(aten::sort(x)[0], 2);
    const Value joined = aten::cat(list(halves[1], halves[0]));
    const Value if_true = branch(aten::relu);
    return aten::cond(true, if_true, branch(aten::neg), list(joined))[0];
  });
  const Entries entries = saved(model);
  CHECK(plain_text(round_trip(entries).graph()) == plain_text(model.graph()));
  check_contains(entries.at(program_entry), R"("outputs":[{"as_tensors":[{"name":"split"},{"name":"split_1"}]}])");
  check_contains(entries.at(program_entry), R"({"name":"","arg":{"as_graph":{"name":"subgraph_1")");
}

TEST_CASE("an op with a definition is spelled out, or kept on request") {
  Model model = round_trip(Program());
  replace(model.graph(), model.graph().first(), [](GraphBuilder&, const Value& x) { return twice(x); });
  CHECK(plain_text(round_trip(saved(model)).graph()) ==
        "graft 1\ninput %x: f32[4]\n%relu = aten.relu.default(%x)\n%y = aten.relu.default(%relu)\nreturn %y\n");
  const Entries kept = saved(model, {.keep_custom_ops = true});
  check_contains(kept.at(program_entry), R"("target":"torch.ops.example.twice.default")");
  const Model again = *load(context_with(twice), kept);
  CHECK(again.graph().op(again.graph().first()).is(twice));
}

TEST_CASE("DOT has clusters for subgraphs, and keeps a model's text in its labels") {
  const std::string dot = to_dot(load_pt2(context_with(twice), sample("cond"))->graph());
  check_contains(dot, "subgraph cluster_n2g1 {");
  check_contains(dot, "n2g1return -> n2");
  check_contains(dot, "n2 -> return;");
  const Model model = round_trip(Program{.nodes = node(R"(a\"];\n<b>\\N&lt;)", argument("self", tensor("x")), "y")});
  check_contains(to_dot(model.graph()), R"(n0 [label="\"a\\\"];\\x0a<b>\\\\N&amp;lt;\"(self=%x)\l%y: f32[4]\l"];)");
}

TEST_CASE("a chain of 100,000 nodes loads, rewrites, prints, saves and is destroyed on a 1 MB stack") {
  static constexpr std::size_t length = 100'000;
  Program program{.nodes = "", .types = vector_type("x")};
  std::string previous = "x";
  for (std::size_t i = 1; i <= length; ++i) {
    const std::string name = i < length ? concat('v', i) : "y";
    program.nodes += (i > 1 ? "," : "") + node("aten.neg.default", argument("self", tensor(previous)), name);
    program.types += ',' + vector_type(previous = name);
  }
  const Folder folder;
  Path path = zip(folder / "chain.pt2", entries_of(program.json()));
  const auto work = [](void* argument) -> void* {
    const Path& file = *static_cast<const Path*>(argument);
    const Model model = *load_pt2(context_with(twice), file);
    CHECK(model.graph().size() == length);
    CHECK(to_text(model.graph()).ends_with("return %y\n"));
    CHECK(to_dot(model.graph()).ends_with("n99999 -> return;\n}\n"));
    CHECK(save_pt2(model, file));
    Model rewritten = model;
    constexpr auto x = capture<"x">;
    CHECK(rewrite(rewritten.graph(), rule<"negated">(aten::neg(x) >> aten::mul(x, -1)))->total() == length);
    CHECK(save_pt2(rewritten, file));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, 1 << 20) == 0);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, &attributes, work, &path) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

} // namespace
} // namespace graft::test::round_trips_tests
