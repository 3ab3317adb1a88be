#include "report/escape.hpp"

#include <fmt/core.h>

#include "report/report.hpp"
#include "result/utf8.hpp"

namespace runner {
namespace {

bool is_control(char32_t c) { return (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7F && c < 0xA0); }

/// Characters that reorder or break the text around them, and the two that XML forbids.
bool is_disruptive(char32_t c) {
    return (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) || c == 0xFFFE || c == 0xFFFF;
}

std::string replace_each(std::string_view text, std::string_view characters, const std::vector<std::string>& by) {
    std::string replaced;
    for (const char each : text) {
        const std::size_t at = characters.find(each);
        if (at == std::string_view::npos)
            replaced += each;
        else
            replaced += by[at];
    }
    return replaced;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string safe;
    for_each_character(text, [&](std::optional<char32_t> point, std::string_view bytes) {
        if (text.substr(bytes.data() - text.data()).starts_with("\r\n")) return;
        if (!point || is_control(*point))
            safe += fmt::format("\\x{:02x}", point ? unsigned{*point} : static_cast<unsigned char>(bytes[0]));
        else if (is_disruptive(*point))
            safe += fmt::format("\\u{:04x}", unsigned{*point});
        else
            safe += bytes;
    });
    return safe;
}

std::string one_line(std::string_view text) { return replace_each(printable(text), "\n\t", {"\\n", " "}); }

std::string escape_markup(std::string_view text) {
    return replace_each(printable(text), "&<>\"'", {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"});
}

std::string hanging(std::string_view text, std::string_view margin) {
    while (text.ends_with('\n')) text.remove_suffix(1);
    return replace_each(printable(text), "\n", {fmt::format("\n{}", margin)});
}

std::size_t width_of(std::string_view text) {
    std::size_t width = 0;
    for_each_character(text, [&](std::optional<char32_t>, std::string_view) { ++width; });
    return width;
}

}  // namespace runner
