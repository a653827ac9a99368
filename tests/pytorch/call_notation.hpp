// The JSON in which declared.py spells calls, and in which the programs beside it answer.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <graft/graph/store.hpp>
#include <initializer_list>
#include <simdjson.h>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graft::test {

using detail::concat;
using Json = simdjson::dom::element;
using Array = simdjson::dom::array;

inline std::string text(std::string_view content) {
  std::string plain(content);
  std::ranges::replace_if(plain, [](char c) { return c == '"' || c == '\\' || (c >= 0 && c < ' '); }, ' ');
  return concat('"', plain, '"');
}
inline std::string flag(bool value) { return value ? "true" : "false"; }
std::string number(std::integral auto value) { return std::to_string(value); }
std::string array(const auto& items, auto show) { return concat('[', detail::join(items, ",", show), ']'); }

inline std::string object(std::initializer_list<std::pair<std::string_view, std::string>> fields) {
  const auto show = [](const auto& field) { return concat(text(field.first), ':', field.second); };
  return concat('{', detail::join(fields, ",", show), '}');
}

/// As text, since JSON has no infinities.
inline std::string real(double value) {
  std::ostringstream stream;
  stream.precision(17);
  stream << value;
  return text(stream.str());
}

inline std::string constant(const Arg& arg) {
  switch (arg.tag()) {
  case ArgTag::boolean: return flag(arg.as_bool());
  case ArgTag::integer: return number(arg.as_int());
  case ArgTag::real: return object({{"real", real(arg.as_double())}});
  case ArgTag::string: return text(arg.as_string());
  case ArgTag::dtype: return object({{"dtype", text(to_string(arg.dtype()))}});
  case ArgTag::memory_format: return object({{"memory_format", number(static_cast<int>(arg.as_memory_format()))}});
  case ArgTag::layout: return object({{"layout", number(static_cast<int>(arg.as_layout()))}});
  case ArgTag::list: return array(arg.items(), constant);
  default: return "null";
  }
}

inline Dtype read_dtype(std::string_view name) {
  std::size_t index = 0;
  while (index < std::size(detail::dtype_facts) && detail::dtype_facts[index].name != name) ++index;
  return static_cast<Dtype>(index);
}

/// Turns JSON into arguments.
class Reader {
public:
  /// If `symbolic`, each size above 1 becomes a symbol; equal sizes become the same one.
  Reader(Store& store, detail::Arena& arena, bool symbolic) : store_(&store), arena_(&arena), symbolic_(symbolic) {}

  /// One for each parameter. The id of an operand is its place in `operands`.
  SmallVector<Arg, 12> arguments(const OpInfo& op, Json given) {
    SmallVector<Arg, 12> all(op.defaults);
    for (const auto [name, value] : simdjson::dom::object(given))
      all[find_parameter(op.parameters, name).value()] = arg(value);
    return all;
  }

  /// The JSON of each tensor and each computed integer that has been read.
  std::vector<Json> operands;

private:
  Arg arg(Json json) {
    if (json.is_null()) return {};
    if (json.is_bool()) return bool(json);
    if (json.is_int64()) return std::int64_t(json);
    if (json.is_string()) return std::string_view(json);
    if (json.is_array()) return Arg::list(args(json));
    const auto [tag, content] = *simdjson::dom::object(json).begin();
    if (tag == "real") return std::strtod(static_cast<const char*>(content), nullptr);
    if (tag == "dtype") return read_dtype(content);
    if (tag == "memory_format") return static_cast<MemoryFormat>(std::int64_t(content));
    if (tag == "layout") return static_cast<Layout>(std::int64_t(content));
    if (tag == "device") return Arg::device(content);
    if (tag == "graph") return Arg::graph(0, args(content));
    operands.push_back(content);
    return Arg::operand(tag == "computed" ? store_->intern(integer_type(extent(content))) : tensor(content),
                        operands.size() - 1);
  }

  std::span<const Arg> args(Array items) {
    SmallVector<Arg, 8> read;
    for (const Json item : items) read.push_back(arg(item));
    return arena_->copy<Arg>(read);
  }

  Size extent(std::int64_t value) {
    return symbolic_ && value > 1 ? store_->symbols().symbol(concat('s', value), {.low = 2}, value) : value;
  }

  const Type* tensor(Json json) {
    Shape shape;
    Shape strides;
    for (const Json item : Array(json["shape"])) shape.push_back(extent(item));
    for (const Json item : Array(json["strides"])) strides.push_back(std::int64_t(item));
    const bool known = !symbolic_ || bool(json["contiguous"]);
    if (symbolic_) strides = known ? dense_strides(shape) : Shape{};
    return store_->intern({.dtype = read_dtype(json["dtype"]),
                           .shape = shape,
                           .strides = strides,
                           .has_strides = known,
                           .offset = std::int64_t(json["offset"])});
  }

  Store* store_;
  detail::Arena* arena_;
  bool symbolic_;
};

} // namespace graft::test
