// Runs ops with PyTorch's own kernels. Whoever includes this links libtorch_cpu and libc10.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/InferenceMode.h>
#include <exception>
#include <graft/adapters/libtorch/boxed_call.hpp>
#include <graft/adapters/libtorch/trusted_indices.hpp>
#include <graft/eval/backend.hpp>
#include <graft/eval/random_engine.hpp>
#include <graft/eval/run/parallel.hpp>
#include <mutex>
#include <new>

namespace graft {
namespace detail::libtorch {

/// The op of a name such as `aten.add.Tensor`, if it runs on the CPU.
inline std::optional<c10::OperatorHandle> find_op(std::string_view name) {
  const std::size_t first_dot = name.find('.');
  const std::size_t last_dot = name.rfind('.');
  if (first_dot == last_dot) return std::nullopt;
  const std::string_view overload = name.substr(last_dot + 1);
  const std::optional<c10::OperatorHandle> op = c10::Dispatcher::singleton().findSchema(
      {concat(name.substr(0, first_dot), "::", name.substr(first_dot + 1, last_dot - first_dot - 1)),
       std::string(overload == "default" ? "" : overload)});
  return op && op->hasComputedKernelForDispatchKey(c10::DispatchKey::CPU) ? op : std::nullopt;
}

/// Seeds ATen's generator, of which a process has one, until the end of the scope. Runs take turns with it.
class SeededScope {
public:
  explicit SeededScope(std::uint64_t seed) { generator_.set_current_seed(seed); }
  SeededScope(const SeededScope&) = delete;
  SeededScope& operator=(const SeededScope&) = delete;
  ~SeededScope() { generator_.set_state(state_before_); }

private:
  static inline std::mutex turns;

  std::scoped_lock<std::mutex> turn_{turns};
  at::Generator generator_ = at::detail::getDefaultCPUGenerator();
  at::Tensor state_before_ = generator_.get_state();
};

inline bool is_atens_own(const c10::OperatorHandle& op) { return op.operator_name().getNamespace() == "aten"; }

/// What graft's declaration says. Without one, the op draws if ATen says so or if it is not ATen's.
inline Effects effects_of_call(const KernelCall& call, const c10::OperatorHandle& op) {
  const OpInfo& info = call.op();
  if (info.def != nullptr) return effects_of(*info.def, {info.parameters, call.args()}, info.results);
  return {.random = op.hasTag(at::Tag::nondeterministic_seeded) || !is_atens_own(op)};
}

inline void dispatch(KernelCall& call) try {
  const c10::OperatorHandle op = find_op(call.op().name).value();
  const Effects effects = effects_of_call(call, op);
  if (is_atens_own(op)) check_trusted_indices(call, op);
  const c10::InferenceMode without_autograd;
  if (at::get_num_threads() != thread_count()) at::set_num_threads(static_cast<int>(thread_count()));
  std::optional<SeededScope> seeded;
  if (effects.random) seeded.emplace(call.generator()());
  BoxedCall(call, op, effects).run();
} catch (const c10::Error& error) {
  refuse(error.msg());
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  refuse(error.what());
}

} // namespace detail::libtorch

/// Takes every op that ATen's dispatcher has a CPU kernel for, whether graft declares it or not, custom ops of loaded
/// libraries included. No tensor is copied on the way. It leaves ATen's number of threads at that of the run.
///
///     Backend backend = builtin_backend();
///     backend.dispatcher = libtorch_dispatcher();
inline Dispatcher libtorch_dispatcher() {
  return {.has = [](const OpInfo& op) { return detail::libtorch::find_op(op.name).has_value(); },
          .run = detail::libtorch::dispatch};
}

} // namespace graft
