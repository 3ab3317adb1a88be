#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

namespace runner {
namespace {

/// Edits between two words, without regard to case. Swapped neighbours count as one.
std::size_t distance(std::string_view a, std::string_view b) {
    const auto same = [&](std::size_t i, std::size_t j) {
        return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
    };
    std::vector<std::size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(old);
        old.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
            if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], older[j - 2] + 1);
        }
    }
    return row.back();
}

template <class T>
std::optional<T> number_in(std::string_view text) {
    T value{};
    const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
    return problem == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> whole_number(std::string_view text) { return number_in<std::uint64_t>(text); }

std::optional<double> finite_number(std::string_view text) {
    const auto value = number_in<double>(text);
    return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string suggest_spelling(std::string_view word, const std::vector<std::string>& candidates) {
    constexpr std::size_t longest_word = 100;  // The search is quadratic.
    if (word.size() > longest_word) return "";
    const std::string* best = nullptr;
    std::size_t least = std::max<std::size_t>(word.size() / 3, 1) + 2;
    for (const std::string& candidate : candidates) {
        const bool abbreviated =
            word.size() >= 3 && candidate.size() >= 3 && (candidate.starts_with(word) || word.starts_with(candidate));
        const std::size_t edits = std::min(distance(word, candidate), abbreviated ? 2 : least);
        if (edits < least && edits < std::max(word.size(), candidate.size())) best = &candidate, least = edits;
    }
    return best ? fmt::format("did you mean `{}`?", *best) : "";
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string joined;
    for (const std::string& part : parts) joined.append(&part == parts.data() ? "" : separator).append(part);
    return joined;
}

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_bytes(std::int64_t bytes) {
    if (bytes < 1024) return counted(bytes, "byte");
    auto size = static_cast<double>(bytes) / 1024;
    const char* unit = "KMGTPE";
    for (; size >= 1024; size /= 1024) ++unit;
    return fmt::format("{:.4g} {}iB", size, *unit);
}

std::string format_microseconds(double microseconds) {
    if (microseconds < 999.5) return fmt::format("{:.3g} µs", microseconds);
    if (microseconds < 999.5e3) return fmt::format("{:.3g} ms", microseconds / 1e3);
    return fmt::format("{:.1f} s", microseconds / 1e6);
}

std::string format_coordinates(std::int64_t index, const std::vector<std::int64_t>& shape) {
    std::vector<std::string> coordinates(std::max<std::size_t>(shape.size(), 1));
    for (std::size_t axis = coordinates.size() - 1; axis > 0; --axis) {
        const std::int64_t extent = std::max<std::int64_t>(shape[axis], 1);
        coordinates[axis] = std::to_string(index % extent);
        index /= extent;
    }
    coordinates[0] = std::to_string(index);
    return "[" + join(coordinates, ", ") + "]";
}

}  // namespace runner
