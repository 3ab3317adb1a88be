#include "manifest/text.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace runner::manifest {

void refuse(const Location& location, const std::string& message, const std::string& help) {
    throw Error(Code::manifest, message, location, help);
}

std::string quote(std::string_view text) {
    constexpr std::size_t longest = 100;
    std::size_t end = std::min({text.size(), text.find('\n'), longest});
    while (end > 0 && end < text.size() && (text[end] & 0xc0) == 0x80) --end;  // Not within a UTF-8 character.
    return "`" + std::string(text.substr(0, end)) + (end < text.size() ? "...`" : "`");
}

std::string quote_all(const std::vector<std::string>& words) {
    std::vector<std::string> quoted(words.size());
    std::ranges::transform(words, quoted.begin(), quote);
    return join(quoted, ", ");
}

std::string suggest_or_list(std::string_view word, const std::vector<std::string>& choices) {
    std::string nearest = suggest_spelling(word, choices);
    if (!nearest.empty() || choices.empty()) return nearest;
    return (choices.size() == 1 ? "the only one is " : "the choices are ") + quote_all(choices);
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blank = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blank), text.size()));
    return text.substr(0, text.find_last_not_of(blank) + 1);
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool is_identifier(std::string_view text) {
    return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_character);
}

std::vector<std::string> split_at_commas(std::string_view text) {
    std::vector<std::string> parts;
    std::size_t begin = 0;
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '(' || text[at] == '[') ++depth;
        if (text[at] == ')' || text[at] == ']') --depth;
        if (text[at] != ',' || depth != 0) continue;
        parts.emplace_back(trim(text.substr(begin, at - begin)));
        begin = at + 1;
    }
    parts.emplace_back(trim(text.substr(begin)));
    return parts;
}

std::vector<std::string_view> names_in(std::string_view expression) {
    std::vector<std::string_view> names;
    for (std::size_t begin = 0, end = 0; begin < expression.size(); begin = std::max(end, begin + 1)) {
        end = begin;
        while (end < expression.size() && (is_word_character(expression[end]) || expression[end] == '.')) ++end;
        if (end > begin && !is_digit(expression[begin]) && expression[begin] != '.')
            names.push_back(expression.substr(begin, end - begin));
    }
    return names;
}

std::string replace_names(std::string_view expression, const std::vector<std::pair<std::string, std::string>>& pairs) {
    std::string result;
    std::size_t copied = 0;
    for (const std::string_view name : names_in(expression)) {
        const std::size_t at = name.data() - expression.data();
        const auto pair = std::ranges::find_if(
            pairs, [&](const auto& each) { return name == each.first || name.starts_with(each.first + "."); });
        if (pair == pairs.end() || expression.substr(0, at).ends_with("::")) continue;
        result.append(expression, copied, at - copied).append(pair->second);
        copied = at + pair->first.size();
    }
    return result.append(expression, copied);
}

bool mentions(std::string_view expression, std::string_view name) {
    const auto names = names_in(expression);
    return std::ranges::find(names, name) != names.end();
}

}  // namespace runner::manifest
