// edge_verdicts CASES.jsonl
// Prints each case on which the edge profile disagrees with ExecuTorch's verdict, and then the number of cases. A case
// is `{"op": "aten::abs", "args": {"self": "Half"}, "results": {"__ret_0": "Half"}, "valid": true}`.
#include <exception>
#include <fstream>
#include <graft/passes/targets/edge.hpp>
#include <graft/passes/targets/query.hpp>
#include <iostream>
#include <map>
#include <simdjson.h>
#include <string>
#include <vector>

namespace {

using namespace graft;

std::optional<Dtype> dtype_named(simdjson::dom::element name) {
  using enum Dtype;
  static const std::map<std::string_view, Dtype> known{{"Bool", boolean},
                                                       {"Byte", u8},
                                                       {"Char", i8},
                                                       {"Short", i16},
                                                       {"Int", i32},
                                                       {"Long", i64},
                                                       {"Half", f16},
                                                       {"BFloat16", bf16},
                                                       {"Float", f32},
                                                       {"Double", f64},
                                                       {"ComplexHalf", c32},
                                                       {"ComplexFloat", c64},
                                                       {"ComplexDouble", c128},
                                                       {"UInt16", u16},
                                                       {"UInt32", u32},
                                                       {"UInt64", u64},
                                                       {"Float8_e4m3fn", f8_e4m3fn},
                                                       {"Float8_e5m2", f8_e5m2}};
  return name.is_null() ? std::nullopt : std::optional(known.at(std::string_view(name)));
}

/// ExecuTorch calls a result by its name in the schema, or else `__ret_N`.
std::string_view result_slot(const OpInfo& op, std::string_view name) {
  const auto slots = detail::slots_of({}, op.results);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (name == (op.results[i].name.empty() ? detail::concat("__ret_", i) : op.results[i].name)) return slots[i].name;
  }
  return name;
}

} // namespace

int main(int argc, char** argv) try {
  const Context context = *Context::make(aten::all_ops);
  const AnyTarget edge = targets::edge;
  simdjson::dom::parser parser;
  std::ifstream cases(argc == 2 ? argv[1] : "");
  std::size_t count = 0;
  for (std::string line; std::getline(cases, line); ++count) {
    const simdjson::dom::element sample = parser.parse(line);
    const OpInfo* op = context.find(detail::dotted_name(std::string_view(sample["op"])));
    if (op == nullptr) {
      std::cout << "not declared: " << line << '\n';
      continue;
    }
    std::vector<SlotDtype> slots;
    for (const auto [name, dtype] : simdjson::dom::object(sample["args"])) slots.push_back({name, dtype_named(dtype)});
    for (const auto [name, dtype] : simdjson::dom::object(sample["results"]))
      slots.push_back({result_slot(*op, name), dtype_named(dtype)});
    const Result<bool> accepted = accepts_dtypes(edge, *op, slots);
    if ((accepted && *accepted) != bool(sample["valid"])) std::cout << line << ' ' << accepted.error().message << '\n';
  }
  std::cout << count << " cases\n";
} catch (const std::exception& error) {
  std::cerr << "edge_verdicts: " << error.what() << '\n';
  return 2;
}
