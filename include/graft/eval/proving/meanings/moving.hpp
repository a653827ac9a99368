// The ops each of whose elements is one of an operand, or a given number.
#pragma once

#include <graft/aten/calls.hpp>
#include <graft/eval/proving/meaning.hpp>

namespace graft::detail::proof::meanings {

/// Gives the first argument in that shape, where `source` maps an index of the result to one of the argument.
inline void give_moved(MeantCall& call, Sizes shape, const std::function<Index(Index)>& source) {
  call.give(shape, [&x = call.tensor(0), source](const Index& index) { return x.at(source(index)); });
}

inline void copied(MeantCall& call) {
  const SymbolicTensor& source = call.tensor(call["src?"].is_none() ? "self" : "src");
  const Sizes shape = call[0].shape();
  call.assume_broadcasts_to(source.shape, shape);
  call.give(shape, [&f = call.f, &source, shape, dtype = call.dtype](const Index& index) {
    return f.cast(lean::equal(source.shape, shape) ? source.at(index) : source.broadcast_at(shape, index), dtype);
  });
}

inline void permuted(MeantCall& call) {
  const Ints dims = call["dims"].as_ints();
  Shape shape;
  for (const Long dim : dims) shape.push_back(call[0].size(dim));
  give_moved(call, shape, [dims](const Index& index) {
    Index source(index);
    for (std::size_t dim = 0; dim < dims.size(); ++dim) source[static_cast<std::size_t>(dims[dim])] = index[dim];
    return source;
  });
}

inline void flipped(MeantCall& call) {
  give_moved(call, call[0].shape(), [shape = call[0].shape(), dims = call["dims"].as_ints()](Index index) {
    for (std::size_t dim = 0; dim < index.size(); ++dim) {
      if (dims.contains(static_cast<Long>(dim))) index[dim] = shape[dim] - 1 - index[dim];
    }
    return index;
  });
}

// Reshapes.

/// The dims at either end that keep their sizes keep their positions, which spares the solver the divisions.
inline Index reshaped_index(Sizes from, Sizes to, Sizes index) {
  const std::size_t shared = lean::min(from.size(), to.size());
  std::size_t head = 0;
  while (head < shared && from[head] == to[head]) ++head;
  Index source(index.first(head));
  source.append(unflattened(from.subspan(head), flattened(to.subspan(head), index.subspan(head))));
  return source;
}

inline void give_reshaped(MeantCall& call, const Shape& shape) {
  give_moved(call, shape,
             [from = call[0].shape(), shape](const Index& index) { return reshaped_index(from, shape, index); });
}

/// The sizes that are asked for, of which one may be -1, given that they hold `count` elements.
inline Shape completed(MeantCall& call, Shape sizes, Size count) {
  Formula has_open_size = call.f.truth(false);
  for (Size& size : sizes) {
    if (size.range().low >= 0) continue;
    const Size asked = std::exchange(size, call.scene.shop.unknowns.size());
    const Formula is_open = call.f.same(asked, -1);
    call.scene.assume(call.f.either(call.f.both(is_open, call.f.complement(has_open_size)), call.f.same(asked, size)));
    has_open_size = call.f.either(has_open_size, is_open);
  }
  call.assume_same(numel(sizes), count);
  return sizes;
}

inline Shape asked_sizes(const MeantCall& call) {
  return call[1].is_tensor() ? Shape(call[1].shape()) : call[1].as_sizes();
}

inline void reshaped(MeantCall& call) {
  give_reshaped(call, completed(call, asked_sizes(call), numel(call[0].shape())));
}

inline Shape with_dims_replaced(Sizes shape, std::size_t first, std::size_t count, Sizes by) {
  Shape made(shape.first(first));
  made.append(by);
  made.append(shape.subspan(first + count));
  return made;
}

inline void flattened_dims(MeantCall& call) {
  const std::size_t first = call["start_dim"].as_dim();
  const std::size_t count = lean::min(call["end_dim"].as_dim() + 1, call[0].rank()) - first;
  give_reshaped(call,
                with_dims_replaced(call[0].shape(), first, count, Shape{numel(call[0].shape().subspan(first, count))}));
}

inline void unflattened_dim(MeantCall& call) {
  const std::size_t dim = call["dim"].as_dim();
  const Shape parts = completed(call, call["sizes"].as_sizes(), call[0].size(dim));
  give_reshaped(call, with_dims_replaced(call[0].shape(), dim, 1, parts));
}

inline void unsqueezed(MeantCall& call) {
  const std::size_t dim = call["dim"].as_dim();
  give_moved(call, with_dims_replaced(call[0].shape(), dim, 0, Shape{1}),
             [dim](const Index& index) { return with_dims_replaced(index, dim, 1, {}); });
}

inline void squeezed(MeantCall& call) {
  const Ints candidates = aten::calls::squeeze_candidates(call.call);
  Shape shape;
  DimOrder dropped;
  for (std::size_t dim = 0; dim < call[0].rank(); ++dim) {
    const Size size = call[0].size(dim);
    if (candidates.contains(static_cast<Long>(dim)) && call.scene.decide(call.f.same(size, 1))) dropped.push_back(dim);
    else shape.push_back(size);
  }
  give_moved(call, shape, [dropped](Index index) {
    for (const std::size_t dim : dropped) index.insert(dim, 0);
    return index;
  });
}

inline void expanded(MeantCall& call) {
  Shape shape = asked_sizes(call);
  const std::size_t added = shape.size() - call[0].rank();
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    call.assume_at_most(dim < added ? 0 : -1, shape[dim]);
    if (dim >= added) shape[dim] = if_negative(shape[dim], call[0].size(dim - added), shape[dim]);
  }
  call.assume_broadcasts_to(call[0].shape(), shape);
  give_moved(call, shape,
             [from = call[0].shape(), shape](const Index& index) { return broadcast_index(from, shape, index); });
}

