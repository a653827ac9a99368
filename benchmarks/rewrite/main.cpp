// Times graft and MLIR on the same graphs. They take turns, so that a change in the machine's load hits both.
#include "peer.hpp"
#include "workload.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace bench {
namespace {

struct Case {
  std::size_t nodes;
  Sizes sizes;
  std::size_t rounds; ///< Odd, so that the median is one of them.
};

constexpr std::array cases{Case{10'000, Sizes::same, 31}, Case{100'000, Sizes::same, 11},
                           Case{1'000'000, Sizes::same, 5}, Case{100'000, Sizes::varied, 11}};

void require_count(const char* who, const char* what, std::size_t found, std::size_t expected) {
  if (found == expected) return;
  std::cerr << "FAIL: " << who << " has " << found << ' ' << what << ", not " << expected << '\n';
  std::exit(EXIT_FAILURE);
}

/// One peer's rounds on one case.
struct Series {
  const char* name;
  std::unique_ptr<Peer> (*make_peer)();
  std::vector<double> nanoseconds_per_node{};
  std::string result_text{}; ///< Of the first round.

  void run_round(const Graph& workload, std::size_t blocks) {
    const std::unique_ptr<Peer> peer = make_peer();
    peer->build(workload);
    const std::clock_t start = std::clock();
    const std::size_t firings = peer->rewrite();
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    nanoseconds_per_node.push_back(seconds * 1e9 / static_cast<double>(workload.nodes.size()));

    require_count(name, "firings", firings, blocks * firings_per_block);
    if (!result_text.empty()) return;
    const Graph result = peer->result();
    require_count(name, "nodes left", result.nodes.size(), blocks * survivors_per_block);
    result_text = canonical_text(result);
  }

  double median() {
    std::ranges::sort(nanoseconds_per_node);
    return nanoseconds_per_node[nanoseconds_per_node.size() / 2];
  }
};

void require_same_result(const Series& a, const Series& b) {
  if (a.result_text == b.result_text) return;
  std::istringstream a_lines(a.result_text), b_lines(b.result_text);
  std::string a_line, b_line;
  while (a_line == b_line && std::getline(a_lines, a_line)) std::getline(b_lines, b_line);
  std::cerr << "FAIL: the graphs differ, first here:\n";
  std::cerr << a.name << '\t' << a_line << '\n' << b.name << '\t' << b_line << '\n';
  std::exit(EXIT_FAILURE);
}

void run(const Case& c) {
  const std::size_t blocks = (c.nodes + nodes_per_block - 1) / nodes_per_block;
  const Graph workload = make_workload(blocks, c.sizes);
  require_count("the workload", "nodes", workload.nodes.size(), blocks * nodes_per_block);

  Series graft{"graft", make_graft_peer}, mlir{"MLIR", make_mlir_peer};
  for (std::size_t round = 0; round < c.rounds; ++round) {
    graft.run_round(workload, blocks);
    mlir.run_round(workload, blocks);
  }
  require_same_result(graft, mlir);
  std::printf("%9zu  %-6s  %6zu  %7.1f  %7.1f  %11.1fx\n", workload.nodes.size(),
              c.sizes == Sizes::same ? "same" : "varied", c.rounds, graft.median(), mlir.median(),
              mlir.median() / graft.median());
  std::fflush(stdout);
}

} // namespace
} // namespace bench

int main() {
  std::puts("Median CPU time in ns per node; MLIR is its greedy driver, tuned.\n");
  std::puts("    nodes  sizes   rounds    graft     MLIR  MLIR / graft");
  for (const bench::Case& c : bench::cases) bench::run(c);
  std::puts("\nBoth ended with the same graph in every case.");
}
