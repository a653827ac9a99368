// Spreads a loop over the threads of the current run.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <graft/eval/kernels/eigen.hpp>
#include <graft/eval/run/buffer.hpp>
#include <graft/support/callable.hpp>
#include <memory>
#include <mutex>
#include <thread>
#include <unsupported/Eigen/CXX11/ThreadPool>

namespace graft::detail {

using RangeWork = FunctionRef<void(std::int64_t begin, std::int64_t end)>;

/// The calling thread and a pool of further ones, which starts when it is first needed.
class Workers {
public:
  /// Null outside a run, and within parallel work.
  static inline thread_local Workers* current = nullptr;

  /// 0 stands for one per core.
  explicit Workers(std::size_t count) : count_(count > 0 ? count : std::max(1U, std::thread::hardware_concurrency())) {}

  std::int64_t count() const { return static_cast<std::int64_t>(count_); }

  /// Deals `[0, total)` out in that many pieces.
  void share(std::int64_t total, std::int64_t pieces, RangeWork work) {
    if (!pool_) pool_ = std::make_unique<Eigen::ThreadPool>(static_cast<int>(count_ - 1));
    // A helper that wakes late finds no piece left, and so touches nothing but this.
    const auto job = std::make_shared<Job>(total, pieces, work);
    for (std::int64_t i = 1; i < std::min(pieces, count()); ++i) pool_->Schedule([job] { job->take_pieces(); });
    const Setting<Workers*> serial(current, nullptr);
    job->take_pieces();
    while (job->finished < pieces) std::this_thread::yield();
    if (job->failure) std::rethrow_exception(job->failure);
  }

private:
  struct Job {
    Job(std::int64_t all, std::int64_t parts, RangeWork function) : total(all), pieces(parts), work(function) {}

    void take_pieces() {
      const auto bound = [&](std::int64_t piece) { return total / pieces * piece + std::min(piece, total % pieces); };
      for (std::int64_t piece = next++; piece < pieces; piece = next++) {
        try {
          work(bound(piece), bound(piece + 1));
        } catch (...) {
          // The earliest piece's, so that the error does not depend on timing.
          const std::scoped_lock lock(mutex);
          if (!failure || piece < failed_piece) failure = std::current_exception(), failed_piece = piece;
        }
        ++finished;
      }
    }

    std::int64_t total;
    std::int64_t pieces;
    RangeWork work;
    std::atomic<std::int64_t> next = 0;
    std::atomic<std::int64_t> finished = 0;
    std::mutex mutex;
    std::exception_ptr failure;
    std::int64_t failed_piece = 0;
  };

  std::size_t count_;
  std::unique_ptr<Eigen::ThreadPool> pool_;
};

/// The number of threads that `parallel_for` would use here.
inline std::int64_t thread_count() { return Workers::current != nullptr ? Workers::current->count() : 1; }

/// Calls `work` on ranges that make up `[0, count)`, at most one for each thread. `cost` is roughly the number of
/// operations per item; cheap loops stay on this thread.
inline void parallel_for(std::int64_t count, std::int64_t cost, RangeWork work) {
  constexpr std::int64_t worth_a_thread = 1 << 15;
  const std::int64_t grain = std::max<std::int64_t>(1, worth_a_thread / std::max<std::int64_t>(cost, 1));
  const std::int64_t pieces = std::min(thread_count(), count / grain);
  if (pieces > 1) Workers::current->share(count, pieces, work);
  else if (count > 0) work(0, count);
}

} // namespace graft::detail
