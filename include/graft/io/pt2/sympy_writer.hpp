// Spells sizes in sympy's constructor notation.
#pragma once

#include <graft/io/pt2/sympy_reader.hpp>
#include <vector>

namespace graft::detail {

/// A size that was read keeps its own text, also as a factor of a new one.
class SympyWriter {
public:
  explicit SympyWriter(const Spellings& spellings) : spellings_(&spellings) {}

  std::string text(Size size) {
    if (size.is_constant()) return concat("Integer(", *size.constant(), ')');
    if (const std::string_view known = spellings_->find(size); !known.empty()) return std::string(known);
    std::vector<std::string> summands;
    for (const Term& term : terms(size)) {
      std::vector<std::string> factors;
      if (term.coefficient != 1 || term.atoms.empty()) factors.push_back(text(term.coefficient));
      for (const Atom* atom : term.atoms) factors.push_back(atom_text(*atom, pool(size)));
      summands.push_back(combined("Mul", factors));
    }
    return combined("Add", summands);
  }

  /// The symbols that have been written and were not read.
  Span<const Atom* const> new_symbols() const { return new_symbols_; }

private:
  static std::string combined(std::string_view function, const std::vector<std::string>& parts) {
    if (parts.size() == 1) return parts[0];
    return concat(function, '(', join(parts, ", ", [](const std::string& part) { return part; }), ')');
  }

  std::string atom_text(const Atom& atom, PolynomialPool& symbols) {
    const std::string_view known = spellings_->find(symbols.size_of(atom));
    if (!known.empty()) return std::string(known);
    const auto call = [&](std::string_view name) {
      return concat(name, '(', join(atom.arguments, ", ", [&](Affine form) { return text(Size(form)); }), ')');
    };
    switch (atom.kind) {
    case AtomKind::floor_div: return call("FloorDiv");
    case AtomKind::min: return call("Min");
    case AtomKind::max: return call("Max");
    case AtomKind::function: return atom.arguments.empty() ? std::string(atom.name) : call(atom.name);
    case AtomKind::symbol: break;
    }
    if (lean::find(new_symbols_, &atom) == new_symbols_.end()) new_symbols_.push_back(&atom);
    return concat("Symbol('", atom.name, "', integer=True)");
  }

  const Spellings* spellings_;
  std::vector<const Atom*> new_symbols_;
};

} // namespace graft::detail
