// Writes model.json: the graph, and around it everything that mentions its values or its symbols.
#pragma once

#include <cstddef>
#include <cstdint>
#include <graft/graph/graph.hpp>
#include <graft/io/json_writer.hpp>
#include <graft/io/pt2/archive.hpp>
#include <graft/io/pt2/graph_writer.hpp>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::detail {

/// For each value that was read, the one that stands for it now; null if none does.
inline std::vector<ValueId> successors(const Graph& graph, const GraphFacts& facts) {
  const auto alive = [&](ValueId value) { return !graph.producer(value) || !graph.is_erased(graph.producer(value)); };
  std::vector<ValueId> now(facts.values.size());
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (alive(ValueId::at(i))) now[i] = ValueId::at(i);
  }
  // What replaced a value shows in the places that used it.
  const auto note = [&](std::string_view name, ValueId value) {
    ValueId& successor = now[facts.by_name.find(name)->value.index];
    if (!successor && alive(value)) successor = value;
  };
  for (std::size_t i = 0; i < facts.outputs.size(); ++i) {
    if (!graph.output(i).is_operand()) continue;
    facts.outputs[i].search([&](std::string_view key, Json name) {
      const bool mentions = is_name_key(key) && facts.by_name.find(name.text()) != nullptr;
      if (mentions && facts.by_name.find(name.text())->value) note(name.text(), value_id(graph.output(i)));
      return false;
    });
  }
  for (std::size_t i = 0; i < facts.nodes.size(); ++i) {
    for (const Mention& mention : facts.nodes[i].mentions) {
      if (!mention.is_result) note(mention.name, graph.operand(NodeId::at(i), mention.index));
    }
  }
  return now;
}

/// The graph must have the inputs and the number of outputs that were read.
class ProgramWriter {
public:
  ProgramWriter(ProgramOutput& output, const Graph& graph, const Archive& archive)
      : output_(&output), out_(&output.json), graph_(&graph), facts_(&archive.graph), program_(archive.document.root()),
        writer_(output, graph, archive.graph) {}

  void write() {
    out_->object([&] {
      // First, since it may bring symbols that need constraints.
      out_->key("graph_module").object([&] {
        program_["graph_module"].for_each_member([&](std::string_view key, Json value) { write_part(key, value); });
      });
      program_.for_each_member([&](std::string_view key, Json value) {
        if (key == "range_constraints" && value.is_object()) write_constraints(value);
        else if (key != "graph_module") out_->key(key).copy(value);
      });
    });
    output_->drain(0);
  }

private:
  void write_part(std::string_view key, Json json) {
    out_->key(key);
    if (key == "graph") writer_.write();
    else if (key == "signature") write_signature(json);
    else if (key == "module_call_graph") write_call_graph(json);
    else out_->copy(json);
  }

  void write_signature(Json json) {
    out_->copy(json, [&](std::string_view key, Json specs) {
      if (key != "input_specs" && key != "output_specs") return false;
      out_->array([&] {
        std::size_t index = 0;
        specs.for_each_item([&](Json spec) {
          write_spec(spec, key == "input_specs" ? input(index) : output(index));
          output_->drain();
          ++index;
        });
      });
      return true;
    });
  }

  // Null for a constant. A document that repeats a key can have more specs than were read.
  ValueId input(std::size_t index) const {
    return index < graph_->inputs().size() ? graph_->inputs()[index] : ValueId{};
  }
  ValueId output(std::size_t index) const {
    return index < graph_->output_count() ? value_id(graph_->output(index)) : ValueId{};
  }

  void write_spec(Json spec, ValueId value) {
    const std::pair<std::string_view, Json> variant = spec.variant();
    if (!variant.second.is_object()) return out_->copy(spec);
    const auto write_field = [&](std::string_view key, Json field) {
      out_->key(key);
      if (key == "arg" && value) writer_.write_renamed(field, value);
      else if (key == "user_input_name" && field.string()) out_->string(current_name(field.text()));
      else out_->copy(field);
    };
    out_->variant(variant.first, [&] { out_->object([&] { variant.second.for_each_member(write_field); }); });
  }

  /// The name of what stands for a value that was read, empty if nothing does. Any other name stays.
  std::string_view current_name(std::string_view name) {
    const ValueFacts* facts = facts_->by_name.find(name);
    if (facts == nullptr || !facts->value) return name;
    if (successors_.empty()) successors_ = successors(*graph_, *facts_);
    const ValueId value = successors_[facts->value.index];
    return value ? writer_.name(value) : std::string_view();
  }

  /// A submodule's signature goes when a value that it names is gone, as when a rule has fused across its boundary.
  void write_call_graph(Json json) {
    out_->copy(json, [&](std::string_view key, Json signature) {
      if (key != "signature") return false;
      bool dangles = false;
      signature.search([&](std::string_view member, Json name) {
        dangles = dangles || (is_name_key(member) && !name.text().empty() && current_name(name.text()).empty());
        return false;
      });
      out_->copy(dangles ? Json() : signature, [&](std::string_view member, Json name) {
        const bool is_name = is_name_key(member) && name.string();
        if (is_name) out_->string(current_name(name.text()));
        return is_name;
      });
      return true;
    });
  }

  void write_constraints(Json read) {
    const auto write_bound = [&](std::string_view key, std::int64_t bound, std::int64_t open) {
      if (bound == open) out_->key(key).null();
      else out_->key(key).integer(bound);
    };
    out_->key("range_constraints").object([&] {
      read.for_each_member([&](std::string_view key, Json value) { out_->key(key).copy(value); });
      for (const Atom* symbol : output_->sympy.new_symbols()) {
        if (!read[symbol->name].is_missing()) continue;
        out_->key(symbol->name).object([&] {
          write_bound("min_val", symbol->range.low, Range{}.low);
          write_bound("max_val", symbol->range.high, Range{}.high);
        });
      }
    });
  }

  ProgramOutput* output_;
  JsonWriter* out_;
  const Graph* graph_;
  const GraphFacts* facts_;
  Json program_;
  GraphWriter writer_;
  std::vector<ValueId> successors_;
};

} // namespace graft::detail
