// `graft chunk`.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <graft/cli/commands/chunk_report.hpp>
#include <graft/cli/options/backends.hpp>
#include <graft/cli/options/byte_count.hpp>
#include <graft/cli/options/model_options.hpp>
#include <graft/cli/options/output_paths.hpp>
#include <graft/io/live_bytes_svg.hpp>
#include <graft/io/model_chunk.hpp>
#include <system_error>

namespace graft::detail {

class ChunkCommand {
public:
  /// Adds the command, whose options `app` parses into this object. The first back end has the definitions.
  CLI::App* declare(CLI::App& app, const Toolset& tools) {
    backends_ = tools.backends;
    CLI::App* command = app.add_subcommand("chunk", "Make large intermediates exist only a piece at a time");
    command->add_option("IN", input_, "A .pt2 archive, or a graph as text")->required();
    CLI::Option* budget =
        command->add_option("--budget", budget_, "The most bytes that may be live at once, such as 128MB")
            ->type_name("SIZE");
    CLI::Option* pieces = command->add_option("--pieces", pieces_, "The number of pieces in each region")
                              ->type_name("N")
                              ->excludes(budget);
    command
        ->add_option("--most-pieces", most_pieces_,
                     concat("The most that a budget may lead to; by default ", ChunkOptions().most_pieces))
        ->type_name("N")
        ->excludes(pieces);
    command->add_option("-o,--output", output_, "Where to save the model; it may be IN")
        ->type_name("OUT")
        ->required()
        ->check(is_named);
    command->add_flag("--defer-scale", defers_, "Run regions with a tangent of 1, and scale their results afterwards");
    command->add_option("--svg", svg_, "Where to save a picture of the live bytes")->type_name("FILE")->check(is_named);
    declare_strip(*command, save_);
    declare_program(*command, load_);
    return command;
  }

  Exit run(const Context& context, Console& console) const {
    Result<ChunkOptions> options = parse_options();
    if (!options) return console.fail(options.error().message);
    const Result<Backend> backend = backends_.empty() ? Backend() : backends_[0].make();
    if (!backend) return console.fail(backend.error().message);
    console.progress("loading");
    Result<Model> model = load_model(context, input_, load_);
    if (!model) return console.fail_to_load(model.error());
    if (defers_) options->defer_scale_by = tangent_inputs(model->graph());
    if (defers_ && options->defer_scale_by.empty())
      return console.fail("--defer-scale needs a joint graph, with an input whose name begins with tangents_");

    console.progress("chunking");
    const Result<ChunkReport> report = auto_chunk(*model, backend->definitions, *options);
    if (!report) return console.fail(report.error().message);
    console.progress("saving");
    if (const Status saved = stage(*model, *report, options->budget, console.files()); !saved)
      return console.fail(saved.error().message);

    const std::string error = failure_text(*report, options->budget);
    const std::string text = concat(to_text(*report, model->graph()), "wrote ", printable(output_), '\n');
    return console.finish(error.empty() ? Exit::done : Exit::no, error, text, [&](JsonWriter& json) {
      write_or_null(json.key("budget"), options->budget);
      write_members(json, *report, model->graph());
      json.key("output").string(printable(output_));
    });
  }

private:
  static Result<std::size_t> parse_count(std::string_view option, const std::string& text) {
    std::size_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error == std::errc{} && end == text.data() + text.size() && count > 0) return count;
    return failure(option, ": `", text, "` is no whole number above 0");
  }

  Result<ChunkOptions> parse_options() const {
    if (!budget_ && !pieces_) return failure("--budget or --pieces is required");
    const Result<std::size_t> amount = budget_ ? parse_byte_count(*budget_) : parse_count("--pieces", *pieces_);
    if (!amount) return failure(budget_ ? "--budget: " : "", amount.error().message);
    ChunkOptions options;
    (budget_ ? options.budget : options.pieces) = *amount;
    const Result<std::size_t> most = most_pieces_ ? parse_count("--most-pieces", *most_pieces_) : options.most_pieces;
    if (!most) return most.error();
    options.most_pieces = *most;
    if (const Status allowed = check_outputs({output_, svg_}); !allowed) return allowed.error();
    if (const Status allowed = check_outputs({svg_}, {input_}); !allowed) return allowed.error();
    return options;
  }

  static std::string failure_text(const ChunkReport& report, std::optional<std::size_t> budget) {
    if (is_unbounded(report)) return "the peak is unknown, since a size has no upper bound";
    if (!budget || !report.obstacle) return {};
    return concat("the budget of ", *budget, " bytes is not met: the best peak is ", report.after.peak,
                  ", and the floor ", report.after.floor);
  }

  Status stage(const Model& model, const ChunkReport& report, std::optional<std::size_t> budget,
               OutputFiles& files) const {
    if (!svg_.empty() && !is_unbounded(report)) {
      if (Status saved = files.add_text(svg_, to_svg(report, budget)); !saved) return saved;
    }
    return stage_output(model, input_, output_, save_, files);
  }

  Span<const NamedBackend> backends_;
  std::string input_;
  std::string output_;
  std::string svg_;
  std::optional<std::string> budget_;
  std::optional<std::string> pieces_;
  std::optional<std::string> most_pieces_;
  LoadOptions load_;
  SaveOptions save_;
  bool defers_ = false;
};

} // namespace graft::detail
