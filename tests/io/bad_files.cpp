// What cannot be loaded or saved gives an error that says why, and leaves files as they were.
#include <csignal>
#include <cstdint>
#include <cstring>
#include <support/archives.hpp>
#include <sys/resource.h>
#include <sys/stat.h>

namespace graft::test::bad_files_tests {
namespace {

std::string error_in_bytes(std::string_view bytes) {
  const Folder folder;
  write_file(folder / "in.pt2", bytes);
  return load_pt2(no_ops(), folder / "in.pt2").error().message;
}
std::string error_in(const Entries& entries) { return load(no_ops(), entries).error().message; }
std::string error_in(const Program& program) { return error_in(entries_of(program.json())); }
std::string error_after(std::string_view from, std::string_view to) {
  return error_in(entries_of(replaced(Program().json(), from, to)));
}
std::string error_with(const std::string& name, const std::string& bytes) {
  Entries entries = entries_of(Program().json());
  entries[name] = bytes;
  return error_in(entries);
}

std::string zipped(const Entries& entries, bool deflate = false) {
  const Folder folder;
  return read_file(zip(folder / "in.pt2", entries, "m/", deflate));
}

/// Sets a field of the first entry, in its local header and in the directory, where it lies two bytes further on.
template <class Field>
std::string with_field(std::string bytes, std::size_t offset, Field value) {
  std::memcpy(&bytes[bytes.find("PK\1\2") + offset + 2], &value, sizeof value);
  std::memcpy(&bytes[offset], &value, sizeof value);
  return bytes;
}

TEST_CASE("what is no archive is named") {
  const Folder folder;
  check_contains(load_pt2(no_ops(), folder / "gone.pt2").error().message, "gone.pt2: it cannot be opened: No such");
  check_contains(load_pt2(no_ops(), folder / ".").error().message, "it is a folder");
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  check_contains(load_pt2(no_ops(), folder / "pipe").error().message, "it is a pipe or a device");
  check_contains(error_in_bytes(""), "it is an empty file, not a .pt2 archive");
  check_contains(error_in_bytes(std::string_view("\2\0\0\0\0\0\0\0{}", 10)), "it is a safetensors file");
  check_contains(error_in_bytes("\x80\x02."), "it is a pickle");
  check_contains(error_in_bytes("version https://git-lfs.github.com/spec/v1\n"), "it is a Git LFS pointer");
  check_contains(error_in_bytes(Program().json()), "it is JSON text");
  check_contains(error_in_bytes("hello"), "it is no zip archive");
}

TEST_CASE("archives of other kinds are named") {
  check_contains(error_in(Entries{{"data.pkl", ""}, {"data/0", ""}}), "it is a torch.save file");
  check_contains(error_in(Entries{{"data.pkl", ""}, {"constants.pkl", ""}}), "it is a TorchScript file");
  check_contains(error_in(Entries{{"notes.txt", ""}}), "a zip archive without the entry archive_format");
  check_contains(error_in(Entries{{"version", "7.3"}, {"serialized_exported_program.json", ""}}), "2.7 or before");
  check_contains(error_with("data/weights/model.pt", ""), "in a newer PyTorch converts it");
  check_contains(error_in(Entries{{"archive_format", "pt2"}, {"data/aotinductor/model/a.so", ""}}), "AOTInductor");
  check_contains(error_in(Entries{{"archive_format", "pt2"}}), "no entry models/model.json");
  check_contains(error_in(Entries{{"archive_format", "pt2"}, {"models/a.json", ""}, {"models/b.json", ""}}),
                 "it holds 2 programs");
  check_contains(error_with("archive_version", "1"), "its archive_version is `1`, and only `0` can be read");
  check_contains(error_with("byteorder", "big"), "its byteorder is `big`");
  check_contains(error_after(R"("major":8)", R"("major":9)"), "its schema version is 9, and only 8");
  check_contains(error_after("schema_version", "other"), "has no schema_version");
}

TEST_CASE("damage to the zip layer is found") {
  constexpr std::size_t flags = 6, method = 8, checksum = 14, packed_size = 18, unpacked_size = 22;
  const Entries entries = entries_of(Program().json());
  const std::string stored = zipped(entries);
  const std::string deflated = zipped(entries, true);
  const std::string real = read_file(sample("weights"));
  for (std::size_t size = real.size() - 1; size > 97; size -= 97) {
    check_contains(error_in_bytes(real.substr(0, size)), "it is a truncated or damaged zip archive");
  }
  check_contains(error_in_bytes(replaced(stored, "PK\1\2", "PK\1\3")), "its zip directory is damaged");
  check_contains(error_in_bytes(replaced(stored, "PK\3\4", "PK\3\5")), "m/archive_format has a damaged header");
  check_contains(error_in_bytes(replaced(stored, "relu", "gelu")), "model.json is damaged: the checksum is wrong");
  check_contains(error_in_bytes(with_field(stored, flags, std::uint16_t{1})), "is encrypted");
  check_contains(error_in_bytes(with_field(stored, method, std::uint16_t{14})), "is compressed by method 14");
  check_contains(error_in_bytes(with_field(stored, packed_size, 1U << 20)), "reaches past the end of the file");
  check_contains(error_in_bytes(with_field(stored, unpacked_size, 1U << 20)), "has two different sizes");
  const auto most = static_cast<std::uint32_t>(stored.size() - 100);
  check_contains(error_in_bytes(with_field(with_field(stored, packed_size, most), unpacked_size, most)),
                 "entries overlap");
  check_contains(error_in_bytes(with_field(deflated, checksum, 0U)), "is damaged: it does not unpack");
  check_contains(error_in_bytes(with_field(deflated, unpacked_size, 4U)), "is damaged: it does not unpack");
  check_contains(error_in_bytes(with_field(deflated, unpacked_size, 3U << 30)), "unpacks past the limit of");
  check_contains(error_with("models\\model.json", "{}"), "it has two entries named models/model.json");
}

TEST_CASE("a malformed graph is refused with the place") {
  check_contains(error_with(program_entry, ""), "models/model.json is empty");
  check_contains(error_with(program_entry, "{]"), "models/model.json is not valid JSON");
  check_contains(error_with(program_entry, repeated("[", 300) + repeated("]", 300)), "the limit of 256 levels");
  check_contains(error_after(R"("nodes")", R"("other")"), "the graph has no list of nodes");
  check_contains(error_after(R"("target")", R"("other")"), "node 0 (): it lacks a target");
  check_contains(error_after(tensor("x"), R"({"as_tensor":{}})"), "a value has no name");
  check_contains(error_after(tensor("x"), R"({"as_sym_int":{"as_name":{}}})"), "the name of a value is no string");
  check_contains(error_after(tensor("x"), "3"), "an input or a result is malformed");
  check_contains(error_after(tensor("x"), R"({"as_tensors":[]})"), "an input of the graph is a list");
  check_contains(error_after(tensor("y"), R"({"as_tensors":[{"name":"y"}]})"), "output 0: it is a list");
  check_contains(error_after(tensor("y"), tensor("z")), "output 0: it uses `z`, which nothing before it defines");
  check_contains(error_in(Program{.types = vector_type("x")}), "`y` has no entry in tensor_values");
  check_contains(error_in(Program{.types = Program().types + ',' + vector_type("x")}), "`x` is recorded twice");
  check_contains(error_in(Program{.nodes = node("a.b.c", "", "x")}), "two values are named `x`");

  const auto error_in_argument = [](const std::string& value) {
    return error_in(Program{.nodes = node("a.b.c", argument("self", value), "y")});
  };
  check_contains(error_in_argument(tensor("y")), "node 0 (torch.ops.a.b.c): it uses `y`, which nothing before it");
  check_contains(error_in_argument(R"({"as_int":1,"as_float":1.0})"), "an argument is malformed");
  check_contains(error_in_argument(R"({"as_int":1.5})"), "does not hold what its tag says");
  check_contains(error_in_argument(R"({"as_int":"9223372036854775808"})"), "does not hold what its tag says");
  check_contains(error_in_argument(R"({"as_ints":1})"), "does not hold what its tag says");
  check_contains(error_in_argument(R"({"as_device":{}})"), "a device is malformed");
  check_contains(error_in_argument(R"({"as_graph":{}})"), "a subgraph has no name");
  check_contains(error_in_argument(concat(R"({"as_graph":{"name":"body","graph":{"inputs":[],"nodes":[],"outputs":[)",
                                          tensor("x"), "]}}}")),
                 "in body: output 0: it uses `x`");
}

TEST_CASE("a malformed type is refused") {
  const auto error_in_size = [](const std::string& length, const std::string& constraints = "") {
    return error_in(Program{.types = vector_type("x", length) + ',' + vector_type("y"), .constraints = constraints});
  };
  check_contains(error_after(R"("dtype":7)", R"("dtype":-1)"), "the type of `x`: it has no valid dtype");
  check_contains(error_after(R"("layout":7)", R"("layout":"7")"), "it has no valid layout");
  check_contains(error_after(R"("type":"cpu")", R"("type":0)"), "it has no valid device");
  check_contains(error_after("strides", "other"), "it lacks sizes or strides");
  check_contains(error_in_size(""), "it has 0 sizes and 1 strides");
  check_contains(error_in_size(repeated(R"({"as_int":1},)", 64) + R"({"as_int":1})"), "rank is above the limit of 64");
  check_contains(error_in_size(R"({"as_int":-4})"), "it has a negative size");
  check_contains(error_in_size("4"), "neither a number nor an expression");
  for (const char* text : {"", "Add(Integer(1)", "Add(1))", "f(1) + g(2)", "Symbol(s0)", "os.system('x')", "1 +"}) {
    check_contains(error_in_size(symbolic(text)), concat("the expression `", text, "` is malformed"));
  }
  check_contains(error_in_size(symbolic(repeated("f(", 70) + '1' + repeated(")", 70))), "the limit of 64 levels");
  check_contains(error_in_size(symbolic("Max(" + repeated("1, ", 300) + "1)")), "the limit of 256 terms");
  check_contains(error_in_size(symbolic("Symbol('s0', positive=True, integer=True)"), R"("s0":{"max_val":0})"),
                 "the symbol s0, whose bounds allow no value");
}

TEST_CASE("the signature and the weights must fit the graph") {
  check_contains(error_after("input_specs", "other"), "the signature has 0 inputs, the graph 1");
  check_contains(error_after(R"("user_output":{"arg":)" + tensor("y"), R"("user_output":{"arg":)" + tensor("x")),
                 "the signature calls output 0 `x`, the graph `y`");
  check_contains(error_with(weights_entry, "{}"), "model_weights_config.json has no `config`");

  Entries entries = unzip(sample("weights"));
  const auto error_in_config = [&](std::string_view from, std::string_view to) {
    Entries edited = entries;
    edited[weights_entry] = replaced(edited[weights_entry], from, to);
    return error_in(edited);
  };
  check_contains(error_in_config("weight_0", "weight_9"), "`whole`: the archive has no entry data/weights/weight_9");
  check_contains(error_in_config(R"("tied")", R"("other")"), "the weight `tied` is not in the archive");
  check_contains(error_in_config(R"({"as_int": 0})", R"({"as_int": 1})"),
                 "it needs 52 bytes, but data/weights/weight_0 has 48");
  check_contains(error_in_config(R"({"as_int": 3})", R"({"as_int": 4611686018427387905})"),
                 "it needs 9223372036854775807");
  check_contains(error_in_config(R"({"as_int": 3})", symbolic("Symbol('s0')")), "its sizes are symbolic");
  check_contains(error_in_config(R"({"as_int": 3})", R"({"as_int": 2})"),
                 "is f32[2, 4], but the graph takes f32[3, 4]");
  entries.erase(weights_entry);
  check_contains(error_in(entries), "it has no entry " + weights_entry);
}

TEST_CASE("a part of a damaged weight gets no new checksum") {
  const Folder folder;
  const Entries entries = unzip(sample("weights"));
  const std::string& payload = entries.at("data/weights/weight_0");
  write_file(folder / "in.pt2", replaced(zipped(entries), payload, std::string(payload.size(), 'x')));
  Model model = *load_pt2(no_ops(), folder / "in.pt2");
  const Weight weight = *model.inputs()[0].weight;
  model.add_constant("part", {.dtype = Dtype::f32}, weight.storage.subspan(4, 4), nullptr);
  check_contains(save_pt2(model, folder / "out.pt2").error().message, "weight_0 is damaged");
  CHECK(!verify_checksum(weight));
  CHECK(verify_checksum(*load_pt2(no_ops(), sample("weights"))->inputs()[0].weight));
}

TEST_CASE("a failed save leaves the old file and nothing else") {
  const Folder folder;
  const Path path = folder / "out.pt2";
  write_file(path, "old");
  Model model = *load_pt2(no_ops(), sample("demo"));
  Graph& graph = model.graph();

  SUBCASE("in a place that cannot take it") {
    check_contains(save_pt2(model, folder / "gone/out.pt2").error().message,
                   "gone/out.pt2: it cannot be written: No such");
    check_contains(save_pt2(model, folder / ".").error().message, "it is a folder");
  }
  SUBCASE("when the disk takes no more") {
    rlimit before{};
    ::getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{4096, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &small);
    const Status status = save_pt2(model, path);
    ::setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);
    check_contains(status.error().message, "it cannot be written: File too large");
  }
  SUBCASE("with another graph") {
    const Graph loaded = std::exchange(graph, Graph(no_ops()));
    check_contains(save_pt2(model, path).error().message, "the graph is not the one that was loaded");
  }
  SUBCASE("with another number of outputs") {
    graph.add_output(graph.inputs()[0]);
    check_contains(save_pt2(model, path).error().message, "no longer has the inputs and outputs of its signature");
  }
  SUBCASE("with a node that uses itself") {
    graph.set_operand(graph.last(), 0, graph.result(graph.last()));
    check_contains(save_pt2(model, path).error().message, "is its own result");
  }
  SUBCASE("with a value that comes too late") {
    graph.set_operand(graph.first(), 0, graph.result(graph.last()));
    check_contains(save_pt2(model, path).error().message, "is not made before it");
  }
  SUBCASE("with a value of no graph") {
    const ValueId input = graph.add_input(&graph.type(graph.inputs()[0]));
    graph.remove_input(graph.inputs().size() - 1);
    graph.set_output(0, input);
    check_contains(save_pt2(model, path).error().message, "an output is neither an input nor a result");
  }
  SUBCASE("with what the format cannot say") {
    const std::string_view names[] = {"items"};
    const OpInfo& op = graph.store().unknown_op("a.b.c", names);
    const Arg items[] = {1, "one"};
    const Arg args[] = {Arg::list(items)};
    graph.insert({}, graph.store().form(op, args, 0), {}, {});
    check_contains(save_pt2(model, path).error().message, R"(a.b.c: a .pt2 file cannot hold the argument [1, "one"])");
  }
  CHECK(read_file(path) == "old");
  CHECK(folder.file_count() == 1);
}

} // namespace
} // namespace graft::test::bad_files_tests
