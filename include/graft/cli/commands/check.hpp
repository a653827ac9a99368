// `graft check`.
#pragma once

#include <CLI/CLI.hpp>
#include <graft/cli/console.hpp>
#include <graft/cli/driver.hpp>
#include <graft/cli/options/model_options.hpp>
#include <graft/cli/options/target_option.hpp>
#include <graft/io/model_check.hpp>
#include <vector>

namespace graft::detail {

class CheckCommand {
public:
  /// Adds the command, whose options `app` parses into this object.
  CLI::App* declare(CLI::App& app, const Toolset& tools) {
    targets_ = tools.targets;
    CLI::App* command =
        app.add_subcommand("check", "Validate a model's structure, types and dtypes without running it");
    command->add_option("IN", input_, "A .pt2 archive, or a graph as text")->required();
    command->add_option("--profile", profile_, "Whose rules for dtypes hold: " + listed(profiles()))->type_name("NAME");
    declare_program(*command, load_);
    return command;
  }

  Exit run(const Context& context, Console& console) const {
    const auto target = lean::find(targets_, profile_, &AnyTarget::name);
    if (target == targets_.end() && profile_ != default_profile)
      return console.fail(unknown_name("profile", profile_, profiles()).message);
    console.progress("loading");
    const Result<Model> model = load_model(context, input_, load_);
    if (!model) return console.fail_to_load(model.error());
    console.progress("checking");
    const Result<CheckReport> report = target == targets_.end() ? check(*model) : check(*model, *target);
    if (!report) return console.fail(report.error().message);
    const std::size_t count = report->violations.size();
    return console.finish(count == 0 ? Exit::done : Exit::no,
                          count == 0 ? "" : concat(count, count == 1 ? " violation" : " violations"), text(*report),
                          [&](JsonWriter& json) { write(json, *report); });
  }

private:
  static constexpr std::string_view default_profile = "pytorch";

  std::vector<std::string> profiles() const {
    std::vector<std::string> names = names_of(targets_);
    names.emplace(names.begin(), default_profile);
    return names;
  }

  std::string text(const CheckReport& report) const {
    std::string lines;
    for (const Violation& violation : report.violations) {
      lines += concat(printable(to_string(violation)),
                      violation.cast ? concat("; cast it to ", to_string(*violation.cast)) : "", '\n');
    }
    for (const NodeNote& note : report.unchecked) lines += concat("not checked: ", printable(to_string(note)), '\n');
    return concat(lines, "profile ", profile_, ": ", report.checked, " nodes checked, ", report.unchecked.size(),
                  " not", report.violations.empty() ? "; no violations\n" : "\n");
  }

  static void write(JsonWriter& json, const Violation& violation) {
    constexpr std::string_view kinds[] = {"structure", "type", "dtype"};
    const auto write_dtype = [&](std::string_view key, std::optional<Dtype> dtype) {
      if (dtype) json.key(key).string(to_string(*dtype));
      else json.key(key).null();
    };
    write_members(json, violation);
    json.key("kind").string(kinds[static_cast<std::size_t>(violation.kind)]);
    if (violation.slot.empty()) json.key("slot").null();
    else json.key("slot").string(violation.slot);
    write_dtype("found", violation.found);
    json.key("allowed").array([&] {
      for (const Dtype dtype : violation.allowed) json.string(to_string(dtype));
    });
    write_dtype("cast", violation.cast);
  }

  void write(JsonWriter& json, const CheckReport& report) const {
    json.key("profile").string(profile_);
    json.key("checked").integer(report.checked);
    json.key("violations").array([&] {
      for (const Violation& violation : report.violations) json.object([&] { write(json, violation); });
    });
    json.key("unchecked").array([&] {
      for (const NodeNote& note : report.unchecked) json.object([&] { write_members(json, note); });
    });
  }

  Span<const AnyTarget> targets_;
  std::string input_;
  LoadOptions load_;
  std::string profile_{default_profile};
};

} // namespace graft::detail
