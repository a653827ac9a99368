// Tells files by their first bytes, for the message that says what was given instead.
#pragma once

#include <string_view>
#include <utility>

namespace graft::detail {

/// Such as `a pickle`; empty if it is not known. Rule out safetensors first, whose first bytes are any number.
constexpr std::string_view file_kind(std::string_view bytes) {
  if (bytes.empty()) return "an empty file";
  constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"PK\x03\x04", "a zip archive, as torch.export.save (.pt2) and torch.save write"},
      {"\x80\x02", "a pickle, as torch.save once wrote"},
      {"\x80\x04", "a pickle"},
      {"\x80\x05", "a pickle"},
      {"\x1f\x8b", "a gzip file"},
      {"\x93NUMPY", "a NumPy array"},
      {"\xff\xfe", "UTF-16 text"},
      {"\xfe\xff", "UTF-16 text"},
      {"GGUF", "a GGUF file"},
      {"version https://git-lfs", "a Git LFS pointer"},
      {"<", "an HTML or XML page"},
      {"{", "JSON text"}};
  for (const auto& [start, what] : signatures) {
    if (bytes.starts_with(start)) return what;
  }
  return {};
}

} // namespace graft::detail
