// Reads and writes a model in the form that its file has.
#pragma once

#include <algorithm>
#include <filesystem>
#include <graft/graph/copy_node.hpp>
#include <graft/graph/from_text.hpp>
#include <graft/io/file/file_kind.hpp>
#include <graft/io/file/output_files.hpp>
#include <graft/io/guards/guard_assertions.hpp>
#include <graft/io/load_pt2.hpp>
#include <graft/io/models/model_writer.hpp>
#include <graft/io/new_model.hpp>
#include <graft/io/save_pt2.hpp>
#include <iostream>
#include <iterator>

namespace graft {
namespace detail {

inline constexpr std::size_t longest_text = std::size_t{1} << 30;

inline bool is_text(std::string_view bytes) {
  return !bytes.starts_with("PK") && file_kind(bytes).empty() && static_cast<unsigned char>(bytes[0]) >= '\t' &&
         bytes.substr(0, 1024).find('\0') == std::string_view::npos;
}

/// Ends soon after `longest_text`.
inline std::string read_standard_input() {
  std::string text;
  std::string piece(std::size_t{1} << 16, '\0');
  while (std::cin && text.size() <= longest_text) {
    std::cin.read(piece.data(), std::ssize(piece));
    text.append(piece, 0, static_cast<std::size_t>(std::cin.gcount()));
  }
  return text;
}

inline Result<Model> read_text_model(const Context& context, std::string_view text, const std::string& path) {
  if (text.size() > longest_text) return failure(path, ": it is longer than the limit of 1 GiB for a text");
  if (text.starts_with("PK")) return failure(path, ": an archive cannot come from standard input; name its file");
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

/// The graph with a `copy_` in place of each output that the signature writes into an input.
inline Result<Graph> with_mutations_as_writes(const Model& model) {
  const Graph& graph = model.graph();
  Graph copy = graph.empty_sibling();
  GraphBuilder build(copy);
  ValueMap values;
  for (const ValueId input : graph.inputs())
    values.set(input, value_id(build.input(graph.name(input), graph.type(input))));
  for (const NodeId node : graph.nodes()) transfer_node(graph, node, copy, values);
  for (std::size_t i = 0; i < graph.output_count(); ++i) {
    const Arg output = graph.output(i);
    const Value value = output.is_operand() ? build.value(values(value_id(output))) : build.value(output);
    if (const std::optional<std::size_t> input = model.mutated_input(i))
      aten::copy_(build.value(copy.inputs()[*input]), value);
    else build.output(value);
  }
  if (!build.status()) return build.status().error();
  return copy;
}

/// The text of a model. Only reading it back shows that it is within every limit of the reader.
inline Result<std::string> text_to_save(const Model& model, const SaveOptions& options) {
  if (lean::any_of(model.inputs(), [](const InputSpec& spec) { return is_weight(spec.kind); }))
    return failure("a text would lose the model's weights; save it as .pt2, and print that");
  if (const Status formed = check_savable(model.graph()); !formed) return formed.error();
  const bool mutates = lean::any_of(model.outputs(), [](const OutputSpec& spec) { return is_mutation(spec.kind); });
  Result<Graph> graph = mutates ? with_mutations_as_writes(model) : model.graph();
  if (const Status ready = graph ? assert_guards(model, *graph) : graph.error(); !ready) return ready.error();
  std::string text = to_text(*graph, {.provenance = !options.strip});
  const Result<Model> again = read_text_model(model.graph().store().context(), text, "it could not be loaded again");
  if (!again) return failure(again.error().message.substr(0, again.error().message.find('\n')));
  return text;
}

inline Status stage_text(const Model& model, const std::filesystem::path& path, const SaveOptions& options,
                         OutputFiles& files) {
  const Result<std::string> text = text_to_save(model, options);
  return text ? files.add_text(path, *text) : failure(path.string(), ": ", text.error().message);
}

inline Status stage_model(const Model& model, const std::filesystem::path& path, const SaveOptions& options,
                          OutputFiles& files) {
  const bool is_named_text = path.extension() == ".graft" || path.extension() == ".txt";
  return is_named_text ? stage_text(model, path, options, files) : stage_pt2(model, path, options, files);
}

} // namespace detail

#ifdef GRAFT_DEFINES_IO
GRAFT_ENTRY Result<Model> load_model(const Context& context, const std::filesystem::path& path,
                                     const LoadOptions& options) {
  const auto of_text = [&](std::string_view text) -> Result<Model> {
    if (!options.program.empty())
      return detail::failure(path.string(), ": it is a text, which has no programs to choose from");
    return detail::read_text_model(context, text, path.string());
  };
  if (path == "-") return of_text(detail::read_standard_input());
  const Result<detail::MappedFile> file = detail::MappedFile::open(path);
  if (file && detail::file_kind(file->bytes()) == "UTF-16 text")
    return detail::failure(path.string(), ": it is UTF-16; save it as UTF-8");
  if (file && detail::is_text(file->bytes())) return of_text(file->bytes());
  Result<Model> model = load_pt2(context, path, options);
  if (model) return model;
  Error error = model.error();
  std::ranges::replace(error.message, '\n', ' ');
  return error;
}

GRAFT_ENTRY Status save_model(const Model& model, const std::filesystem::path& path, const SaveOptions& options) {
  return detail::save_files(
      [&](detail::OutputFiles& files) { return detail::stage_model(model, path, options, files); });
}
#endif

} // namespace graft
