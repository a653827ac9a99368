// Takes out of an archive what tells of its author's sources and data.
#pragma once

#include <graft/io/file/json.hpp>
#include <graft/io/file/json_writer.hpp>
#include <graft/io/file/zip_directory.hpp>
#include <graft/io/file/zip_writer.hpp>
#include <vector>

namespace graft::detail {

/// Whether that member of a node's metadata holds the paths and the lines of source files.
constexpr bool tells_of_sources(std::string_view key) { return key.ends_with("stack_trace"); }

/// An edit for `JsonWriter::copy` that writes metadata without what tells of sources.
inline bool write_stripped_metadata(JsonWriter& out, std::string_view key, Json metadata) {
  if (key != "metadata" || !metadata.is_object()) return false;
  out.object([&] {
    metadata.for_each_member([&](std::string_view member, Json value) {
      if (!tells_of_sources(member)) out.key(member).copy(value);
    });
  });
  return true;
}

inline std::string stripped_program(Json program) {
  JsonWriter out;
  out.copy(program, [&](std::string_view key, Json value) { return write_stripped_metadata(out, key, value); });
  return std::string(out.text());
}

/// What takes the place of a program's sample inputs, which are an archive of `torch.save`.
///
/// PyTorch checks a program's guards only if it has sample inputs, of which it needs the nesting alone. So a program
/// with guards keeps them, with zeros for the elements of every tensor.
inline Result<std::string> stripped_samples(Json program, std::string_view samples) {
  if (samples.empty() || program["guards_code"].size() == 0) return std::string();
  const Result<std::vector<ZipRecord>> records = read_zip_directory(samples);
  if (!records) return records.error();
  std::string blank;
  ZipWriter zip([&](std::string_view bytes) { blank += bytes; });
  for (const ZipRecord& record : *records) {
    const Result<std::string_view> bytes = packed_bytes(samples, record);
    if (!bytes || record.method != 0 || blank.size() > 2 * samples.size())
      return failure("it is not as torch.save writes it");
    const std::string_view name = record.name.substr(record.name.find('/') + 1);
    // That id is a digest of the elements.
    if (name == ".data/serialization_id") continue;
    zip.begin(record.name, bytes->size());
    zip.write(name.starts_with("data/") ? std::string(bytes->size(), '\0') : std::string(*bytes));
    zip.end();
  }
  zip.finish();
  return blank;
}

} // namespace graft::detail
