#pragma once

#include <string>
#include <string_view>

#include "report/report.hpp"

namespace runner {

/// The values are those of the terminal's escape codes.
enum class Ink { bold = 1, faint = 2, red = 31, green = 32, yellow = 33, blue = 34, cyan = 36 };

inline std::string paint(std::string_view text, Ink ink, const TextStyle& style) {
    if (!style.color) return std::string(text);
    const char* weight = ink == Ink::bold || ink == Ink::faint ? "" : "1;";
    return ("\x1b[" + (weight + std::to_string(static_cast<int>(ink))) + 'm').append(text).append("\x1b[0m");
}

/// Green is for a pass alone.
inline Ink ink_of(Status status) {
    switch (status) {
        case Status::pass: return Ink::green;
        case Status::unverified: return Ink::yellow;
        case Status::valid: return Ink::cyan;
        default: return Ink::red;
    }
}

}  // namespace runner
