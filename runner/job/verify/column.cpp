#include "job/verify/column.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "job/verify/coverage.hpp"
#include "job/verify/tolerance.hpp"

namespace runner {
namespace {

using verify::Mark;

constexpr std::int64_t marks_at_a_time = 16 << 20;

struct Places {
    std::map<Mark, Coverage> coverage;
    std::int64_t worst = 0;
};

/// A second pass, which only a failure pays for.
Places locate(UtilityKernels& utilities, const Column& column) {
    std::map<Mark, CoverageBuilder> builders;
    for (const Mark mark : {verify::fails_check, verify::wrong, verify::touched, verify::unwritten})
        if (column.tally.counts[mark] > 0) builders.try_emplace(mark, column.shape, mark);
    verify::ColumnComparison window = column.comparison;
    const auto marks = utilities.device().allocate(std::min<std::int64_t>(window.end, marks_at_a_time));
    window.marks = marks->address;
    window.worst_error = column.tally.worst_error;
    Word worst_complement = 0;
    std::vector<unsigned char> piece;
    for (; window.begin < column.comparison.end; window.begin = window.end) {
        window.end = std::min<std::int64_t>(window.begin + marks_at_a_time, column.comparison.end);
        const verify::Tally tally = utilities.compare(window);
        if (is_clean(tally)) continue;
        worst_complement = std::max(worst_complement, tally.worst_index_complement);
        piece.resize(window.end - window.begin);
        utilities.device().read(std::as_writable_bytes(std::span(piece)), marks->address);
        for (auto& [mark, builder] : builders) builder.add(piece, window.begin);
    }
    Places places{.worst = static_cast<std::int64_t>(~worst_complement)};
    for (const auto& [mark, builder] : builders) places.coverage[mark] = builder.finish();
    return places;
}

/// Rounded up to two digits, so that it does pass.
std::string sufficient(double value) {
    const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
    return fmt::format("{:.2g}", std::ceil(value / unit * (1 + 1e-9)) * unit);
}

class Describer {
public:
    Describer(UtilityKernels& utilities, const Column& column)
        : utilities_(utilities), column_(column), places_(locate(utilities, column)) {}

    std::vector<Finding> findings() const {
        std::vector<Finding> all;
        if (has(verify::unwritten)) all.push_back(unwritten());
        if (has(verify::touched)) all.push_back(touched());
        if (has(verify::wrong)) all.push_back(wrong());
        if (has(verify::fails_check)) all.push_back(failed_check());
        return all;
    }

private:
    bool has(Mark mark) const { return places_.coverage.contains(mark); }
    std::int64_t first(Mark mark) const { return places_.coverage.at(mark).ranges.at(0).first; }
    std::string element(std::int64_t index) const {
        return column_.name + format_coordinates(index, column_.shape) + column_.member;
    }

    std::string value(Address buffer, std::int64_t index) const {
        const int lanes = column_.comparison.lanes, width = facts_of(column_.scalar).bytes;
        Bytes bytes(static_cast<std::size_t>(lanes) * width);
        utilities_.device().read(bytes, buffer + index * column_.comparison.stride);
        std::vector<std::string> parts(std::min(lanes, 16));
        for (std::size_t lane = 0; lane < parts.size(); ++lane)
            parts[lane] = format_value(column_.scalar, &bytes[lane * width]);
        if (std::cmp_greater(lanes, parts.size())) parts.emplace_back("...");
        return lanes == 1 ? parts[0] : "{" + join(parts, ", ") + "}";
    }

    std::string actual(std::int64_t index) const { return value(column_.comparison.actual, index); }
    std::string difference(std::int64_t index) const {
        return fmt::format("{} is {}, not {}",
                           column_.is_total ? fmt::format("the sum of `{}`", column_.name) : element(index),
                           actual(index), value(column_.comparison.expected, index));
    }

