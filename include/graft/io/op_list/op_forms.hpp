// The ops for which the names in a back end's list stand: `out` overloads, and the copying forms of views.
#pragma once

#include <graft/support/algorithms.hpp>
#include <string>
#include <vector>

namespace graft::detail {

/// The names that the functional form of an `out` overload may have, the likeliest first; none for another overload.
inline std::vector<std::string> functional_forms(const std::string& name) {
  static constexpr std::pair<std::string_view, std::string_view> irregular[] = {
      {"aten.all.all_out", "default"},
      {"aten.all.out", "dim"},
      {"aten.any.all_out", "default"},
      {"aten.any.out", "dim"},
      {"aten.arange.start_out", "start_step"},
      {"aten.bernoulli.float_out", "p"},
      {"aten.div.out_mode", "Tensor_mode"},
      {"aten.divide.out_mode", "Tensor_mode"},
      {"aten.empty.out", "memory_format"},
      {"aten.max.dim_max", "dim"},
      {"aten.max.out", "other"},
      {"aten.max.unary_out", "default"},
      {"aten.mean.dtype_out", "default"},
      {"aten.mean.out", "dim"},
      {"aten.median.dim_values", "dim"},
      {"aten.min.dim_min", "dim"},
      {"aten.min.out", "other"},
      {"aten.min.unary_out", "default"},
      {"aten.norm.out", "ScalarOpt_dim"},
      {"aten.prod.int_out", "dim_int"},
      {"aten.sort.values_stable", "stable"},
      {"aten.std.out", "dim"},
      {"aten.sum.IntList_out", "dim_IntList"},
      {"aten.var.out", "dim"},
      {"aten.xlogy.OutScalar_Other", "Scalar_Other"},
      {"aten.xlogy.OutTensor", "Tensor"}};
  if (lean::count(name, '.') != 2) return {};
  const std::string op = name.substr(0, name.rfind('.') + 1);
  const std::string overload = name.substr(op.size());
  for (const auto& [out, functional] : irregular) {
    if (out == name) return {op + std::string(functional)};
  }
  if (overload == "out" || overload == "output" || overload == "values" || overload == "grad_input")
    return {op + "default", op + "Tensor"};
  if (!overload.ends_with("_out")) return {};
  return {name.substr(0, name.rfind('_'))};
}

/// The name without the `_copy` of its op, with the same overload if it has one.
inline std::optional<std::string> without_copy_suffix(std::string name) {
  constexpr std::string_view suffix = "_copy";
  const std::size_t end = lean::count(name, '.') == 2 ? name.rfind('.') : name.size();
  if (!std::string_view(name).substr(0, end).ends_with(suffix)) return std::nullopt;
  return name.erase(end - suffix.size(), suffix.size());
}

} // namespace graft::detail
