// Finds the nodes whose recorded shapes hold at the traced sizes, but not at all sizes that the model takes.
#pragma once

#include <graft/graph/concept.hpp>
#include <graft/graph/infer/draft.hpp>
#include <graft/graph/side_table.hpp>
#include <graft/op/families.hpp>
#include <graft/types/size_value.hpp>

namespace graft::detail {

inline constexpr std::string_view unsettled_shape = "a shape here is not the recorded one at every size, such as 1";

/// Tries one call at small values of its symbols. A tracer takes every symbol for 2 or more, and so records that
/// `squeeze` keeps a symbolic dim and that `x[:2]` has two rows. It also tries a value past the call's largest integer,
/// since `x[:1000]` is recorded as all of `x` if the example is shorter.
class OtherSizeTrial {
public:
  /// `args` are those of the call, with the types of its operands, and `results` the recorded types.
  [[gnu::cold]] OtherSizeTrial(const Context& context, const OpInfo& op, Span<const Arg> args,
                               Span<const Type* const> results)
      : scratch_(context), op_(&op), args_(args), results_(results) {
    for_each_leaf(Arg::list(args), [&](const Arg& leaf) { note_integer(leaf); });
    Arg::list(args).for_each_operand([&](const Arg& operand) {
      note_symbols(operand.type()->value);
      for (const Size size : operand.shape()) note_symbols(size);
    });
  }

  /// Whether a result loses a dim, or is shorter than recorded, at sizes for which the call is legal.
  [[gnu::cold]] bool contradicts_record() {
    return shrinks_at({}) || lean::any_of(points_, [&](const Point& point) { return shrinks_at(point); });
  }

private:
  /// One symbol has the value and the others their hints. Without a symbol, each has its least value.
  struct Point {
    const Atom* symbol = nullptr;
    std::int64_t value = 0;
    friend bool operator==(Point, Point) = default;
  };

  /// PyTorch enforces no lower bound of 2.
  static std::int64_t least(const Atom& symbol) { return symbol.range.low > 2 ? symbol.range.low : 1; }

  [[gnu::cold]] void add_point(const Atom& symbol, std::int64_t value) {
    const Point point{&symbol, value};
    if (value >= least(symbol) && value <= symbol.range.high && !lean::contains(points_, point))
      points_.push_back(point);
  }

  [[gnu::cold]] void note_integer(const Arg& leaf) {
    // A larger one stands for "to the end".
    constexpr std::int64_t longest_dim = std::int64_t{1} << 40;
    if (leaf.tag() == ArgTag::integer && leaf.as_int() > -longest_dim && leaf.as_int() < longest_dim)
      largest_integer_ = lean::max(largest_integer_, lean::max(leaf.as_int(), -leaf.as_int()));
  }

  [[gnu::cold]] void note_symbols(Size size) {
    size_at(size, [&](const Atom& atom) {
      if (atom.kind == AtomKind::symbol) add_point(atom, least(atom)), add_point(atom, 2);
      if (atom.kind == AtomKind::symbol && atom.hint && *atom.hint <= largest_integer_)
        add_point(atom, largest_integer_ + 1);
      return std::optional<std::int64_t>(1);
    });
    if (const Term* term = lone_symbol(size))
      add_point(*term->atoms[0], floor_quotient(saturating_add(1, -size.form().constant), term->coefficient));
  }

  [[gnu::cold]] static std::optional<std::int64_t> value_at(Size size, Point point) {
    return size_at(size, [&](const Atom& atom) -> std::optional<std::int64_t> {
      if (atom.kind != AtomKind::symbol) return std::nullopt;
      if (&atom == point.symbol) return point.value;
      return point.symbol == nullptr ? least(atom) : atom.hint.value_or(least(atom) + 1);
    });
  }

  /// The operand with constant sizes; nothing if it would be empty, or has a size that cannot be computed.
  [[gnu::cold]] std::optional<Arg> operand_at(const Arg& operand, Point point) {
    if (operand.type()->kind == TypeKind::integer) {
      const std::optional<std::int64_t> value = value_at(operand.type()->value, point);
      return value ? std::optional<Arg>(*value) : std::nullopt;
    }
    Shape shape;
    for (const Size size : operand.shape()) {
      const std::optional<std::int64_t> value = value_at(size, point);
      if (!value || (*value < 1 && !size.is_constant())) return std::nullopt;
      shape.push_back(*value);
    }
    Type type = without_strides(*operand.type());
    type.shape = shape;
    return Arg::operand(scratch_.intern(type));
  }

