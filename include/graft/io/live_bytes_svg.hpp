// A picture of the live bytes over a program, before and after chunking.
#pragma once

#include <algorithm>
#include <graft/chunk/report.hpp>
#include <graft/support/byte_text.hpp>

namespace graft {
namespace detail {

/// One program, on a scale of its own. It holds no text from the model.
class LiveBytesPanel {
public:
  static constexpr std::size_t width = 900;
  static constexpr std::size_t height = 230;

  LiveBytesPanel(const LiveBytes& live, std::optional<std::size_t> budget)
      : live_(&live), budget_(budget <= 4 * live.peak ? budget : std::nullopt),
        highest_(std::max({live.peak, budget_.value_or(0), std::size_t{1}})) {}

  std::string draw(std::string_view title, std::string_view colour, std::size_t shift) const {
    std::string svg =
        concat("<g transform='translate(0 ", shift, ")'>\n<text x='", left, "' y='20' font-weight='bold'>", title,
               ": a peak of ", decimal_byte_text(live_->peak), " over ", live_->at_nodes.size(),
               " nodes</text>\n<path fill='", colour, "' d='", outline(), "'/>\n");
    for (const std::size_t bytes : {std::size_t{0}, highest_ / 2, highest_})
      svg += concat("<text x='", left - 8, "' y='", y(bytes) + 4, "' text-anchor='end'>", decimal_byte_text(bytes),
                    "</text>\n");
    svg += level("floor", live_->floor, "#444", 14);
    if (budget_) svg += level("budget", *budget_, "#c0392b", -2);
    return svg + "</g>\n";
  }

private:
  static constexpr std::size_t left = 90;
  static constexpr std::size_t columns = 680;
  static constexpr std::size_t top = 40;
  static constexpr std::size_t bottom = 205;

  std::size_t y(std::size_t bytes) const {
    const double part = static_cast<double>(bytes) / static_cast<double>(highest_);
    return bottom - static_cast<std::size_t>(part * (bottom - top));
  }

  /// Each column shows the highest of its nodes.
  std::string outline() const {
    const Span<const std::size_t> all = live_->at_nodes;
    std::string path = concat('M', left, ' ', bottom);
    for (std::size_t column = 0; column < columns && !all.empty(); ++column) {
      const std::size_t first = column * all.size() / columns;
      const std::size_t end = std::max(first + 1, (column + 1) * all.size() / columns);
      path += concat('V', y(std::ranges::max(all.subspan(first, end - first))), "h1");
    }
    return concat(path, 'V', bottom, 'Z');
  }

  /// The label is moved down by `shift`, so that two that are close do not overlap.
  std::string level(std::string_view name, std::size_t bytes, std::string_view colour, int shift) const {
    return concat("<path stroke='", colour, "' stroke-dasharray='4 3' d='M", left, ' ', y(bytes), 'h', columns + 6,
                  "'/>\n<text fill='", colour, "' x='", left + columns + 10, "' y='",
                  static_cast<int>(y(bytes)) + shift, "'>", name, ' ', decimal_byte_text(bytes), "</text>\n");
  }

  const LiveBytes* live_;
  std::optional<std::size_t> budget_;
  std::size_t highest_;
};

} // namespace detail

/// A whole SVG document.
inline std::string to_svg(const ChunkReport& report, std::optional<std::size_t> budget = {}) {
  using Panel = detail::LiveBytesPanel;
  return detail::concat("<svg xmlns='http://www.w3.org/2000/svg' width='", Panel::width, "' height='",
                        2 * Panel::height,
                        "' font-family='sans-serif' font-size='13'>\n<title>Live bytes at each node</title>\n"
                        "<rect width='100%' height='100%' fill='white'/>\n",
                        Panel(report.before, budget).draw("Before", "#b8c2cc", 0),
                        Panel(report.after, budget).draw("After", "#6fa8dc", Panel::height), "</svg>\n");
}

} // namespace graft
