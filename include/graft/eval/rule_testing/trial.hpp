// Applies a rule once to an instance, and runs both sides.
#pragma once

#include <algorithm>
#include <graft/eval/constants/offer.hpp>
#include <graft/eval/difference.hpp>
#include <graft/eval/rule_testing/dice.hpp>
#include <graft/eval/rule_testing/instance.hpp>
#include <graft/eval/run.hpp>
#include <graft/eval/run/runtime.hpp>
#include <graft/graph/edit.hpp>
#include <graft/rewrite/rewrite.hpp>
#include <vector>

namespace graft::detail {

// The engine keeps the storage and the strides of a graph's inputs and outputs, which would hold back the rules that
// drop a copy or a write. These two stand between an instance and the edges of its graph.

/// A copy with the same strides and offset.
inline constexpr struct Given : Op<Given> {
  static constexpr OpDef def =
      OpDef("graft::given(Tensor self) -> Tensor").dims(elementwise).strides(aten::detail::placed_as_first);
} given;

/// A contiguous copy.
inline constexpr struct Seen : Op<Seen> {
  static constexpr OpDef def = OpDef("graft::seen(Tensor self) -> Tensor").dims(elementwise).strides(contiguous_result);
} seen;

inline Backend with_edge_kernels(Backend backend) {
  backend.add(given, [](KernelCall& call) {
    TensorAccess::zero_storage(call.result());
    copy_into(call.result(), call.tensor(0));
  });
  backend.add(seen, [](KernelCall& call) { copy_into(call.result(), call.tensor(0)); });
  return backend;
}

/// Offers the inputs of an instance as constants, and adds new ones as further inputs.
struct InstanceShelf final : ConstantShelf<Graph> {
  InstanceShelf(Graph& of, const Instance& drawn) : graph(&of), instance(&drawn), input_count(of.inputs().size()) {}

  std::size_t position(ValueId value) const {
    return static_cast<std::size_t>(lean::find(graph->inputs(), value) - graph->inputs().begin());
  }
  bool holds(ValueId value) override {
    was_asked = true;
    return position(value) < input_count && position(value) + 1 != turn && turn <= input_count;
  }
  Tensor tensor(ValueId value) override { return instance->data()[position(value)].tensor; }
  ValueId add(const Type& type, const Tensor& tensor, Span<const ValueId>, NodeId) override {
    const ValueId input = graph->add_input(&type);
    graph->set_name(input, graph->store().copy(concat("precomputed", stored.size())));
    stored.emplace_back(tensor);
    return input;
  }

  Graph* graph;
  const Instance* instance;
  std::size_t input_count;
  /// The input that is no constant, counted from 1; past the last, none is one.
  std::size_t turn = 0;
  bool was_asked = false;
  std::vector<Datum> stored{};
};

class Trial {
public:
  enum class Outcome : std::uint8_t {
    idle, ///< The instance is illegal, the rule does not fire, or the left side fails on these values.
    agrees,
    differs
  };

  /// In the values of both sides together. A run has the memory for that many.
  static constexpr Long most_elements = 1 << 23;

  /// It is idle if the sides would compute more than `affordable` elements.
  Trial(const Context& context, const Backend& backend, const Rewriter& rewriter, Caveats caveats,
        const Instance& instance, Long affordable = most_elements)
      : instance_(&instance), backend_(&backend),
        leniency_{caveats.rounding, caveats.finite_only || caveats.finite_results}, before_(context), after_(before_) {
    GraphBuilder build(before_);
    for (const Value& output : instance.build(build, [](const Value& input) { return given(input); })) {
      build.output(output.is_tensor() ? seen(output) : output);
    }
    if (!build.status()) {
      remark_ = build.status().error().message;
      return;
    }
    is_legal_ = true;
    after_ = before_;
    // All inputs are constants at first, then all but one, and at last none.
    InstanceShelf shelf(after_, instance);
    for (std::size_t turn = 0; turn == 0 || (shelf.was_asked && turn <= before_.inputs().size() + 1); ++turn) {
      shelf.turn = turn;
      const ConstantOffer<Graph> offer(after_, shelf, backend);
      const Report report = *rewriter(after_, {.rewrites_per_node = 0, .spare_rewrites = 1});
      if (report.total() > 0) {
        stored_ = shelf.stored;
        elements_ = elements_of(before_) + elements_of(after_);
        if (elements_ <= std::min(affordable, most_elements)) compare();
        else remark_ = "it is too large";
        return;
      }
      const std::string& refusal = report.rules.front().refusal;
      if (turn == 0) remark_ = refusal.empty() ? "the left side does not match" : refusal;
    }
  }

  Outcome outcome() const { return outcome_; }
  /// Whether inference accepts the instance.
  bool is_legal() const { return is_legal_; }
  /// How many the two sides have computed.
  Long elements_run() const { return outcome_ == Outcome::idle ? 0 : elements_; }
  /// Why it is idle, or how the sides differ.
  const std::string& remark() const { return remark_; }

  /// Whether the sides differ only where the right one is not finite.
  bool overflows() const { return overflows_; }

  /// Whether the same two graphs agree on the same inputs in float64.
  bool agrees_when_widened() const {
    const Result<RunResult> expected = run(before_, true);
    return expected && first_difference(*expected, run(after_, true), leniency_).empty();
  }

