#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "device/cpu/decode/op.hpp"
#include "result/finding.hpp"

namespace runner::cpu {

/// The findings of one host thread. Repeats are counted, and the lowest block speaks for them all, so that the result
/// does not depend on which thread ran which block.
class FindingLog {
public:
    struct Key {
        Code code = Code::fault;
        const OpDetail* op = nullptr;
        const OpDetail* other = nullptr;  ///< The other side of a race.
        u64 object = 0;
        bool provisional = false;  ///< Blocks that a sample has not run could explain it.

        auto fields() const { return std::tie(code, op, other, object, provisional); }
        bool operator<(const Key& key) const { return fields() < key.fields(); }
    };

    /// A block's index, and what breaks a tie.
    using Rank = std::pair<u64, u64>;

    struct Entry {
        Finding finding;
        Rank rank;
        u64 sequence = 0;
        s64 count = 0;
        u64 undefined_address = 0;  ///< Of an uninitialised read of global memory.
        bool in_dynamic_shared = false;
    };

    /// `describe(entry)` is called only if this case is to be the one that is shown.
    template <class Describe>
    void add(const Key& key, Rank rank, s64 count, Describe describe) {
        Entry& entry = entries_[key];
        if (entry.count == 0 || rank < entry.rank) {
            entry = {.finding = {.code = key.code}, .rank = rank, .sequence = ++sequence_, .count = entry.count};
            describe(entry);
        }
        entry.count += count;
    }

    void absorb(FindingLog&& other);
    /// For a sample that did not cover the grid.
    template <class Predicate>
    void drop_if(Predicate predicate) {
        std::erase_if(entries_, [&](const auto& item) { return predicate(item.first, item.second); });
    }
    /// One for each line and object, earliest first.
    std::vector<Finding> findings() const;

    s64 dynamic_shared_needed = 0;

private:
    std::map<Key, Entry> entries_;
    u64 sequence_ = 0;
};

}  // namespace runner::cpu
