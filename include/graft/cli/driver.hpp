// The command line, for the graft program and for compilers that are built on graft.
#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <graft/cli/streams.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/model_pass.hpp>
#include <graft/mesh/chips.hpp>
#include <graft/passes/targets/any_target.hpp>
#include <string>
#include <utility>
#include <vector>

namespace graft {
namespace detail {

struct NamedBackend {
  std::string name;
  std::function<Result<Backend>()> make;
};

/// Which of its `PassOptions` a pass may look at.
struct OptionsRead {
  bool backend = true;
  bool fold = true;
  bool target = true;
};

struct OfferedPass : ModelPass {
  OptionsRead reads;
};

/// What the commands choose from.
struct Toolset {
  std::string program;
  std::vector<const OpDef*> ops{};
  std::vector<OfferedPass> passes{};
  std::vector<NamedBackend> backends{};
  std::vector<std::function<void(Backend&)>> kernels{};
  std::vector<AnyTarget> targets{};
  std::vector<Chip> chips{};
};

/// A pointer, so that a source file which only adds to a driver does not compile the commands.
using Commands = Exit (*)(const Toolset&, Span<const std::string> arguments, Streams);

} // namespace detail

/// graft's commands over a choice of ops, passes, back ends, targets and chips. `stock_driver` and `compiled_driver`
/// give one with all that graft ships, and `bare_driver` an empty one.
///
///     int main(int argc, char** argv) {
///       return compiled_driver("my-opt").add_ops(my_ops).add_pass(my_pass).add_target(my_npu).run(argc, argv);
///     }
///
/// A pass, back end, target or chip takes the place of an earlier one of its name.
class Driver {
public:
  /// For the functions that give one.
  Driver(std::string program, detail::Commands commands) : tools_{std::move(program)}, commands_(commands) {}

  /// Ops and lists of ops. If two have one name, every command fails and says so.
  Driver& add_ops(const Operators auto&... parts) {
    const auto defs = graft::ops(parts...);
    tools_.ops.insert(tools_.ops.end(), defs.begin(), defs.end());
    return *this;
  }
  /// For `opt -p`, which refuses an option that none of the chosen passes can read. A `ModelPass` can read them all,
  /// and a `Pass` none.
  Driver& add_pass(ModelPass pass) { return add_pass(std::move(pass), {}); }
  Driver& add_pass(std::same_as<Pass> auto pass) { return add_pass(std::move(pass), {false, false, false}); }
  /// Internal: for a pass of which more is known.
  Driver& add_pass(ModelPass pass, detail::OptionsRead reads) {
    return add(tools_.passes, {std::move(pass), reads}, &ModelPass::name);
  }
  /// For `--backend`; the first is the default. `make` is called only if it is chosen.
  Driver& add_backend(std::string name, std::function<Result<Backend>()> make) {
    return add(tools_.backends, {std::move(name), std::move(make)}, &detail::NamedBackend::name);
  }
  /// Gives every back end a kernel for an op, or a list of ops. An op with a definition runs without one.
  Driver& add_kernel(const Operators auto& served, const Kernel& kernel) {
    tools_.kernels.emplace_back([served, kernel](Backend& backend) { backend.add(served, kernel); });
    return *this;
  }
  /// For `--target` and `--profile`.
  Driver& add_target(AnyTarget target) { return add(tools_.targets, std::move(target), &AnyTarget::name); }
  /// For `--chip`.
  Driver& add_chip(const Chip& chip) { return add(tools_.chips, chip, &Chip::name); }

  /// Takes the arguments of `main`, and gives its result.
  int run(int argc, const char* const* argv) const {
    return static_cast<int>(run(std::vector<std::string>(argv + std::min(argc, 1), argv + argc)));
  }
  /// Runs the command that `arguments`, without the program's name, spell.
  Exit run(Span<const std::string> arguments, Streams streams = {}) const {
    return commands_(tools_, arguments, streams);
  }

private:
  template <class T>
  Driver& add(std::vector<T>& items, T item, auto name) {
    const auto earlier = lean::find(items, std::invoke(name, item), name);
    if (earlier != items.end()) *earlier = std::move(item);
    else items.push_back(std::move(item));
    return *this;
  }

  detail::Toolset tools_;
  detail::Commands commands_;
};

/// `stock_driver`, from the library of the component `driver`, which spares minutes of compiling. `program` is the name
/// in its help and its errors.
Driver compiled_driver(std::string program);

} // namespace graft
