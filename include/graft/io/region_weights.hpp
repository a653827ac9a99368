// Cuts the payloads of a region's weights down to the bytes that the region can read.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <graft/graph/alias/storage_classes.hpp>
#include <graft/io/model.hpp>
#include <graft/io/pt2/signature_reader.hpp>
#include <graft/io/weight_checksum.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail {

/// Where the elements of a tensor lie in its storage: runs of bytes, which repeat along some dims.
class Footprint {
public:
  /// The type has constant sizes, strides and offset.
  explicit Footprint(const Type& type) {
    const std::size_t element = byte_size(type.dtype);
    const auto number = [](Size size) { return static_cast<std::size_t>(*size.constant()); };
    end_ = static_cast<std::size_t>(*bytes_reached(type));
    if (end_ == 0) return;
    begin_ = number(type.offset) * element;
    run_ = element;
    for (std::size_t dim = 0; dim < type.rank(); ++dim) {
      if (type.shape[dim] != 1) repeats_.emplace_back(number(type.strides[dim]) * element, number(type.shape[dim]));
    }
    std::ranges::sort(repeats_, std::greater());
    for (; !repeats_.empty() && repeats_.back().first <= run_; repeats_.pop_back())
      run_ += repeats_.back().first * (repeats_.back().second - 1);
  }

  std::size_t begin() const { return begin_; }
  std::size_t end() const { return end_; }
  bool has_gaps() const { return !repeats_.empty(); }

  /// Whether `copy` takes time in proportion to the storage, which dims that overlap each other can prevent.
  bool is_tractable() const {
    constexpr double most_overlap = 1024;
    auto copied = static_cast<double>(run_);
    for (const auto& [stride, count] : repeats_) copied *= static_cast<double>(count);
    return copied <= most_overlap * static_cast<double>(end_);
  }

  /// `to` stands for the storage from the byte `base` on.
  void copy(Span<const std::byte> from, Span<std::byte> to, std::size_t base) const {
    if (end_ > 0) copy_runs(from.subspan(begin_), to.subspan(begin_ - base), 0);
  }

private:
  void copy_runs(Span<const std::byte> from, Span<std::byte> to, std::size_t level) const {
    if (level == repeats_.size()) {
      std::copy_n(from.begin(), run_, to.begin());
      return;
    }
    const auto [stride, count] = repeats_[level];
    for (std::size_t i = 0; i < count; ++i) copy_runs(from.subspan(i * stride), to.subspan(i * stride), level + 1);
  }

  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t run_ = 0;
  /// Each is a stride in bytes and a count.
  std::vector<std::pair<std::size_t, std::size_t>> repeats_;
};

/// Holds the payloads that had to be copied.
using RepackedPayloads = std::deque<std::vector<std::byte>>;

/// Every weight keeps its strides, on which views and aliases depend. The gaps between its elements become zeros.
class WeightTrimmer {
public:
  WeightTrimmer(Graph& graph, RepackedPayloads& payloads)
      : graph_(&graph), payloads_(&payloads), classes_(graph, Inputs::apart), has_moved_(graph.value_limit()) {
    for (const NodeId node : graph.nodes()) note_sight(node);
  }

  Status trim(ValueId input, Weight& weight) {
    const Sight& sight = sights_[classes_.id(input)];
    if (weight.storage.empty() || sight.of_everything) return {};
    std::vector<Footprint> kept = sight.views;
    const Footprint own = kept.emplace_back(*weight.type);
    const std::size_t base = sight.of_offset ? 0 : own.begin();
    const std::size_t end = std::ranges::max(kept, {}, &Footprint::end).end();
    if (end > weight.storage.size()) return failure("a view of it lies outside its storage");
    if (!lean::all_of(kept, &Footprint::is_tractable)) return failure("its dims overlap too much to be copied");
    if (kept.size() == 1 && !own.has_gaps() && base == own.begin()) {
      weight.storage = weight.storage.subspan(base, end - base);
    } else {
      if (Status intact = verify_checksum(weight); !intact) return intact;
      std::vector<std::byte>& packed = payloads_->emplace_back(end - base);
      for (const Footprint& footprint : kept) footprint.copy(weight.storage, packed, base);
      weight.storage = packed;
      weight.entry = nullptr;
    }
    if (sight.of_offset || weight.type->offset == 0) return {};
    weight.type = with_offset(*weight.type, 0);
    move(input, 0);
    return {};
  }

  /// Gives the views of the weights that have moved their new offsets.
  void update_views() {
    for (const NodeId node : graph_->nodes()) {
      const Form& form = graph_->form(node);
      bool follows = false;
      form.for_each_operand_of(form.effects.aliased,
                               [&](std::size_t i) { follows |= has_moved_[graph_->operand(node, i).index]; });
      if (!follows || form.has_subgraphs) continue;
      Arena arena;
      const Result<ResultTypes> types = infer_types(graph_->store(), graph_->op(node), arguments(*graph_, node, arena));
      for (std::size_t i = 0; types && i < std::min<std::size_t>(types->size(), form.result_count); ++i) {
        if ((*types)[i]->has_strides) move(graph_->result(node, i), (*types)[i]->offset);
      }
    }
  }

private:
  /// What ops such as `as_strided` see of a storage, beyond the elements of their operands.
  struct Sight {
    bool of_offset = false;
    bool of_everything = false;
    std::vector<Footprint> views{};
  };

  static bool observes(const Graph& graph, NodeId node) {
    const Form& form = graph.form(node);
    return form.op->def != nullptr && !form.has_subgraphs && form.result_count > 0 &&
           form.effects.stride_use == StrideUse::observes;
  }

  void note_sight(NodeId node) {
    const Form& form = graph_->form(node);
    bool within = false;
    for_each_subgraph(*graph_, node, [&](const Graph& body) { within |= any_node(body, observes); });
    if (!within && !observes(*graph_, node)) return;
    for (std::size_t i = 0; i < form.operand_count; ++i) {
      Sight& sight = sights_[classes_.id(graph_->operand(node, i))];
      sight.of_offset = true;
      const Type* result = within ? nullptr : &graph_->type(graph_->result(node, 0));
      if (result != nullptr && !result->is_tensor()) continue;
      if (result != nullptr && form.effects.is_view() && result->has_strides && bytes_reached(*result))
        sight.views.emplace_back(*result);
      else sight.of_everything = true;
    }
  }

  const Type* with_offset(Type type, Size offset) const {
    type.offset = offset;
    return graph_->store().intern(type);
  }

  void move(ValueId value, Size offset) {
    graph_->set_type(value, with_offset(graph_->type(value), offset));
    has_moved_[value.index] = true;
  }

  Graph* graph_;
  RepackedPayloads* payloads_;
  StorageClasses classes_;
  std::unordered_map<std::uint32_t, Sight> sights_;
  std::vector<bool> has_moved_;
};

} // namespace graft::detail
