// How a model is called, beyond the types of its inputs.
#pragma once

#include <graft/support/concat.hpp>
#include <graft/types/arg.hpp>
#include <map>
#include <string>
#include <vector>

namespace graft::detail {

/// The name of a parameter of `forward`, and then the keys, fields and positions that lead into its value.
using ArgumentPath = std::vector<std::string>;

/// A tensor, a number, a string or `None` that the caller passes, by itself or within a container.
struct ModelArgument {
  /// Its position among the inputs of the graph.
  std::size_t input = 0;
  /// Empty if the archive does not say how its arguments are nested.
  ArgumentPath path{};
  bool is_keyword = false;
  /// What users call it: `mask`, `batch.ids`, `states.0`.
  std::string name{};
  /// The value that the graph is specialised to. An integer from 2^63 on is opaque, with its digits as the text.
  std::optional<Arg> fixed{};
};

/// The name that PyTorch gives a positional parameter for which the archive has none.
inline std::string unnamed_parameter(std::size_t position) { return concat("arg_", position); }

/// No pass changes it.
struct Convention {
  /// One for each input of the kinds `user` and `constant`, in their order. `arguments_of` adds their positions.
  std::vector<ModelArgument> arguments{};
  /// Python expressions on the inputs, which are never run.
  std::vector<std::string> guards{};
  /// The least value of each size that has a bound of its own, by its formula.
  std::map<std::string, std::int64_t> least_sizes{};
};

} // namespace graft::detail
