// Writes the arguments and the results of a node that was not read from the file.
#pragma once

#include <functional>
#include <graft/graph/text.hpp>
#include <graft/io/file/json_writer.hpp>
#include <graft/io/pt2/codes.hpp>
#include <graft/io/pt2/type_writer.hpp>

namespace graft::detail {

/// Whether the argument at that position is written.
///
/// One is left out only if it is its default exactly, since `1.0` in place of `1` can change a dtype. PyTorch needs
/// every argument up to one called `from`, which Python cannot pass by name, and binds those of functions that are not
/// the dispatcher's by position.
inline bool is_written(const OpInfo& op, Span<const Arg> args, std::size_t position) {
  const auto differs = [&](std::size_t i) {
    return op.parameters[i].default_text.empty() || args[i] != op.defaults[i];
  };
  if (differs(position)) return true;
  for (std::size_t i = position; i < args.size() && !op.parameters[i].keyword_only; ++i) {
    if (is_dispatched(op) ? op.parameters[i].name == "from" : differs(i)) return true;
  }
  return false;
}

/// Operands must have their types, and the index of their `ValueId` as id.
class CallWriter {
public:
  /// `write_subgraph` writes the value of an `as_graph`, given its index.
  CallWriter(JsonWriter& out, const ValueNames& names, std::function<void(std::size_t)> write_subgraph)
      : out_(&out), names_(&names), write_subgraph_(std::move(write_subgraph)) {}

  /// Fails if the format has no way to say something that was given.
  const Status& status() const { return status_; }

  /// The items of a node's `inputs`.
  void inputs(const OpInfo& op, Span<const Arg> args) {
    bool by_keyword = false;
    for (std::size_t position = 0; position < args.size(); ++position) {
      const Parameter& parameter = op.parameters[position];
      const bool written = is_written(op, args, position);
      // After a gap, PyTorch would shift a positional argument to the left.
      by_keyword = by_keyword || !written || parameter.keyword_only;
      if (!written) continue;
      const bool unnamed = !by_keyword && op.def != nullptr && is_higher_order(op.name);
      const bool spread = parameter.variadic && !is_dispatched(op);
      for (const Arg& arg : spread ? args[position].items() : args.subspan(position, 1)) {
        out_->object([&] {
          out_->key("name").string(unnamed ? "" : parameter.name);
          out_->key("arg");
          argument(arg, parameter);
          // Without a kind, PyTorch goes by its own schema of an op that graft does not know.
          if (op.def != nullptr) out_->key("kind").integer(by_keyword ? keyword_kind : positional_kind);
        });
      }
    }
  }

  /// The items of a node's `outputs`. A list takes the results that the others leave.
  void outputs(const OpInfo& op, Span<const Arg> results) {
    const auto list = lean::find_if(op.results, [](const Parameter& p) { return p.is_list; });
    const bool grouped = is_dispatched(op) && list != op.results.end() && results.size() + 1 >= op.results.size();
    const std::size_t first = grouped ? static_cast<std::size_t>(list - op.results.begin()) : results.size();
    for (const Arg& result : results.first(first)) argument(result);
    if (!grouped) return;
    const std::size_t count = results.size() + 1 - op.results.size();
    argument(Arg::list(results.subspan(first, count)), *list);
    for (const Arg& result : results.subspan(first + count)) argument(result);
  }

  /// An `Argument`: the value under its tag.
  void argument(const Arg& arg, const Parameter& parameter = {}) {
    if (arg.tag() == ArgTag::opaque) return write_opaque(arg, [&](Json json) { out_->copy(json); });
    const std::string_view tag = arg.is_list() ? list_tag(arg.items(), parameter) : item_tag(arg);
    if (tag.empty())
      status_ = failure("a .pt2 file cannot hold the argument ", arg_text(arg, [](auto&) { return "_"; }));
    else out_->variant(tag, [&] { value(arg, tag); });
  }

private:
  static bool is_undefined(const Arg& arg) { return arg.is_operand() && arg.type()->kind == TypeKind::undefined; }

