// The conditions that a model's archive puts on its inputs, beyond their types.
#pragma once

#include <graft/io/guards/guard.hpp>
#include <graft/io/guards/guard_reader.hpp>
#include <graft/io/guards/guard_value.hpp>
#include <graft/io/model.hpp>
#include <graft/io/models/arguments.hpp>
#include <graft/types/size_value.hpp>
#include <unordered_set>
#include <vector>

namespace graft::detail {

/// The size that a term of the kind `value` or `size` reads.
inline Size size_read_by(const GuardTerm& term, const Graph& graph) {
  const Type& type = graph.type(graph.inputs()[term.input]);
  return term.op == GuardOp::size ? type.shape[term.dim] : type.value;
}

/// The terms that read the symbolic sizes of an input, or its value if it is a symbolic integer.
inline std::vector<GuardTerm> symbolic_reads(const Graph& graph, std::size_t input) {
  const Type& type = graph.type(graph.inputs()[input]);
  std::vector<GuardTerm> reads;
  if (type.kind == TypeKind::integer) reads.push_back({.op = GuardOp::value, .input = input});
  for (std::size_t dim = 0; dim < type.rank(); ++dim)
    reads.push_back({.op = GuardOp::size, .input = input, .dim = dim});
  std::erase_if(reads, [&](const GuardTerm& read) { return size_read_by(read, graph).is_constant(); });
  return reads;
}

/// The guards stay in the archive, where no pass changes them, and are read for the inputs that the model has now.
class InputGuards {
public:
  InputGuards(const Model& model, Span<const ModelArgument> arguments) {
    const Convention& convention = model.archive().convention;
    GuardReader reader(model.graph(), arguments);
    std::unordered_set<std::string_view> seen;
    for (const std::string& code : convention.guards) {
      if (seen.insert(code).second) all_.push_back(reader.read(code));
    }
    for (const ModelArgument& argument : arguments) {
      for (const GuardTerm& read : symbolic_reads(model.graph(), argument.input))
        add_bounds(argument, read, size_read_by(read, model.graph()), convention);
    }
  }
  explicit InputGuards(const Model& model) : InputGuards(model, arguments_of(model)) {}

  /// Those that could not be read are among them.
  Span<const InputGuard> all() const { return all_; }

  /// Together these say that every size is the traced one, at which any guard is known to hold.
  Span<const InputGuard> traced_sizes() const { return traced_sizes_; }

  /// Guards that have all been read, and that let through no input which the archive's refuse.
  std::vector<InputGuard> enforceable() const {
    std::vector<InputGuard> guards = all_;
    if (std::erase_if(guards, [](const InputGuard& guard) { return guard.terms.empty(); }) > 0)
      guards.insert(guards.end(), traced_sizes_.begin(), traced_sizes_.end());
    return guards;
  }

private:
  void add_bounds(const ModelArgument& argument, const GuardTerm& read, Size size, const Convention& convention) {
    const auto compared = [&](GuardOp op, std::int64_t number) {
      const std::string_view sign = lean::find(guard_operators, op, &GuardOperator::op)->spelling;
      return InputGuard{concat(argument.name, read.op == GuardOp::size ? concat(".size()[", read.dim, ']') : "", ' ',
                               sign, ' ', number),
                        {read, {.number = number}, {op, {0, 1}}}};
    };
    if (hint(size)) traced_sizes_.push_back(compared(GuardOp::equal, *hint(size)));
    else traced_sizes_.push_back({"False", {{.number = false}}});
    // A derived size, such as `2*s0`, has a minimum of its own, to which PyTorch holds callers if it is above 2.
    const Term* term = lone_symbol(size);
    if (term == nullptr || (term->coefficient == 1 && size.form().constant == 0)) return;
    const auto least = convention.least_sizes.find(to_string(size));
    if (least != convention.least_sizes.end() && least->second > 2)
      all_.push_back(compared(GuardOp::at_least, least->second));
  }

  std::vector<InputGuard> all_;
  std::vector<InputGuard> traced_sizes_;
};

/// The symbols of the inputs that may be 1 by their ranges, but for which a guard refuses that.
inline std::vector<std::string> symbols_guarded_against_one(const Model& model) {
  const Graph& graph = model.graph();
  std::vector<std::string> names;
  if (graph.store().symbols().empty()) return names;
  const InputGuards guards(model);
  for (std::size_t input = 0; input < graph.inputs().size(); ++input) {
    for (const GuardTerm& read : symbolic_reads(graph, input)) {
      const Term* term_of_size = lone_symbol(size_read_by(read, graph));
      if (term_of_size == nullptr || term_of_size->atoms[0]->range.low != 1) continue;
      const Atom* symbol = term_of_size->atoms[0];
      const auto at_one = [&](const GuardTerm& term) {
        if (term.op != GuardOp::size && term.op != GuardOp::value) return Arg();
        const std::optional<std::int64_t> size = size_at(size_read_by(term, graph), [&](const Atom& atom) {
          return &atom == symbol ? std::optional<std::int64_t>(1) : std::nullopt;
        });
        return size ? Arg(*size) : Arg();
      };
      const auto refuses = [&](const InputGuard& guard) { return !guard_holds(guard, at_one).value_or(true); };
      if (lean::any_of(guards.all(), refuses)) names.emplace_back(symbol->name);
    }
  }
  return names;
}

} // namespace graft::detail
