// Sizes and types as text for people.
#pragma once

#include <graft/support/quoting.hpp>
#include <graft/types/polynomial_pool.hpp>
#include <graft/types/type.hpp>

namespace graft {

inline std::string to_string(Size size);

namespace detail {

/// A quotient needs no brackets if it stands `alone` in its term.
[[gnu::cold]] inline std::string atom_text(const Atom& atom, bool alone) {
  if (atom.kind == AtomKind::symbol) return name_text(atom.name);
  const bool is_quotient = atom.kind == AtomKind::floor_div;
  const std::string arguments = join(atom.arguments, is_quotient ? "//" : ", ", [&](Affine argument) {
    const std::string text = to_string(Size(argument));
    const bool is_grouped = is_quotient && text.find_first_of(" */") != std::string::npos;
    return concat(is_grouped ? "(" : "", text, is_grouped ? ")" : "");
  });
  if (is_quotient) return concat(alone ? "" : "(", arguments, alone ? "" : ")");
  if (atom.kind != AtomKind::function) return concat(atom.kind == AtomKind::min ? "min(" : "max(", arguments, ')');
  return concat(atom.name == "min" || atom.name == "max" ? in_quotes(atom.name) : name_text(atom.name), '(', arguments,
                ')');
}

} // namespace detail

/// For people: `2*s0 + (s1 + 1)//2`.
[[gnu::cold]] inline std::string to_string(Size size) {
  // An added term comes first, and older symbols before newer ones.
  detail::TermList terms = detail::terms(size);
  const detail::Term* added = lean::find_if(terms, [](const detail::Term& term) { return term.coefficient > 0; });
  for (auto i = static_cast<std::size_t>(added - terms.begin()); i > 0 && i < terms.size(); --i)
    std::swap(terms[i], terms[i - 1]);
  std::string text;
  for (const detail::Term& term : terms) {
    const bool alone = term.atoms.size() == 1 && (term.coefficient == 1 || (term.coefficient == -1 && !text.empty()));
    // The lowest integer has no magnitude that could be read again.
    const bool negative = term.coefficient < 0 && term.coefficient != Range{}.low;
    const std::int64_t magnitude = negative ? -term.coefficient : term.coefficient;
    text += text.empty() ? (negative ? "-" : "") : (negative ? " - " : " + ");
    if (magnitude != 1 || term.atoms.empty()) text += detail::concat(magnitude, term.atoms.empty() ? "" : "*");
    for (std::size_t i = term.atoms.size(); i-- > 0;)
      text.append(detail::atom_text(*term.atoms[i], alone)).append(i > 0 ? "*" : "");
  }
  return text.empty() ? "0" : text;
}

/// For people: `[2, s0]`.
[[gnu::cold]] inline std::string to_string(Sizes sizes) {
  return detail::concat('[', detail::join(sizes, ", ", [](Size size) { return to_string(size); }), ']');
}

/// For people: `f32[2, s0]` or `int(s0 + 1)`, without strides.
[[gnu::cold]] inline std::string to_string(const Type& type) {
  switch (type.kind) {
  case TypeKind::tensor:
    return detail::concat(to_string(type.dtype), to_string(type.shape), type.device == "cpu" ? "" : "@",
                          type.device == "cpu" ? "" : type.device);
  case TypeKind::integer: return detail::concat("int(", to_string(type.value), ')');
  case TypeKind::boolean: return detail::concat("bool(", to_string(type.value), ')');
  case TypeKind::real: return "float";
  case TypeKind::undefined: return "undefined";
  case TypeKind::opaque: break;
  }
  return "opaque";
}

} // namespace graft
