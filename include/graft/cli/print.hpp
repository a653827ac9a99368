// `graft print`.
#pragma once

#include <CLI/CLI.hpp>
#include <graft/cli/console.hpp>
#include <graft/graph/text.hpp>
#include <graft/io/dot.hpp>
#include <graft/io/load_pt2.hpp>
#include <string>

namespace graft::detail {

class PrintCommand {
public:
  /// Adds the command, whose options `app` parses into this object.
  CLI::App* declare(CLI::App& app) {
    CLI::App* command = app.add_subcommand("print", "Show a model's graph");
    command->add_option("IN", input_, "A .pt2 archive")->required();
    command->add_flag("--dot", dot_, "Write Graphviz's DOT instead of text");
    return command;
  }

  Exit run(const Context& context, Console& console) const {
    console.progress("loading");
    const Result<Model> model = load_pt2(context, input_);
    if (!model) return console.fail(model.error().message);
    const std::string text = dot_ ? to_dot(model->graph()) : to_text(model->graph());
    return console.finish(Exit::done, "", text, [&](JsonWriter& json) {
      json.key("nodes").integer(model->graph().size());
      json.key(dot_ ? "dot" : "text").string(text);
    });
  }

private:
  std::string input_;
  bool dot_ = false;
};

} // namespace graft::detail
