// What an interpreter runs ops with.
#pragma once

#include <graft/define/definitions.hpp>
#include <graft/eval/kernel.hpp>
#include <graft/eval/run/buffer.hpp>

namespace graft {

/// Another library's way to run ops, declared or not. Its calls are neither checked nor typed: it has no use of
/// `result` and `result_type`, and gives each result to `set_result`, which converts nothing.
struct Dispatcher {
  detail::Callable<bool(const OpInfo&)> has{};
  Kernel run{};
};

/// An op runs by the first of these that it has: the dispatcher, a kernel, its declaration as a view, its functional
/// twin, a definition.
class Backend {
public:
  /// Gives the ops, one or a list, a kernel in place of any that they had.
  void add(const Operators auto& served, const Kernel& kernel) { add_to_each(served.def, kernel); }

  /// Internal: the same.
  GRAFT_ENTRY void add_to_each(detail::OpDefs served, const Kernel& kernel);

  /// Null if there is none.
  const Kernel* kernel(const OpDef* op) const { return kernels_.find(op); }

  Definitions definitions;
  Dispatcher dispatcher;
  /// Internal: false while the built-in kernels are added, which share code that asks for what some of their ops lack.
  bool checks_new_kernels = true;

private:
  detail::HashMap<const OpDef*, Kernel> kernels_;
};

#ifdef GRAFT_DEFINES_EVAL
GRAFT_ENTRY void Backend::add_to_each(detail::OpDefs served, const Kernel& kernel) {
  const auto checking = [checked = detail::Vector<const OpDef*>(served), kernel](KernelCall& call) {
    const detail::Setting<Span<const OpDef* const>> serving(call.served_, checked);
    kernel(call);
  };
  for (const OpDef* op : served) kernels_[op] = checks_new_kernels ? checking : kernel;
}
#endif

} // namespace graft
