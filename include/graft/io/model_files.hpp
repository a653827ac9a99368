// Loads and saves a model as an archive or as text, whichever the file is.
#pragma once

#include <algorithm>
#include <filesystem>
#include <graft/graph/from_text.hpp>
#include <graft/io/atomic_file.hpp>
#include <graft/io/file_kind.hpp>
#include <graft/io/load_pt2.hpp>
#include <graft/io/new_model.hpp>
#include <graft/io/save_pt2.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace graft {
namespace detail {

inline constexpr std::size_t longest_text = std::size_t{1} << 30;

inline bool is_text(std::string_view bytes) {
  return !bytes.starts_with("PK") && file_kind(bytes).empty() &&
         bytes.substr(0, 1024).find('\0') == std::string_view::npos;
}

inline Result<Model> read_text_model(const Context& context, std::string_view text, const std::string& path) {
  if (text.size() > longest_text) return failure(path, ": it is longer than the limit of 1 GiB for a text");
  Result<Graph> graph = from_text(context, text);
  if (!graph) return failure(path, ':', graph.error().message);
  // Comments may be in any encoding.
  if (!simdjson::validate_utf8(text) && !simdjson::validate_utf8(to_text(*graph)))
    return failure(path, ": it has a string that is not UTF-8");
  const bool is_functional = graph->store().unknown_ops() == UnknownOps::are_functional;
  Model model = to_model(*std::move(graph));
  const auto writes = [](const Graph& in, NodeId node) { return in.form(node).effects.written != 0; };
  if (is_functional && !any_node(model.graph(), writes)) model.mark_functional();
  return model;
}

} // namespace detail

/// Loads a .pt2 archive, or a graph as text, whose caller then passes every input. It goes by the content, not the
/// name. The error starts with the path; one in a text has three lines, as that of `from_text` does.
inline Result<Model> load_model(const Context& context, const std::filesystem::path& path) {
  const Result<detail::MappedFile> file = detail::MappedFile::open(path);
  if (file && detail::is_text(file->bytes())) return detail::read_text_model(context, file->bytes(), path.string());
  Result<Model> model = load_pt2(context, path);
  if (model) return model;
  Error error = model.error();
  std::ranges::replace(error.message, '\n', ' ');
  return error;
}

/// Saves the graph as text if the name ends in `.graft` or `.txt`, and otherwise is `save_pt2`. A text holds no
/// weights, so a model that has some is refused.
inline Status save_model(const Model& model, const std::filesystem::path& path, const SaveOptions& options = {}) {
  if (path.extension() != ".graft" && path.extension() != ".txt") return save_pt2(model, path, options);
  if (std::ranges::any_of(model.inputs(), detail::is_weight, &InputSpec::kind)) {
    return detail::failure(path.string(), ": a text would lose the model's weights; save it as .pt2, and print that");
  }
  return detail::save_text(to_text(model.graph()), path);
}

} // namespace graft
