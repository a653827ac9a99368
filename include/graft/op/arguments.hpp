// Named arguments and lists, for patterns and for calls on values.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <graft/support/name.hpp>

namespace graft {

class Value;

/// An argument given by name: `"dim"_a = 1`.
template <Name Text, class T>
struct Named {
  T value;
};

/// The left side of `"dim"_a = 1`.
template <Name Text>
struct ArgumentName {
  template <class T>
  constexpr Named<Text, std::decay_t<const T>> operator=(const T& value) const {
    return {value};
  }
};

inline namespace literals {
/// Names an argument: `"dim"_a = 1`.
template <Name Text>
constexpr ArgumentName<Text> operator""_a() {
  return {};
}
} // namespace literals

/// A list argument, see `list`.
template <class... Items>
struct List {
  boost::hana::basic_tuple<Items...> items;
};

/// A list argument of an op: `permute(x, list(1, 0))`, `cat(list(a, b))`.
template <class... Items>
constexpr List<std::decay_t<const Items>...> list(const Items&... items) {
  return {boost::hana::basic_tuple<std::decay_t<const Items>...>(items...)};
}

namespace detail {

/// In place of the `Key` of an argument that has no name.
struct ByPosition {
  static constexpr std::string_view name{};
};

/// `etc`, a last argument that stands for all that are left out. It is its own key.
struct Rest {
  static constexpr std::string_view name = "etc.";
};

/// What a call needs to know of an argument's type: its name, and whether it is or holds a `Value`.
template <class T>
struct Argument {
  using Key = ByPosition;
  static constexpr bool is_value = __is_same(T, Value);
};
template <>
struct Argument<Rest> : Argument<int> {
  using Key = Rest;
};
template <Name Text, class T>
struct Argument<Named<Text, T>> : Argument<T> {
  using Key = graft::Key<Text>;
};
template <class... Items>
struct Argument<List<Items...>> : Argument<std::conditional_t<(Argument<Items>::is_value || ...), Value, int>> {};
template <class Range>
  requires requires { typename Range::value_type; }
struct Argument<Range> : Argument<typename Range::value_type> {};

} // namespace detail
} // namespace graft
