// verify_archive FILE.pt2...
// Prints every node whose op is not declared, or whose recorded types and strides are not the inferred ones.
#include <graft/aten/aten.hpp>
#include <graft/graph/verify.hpp>
#include <graft/io/load_pt2.hpp>
#include <iostream>
#include <set>
#include <span>
#include <string>

namespace {

using namespace graft;

void find_undeclared(const Graph& graph, std::set<std::string>& found) {
  for (const NodeId node : graph.nodes()) {
    const OpInfo& op = graph.op(node);
    if (op.def != nullptr) continue;
    if (graph.store().context().find(op.name) == nullptr) found.insert("undeclared: " + std::string(op.name));
    else found.insert("does not fit its declaration: " + detail::call_text(graph, node, detail::ValueNames(graph)));
  }
  for (std::size_t i = 0; i < graph.subgraph_count(); ++i) find_undeclared(graph.subgraph(i), found);
}

bool check(const Context& context, const char* path) {
  const Result<Model> model = load_pt2(context, path);
  if (!model) {
    std::cout << model.error().message << '\n';
    return false;
  }
  std::set<std::string> undeclared;
  find_undeclared(model->graph(), undeclared);
  for (const std::string& line : undeclared) std::cout << path << ": " << line << '\n';
  const std::vector<Error> errors = verify(model->graph(), Scrutiny::strides);
  for (const Error& error : errors) std::cout << path << ": " << error.message << '\n';
  return undeclared.empty() && errors.empty();
}

} // namespace

int main(int argc, char** argv) {
  const Context context = *Context::make(aten::all_ops);
  bool passed = true;
  for (const char* path : std::span(argv + 1, argv + argc)) passed &= check(context, path);
  return passed ? 0 : 1;
}