// Parts.

inline Size size_along_dim(const MeantCall& call) {
  void_unless(call[0].rank() > 0);
  return call[0].size(call["dim"].as_dim());
}

inline void give_part(MeantCall& call, Size first, Size length, Size step = 1) {
  const std::size_t dim = call["dim"].as_dim();
  give_moved(call, with_dims_replaced(call[0].shape(), dim, 1, Shape{length}), [=](Index index) {
    index[dim] = first + index[dim] * step;
    return index;
  });
}

inline void sliced(MeantCall& call) {
  const Size size = size_along_dim(call);
  const Size step = call.size("step");
  const Size first = clamped(from_front(call.size("start"), size), 0, size);
  const Size last = call["end"].is_none() ? size : clamped(from_front(call.size("end"), size), first, size);
  call.assume_at_most(1, step);
  give_part(call, first, ceil_div(last - first, step), step);
}

inline void narrowed(MeantCall& call) {
  const Size size = size_along_dim(call);
  const Size first = from_front(call.size("start"), size);
  call.assume_at_most(0, first);
  call.assume_at_most(0, call.size("length"));
  call.assume_at_most(first + call.size("length"), size);
  give_part(call, first, call.size("length"));
}

inline void selected(MeantCall& call) {
  const Size size = size_along_dim(call);
  const Size position = from_front(call.size("index"), size);
  const std::size_t dim = call["dim"].as_dim();
  call.scene.assume(call.f.within(position, size));
  give_moved(call, with_dims_replaced(call[0].shape(), dim, 1, {}),
             [=](const Index& index) { return with_dims_replaced(index, dim, 0, Shape{position}); });
}

inline void give_pieces(MeantCall& call, Sizes lengths) {
  const Size size = size_along_dim(call);
  Size first = 0;
  for (const Size length : lengths) {
    call.assume_at_most(0, length);
    give_part(call, first, length);
    first = first + length;
  }
  void_unless(!lengths.empty());
  call.assume_same(first, size);
}

/// The number of pieces is a choice. An empty tensor is split into one piece, and chunked into as many as are asked
/// for.
inline void split_evenly(MeantCall& call) {
  Formulas& f = call.f;
  const Size size = size_along_dim(call);
  const bool is_counted = !call["chunks?"].is_none();
  const Size length = is_counted ? ceil_div(size, call.size(1)) : call.size(1);
  const auto count = static_cast<Long>(1 + call.scene.choices().choose(longest_list));
  const Size last = size - length * (count - 1);
  call.assume_at_most(is_counted ? 1 : 0, call.size(1));
  call.scene.assume(f.either(f.both(f.at_most(1, last), f.at_most(last, length)),
                             f.both(f.same(size, 0), f.same(is_counted ? call.size(1) : 1, count))));
  Shape lengths(static_cast<std::size_t>(count), length);
  lengths.back() = last;
  give_pieces(call, lengths);
}

// Joins.

