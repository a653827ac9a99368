// Inputs for the readers of archives and of safetensors.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fuzz/mutators.hpp>
#include <graft/io/model_files.hpp>
#include <vector>

namespace graft::fuzz {
namespace {

/// A value within a JSON text.
struct Piece {
  /// That of the member, or of the list that it is in, with its quotes.
  std::string_view key;
  /// Where the member or the item starts.
  std::size_t start;
  std::size_t begin;
  std::size_t end;
};

/// Of a text that may be malformed.
std::vector<Piece> pieces_of(std::string_view json) {
  std::vector<Piece> pieces;
  std::vector<Piece> open;
  Piece next{{}, json.npos, 0, 0};
  for (std::size_t at = 0; (at = json.find_first_not_of(" \n,:", at)) != json.npos;) {
    const char first = json[at];
    next.begin = at++;
    next.start = std::min(next.start, next.begin);
    if (first == '"') {
      while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2U : 1U;
      at = std::min(at + 1, json.size());
      if (json.substr(at).starts_with(':')) {
        next.key = json.substr(next.begin, at - next.begin);
        continue;
      }
    } else if ((first == ']' || first == '}') && !open.empty()) {
      next = open.back();
      open.pop_back();
    } else if (first != '[' && first != '{') {
      at = std::min(json.find_first_of(",]}", at), json.size());
    }
    next.end = at;
    (first == '[' || first == '{' ? open : pieces).push_back(next);
    next = {open.empty() ? "" : open.back().key, json.npos, 0, 0};
  }
  return pieces;
}

std::string replaced_everywhere(std::string_view json, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = json.find(from)) != json.npos; json.remove_prefix(at + from.size()))
    result.append(json.substr(0, at)).append(to);
  return result.append(json);
}

std::string mutated_string(std::string text, std::string_view key, Dice& dice) {
  if (key == R"("target")" && dice.percent(80))
    return concat("torch.ops.", context().ops()[dice.below(context().ops().size())].name);
  return key == R"("expr_str")" ? mutated_expression(std::move(text), dice) : mutated_bytes(std::move(text));
}

std::string random_value(Dice& dice) {
  if (dice.percent(20))
    return concat(R"({"as_expr":{"expr_str":")", random_expression(dice), R"(","hint":{"as_int":4}}})");
  if (dice.percent(20)) return R"({"as_int":)" + random_integer(dice) + '}';
  return dice.pick({"null",
                    "true",
                    "false",
                    "[]",
                    "{}",
                    R"("")",
                    "0",
                    "1.5",
                    "18446744073709551615",
                    R"("NaN")",
                    R"({"as_none":true})",
                    R"({"as_ints":[]})",
                    R"({"as_tensors":[]})",
                    R"({"as_float":"Infinity"})",
                    R"({"as_sym_int":{"as_int":1}})",
                    R"({"as_optional_tensors":[{"as_none":true}]})",
                    R"({"as_string":"x"})",
                    R"({"as_bool":true})",
                    R"({"as_new":{"name":"x"}})",
                    R"({"as_custom_obj":{"name":"x"}})",
                    R"({"token":{"arg":{"name":"x"}}})"});
}

/// Empty if the tries gave no text that could be read and saved.
std::string random_archive(Dice& dice) {
  for (int tries = 0; tries < 20; ++tries) {
    Result<Graph> graph = from_text(context(), random_text(dice));
    if (graph && save_pt2(to_model(*std::move(graph)), scratch_path("next.pt2"), {.keep_custom_ops = true}))
      return read_file(scratch_path("next.pt2"));
  }
  return {};
}

} // namespace

