// `graft opt`.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstddef>
#include <graft/cli/console.hpp>
#include <graft/cli/opt_report.hpp>
#include <graft/cli/suggestion.hpp>
#include <graft/io/pt2.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graft::detail {

class OptCommand {
public:
  /// Adds the command, whose options `app` parses into this object.
  CLI::App* declare(CLI::App& app) {
    CLI::App* command = app.add_subcommand("opt", "Run passes over a model, and save it");
    command->add_option("IN", input_, "A .pt2 archive");
    command->add_option("-p,--passes", pass_names_, "The passes to run, in order; without any, load and save")
        ->type_name("PASS,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    const auto named = [](const std::string& path) { return path.empty() ? "the name is empty" : ""; };
    command->add_option("-o,--output", output_, "Where to save, which may be IN; without it, nothing is written")
        ->type_name("OUT")
        ->check(named);
    command->add_flag("--keep-custom-ops", keep_custom_ops_,
                      "Do not spell out ops that have a definition; stock PyTorch cannot load those");
    command->add_flag("--list", list_, "Show every pass, and do nothing else");
    return command;
  }

  Exit run(const Context& context, std::span<const Pass> available, Console& console) const {
    if (list_) return list(available, console);
    const Result<std::vector<Pass>> passes = chosen(available, console);
    if (!passes) return console.fail(passes.error().message);
    if (input_.empty()) return console.fail("IN is required");

    console.progress("loading");
    Clock::time_point start = Clock::now();
    Result<Model> model = load_pt2(context, input_);
    if (!model) return console.fail(model.error().message);
    OptReport report{.nodes_before = model->graph().size(), .load_seconds = seconds_since(start)};

    Result<std::vector<PassReport>> reports = run_passes(model->graph(), *passes);
    if (!reports) return console.fail(reports.error().message);
    report.passes = *std::move(reports);
    report.nodes_after = model->graph().size();
    const auto finish = [&](Exit exit, std::string_view error) {
      return console.finish(exit, error, report.text(), [&](JsonWriter& json) { report.write_members(json); });
    };
    if (!report.passes.empty() && report.passes.back().report.stop == Stop::limit) {
      const PassReport& last = report.passes.back();
      return finish(Exit::no, concat("the pass ", last.name, " does not come to an end; these rules keep applying: ",
                                     join(last.report.looping, ", ", [](std::string_view rule) { return rule; })));
    }
    if (output_.empty()) return finish(Exit::done, "");

    console.progress("saving");
    start = Clock::now();
    const auto progress = [&](std::size_t done, std::size_t total) {
      console.progress(concat("saving: ", done >> 20, " of ", total >> 20, " MiB"));
    };
    const Status saved = save_pt2(*model, output_, {.keep_custom_ops = keep_custom_ops_, .progress = progress});
    if (!saved) return console.fail(saved.error().message);
    report.save_seconds = seconds_since(start);
    report.output = output_;
    return finish(Exit::done, "");
  }

private:
  static Exit list(std::span<const Pass> passes, Console& console) {
    std::size_t width = 0;
    for (const Pass& pass : passes) width = std::max(width, pass.name.size());
    std::string text;
    for (const Pass& pass : passes) {
      text += concat(pass.name, std::string(width + 2 - pass.name.size(), ' '), pass.summary, '\n');
    }
    return console.finish(Exit::done, "", text, [&](JsonWriter& json) {
      json.key("passes").array([&] {
        for (const Pass& pass : passes) {
          json.object([&] {
            json.key("name").string(pass.name);
            json.key("summary").string(pass.summary);
          });
        }
      });
    });
  }

  /// The passes that were asked for, each of which shows on the console when it starts.
  Result<std::vector<Pass>> chosen(std::span<const Pass> available, Console& console) const {
    std::vector<Pass> passes;
    for (const std::string& name : pass_names_) {
      const auto found = std::ranges::find(available, name, &Pass::name);
      if (found == available.end()) {
        std::vector<std::string> known;
        for (const Pass& pass : available) known.push_back(pass.name);
        return unknown_name("pass", name, known);
      }
      const std::string line = concat("running ", name, " (", passes.size() + 1, " of ", pass_names_.size(), ')');
      passes.push_back({name, found->summary, [&console, line, found](Graph& graph) {
                          console.progress(line);
                          return found->run(graph);
                        }});
    }
    return passes;
  }

  std::string input_;
  std::string output_;
  std::vector<std::string> pass_names_;
  bool keep_custom_ops_ = false;
  bool list_ = false;
};

} // namespace graft::detail
