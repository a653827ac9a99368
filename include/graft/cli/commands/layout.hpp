// `graft layout`.
#pragma once

#include <CLI/CLI.hpp>
#include <graft/cli/console.hpp>
#include <graft/cli/driver.hpp>
#include <graft/cli/options/model_options.hpp>
#include <graft/cli/options/target_option.hpp>
#include <graft/io/model_layout.hpp>
#include <graft/support/byte_text.hpp>

namespace graft::detail {

class LayoutCommand {
public:
  /// Adds the command, whose options `app` parses into this object.
  CLI::App* declare(CLI::App& app, const Toolset& tools) {
    targets_ = tools.targets;
    CLI::App* command = app.add_subcommand("layout", "Give each tensor an order of dims that suits a target");
    declare_input(*command, input_)->required();
    add_named(*command, "--target", "NAME", target_, "One of " + listed(names_of(targets_, &AnyTarget::name)))
        ->required();
    command->add_flag("--free-inputs", options_.free_inputs, "Let the inputs have other orders");
    command->add_flag("--free-outputs", options_.free_outputs, "Let the outputs have other orders");
    CLI::Option* output = add_named(*command, "-o,--output", "OUT", output_, "Where to save the model; it may be IN");
    declare_keep_custom_ops(*command, save_)->needs(output);
    declare_strip(*command, save_)->needs(output);
    declare_program(*command, load_);
    return command;
  }

  Exit run(const Context& context, Console& console) const {
    const AnyTarget& target = named(targets_, target_, "target", &AnyTarget::name);
    check_outputs({output_});
    Model model = load_input(context, input_, load_, console);
    console.progress("laying out");
    const LayoutReport report = or_refuse(input_, lay_out(model, target, options_));
    console.progress("saving");
    if (!output_.empty()) save_output(model, input_, output_, save_, console);
    return console.finish(Exit::done, "", text(report) + console.written_line(output_),
                          [&](JsonWriter& json) { write(json, report); });
  }

private:
  static std::string copies_text(std::size_t count, std::size_t bytes) {
    return concat(count, count == 1 ? " copy" : " copies", count > 0 ? " of " + byte_count_text(bytes) : "");
  }

  static std::string text(const LayoutReport& report) {
    using layouts::order_text;
    const auto copy = [](const LayoutCopy& one) {
      return concat("copy %", printable(one.value), " from the order ", order_text(one.from_order), " to ",
                    order_text(one.to_order), ", ", byte_count_text(one.bytes), "\n  ", printable(to_string(one)),
                    '\n');
    };
    const auto ends = [](std::string_view kind, const std::vector<ChangedEnd>& changed) {
      return join(changed, "", [&](const ChangedEnd& end) {
        return concat(kind, " %", printable(end.name), " has the order ", order_text(end.order), '\n');
      });
    };
    const auto left = [](const NodeNote& note) { return concat("left ", printable(to_string(note)), '\n'); };
    std::string text = concat(join(report.copies, "", copy), ends("input", report.inputs),
                              ends("output", report.outputs), join(report.left, "", left));
    if (report.weights_reordered > 0) text += concat("weights reordered: ", report.weights_reordered, '\n');
    if (report.removed_copies > 0)
      text += concat("no longer needed: ", copies_text(report.removed_copies, report.removed_bytes), '\n');
    return concat(text, copies_text(report.copies.size(), report.bytes_copied),
                  report.is_proven_least && !report.copies.empty() ? ", the least possible" : "",
                  "; converting around every op takes ", copies_text(report.naive_copies, report.naive_bytes_copied),
                  '\n');
  }

  static void write_order(JsonWriter& json, const Ints& order) {
    json.array([&] {
      for (const std::int64_t dim : order) json.integer(dim);
    });
  }

  void write(JsonWriter& json, const LayoutReport& report) const {
    json.key("target").string(printable(target_));
    for (const auto& [key, count] : {std::pair("copies", report.copies.size()),
                                     {"bytes_copied", report.bytes_copied},
                                     {"naive_copies", report.naive_copies},
                                     {"naive_bytes_copied", report.naive_bytes_copied},
                                     {"removed_copies", report.removed_copies},
                                     {"removed_bytes", report.removed_bytes},
                                     {"weights_reordered", report.weights_reordered}})
      json.key(key).integer(count);
    json.key("proven_least").boolean(report.is_proven_least);
    json.key("reasons").objects(report.copies, [&](const LayoutCopy& copy) {
      write_members(json, copy);
      json.key("value").string(copy.value);
      json.key("bytes").integer(copy.bytes);
      write_order(json.key("from_order"), copy.from_order);
      write_order(json.key("to_order"), copy.to_order);
    });
    const auto write_end = [&](const ChangedEnd& end) {
      json.key("name").string(end.name);
      write_order(json.key("order"), end.order);
    };
    json.key("inputs").objects(report.inputs, write_end);
    json.key("outputs").objects(report.outputs, write_end);
    write_notes(json.key("left"), report.left);
    json.key("output").string_or_null(printable(output_));
  }

  Span<const AnyTarget> targets_;
  std::string input_;
  std::string output_;
  std::string target_;
  LayoutOptions options_;
  LoadOptions load_;
  SaveOptions save_;
};

} // namespace graft::detail
