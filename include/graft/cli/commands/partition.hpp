// `graft partition`.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <graft/cli/commands/partition_report.hpp>
#include <graft/cli/commands/region_folder.hpp>
#include <graft/cli/console.hpp>
#include <graft/cli/driver.hpp>
#include <graft/cli/options/model_options.hpp>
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
    declare_input(*command, input_)->required();
    target_.declare(*command, tools.targets);
    add_named(*command, "-o,--output", "OUT", output_,
              "Where to save the model with a subgraph for each region; it may be IN");
    add_named(*command, "--regions", "DIR", folder_, "A folder in which to save each region as a model of its own");
    command->add_flag("--dot", dot_,
                      "Write the graph in Graphviz's DOT, with a colour for each region, instead of the report");
    declare_keep_custom_ops(*command, save_);
    declare_strip(*command, save_);
    declare_program(*command, load_);
    return command;
  }

  Exit run(const Context& context, Console& console) const {
    target_.check();
    if (output_.empty() && folder_.empty() && (save_.keep_custom_ops || save_.strip))
      refuse(save_.strip ? "--strip" : "--keep-custom-ops", " requires --output or --regions");
    check_outputs({output_}, {target_.file()});
    const Model model = load_input(context, input_, load_, console);
    const AnyTarget target = or_refuse(target_.make(model.graph(), console));
    const Partition found = or_refuse(partition(model, target));

    PartitionReport report(model, found);
    console.progress("saving");
    Model host = model;
    if (!output_.empty()) or_refuse(outline(host.graph(), found));
    if (Memory* const memory = console.memory_of(folder_)) keep_regions(model, found, *memory);
    else if (!folder_.empty()) stage_regions(model, found, report, console.files());
    if (!output_.empty()) save_output(host, input_, output_, save_, console);
    const std::string text = dot_ ? to_dot(model.graph(), {.regions = found.regions})
                                  : report.text() + (output_.empty() ? "" : console.written_line(output_));
    return console.finish(Exit::done, "", text, [&](JsonWriter& json) {
      json.key("target").string(printable(target.name()));
      report.write(json);
      json.key("output").string_or_null(printable(output_));
      if (dot_) json.key("dot").string(text);
    });
  }

private:
  void keep_regions(const Model& model, const Partition& found, Memory& memory) const {
    const FixedWeights weights = fixed_weights(model);
    for (const Region& region : found.regions) memory.keep(folder_, or_refuse(extract(model, region, weights)), save_);
  }

  void stage_regions(const Model& model, const Partition& found, PartitionReport& report, OutputFiles& files) const {
    or_refuse(files.add_folder(folder_));
    const std::vector<std::filesystem::path> surplus = or_refuse(surplus_regions(folder_, found.regions.size()));
    std::vector<std::filesystem::path> paths;
    paths.reserve(found.regions.size() + surplus.size());
    while (paths.size() < found.regions.size())
      paths.push_back(std::filesystem::path(folder_) / region_file_name(paths.size()));
    paths.insert(paths.end(), surplus.begin(), surplus.end());
    check_regions(paths);
    // A region's weights get new checksums, and may be copies of parts of a payload.
    for (const InputSpec& spec : model.inputs()) {
      if (spec.weight) or_refuse(verify_checksum(*spec.weight));
    }
    const FixedWeights weights = fixed_weights(model);
    for (std::size_t i = 0; i < found.regions.size(); ++i) {
      or_refuse(stage_pt2(or_refuse(extract(model, found.regions[i], weights)), paths[i], save_, files));
      report.set_file(i, paths[i].string());
    }
    for (const std::filesystem::path& path : surplus) files.remove(path);
  }

  /// `paths` are about to be written or removed.
  void check_regions(Span<const std::filesystem::path> paths) const {
    for (const std::filesystem::path& path : paths) {
      if (std::error_code absent; std::filesystem::equivalent(path, input_, absent))
        refuse(path.string(), ": it is IN, which a region would replace");
      check_outputs({path.string()}, {output_, target_.file()});
    }
    const std::filesystem::path name = std::filesystem::path(output_).filename();
    if (region_number(name.string()) && is_same_file(output_, folder_ / name))
      refuse(output_, ": it would pass for a region; give OUT another name");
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
