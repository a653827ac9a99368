// The command line, for the graft program and for compilers that are built on graft.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <graft/cli/check.hpp>
#include <graft/cli/chunk.hpp>
#include <graft/cli/compare.hpp>
#include <graft/cli/console.hpp>
#include <graft/cli/opt.hpp>
#include <graft/cli/partition.hpp>
#include <graft/cli/place.hpp>
#include <graft/cli/print.hpp>
#include <graft/cli/run.hpp>
#include <graft/graph/context.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <graft/support/suggestion.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace graft {

/// graft's commands over a choice of ops, passes, back ends and targets.
///
///     int main(int argc, char** argv) {
///       return Driver(*Context::make(stock_ops, my_ops), my_passes(), {{"builtin", builtin_backend}},
///                     {targets::edge, my_npu}, "mycc")
///           .run(argc, argv);
///     }
class Driver {
public:
  /// The first back end is the default. `name` is that of the program, for its help and its errors.
  Driver(Context context, std::vector<ModelPass> passes, std::vector<NamedBackend> backends,
         std::vector<AnyTarget> targets, std::string name = "graft")
      : context_(std::move(context)), passes_(std::move(passes)), backends_(std::move(backends)),
        targets_(std::move(targets)), name_(std::move(name)) {}

  /// Takes the arguments of `main`, and gives its result.
  int run(int argc, const char* const* argv) const {
    return static_cast<int>(run(std::vector<std::string>(argv + std::min(argc, 1), argv + argc)));
  }

  /// Runs the command that `arguments`, without the program's name, spell.
  Exit run(std::span<const std::string> arguments, Streams streams = {}) const {
    // Known before parsing, since an error in parsing is reported in that form too.
    const auto options_end = std::ranges::find(arguments, "--");
    detail::Console console(name_, streams, std::find(arguments.begin(), options_end, "--json") != options_end);

    CLI::App app("Rewrites, checks, partitions, chunks, places, runs and compares the graphs of models that "
                 "torch.export.save wrote.",
                 name_);
    app.require_subcommand(1);
    app.footer("Exit status: 0 done, 1 the answer is no, 2 bad input or usage.");
    detail::OptCommand opt;
    detail::PrintCommand print;
    detail::RunCommand runner;
    detail::CheckCommand checker;
    detail::PartitionCommand partitioner;
    detail::ChunkCommand chunker;
    detail::CompareCommand comparer;
    detail::PlaceCommand placer;
    CLI::App* const opt_line = opt.declare(app, backends_, targets_);
    CLI::App* const print_line = print.declare(app);
    CLI::App* const run_line = runner.declare(app, backends_);
    CLI::App* const check_line = checker.declare(app, targets_);
    CLI::App* const partition_line = partitioner.declare(app, targets_);
    CLI::App* const chunk_line = chunker.declare(app, backends_);
    CLI::App* const compare_line = comparer.declare(app, backends_);
    CLI::App* const place_line = placer.declare(app);
    for (CLI::App* line :
         {&app, opt_line, print_line, run_line, check_line, partition_line, chunk_line, compare_line, place_line}) {
      line->add_flag("--json")
          ->description("Print one JSON object on standard output, also for an error")
          ->disable_flag_override();
    }

    try {
      app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
      const std::string help = app.help();
      return console.finish(Exit::done, "", help, [&](detail::JsonWriter& json) { json.key("help").string(help); });
    } catch (const CLI::ParseError& error) {
      return console.fail(usage_error(app, arguments, error));
    }
    if (run_line->parsed()) return runner.run(context_, console);
    if (check_line->parsed()) return checker.run(context_, console);
    if (partition_line->parsed()) return partitioner.run(context_, console);
    if (chunk_line->parsed()) return chunker.run(context_, console);
    if (compare_line->parsed()) return comparer.run(context_, console);
    if (place_line->parsed()) return placer.run(context_, console);
    return opt_line->parsed() ? opt.run(context_, passes_, console) : print.run(context_, console);
  }

private:
  std::string usage_error(const CLI::App& app, std::span<const std::string> arguments,
                          const CLI::ParseError& error) const {
    const auto word = std::ranges::find_if(arguments, [](const std::string& text) { return !text.starts_with('-'); });
    if (!app.get_subcommands().empty() || word == arguments.end()) {
      return detail::concat(error.what(), "; see ", name_, " --help");
    }
    std::vector<std::string> commands;
    for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
    return detail::unknown_name("command", *word, commands).message;
  }

  Context context_;
  std::vector<ModelPass> passes_;
  std::vector<NamedBackend> backends_;
  std::vector<AnyTarget> targets_;
  std::string name_;
};

} // namespace graft
