// Names as template arguments.
#pragma once

#include <graft/support/vocabulary.hpp>

namespace graft {

/// A string literal that can be a template argument, so that diagnostics print it.
template <std::size_t N>
struct Name {
  char text[N]{};

  constexpr Name(const char (&literal)[N]) {
    for (std::size_t i = 0; i < N; ++i) text[i] = literal[i];
  }
  constexpr explicit Name(std::string_view source) {
    source.copy(text, N - 1);
    text[N - 1] = '\0'; // written out, or clang prints the name as numbers
  }

  /// Without the closing zero.
  constexpr std::string_view view() const { return {text, N - 1}; }
};

namespace detail {

constexpr std::uint64_t fnv_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;
  return hash;
}

} // namespace detail

/// A name as a type: the key of every Hana map in graft.
template <Name Text>
struct Key {
  static constexpr std::string_view name = Text.view();
  /// Internal.
  static constexpr std::uint64_t hash = detail::fnv_hash(name);
};

} // namespace graft
