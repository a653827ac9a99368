// Reads a whole text: its version, its symbols and its graph.
#pragma once

#include <graft/graph/graph.hpp>
#include <graft/graph/text.hpp>
#include <graft/graph/text/graph_reader.hpp>

namespace graft {
namespace detail::text {

/// `make_graph` gives the empty graph to read into.
Result<Graph> read(std::string_view text, auto make_graph) {
  Scanner in(text);
  if (in.accept("graft")) {
    const std::size_t place = in.place();
    if (const auto version = in.number<std::int64_t>(); version != text_version)
      in.fail_at(place, "this is version ", version, " of the format, and only ", text_version, " can be read");
  }
  Graph graph = make_graph(in.accept("functional") ? UnknownOps::are_functional : UnknownOps::may_write);
  ItemReader items(in, graph.store());
  while (in.accept("symbol")) items.symbol();
  GraphReader(in, items, graph).read();
  if (!in.at_end()) in.expected("`,` or the end of the text, since the graph has returned");
  if (in.error()) return *in.error();
  return graph;
}

} // namespace detail::text

#ifdef GRAFT_DEFINES_CORE
GRAFT_ENTRY Result<Graph> from_text(const Context& context, std::string_view text) {
  return detail::text::read(text, [&](UnknownOps unknown_ops) { return Graph(context, unknown_ops); });
}
#endif

} // namespace graft
