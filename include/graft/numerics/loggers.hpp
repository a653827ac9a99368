// Shows the tensors that go into and come out of chosen nodes to loggers.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <graft/custom/log_op.hpp>
#include <graft/eval/interpreter.hpp>
#include <graft/eval/tensor_files.hpp>
#include <graft/graph/node_note.hpp>
#include <graft/numerics/choices.hpp>
#include <graft/numerics/statistics.hpp>
#include <ranges>
#include <unordered_map>
#include <vector>

namespace graft {

/// Whether a logger sees an argument of its node, or a result.
enum class ResultType : std::uint8_t { node_input, node_output };

/// What one logger sees.
struct LogRecord {
  std::string model_name{};
  /// The key under which the records of two models belong together.
  std::string ref_name{};
  /// The node that is studied, its op and its module path.
  std::string node{};
  std::string op{};
  std::string module{};
  /// What makes the value. An input of the graph has no op.
  std::string producer{};
  std::string producer_op{};
  ResultType type = ResultType::node_output;
  /// The position in the op's schema, of the argument or the result; and that within it, if it is a list.
  std::size_t index_of_arg = 0;
  std::size_t index_within_arg = 0;
};

/// Which values get a logger, and under what names.
struct LogOptions {
  std::string model_name{};
  /// Those whose tensor results, and those whose tensor arguments, are logged.
  NodeChoice outputs_of{};
  NodeChoice inputs_of{};
  /// By default the name of the node.
  std::function<std::string(const Graph&, NodeId)> ref_name{};
};

namespace detail::numerics {

class LoggerInserter {
public:
  explicit LoggerInserter(const LogOptions& options) : options_(&options) {}

  Result<std::vector<LogRecord>> run(Graph& graph) && {
    if (graph.store().context().find(LogValue::def) == nullptr)
      return failure(LogValue::def.name(), " is not in the context");
    const auto is_logger = [](const Graph& in, NodeId node) { return in.op(node).is(log_value); };
    if (any_node(graph, is_logger)) return failure("the graph has loggers already");
    insert(graph);
    return std::move(records_);
  }

private:
  struct Site {
    ValueId value;
    NodeId node;
    NodeId before;
    std::size_t logger;
  };

  /// All are chosen first, since a logger is one more user, which a pattern may mind.
  void insert(Graph& graph) {
    NodeNotes notes(graph, "");
    std::vector<Site> sites;
    for (const NodeId node : graph.nodes()) {
      const Form& form = graph.form(node);
      const auto add = [&](ValueId value, ResultType type, std::size_t position, std::size_t item) {
        if (!graph.type(value).is_tensor()) return;
        sites.push_back({value, node, type == ResultType::node_input ? node : graph.next(node), records_.size()});
        const NodeNote note = notes(node, "");
        const NodeId producer = graph.producer(value);
        records_.push_back({options_->model_name, options_->ref_name ? options_->ref_name(graph, node) : note.node,
                            note.node, note.op, note.module,
                            std::string(producer ? notes.name(producer) : notes.name(value)),
                            std::string(producer ? graph.op(producer).name : ""), type, position, item});
      };
      if (options_->inputs_of && options_->inputs_of(graph, node)) for_each_operand(graph, node, add);
      if (form.op->def != nullptr) for_each_subgraph(graph, node, [&](Graph& body) { insert(body); });
      if (!options_->outputs_of || !options_->outputs_of(graph, node)) continue;
      const bool is_list = form.op->results.size() == 1 && form.op->results[0].is_list;
      for (std::size_t i = 0; i < form.result_count; ++i)
        add(graph.result(node, i), ResultType::node_output, is_list ? 0 : i, is_list ? i : 0);
    }
    GraphBuilder build(graph);
    for (const Site& site : sites) {
      build.insert_before(site.before, graph.derive("log", {&site.node, 1}));
      log_value(build.value(site.value), site.logger);
    }
  }

