// `graft partition`.
#pragma once

#include <CLI/CLI.hpp>
#include <cstddef>
#include <filesystem>
#include <graft/cli/console.hpp>
#include <graft/cli/output_paths.hpp>
#include <graft/cli/partition_report.hpp>
#include <graft/cli/target_option.hpp>
#include <graft/io/dot.hpp>
#include <graft/io/model_files.hpp>
#include <graft/io/model_regions.hpp>
#include <span>
#include <string>
#include <system_error>

namespace graft::detail {

class PartitionCommand {
public:
  /// Adds the command, whose options `app` parses into this object.
  CLI::App* declare(CLI::App& app, std::span<const AnyTarget> targets) {
    CLI::App* command = app.add_subcommand("partition", "Group the nodes that a target takes into regions");
    command->add_option("IN", input_, "A .pt2 archive, or a graph as text")->required();
    target_.declare(*command, targets);
    command->add_option("-o,--output", output_, "Where to save the model with a subgraph for each region; it may be IN")
        ->type_name("OUT")
        ->check(is_named);
    command->add_option("--regions", folder_, "A folder in which to save each region as a model of its own")
        ->type_name("DIR")
        ->check(is_named);
    command->add_flag("--dot", dot_,
                      "Write the graph in Graphviz's DOT, with a colour for each region, instead of the report");
    command->add_flag("--keep-custom-ops", save_.keep_custom_ops,
                      "Do not spell out ops that have a definition; stock PyTorch cannot load those");
    return command;
  }

  Exit run(const Context& context, Console& console) const {
    if (const Status named = target_.check(); !named) return console.fail(named.error().message);
    if (const Status allowed = check_outputs({output_}, {target_.file()}); !allowed)
      return console.fail(allowed.error().message);
    console.progress("loading");
    const Result<Model> model = load_model(context, input_);
    if (!model) return console.fail_to_load(model.error());
    const Result<AnyTarget> target = target_.make(model->graph());
    const Result<Partition> found = target ? partition(*model, *target) : target.error();
    if (!found) return console.fail(found.error().message);

    PartitionReport report(*model, *found);
    console.progress("saving");
    if (const Status saved = save(*model, *found, report); !saved) return console.fail(saved.error().message);
    const std::string text = dot_ ? to_dot(model->graph(), {.regions = found->regions})
                                  : report.text() + (output_.empty() ? "" : concat("wrote ", printable(output_), '\n'));
    return console.finish(Exit::done, "", text, [&](JsonWriter& json) {
      json.key("target").string(printable(target->name()));
      report.write(json);
      if (output_.empty()) json.key("output").null();
      else json.key("output").string(printable(output_));
      if (dot_) json.key("dot").string(text);
    });
  }

private:
  /// OUT comes last, so that it is as it was after any failure.
  Status save(const Model& model, const Partition& found, PartitionReport& report) const {
    Model host = model;
    if (Status outlined = output_.empty() ? Status() : outline(host.graph(), found); !outlined) return outlined;
    if (Status saved = folder_.empty() ? Status() : save_regions(model, found, report); !saved) return saved;
    return output_.empty() ? Status() : save_model(host, output_, save_);
  }

  Status save_regions(const Model& model, const Partition& found, PartitionReport& report) const {
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    if (error) return failure(folder_, ": the folder cannot be made: ", error.message());
    const auto path = [&](std::size_t number) {
      return std::filesystem::path(folder_) / concat("region_", number, ".pt2");
    };
    for (std::size_t i = 0; i < found.regions.size(); ++i) {
      if (std::filesystem::equivalent(path(i), input_, error))
        return failure(path(i).string(), ": it is IN, which a region would replace");
      if (Status allowed = check_outputs({path(i).string()}, {output_, target_.file()}); !allowed) return allowed;
    }
    const FixedWeights weights = fixed_weights(model);
    for (std::size_t i = 0; i < found.regions.size(); ++i) {
      const Result<Model> region = extract(model, found.regions[i], weights);
      if (Status saved = region ? save_model(*region, path(i), save_) : region.error(); !saved) return saved;
      report.set_file(i, path(i).string());
    }
    return {};
  }

  std::string input_;
  std::string output_;
  std::string folder_;
  TargetOption target_;
  SaveOptions save_;
  bool dot_ = false;
};

} // namespace graft::detail
