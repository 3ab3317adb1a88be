#include "batch/shards.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hash.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "batch/ranking.hpp"

namespace runner {
namespace {

constexpr std::size_t most_missing_named = 20;

std::string describe_split(const Report& report) {
    return report.shard ? "one of " + counted(report.shard->count, "shard") : "no shard";
}

void check_belonging(const NamedReport& first, const NamedReport& other) {
    const auto refuse = [&](const std::string& why) {
        throw Error(Code::usage, fmt::format("{} and {} do not belong together: {}", first.file, other.file, why));
    };
    const Report &a = first.report, &b = other.report;
    if (a.command != b.command) refuse(fmt::format("one is from `{}`, the other from `{}`", a.command, b.command));
    if (describe_split(a) != describe_split(b))
        refuse(fmt::format("one is {}, the other {}", describe_split(a), describe_split(b)));
    if (a.shard && a.shard->whole != b.shard->whole)
        refuse("they are shards of different manifests, sources, settings or seeds");
    const bool tuned = a.command == "tune" && !a.runs.empty() && !b.runs.empty();
    if (tuned && Path(a.runs[0].manifest).filename() != Path(b.runs[0].manifest).filename())
        refuse("they tune different manifests");
}

/// Keeps one report for each shard, and notes what is amiss.
void keep_each_shard_once(std::vector<NamedReport>& parts, Report& merged) {
    const int count = parts[0].report.shard->count;
    // Of two copies the finished one counts, and then the worse, so that a failure is never hidden.
    std::ranges::stable_sort(parts, {}, [](const NamedReport& part) {
        return std::tuple(part.report.shard->index, !part.report.complete, -exit_code_of(part.report));
    });
    std::map<int, NamedReport> kept;
    for (NamedReport& part : parts) {
        const int index = part.report.shard->index;
        if (!kept.contains(index)) {
            kept[index] = std::move(part);
            continue;
        }
        merged.findings.push_back({.code = Code::usage,
                                   .message = fmt::format("shard {}/{} is repeated: in {} and in {}", index, count,
                                                          kept[index].file, part.file),
                                   .help = "only the first of them was used"});
    }
    std::vector<std::string> missing;
    const std::size_t absent = count - kept.size();
    for (int index = 0; index < count && missing.size() < most_missing_named; ++index)
        if (!kept.contains(index)) missing.push_back(fmt::format("{}/{}", index, count));
    if (absent > missing.size()) missing.push_back(fmt::format("and {} more", absent - missing.size()));
    if (absent > 0) {
        merged.complete = false;
        merged.findings.push_back(
            {.code = Code::usage,
             .message = fmt::format(fmt::runtime(absent == 1 ? "shard {} is missing" : "shards {} are missing"),
                                    join(missing, ", ")),
             .help = fmt::format("run the same command with --shard {}, and merge again", missing[0])});
    }
    parts.clear();
    for (auto& [index, part] : kept) parts.push_back(std::move(part));
}

void add_new(std::vector<std::string>& known, const std::vector<std::string>& more) {
    for (const std::string& each : more) add_once(known, each);
}

/// A ranking's winner also won among the runs of its own report, which has its lines.
void name_winners(Report& merged, const std::vector<const Report*>& origins) {
    for (const std::vector<int>& ranking : merged.rankings) {
        if (merged.rankings.size() > 1) merged.winner_lines.push_back("# " + merged.runs[ranking[0]].device.name);
        const Report& origin = *origins[ranking[0]];
        auto first = origin.winner_lines.begin(), last = origin.winner_lines.end();
        if (origin.rankings.size() > 1) {  // It was merged before, so its lines are headed in the same way.
            first = std::find(first, last, "# " + merged.runs[ranking[0]].device.name);
            if (first != last) ++first;
            last = std::find_if(first, last, [](const std::string& line) { return line.starts_with('#'); });
        }
        merged.winner_lines.insert(merged.winner_lines.end(), first, last);
    }
}

}  // namespace

std::string digest_of_batch(const std::vector<Path>& manifests, const Job& pattern,
                            const std::vector<Settings>& sweep) {
    const auto& [set, kernel, grid, block, shared] = pattern.overrides;
    std::vector<std::string> parts = {std::to_string(pattern.seed)};
    for (const auto& option : {kernel, grid, block, shared, pattern.target}) parts.push_back(option.value_or(""));
    const auto add = [&](const Settings& settings) {
        for (const auto& [name, value] : settings) parts.insert(parts.end(), {name, value});
    };
    add(set);
    std::ranges::for_each(sweep, add);
    for (const Path& manifest : manifests) parts.push_back(manifest.filename());
    return digest_of_parts(parts);
}

Report merge_reports(std::vector<NamedReport> parts) {
    for (const NamedReport& part : parts) check_belonging(parts[0], part);
    Report merged{.command = parts[0].report.command};
    if (parts[0].report.shard) keep_each_shard_once(parts, merged);

    std::multimap<int, std::pair<Result*, const Report*>> in_order;
    for (auto& [file, report] : parts) {
        for (std::size_t i = 0; i < report.runs.size(); ++i) {
            const bool placed = report.shard && i < report.shard->positions.size();
            in_order.insert({placed ? report.shard->positions[i] : 0, {&report.runs[i], &report}});
        }
        add_new(merged.varied, report.varied);
        add_new(merged.remarks, report.remarks);
        merged.findings.insert(merged.findings.end(), report.findings.begin(), report.findings.end());
        if (report.complete) continue;
        merged.complete = false;
        const std::string what =
            report.shard ? fmt::format("shard {}/{} ({})", report.shard->index, report.shard->count, file) : file;
        merged.findings.push_back(
            {.code = Code::usage, .message = what + " is unfinished: some of its runs are missing"});
    }
    std::vector<const Report*> origins;
    for (const auto& [position, entry] : in_order) {
        merged.runs.push_back(std::move(*entry.first));
        origins.push_back(entry.second);
    }
    if (merged.command == "tune") {
        merged.rankings = rank(merged.runs);
        name_winners(merged, origins);
    }
    return merged;
}

}  // namespace runner
