// Lists of ops. A list is a type, so it costs nothing until its declarations are asked for.
#pragma once

#include <array>
#include <graft/op/op.hpp>
#include <initializer_list>

namespace graft {
namespace detail {

/// The declaration of an op, or those of a list: the `def` of either.
class OpDefs {
public:
  constexpr OpDefs(const OpDef& one) : one_(&one), is_one_(true) {}
  constexpr OpDefs(Span<const OpDef* const> many) : many_(many) {}

  constexpr const OpDef* const* data() const { return is_one_ ? &one_ : many_.data(); }
  constexpr std::size_t size() const { return is_one_ ? 1 : many_.size(); }
  constexpr const OpDef* const* begin() const { return data(); }
  constexpr const OpDef* const* end() const { return data() + size(); }

private:
  const OpDef* one_ = nullptr;
  bool is_one_ = false;
  Span<const OpDef* const> many_{};
};

constexpr std::size_t op_count(std::initializer_list<OpDefs> parts) {
  std::size_t count = 0;
  for (const OpDefs& part : parts) count += part.size();
  return count;
}

template <std::size_t N>
constexpr std::array<const OpDef*, N> joined_ops(std::initializer_list<OpDefs> parts) {
  std::array<const OpDef*, N> all{};
  [[maybe_unused]] const OpDef** out = all.data();
  for (const OpDefs& part : parts) {
    for (const OpDef* def : part) *out++ = def;
  }
  return all;
}

template <class... Parts>
inline constexpr auto op_array = joined_ops<op_count({Parts::def...})>({Parts::def...});

struct AnyOpList {};

/// Not inline, so that the compiled library can hold a long list. A source that holds one compiles every op in it.
template <class Ops>
OpDefs defs_of() {
  return Ops::def;
}

} // namespace detail

/// Made by `ops`. It is a range of the declarations.
template <class... Parts>
struct OpList : detail::AnyOpList {
  /// Internal.
  static constexpr Span<const OpDef* const> def = detail::op_array<Parts...>;

  /// Those of the range.
  static constexpr const OpDef* const* data() { return def.data(); }
  static constexpr std::size_t size() { return def.size(); }
  static constexpr const OpDef* const* begin() { return def.begin(); }
  static constexpr const OpDef* const* end() { return def.end(); }
};

/// An op or a list of ops.
template <class T>
concept Operators = __is_base_of(Op<T>, T) || __is_base_of(detail::AnyOpList, T);

/// Joins ops and lists of ops.
template <Operators... Parts>
constexpr OpList<Parts...> ops(const Parts&...) {
  return {};
}

} // namespace graft
