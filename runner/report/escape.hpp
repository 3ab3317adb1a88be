#pragma once

#include <string>
#include <string_view>

// Users' text, made safe for where it is shown. All of these build on printable().
namespace runner {

/// For a name or a path, which must not start a line of its own.
std::string one_line(std::string_view text);
/// For the content or an attribute of an HTML or XML element.
std::string escape_markup(std::string_view text);
/// Printable, with `margin` before every line but the first.
std::string hanging(std::string_view text, std::string_view margin);
/// In characters.
std::size_t width_of(std::string_view text);

}  // namespace runner
