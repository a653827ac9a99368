// A graph together with the signature and the weights of its archive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/graph/graph.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace graft {

/// Where an input of the graph comes from.
enum class InputKind : std::uint8_t {
  user,            ///< The caller passes it.
  constant,        ///< The caller passes it, and the graph is specialised to its value.
  parameter,       ///< A trained weight.
  buffer,          ///< State of the module, which the graph may write.
  tensor_constant, ///< A tensor that was captured while tracing.
  custom_object,   ///< A script object.
  token,           ///< Orders side effects.
  unknown          ///< A kind that a newer PyTorch added.
};

/// Where an output of the graph goes.
enum class OutputKind : std::uint8_t {
  user,                   ///< To the caller.
  loss,                   ///< To the caller, as the loss of a training graph.
  buffer_mutation,        ///< Into the buffer that is its target.
  parameter_mutation,     ///< Into the parameter that is its target.
  user_input_mutation,    ///< Into the input that is its target.
  gradient_to_parameter,  ///< It is the gradient of its target.
  gradient_to_user_input, ///< It is the gradient of its target.
  token,                  ///< Orders side effects.
  unknown                 ///< A kind that a newer PyTorch added.
};

/// A tensor that the archive holds. It lives as long as its model, and every element lies within `storage`.
struct Weight {
  /// The dtype and the sizes, with the strides and the offset at which the elements lie.
  const Type* type = nullptr;
  /// Mapped, and perhaps shared with other weights. If it is empty, every element is zero.
  /// It is aligned as in the file: to 64 bytes, unless another program zipped it again without compression.
  std::span<const std::byte> storage{};
};

/// What the signature says of an input.
struct InputSpec {
  InputKind kind = InputKind::user;
  /// `encoder.layer.0.weight`; empty for what is no attribute of the module.
  std::string_view fqn{};
  /// Nothing for what the archive does not hold, or holds as a pickle.
  std::optional<Weight> weight{};
};

/// What the signature says of an output.
struct OutputSpec {
  OutputKind kind = OutputKind::user;
  /// The FQN of a parameter or a buffer, or the name of an input; empty if the kind has no target.
  std::string_view target{};
};

namespace detail {
struct Archive;
} // namespace detail

/// What `load_pt2` gives and `save_pt2` takes. A copy has a graph of its own and shares the rest.
class Model {
public:
  /// For `load_pt2`.
  Model(Graph graph, std::vector<InputSpec> inputs, std::vector<OutputSpec> outputs,
        std::shared_ptr<const detail::Archive> archive)
      : graph_(std::move(graph)), inputs_(std::move(inputs)), outputs_(std::move(outputs)),
        archive_(std::move(archive)) {}

  /// May be edited freely, as long as it keeps its inputs and its number of outputs.
  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }

  /// One for each input of the graph.
  std::span<const InputSpec> inputs() const { return inputs_; }
  /// One for each output of the graph.
  std::span<const OutputSpec> outputs() const { return outputs_; }

  /// For `save_pt2`.
  const detail::Archive& archive() const { return *archive_; }

private:
  Graph graph_;
  std::vector<InputSpec> inputs_;
  std::vector<OutputSpec> outputs_;
  std::shared_ptr<const detail::Archive> archive_;
};

} // namespace graft
