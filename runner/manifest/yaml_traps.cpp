#include "manifest/yaml_traps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "manifest/limits.hpp"
#include "manifest/text.hpp"

namespace runner::manifest {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

/// What YAML makes of an unquoted value; empty if it leaves it whole.
std::string_view misreading(std::string_view value, bool in_brackets) {
    if (value.starts_with('!')) return "YAML reads a leading `!` as a tag, and tags are refused";
    if (is_one_of(value[0], "%@`")) return "YAML does not allow its first character";
    if (value.find(": ") != std::string_view::npos) return "YAML reads `: ` as the end of a key";
    if (!in_brackets) return {};
    if (value.find(',') != std::string_view::npos) return "inside [ ] or { }, YAML splits it at the comma";
    if (value.find_first_of("[{") != std::string_view::npos)
        return "inside [ ] or { }, YAML reads its brackets as a list";
    if (value.find('?') != std::string_view::npos) return "inside [ ] or { }, YAML reads `?` as the start of a key";
    return {};
}

class Scanner {
public:
    std::vector<Trap> scan(const std::vector<std::string_view>& lines) {
        for (const std::string_view line : lines) {
            ++number_;
            scan_line(line);
            if (depth_ > limit::nesting) return {{.kind = TrapKind::nesting, .line = number_}};
        }
        return std::move(traps_);
    }

private:
    void scan_line(std::string_view line) {
        rest_ = trim(line);
        if (rest_.empty() || rest_[0] == '#') return;
        const std::string_view indent = line.substr(0, line.find_first_not_of(" \t"));
        if (indent.size() > block_indent_) return;
        block_indent_ = std::string_view::npos;
        if (depth_ == 0 && indent.find('\t') != std::string_view::npos)
            refuse_line("this line is indented with a tab, which YAML does not allow",
                        "indent with spaces: replace each tab by two spaces");
        if (rest_.starts_with("```")) refuse_line("this line is a Markdown fence, not YAML", "remove it");
        if (rest_.starts_with(no_break_space) ||
            rest_.substr(0, rest_.find('#')).find(fmt::format(":{}", no_break_space)) != std::string_view::npos)
            refuse_line("this line has a no-break space (U+00A0), as text copied from a web page may",
                        "replace each by a plain space");

        cured_.clear();
        message_.clear();
        while (!rest_.empty() && rest_[0] != '#' && depth_ <= limit::nesting) {
            if (depth_ == 0 && is_one_of(rest_[0], "|>")) block_indent_ = indent.size();
            scan_token();
        }
        constexpr std::size_t longest_cure = 300;
        if (!message_.empty())
            traps_.push_back({TrapKind::unquoted, number_, message_,
                              cured_.size() > longest_cure ? "put it in quotes"
                                                           : fmt::format("put it in quotes: {}", trim(cured_))});
    }

    void refuse_line(const char* message, const char* help) {
        traps_.push_back({TrapKind::certain, number_, message, help});
    }

    void scan_token() {
        const char first = rest_[0];
        if (first == '[' || first == '{') ++depth_;
        if (first == ']' || first == '}') depth_ = std::max(depth_ - 1, 0);
        if (is_one_of(first, "[]{},: \t") || rest_.starts_with("- ")) return copy(1);
        if (first == '"' || first == '\'') return copy(std::min(rest_.find(first, 1), rest_.size() - 1) + 1);
        if (first == '&' || first == '*') return copy(rest_.find_first_of(" ,]}"));

        const std::size_t word = std::min(rest_.find_first_of(" :,[]{}?!"), rest_.size());
        const std::string_view after = trim(rest_.substr(word));
        if (word > 0 && (after == ":" || after.starts_with(": ") || after.starts_with(":\t"))) {
            key_ = rest_.substr(0, word);
            return copy(word);
        }
        scan_value();
    }

    /// Takes a value as far as C++ would.
    void scan_value() {
        const bool is_template = key_ == "kernel";
        std::size_t end = 0;
        for (int open = 0; end < rest_.size() && !rest_.substr(end).starts_with(" #"); ++end) {
            const char c = rest_[end];
            if (depth_ > 0 && open <= 0 && is_one_of(c, ",]}")) break;
            if (is_one_of(c, "([{") || (is_template && c == '<')) ++open;
            if (is_one_of(c, ")]}") || (is_template && c == '>')) --open;
        }
        const std::string_view value = trim(rest_.substr(0, end));
        const std::string_view reason = value.empty() ? "" : misreading(value, depth_ > 0);
        if (reason.empty()) return copy(std::max<std::size_t>(end, 1));
        if (message_.empty()) message_ = fmt::format("{} needs quotes: {}", quote(value), reason);
        cured_ += fmt::format("\"{}\"", value);
        rest_.remove_prefix(value.size());
    }

    void copy(std::size_t count) {
        count = std::min(count, rest_.size());
        cured_ += rest_.substr(0, count);
        rest_.remove_prefix(count);
    }

    std::vector<Trap> traps_;
    int number_ = 0;
    int depth_ = 0;                                      ///< Open brackets and braces.
    std::size_t block_indent_ = std::string_view::npos;  ///< Lines indented further belong to a `|` or `>` scalar.
    std::string_view rest_, key_;
    std::string cured_, message_;
};

}  // namespace

std::vector<Trap> find_traps(const std::vector<std::string_view>& lines) { return Scanner().scan(lines); }

}  // namespace runner::manifest
