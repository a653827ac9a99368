// A graph as plain data: what a peer is given, and what it hands back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace bench {

using Ints = std::vector<std::int64_t>;

/// A float32 tensor. The graph's inputs are numbered first, then each node's results in order.
struct Value {
  std::size_t number = 0;
};

struct None {};

/// Strings, here and in `Node::op`, must outlive the graph.
using Argument = std::variant<None, Value, bool, std::int64_t, double, Ints, std::string_view>;

struct Node {
  std::string_view op;             ///< Such as "aten.view.default".
  std::vector<Argument> arguments; ///< All those of PyTorch's schema, in its order, defaults included.
  std::vector<Ints> result_shapes;
};

struct Graph {
  std::vector<Ints> input_shapes; ///< Every input is contiguous.
  std::vector<Node> nodes;        ///< In topological order.
  std::vector<Value> outputs;
};

struct ArgumentPrinter {
  std::ostream& out;

  void operator()(None) const { out << "None"; }
  void operator()(Value value) const { out << '%' << value.number; }
  void operator()(bool flag) const { out << (flag ? "True" : "False"); }
  void operator()(std::int64_t number) const { out << number; }
  void operator()(double number) const { out << std::scientific << number; }
  void operator()(std::string_view text) const { out << '"' << text << '"'; }
  void operator()(const Ints& numbers) const {
    out << '[';
    for (std::size_t i = 0; i < numbers.size(); ++i) out << (i == 0 ? "" : ",") << numbers[i];
    out << ']';
  }
};

/// One line for each input and node. Two graphs have the same text if and only if they are the same.
inline std::string canonical_text(const Graph& graph) {
  std::ostringstream out;
  out.precision(16);
  const ArgumentPrinter print{out};
  std::size_t values = 0;
  const auto define = [&](const Ints& shape) {
    print(Value{values++});
    print(shape);
    out << ' ';
  };
  for (const Ints& shape : graph.input_shapes) {
    define(shape);
    out << "= input\n";
  }
  for (const Node& node : graph.nodes) {
    for (const Ints& shape : node.result_shapes) define(shape);
    out << "= " << node.op;
    for (const Argument& argument : node.arguments) {
      out << ' ';
      std::visit(print, argument);
    }
    out << '\n';
  }
  out << "return";
  for (const Value output : graph.outputs) out << " %" << output.number;
  out << '\n';
  return out.str();
}

} // namespace bench
