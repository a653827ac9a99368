// Makes, edits and compares archives for the tests, with minizip's and simdjson's plain interfaces.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <doctest/doctest.h>
#include <filesystem>
#include <fstream>
#include <graft/io/pt2.hpp>
#include <iterator>
#include <map>
#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <simdjson.h>
#include <string>
#include <string_view>
#include <vector>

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

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// A failure shows both texts; the part identifies the check.
inline void check_contains(std::string_view text, std::string_view part) {
  CHECK_MESSAGE(contains(text, part), concat('`', part, "` is not in: ", text));
}

/// Replaces the first occurrence, which must exist.
inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const std::size_t position = text.find(from);
  REQUIRE_MESSAGE(position != std::string::npos, std::string(from));
  return text.replace(position, from.size(), to);
}

/// The entries of a zip archive, named from its top folder.
using Entries = std::map<std::string, std::string>;
inline const std::string program_entry = "models/model.json";
inline const std::string weights_entry = "data/weights/model_weights_config.json";

inline Entries unzip(const Path& path) {
  Entries entries;
  unzFile zip = unzOpen64(path.c_str());
  REQUIRE(zip != nullptr);
  for (int step = unzGoToFirstFile(zip); step == UNZ_OK; step = unzGoToNextFile(zip)) {
    unz_file_info64 info{};
    char name[256];
    unzGetCurrentFileInfo64(zip, &info, name, sizeof name, nullptr, 0, nullptr, 0);
    std::string& bytes = entries[std::string(name).substr(std::string_view(name).find('/') + 1)];
    bytes.resize(info.uncompressed_size);
    unzOpenCurrentFile(zip);
    unzReadCurrentFile(zip, bytes.data(), static_cast<unsigned>(bytes.size()));
    REQUIRE(unzCloseCurrentFile(zip) == UNZ_OK);
  }
  unzClose(zip);
  return entries;
}

inline Path zip(const Path& path, const Entries& entries, const std::string& folder = "m/", bool deflate = false) {
  zipFile zip = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  for (const auto& [name, bytes] : entries) {
    zipOpenNewFileInZip(zip, (folder + name).c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr,
                        deflate ? Z_DEFLATED : 0, deflate ? 1 : 0);
    zipWriteInFileInZip(zip, bytes.data(), static_cast<unsigned>(bytes.size()));
    zipCloseFileInZip(zip);
  }
  REQUIRE(zipClose(zip, nullptr) == ZIP_OK);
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
