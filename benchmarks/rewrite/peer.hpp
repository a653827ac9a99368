// What the benchmark asks of a rewriter.
#pragma once

#include "plain_graph.hpp"

#include <cstddef>
#include <memory>

namespace bench {

/// Serves one round: `build`, `rewrite`, then perhaps `result`. So no round gains from what an earlier one interned.
class Peer {
public:
  virtual ~Peer() = default;

  /// Copies `graph` into the peer's own IR and readies the six rules of workload.hpp. Not timed.
  virtual void build(const Graph& graph) = 0;

  /// Applies the rules until none matches, leaves no dead node, and returns the number of firings. Timed.
  virtual std::size_t rewrite() = 0;

  /// The graph as it now stands, with each replacement where the root of its match was. Valid while the peer lives.
  virtual Graph result() const = 0;
};

std::unique_ptr<Peer> make_graft_peer();
std::unique_ptr<Peer> make_mlir_peer();

} // namespace bench
