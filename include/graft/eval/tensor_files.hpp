// A model's inputs and outputs in safetensors files, under the keys `input.N` and `output.N`.
#pragma once

#include <cstddef>
#include <filesystem>
#include <graft/eval/convert.hpp>
#include <graft/eval/kernel.hpp>
#include <graft/eval/tensor.hpp>
#include <graft/io/model.hpp>
#include <graft/io/safetensors.hpp>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace graft {
namespace detail {

/// The key of each input that the caller passes. The inputs that a model is specialised to need no entry; they count if
/// the file leaves room for them.
inline std::vector<std::string> input_keys(const Model& model, const Safetensors& file) {
  std::vector<std::string> among_all;
  std::vector<std::string> among_passed;
  std::size_t count = 0;
  for (const InputSpec& spec : model.inputs()) {
    if (spec.kind == InputKind::constant) ++count;
    if (spec.kind != InputKind::user) continue;
    among_all.push_back(concat("input.", count++));
    among_passed.push_back(concat("input.", among_passed.size()));
  }
  return among_all.empty() || file.find(among_all.back()) != nullptr ? among_all : among_passed;
}

inline Tensor copy_ordered_like(const Tensor& tensor, const Type& model, std::optional<Dtype> dtype = {}) {
  Tensor copy =
      Tensor::empty(dtype.value_or(tensor.dtype()), tensor.shape(), strides_ordered_like(&model, tensor.shape()));
  copy_into(copy, tensor);
  return copy;
}

/// A number of that kind if the tensor is one, and otherwise the tensor.
inline Datum as_kind(const Tensor& tensor, TypeKind kind) {
  const Category held = category(tensor.dtype());
  if (tensor.numel() != 1) return tensor;
  if (kind == TypeKind::integer && held == Category::integer) return elements<Long>(tensor).front();
  if (kind == TypeKind::boolean && held == Category::boolean) return elements<Long>(tensor).front() != 0;
  if (kind == TypeKind::real && held == Category::floating) return elements<double>(tensor).front();
  return tensor;
}

/// As `torch.as_tensor` gives it; undefined for neither a tensor nor a number.
inline Tensor as_tensor(const Datum& datum) {
  if (!datum.number.is_number()) return datum.tensor;
  const Tensor number = number_tensor(datum.number);
  return number.dtype() == Dtype::f64 ? copy_of(number, Dtype::f32) : number;
}

} // namespace detail

/// What `Interpreter` takes, from the entries `input.N`. A tensor gets the order of dims in memory that the model was
/// traced for. An input that is a number is a tensor of one element there. The file is never written. The error names
/// every key that is missing.
inline Result<std::vector<Datum>> read_inputs(const Model& model, const Safetensors& file) {
  return detail::catching([&]() -> Result<std::vector<Datum>> {
    const std::vector<std::string> keys = detail::input_keys(model, file);
    const auto owner = std::make_shared<Safetensors>(file);
    std::vector<Datum> inputs;
    std::string missing;
    for (std::size_t i = 0; i < model.inputs().size(); ++i) {
      if (model.inputs()[i].kind != InputKind::user) continue;
      const ValueId input = model.graph().inputs()[i];
      const Type& type = model.graph().type(input);
      const std::string& key = keys[inputs.size()];
      const StoredTensor* stored = file.find(key);
      inputs.emplace_back();
      if (stored == nullptr) {
        missing += detail::concat(missing.empty() ? "" : "; ", key, " (", model.graph().name(input), "): expected ",
                                  to_string(type), ", found no such entry");
        continue;
      }
      const Tensor bytes = Tensor::borrow(stored->bytes, owner);
      const Ints strides = detail::contiguous_strides(stored->shape);
      const Tensor tensor = detail::or_refuse(bytes.view(stored->dtype, stored->shape, strides, 0));
      inputs.back() = detail::as_kind(
          is_contiguous(type) || !type.is_tensor() ? tensor : detail::copy_ordered_like(tensor, type), type.kind);
    }
    if (!missing.empty()) return Error{missing};
    return inputs;
  });
}

/// A datum and its key in a file.
struct NamedDatum {
  std::string name;
  Datum datum;
};

/// Saves whole or not at all. A number becomes a zero-dim tensor, and what is neither is left out.
inline Status save_tensors(std::span<const NamedDatum> entries, const std::filesystem::path& path) {
  return detail::catching([&] {
    std::vector<Tensor> packed;
    std::vector<StoredTensor> stored;
    for (const NamedDatum& entry : entries) {
      const Tensor tensor = detail::as_tensor(entry.datum);
      if (!tensor) continue;
      packed.push_back(dense(tensor, tensor.dtype()));
      const std::size_t size = static_cast<std::size_t>(tensor.numel()) * byte_size(tensor.dtype());
      stored.push_back({entry.name, tensor.dtype(), tensor.shape(), {packed.back().bytes(), size}});
    }
    return save_safetensors(stored, path);
  });
}

} // namespace graft
