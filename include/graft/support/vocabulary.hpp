// The standard headers that nearly all of graft uses. A header that reaches this one does not repeat them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
