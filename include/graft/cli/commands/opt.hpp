// `graft opt`.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <graft/cli/commands/node_faults.hpp>
#include <graft/cli/commands/opt_report.hpp>
#include <graft/cli/console.hpp>
#include <graft/cli/driver.hpp>
#include <graft/cli/options/byte_count.hpp>
#include <graft/cli/options/input_source.hpp>
#include <graft/cli/options/model_options.hpp>
#include <graft/cli/options/pass_option.hpp>
#include <graft/cli/options/run_option.hpp>
#include <graft/cli/options/target_option.hpp>
#include <graft/passes/autocast.hpp>
#include <graft/rewrite/explain.hpp>
#include <vector>

namespace graft::detail {

class OptCommand {
public:
  /// Adds the command, whose options `app` parses into this object.
  CLI::App* declare(CLI::App& app, const Toolset& tools) {
    CLI::App* command = app.add_subcommand("opt", "Run passes over a model, and save it");
    CLI::Option* input = declare_input(*command, input_);
    CLI::Option* passes = passes_.declare(*command, tools.passes);
    CLI::Option* output = add_named(*command, "-o,--output", "OUT", output_,
                                    "Where to save, which may be IN; without it, nothing is written");
    add_named(*command, "--verify", "X", verify_,
              "Run the model before and after on the inputs in a safetensors file, and name the first rewrite "
              "that changes a result");
    command
        ->add_flag("--verify-each", verifies_each_,
                   "Check the types after each pass, and with --verify the results too")
        ->needs(passes);
    command->add_flag("--print-after-each", prints_each_, "Show the graph on standard error after each pass")
        ->needs(passes);
    add_named(*command, "--explain", "RULE", explained_,
              "Show where a rule of the passes came nearest to applying, and why it did not");
    command->add_flag("--trace", traced_, "List each change that the passes make");
    backend_.declare(*command, tools.backends, "What runs the ops for folding and --verify");
    target_.declare(*command, tools.targets);
    command->add_option("--fold-limit", fold_limit_, "By how much folding may grow the archive; by default 1MiB")
        ->type_name("SIZE");
    command->add_flag("!--no-fold-weights", fold_.weights,
                      "Do not freeze parameters and buffers, so that the file can be trained and takes checkpoints");
    command->add_flag("--fast-math", fast_math_, "Also apply the rules that hold only for finite values")
        ->needs(passes);
    command->add_flag("--fold-dequantize", fold_.dequantize, "Fold the dequantisation of constants too");
    declare_keep_custom_ops(*command, save_)->needs(output);
    declare_strip(*command, save_)->needs(output);
    declare_program(*command, load_);
    command->add_flag("--list", list_, "Show every pass with its options, and do nothing else")
        ->excludes(input, passes, output);
    command_ = command;
    available_ = tools.passes;
    return command;
  }

