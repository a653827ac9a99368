// The integers of a proof: sizes, attributes and positions. They are `Size`s with two more functions.
#pragma once

#include <graft/types/shape.hpp>
#include <graft/types/size_value.hpp>
#include <graft/types/symbols.hpp>

namespace graft::detail::proof {

/// One position for each dim.
using Index = Shape;

inline constexpr std::string_view if_negative_name = "if_negative";
inline constexpr std::string_view if_one_name = "if_one";

inline Size chosen_size(std::string_view test, Size tested, Size then, Size otherwise) {
  if (then == otherwise) return then;
  const Size arguments[] = {tested, then, otherwise};
  const Range range{lean::min(then.range().low, otherwise.range().low),
                    lean::max(then.range().high, otherwise.range().high)};
  return pool(tested).function(test, arguments, range);
}

inline Size if_negative(Size tested, Size then, Size otherwise) {
  const Truth is_negative = at_most(tested, -1);
  if (is_negative != Truth::unknown) return is_negative == Truth::yes ? then : otherwise;
  return chosen_size(if_negative_name, tested, then, otherwise);
}

inline Size if_one(Size tested, Size then, Size otherwise) {
  if (tested.is_constant()) return tested == 1 ? then : otherwise;
  return then == 1 && otherwise == tested ? tested : chosen_size(if_one_name, tested, then, otherwise);
}

/// A position that counts from the end if it is negative.
inline Size from_front(Size position, Size size) { return if_negative(position, position + size, position); }

inline Size clamped(Size value, Size low, Size high) { return graft::min(graft::max(value, low), high); }

/// The index into a tensor of `shape` that is broadcast to `wider`.
inline Index broadcast_index(Sizes shape, Sizes wider, Sizes index) {
  Index own(index.last(shape.size()));
  for (std::size_t dim = 0; dim < own.size(); ++dim) {
    // Where the wider size is 1 so is this one, and so one test does for both.
    const Atom* const test = own[dim].form().constant == 0 ? sole_atom(own[dim]) : nullptr;
    const bool tests_wider = test != nullptr && test->name == if_one_name && Size(test->arguments[1]) == 0 &&
                             Size(test->arguments[0]) == wider.last(shape.size())[dim];
    own[dim] = if_one(shape[dim], 0, tests_wider ? Size(test->arguments[2]) : own[dim]);
  }
  return own;
}

/// The number of an element, in the order of the indices.
inline Size flattened(Sizes shape, Sizes index) {
  Size number = 0;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) number = number * shape[dim] + index[dim];
  return number;
}

/// The inverse. Its remainders are differences, which cancel when they are flattened again.
inline Index unflattened(Sizes shape, Size number) {
  Index index(shape.size(), 0);
  for (std::size_t dim = shape.size(); dim-- > 1;) {
    const Size outer = floor_div(number, shape[dim]);
    index[dim] = number - outer * shape[dim];
    number = outer;
  }
  if (!index.empty()) index[0] = number;
  return index;
}

/// Whether the size depends on the symbol.
inline bool mentions(Size size, const Atom* symbol) {
  if (size.is_constant()) return false;
  return lean::any_of(size.form().polynomial->terms, [&](const Term& term) {
    return lean::any_of(term.atoms, [&](const Atom* atom) {
      return atom == symbol ||
             lean::any_of(atom->arguments, [&](Affine argument) { return mentions(Size(argument), symbol); });
    });
  });
}

/// What `symbol` is where `difference` is 0, if it occurs there once and with the factor 1 or -1.
inline std::optional<Size> solved_for(const Atom* symbol, Size difference) {
  const Size itself = pool(difference).size_of(*symbol);
  for (const Size rest : {itself - difference, itself + difference}) {
    if (!mentions(rest, symbol)) return rest;
  }
  return std::nullopt;
}

} // namespace graft::detail::proof
