#pragma once

#include <optional>

#include "device/cpu/code/executable.hpp"

namespace runner::cpu {

/// Where a kernel's values go, and what its branches decide. An operation is named by its position.
class DataFlow {
public:
    /// The operations [begin, end).
    struct Stretch {
        std::size_t begin = 0, end = 0;
    };

    explicit DataFlow(const Executable& code);

    /// Those that have the slot as an input or as their guard.
    const std::vector<const Op*>& users_of(Slot slot) const { return users_[Executable::index_of(slot)]; }
    const std::vector<const Op*>& writers_of(Slot slot) const { return code_.writers[Executable::index_of(slot)]; }
    /// The operations that use what `source` gives, or anything computed from it. Values are followed through local
    /// memory, and through shared memory unless they came from there.
    std::vector<const Op*> reached_from(const Op& source) const;
    /// What may or may not run, depending on this operation's guard. After a loop or an exit, that is all the rest.
    Stretch decided_by(const Op& op) const;
    /// From the header to past the branch back to it.
    const std::vector<Stretch>& loops() const { return loops_; }
    /// A wgmma reads and writes it, and is among neither its users nor its writers.
    bool is_accumulator(Slot slot) const { return is_accumulator_[Executable::index_of(slot)]; }
    bool has_predicated_writes() const { return has_predicated_writes_; }
    std::optional<u64> constant_in(Slot slot) const;
    bool have_same_address(const Op& a, const Op& b) const;

private:
    bool is_same_value(Slot a, Slot b, int depth) const;
    std::pair<Slot, s64> split_address(const Op& access) const;

    const Executable& code_;
    std::vector<std::vector<const Op*>> users_;
    std::vector<bool> is_accumulator_;
    std::vector<Stretch> loops_;
    std::unordered_map<Slot, u64> constants_;
    bool has_predicated_writes_ = false;
};

/// An instruction may become several operations, of which only one uses memory.
inline bool accesses_as(const Op& op, std::initializer_list<Operation> operations) {
    return !op.detail->uses.empty() && op.detail->semantics.is(operations);
}

/// Whether the operation reads or writes a space, or may through a generic address.
bool may_access(const Op& op, Space space, bool writes);

}  // namespace runner::cpu
