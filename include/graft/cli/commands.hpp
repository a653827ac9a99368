// Parses the command line, and runs the command that it names.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <functional>
#include <graft/cli/commands/added.hpp>
#include <graft/cli/commands/check.hpp>
#include <graft/cli/commands/chunk.hpp>
#include <graft/cli/commands/compare.hpp>
#include <graft/cli/commands/layout.hpp>
#include <graft/cli/commands/opt.hpp>
#include <graft/cli/commands/partition.hpp>
#include <graft/cli/commands/place.hpp>
#include <graft/cli/commands/plan.hpp>
#include <graft/cli/commands/print.hpp>
#include <graft/cli/commands/prove.hpp>
#include <graft/cli/commands/run.hpp>
#include <graft/cli/console.hpp>
#include <graft/cli/driver.hpp>
#include <graft/support/version.hpp>
#include <memory>
#include <vector>

namespace graft {
namespace detail {

inline std::string usage_error(const CLI::App& app, Span<const std::string> arguments, const CLI::ParseError& error) {
  const auto word = lean::find_if(arguments, [](const std::string& text) { return !text.starts_with('-'); });
  if (!app.get_subcommands().empty() || word == arguments.end()) {
    return concat(error.what(), "; see ", app.get_name(), " --help");
  }
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  return unknown_name("command", *word, commands).message;
}

/// The same tools, but each back end gets the kernels that were added.
inline Toolset with_kernels(const Toolset& tools) {
  Toolset joined = tools;
  for (NamedBackend& backend : joined.backends) {
    backend.make = [&tools, plain = std::move(backend.make)] {
      Result<Backend> made = plain();
      for (std::size_t i = 0; made && i < tools.kernels.size(); ++i) tools.kernels[i](*made);
      return made;
    };
  }
  return joined;
}

/// A command that has been added to a command line.
struct DeclaredCommand {
  CLI::App* line;
  std::function<Exit(const Context&, Console&)> run;
};

/// What is offered must outlive the command.
template <class Command, class Offered = Toolset>
DeclaredCommand declare_command(CLI::App& app, const std::type_identity_t<Offered>& offered) {
  const auto command = std::make_shared<Command>();
  return {command->declare(app, offered),
          [command](const Context& context, Console& console) { return command->run(context, console); }};
}

/// In the order of the help.
inline constexpr std::array command_table{
    declare_command<OptCommand>,     declare_command<PrintCommand>,     declare_command<RunCommand>,
    declare_command<CheckCommand>,   declare_command<PartitionCommand>, declare_command<ChunkCommand>,
    declare_command<CompareCommand>, declare_command<PlaceCommand>,     declare_command<LayoutCommand>,
    declare_command<PlanCommand>,    declare_command<ProveCommand>};

inline void declare_json(CLI::App& line) {
  line.add_flag("--json")
      ->description("Print one JSON object on standard output, also for an error")
      ->disable_flag_override();
}

inline std::vector<const OpDef*> all_ops(const Toolset& tools, const Memory* memory) {
  std::vector<const OpDef*> ops = tools.ops;
  for (const OpDef* brought : memory != nullptr ? memory->ops() : Span<const OpDef* const>()) {
    if (!lean::contains(tools.ops, brought->name(), &OpDef::name)) ops.push_back(brought);
  }
  return ops;
}

inline Exit run_command(const Toolset& tools, Span<const std::string> arguments, Streams streams, Memory* memory) {
  // Known before parsing, since an error in parsing is reported in that form too.
  const auto options_end = lean::find(arguments, "--");
  Console console(tools.program, streams, std::find(arguments.begin(), options_end, "--json") != options_end, memory);

  CLI::App app("Rewrites, checks, partitions, chunks, places, runs and compares the graphs of models that "
               "torch.export.save wrote.",
               tools.program);
  app.require_subcommand(1);
  app.set_version_flag("--version", std::string(release), "Show the release of graft");
  app.footer("Exit status: 0 done, 1 the answer is no, 2 bad input or usage.");
  declare_json(app);
  const Toolset offered = with_kernels(tools);
  std::vector<DeclaredCommand> commands;
  for (const auto declare : command_table) declare_json(*commands.emplace_back(declare(app, offered)).line);
  for (const OfferedCommand& added : tools.commands) {
    std::erase_if(commands, [&](const DeclaredCommand& stock) {
      return stock.line->get_name() == added.name && app.remove_subcommand(stock.line);
    });
    try {
      declare_json(*commands.emplace_back(declare_command<AddedCommand, OfferedCommand>(app, added)).line);
    } catch (const CLI::ConstructionError& error) {
      return console.fail(concat("the command ", added.name, " cannot be declared: ", std::string_view(error.what())));
    }
  }

  try {
    app.parse(
        std::vector<std::string>(std::reverse_iterator(arguments.end()), std::reverse_iterator(arguments.begin())));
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
    const Context context = or_refuse(Context::make(all_ops(tools, memory)));
    const auto is_chosen = [](const DeclaredCommand& command) { return command.line->parsed(); };
    try {
      return lean::find_if(commands, is_chosen)->run(context, console);
    } catch (const LoadFailure& failed) {
      return console.fail_to_load(failed.error);
    }
  });
  return exit ? *exit : console.fail(exit.error().message);
}

} // namespace detail

/// The driver without any op, pass, back end, target or chip. `program` is the name in its help and its errors.
inline Driver bare_driver(std::string program) { return {std::move(program), detail::run_command}; }

} // namespace graft
