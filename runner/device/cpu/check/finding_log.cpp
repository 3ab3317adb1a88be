#include "device/cpu/check/finding_log.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace runner::cpu {
namespace {

using Line = std::pair<std::string, int>;

Line line_of(const Location& location) { return {location.file, location.line}; }

/// Unrolling makes many instructions of one line, and either side of a race may come first.
auto identity_of(const Finding& finding) {
    std::set<Line> lines{line_of(finding.location)};
    if (finding.code == Code::race) lines.insert(line_of(finding.notes.front().location));
    return std::tuple(finding.code, finding.argument, lines);
}

}  // namespace

void FindingLog::absorb(FindingLog&& other) {
    dynamic_shared_needed = std::max(dynamic_shared_needed, other.dynamic_shared_needed);
    for (auto& [key, theirs] : other.entries_) {
        Entry& ours = entries_[key];
        const s64 count = ours.count + theirs.count;
        if (ours.count == 0 || theirs.rank < ours.rank) ours = std::move(theirs);
        ours.count = count;
    }
}

std::vector<Finding> FindingLog::findings() const {
    std::vector<const Entry*> ordered;
    std::set<std::pair<const OpDetail*, u64>> racing;
    for (const auto& [key, entry] : entries_)
        if (key.code == Code::race) racing.insert({{key.op, key.object}, {key.other, key.object}});
    // A read that comes too early finds nothing there. The race is its cause.
    for (const auto& [key, entry] : entries_)
        if (key.code != Code::uninitialized_read || !racing.contains({key.op, key.object})) ordered.push_back(&entry);
    std::ranges::stable_sort(ordered, {}, [](const Entry* entry) { return std::pair(entry->rank, entry->sequence); });

    std::vector<Finding> findings;
    std::map<decltype(identity_of({})), std::size_t> positions;
    for (const Entry* entry : ordered) {
        const auto [position, added] = positions.try_emplace(identity_of(entry->finding), findings.size());
        if (added) findings.emplace_back(entry->finding).count = 0;
        Finding& finding = findings[position->second];
        finding.count += entry->count;
        if (entry->in_dynamic_shared && dynamic_shared_needed > 0) finding.shared_bytes_needed = dynamic_shared_needed;
    }
    return findings;
}

}  // namespace runner::cpu