    /// "12 of 256 elements of `c` are wrong, within c[3..7, 0..15]"
    Finding start(Code code, Mark mark, const Location& location, std::string_view singular,
                  std::string_view plural) const {
        const auto count = static_cast<std::int64_t>(column_.tally.counts[mark]);
        const Coverage& coverage = places_.coverage.at(mark);
        return {.code = code,
                .message =
                    fmt::format("{} of {} of `{}{}` {}{}", count, counted(column_.comparison.end, "element"),
                                column_.name, column_.member, count == 1 ? singular : plural,
                                count == 1 ? "" : fmt::format(", within {}{}", column_.name, format_bounds(coverage))),
                .location = location,
                .argument = column_.name,
                .index = first(mark),
                .count = count,
                .coverage = coverage};
    }

    Finding unwritten() const {
        Finding finding = start(Code::unwritten_output, verify::unwritten, column_.location, "was never written",
                                "were never written");
        finding.message += fmt::format("; the first is {}", element(*finding.index));
        return finding;
    }

    Finding touched() const {
        const verify::ColumnComparison& c = column_.comparison;
        Finding finding = c.read_only != 0
                              ? start(Code::input_modified, verify::touched, column_.location,
                                      "changed, but it is an input", "changed, but it is an input")
                              : start(Code::mismatch, verify::touched, column_.location,
                                      "was written outside its `where`", "were written outside its `where`");
        finding.message += fmt::format("; first, {} is {}", element(*finding.index), actual(*finding.index));
        if (c.before != 0) finding.message += fmt::format(", and was {}", value(c.before, *finding.index));
        if (c.read_only != 0)
            finding.help = "if the kernel is meant to change it, give it an `expect`, or `access: scratch`";
        return finding;
    }

    Finding failed_check() const {
        Finding finding =
            start(Code::mismatch, verify::fails_check, column_.check_location, "fails its `check`", "fail its `check`");
        finding.message += fmt::format("; first, {} is {}", element(*finding.index), actual(*finding.index));
        return finding;
    }

    Finding wrong() const {
        const verify::Tally& tally = column_.tally;
        Finding finding = start(Code::mismatch, verify::wrong, column_.expect_location, "is wrong", "are wrong");
        finding.message += fmt::format("; first, {}", difference(*finding.index));
        if (finding.count > 1) finding.message += fmt::format("; worst, {}", difference(places_.worst));
        if (column_.is_total)
            finding = {.code = Code::mismatch,
                       .message = difference(0),
                       .location = finding.location,
                       .argument = column_.name};
        if (tally.unchanged > 0)
            finding.notes.push_back(
                {fmt::format("{} of them still hold their value from before the launch", tally.unchanged)});
        if (column_.comparison.rule.lost_is_wrong != 0)
            finding.notes.push_back(
                {"small values, updates or whole numbers are off in a way that rounding does not explain"});

        const double absolute = std::bit_cast<double>(tally.largest_error),
                     relative = std::bit_cast<double>(tally.largest_relative_error);
        if (!std::isfinite(absolute))
            finding.notes.push_back(
                {"no tolerance would pass: a NaN or an infinity must be where one is expected, and nowhere else"});
        else if (looks_like_rounding(column_.comparison, tally))
            finding.notes.push_back({fmt::format(
                "if this is rounding, the smallest tolerance that would pass is {}{{rtol: 0, atol: {}}}",
                std::isfinite(relative) ? fmt::format("{{rtol: {}, atol: 0}} or ", sufficient(relative)) : "",
                sufficient(absolute))});
        return finding;
    }

    UtilityKernels& utilities_;
    const Column& column_;
    Places places_;
};

}  // namespace

bool is_clean(const verify::Tally& tally) {
    return std::ranges::all_of(tally.counts, [](Word count) { return count == 0; });
}

void compare(UtilityKernels& utilities, Column& column) {
    column.tally = utilities.compare(column.comparison);
    verify::Rule& rule = column.comparison.rule;
    if (rule.lost_is_wrong != 0 || !loses_small_values(column.tally)) return;
    rule.lost_is_wrong = 1;
    column.tally = utilities.compare(column.comparison);
}

std::vector<Finding> findings_for(UtilityKernels& utilities, const Column& column) {
    return is_clean(column.tally) ? std::vector<Finding>() : Describer(utilities, column).findings();
}

}  // namespace runner
