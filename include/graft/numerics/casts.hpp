// How a value of B becomes the input of a shadow from A.
#pragma once

// First, so that the compiler's notes show a short chain of includes.

#include <array>
#include <functional>
#include <graft/aten/copies.hpp>
#include <graft/graph/builder.hpp>

namespace graft {
namespace mistake {
/// A table of casts lacks the entry for these encodings.
template <Name From, Name To>
struct no_cast_between;
} // namespace mistake

/// The ways in which a model holds real numbers, as a set.
enum class Encoding : std::uint8_t {
  f64 = 1,
  f32 = 2,
  f16 = 4,
  bf16 = 8,
  float8 = 16,
  /// Integers with a scale and a zero point.
  quantized = 32,
  floats = f64 | f32 | f16 | bf16 | float8
};

constexpr Encoding operator|(Encoding a, Encoding b) {
  return static_cast<Encoding>(static_cast<std::uint8_t>(a) | static_cast<std::uint8_t>(b));
}

/// What a cast has to work with. It gives a value of A's encoding.
struct CastSite {
  /// B's: its floats in A's shape, or its integers.
  Value value;
  /// That of A's floats, or of those that A quantises.
  Dtype dtype;
  /// If B's is quantised: its floats, by its own scale and zero point, in A's shape.
  std::function<Value()> dequantized;
  /// If A's is quantised: floats of `dtype` by A's scale and zero point.
  std::function<Value(const Value&)> quantize;

  /// In `dtype`; the value itself if it has that.
  Value converted(const Value& floats) const {
    return floats.dtype() == dtype ? floats : aten::to_copy(floats, "dtype"_a = dtype);
  }
};

/// Builds the nodes that turn B's value into what A takes.
using CastFunction = Value (*)(const CastSite&);

/// See `cast_between`.
template <Encoding From, Encoding To>
struct CastEntry {
  /// Internal.
  CastFunction function;
};

/// The entry for each pair of an encoding in `From`, which B has, and one in `To`, which A takes.
template <Encoding From, Encoding To>
constexpr CastEntry<From, To> cast_between(CastFunction function) {
  return {function};
}

namespace detail::numerics {

inline constexpr std::string_view encoding_names[] = {"f64", "f32", "f16", "bf16", "float8", "quantized"};
inline constexpr std::size_t encoding_count = std::size(encoding_names);

constexpr bool covers(Encoding from, Encoding to, std::size_t cell) {
  return (static_cast<unsigned>(from) >> cell / encoding_count & static_cast<unsigned>(to) >> cell % encoding_count &
          1U) != 0;
}

template <class... Entries>
struct CastCheck;
template <Encoding... From, Encoding... To>
struct CastCheck<CastEntry<From, To>...> {
  static constexpr std::size_t first_gap = [] {
    std::size_t cell = 0;
    while (cell < encoding_count * encoding_count && (covers(From, To, cell) || ...)) ++cell;
    return cell;
  }();
  static constexpr bool is_complete = first_gap == encoding_count * encoding_count;

  static constexpr auto verdict() {
    // clang 19 asks for it also when there is no gap.
    constexpr std::string_view from = encoding_names[first_gap / encoding_count % encoding_count];
    constexpr std::string_view to = encoding_names[first_gap % encoding_count];
    return std::type_identity<mistake::no_cast_between<Name<from.size() + 1>(from), Name<to.size() + 1>(to)>>{};
  }
};

struct CastTableAccess;

} // namespace detail::numerics

/// Has a cast for every pair of encodings.
class CastTable {
public:
  /// A copy in which the entry replaces what was there.
  template <Encoding From, Encoding To>
  constexpr CastTable with(CastEntry<From, To> entry) const {
    CastTable table = *this;
    for (std::size_t cell = 0; cell < functions_.size(); ++cell) {
      if (detail::numerics::covers(From, To, cell)) table.functions_[cell] = entry.function;
    }
    return table;
  }

  /// For one encoding each.
  constexpr CastFunction operator()(Encoding from, Encoding to) const {
    std::size_t cell = 0;
    while (cell + 1 < functions_.size() && !detail::numerics::covers(from, to, cell)) ++cell;
    return functions_[cell];
  }

private:
  friend detail::numerics::CastTableAccess;
  constexpr CastTable() = default;

  std::array<CastFunction, detail::numerics::encoding_count * detail::numerics::encoding_count> functions_{};
};

struct detail::numerics::CastTableAccess {
  static constexpr CastTable empty() { return {}; }
};

/// A later entry overrides an earlier one. If a pair of encodings has none, the error names it.
template <Encoding... From, Encoding... To>
  requires detail::numerics::CastCheck<CastEntry<From, To>...>::is_complete
constexpr CastTable cast_table(CastEntry<From, To>... entries) {
  CastTable table = detail::numerics::CastTableAccess::empty();
  ((table = table.with(entries)), ...);
  return table;
}

template <Encoding... From, Encoding... To>
  requires(!detail::numerics::CastCheck<CastEntry<From, To>...>::is_complete)
auto cast_table(CastEntry<From, To>...)
    -> decltype(detail::undefined(detail::numerics::CastCheck<CastEntry<From, To>...>::verdict()));

/// Converts between floats, dequantises B's values, and quantises as A does.
inline constexpr CastTable stock_casts = cast_table(
    cast_between<Encoding::floats, Encoding::floats>([](const CastSite& at) { return at.converted(at.value); }),
    cast_between<Encoding::quantized, Encoding::floats>(
        [](const CastSite& at) { return at.converted(at.dequantized()); }),
    cast_between<Encoding::floats, Encoding::quantized>(
        [](const CastSite& at) { return at.quantize(at.converted(at.value)); }),
    cast_between<Encoding::quantized, Encoding::quantized>(
        [](const CastSite& at) { return at.quantize(at.converted(at.dequantized())); }));

namespace detail::numerics {

/// Nothing for what holds no real numbers.
constexpr std::optional<Encoding> encoding_of(Dtype dtype) {
  if (category(dtype) != Category::floating) return std::nullopt;
  if (dtypes::float8.contains(dtype)) return Encoding::float8;
  if (dtype == Dtype::f64 || dtype == Dtype::f32) return dtype == Dtype::f64 ? Encoding::f64 : Encoding::f32;
  return dtype == Dtype::f16 ? Encoding::f16 : Encoding::bf16;
}

} // namespace detail::numerics
} // namespace graft