  Exit run(const Context& context, Console& console) const {
    if (list_) return list(console);
    const std::vector<ModelPass> passes = chosen(console);
    if (input_.empty()) refuse("IN is required");
    check_outputs({output_}, {verify_, target_.file()});
    if (target_.is_given()) target_.check();
    check_options_are_read(passes);
    const Backend backend = backend_.make();
    PassOptions options{backend, fold_};
    if (fold_limit_) options.fold.most_growth = or_refuse("--fold-limit", parse_byte_count(*fold_limit_));

    Stopwatch start;
    Model model = load_input(context, input_, load_, console);
    model.graph().store().allow_fast_math(fast_math_);
    OptReport report{.nodes_before = model.graph().size(), .load_seconds = start.seconds()};

    std::optional<AnyTarget> target;
    if (target_.is_given()) options.target = &target.emplace(or_refuse(target_.make(model.graph(), console)));
    std::optional<Model> before = verify_.empty() ? std::nullopt : std::optional(model);
    if (before) spell_out_autocast(before->graph());
    const std::vector<Datum> inputs = inputs_to_verify(before ? *before : model, backend, console);

    std::vector<NodeNote> faults = verifies_each_ ? type_faults(model.graph()) : std::vector<NodeNote>();
    run_watched(model, passes, options, report, [&](Span<const ModelPass> done) {
      const std::string& name = done.back().name;
      if (prints_each_)
        console.log(concat("# after ", name, " (", done.size(), " of ", passes.size(), ")\n", to_text(model.graph())));
      if (!verifies_each_) return;
      verify_types_after(name, model.graph(), faults);
      if (!before || done.size() == passes.size() || report.passes.back().report.stop == Stop::limit) return;
      Model now = model;
      spell_out_autocast(now.graph());
      // A later pass may replace the ops that cannot be run.
      if (const Status runs = check_runnable(now.graph(), backend); !runs)
        return report.passes.back().report.notes.push_back("its results were not compared: " + runs.error().message);
      console.progress("verifying");
      report.bad_rewrite = or_refuse("--verify", find_bad_rewrite(*before, now, done, options, inputs));
    });
    const auto finish = [&](Exit exit, std::string_view error) {
      return console.finish(exit, error, report.text() + console.written_line(report.output),
                            [&](JsonWriter& json) { report.write_members(json); });
    };
    if (!report.passes.empty() && report.passes.back().report.stop == Stop::limit) {
      const PassReport& last = report.passes.back();
      return finish(Exit::no, concat("the pass ", last.name, " does not come to an end; these rules keep applying: ",
                                     listed(last.report.looping)));
    }
    if (before && !report.bad_rewrite) {
      console.progress("verifying");
      report.bad_rewrite = or_refuse("--verify", find_bad_rewrite(*before, model, passes, options, inputs));
      report.verified = !report.bad_rewrite;
    }
    if (report.bad_rewrite) return finish(Exit::no, to_string(*report.bad_rewrite));
    if (output_.empty()) return finish(Exit::done, "");

    console.progress("saving");
    start = Stopwatch();
    SaveOptions save = save_;
    save.progress = [&](std::size_t done, std::size_t total) {
      console.progress(concat("saving: ", done >> 20, " of ", total >> 20, " MiB"));
    };
    save_output(model, input_, output_, save, console);
    report.save_seconds = start.seconds();
    report.output = output_;
    return finish(Exit::done, "");
  }

private:
  Exit list(Console& console) const {
    std::size_t width = 0;
    for (const ModelPass& pass : available_) width = std::max(width, pass.name.size());
    std::string text;
    for (const OfferedPass& pass : available_) {
      text += concat(pass.name, std::string(width + 2 - pass.name.size(), ' '), pass.summary, '\n');
      for (const Option& option : pass.options)
        text += concat(std::string(width + 4, ' '), option.name, ": ", help_line(option), '\n');
    }
    return console.finish(Exit::done, "", text, [&](JsonWriter& json) {
      json.key("passes").objects(available_, [&](const OfferedPass& pass) {
        json.key("name").string(pass.name);
        json.key("summary").string(pass.summary);
        json.key("options").objects(pass.options, [&](const Option& option) { write_option(json, option); });
      });
    });
  }

  static void write_option(JsonWriter& json, const Option& option) {
    const auto bound = [&](std::int64_t value, std::int64_t open) {
      return option.type == Option::Type::integer && value != open ? json.integer(value) : json.null();
    };
    json.key("name").string(option.name);
    json.key("help").string(option.help);
    json.key("type").string(type_name(option));
    write_value(json.key("default"), option);
    json.key("choices").strings(option.choices);
    json.key("least"), bound(option.least, INT64_MIN);
    json.key("greatest"), bound(option.greatest, INT64_MAX);
  }

  /// Refuses an option that would have no effect, since none of the chosen passes looks at it.
  void check_options_are_read(Span<const ModelPass> passes) const {
    constexpr std::pair<const char*, bool OptionsRead::*> options[] = {
        {"--target", &OptionsRead::target},        {"--ops", &OptionsRead::target},
        {"--fold-limit", &OptionsRead::fold},      {"--no-fold-weights", &OptionsRead::fold},
        {"--fold-dequantize", &OptionsRead::fold}, {"--backend", &OptionsRead::backend}};
    for (const auto& [option, is_read] : options) {
      if (command_->count(option) == 0 || (is_read == &OptionsRead::backend && !verify_.empty())) continue;
      std::vector<std::string> readers;
      for (const OfferedPass& pass : available_) {
        if (pass.reads.*is_read) readers.push_back(pass.name);
      }
      if (lean::any_of(passes, [&](const ModelPass& pass) { return lean::contains(readers, pass.name); })) continue;
      refuse(option, " would have no effect, since no pass in -p reads it",
             readers.empty() ? "" : "; those that do: ", listed(readers));
    }
  }

