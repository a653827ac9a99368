// Reads the text that `to_text` writes, or that a person has typed.
#pragma once

#include <graft/graph/graph.hpp>
#include <graft/graph/text.hpp>

namespace graft {

/// The graph that the text spells. The error has three lines: `3:14: what is wrong`, the text there, and a caret.
GRAFT_ENTRY Result<Graph> from_text(const Context& context, std::string_view text);

} // namespace graft

#ifndef GRAFT_COMPILED
#include <graft/graph/text/text_reader.hpp>
#endif
