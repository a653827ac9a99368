// A builder that computes the symbolic sizes which its calls mention.
#pragma once

#include <graft/aten/sizes.hpp>
#include <graft/graph/graph_builder.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail {

/// Reads sizes off the inputs, the nodes that it has built and those that it is told of, and does arithmetic on them.
class SizingBuilder final : public GraphBuilder {
public:
  explicit SizingBuilder(Graph& graph) : GraphBuilder(graph) {
    for (const ValueId input : graph.inputs()) note(input);
  }

  void note(NodeId node) {
    for (std::size_t i = 0; i < graph().form(node).result_count; ++i) note(graph().result(node, i));
  }

private:
  struct Source {
    ValueId value;
    /// Nothing if the value is the size itself.
    std::optional<std::size_t> dim;
    Size size;
  };

  void note(ValueId id) {
    const Type& type = graph().type(id);
    const auto add = [&](std::optional<std::size_t> dim, Size size) {
      if (size.is_constant()) return;
      // By leading atom, so that `2 * s0 + 1` is found for `s0`.
      sources_[size.form().polynomial->terms.front().atoms.front()].push_back({id, dim, size});
    };
    if (type.kind == TypeKind::integer) add({}, type.value);
    for (std::size_t dim = 0; dim < type.rank(); ++dim) add(dim, type.shape[dim]);
  }

  std::size_t emit(const Form& form, Span<const std::size_t> operands, const ResultTypes& types) override {
    const std::size_t first = GraphBuilder::emit(form, operands, types);
    for (std::size_t i = 0; i < types.size(); ++i) note(ValueId::at(first + i));
    return first;
  }

  bool is_at_hand(ValueId id) const {
    const NodeId producer = graph().producer(id);
    return !producer || (!graph().is_erased(producer) && (!before() || graph().comes_before(producer, before())));
  }

  /// The first source at hand whose size `suits`; one that is read already is preferred.
  std::optional<Source> source_of(Size size, auto&& suits) {
    std::optional<Source> found;
    for (const Source& source : sources_[size.form().polynomial->terms.front().atoms.front()]) {
      if ((found && source.dim) || !suits(source.size) || !is_at_hand(source.value)) continue;
      found = source;
      if (!source.dim) break;
    }
    return found;
  }

  Value read(const Source& source) {
    return source.dim ? aten::sym_size(value(source.value), *source.dim) : value(source.value);
  }

  std::optional<Arg> find_size(Size size) override {
    if (const auto same = source_of(size, [&](Size other) { return other == size; })) return read(*same);
    const TermList all = terms(size);
    const Term& last = all.back();
    const Size tail = store().symbols().size_of(last);
    if (all.size() > 1) return (*this)(aten::size_add, size - tail, tail);
    if (last.coefficient != 1)
      return (*this)(aten::size_mul, *exact_quotient(size, last.coefficient), last.coefficient);
    const Size factor = store().symbols().size_of(*last.atoms.back());
    if (factor != size) return (*this)(aten::size_mul, *exact_quotient(size, factor), factor);
    return find_atom(*last.atoms.front(), size);
  }

  std::optional<Arg> find_atom(const Atom& atom, Size size) {
    const auto multiple = [&](Size other) {
      return exact_quotient(other - other.form().constant, size).value_or(size).constant();
    };
    if (const std::optional<Source> scaled = source_of(size, multiple)) {
      const std::int64_t shift = scaled->size.form().constant;
      const std::int64_t scale = *multiple(scaled->size);
      const Value shifted = shift == 0 ? read(*scaled) : aten::size_sub(read(*scaled), shift);
      return scale == 1 ? shifted : aten::size_floordiv(shifted, scale);
    }
    if (atom.kind == AtomKind::symbol || atom.kind == AtomKind::function) return std::nullopt;
    const Size a(atom.arguments[0]);
    const Size b(atom.arguments[1]);
    if (atom.kind == AtomKind::floor_div) return (*this)(aten::size_floordiv, a, b);
    return atom.kind == AtomKind::min ? (*this)(aten::sym_min, a, b) : (*this)(aten::sym_max, a, b);
  }

  std::unordered_map<const Atom*, std::vector<Source>> sources_;
};

} // namespace graft::detail
