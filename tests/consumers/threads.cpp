// Threads rewrite graphs of their own with one Context and one Rewriter, and must get what a lone thread gets.
#include <cstddef>
#include <cstdint>
#include <graft/aten/unary.hpp>
#include <graft/graph/graph_builder.hpp>
#include <graft/graph/text.hpp>
#include <graft/graph/verify.hpp>
#include <graft/rewrite/rewrite.hpp>
#include <iostream>
#include <latch>
#include <string>
#include <thread>
#include <vector>

using namespace graft;

namespace {

constexpr auto x = capture<"x">;
constexpr auto drop_neg = rule<"drop_neg">(aten::abs(aten::neg(x)) >> aten::abs(x));
constexpr auto drop_abs = rule<"drop_abs">(aten::square(aten::abs(x)) >> aten::square(x)).when(dtype(x) == Dtype::f32);

/// The text of a chain of blocks after rewriting; empty unless each block became one node.
std::string rewritten(const Context& context, const Rewriter& rewriter, std::size_t blocks) {
  Graph graph(context);
  GraphBuilder build(graph);
  Value value = build.input("x", Dtype::f32, {static_cast<std::int64_t>(blocks), 4});
  for (std::size_t i = 0; i < blocks; ++i) value = aten::square(aten::abs(aten::neg(value)));
  build.output(value);
  const Result<Report> report = rewriter(graph);
  const bool right = report && report->count("drop_neg") == blocks && report->count("drop_abs") == blocks &&
                     graph.size() == blocks && verify(graph).empty();
  return right ? to_text(graph) : "";
}

} // namespace

int main() {
  constexpr std::size_t thread_count = 8;
  constexpr std::size_t graph_count = 64;
  const Context context = *Context::make(aten::abs, aten::neg, aten::square);
  const Rewriter rewriter = *Rewriter::make(context, rules(drop_neg, drop_abs));

  // The threads go first, so that they would meet in anything that is set up on first use.
  std::vector<std::string> texts(graph_count);
  std::latch start(thread_count);
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (std::size_t first = 0; first < thread_count; ++first) {
    threads.emplace_back([&, first] {
      start.arrive_and_wait();
      for (std::size_t i = first; i < graph_count; i += thread_count) texts[i] = rewritten(context, rewriter, i + 1);
    });
  }
  for (std::thread& thread : threads) thread.join();

  for (std::size_t i = 0; i < graph_count; ++i) {
    if (texts[i].empty() || texts[i] != rewritten(context, rewriter, i + 1)) {
      std::cerr << "graph " << i << " was rewritten wrongly:\n" << texts[i];
      return 1;
    }
  }
  std::cout << graph_count << " graphs were rewritten on " << thread_count << " threads\n";
}
