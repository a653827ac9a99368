// Named arguments and lists, for patterns and for calls on values.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <graft/support/name.hpp>
#include <type_traits>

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

template <class T>
inline constexpr bool is_value = std::is_same_v<T, Value>;
template <Name Text, class T>
inline constexpr bool is_value<Named<Text, T>> = is_value<T>;
template <class... Items>
inline constexpr bool is_value<List<Items...>> = (is_value<Items> || ...);
template <class Range>
  requires requires { typename Range::value_type; }
inline constexpr bool is_value<Range> = is_value<typename Range::value_type>;

} // namespace detail
} // namespace graft
