// The words that let one pattern cover many spellings.
#pragma once

#include <concepts>
#include <cstdint>
#include <graft/pattern/pattern.hpp>
#include <span>
#include <type_traits>

namespace graft {
namespace detail {

template <class T>
concept Positional = PatternArgument<T> || std::same_as<T, Rest>;

struct CallAgain {
  Value operator()(const Value& call, const Value& leading) const {
    Builder& build = call.builder();
    if (call.tag() != ArgTag::call) return build.fail("`again` needs a capture of `as_call`");
    if (leading.items().size() > call.items().size()) return build.fail("`again` has more arguments than the op");
    SmallVector<Arg, 12> args(leading.items());
    args.append(call.items().subspan(args.size()));
    return build.call(build.store().context().ops()[id_of(call)], args);
  }
};

} // namespace detail

// Names for what has matched.

/// Matches `pattern`, and binds the capture to the value that it matched.
template <CapturePattern Capture, class Tree>
constexpr auto as(Pattern<Capture>, const Pattern<Tree>& pattern) {
  return detail::compose<typename Capture::template Around<Tree>>(pattern);
}

/// Likewise, but binds it to the call that makes the value: `again` repeats it, and its `items()` are the
/// arguments. Used twice, it matches only the same op with the same attributes.
template <CapturePattern Capture, class Tree>
constexpr auto as_call(Pattern<Capture>, const Pattern<Tree>& pattern) {
  using Bound = typename Capture::template Around<Tree>;
  return detail::compose<detail::Marked<&detail::Step::whole_call, true, Bound>>(pattern);
}

/// On the right: the call that `as_call` has captured, with these in place of its first arguments.
template <CapturePattern Capture, PatternArgument... Leading>
constexpr auto again(Pattern<Capture> call, const Leading&... leading) {
  return fn<"again">(detail::CallAgain{})(call, list(leading...));
}

/// On the right or in a guard: a capture that only some ways of matching bind, and what it is in the others.
template <CapturePattern Capture, PatternArgument Otherwise>
constexpr auto or_else(Pattern<Capture> uncertain, const Otherwise& otherwise) {
  return detail::plain<detail::Action::or_else>(uncertain, otherwise);
}

// Results and roots.

/// One of the results of a call. At a root it matches only if the others are unused.
template <std::uint32_t Index, CallPattern Tree>
constexpr auto result(const Pattern<Tree>& call) {
  return detail::compose<detail::Marked<&detail::Step::index, Index, Tree>>(call);
}

/// As the whole left side: a different node for each part. Each must share a captured tensor with an earlier one.
template <AnyPattern... Parts>
constexpr auto roots(const Parts&... parts) {
  return detail::plain<detail::Action::roots>(detail::plain<detail::Action::root>(parts)...);
}

/// The right side for several results or roots: a replacement for each.
template <AnyPattern... Parts>
constexpr auto results(const Parts&... parts) {
  return detail::plain<detail::Action::results>(parts...);
}

// Variants.

/// Matches either. If anything later fails, a guard included, the second is tried after the first.
template <class A, class B>
constexpr auto operator|(const Pattern<A>& first, const Pattern<B>& second) {
  return detail::plain<detail::Action::choice>(first, second);
}

/// A literal or a list as a pattern, to stand in an alternative: `literal(0) | literal(none)`.
template <PatternArgument T>
constexpr auto literal(const T& value) {
  return detail::compose<detail::TreeOf<T>>(value);
}

/// Matches a number that differs from `value` by at most `tolerance` times its magnitude.
constexpr auto about(double value, double tolerance = 1e-6) {
  return detail::plain<detail::Action::about>(value, tolerance);
}

/// Matches the call or, failing that, the argument that is written first in its place.
template <class Tree>
constexpr auto maybe(const Pattern<Tree>& call) {
  return detail::compose<detail::Marked<&detail::Step::optional, true, Tree>>(call);
}

/// Matches the call only if nothing but the enclosing call uses its result, so that a rewrite repeats no work.
template <class Tree>
constexpr auto single_use(const Pattern<Tree>& call) {
  return detail::compose<detail::SingleUse<Tree>>(call);
}

/// As the last argument of a call on the left: the arguments that are left out may be anything.
inline constexpr detail::Rest etc{};

/// Made by `one_of`.
template <Operator... O>
struct OneOf {
  template <class... Args>
  constexpr auto operator()(const Args&... args) const {
    using Ops = detail::Callees<detail::CalleeOf<O, std::decay_t<const Args>...>...>;
    return detail::compose<detail::CallTree<Ops, detail::TreeOf<Args>...>>(args...);
  }
};

/// Stands for any of the ops on the left: `one_of(view, reshape)(x, sizes)`. The arguments must suit them all.
template <Operator First, Operator... Others>
constexpr OneOf<First, Others...> one_of(First, Others...) {
  return {};
}

/// Made by `any_op`.
template <class Select>
struct AnyOp {
  template <detail::Positional... Args>
  constexpr auto operator()(const Args&... args) const {
    return detail::compose<detail::CallTree<detail::Selected<Select>, detail::TreeOf<Args>...>>(args...);
  }
};

/// Likewise for each op of the context that `select`, a lambda without captures, accepts. Arguments go by position.
template <std::predicate<const OpDef&> Select>
constexpr AnyOp<Select> any_op(Select) {
  return {};
}

// Lists and shapes.

/// In a list: any number of neighbouring items. On the left `run` is a capture or `_`, and the shortest run is tried
/// first.
template <AnyPattern Run>
constexpr auto items(const Run& run) {
  return detail::plain<detail::Action::items>(run);
}

/// `each(x, relu(x))`: a list, not empty, of items like the last argument. The captures before that differ from item to
/// item, and are lists outside; any other is the same in all. On the right it builds an item for each of theirs.
template <AnyPattern... Parts>
  requires(sizeof...(Parts) >= 1)
constexpr auto each(const Parts&... parts) {
  return detail::plain<detail::Action::each>(parts...);
}

/// Matches a tensor with those sizes: `shaped(x, items(batch), rows, _)`.
template <AnyPattern Tensor, PatternArgument... Dims>
constexpr auto shaped(const Tensor& tensor, const Dims&... dims) {
  return detail::plain<detail::Action::shaped>(tensor, list(dims...));
}

// Sub-patterns.

/// Made by `subpattern`.
template <class Body, Name Text, Name... Own>
struct Subpattern {
  template <PatternArgument... Args>
  constexpr auto operator()(const Args&... args) const {
    const AnyPattern auto body = Body{}(args..., Pattern<detail::LocalTree<Text, Own>>{}...);
    return detail::compose<detail::NamedTree<Text, detail::TreeOf<decltype(body)>>>(body);
  }
};

/// Names a lambda from patterns to a pattern, for explanations. After its arguments it gets a capture for each further
/// name, which is its own in each use:
///
///     constexpr auto square = subpattern<"square", "n">([](auto matrix, auto n) { return shaped(matrix, n, n); });
template <Name Text, Name... Own, std::default_initializable Body>
constexpr Subpattern<Body, Text, Own...> subpattern(Body) {
  return {};
}

} // namespace graft