std::string mutated_json(std::string json, Dice& dice) {
  const std::vector<Piece> pieces = pieces_of(json);
  if (pieces.empty() || dice.percent(3)) return mutated_bytes(std::move(json));
  const auto text_of = [&](const Piece& piece) { return json.substr(piece.begin, piece.end - piece.begin); };
  const Piece piece = dice.pick(pieces);
  const std::string text = text_of(piece);
  // A name or a size is mentioned in several places, and a change to only one of them is soon refused.
  const bool everywhere = dice.percent(25);
  const auto with = [&](const std::string& other) {
    return everywhere ? replaced_everywhere(json, text, other) : json.replace(piece.begin, text.size(), other);
  };
  if (dice.percent(10)) return json.insert(piece.start, json.substr(piece.start, piece.end - piece.start) + ',');
  if (dice.percent(12)) {
    const bool is_last = json[piece.end] != ',';
    const std::size_t before = json.find_last_not_of(' ', piece.start - 1);
    const std::size_t start = is_last && before < piece.start && json[before] == ',' ? before : piece.start;
    return json.erase(start, piece.end + (is_last ? 0 : 1) - start);
  }
  if (dice.percent(15)) return with(random_value(dice));
  if (text.find_first_not_of("-0123456789") == std::string::npos) return with(random_integer(dice));
  if (text.size() > 1 && text[0] == '"' && dice.percent(50))
    return with('"' + mutated_string(text.substr(1, text.size() - 2), piece.key, dice) + '"');
  std::vector<Piece> alike;
  std::ranges::copy_if(pieces, std::back_inserter(alike), [&](const Piece& other) { return other.key == piece.key; });
  return with(text_of(dice.percent(90) ? dice.pick(alike) : dice.pick(pieces)));
}

std::string mutated_safetensors(std::string file, Dice& dice) {
  std::uint64_t length = detail::zip_field(file, 0, sizeof length);
  std::string header = R"({"__metadata__":{"a":"b"},"input.0":{"dtype":"F32","shape":[2,2],"data_offsets":[0,16]},)"
                       R"("y":{"dtype":"BOOL","shape":[3],"data_offsets":[16,19]},)"
                       R"("z":{"dtype":"F4","shape":[0],"data_offsets":[19,19]}})";
  std::string data(19, 'x');
  if (length > 0 && length <= detail::bytes_from(file, sizeof length).size()) {
    if (dice.percent(20)) return mutated_bytes(std::move(file));
    header = mutated_json(file.substr(sizeof length, length), dice);
    data = file.substr(sizeof length + length);
  }
  length = header.size();
  return concat(std::string_view(reinterpret_cast<const char*>(&length), sizeof length), header, data);
}

std::string mutated_zip(std::string file, Dice& dice) {
  if (dice.percent(1)) return random_archive(dice);
  const std::size_t header =
      file.find(dice.pick({"PK\1\2", "PK\1\2", "PK\3\4", "PK\5\6", "PK\6\6", "PK\6\7"}), dice.below(file.size()));
  if (header == std::string::npos || dice.percent(20)) return mutated_bytes(std::move(file));
  const std::int64_t value = std::stoll(random_integer(dice));
  const std::size_t at = std::min(header + 2 * dice.below(44), file.size());
  std::memcpy(&file[at], &value, std::min(dice.pick<std::size_t>({1, 2, 4, 8}), file.size() - at));
  return file;
}

std::string mutated_program(std::string file, Dice& dice) {
  const Result<detail::Contents> contents = detail::read_contents(scratch_file("last.pt2", file));
  if (!contents || dice.percent(3)) return random_archive(dice);
  const std::string chosen =
      dice.percent(85) ? contents->program_entry() : contents->config_entry(dice.pick({"weights", "constants"}));
  std::string next;
  detail::ZipWriter zip([&](std::string_view bytes) { next += bytes; });
  for (const detail::ZipEntry& entry : contents->entries) {
    std::string bytes(entry.name.starts_with("data/sample_inputs") ? "" : entry.bytes);
    if (entry.name == chosen) bytes = mutated_json(std::move(bytes), dice);
    zip.begin(concat("m/", entry.name), bytes.size());
    zip.write(bytes);
    zip.end();
  }
  zip.finish();
  return next;
}

} // namespace graft::fuzz
