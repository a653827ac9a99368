// `graft partition`.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <graft/cli/commands/partition_report.hpp>
#include <graft/cli/commands/region_folder.hpp>
#include <graft/cli/console.hpp>
#include <graft/cli/driver.hpp>
#include <graft/cli/options/model_options.hpp>
#include <graft/cli/options/output_paths.hpp>
#include <graft/cli/options/target_option.hpp>
#include <graft/io/dot.hpp>
#include <system_error>
#include <vector>

namespace graft::detail {

class PartitionCommand {
public:
  /// Adds the command, whose options `app` parses into this object.
  CLI::App* declare(CLI::App& app, const Toolset& tools) {
    CLI::App* command = app.add_subcommand("partition", "Group the nodes that a target takes into regions");
    command->add_option("IN", input_, "A .pt2 archive, or a graph as text")->required();
    target_.declare(*command, tools.targets);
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
    declare_strip(*command, save_);
    declare_program(*command, load_);
    return command;
  }

  Exit run(const Context& context, Console& console) const {
    if (const Status named = target_.check(); !named) return console.fail(named.error().message);
    if (output_.empty() && folder_.empty() && (save_.keep_custom_ops || save_.strip))
      return console.fail(concat(save_.strip ? "--strip" : "--keep-custom-ops", " requires --output or --regions"));
    if (const Status allowed = check_outputs({output_}, {target_.file()}); !allowed)
      return console.fail(allowed.error().message);
    console.progress("loading");
    const Result<Model> model = load_model(context, input_, load_);
    if (!model) return console.fail_to_load(model.error());
    const Result<AnyTarget> target = target_.make(model->graph());
    const Result<Partition> found = target ? partition(*model, *target) : target.error();
    if (!found) return console.fail(found.error().message);

    PartitionReport report(*model, *found);
    console.progress("saving");
    if (const Status saved = stage(*model, *found, report, console.files()); !saved)
      return console.fail(saved.error().message);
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
  Status stage(const Model& model, const Partition& found, PartitionReport& report, OutputFiles& files) const {
    Model host = model;
    if (Status outlined = output_.empty() ? Status() : outline(host.graph(), found); !outlined) return outlined;
    if (Status staged = folder_.empty() ? Status() : stage_regions(model, found, report, files); !staged) return staged;
    return output_.empty() ? Status() : stage_output(host, input_, output_, save_, files);
  }

  Status stage_regions(const Model& model, const Partition& found, PartitionReport& report, OutputFiles& files) const {
    if (Status made = files.add_folder(folder_); !made) return made;
    const Result<std::vector<std::filesystem::path>> surplus = surplus_regions(folder_, found.regions.size());
    if (!surplus) return surplus.error();
    std::vector<std::filesystem::path> paths;
    paths.reserve(found.regions.size() + surplus->size());
    while (paths.size() < found.regions.size())
      paths.push_back(std::filesystem::path(folder_) / region_file_name(paths.size()));
    paths.insert(paths.end(), surplus->begin(), surplus->end());
    if (Status allowed = check_regions(paths); !allowed) return allowed;
    // A region's weights get new checksums, and may be copies of parts of a payload.
    for (const InputSpec& spec : model.inputs()) {
      if (Status intact = spec.weight ? verify_checksum(*spec.weight) : Status(); !intact) return intact;
    }
    const FixedWeights weights = fixed_weights(model);
    for (std::size_t i = 0; i < found.regions.size(); ++i) {
      const Result<Model> region = extract(model, found.regions[i], weights);
      if (Status staged = region ? stage_pt2(*region, paths[i], save_, files) : region.error(); !staged) return staged;
      report.set_file(i, paths[i].string());
    }
    for (const std::filesystem::path& path : *surplus) files.remove(path);
    return {};
  }

  /// `paths` are about to be written or removed.
  Status check_regions(Span<const std::filesystem::path> paths) const {
    for (const std::filesystem::path& path : paths) {
      if (std::error_code absent; std::filesystem::equivalent(path, input_, absent))
        return failure(path.string(), ": it is IN, which a region would replace");
      if (Status allowed = check_outputs({path.string()}, {output_, target_.file()}); !allowed) return allowed;
    }
    const std::filesystem::path name = std::filesystem::path(output_).filename();
    if (region_number(name.string()) && is_same_file(output_, folder_ / name))
      return failure(output_, ": it would pass for a region; give OUT another name");
    return {};
  }

  std::string input_;
  std::string output_;
  std::string folder_;
  TargetOption target_;
  LoadOptions load_;
  SaveOptions save_;
  bool dot_ = false;
};

} // namespace graft::detail