  [[gnu::cold]] bool shrinks_at(Point point) {
    Arena arena;
    bool is_complete = true;
    const Arg call = map_leaves(Arg::list(args_), arena, [&](const Arg& leaf) {
      const std::optional<Arg> filled = leaf.is_operand() ? operand_at(leaf, point) : leaf;
      is_complete = is_complete && filled;
      return filled.value_or(Arg());
    });
    const Result<ResultTypes> inferred = is_complete ? infer_types(scratch_, *op_, call.items()) : Error{};
    if (!inferred || inferred->size() != results_.size()) return false;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const Type& actual = *(*inferred)[i];
      if (!actual.is_tensor() || !results_[i]->is_tensor()) continue;
      if (actual.rank() != results_[i]->rank()) return true;
      for (std::size_t dim = 0; dim < actual.rank(); ++dim) {
        const std::optional<std::int64_t> recorded = value_at(results_[i]->shape[dim], point);
        const std::optional<std::int64_t> size = actual.shape[dim].constant();
        if (recorded && size && *size < *recorded) return true;
      }
    }
    return false;
  }

  /// Inference may make symbols, which must not get into the graph's store.
  Store scratch_;
  const OpInfo* op_;
  Span<const Arg> args_;
  Span<const Type* const> results_;
  std::int64_t largest_integer_ = 0;
  Vector<Point> points_;
};

/// A node is *unsettled* if its recorded shapes fail at some size, or if it uses a result of an unsettled node. No pass
/// may rely on its types. The answers are for the graph as it was when they were made.
template <RewritableGraph G>
class TracedShapes {
public:
  using Node = typename G::NodeRef;

  explicit TracedShapes(const G& graph) : graph_(&graph) {
    if (!graph.store().symbols().empty()) mark();
  }

  bool is_unsettled(Node node) { return has_unsettled_ && unsettled_[node] != 0; }

  bool has_unsettled(Span<const Node> nodes) {
    return has_unsettled_ && lean::any_of(nodes, [&](Node node) { return is_unsettled(node); });
  }

  /// The results of a loop's steps count, since it passes them on to its subgraphs.
  bool has_unsettled_operand(Node node) {
    if (is_unsettled(node) && has_property(graph_->form(node).op->def, OpProperty::loops)) return true;
    for (std::size_t i = 0; has_unsettled_ && i < graph_->form(node).operand_count; ++i) {
      const Node producer = graph_->producer(graph_->operand(node, i));
      if (producer != Node{} && is_unsettled(producer)) return true;
    }
    return false;
  }

private:
  [[gnu::noinline]] void mark() {
    for (Node node = graph_->first(); node != Node{}; node = graph_->next(node)) {
      bool unsettled = has_unsettled_operand(node) || contradicts_record(node);
      for_each_subgraph(*graph_, node, [&](const G& body) { unsettled |= TracedShapes(body).has_unsettled_; });
      if (unsettled) unsettled_[node] = 1;
      has_unsettled_ |= unsettled;
    }
  }

  [[gnu::cold]] bool contradicts_record(Node node) const {
    const Form& form = graph_->form(node);
    if (form.op->def == nullptr || form.has_subgraphs || form.result_count == 0) return false;
    // A broadcast keeps its rank, and is as long as any of its operands.
    if (form.op->def->typing().dim_rule == elementwise) return false;
    if (form.result_count == 1 && !graph_->type(graph_->result(node, 0)).is_tensor()) return false;
    bool is_symbolic = false;
    for (std::size_t i = 0; i < form.operand_count; ++i) {
      const Type& type = graph_->type(graph_->operand(node, i));
      is_symbolic = is_symbolic || !type.value.is_constant() || !lean::all_of(type.shape, &Size::is_constant);
    }
    if (!is_symbolic) return false;
    return graph_->store().contradicted_shapes().get(*graph_, node, [&] {
      Arena arena;
      ResultTypes recorded;
      for (std::size_t i = 0; i < form.result_count; ++i) recorded.push_back(&graph_->type(graph_->result(node, i)));
      return OtherSizeTrial(graph_->store().context(), *form.op, arguments(*graph_, node, arena), recorded)
          .contradicts_record();
    });
  }

  const G* graph_;
  SideTable<Node, char> unsettled_;
  bool has_unsettled_ = false;
};

} // namespace graft::detail
