// The arguments of a model's `forward`, flattened as its graph takes them.
#pragma once

#include <graft/io/file/json.hpp>
#include <graft/io/model.hpp>
#include <graft/io/pt2/archive.hpp>
#include <graft/io/pt2/type_reader.hpp>
#include <vector>

namespace graft::detail {

/// The name of a parameter of `forward`, and then the keys, fields and positions that lead into its value.
using ArgumentPath = std::vector<std::string>;

/// A tensor, a number, a string or `None` that the caller passes, by itself or within a container.
struct ModelArgument {
  /// Its position among the inputs of the graph.
  std::size_t input = 0;
  /// Empty if the archive does not say how its arguments are nested.
  ArgumentPath path{};
  bool is_keyword = false;
  /// What users call it: `mask`, `batch.ids`, `states.0`.
  std::string name{};
  /// The value that the graph is specialised to. An integer from 2^63 on is opaque, with its digits as the text.
  std::optional<Arg> fixed{};
};

/// The name that PyTorch gives a positional parameter for which the archive has none.
inline std::string unnamed_parameter(std::size_t position) { return concat("arg_", position); }

inline std::vector<Json> items_of(Json array) {
  std::vector<Json> items;
  array.for_each_item([&](Json item) { items.push_back(item); });
  return items;
}

/// Follows a `TreeSpec` to its leaves.
class ArgumentPaths {
public:
  /// `namedtuples` has the fields of each type of named tuple.
  explicit ArgumentPaths(Json namedtuples) : namedtuples_(namedtuples) {}

  void add_leaves(Json spec, ArgumentPath path) {
    if (!spec["type"].string()) paths_.push_back(std::move(path));
    else add_children(spec, path);
  }

  void add_children(Json spec, const ArgumentPath& path) {
    const std::vector<Json> children = items_of(spec["children_spec"]);
    const Result<JsonDocument> context = JsonDocument::parse(spec["context"].text());
    const std::vector<Json> keys = items_of(keys_of(spec, context ? context->root() : Json()));
    for (std::size_t i = 0; i < children.size(); ++i) {
      ArgumentPath longer = path;
      longer.push_back(step(keys.size() == children.size() ? keys[i] : Json(), concat(i)));
      add_leaves(children[i], std::move(longer));
    }
  }

  std::vector<ArgumentPath>& paths() { return paths_; }

  /// Every leaf has a copy of the keys that lead to it, so a very long one is not kept.
  static std::string step(Json key, std::string otherwise) {
    constexpr std::size_t longest = 256;
    if (key.integer()) return concat(*key.integer());
    return key.string() && key.text().size() <= longest ? std::string(key.text()) : std::move(otherwise);
  }

private:
  /// The keys of a mapping, or the fields of a named tuple or a dataclass.
  Json keys_of(Json spec, Json context) const {
    if (spec["type"].text() == "collections.namedtuple") return namedtuples_[spec["context"].text()]["field_names"];
    if (spec["context"].is_object()) return spec["context"]["dict_context"];
    const std::vector<Json> parts = items_of(context);
    return !parts.empty() && parts[0].is_array() ? parts[0] : context;
  }

  Json namedtuples_;
  std::vector<ArgumentPath> paths_;
};

inline std::optional<Arg> read_fixed_value(Json json, Store& store) {
  const auto [tag, value] = json.variant();
  if (tag == "as_none") return Arg();
  if (value.boolean()) return Arg(*value.boolean());
  if (tag == "as_string") return Arg(value.text());
  if (tag == "as_float" && read_float(value)) return Arg(*read_float(value));
  if (value.integer()) return Arg(*value.integer());
  if (value.large_integer()) return Arg::opaque(store.copy(concat(*value.large_integer())));
  return std::nullopt;
}

inline void add_argument_paths(Json module, std::vector<ModelArgument>& arguments) {
  const std::vector<Json> modules = items_of(module["module_call_graph"]);
  const Json signature = modules.empty() ? Json() : modules[0]["signature"];
  const Result<JsonDocument> saved = JsonDocument::parse(signature["in_spec"].text());
  const std::vector<Json> protocol_and_spec = items_of(saved ? saved->root() : Json());
  if (protocol_and_spec.size() != 2) return;
  const std::vector<Json> positional_and_keywords = items_of(protocol_and_spec[1]["children_spec"]);
  if (positional_and_keywords.size() != 2) return;

  const std::vector<Json> names = items_of(signature["forward_arg_names"]);
  const std::vector<Json> positional = items_of(positional_and_keywords[0]["children_spec"]);
  ArgumentPaths tree(module["treespec_namedtuple_fields"]);
  for (std::size_t i = 0; i < positional.size(); ++i)
    tree.add_leaves(positional[i], {ArgumentPaths::step(i < names.size() ? names[i] : Json(), unnamed_parameter(i))});
  const std::size_t first_keyword = tree.paths().size();
  tree.add_children(positional_and_keywords[1], {});
  if (tree.paths().size() != arguments.size()) return;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    ModelArgument& argument = arguments[i];
    argument.path = std::move(tree.paths()[i]);
    argument.is_keyword = i >= first_keyword;
    if (argument.is_keyword || !names.empty())
      argument.name = join(argument.path, ".", [](const std::string& step) { return step; });
  }
}

/// One for each input of the kinds `user` and `constant`, in their order. They live as long as the model.
inline std::vector<ModelArgument> arguments_of(const Model& model) {
  const Json module = model.archive().document.root()["graph_module"];
  const std::vector<Json> specs = items_of(module["signature"]["input_specs"]);
  std::vector<ModelArgument> arguments;
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    const InputKind kind = model.inputs()[i].kind;
    if (kind != InputKind::user && kind != InputKind::constant) continue;
    ModelArgument& argument = arguments.emplace_back();
    argument.input = i;
    argument.name = model.graph().name(model.graph().inputs()[i]);
    const std::size_t read_at = model.edits().inputs[i].index;
    if (kind == InputKind::constant && read_at < specs.size())
      argument.fixed = read_fixed_value(specs[read_at]["constant_input"]["value"], model.graph().store());
  }
  add_argument_paths(module, arguments);
  return arguments;
}

} // namespace graft::detail
