// Typed facts on the nodes and values of a graph, for rules and for passes by hand.
#pragma once

#include <graft/graph/graph.hpp>
#include <graft/rewrite/edit/errands.hpp>
#include <vector>

namespace graft {

/// What an annotation can hold.
template <class T>
concept AnnotationValue = detail::AnyOf<T, bool, std::int64_t, double, std::string_view, Dtype, Ints,
                                        std::vector<double>, std::vector<std::string_view>>;

namespace detail {

/// As a file has it, so a dtype is its name. The text and the items lie in `arena`.
template <class T>
Arg encoded(const T& value, Arena& arena) {
  if constexpr (std::same_as<T, Dtype>) return to_string(value);
  else if constexpr (std::same_as<T, std::string_view>) return arena.copy(value);
  else if constexpr (std::is_arithmetic_v<T>) return value;
  else {
    const Span<Arg> items = arena.array<Arg>(value.size());
    for (std::size_t i = 0; i < items.size(); ++i) items[i] = encoded(value[i], arena);
    return Arg::list(items);
  }
}

/// Nothing if it is of another type.
template <class T>
std::optional<T> decoded(const Arg& value) {
  if constexpr (std::same_as<T, Dtype>) {
    for (const Dtype dtype : dtypes::all) {
      if (value == Arg(to_string(dtype))) return dtype;
    }
  } else if constexpr (std::same_as<T, std::string_view>) {
    if (value.tag() == ArgTag::string) return value.as_string();
  } else if constexpr (std::same_as<T, double>) {
    if (value.tag() == ArgTag::real || value.tag() == ArgTag::integer) return value.as_double();
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (value.tag() == Arg(T{}).tag()) return static_cast<T>(value.as_int());
  } else if (value.is_list()) {
    T items;
    for (const Arg& item : value.items()) {
      if (const auto one = decoded<typename T::value_type>(item)) items.push_back(*one);
    }
    if (items.size() == value.items().size()) return items;
  }
  return std::nullopt;
}

/// The value itself, or the node that makes it.
template <class Subject>
Subject subject_at(const Graph& graph, ValueId value) {
  if constexpr (std::same_as<Subject, NodeId>) return graph.producer(value);
  else return value;
}

/// The match of a rule that runs on a `Graph`; otherwise null, and the builder fails.
inline MatchSite* site_in_stock_graph(const Value& tensor, std::string_view key) {
  MatchSite* const site = tensor.builder().match_site(key);
  if (site != nullptr && site->stock_graph == nullptr) tensor.builder().fail("only a `Graph` has annotations");
  else if (!tensor.is_operand()) tensor.builder().fail("only a value of the graph has annotations");
  return tensor.builder().status() ? site : nullptr;
}

template <class Which>
struct ReadAnnotation {
  std::optional<typename Which::value_type> operator()(const Value& tensor) const {
    const MatchSite* const site = site_in_stock_graph(tensor, Which::key);
    if (site == nullptr || id_of(tensor) >= site->draft.input_count()) return std::nullopt;
    const ValueId value = *static_cast<const ValueId*>(site->input(id_of(tensor)));
    return Which{}.of(*site->stock_graph, subject_at<typename Which::Subject>(*site->stock_graph, value));
  }
};

template <class Which>
struct HasAnnotation {
  bool operator()(const Value& tensor) const { return ReadAnnotation<Which>{}(tensor).has_value(); }
};

template <class Which, class T = typename Which::value_type>
struct SetAnnotation {
  struct Setting final : Errand<Graph> {
    explicit Setting(const Arg& given) : value(given) {}

    ValueId run(Graph& graph, NodeId, Span<const ValueId> operands) override {
      if (const auto subject = subject_at<typename Which::Subject>(graph, operands[0]))
        Which{}.set(graph, subject, decoded<T>(value));
      return {};
    }

    Arg value;
  };

  static constexpr bool is_readable = Readable<T>;

  Value operator()(const Value& tensor, const std::conditional_t<is_readable, T, Arg>& given) const {
    MatchSite* const site = site_in_stock_graph(tensor, Which::key);
    if (site == nullptr) return tensor;
    Arg value;
    if constexpr (is_readable) value = encoded(given, tensor.builder().store().arena());
    else value = tensor.builder().store().hollow_copy(given);
    if (!decoded<T>(value))
      return tensor.builder().fail(concat("the annotation `", Which::key, "` is of another type"));
    const std::size_t operand = id_of(tensor);
    add_errand<Graph>(*site, Setting(value), {&operand, 1});
    return tensor;
  }
};

} // namespace detail

/// A fact of the type `T` that nodes or values may have; see `node_annotation` and `value_annotation`.
template <Name Text, AnnotationValue T, class Of>
struct Annotation {
  using value_type = T;
  /// `NodeId` or `ValueId`.
  using Subject = Of;
  /// Its name in files.
  static constexpr std::string_view key = Text.view();

  /// Nothing if the subject lacks it, or a file has given it another type. Texts live as long as the graph.
  std::optional<T> of(const Graph& graph, Subject subject) const {
    const detail::Annotated* const found = detail::with_key(graph.annotations(subject), key);
    return found != nullptr ? detail::decoded<T>(found->value) : std::nullopt;
  }
  /// Sets it, or removes it if there is no value.
  void set(Graph& graph, Subject subject, const std::optional<T>& value) const {
    detail::Arena& arena = graph.store().arena();
    const Arg encoded = value ? detail::encoded(*value, arena) : Arg();
    graph.set_annotations(subject, detail::with_annotation(graph.annotations(subject), key, encoded, arena));
  }

  /// In a guard or on the right: that of a captured tensor, or of the node that makes it. Without one the rule
  /// declines.
  constexpr auto of(const AnyPattern auto& tensor) const {
    return fn<Text>(detail::ReadAnnotation<Annotation>{})(tensor);
  }
  /// Whether it has one.
  constexpr auto is_on(const AnyPattern auto& tensor) const {
    return fn<"has_annotation">(detail::HasAnnotation<Annotation>{})(tensor);
  }
  /// On the right: the tensor, which gets the annotation, or whose node does.
  constexpr auto set(const AnyPattern auto& tensor, const PatternArgument auto& value) const {
    return fn<Text>(detail::SetAnnotation<Annotation>{})(tensor, value);
  }
};

/// A fact about work, such as a tile size. Each node that a rewrite makes takes it from the first matched node that has
/// it, the root first.
template <Name Text, AnnotationValue T>
inline constexpr Annotation<Text, T, NodeId> node_annotation{};

/// A fact about data, such as a memory space. The value that replaces another takes it, unless it has its own.
template <Name Text, AnnotationValue T>
inline constexpr Annotation<Text, T, ValueId> value_annotation{};

} // namespace graft
