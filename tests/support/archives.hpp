// Makes, edits and compares archives for the tests.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <doctest/doctest.h>
#include <filesystem>
#include <fstream>
#include <graft/io/file/mapped_file.hpp>
#include <graft/io/file/zip_reader.hpp>
#include <graft/io/pt2.hpp>
#include <iterator>
#include <map>
#include <simdjson.h>
#include <string>
#include <string_view>
#include <support/fixture.hpp>
#include <support/texts.hpp>
#include <vector>
#include <zlib.h>

namespace graft::test {

using detail::concat;
using Path = std::filesystem::path;

/// One of the committed archives.
inline Path sample(std::string_view name) { return Path(GRAFT_TEST_DATA) / concat(name, ".pt2"); }

/// An empty folder that is removed with this object.
class Folder {
public:
  Folder() : path_(std::filesystem::temp_directory_path() / "graft-test-XXXXXX") {
    REQUIRE(::mkdtemp(path_.data()) != nullptr);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  Path operator/(std::string_view name) const { return Path(path_) / name; }
  std::ptrdiff_t file_count() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

private:
  std::string path_;
};

inline std::string read_file(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}
inline void write_file(const Path& path, std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }

/// The entries of a zip archive, named from its top folder.
using Entries = std::map<std::string, std::string>;
inline const std::string program_entry = "models/model.json";
inline const std::string weights_entry = "data/weights/model_weights_config.json";

inline Entries unzip(const Path& path) {
  const detail::ZipReader zip = *detail::ZipReader::open(*detail::MappedFile::open(path));
  Entries entries;
  for (const detail::ZipEntry& entry : zip.entries()) {
    REQUIRE(entry.verify());
    entries[std::string(entry.name.substr(entry.name.find('/') + 1))] = entry.bytes;
  }
  return entries;
}

inline std::string raw_deflate(const std::string& bytes) {
  constexpr std::size_t header_size = 2, trailer_size = 4;
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  REQUIRE(compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
                   bytes.size()) == Z_OK);
  return packed.substr(header_size, size - header_size - trailer_size);
}

/// As ordinary programs zip, and graft does not: unaligned, without zip64, and with the sizes in the local headers.
inline Path zip(const Path& path, const Entries& entries, const std::string& folder = "m/", bool deflate = false) {
  const auto number = [](std::size_t value, std::size_t width) {
    std::string bytes;
    for (; width > 0; --width, value >>= 8) bytes += static_cast<char>(value);
    return bytes;
  };
  std::string file;
  std::string directory;
  for (const auto& [name, bytes] : entries) {
    const std::string packed = deflate ? raw_deflate(bytes) : bytes;
    const std::string facts =
        concat(number(20, 4), number(deflate ? Z_DEFLATED : 0, 6), number(detail::checksum_of(bytes), 4),
               number(packed.size(), 4), number(bytes.size(), 4), number(folder.size() + name.size(), 4));
    directory += concat("PK\1\2", number(20, 2), facts, number(0, 10), number(file.size(), 4), folder, name);
    file += concat("PK\3\4", facts, folder, name, packed);
  }
  const std::string count = number(entries.size(), 2);
  write_file(path, concat(file, directory, "PK\5\6", number(0, 4), count, count, number(directory.size(), 4),
                          number(file.size(), 6)));
  return path;
}

/// Compact, with sorted keys, and with a mark on each float.
inline std::string canonical(simdjson::dom::element json) {
  std::vector<std::string> parts;
  if (json.is_object()) {
    for (const auto [key, value] : simdjson::dom::object(json)) parts.push_back(concat(key, ':', canonical(value)));
    std::sort(parts.begin(), parts.end());
  } else if (json.is_array()) {
    for (const simdjson::dom::element item : simdjson::dom::array(json)) parts.push_back(canonical(item));
  } else {
    return simdjson::minify(json) + (json.type() == simdjson::dom::element_type::DOUBLE ? "f" : "");
  }
  const std::string items = detail::join(parts, ",", [](const std::string& part) { return part; });
  return json.is_object() ? '{' + items + '}' : '[' + items + ']';
}
inline std::string canonical(const std::string& text) {
  simdjson::dom::parser parser;
  return canonical(parser.parse(text).value());
}

// Pieces of model.json.

inline std::string tensor(std::string_view name) { return concat(R"({"as_tensor":{"name":")", name, R"("}})"); }
inline std::string symbolic(std::string_view expression, std::string_view hint = "null") {
  return concat(R"({"as_expr":{"expr_str":")", expression, R"(","hint":)", hint, "}}");
}
inline std::string vector_type(std::string_view name, std::string_view length = R"({"as_int":4})") {
  return concat('"', name, R"(":{"dtype":7,"sizes":[)", length, R"(],"requires_grad":false,)",
                R"("device":{"type":"cpu","index":null},"strides":[{"as_int":1}],)",
                R"("storage_offset":{"as_int":0},"layout":7})");
}
inline std::string argument(std::string_view name, std::string_view value, int kind = 1) {
  return concat(R"({"name":")", name, R"(","arg":)", value, R"(,"kind":)", kind, '}');
}
inline std::string node(std::string_view op, std::string_view arguments, std::string_view result) {
  return concat(R"({"target":"torch.ops.)", op, R"(","inputs":[)", arguments, R"(],"outputs":[)", tensor(result),
                R"(],"metadata":{},"name":")", result, R"("})");
}

/// A program from the input `x` to the output `y`.
struct Program {
  std::string nodes = node("aten.relu.default", argument("self", tensor("x")), "y");
  std::string types = vector_type("x") + ',' + vector_type("y");
  std::string constraints{};

  std::string json() const {
    return concat(R"({"graph_module":{"graph":{"inputs":[)", tensor("x"), R"(],"outputs":[)", tensor("y"),
                  R"(],"nodes":[)", nodes, R"(],"tensor_values":{)", types, R"(},"sym_int_values":{}},)",
                  R"("signature":{"input_specs":[{"user_input":{"arg":)", tensor("x"), "}}],",
                  R"("output_specs":[{"user_output":{"arg":)", tensor("y"), R"(}}]},"module_call_graph":[]},)",
                  R"("range_constraints":{)", constraints,
                  R"(},"schema_version":{"major":8,"minor":20},"verifiers":["TRAINING"]})");
  }
};

/// An archive without weights.
inline Entries entries_of(const std::string& program) {
  return {{"archive_format", "pt2"},
          {"archive_version", "0"},
          {program_entry, program},
          {weights_entry, R"({"config":{}})"},
          {"data/constants/model_constants_config.json", R"({"config":{}})"}};
}

inline Result<Model> load(const Context& context, const Entries& entries) {
  const Folder folder;
  return load_pt2(context, zip(folder / "in.pt2", entries));
}

inline Entries saved(const Model& model, const SaveOptions& options = {}) {
  const Folder folder;
  const Status status = save_pt2(model, folder / "out.pt2", options);
  REQUIRE_MESSAGE(status, status.error().message);
  return unzip(folder / "out.pt2");
}

inline void check_same(Entries got, Entries wanted) {
  for (Entries* entries : {&got, &wanted}) entries->at(program_entry) = canonical(entries->at(program_entry));
  CHECK(got.size() == wanted.size());
  for (const auto& [name, bytes] : wanted) CHECK_MESSAGE(got[name] == bytes, name);
}

} // namespace graft::test
