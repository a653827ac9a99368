// What an `Interpreter` demands of its inputs beyond their types.
#include <graft/eval/interpreter.hpp>
#include <support/archives.hpp>
#include <support/running.hpp>

namespace graft::test::guards_tests {
namespace {

/// `relu(x)` for a vector of even length, with a second argument that is specialised to "mean".
Model guarded_model() {
  const std::string length = symbolic("Symbol('s0', positive=True, integer=True)", R"({"as_int":4})");
  std::string json = Program{.types = vector_type("x", length) + ',' + vector_type("y", length)}.json();
  json = replaced(json, R"(],"outputs":)", R"(,{"as_string":"mean"}],"outputs":)");
  json = replaced(json, R"(],"output_specs")",
                  R"(,{"constant_input":{"name":"mode","value":{"as_string":"mean"}}}],"output_specs")");
  json = replaced(json, R"("verifiers")", R"("guards_code":["L['flat_args'][0].size()[0] % 2 == 0"],"verifiers")");
  return *test::load(stock_context(), entries_of(json));
}

TEST_CASE("an interpreter checks the guards at each call") {
  const Model model = guarded_model();
  Interpreter interpreter = *Interpreter::make(model, backend());
  CHECK(interpreter({counting({6})}));
  check_contains(interpreter({counting({5})}).error().message, "which these inputs fail: x is f32[5]");
  CHECK(interpreter({counting({0})}));
}

TEST_CASE("an interpreter takes a specialised argument only with its value") {
  const Model model = guarded_model();
  Interpreter interpreter = *Interpreter::make(model, backend());
  CHECK(interpreter({counting({2}), Arg("mean")}));
  check_contains(interpreter({counting({2}), Arg("sum")}).error().message,
                 R"(input.1 (mode): the model is specialised to "mean", found "sum")");
}

} // namespace
} // namespace graft::test::guards_tests
