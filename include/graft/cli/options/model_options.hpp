// The options that say which model a command loads, and how it saves one.
#pragma once

#include <CLI/CLI.hpp>
#include <graft/cli/console.hpp>
#include <graft/io/model_files.hpp>
#include <graft/io/models/files.hpp>

namespace graft::detail {

inline void declare_program(CLI::App& command, LoadOptions& options) {
  command.add_option("--program", options.program, "Which program of an archive that has several; by default `model`")
      ->type_name("NAME")
      ->check(is_named);
}

inline CLI::Option* declare_strip(CLI::App& command, SaveOptions& options) {
  return command.add_flag("--strip", options.strip, "Save no source paths, stack traces or sample inputs");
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

} // namespace graft::detail