/// A vector may stand beside tensors of a higher rank if it is empty.
inline void concatenated(MeantCall& call) {
  const std::size_t dim = call["dim"].as_dim();
  const std::size_t rank = leading_rank(call.call.args);
  std::vector<const SymbolicTensor*> parts;
  for (const Arg& part : call[0].items()) {
    void_unless(part.rank() == 1 || (part.rank() == rank && rank > 0));
    if (part.rank() == rank) parts.push_back(&call.scene.tensor(part));
    else call.assume_same(part.size(0), 0);
  }
  void_unless(!parts.empty());
  Shape shape = with_dims_replaced(parts[0]->shape, dim, 1, Shape{0});
  for (const SymbolicTensor* part : parts) {
    for (std::size_t other = 0; other < rank; ++other) {
      if (other != dim) call.assume_same(part->shape[other], shape[other]);
    }
    shape[dim] = shape[dim] + part->shape[dim];
  }
  call.give(shape, [&f = call.f, parts, dim, length = shape[dim], dtype = call.dtype](Index index) {
    const Size position = index[dim];
    Formula element = nullptr;
    Size end = length;
    for (std::size_t i = parts.size(); i-- > 0; end = end - parts[i]->shape[dim]) {
      index[dim] = position - (end - parts[i]->shape[dim]);
      const Formula own = f.cast(parts[i]->at(index), dtype);
      element = element == nullptr ? own : f.choice(f.at_most(position + 1, end), own, element);
    }
    return element;
  });
}

inline void padded(MeantCall& call) {
  const Shape widths = call["pad"].as_sizes();
  const SymbolicTensor& x = call.tensor(0);
  Shape shape = x.shape;
  for (std::size_t pair = 0; pair < widths.size(); pair += 2) {
    Size& size = shape[shape.size() - 1 - pair / 2];
    call.scene.need(call.f.at_most(0, size + graft::min(widths[pair], 0) + graft::min(widths[pair + 1], 0)));
    size = size + widths[pair] + widths[pair + 1];
    call.assume_at_most(0, size);
  }
  call.give(shape, [&f = call.f, &x, &fill = call.tensor("value"), widths](Index index) {
    Formula is_inside = f.truth(true);
    for (std::size_t pair = 0; pair < widths.size(); pair += 2) {
      const std::size_t dim = index.size() - 1 - pair / 2;
      index[dim] = index[dim] - widths[pair];
      if (widths[pair] != 0 || widths[pair + 1] != 0) is_inside = f.both(is_inside, f.within(index[dim], x.shape[dim]));
    }
    return f.choice(is_inside, x.at(index), f.cast(fill.at({}), x.dtype));
  });
}

/// For every op that declares `fills_with`.
inline void filled(MeantCall& call) {
  const Shape shape = call["size?"].is_list() ? call["size?"].as_sizes() : Shape(call["self?"].shape());
  for (const Size size : shape) call.assume_at_most(0, size);
  call.give(shape, [&f = call.f, &fill = call.tensor(call.op.def->fill_source), dtype = call.dtype](const Index&) {
    return f.cast(fill.at({}), dtype);
  });
}

inline void add_moving(Meanings& table) {
  using namespace aten;
  table.add(ops(aten::clone, contiguous, aten::copy, to_copy, to_dtype, to_device, to_dtype_layout, to_other, type_as,
                alias, detach, lift_fresh, lift_fresh_copy),
            copied);
  table.add(permute, permuted);
  table.add(flip, flipped);
  table.add(ops(view, view_as, unsafe_view, reshape, reshape_as), reshaped, RankCheck::by_meaning);
  table.add(flatten, flattened_dims);
  table.add(unflatten, unflattened_dim);
  table.add(unsqueeze, unsqueezed);
  table.add(ops(squeeze, squeeze_dim, squeeze_dims), squeezed);
  table.add(ops(expand, expand_as, broadcast_to), expanded);
  table.add(slice, sliced, RankCheck::by_meaning);
  table.add(narrow, narrowed, RankCheck::by_meaning);
  table.add(aten::select, selected, RankCheck::by_meaning);
  table.add(
      ops(split_with_sizes, split_sizes), [](MeantCall& call) { give_pieces(call, call[1].as_sizes()); },
      RankCheck::by_meaning);
  table.add(ops(split, unsafe_split, chunk, unsafe_chunk), split_evenly, RankCheck::by_meaning);
  table.add(cat, concatenated, RankCheck::by_meaning);
  table.add(constant_pad_nd, padded);
  table.add(ops(full, full_like, new_full, scalar_tensor), filled);
}

} // namespace graft::detail::proof::meanings
