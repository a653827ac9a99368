// Edits of a model's signature, and the safetensors files that tensors come from.
#include <algorithm>
#include <array>
#include <cstdint>
#include <graft/aten/activations.hpp>
#include <graft/io/safetensors.hpp>
#include <set>
#include <support/archives.hpp>

namespace graft::test::signatures_tests {
namespace {

const std::string constants_entry = "data/constants/model_constants_config.json";

Model loaded(const Entries& entries) {
  Result<Model> model = load(no_ops(), entries);
  REQUIRE_MESSAGE(model, model.error().message);
  return *std::move(model);
}

// Its inputs are `whole`, `tied` and `strided` in one storage, the written buffer `calls`, `constant` and `x`.
// Nothing uses `whole`.
Model weights() { return *load_pt2(no_ops(), sample("weights")); }

constexpr std::array<float, 4> numbers{1, 2, 3, 4};
const std::span<const std::byte> number_bytes = std::as_bytes(std::span(numbers));

ValueId add_vector(Model& model, std::string_view name, Size length = 3, Size offset = 0, Dtype dtype = Dtype::f32) {
  const Size stride = 1;
  const Type type{
      .dtype = dtype, .shape = {&length, 1}, .strides = {&stride, 1}, .has_strides = true, .offset = offset};
  return model.add_constant(name, type, number_bytes, nullptr);
}

std::string fqns(const Model& model) {
  return detail::join(model.inputs(), " ", [](const InputSpec& spec) { return spec.fqn.empty() ? "_" : spec.fqn; });
}

/// The input that each output is written into.
std::string mutations(const Model& model) {
  std::string text;
  for (std::size_t i = 0; i < model.outputs().size(); ++i) {
    text += model.mutated_input(i) ? std::to_string(*model.mutated_input(i)) : "-";
  }
  return text;
}

TEST_CASE("a constant goes after the weights, and is saved with its payload") {
  Model model = weights();
  const Model copy = model;
  const ValueId value = add_vector(model, "bias", 3, 1);
  CHECK(model.graph().inputs()[5] == value);
  const Model again = loaded(saved(model));
  CHECK(fqns(again) == "whole tied strided calls constant bias _");
  CHECK(again.inputs()[5].kind == InputKind::tensor_constant);
  CHECK(again.inputs()[5].weight->type->offset == 1);
  CHECK(std::ranges::equal(again.inputs()[5].weight->storage, number_bytes));
  check_same(saved(copy), unzip(sample("weights")));
}

TEST_CASE("a model keeps the owner of a constant's storage") {
  Model model = weights();
  auto owner = std::make_shared<float>(1.0F);
  const std::weak_ptr<float> watcher = owner;
  const std::span<const float> storage(owner.get(), 1);
  model.add_constant("one", {}, std::as_bytes(storage), std::move(owner));
  CHECK(!watcher.expired());
  model = weights();
  CHECK(watcher.expired());
}

TEST_CASE("the names of constants are free identifiers, also after loading again") {
  Model model = *load_pt2(no_ops(), sample("cond"));
  for (const char* hint : {"linear", "x", "class", "forward", "0.a b", "", "__k", "k"}) add_vector(model, hint);
  Model again = loaded(saved(model));
  add_vector(again, "k");
  const std::string names = fqns(loaded(saved(again)));
  CHECK(names.starts_with("linear.weight linear.bias linear_"));
  CHECK(names.ends_with(" x_1 class_1 forward_1 constant_0_a_b constant k k_1 k_2 _"));

  std::set<std::string_view> values;
  for (int i = 0; i < 3000; ++i) values.insert(model.graph().name(add_vector(model, "k")));
  CHECK(values.size() == 3000);
}

TEST_CASE("constants share a payload if they have one storage and one dtype") {
  Model model = weights();
  const std::size_t before = saved(model).size();
  add_vector(model, "a");
  add_vector(model, "b", 2, 2);
  CHECK(saved(model).size() == before + 1);
  add_vector(model, "c", 4, 0, Dtype::i32);
  CHECK(saved(model).size() == before + 2);
}

TEST_CASE("a constant that reaches beyond its storage is not saved") {
  const Folder folder;
  Model model = weights();
  add_vector(model, "long", 5);
  check_contains(save_pt2(model, folder / "out.pt2").error().message, "`long`: it needs 20 bytes, but has 16");
  CHECK(folder.file_count() == 0);
}

TEST_CASE("unused weights go, and a payload with its last name") {
  Model model = weights();
  Graph& graph = model.graph();
  const std::vector<ValueId> read(graph.inputs().begin(), graph.inputs().end());
  add_vector(model, "never_used");
  CHECK(model.remove_unused_weights() == 2);
  CHECK(fqns(loaded(saved(model))) == "tied strided calls constant _");
  CHECK(saved(model).at(constants_entry) == unzip(sample("weights")).at(constants_entry));

  const ValueId stand_in = add_vector(model, "stand_in");
  for (const ValueId input : read) graph.replace_uses(input, stand_in);
  CHECK(model.remove_unused_weights() == 3);
  const Entries entries = saved(model);
  CHECK(!entries.contains("data/weights/weight_0"));
  CHECK(!entries.contains("data/constants/tensor_0"));
  CHECK(!contains(entries.at(weights_entry) + entries.at(program_entry), "p_tied"));
  CHECK(!contains(entries.at(constants_entry), R"("constant")"));
  CHECK(fqns(loaded(entries)) == "calls stand_in _");
  CHECK(mutations(model) == "0-");
}

TEST_CASE("a payload that another program names stays") {
  Entries entries = unzip(sample("weights"));
  entries["data/constants/other_constants_config.json"] = entries.at(constants_entry);
  Model model = loaded(entries);
  model.graph().replace_uses(model.graph().inputs()[4], model.graph().inputs()[0]);
  CHECK(model.remove_unused_weights() == 1);
  CHECK(saved(model).contains("data/constants/tensor_0"));
}

TEST_CASE("a preserved call signature follows a weight that is replaced") {
  Entries entries = unzip(sample("weights"));
  entries[program_entry] = replaced(
      entries[program_entry], R"("forward_arg_names": ["x"]}})",
      concat(R"("forward_arg_names":["x"]}},{"fqn":"m","signature":{"inputs":[)", tensor("c_constant"), "]}}"));
  Model model = loaded(entries);
  const ValueId replacement = add_vector(model, "other");
  model.graph().replace_uses(model.graph().inputs()[4], replacement);
  CHECK(model.remove_unused_weights() == 2);
  check_contains(saved(model).at(program_entry), concat(R"("fqn":"m","signature":{"inputs":[)", tensor("c_other")));
}

TEST_CASE("mutations come before the user's outputs, in the order of their inputs") {
  Model model = weights();
  const Model copy = model;
  const ValueId result = value_id(model.graph().output(1));
  model.add_mutation(5, result);
  model.add_mutation(0, model.graph().inputs()[1]);
  model.add_mutation(4, result);
  CHECK(mutations(model) == "0345-");
  add_vector(model, "k");
  model.add_mutation(3, model.graph().inputs()[5]);

  const Model again = loaded(saved(model));
  CHECK(mutations(again) == "0346-");
  CHECK(again.outputs()[0].kind == OutputKind::parameter_mutation);
  CHECK(again.outputs()[2].kind == OutputKind::buffer_mutation);
  CHECK(again.outputs()[3].kind == OutputKind::user_input_mutation);
  CHECK(again.inputs()[4].kind == InputKind::buffer);
  CHECK(again.graph().output_name(1) == "c_k");
  CHECK(again.graph().output_name(4) == "add_2");
  CHECK(mutations(copy) == "3-");
}

TEST_CASE("a mutation's value is copied if another has it too, or overwrites it first") {
  Model model = weights();
  const std::span<const ValueId> inputs = model.graph().inputs();
  model.add_mutation(0, inputs[1]);
  SUBCASE("one value") { model.add_mutation(2, inputs[1]); }
  SUBCASE("a swap") { model.add_mutation(1, inputs[0]); }
  const Model again = loaded(saved(model));
  CHECK(again.graph().size() == model.graph().size() + 1);
  CHECK(again.graph().op(again.graph().producer(value_id(again.graph().output(1)))).name == "aten.clone.default");
}

TEST_CASE("a functional model is saved in the ATen dialect") {
  Model model = loaded(entries_of(Program().json()));
  model.mark_functional();
  check_same(saved(model), entries_of(replaced(Program().json(), "TRAINING", "ATEN")));
}

TEST_CASE("an input that was exchanged behind the signature's back is not saved") {
  const Folder folder;
  Model model = weights();
  Graph& graph = model.graph();
  const ValueId old_input = graph.inputs()[0];
  graph.replace_uses(old_input, graph.insert_input(1, &graph.type(old_input)));
  graph.remove_input(0);
  check_contains(save_pt2(model, folder / "out.pt2").error().message, "no longer has the inputs");
}

TEST_CASE("a graph that uses a dropped weight is not saved") {
  const Folder folder;
  Model model = weights();
  const ValueId dropped = model.graph().inputs()[0];
  model.remove_unused_weights();
  model.graph().replace_uses(model.graph().inputs()[0], dropped);
  check_contains(save_pt2(model, folder / "out.pt2").error().message, "`p_whole`, which is no longer an input");
}

// Safetensors.

std::string safetensors_bytes(std::string_view header, std::size_t data_size) {
  std::string bytes(8, '\0');
  bytes[0] = static_cast<char>(header.size());
  bytes[1] = static_cast<char>(header.size() >> 8);
  return concat(bytes, header, std::string(data_size, '\1'));
}

std::string member(std::string_view name, std::string_view dtype, std::string_view shape, std::string_view offsets) {
  return concat('"', name, R"(":{"dtype":")", dtype, R"(","shape":[)", shape, R"(],"data_offsets":[)", offsets, "]}");
}

TEST_CASE("tensors come back from a safetensors file, aligned and in order") {
  const Folder folder;
  const std::vector<std::byte> large(std::size_t{1} << 20, std::byte{7});
  const StoredTensor tensors[] = {{"größe \"1\"", Dtype::u8, {3}, number_bytes.first(3)},
                                  {"matrix", Dtype::f32, {2, 2}, number_bytes},
                                  {"empty", Dtype::bf16, {0, 5}, {}},
                                  {"large", Dtype::f16, {512, 1024}, large},
                                  {"scalar", Dtype::i64, {}, number_bytes.first(8)}};
  REQUIRE(save_safetensors(tensors, folder / "t"));
  const Safetensors file = *load_safetensors(folder / "t");
  REQUIRE(save_safetensors(file.tensors().first(1), folder / "t"));
  REQUIRE(file.tensors().size() == std::size(tensors));
  for (std::size_t i = 0; i < std::size(tensors); ++i) {
    const StoredTensor& got = file.tensors()[i];
    CHECK(Safetensors(file).find(tensors[i].name) == &got);
    CHECK(got.dtype == tensors[i].dtype);
    CHECK(std::ranges::equal(got.shape, tensors[i].shape));
    CHECK(std::ranges::equal(got.bytes, tensors[i].bytes));
    CHECK(reinterpret_cast<std::uintptr_t>(got.bytes.data()) % byte_size(got.dtype) == 0);
  }
  CHECK(file.find("other") == nullptr);
}

TEST_CASE("metadata, an unknown dtype and a length that looks like another format do not stop a safetensors file") {
  const Folder folder;
  std::string header = concat(R"({"__metadata__":{"format":"pt"},)", member("a", "F4", "4", "0,2"), ',',
                              member("b", "I8", "2", "2,4"), '}');
  header.resize(0x280, ' ');
  write_file(folder / "t", safetensors_bytes(header, 4));
  const Safetensors file = *load_safetensors(folder / "t");
  REQUIRE(file.tensors().size() == 2);
  CHECK(byte_size(file.find("a")->dtype) == 0);
  CHECK(file.find("b")->dtype == Dtype::i8);
}

TEST_CASE("a bad safetensors file is refused with the cause") {
  const Folder folder;
  const auto with = [](const std::string& members, std::size_t size) {
    return safetensors_bytes('{' + members + '}', size);
  };
  const std::string good = member("a", "F32", "2", "0,8");
  const std::pair<std::string, const char*> files[] = {
      {"", "an empty file"},
      {with(good, 8).substr(0, 5), "truncated"},
      {with(good, 8).substr(0, 20), "truncated"},
      {with(good, 7), "`a` lies outside the file"},
      {with(good, 9), "1 of its bytes belong to no tensor"},
      {read_file(sample("cond")), ".pt2"},
      {"\x80\x02 and so on", "a pickle"},
      {"some other text", "not a safetensors file"},
      {with("a", 0), "not valid JSON"},
      {with(R"("a":1)", 0), "has no dtype"},
      {with(member("a", "F32", "3", "0,8"), 8), "f32[3], which takes 12 bytes, but has 8"},
      {with(member("a", "F32", "-2", "0,8"), 8), "negative"},
      {with(member("a", "F32", "4611686018427387906", "0,8"), 8), "overflow"},
      {with(member("a", "F32", "2", "0,18446744073709551615"), 8), "overflow"},
      {with(member("a", "F32", "2", "8,0"), 8), "no start and end"},
      {with(good + ',' + member("a", "U8", "1", "8,9"), 9), "two tensors are named `a`"},
      {with(good + ',' + member("b", "U8", "2", "7,9"), 9), "`a` and `b` overlap"}};
  for (const auto& [bytes, cause] : files) {
    write_file(folder / "t", bytes);
    const std::string message = load_safetensors(folder / "t").error().message;
    CHECK(message.starts_with((folder / "t").string()));
    check_contains(message, cause);
  }
}

TEST_CASE("tensors that a safetensors file cannot hold leave it as it was") {
  const Folder folder;
  write_file(folder / "t", "old");
  const std::pair<StoredTensor, const char*> bad[] = {{{"a", Dtype::f32, {4}, number_bytes}, "two tensors are named"},
                                                      {{"b", Dtype::f32, {5}, number_bytes}, "takes 20 bytes"},
                                                      {{"b", Dtype::c128, {}, number_bytes}, "which the format lacks"},
                                                      {{"\xff", Dtype::f32, {4}, number_bytes}, "not UTF-8"},
                                                      {{"__metadata__", Dtype::f32, {4}, number_bytes}, "reserves"}};
  for (const auto& [tensor, cause] : bad) {
    const StoredTensor tensors[] = {bad[0].first, tensor};
    check_contains(save_safetensors(tensors, folder / "t").error().message, cause);
  }
  CHECK(read_file(folder / "t") == "old");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("a graph that was built is saved as a model, with names that Python takes") {
  const Context context = *Context::make(aten::relu);
  Graph graph(context);
  GraphBuilder build(graph);
  const Size rows = graph.store().symbols().symbol("rows", {.low = 2, .high = 9}, 4);
  build.output(build.named("y", aten::relu(build.input("class", Dtype::f16, {rows, 3}))), build.value(7));
  const Model model = *load(context, saved(to_model(graph)));
  const Graph& read = model.graph();
  CHECK(model.inputs()[0].kind == InputKind::user);
  CHECK(read.name(read.inputs()[0]) == "input_1");
  CHECK(to_string(read.type(read.result(read.first()))) == "f16[rows, 3]");
  CHECK(read.type(read.inputs()[0]).shape[0].range().high == 9);
  CHECK(read.output_name(0) == "y");
  CHECK(read.output(1).as_int() == 7);
}

} // namespace
} // namespace graft::test::signatures_tests
