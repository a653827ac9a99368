// The weights of a model as tensors, and which of them share storage.
#pragma once

#include <graft/eval/run/failure.hpp>
#include <graft/eval/tensor.hpp>
#include <graft/io/weight_checksum.hpp>
#include <map>
#include <vector>

namespace graft::detail {

/// Makes tensors that borrow the bytes of weights. Those of one payload get one storage. A damaged weight is refused.
class WeightTensors {
public:
  Tensor operator()(const Weight& weight) {
    or_refuse(verify_checksum(weight));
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

/// By the index of a value; null for one that is no weight.
inline std::vector<const Weight*> weights_by_value(const Model& model) {
  std::vector<const Weight*> weights(model.graph().value_limit(), nullptr);
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    if (model.inputs()[i].weight) weights[model.graph().inputs()[i].index] = &*model.inputs()[i].weight;
  }
  return weights;
}

} // namespace graft::detail
