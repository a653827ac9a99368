// The options that say which model a command loads, how it saves one, and what it may write to.
#pragma once

#include <CLI/CLI.hpp>
#include <graft/cli/console.hpp>
#include <graft/io/file/output_files.hpp>
#include <graft/io/model_files.hpp>
#include <graft/io/models/files.hpp>
#include <vector>

namespace graft::detail {

std::vector<std::string> names_of(const auto& items, auto name) {
  std::vector<std::string> names;
  names.reserve(std::size(items));
  for (const auto& item : items) names.emplace_back(lean::invoke(name, item));
  return names;
}

std::string listed(const auto& names) {
  return join(names, ", ", [](std::string_view name) { return name; });
}

/// The item that has the name `wanted`. A refusal calls it a `kind`, and shows the other names.
template <class T>
const T& named(Span<const T> items, std::string_view wanted, std::string_view kind, auto name) {
  const auto found = lean::find(items, wanted, name);
  if (found == items.end()) refuse(unknown_name(kind, wanted, names_of(items, name)).message);
  return *found;
}

/// An option whose value must not be empty. `kind` stands for the value in the help.
CLI::Option* add_named(CLI::App& command, const char* names, const char* kind, auto& value, const std::string& help) {
  const auto is_named = [](const std::string& text) -> std::string { return text.empty() ? "the name is empty" : ""; };
  return command.add_option(names, value, help)->type_name(kind)->check(is_named);
}

inline CLI::Option* declare_input(CLI::App& command, std::string& path) {
  return command.add_option("IN", path, "A .pt2 archive, or a graph as text");
}

inline void declare_program(CLI::App& command, LoadOptions& options) {
  add_named(command, "--program", "NAME", options.program,
            "Which program of an archive that has several; by default `model`");
}

inline CLI::Option* declare_keep_custom_ops(CLI::App& command, SaveOptions& options) {
  return command.add_flag("--keep-custom-ops", options.keep_custom_ops,
                          "Do not spell out ops that have a definition; stock PyTorch cannot load those");
}

inline CLI::Option* declare_strip(CLI::App& command, SaveOptions& options) {
  return command.add_flag("--strip", options.strip, "Save no source paths, stack traces or sample inputs");
}

/// Thrown in place of an `Error`, since the console shows more than the first line of this one.
struct LoadFailure {
  Error error;
};

inline Model load_input(const Context& context, const std::string& path, const LoadOptions& options, Console& console) {
  console.progress("loading");
  if (Memory* const memory = console.memory_of(path)) return memory->model(context, path);
  Result<Model> model = load_model(context, path, options);
  if (!model) throw LoadFailure{model.error()};
  return *std::move(model);
}

/// Refuses an output that would replace one of `kept`, or another output. Empty names are passed over.
inline void check_outputs(const std::vector<std::string>& outputs, std::vector<std::string> kept = {}) {
  for (const std::string& path : outputs) {
    if (path.empty()) continue;
    if (path == "-")
      refuse("a file cannot go to standard output as `-`; write /dev/stdout, or `./-` for a file of that name");
    for (const std::string& other : kept) {
      if (!other.empty() && is_same_file(path, other))
        refuse(path, ": the command names this file twice, and would replace it");
    }
    kept.push_back(path);
  }
}

/// `stage_model`, but a model that replaces the file that it was loaded from keeps the form of that.
inline Status stage_output(const Model& model, const std::string& input, const std::string& output,
                           const SaveOptions& options, OutputFiles& files) {
  if (input == "-" || !is_same_file(input, output)) return stage_model(model, output, options, files);
  if (const std::string_view lost = model.archive().contents.outsider; !lost.empty())
    return failure(output, ": saving in place would lose its entry ", lost,
                   ", which is no part of the model; choose another OUT");
  const bool was_archive = model.archive().graph.json.is_object();
  return was_archive ? stage_pt2(model, output, options, files) : stage_text(model, output, options, files);
}

/// `input` is what the model was loaded from, or `-`.
inline void save_output(const Model& model, const std::string& input, const std::string& output,
                        const SaveOptions& options, Console& console) {
  if (Memory* const memory = console.memory_of(output)) memory->keep(output, model, options);
  else or_refuse(stage_output(model, input, output, options, console.files()));
}

} // namespace graft::detail
