// rewrite time   NODES BLOCKS ROUNDS PEER...  prints a line for each round: the peer and its CPU time in ns per node
// rewrite bytes  NODES BLOCKS PEER            prints the growth of resident memory per node while the graph is built
// rewrite result NODES BLOCKS PEER            prints the graph after rewriting
// rewrite input  NODES BLOCKS                 prints the graph before
// BLOCKS is alike, varied, distinct or shuffled.
#include "../cpu_seconds.hpp"
#include "peer.hpp"
#include "shuffle.hpp"
#include "workload.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <malloc.h>
#include <span>
#include <string>
#include <unistd.h>
#include <vector>

namespace bench {
namespace {

[[noreturn]] void fail(const std::string& message) {
  std::cerr << "FAIL: " << message << '\n';
  std::exit(EXIT_FAILURE);
}

std::unique_ptr<Peer> make_peer(const std::string& name) {
  const Rules rules = name.ends_with("_1000") ? Rules::thousand : Rules::six;
  if (name == "graft" || name == "graft_1000") return make_graft_peer(rules);
  if (name == "greedy" || name == "greedy_1000") return make_greedy_peer(rules);
  if (name == "pdl" || name == "pdl_1000") return make_pdl_peer(rules);
  if (name == "walk") return make_walk_peer();
  fail("there is no peer " + name);
}

Graph workload_of(std::size_t nodes, const std::string& layout) {
  constexpr std::size_t towers = 16;
  const std::size_t blocks = std::max(towers, (nodes + nodes_per_block - 1) / nodes_per_block);
  if (layout == "alike") return make_workload(blocks, Sizes::same, 1);
  if (layout == "varied") return make_workload(blocks, Sizes::varied, 1);
  if (layout == "distinct") return make_workload(blocks, Sizes::distinct, blocks);
  if (layout == "shuffled") return interleave_towers(make_workload(blocks, Sizes::same, towers));
  fail("blocks are alike, varied, distinct or shuffled, not " + layout);
}

std::string checked_result(const Peer& peer, const std::string& name, const Graph& workload) {
  const Graph result = peer.result();
  const std::size_t expected = workload.nodes.size() / nodes_per_block * survivors_per_block;
  if (result.nodes.size() != expected)
    fail(name + " leaves " + std::to_string(result.nodes.size()) + " nodes, not " + std::to_string(expected));
  return canonical_text(result);
}

void require_same(const std::string& name, const std::string& found, const std::string& expected) {
  if (found == expected) return;
  const auto place = static_cast<std::size_t>(std::ranges::mismatch(found, expected).in1 - found.begin());
  const std::size_t start = found.rfind('\n', place - 1) + 1;
  const auto line = [&](const std::string& text) { return text.substr(start, text.find('\n', start) - start); };
  fail(name + " has\n  " + line(found) + "\nwhere the first peer has\n  " + line(expected));
}

/// The peers take turns, so that a change in the machine's load hits all.
void print_times(const Graph& workload, std::size_t rounds, std::span<const std::string> names) {
  std::string expected;
  for (std::size_t round = 0; round < rounds; ++round) {
    for (const std::string& name : names) {
      const std::unique_ptr<Peer> peer = make_peer(name);
      peer->build(workload);
      const double start = cpu_seconds();
      peer->rewrite();
      const double seconds = cpu_seconds() - start;
      std::cout << name << ' ' << seconds * 1e9 / static_cast<double>(workload.nodes.size()) << '\n';
      if (round > 0) continue;
      if (expected.empty()) expected = checked_result(*peer, name, workload);
      else require_same(name, checked_result(*peer, name, workload), expected);
    }
  }
}

/// Without the pages that the allocator holds free.
double resident_bytes() {
  malloc_trim(0);
  double all_pages = 0, resident_pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> all_pages >> resident_pages)) fail("cannot read /proc/self/statm");
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

void print_bytes(const Graph& workload, const std::string& name) {
  const std::unique_ptr<Peer> peer = make_peer(name);
  const double before = resident_bytes();
  peer->build(workload);
  std::cout << (resident_bytes() - before) / static_cast<double>(workload.nodes.size()) << '\n';
}

void print_result(const Graph& workload, const std::string& name) {
  const std::unique_ptr<Peer> peer = make_peer(name);
  peer->build(workload);
  peer->rewrite();
  std::cout << checked_result(*peer, name, workload);
}

void run(const std::vector<std::string>& words) {
  const std::string usage = "usage: rewrite time|bytes|result|input NODES BLOCKS [ROUNDS] [PEER...]";
  if (words.size() < 3) fail(usage);
  const Graph workload = workload_of(std::stoul(words[1]), words[2]);
  if (words[0] == "time" && words.size() > 4) print_times(workload, std::stoul(words[3]), std::span(words).subspan(4));
  else if (words[0] == "bytes" && words.size() == 4) print_bytes(workload, words[3]);
  else if (words[0] == "result" && words.size() == 4) print_result(workload, words[3]);
  else if (words[0] == "input") std::cout << canonical_text(workload);
  else fail(usage);
}

} // namespace
} // namespace bench

int main(int argc, char** argv) { bench::run({argv + 1, argv + argc}); }
