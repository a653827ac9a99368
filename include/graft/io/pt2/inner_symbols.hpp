// The symbols that stand inside the formulas of sizes.
#pragma once

#include <algorithm>
#include <graft/types/size.hpp>
#include <graft/types/type.hpp>
#include <vector>

namespace graft::detail {

/// Adds those of the size that have a traced value, unless the size is one symbol and not itself `inner`.
inline void add_inner_symbols(Size size, std::vector<Size>& found, bool inner = false) {
  if (size.is_constant()) return;
  for (const Term& term : terms(size)) {
    for (const Atom* atom : term.atoms) {
      for (const Affine argument : atom->arguments) add_inner_symbols(Size(argument), found, true);
      const Size alone = pool(size).sum({{1, {atom}}});
      if (atom->kind == AtomKind::symbol && (inner || alone != size) && hint(alone) &&
          std::ranges::count(found, alone) == 0)
        found.push_back(alone);
    }
  }
}

inline void add_inner_symbols(const Type& type, std::vector<Size>& found) {
  for (const Sizes sizes : {type.shape, type.strides, Sizes(&type.offset, 1), Sizes(&type.value, 1)}) {
    for (const Size size : sizes) add_inner_symbols(size, found);
  }
}

} // namespace graft::detail
