#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace runner::test {

using Lines = std::vector<std::string>;

/// Without their trailing blanks, and without the empty lines at the end.
Lines lines_of(std::string_view text);

struct CodeBlock {
    int line = 0;
    std::string info;  ///< What follows the opening fence: "console gpu", "yaml title=\"a.yaml\"".
    Lines lines;
};

struct Markdown {
    std::vector<CodeBlock> blocks;
    std::vector<std::string> links;  ///< To files, without their anchors.
};

Markdown parse_markdown(std::string_view text);

/// `...` in a line of the pattern matches any text, and a line of nothing else matches any number of lines.
bool matches(const Lines& pattern, const Lines& lines);

}  // namespace runner::test
