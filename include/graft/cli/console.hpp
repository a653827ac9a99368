// Where a command's results, errors and progress go.
#pragma once

#include <graft/cli/streams.hpp>
#include <graft/io/json_writer.hpp>
#include <graft/support/line_diff.hpp>
#include <ostream>
#include <simdjson.h>
#include <string>
#include <string_view>

namespace graft::detail {

/// One line of UTF-8 without control characters, out of text that may come from any file.
inline std::string printable(std::string_view text) {
  const bool is_utf8 = simdjson::validate_utf8(text.data(), text.size());
  std::string line(text);
  for (char& c : line) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f || (byte > 0x7f && !is_utf8)) c = '?';
  }
  return line;
}

/// CLI11's check of an output's name.
inline std::string is_named(const std::string& path) { return path.empty() ? "the name is empty" : ""; }

/// A command ends with one call of `finish` or `fail`, so that `--json` gives exactly one object.
class Console {
public:
  Console(std::string_view program, Streams streams, bool json) : program_(program), streams_(streams), json_(json) {}

  /// Replaces the line of progress; an empty one removes it.
  void progress(std::string_view line) {
    if (!streams_.terminal || (line.empty() && !shows_progress_)) return;
    shows_progress_ = !line.empty();
    *streams_.err << "\r\x1b[K" << printable(line) << std::flush;
  }

  /// Prints `text`, or else an object with the members that `write_members` gives. `error` is empty when done.
  Exit finish(Exit exit, std::string_view error, std::string_view text, auto&& write_members) {
    progress("");
    if (json_) {
      JsonWriter json;
      json.object([&] {
        json.key("ok").boolean(exit == Exit::done);
        if (!error.empty()) json.key("error").string(printable(error));
        write_members(json);
      });
      *streams_.out << json.text() << '\n';
    } else {
      *streams_.out << text;
    }
    const bool written = streams_.out->flush().good();
    if (!json_ && !error.empty()) *streams_.err << program_ << ": " << printable(error) << '\n';
    if (!written) *streams_.err << program_ << ": standard output cannot be written\n";
    return written ? exit : Exit::bad_input;
  }

  Exit fail(std::string_view error) {
    return finish(Exit::bad_input, error, "", [](JsonWriter&) {});
  }

  /// An error in a text has further lines, which show the place.
  Exit fail_to_load(const Error& error) {
    const std::vector<std::string_view> lines = lines_of(error.message);
    const std::string excerpt = join(std::span(lines).subspan(1), "\n", printable);
    const Exit exit = finish(Exit::bad_input, lines[0], "", [&](JsonWriter& json) {
      if (!excerpt.empty()) json.key("excerpt").string(excerpt);
    });
    if (!json_ && !excerpt.empty()) *streams_.err << excerpt << '\n';
    return exit;
  }

private:
  std::string_view program_;
  Streams streams_;
  bool json_;
  bool shows_progress_ = false;
};

} // namespace graft::detail
