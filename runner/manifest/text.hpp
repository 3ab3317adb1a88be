#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace runner::manifest {

/// What the user wrote, and where.
struct Text {
    std::string text;
    Location location;
};

[[noreturn]] void refuse(const Location& location, const std::string& message, const std::string& help = {});

/// In backquotes, and cut short if it is long.
std::string quote(std::string_view text);
std::string quote_all(const std::vector<std::string>& words);
/// The nearest spelling, or else all the choices.
std::string suggest_or_list(std::string_view word, const std::vector<std::string>& choices);

std::string_view trim(std::string_view text);
bool is_digit(char c);
bool is_word_character(char c);
bool is_identifier(std::string_view text);

/// Splits at the commas that are outside all brackets, and trims the parts.
std::vector<std::string> split_at_commas(std::string_view text);

/// The names in an expression, each with its members ("blockDim.x"), as views into it.
std::vector<std::string_view> names_in(std::string_view expression);
bool mentions(std::string_view expression, std::string_view name);
/// Replaces each first of a pair by its second, wherever it is a whole name that no `::` qualifies.
std::string replace_names(std::string_view expression, const std::vector<std::pair<std::string, std::string>>& pairs);

}  // namespace runner::manifest
