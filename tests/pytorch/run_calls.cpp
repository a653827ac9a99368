// Runs single calls for test_kernels.py. Answers each line of standard input, a call with the storage of its tensors,
// with one line: the results, and what the operands hold afterwards. The options of a call:
//
//     backend      `builtin` or `libtorch`
//     decomposed   whether `decompose` runs first
//     symbolic     whether the graph has symbols for the sizes of the operands
#include "call_notation.hpp"

#include <charconv>
#include <exception>
#include <graft/eval/builtin.hpp>
#include <graft/eval/run.hpp>
#include <graft/graph/verify.hpp>
#include <graft/passes/decompose.hpp>
#include <iostream>
#include <libtorch/backend.hpp>

namespace {

using namespace graft;
using namespace graft::test;

Ints ints(Array items) {
  Ints all;
  for (const Json item : items) all.push_back(std::int64_t(item));
  return all;
}

Datum read_datum(Json json) {
  if (json.is_int64()) return std::int64_t(json);
  const std::string_view hex = json["storage"];
  const Tensor storage = Tensor::empty(Dtype::u8, {std::ssize(hex) / 2});
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    std::from_chars(&hex[i], &hex[i] + 2, storage.writable_data<std::uint8_t>()[i / 2], 16);
  }
  return *storage.view(read_dtype(json["dtype"]), ints(json["shape"]), ints(json["strides"]), json["offset"]);
}

std::string datum_json(const Datum& datum, std::span<const Datum> operands) {
  if (!datum.tensor) return constant(datum.number);
  const Tensor packed = copy_of(datum.tensor);
  std::string hex;
  for (const std::byte byte : detail::TensorAccess::buffer(packed)->bytes()) {
    for (const int digit : {std::to_integer<int>(byte) / 16, std::to_integer<int>(byte) % 16})
      hex += "0123456789abcdef"[digit];
  }
  const auto show = [](std::int64_t size) { return number(size); };
  const auto shares = [&](const Datum& operand) { return flag(datum.tensor.shares_storage(operand.tensor)); };
  return object({{"dtype", text(to_string(packed.dtype()))},
                 {"shape", array(packed.shape(), show)},
                 {"strides", array(datum.tensor.strides(), show)},
                 {"shares", array(operands, shares)},
                 {"elements", text(hex)}});
}

Result<std::string> answer(const Context& context, const Backend& backend, Json request) {
  Graph graph(context);
  GraphBuilder build(graph);
  detail::Arena arena;
  Reader reader(graph.store(), arena, bool(request["symbolic"]));
  const OpInfo& op = *context.find(std::string_view(request["op"]));
  const SmallVector<Arg, 12> given = reader.arguments(op, request["args"]);
  std::vector<Datum> inputs;
  const Arg args = detail::map_leaves(Arg::list(given), arena, [&](const Arg& leaf) -> Arg {
    if (!leaf.is_operand()) return leaf;
    inputs.push_back(read_datum(reader.operands[graft::detail::id_of(leaf)]));
    return build.input("", *leaf.type());
  });
  build.output(build.call(op, args.items()));
  if (!build.status()) return build.status().error();

  std::vector<std::string> notes;
  if (bool(request["decomposed"])) {
    const Result<Report> report = decompose(graph, backend.definitions);
    if (!report) return report.error();
    notes = report->notes;
    if (const std::vector<Error> errors = verify(graph, Scrutiny::strides); !errors.empty()) return errors.front();
  }
  const Result<RunResult> run = graft::run(graph, backend, inputs, {.threads = 1});
  if (!run) return run.error();
  const auto show = [&](const Datum& datum) { return datum_json(datum, inputs); };
  return object({{"error", "null"},
                 {"results", array(run->outputs, show)},
                 {"operands", array(inputs, show)},
                 {"notes", array(notes, text)}});
}

} // namespace

int main() try {
  const Context context = *Context::make(aten::all_ops);
  const Backend builtin = builtin_backend();
  const Backend libtorch = program::libtorch_backend();
  std::cout << "[]\n";
  simdjson::dom::parser parser;
  // Reading flushes the last answer, since std::cin is tied to std::cout.
  for (std::string line; std::getline(std::cin, line);) {
    const Json request = parser.parse(line);
    const Result<std::string> reply =
        answer(context, std::string_view(request["backend"]) == "libtorch" ? libtorch : builtin, request);
    std::cout << (reply ? *reply : object({{"error", text(reply.error().message)}})) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "run_calls: " << error.what() << '\n';
  return 2;
}
