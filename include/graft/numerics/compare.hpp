// Finds where a changed model, B, departs from its reference, A.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <graft/numerics/joint_run.hpp>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace graft {

/// For `compare` and a `Comparer`.
struct CompareOptions {
  CastTable casts = stock_casts;
  RunOptions run{};
  /// Whether `Comparer::tensors` has every value that was compared. Memory then grows with each batch.
  bool keep_tensors = false;
};

namespace detail::numerics {

inline std::ptrdiff_t count_finite(const Tensor& tensor) {
  return std::ranges::count_if(numbers_of(tensor), [](double x) { return std::isfinite(x); });
}

/// Copies of the inputs, with floats in the model's dtypes; or how they do not fit it.
inline Result<Batch> fitted(const Side& side, std::span<const Datum> inputs) {
  if (inputs.size() != side.user_inputs().size())
    return failure("it takes ", side.user_inputs().size(), " inputs, but is given ", inputs.size());
  Batch batch(inputs.begin(), inputs.end());
  InputCheck check;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const Type& type = side.graph().type(side.user_inputs()[i]);
    if (const Tensor given = batch[i].tensor) {
      const bool are_floats = encoding_of(given.dtype()) && type.is_tensor() && encoding_of(type.dtype);
      batch[i] = copy_ordered_like(given, type, are_floats ? type.dtype : given.dtype());
      if (batch[i].tensor.dtype() != given.dtype() && count_finite(batch[i].tensor) < count_finite(given))
        return failure(input_label(side.graph(), side.user_inputs()[i], i), " overflows ", to_string(type.dtype));
    }
    check.add(input_label(side.graph(), side.user_inputs()[i], i), type, batch[i]);
  }
  if (const Status fit = check.finish(); !fit) return fit.error();
  return batch;
}

/// The origins of B that only look like their twins, as when a scale has moved from before a product to after it. They
/// are far from their twins, yet the next node is close to its own, and closer than A's node is when fed with them. Or
/// they are mere views, as a key and its transpose are, and A's node does not do with them what B's does.
inline std::vector<ValueId> false_twins(const Twins& twins, const Comparison& found) {
  constexpr double margin_db = 10;
  constexpr double far_db = 20;
  constexpr double clean_db = 90;
  const Graph& graph = twins.b().graph();
  std::unordered_map<std::uint32_t, const NodeComparison*> compared;
  std::vector<ValueId> origins;
  for (std::size_t i = 0; i < twins.pairs().size(); ++i) {
    const NodeComparison& node = found.nodes[i];
    compared[twins.pairs()[i].origins.b.index] = &node;
    if (!node.own) continue;
    const double limit = node.accumulated.sqnr_db() - margin_db;
    const auto is_false = [&](const NodeComparison& source, NodeId producer) {
      if (node.own->sqnr_db() < limit && source.accumulated.sqnr_db() < std::min(limit, far_db)) return true;
      const bool is_far_view = graph.form(producer).effects.is_view() && source.nodes.size() == 1 && source.own &&
                               source.own->sqnr_db() < far_db;
      return is_far_view &&
             node.own->sqnr_db() < (node.nodes.size() == node.reference_nodes.size() ? far_db : clean_db);
    };
    for (const auto& [source, user] : twins.pairs()[i].a.frontier) {
      for (const ValueId twin : twins.links().twins_of_a(source)) {
        const auto known = compared.find(twin.index);
        if (known != compared.end() && graph.producer(twin) && is_false(*known->second, graph.producer(twin)))
          origins.push_back(twin);
      }
    }
  }
  return origins;
}

} // namespace detail::numerics

/// Takes batch after batch, in memory that does not grow with their number. Each model keeps its state between them.
class Comparer {
public:
  /// An error if the models do not belong together. The back end must outlive it.
  static Result<Comparer> make(const Model& a, const Model& b, const Backend& backend, CompareOptions options = {}) {
    Result<std::unique_ptr<detail::numerics::Twins>> twins = detail::numerics::Twins::make(a, b);
    if (!twins) return twins.error();
    return Comparer(*std::move(twins), backend, std::move(options));
  }

  /// Runs both on copies of the inputs, whose floats are converted to what each model takes. Inputs that do not fit
  /// change nothing; after any other error it is of no more use.
  Status add(std::span<const Datum> inputs) {
    return detail::catching([&]() -> Status {
      // The first batch is run again, with fewer pairs, if it shows some to be false.
      for (int attempt = 1;; ++attempt) {
        if (Status status = run_once(inputs); !status) return status;
        if (comparison().batches > 1 || attempt == most_attempts) return {};
        const std::vector<ValueId> origins = detail::numerics::false_twins(*twins_, comparison());
        if (origins.empty()) return {};
        twins_->unlink(origins);
        restart();
      }
    });
  }

  /// Over the batches so far.
  const Comparison& comparison() const { return run_->found(); }

  /// With `keep_tensors`: under `NUMBER.NODE/a/BATCH`, and likewise `b` and `shadow`. The number is the place in
  /// `Comparison::nodes`.
  std::span<const NamedDatum> tensors() const { return run_->kept(); }

private:
  static constexpr int most_attempts = 8;

  Comparer(std::unique_ptr<detail::numerics::Twins> twins, const Backend& backend, CompareOptions options)
      : twins_(std::move(twins)), backend_(&backend), options_(std::move(options)) {
    restart();
  }

  void restart() {
    run_ = std::make_unique<detail::numerics::JointRun>(*twins_, *backend_, options_.casts, options_.keep_tensors);
  }

  Status run_once(std::span<const Datum> inputs) {
    using detail::failure;
    const Result<Batch> for_a = detail::numerics::fitted(twins_->a(), inputs);
    const Result<Batch> for_b = detail::numerics::fitted(twins_->b(), inputs);
    if (!for_a && !for_b) return failure("the inputs fit neither model: ", for_a.error().message);
    if (!for_a) return failure("the inputs fit the second model, but not the first: ", for_a.error().message);
    if (!for_b) return failure("the inputs fit the first model, but not the second: ", for_b.error().message);
    return run_->add(*for_a, *for_b, options_.run);
  }

  std::unique_ptr<detail::numerics::Twins> twins_;
  const Backend* backend_;
  CompareOptions options_;
  std::unique_ptr<detail::numerics::JointRun> run_;
};

/// The same in one call, for one batch.
inline Result<Comparison> compare(const Model& a, const Model& b, const Backend& backend, std::span<const Datum> inputs,
                                  CompareOptions options = {}) {
  Result<Comparer> comparer = Comparer::make(a, b, backend, std::move(options));
  if (!comparer) return comparer.error();
  if (const Status status = comparer->add(inputs); !status) return status.error();
  return comparer->comparison();
}

} // namespace graft