  /// Whether the coarsest float on the left side accounts for the difference: the sides agree within its tolerance, or
  /// the left side itself leaves that when the inputs change by a small part of it.
  bool is_lost_in_rounding() const {
    Leniency coarser = leniency_;
    for (const NodeId node : before_.nodes()) {
      const Dtype dtype = before_.type(before_.result(node)).dtype;
      if (rounding_tolerance(dtype) > rounding_tolerance(coarser.precision)) coarser.precision = dtype;
    }
    const RunResult expected = *run(before_, false);
    const Result<RunResult> found = run(after_, false);
    if (!found || first_difference(expected, found, coarser).empty()) return bool(found);
    Dice dice(0);
    const double step = rounding_tolerance(coarser.precision) / 4;
    for (std::size_t tries = 4; tries > 0; --tries) {
      Instance nudged = *instance_;
      for (Instance::Entry& entry : nudged.entries) {
        if (!dtypes::floats.contains(entry.input.dtype)) continue;
        for (double& value : entry.input.values) value *= dice.pick({1 - step, 1 + step});
      }
      const Result<RunResult> moved = run(before_, nudged.data());
      if (moved && !first_difference(expected, moved, coarser).empty()) return true;
    }
    return false;
  }

  /// Both sides, the inputs and the difference, indented.
  std::string text() const {
    std::string lines;
    const std::vector<Datum> inputs = instance_->data();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ValueId input = before_.inputs()[i];
      lines += concat("  %", before_.name(input), ": ", type_text(before_.type(input)), " = ",
                      elements_text(inputs[i].tensor), '\n');
    }
    return concat(lines, "  before:\n", side_text(before_), "  after:\n", side_text(after_), "  ", remark_, '\n');
  }

private:
  static Long elements_of(const Graph& graph) {
    Long count = 0;
    for (const NodeId node : graph.nodes()) {
      for (std::size_t i = 0; i < graph.form(node).result_count; ++i)
        count += std::clamp<Long>(product(as_ints(graph.type(graph.result(node, i)).shape)), 0, most_elements + 1);
    }
    return count;
  }

  static void widen(Datum& datum) {
    if (datum.tensor && dtypes::floats.contains(datum.tensor.dtype()) && datum.tensor.dtype() != Dtype::f64)
      datum = copy_of(datum.tensor, Dtype::f64);
  }

  /// If `widened`, every float becomes a float64 whatever the graphs record, also one that is made from integers.
  Result<RunResult> run(const Graph& graph, bool widened) const {
    std::vector<Datum> inputs = instance_->data();
    if (&graph == &after_) inputs.insert(inputs.end(), stored_.begin(), stored_.end());
    if (widened) std::ranges::for_each(inputs, widen);
    return run(graph, std::move(inputs), widened ? widen : nullptr);
  }

  Result<RunResult> run(const Graph& graph, std::vector<Datum> inputs, void (*adjust_result)(Datum&) = nullptr) const {
    // An index or a count among the values can ask for any amount.
    constexpr std::size_t most_bytes = std::size_t{1} << 27;
    return Runtime({.threads = 1, .most_bytes = most_bytes}).run(graph, *backend_, std::move(inputs), adjust_result);
  }

  /// Empty if there is none.
  static std::string first_difference(const RunResult& expected, const Result<RunResult>& found, Leniency leniency) {
    if (!found) return "the right side fails: " + found.error().message;
    for (std::size_t i = 0; i < expected.outputs.size(); ++i) {
      if (const auto differs = difference(expected.outputs[i], found->outputs[i], leniency)) {
        return concat("the result", expected.outputs.size() > 1 ? concat(" number ", i) : "", ' ', *differs);
      }
    }
    return "";
  }

  void compare() {
    const Result<RunResult> expected = run(before_, false);
    if (!expected) {
      remark_ = "the left side fails: " + expected.error().message;
      return;
    }
    const Result<RunResult> found = run(after_, false);
    remark_ = first_difference(*expected, found, leniency_);
    outcome_ = remark_.empty() ? Outcome::agrees : Outcome::differs;
    overflows_ = !remark_.empty() && found && first_difference(*found, expected, {true, true}).empty();
  }

  static std::string elements_text(const Tensor& tensor) {
    constexpr std::size_t most_shown = 24;
    std::vector<double> all = elements<double>(tensor);
    const bool cut = all.size() > most_shown;
    all.resize(std::min(all.size(), most_shown));
    return concat('[', join(all, ", ", [&](double x) { return element_text(x, tensor.dtype()); }),
                  cut ? ", ...]" : "]");
  }

  static std::string side_text(Graph graph) {
    for (NodeId next = graph.first(); next;) {
      const NodeId node = std::exchange(next, graph.next(next));
      if (!graph.op(node).is(given) && !graph.op(node).is(seen)) continue;
      Edit(graph, "show").replace(graph.result(node), graph.operand(node, 0)).erase(node).commit();
    }
    const std::string whole = to_text(graph, {.provenance = false});
    std::string lines;
    for (std::size_t start = 0, end = 0; start < whole.size(); start = end + 1) {
      end = whole.find('\n', start);
      if (start > 0 && whole.compare(start, 6, "input ") != 0 && whole.compare(start, 7, "symbol ") != 0)
        lines += concat("    ", whole.substr(start, end - start), '\n');
    }
    return lines;
  }

  const Instance* instance_;
  const Backend* backend_;
  Leniency leniency_;
  Graph before_;
  Graph after_;
  /// The constants that the rule has added.
  std::vector<Datum> stored_;
  Outcome outcome_ = Outcome::idle;
  std::string remark_;
  Long elements_ = 0;
  bool is_legal_ = false;
  bool overflows_ = false;
};

} // namespace graft::detail
