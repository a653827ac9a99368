// Parses the command line, and runs the command that it names.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <graft/cli/commands/check.hpp>
#include <graft/cli/commands/chunk.hpp>
#include <graft/cli/commands/compare.hpp>
#include <graft/cli/commands/opt.hpp>
#include <graft/cli/commands/partition.hpp>
#include <graft/cli/commands/place.hpp>
#include <graft/cli/commands/print.hpp>
#include <graft/cli/commands/run.hpp>
#include <graft/cli/console.hpp>
#include <graft/cli/driver.hpp>
#include <graft/eval/run/failure.hpp>
#include <graft/graph/context.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <graft/support/suggestion.hpp>
#include <graft/support/version.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace graft {
namespace detail {

inline std::string usage_error(const CLI::App& app, std::span<const std::string> arguments,
                               const CLI::ParseError& error) {
  const auto word = std::ranges::find_if(arguments, [](const std::string& text) { return !text.starts_with('-'); });
  if (!app.get_subcommands().empty() || word == arguments.end()) {
    return concat(error.what(), "; see ", app.get_name(), " --help");
  }
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  return unknown_name("command", *word, commands).message;
}

inline std::vector<NamedBackend> backends_with_kernels(const Toolset& tools) {
  std::vector<NamedBackend> backends = tools.backends;
  for (NamedBackend& backend : backends) {
    backend.make = [&tools, plain = std::move(backend.make)] {
      Result<Backend> made = plain();
      for (std::size_t i = 0; made && i < tools.kernels.size(); ++i) tools.kernels[i](*made);
      return made;
    };
  }
  return backends;
}

inline Exit run_command(const Toolset& tools, std::span<const std::string> arguments, Streams streams) {
  // Known before parsing, since an error in parsing is reported in that form too.
  const auto options_end = std::ranges::find(arguments, "--");
  Console console(tools.program, streams, std::find(arguments.begin(), options_end, "--json") != options_end);

  CLI::App app("Rewrites, checks, partitions, chunks, places, runs and compares the graphs of models that "
               "torch.export.save wrote.",
               tools.program);
  app.require_subcommand(1);
  app.set_version_flag("--version", std::string(release), "Show the release of graft");
  app.footer("Exit status: 0 done, 1 the answer is no, 2 bad input or usage.");
  const std::vector<NamedBackend> backends = backends_with_kernels(tools);
  OptCommand opt;
  PrintCommand print;
  RunCommand runner;
  CheckCommand checker;
  PartitionCommand partitioner;
  ChunkCommand chunker;
  CompareCommand comparer;
  PlaceCommand placer;
  CLI::App* const opt_line = opt.declare(app, backends, tools.targets);
  CLI::App* const print_line = print.declare(app);
  CLI::App* const run_line = runner.declare(app, backends);
  CLI::App* const check_line = checker.declare(app, tools.targets);
  CLI::App* const partition_line = partitioner.declare(app, tools.targets);
  CLI::App* const chunk_line = chunker.declare(app, backends);
  CLI::App* const compare_line = comparer.declare(app, backends);
  CLI::App* const place_line = placer.declare(app, tools.chips);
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
    return console.finish(Exit::done, "", help, [&](JsonWriter& json) { json.key("help").string(help); });
  } catch (const CLI::CallForVersion&) {
    return console.finish(Exit::done, "", concat("graft ", release, '\n'),
                          [](JsonWriter& json) { json.key("version").string(release); });
  } catch (const CLI::ParseError& error) {
    return console.fail(usage_error(app, arguments, error));
  }
  const Result<Exit> exit = catching([&]() -> Result<Exit> {
    const Result<Context> context = Context::make(tools.ops);
    if (!context) return context.error();
    if (run_line->parsed()) return runner.run(*context, console);
    if (check_line->parsed()) return checker.run(*context, console);
    if (partition_line->parsed()) return partitioner.run(*context, console);
    if (chunk_line->parsed()) return chunker.run(*context, console);
    if (compare_line->parsed()) return comparer.run(*context, console);
    if (place_line->parsed()) return placer.run(*context, console);
    return opt_line->parsed() ? opt.run(*context, tools.passes, console) : print.run(*context, console);
  });
  return exit ? *exit : console.fail(exit.error().message);
}

} // namespace detail

/// The driver without any op, pass, back end, target or chip. `program` is the name in its help and its errors.
inline Driver bare_driver(std::string program) { return {std::move(program), detail::run_command}; }

} // namespace graft