  /// A text may put anything there, so `write` gets it only if it is an argument.
  void write_opaque(const Arg& arg, auto write) {
    const Result<JsonDocument> document = JsonDocument::parse(arg.as_string());
    if (document && !document->root().variant().first.empty()) write(document->root());
    else status_ = failure("an opaque argument must be a JSON object of one member, not ", in_quotes(arg.as_string()));
  }

  static std::string_view item_tag(const Arg& arg) {
    switch (arg.tag()) {
    case ArgTag::opaque: return arg.as_string().starts_with(R"({"as_int":)") ? "as_int" : "";
    case ArgTag::none: return "as_none";
    case ArgTag::boolean: return "as_bool";
    case ArgTag::integer: return "as_int";
    case ArgTag::real: return "as_float";
    case ArgTag::string: return "as_string";
    case ArgTag::dtype: return "as_scalar_type";
    case ArgTag::memory_format: return "as_memory_format";
    case ArgTag::layout: return "as_layout";
    case ArgTag::device: return "as_device";
    case ArgTag::graph: return "as_graph";
    case ArgTag::operand: return is_undefined(arg) ? "as_none" : spelling_of(arg.type()->kind)->tag;
    case ArgTag::list: return list_tag(arg.items(), {});
    default: return {};
    }
  }

  static std::string_view list_tag(Span<const Arg> items, const Parameter& parameter) {
    const auto only = [&](auto... tags) {
      return lean::all_of(items, [&](const Arg& item) { return ((item_tag(item) == tags) || ...); });
    };
    if (parameter.optional_items && only("as_tensor", "as_none")) return "as_optional_tensors";
    if (items.empty()) return parameter.kind == Kind::tensor ? "as_tensors" : "as_ints";
    if (only("as_int")) return "as_ints";
    if (only("as_bool")) return "as_bools";
    if (only("as_string")) return "as_strings";
    if (only("as_float", "as_int")) return "as_floats";
    if (only("as_sym_int", "as_int")) return "as_sym_ints";
    if (only("as_sym_bool", "as_bool")) return "as_sym_bools";
    if (only("as_sym_float", "as_float")) return "as_sym_floats";
    // PyTorch finds the operands of a subgraph by name, whatever their kind.
    if (only("as_tensor", "as_sym_int", "as_sym_bool", "as_sym_float")) return "as_tensors";
    if (only("as_tensor", "as_none")) return "as_optional_tensors";
    if (only("as_ints")) return "as_int_lists";
    if (only("as_floats")) return "as_float_lists";
    return only("as_tensors") ? "as_nested_tensors" : "";
  }

  /// What stands under `tag`, which is that of the argument or of the list that it is in.
  void value(const Arg& arg, std::string_view tag) {
    switch (arg.tag()) {
    case ArgTag::boolean: return out_->boolean(arg.as_bool());
    case ArgTag::integer: return out_->integer(arg.as_int());
    case ArgTag::real: return write_float(*out_, arg.as_double());
    case ArgTag::string: return out_->string(arg.as_string());
    case ArgTag::dtype: return out_->integer(encode(arg.dtype()));
    case ArgTag::memory_format: return out_->integer(encode(arg.as_memory_format()));
    case ArgTag::layout: return out_->integer(encode(arg.as_layout()));
    case ArgTag::device: return write_device(*out_, arg.as_string());
    case ArgTag::graph: return write_subgraph_(id_of(arg));
    case ArgTag::opaque: return write_opaque(arg, [&](Json json) { out_->copy(json.variant().second); });
    case ArgTag::list:
      return out_->array([&] {
        for (const Arg& item : arg.items()) list_item(item, tag);
      });
    default: break;
    }
    if (arg.is_none() || is_undefined(arg)) return out_->boolean(true);
    out_->object([&] {
      out_->key(tag.starts_with("as_sym_") ? "as_name" : "name").string((*names_)[value_id(arg)]);
      if (tag == "as_custom_obj") out_->key("class_fqn").string("");
    });
  }

  void list_item(const Arg& item, std::string_view tag) {
    const bool is_union = tag == "as_optional_tensors" || (tag.starts_with("as_sym_") && !item.is_operand());
    if (is_union) argument(item);
    else value(item, tag);
  }

  JsonWriter* out_;
  const ValueNames* names_;
  std::function<void(std::size_t)> write_subgraph_;
  Status status_;
};

} // namespace graft::detail
