// Draws random calls of every declared op, and holds inference, the built-in kernels and the definitions against
// libtorch. Prints a line for each op, with tabs between its name, each call that does not agree, and the number that
// do.
//
//     second_opinion SEED CALLS_PER_OP
#include <algorithm>
#include <cstdint>
#include <graft/eval/builtin.hpp>
#include <graft/eval/rule_testing/generator.hpp>
#include <graft/eval/rule_testing/trial.hpp>
#include <graft/eval/rule_testing/variations.hpp>
#include <graft/passes/decompose.hpp>
#include <graft/pattern/rule.hpp>
#include <iostream>
#include <libtorch/backend.hpp>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using namespace graft;
using namespace graft::detail;

/// Outlasts the process that works on an op, since ATen trusts some of its arguments and crashes.
struct Progress {
  std::size_t attempts = 0;
  std::size_t agreed = 0;
  /// Whether libtorch has run in that process, after which any crash may be its doing.
  bool is_tainted = false;
};

class Judge {
public:
  Judge(std::uint64_t seed, std::size_t wanted) : seed_(seed), wanted_(wanted) {}

  void judge_every_op() {
    for (const OpInfo& op : context_.ops()) {
      *progress_ = {};
      std::cout << op.name << std::flush;
      for (std::size_t first = 0; !survives(op); first = progress_->attempts) {
        if (!progress_->is_tainted) std::cout << "\tcrash in attempt " << progress_->attempts << std::flush;
        // It gets a fresh process, unless it had one.
        else if (progress_->attempts > first + 1) --progress_->attempts;
      }
      std::cout << '\t' << progress_->agreed << '\n';
    }
  }

private:
  using Seen = Result<std::vector<Datum>>;

  bool survives(const OpInfo& op) {
    progress_->is_tainted = false;
    if (::fork() == 0) {
      judge(op);
      ::_exit(0);
    }
    int status = 0;
    ::wait(&status);
    return status == 0;
  }

  void judge(const OpInfo& op) {
    constexpr std::size_t attempts_per_call = 40;
    Store store(context_);
    while (progress_->attempts < attempts_per_call * wanted_ && progress_->agreed < wanted_) {
      Dice dice(Hasher().add(seed_).add(fnv_hash(op.name)).add(progress_->attempts++).value());
      std::optional<Instance> instance = InstanceGenerator(store, arena_, dice, {true, true}, {}).of_op(op);
      if (!instance) continue;
      // What a write to an expanded tensor does is open.
      for (InstanceInput* input : inputs_of(*instance)) input->arrangement.expanded.reset();
      const std::optional<std::string> complaint = complaint_about(*instance);
      if (!complaint) continue;
      // ATen rounds some intermediate results that graft does not.
      const bool only_rounding = complaint->find("value ") < complaint->find(", for ") &&
                                 complaint_about(with_dtypes(*instance, arena_, dtypes::floats, Dtype::f64)) == "";
      if (complaint->empty() || only_rounding) ++progress_->agreed;
      else std::cout << '\t' << *complaint << std::flush;
    }
  }

  /// Empty if all agree, and nothing if libtorch refuses the call.
  std::optional<std::string> complaint_about(const Instance& instance) {
    Graph graph(context_);
    GraphBuilder build(graph);
    for (const Value& output : instance.build(build, [](const Value& input) { return input; })) build.output(output);
    if (!build.status()) return std::nullopt;
    Graph decomposed = graph;
    *decompose(decomposed, builtin_.definitions);
    // First, so that these see also the calls that libtorch refuses.
    const Seen by_kernel = observed(graph, builtin_, instance);
    const Seen by_definition = observed(decomposed, builtin_, instance);
    progress_->is_tainted = true;
    const Seen expected = observed(graph, libtorch_, instance);

    if (!expected) return std::nullopt;

    const Effects effects = graph.form(graph.last()).effects;
    const bool is_determined = !effects.random && !effects.must_stay;
    std::string text = against_kernel(*expected, by_kernel, is_determined);
    if (text.empty()) text = against_strides(*expected, graph);
    const std::string of_definition = against_kernel(*expected, by_definition, is_determined);
    if (text.empty() && !of_definition.empty()) text = "decomposed, " + of_definition;
    if (text.empty()) return text;
    std::string call = to_text(graph);
    std::ranges::replace(call, '\n', ';');
    return concat(text, ", for ", call);
  }

  /// The outputs, and then the inputs.
  static Seen observed(const Graph& graph, const Backend& backend, const Instance& instance) {
    const std::vector<Datum> inputs = instance.data();
    Result<RunResult> result = run(graph, backend, inputs, {.threads = 1});
    if (!result) return result.error();
    result->outputs.insert(result->outputs.end(), inputs.begin(), inputs.end());
    return result->outputs;
  }

  static std::string against_kernel(std::span<const Datum> expected, const Seen& found, bool with_elements) {
    if (!found) return "refused: " + found.error().message;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const std::optional<std::string> differs =
          difference(expected[i], (*found)[i], {.rounding = true, .non_finite = true});
      if (!differs) continue;
      if (to_string(expected[i].tensor) != to_string((*found)[i].tensor)) return concat("type ", i, ' ', *differs);
      if (with_elements) return concat("value ", i, ' ', *differs);
    }
    return "";
  }

  static std::string against_strides(std::span<const Datum> expected, const Graph& graph) {
    for (std::size_t i = 0; i < graph.output_count(); ++i) {
      const Type& inferred = *graph.output(i).type();
      if (!inferred.has_strides || !std::ranges::all_of(inferred.shape, &Size::is_constant) ||
          expected[i].tensor.numel() == 0)
        continue;
      const Shape strides = as_shape(expected[i].tensor.strides());
      if (same_element_order(inferred, {.shape = inferred.shape, .strides = strides, .has_strides = true})) continue;
      return concat("strides ", i, " are ", to_string(inferred.strides), " instead of ", to_string(strides));
    }
    return "";
  }

  std::uint64_t seed_;
  std::size_t wanted_;
  Context context_ = *Context::make(aten::all_ops);
  Backend builtin_ = builtin_backend();
  Backend libtorch_ = program::libtorch_backend();
  Arena arena_;
  Progress* progress_ = static_cast<Progress*>(
      ::mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Judge(std::stoull(argv[1]), std::stoull(argv[2])).judge_every_op();
}