  /// A pass that was written by hand may break the graph, and one that folds passes over a weight that it cannot read.
  static Result<Report> run_checked(const ModelPass& pass, Model& model, const PassOptions& options) {
    Result<Report> report = pass.run(model, options);
    if (!report) return report;
    if (const Status formed = check_structure(model.graph()); !formed)
      return failure("it left a malformed graph: ", formed.error().message);
    const Status intact = check_known_damage(model);
    return intact ? std::move(report) : intact.error();
  }

  /// Refuses a fault that is not among `faults`, and leaves in those what is wrong now.
  static void verify_types_after(std::string_view pass, const Graph& graph, std::vector<NodeNote>& faults) {
    const std::vector<NodeNote> earlier = std::exchange(faults, type_faults(graph));
    const std::vector<NodeNote> made = new_faults(faults, earlier);
    if (made.empty()) return;
    refuse(pass, ": it left an ill-typed graph: ", to_string(made[0]),
           made.size() > 1 ? concat("; and ", made.size() - 1, " more") : "");
  }

  /// Fills in the report. `after_each` gets the passes that have run, and ends the run if it reports a bad rewrite.
  void run_watched(Model& model, Span<const ModelPass> passes, const PassOptions& options, OptReport& report,
                   FunctionRef<void(Span<const ModelPass>)> after_each) const {
    std::optional<Tracer> trace;
    std::optional<Explanation> explanation;
    if (traced_) trace.emplace(model.graph());
    if (!explained_.empty()) explanation.emplace(model.graph(), explained_);
    bool stopped = false;
    for (std::size_t i = 0; i < passes.size() && !stopped; ++i) {
      report.passes.push_back(or_refuse(run_passes(model, passes.subspan(i, 1), options)).front());
      const Unwatched quiet(model.graph().store());
      after_each(passes.first(i + 1));
      stopped = report.passes.back().report.stop == Stop::limit || report.bad_rewrite;
    }
    report.nodes_after = model.graph().size();
    if (trace) report.trace.emplace(trace->entries().begin(), trace->entries().end());
    if (!explanation || (stopped && !explanation->misses())) return;
    if (!explanation->misses()) refuse(no_such_rule(report.passes).message);
    report.explained = explained_;
    report.misses = *explanation->misses();
  }

  Error no_such_rule(Span<const PassReport> passes) const {
    if (passes.empty()) return failure("--explain needs the passes that run the rule; name them with -p");
    std::vector<std::string> known;
    for (const PassReport& pass : passes) {
      for (const RuleReport& rule : pass.report.rules) known.emplace_back(rule.name);
    }
    if (lean::contains(known, explained_)) return failure("--explain: ", explained_, " has no pattern to explain");
    return failure("--explain: ", unknown_name("rule", explained_, known).message);
  }

  /// None without `--verify`.
  std::vector<Datum> inputs_to_verify(const Model& model, const Backend& backend, const Console& console) const {
    if (verify_.empty()) return {};
    or_refuse("--verify", check_runnable(model.graph(), backend));
    return InputSource(verify_, console).inputs(model);
  }

  /// The passes that were asked for, each of which shows on the console when it starts.
  std::vector<ModelPass> chosen(Console& console) const {
    const std::vector<ChosenPass> all = passes_.chosen();
    std::vector<ModelPass> passes;
    for (const ChosenPass& one : all) {
      const std::string line = concat("running ", one.pass->name, " (", passes.size() + 1, " of ", all.size(), ')');
      passes.emplace_back(one.pass->name, "", [&console, line, one](Model& model, const PassOptions& options) {
        console.progress(line);
        return one.settings.during([&] { return run_checked(*one.pass, model, options); });
      });
    }
    return passes;
  }

  const CLI::App* command_ = nullptr;
  Span<const OfferedPass> available_;
  std::string input_;
  std::string output_;
  std::string verify_;
  std::string explained_;
  PassOption passes_;
  BackendOption backend_;
  TargetOption target_;
  FoldOptions fold_;
  std::optional<std::string> fold_limit_;
  LoadOptions load_;
  SaveOptions save_;
  bool fast_math_ = false;
  bool list_ = false;
  bool traced_ = false;
  bool prints_each_ = false;
  bool verifies_each_ = false;
};

} // namespace graft::detail
