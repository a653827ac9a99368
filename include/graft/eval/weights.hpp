// The weights of a model as tensors, and which of them share storage.
#pragma once

#include <cstddef>
#include <graft/eval/failure.hpp>
#include <graft/eval/tensor.hpp>
#include <graft/io/model.hpp>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

namespace graft::detail {

/// Makes tensors that borrow the bytes of weights. Those of one payload get one storage.
class WeightTensors {
public:
  Tensor operator()(const Weight& weight) {
    const Type& type = *weight.type;
    if (weight.storage.empty()) {
      Tensor zeros = Tensor::empty(type.dtype, as_ints(type.shape), as_ints(type.strides));
      TensorAccess::zero_storage(zeros);
      return zeros;
    }
    Tensor& storage = storages_[{weight.storage.data(), weight.storage.size()}];
    if (!storage) storage = Tensor::borrow(weight.storage);
    return or_refuse(storage.view(type.dtype, as_ints(type.shape), as_ints(type.strides), *type.offset.constant()));
  }

private:
  std::map<std::pair<const std::byte*, std::size_t>, Tensor> storages_;
};

/// The inputs of the graph that are weights, by payload.
inline std::unordered_map<const std::byte*, std::vector<ValueId>> weights_by_payload(const Model& model) {
  std::unordered_map<const std::byte*, std::vector<ValueId>> groups;
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    const std::optional<Weight>& weight = model.inputs()[i].weight;
    if (weight && !weight->storage.empty()) groups[weight->storage.data()].push_back(model.graph().inputs()[i]);
  }
  return groups;
}

/// By the index of a value; null for one that is no weight.
inline std::vector<const Weight*> weights_by_value(const Model& model) {
  std::vector<const Weight*> weights(model.graph().value_limit(), nullptr);
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    if (model.inputs()[i].weight) weights[model.graph().inputs()[i].index] = &*model.inputs()[i].weight;
  }
  return weights;
}

} // namespace graft::detail
