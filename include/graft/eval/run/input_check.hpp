// Compares what a graph is given with the types of its inputs.
#pragma once

#include <algorithm>
#include <graft/eval/tensor.hpp>
#include <graft/types/size_value.hpp>
#include <unordered_map>
#include <vector>

namespace graft::detail {

inline std::string describe_datum(const Datum& datum) {
  if (datum.tensor) return to_string(datum.tensor);
  if (datum.number.tag() == ArgTag::integer) return concat("the integer ", datum.number.as_int());
  if (datum.number.is_number()) return datum.number.tag() == ArgTag::real ? "a float" : "a bool";
  return "nothing";
}

/// Takes the inputs one by one, and then solves for the symbols.
class InputCheck {
public:
  void add(const std::string& label, const Type& type, const Datum& datum) {
    const std::string complaint = concat(label, ": expected ", to_string(type), ", found ", describe_datum(datum));
    if (!has_form_of(type, datum)) complaints_.push_back(complaint);
    else if (type.kind == TypeKind::integer || (type.kind == TypeKind::boolean && type.value.is_constant()))
      equations_.push_back({type.value, datum.number.as_int(), label, complaint});
    else if (type.is_tensor()) {
      for (std::size_t dim = 0; dim < type.rank(); ++dim) {
        equations_.push_back({type.shape[dim], datum.tensor.shape()[dim], label, complaint});
      }
    }
  }

  /// Names every input that is wrong.
  Status finish() {
    for (const Equation& equation : equations_) bind(equation);
    for (const Equation& equation : equations_) {
      const std::optional<std::int64_t> wanted = value_of(equation.size);
      if (!wanted || *wanted == equation.found) continue;
      complain(equation, equation.size.is_constant() ? "" : concat(", but ", origin_of(equation.size)));
    }
    return complaints_.empty() ? Status()
                               : failure(join(complaints_, "; ", [](const std::string& text) { return text; }));
  }

private:
  struct Equation {
    Size size;
    std::int64_t found;
    std::string label;
    std::string complaint;
  };
  struct Binding {
    std::int64_t value;
    std::string label;
  };

  static bool has_form_of(const Type& type, const Datum& datum) {
    switch (type.kind) {
    case TypeKind::tensor:
      return datum.tensor && datum.tensor.dtype() == type.dtype && datum.tensor.rank() == type.rank();
    case TypeKind::integer: return datum.number.tag() == ArgTag::integer;
    case TypeKind::boolean: return datum.number.tag() == ArgTag::boolean;
    case TypeKind::real: return datum.number.is_number();
    default: return true;
    }
  }

  void complain(const Equation& equation, const std::string& reason) {
    const auto repeats = [&](const std::string& text) { return text.starts_with(equation.complaint); };
    if (lean::none_of(complaints_, repeats)) complaints_.push_back(equation.complaint + reason);
  }

  /// Solves `k * symbol + c`, the only form in which PyTorch lets an input bring a symbol.
  void bind(const Equation& equation) {
    const Term* term = lone_symbol(equation.size);
    if (term == nullptr || bindings_.contains(term->atoms[0])) return;
    const Atom* symbol = term->atoms[0];
    const std::optional<Size> value =
        exact_quotient(Size(equation.found) - equation.size.form().constant, term->coefficient);
    if (!value) return complain(equation, concat(", and ", to_string(equation.size), " is never ", equation.found));
    // PyTorch holds callers to a minimum only if it is above 2, since tracing cannot tell whether 0 and 1 are allowed.
    const std::int64_t least = symbol->range.low;
    const Range range{least > 2 ? least : std::min<std::int64_t>(least, 0), symbol->range.high};
    if (*value->constant() < range.low) complain(equation, concat(", but ", symbol->name, " is at least ", range.low));
    if (*value->constant() > range.high) complain(equation, concat(", but ", symbol->name, " is at most ", range.high));
    bindings_[symbol] = {*value->constant(), equation.label};
  }

  std::optional<std::int64_t> value_of(Size size) const {
    return size_at(size, [&](const Atom& atom) {
      const auto bound = bindings_.find(&atom);
      return bound != bindings_.end() ? std::optional(bound->second.value) : std::nullopt;
    });
  }

  std::string origin_of(Size size) const {
    const auto bound = bindings_.find(size.form().polynomial->terms[0].atoms[0]);
    return concat(to_string(size), " is ", *value_of(size),
                  bound != bindings_.end() ? " by " + bound->second.label : "");
  }

  std::vector<Equation> equations_;
  std::unordered_map<const Atom*, Binding> bindings_;
  std::vector<std::string> complaints_;
};

} // namespace graft::detail
