#include "project/markdown.hpp"

#include <algorithm>
#include <span>
#include <sstream>

namespace runner::test {
namespace {

constexpr std::string_view wildcard = "...";

std::size_t indent_of(std::string_view line) { return std::min(line.find_first_not_of(' '), line.size()); }

bool line_matches(std::string_view pattern, std::string_view line) {
    const std::size_t at = pattern.find(wildcard);
    if (at == std::string_view::npos) return pattern == line;
    if (!line.starts_with(pattern.substr(0, at))) return false;
    for (std::size_t rest = at; rest <= line.size(); ++rest)
        if (line_matches(pattern.substr(at + wildcard.size()), line.substr(rest))) return true;
    return false;
}

bool lines_match(std::span<const std::string> pattern, std::span<const std::string> lines) {
    if (pattern.empty()) return lines.empty();
    if (pattern[0].substr(indent_of(pattern[0])) == wildcard)
        return lines_match(pattern.subspan(1), lines) || (!lines.empty() && lines_match(pattern, lines.subspan(1)));
    return !lines.empty() && line_matches(pattern[0], lines[0]) && lines_match(pattern.subspan(1), lines.subspan(1));
}

void add_links(const std::string& line, std::vector<std::string>& links) {
    for (std::size_t at = 0; (at = line.find("](", at)) != std::string::npos;) {
        const bool in_code = std::count(line.begin(), line.begin() + at, '`') % 2 == 1;
        at += 2;
        const std::string target = line.substr(at, line.find_first_of(")#", at) - at);
        if (!in_code && !target.empty() && target.find(':') == std::string::npos) links.push_back(target);
    }
}

}  // namespace

Lines lines_of(std::string_view text) {
    Lines lines;
    std::istringstream stream{std::string(text)};
    for (std::string line; std::getline(stream, line);) lines.push_back(line.erase(line.find_last_not_of(' ') + 1));
    while (!lines.empty() && lines.back().empty()) lines.pop_back();
    return lines;
}

Markdown parse_markdown(std::string_view text) {
    Markdown page;
    bool fenced = false;
    std::size_t indent = 0;
    int number = 0;
    for (const std::string& line : lines_of(text)) {
        ++number;
        if (line.substr(indent_of(line)).starts_with("```")) {
            fenced = !fenced;
            indent = indent_of(line);
            if (fenced) page.blocks.push_back({number, line.substr(indent + 3), {}});
        } else if (fenced) {
            page.blocks.back().lines.push_back(line.substr(std::min(indent, indent_of(line))));
        } else {
            add_links(line, page.links);
        }
    }
    return page;
}

bool matches(const Lines& pattern, const Lines& lines) { return lines_match(pattern, lines); }

}  // namespace runner::test
