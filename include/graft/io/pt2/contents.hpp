// Finds the program in an archive, or says what the file is instead.
#pragma once

#include <algorithm>
#include <filesystem>
#include <future>
#include <graft/io/file/file_kind.hpp>
#include <graft/io/file/zip_reader.hpp>
#include <graft/io/pt2/archive.hpp>
#include <vector>

namespace graft::detail {

inline Error foreign_file(std::string_view what) {
  return failure("it is ", what, ", not a .pt2 archive from torch.export.save");
}

inline Error old_archive(std::string_view what) {
  return failure(
      "it is in the format of an older PyTorch, ", what,
      "; loading it with torch.export.load and saving it with torch.export.save in a newer PyTorch converts it");
}

/// For a file that does not start as a zip archive does.
inline Error describe_bytes(std::string_view bytes) {
  if (bytes.size() > 9 && bytes.substr(4, 5) == std::string_view("\0\0\0\0{", 5)) {
    return foreign_file("a safetensors file, which holds weights and no graph");
  }
  if (!file_kind(bytes).empty()) return foreign_file(file_kind(bytes));
  return failure("it is no zip archive, and so no .pt2 archive from torch.export.save");
}

constexpr std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

/// For a zip archive without `archive_format`.
inline Error describe_zip(Span<const ZipEntry> entries) {
  const auto has = [&](std::string_view name) {
    return lean::any_of(entries, [&](const ZipEntry& e) { return base_name(e.name) == name; });
  };
  if (has("serialized_exported_program.json")) return old_archive("2.7 or before");
  if (has("constants.pkl")) return foreign_file("a TorchScript file");
  if (has("data.pkl")) return foreign_file("a torch.save file, which holds pickled objects and no graph");
  return foreign_file("a zip archive without the entry archive_format");
}

/// The path up to the outermost `archive_format`. Zipping again may have added folders, or dropped the top one.
inline Result<std::string_view> top_folder(Span<const ZipEntry> entries) {
  constexpr std::string_view marker = "archive_format";
  std::vector<std::string_view> folders;
  for (const ZipEntry& entry : entries) {
    if (entry.name.ends_with(marker) && base_name(entry.name) == marker)
      folders.push_back(entry.name.substr(0, entry.name.size() - marker.size()));
  }
  if (folders.empty()) return describe_zip(entries);
  const std::string_view top = *std::ranges::min_element(folders, {}, &std::string_view::size);
  for (const std::string_view other : folders) {
    if (!other.starts_with(top)) return failure("it holds two models, in ", top, " and ", other, "; zip each alone");
  }
  return top;
}

/// What macOS adds to a folder that it shows, copies or zips.
inline bool is_litter(const ZipEntry& entry) {
  constexpr std::string_view apple_double("\0\5\26\7", 4);
  return entry.name.starts_with("__MACOSX/") || entry.name.ends_with(".DS_Store") ||
         (base_name(entry.name).starts_with("._") && entry.bytes.starts_with(apple_double));
}

/// The name of the program that the entry holds, if it holds one.
inline std::optional<std::string_view> program_in(const ZipEntry& entry) {
  std::string_view name = entry.name;
  if (!consume(name, "models/") || !name.ends_with(".json")) return std::nullopt;
  return name.substr(0, name.rfind('.'));
}

inline bool has_compiled_code(const Contents& contents) {
  return lean::any_of(contents.entries,
                      [](const ZipEntry& entry) { return entry.name.starts_with("data/aotinductor/"); });
}

/// If none is `wanted`, the one called `model` or the only one.
inline Result<std::string_view> program_name(const Contents& contents, std::string_view wanted) {
  std::vector<std::string_view> programs;
  for (const ZipEntry& entry : contents.entries) {
    const std::optional<std::string_view> name = program_in(entry);
    if (name == (wanted.empty() ? "model" : wanted)) return *name;
    if (name) programs.push_back(*name);
  }
  if (programs.empty() && has_compiled_code(contents))
    return foreign_file("an AOTInductor package, which holds compiled code and no graph");
  if (programs.empty()) return failure("it has no entry models/model.json");
  if (wanted.empty() && programs.size() == 1) return programs[0];
  const std::string names = join(programs, ", ", [](std::string_view name) { return name; });
  if (!wanted.empty()) return failure("it has no program `", wanted, "`; choose from ", names);
  return failure("it holds ", programs.size(), " programs, and none is called `model`; choose with --program from ",
                 names);
}

/// The entry, if there is one, must hold `expected`.
inline Status check_marker(const Contents& contents, std::string_view name, std::string_view expected) {
  const ZipEntry* entry = contents.find(name);
  if (entry == nullptr || entry->bytes == expected) return {};
  return failure("its ", name, " is `", entry->bytes.substr(0, 32), "`, and only `", expected, "` can be read");
}

inline Result<Contents> read_contents(const std::filesystem::path& path, std::string_view wanted_program = {}) {
  Result<MappedFile> file = MappedFile::open(path);
  if (!file) return file.error();
  if (!file->bytes().starts_with("PK")) return describe_bytes(file->bytes());
  Result<ZipReader> zip = ZipReader::open(*std::move(file));
  if (!zip) return zip.error();
  const Result<std::string_view> top = top_folder(zip->entries());
  if (!top) return top.error();

  Contents contents;
  contents.zip = *std::move(zip);
  contents.folder = top->size() > 1 ? base_name(top->substr(0, top->size() - 1)) : "model";
  contents.entries.reserve(contents.zip.entries().size());
  for (ZipEntry entry : contents.zip.entries()) {
    if (is_litter(entry)) continue;
    if (!consume(entry.name, *top)) {
      contents.outsider = entry.name;
      continue;
    }
    if (!contents.positions.add(entry.name, contents.entries.size()).second) {
      return failure("it has two entries named ", entry.name);
    }
    contents.entries.push_back(entry);
  }

  for (const auto& [name, expected] :
       {std::pair("archive_format", "pt2"), {"archive_version", "0"}, {"byteorder", "little"}}) {
    if (Status marker = check_marker(contents, name, expected); !marker) return marker.error();
  }
  const Result<std::string_view> program = program_name(contents, wanted_program);
  if (!program) return program.error();
  contents.program = *program;
  if (contents.find(concat("data/weights/", *program, ".pt")) != nullptr)
    return old_archive("with pickled weights as in 2.8");
  return contents;
}

/// Parses an entry that must exist.
inline Result<JsonDocument> read_json(const Contents& contents, std::string_view name) {
  const ZipEntry* entry = contents.find(name);
  if (entry == nullptr) return failure("it has no entry ", name);
  // Parsed, it takes up to 13 times its size.
  constexpr std::size_t allowance = std::size_t{1} << 27;
  const std::size_t limit = std::min(contents.zip.most_unpacked(allowance), JsonDocument::longest);
  if (entry->bytes.size() > limit)
    return failure("its entry ", name, " is longer than the limit of ", limit,
                   " bytes for JSON in an archive of this size");
  constexpr std::size_t worth_a_thread = std::size_t{1} << 20;
  const std::launch launch =
      entry->bytes.size() < worth_a_thread ? std::launch::deferred : std::launch::deferred | std::launch::async;
  std::future<bool> is_intact = std::async(launch, [entry] { return static_cast<bool>(entry->verify()); });
  std::string_view text = entry->bytes;
  consume(text, "\xef\xbb\xbf");
  Result<JsonDocument> document = JsonDocument::parse(text, contents.zip.readable_after(*entry));
  if (!is_intact.get()) return failure("its entry ", name, " is damaged: the checksum is wrong");
  if (!document) return failure("its entry ", name, ' ', document.error().message);
  contents.zip.release_pages();
  return document;
}

} // namespace graft::detail