  static void for_each_operand(const Graph& graph, NodeId node, auto&& add) {
    std::size_t next = 0;
    const Span<const Arg> args = graph.form(node).args();
    for (std::size_t position = 0; position < args.size(); ++position) {
      const Span<const Arg> items = args[position].is_list() ? args[position].items() : args.subspan(position, 1);
      for (std::size_t item = 0; item < items.size(); ++item) {
        items[item].for_each_operand(
            [&](const Arg&) { add(graph.operand(node, next++), ResultType::node_input, position, item); });
      }
    }
  }

  const LogOptions* options_;
  std::vector<LogRecord> records_;
};

/// A back end that passes on each logged tensor itself, which a later node may write.
inline Backend showing(Backend backend, std::function<void(std::size_t, const Tensor&)> see) {
  backend.add(log_value, [see = std::move(see)](KernelCall& call) { see(call["logger"].as_dim(), call.tensor(0)); });
  return backend;
}

} // namespace detail::numerics

/// Adds a `log_value` for each chosen tensor, in subgraphs too, whose logger number is that of its record.
inline Result<std::vector<LogRecord>> add_loggers(Graph& graph, const LogOptions& options) {
  return detail::numerics::LoggerInserter(options).run(graph);
}

/// Is made from its record, and then called with each value: a copy of its own, which nothing else writes.
template <class L>
concept Logger = std::constructible_from<L, const LogRecord&> && std::invocable<L&, const Tensor&>;

/// Streams statistics of what it sees, in constant memory.
struct StatisticsLogger {
  explicit StatisticsLogger(LogRecord given) : record(std::move(given)) {}
  void operator()(const Tensor& value) { statistics.add(value); }

  LogRecord record;
  ValueStatistics statistics;
};

/// Keeps every value.
struct TensorLogger {
  explicit TensorLogger(LogRecord given) : record(std::move(given)) {}
  void operator()(const Tensor& value) { values.push_back(value); }

  LogRecord record;
  std::vector<Tensor> values;
};

/// The back end for a graph with loggers. There is one for each record, and they must outlive it.
template <Logger L>
Backend with_loggers(Backend backend, std::vector<L>& loggers) {
  return detail::numerics::showing(std::move(backend), [&loggers](std::size_t number, const Tensor& value) {
    if (number >= loggers.size()) detail::refuse("there is no logger ", number);
    loggers[number](copy_of(value));
  });
}

/// The inputs of one call of a model.
using Batch = std::vector<Datum>;

/// Runs a copy of the model with loggers on each batch in turn.
template <Logger L = StatisticsLogger, std::ranges::input_range Batches>
  requires std::convertible_to<std::ranges::range_reference_t<Batches>, Batch>
Result<std::vector<L>> log_values(Model model, const Backend& backend, Batches&& batches, const LogOptions& options) {
  const Result<std::vector<LogRecord>> records = add_loggers(model.graph(), options);
  if (!records) return records.error();
  std::vector<L> loggers(records->begin(), records->end());
  const Backend logging = with_loggers(backend, loggers);
  Result<Interpreter> interpreter = Interpreter::make(model, logging);
  if (!interpreter) return interpreter.error();
  for (const Batch& batch : batches) {
    if (const Result<RunResult> result = (*interpreter)(batch); !result) return result.error();
  }
  return loggers;
}

/// As safetensors, under `model_name/ref_name/node_output/index_of_arg/index_within_arg/number`. The last counts the
/// values of a logger, and goes on counting where two have one key.
inline Status save_logged(Span<const TensorLogger> loggers, const std::filesystem::path& path) {
  std::vector<NamedDatum> entries;
  std::unordered_map<std::string, std::size_t> counts;
  for (const auto& [record, values] : loggers) {
    const std::string key = detail::concat(record.model_name, '/', record.ref_name,
                                           record.type == ResultType::node_input ? "/node_input/" : "/node_output/",
                                           record.index_of_arg, '/', record.index_within_arg, '/');
    for (const Tensor& value : values) entries.push_back({detail::concat(key, counts[key]++), value});
  }
  return save_tensors(entries, path);
}

} // namespace graft
