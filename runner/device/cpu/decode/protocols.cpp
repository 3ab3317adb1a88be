#include "device/cpu/decode/protocols.hpp"

#include <algorithm>

#include "device/cpu/code/access_mode.hpp"
#include "device/cpu/decode/conditional_uses.hpp"

namespace runner::cpu {
namespace {

using check::HarmlessRead;
using check::SiteRole;

class ProtocolFinder {
public:
    ProtocolFinder(Executable& code, const DataFlow& flow) : code_(code), flow_(flow), protocols_(code.protocols) {}

    void find() {
        protocols_.roles.resize(code_.sites.size());
        code_.conditional_uses.resize(code_.sites.size());
        for (const Op* op : code_.accesses)
            if (accesses_as(*op, {Operation::atomic})) atomics_.push_back(op);
        // Those in loops first, since the read before a loop waits if the one in it does.
        for (const Op* op : code_.accesses)
            if (is_strong_read(*op)) role_of(*op).waits = ends_loop(*op);
        for (const Op* op : code_.accesses) classify(code_.ops[code_.position_of(*op)]);
        find_signals();
        if (code_.has_polls) find_gated();
        find_scopes();
        find_barriers();
    }

private:
    SiteRole& role_of(const Op& op) const { return protocols_.roles[op.detail->number]; }
    static const ptx::Semantics& meaning(const Op& op) { return op.detail->semantics; }

    /// By its spelling. A volatile one may yet turn out to be data.
    static bool is_strong_read(const Op& op) {
        return accesses_as(op, {Operation::load, Operation::atomic}) && AccessMode::of(op).strong;
    }
    static bool is_steered(const Op& op) { return op.control != Control::none && op.guard != no_slot; }

    bool is_group_scratch(const Op& op) const {
        const std::vector<ptx::SourcePosition>& positions = op.detail->instruction->positions;
        if (positions.empty() || positions[0].file >= std::ssize(code_.module->files)) return false;
        const std::string& file = code_.module->files[positions[0].file];
        const bool is_collective = file.find("/cooperative_groups") != file.npos && !file.ends_with("async.h");
        // CUB's radix ranking does the same with the word in which a warp's lanes find their equals.
        const bool is_match_mask =
            file.ends_with("/cub/block/block_radix_rank.cuh") &&
            std::ranges::any_of(code_.accesses, [&](const Op* other) {
                return meaning(*other).update == ptx::AtomicUpdate::bit_or && flow_.have_same_address(op, *other);
            });
        return (is_collective || is_match_mask) && meaning(op).order == ptx::MemoryOrder::weak &&
               meaning(op).space != Space::global;
    }

    void classify(Op& op) {
        role_of(op).is_group_scratch = is_group_scratch(op);
        if (!accesses_as(op, {Operation::load, Operation::atomic})) return;
        SiteRole& role = role_of(op);
        AccessMode mode = AccessMode::of(op);
        if (mode.strong && !role.waits) role.waits = leads_to_wait_or_fence(op);
        // `volatile` marks a flag that is waited on, but also data that threads share.
        if (mode.is_volatile) mode.strong = role.waits;
        const auto is_used = [&](Slot slot) { return !flow_.users_of(slot).empty(); };
        role.polls = mode.polls = mode.strong && std::ranges::any_of(op.detail->outputs, is_used);
        code_.has_polls |= mode.polls;

        if (!mode.strong && (may_access(op, Space::global, false) || may_access(op, Space::shared, false))) {
            role.harmless = check_by_atomic(op);
            std::vector<ConditionalUses>& ways = code_.conditional_uses[op.detail->number];
            ways = find_conditional_uses(code_, flow_, op);
            role.may_be_dropped = mode.may_be_dropped = !ways.empty();
        }
        op.mode = mode.bits();
    }

    void find_signals() {
        for (const Op* op : code_.accesses) {
            const bool writes = accesses_as(*op, {Operation::store, Operation::atomic, Operation::reduction});
            if (!writes || meaning(*op).order == ptx::MemoryOrder::weak || role_of(*op).waits) continue;
            role_of(*op).signals = true;
            code_.ops[code_.position_of(*op)].plain = false;  // Its warp may be held before it.
        }
    }

    bool ends_loop(const Op& read) const {
        const std::size_t position = code_.position_of(read);
        const bool is_in_function = position < code_.routines[code_.kernel].entry;
        return std::ranges::any_of(flow_.reached_from(read), [&](const Op* user) {
            if (!is_steered(*user)) return false;
            const std::size_t branch = code_.position_of(*user), decided_end = flow_.decided_by(*user).end;
            return std::ranges::any_of(flow_.loops(), [&](const DataFlow::Stretch& loop) {
                const bool has_read = is_in_function || (loop.begin <= position && position < loop.end);
                return has_read && loop.begin <= branch && branch < loop.end && decided_end >= loop.end;
            });
        });
    }

    /// `if (*flag) { __threadfence(); ... }`, `n = *tail; __threadfence();`, or a waiting loop's first turn.
    bool leads_to_wait_or_fence(const Op& read) const {
        bool steers = false;
        for (const Op* user : flow_.reached_from(read)) {
            steers |= is_steered(*user) || accesses_as(*user, {Operation::load});
            if (is_steered(*user) && meets_wait_or_fence(code_.position_of(*user), flow_.decided_by(*user).end, read))
                return true;
        }
        const auto next_control = std::find_if(&read + 1, std::to_address(code_.ops.cend()), is_steered);
        return steers && meets_wait_or_fence(code_.position_of(read) + 1, next_control - code_.ops.data(), read);
    }

    /// On some way from `begin` that stays before `end`, and writes no global memory.
    bool meets_wait_or_fence(std::size_t begin, std::size_t end, const Op& read) const {
        std::vector<bool> is_reached(end - begin + 1);
        is_reached[0] = true;
        for (std::size_t i = begin; i < end; ++i) {
            const Op& op = code_.ops[i];
            const bool waits =
                is_strong_read(op) && role_of(op).waits && meaning(op).operation == meaning(read).operation;
            if (waits && flow_.have_same_address(op, read)) return true;
            if (!is_reached[i - begin]) continue;
            if (waits || (meaning(op).fence == ptx::FenceKind::memory && meaning(op).acquires())) return true;

            const std::size_t target = op.immediate;
            if (op.control == Control::branch && i < target && target < end) is_reached[target - begin] = true;
            const bool stops = op.control == Control::branch || meaning(op).operation == Operation::leave ||
                               may_access(op, Space::global, true);
            if (!stops || op.guard != no_slot) is_reached[i + 1 - begin] = true;
        }
        return false;
    }

    /// Whether an atomic on the same address decides again, so that a stale value does no harm.
    HarmlessRead check_by_atomic(const Op& load) const {
        using enum ptx::AtomicUpdate;
        std::vector<const Op*> checks;
        for (const Op* atomic : code_.accesses) {
            // The others change memory each time, so a stale value that skips one does harm.
            const ptx::AtomicUpdate update = meaning(*atomic).update;
            const bool compares =
                update == cas || update == min || update == max || update == bit_and || update == bit_or;
            if (compares && meaning(*atomic).is_atomic() && flow_.have_same_address(load, *atomic))
                checks.push_back(atomic);
        }
        if (is_seed(load)) return HarmlessRead::seed;
        if (checks.empty()) return HarmlessRead::no;

        const auto only_guards = [&](const Op* user) {
            if (user->control == Control::none && user->detail->uses.empty()) return true;
            if (user->guard == no_slot) return std::ranges::count(checks, user) > 0;
            const DataFlow::Stretch decided = flow_.decided_by(*user);
            return std::ranges::any_of(checks, [&](const Op* check) {
                return decided.begin <= code_.position_of(*check) && code_.position_of(*check) < decided.end;
            });
        };
        const std::vector<const Op*> users = flow_.reached_from(load);
        const bool guards = std::ranges::any_of(users, [](const Op* user) { return user->guard != no_slot; });
        return guards && std::ranges::all_of(users, only_guards) ? HarmlessRead::guard : HarmlessRead::no;
    }

    /// Its value is copied to what an atomicCAS compares with.
    bool is_seed(const Op& load) const {
        const auto swaps = [](const Op* op) { return meaning(*op).update == ptx::AtomicUpdate::cas; };
        if (std::ranges::none_of(atomics_, swaps)) return false;
        std::vector<Slot> copies = load.detail->outputs;
        for (std::size_t i = 0; i < copies.size(); ++i) {
            for (const Op* user : flow_.users_of(copies[i])) {
                if (accesses_as(*user, {Operation::atomic}) && swaps(user) && user->in[1] == copies[i]) return true;
                if (user->flow == Flow::copy && std::ranges::count(copies, user->out[0]) == 0)
                    copies.push_back(user->out[0]);
            }
        }
        return false;
    }

    /// It errs towards gated, which only leaves the memory model's own rule in force.
    void find_gated() {
        std::vector<bool> depends(code_.wide_slots.size()), is_gated(code_.ops.size()), has_gated(code_.ops.size());
        std::fill_n(is_gated.begin(), code_.routines[code_.kernel].entry, true);
        const auto is_dependent = [&](Slot slot) -> bool { return depends[Executable::index_of(slot)]; };
        bool changed = true, memory_depends = false;
        const auto set = [&](std::vector<bool>::reference mark) {
            changed |= !mark;
            mark = true;
        };
        const auto is_private = [](const Op& op, bool writes) {
            return may_access(op, Space::shared, writes) || may_access(op, Space::local, writes);
        };
        while (std::exchange(changed, false)) {
            for (std::size_t i = 0; i < code_.ops.size(); ++i) {
                const Op& op = code_.ops[i];
                const bool jumps = meaning(op).operation == Operation::indexed_branch && is_dependent(op.in[0]);
                if ((is_dependent(op.guard) || jumps) && !has_gated[i]) {
                    set(has_gated[i]);
                    const DataFlow::Stretch decided = flow_.decided_by(op);
                    std::fill(is_gated.begin() + decided.begin, is_gated.begin() + decided.end, true);
                }
                const bool accesses = !op.detail->uses.empty();
                if (accesses) role_of(op).is_gated = is_gated[i] || is_dependent(op.in[0]);
                const bool reads_it = accesses && (role_of(op).polls || (memory_depends && is_private(op, false)));
                if (!is_gated[i] && !reads_it && std::ranges::none_of(op.detail->inputs, is_dependent)) continue;
                for (const Slot output : op.detail->outputs) set(depends[Executable::index_of(output)]);
                if (is_private(op, true)) changed |= !std::exchange(memory_depends, true);
            }
        }
    }

    void find_scopes() {
        const auto is_signal = [](const Op& op) {
            return meaning(op).is({Operation::mbarrier, Operation::cluster_barrier});
        };
        if (!code_.has_polls && std::ranges::none_of(code_.ops, is_signal)) return;
        // Only a flag reaches beyond the cluster.
        const ptx::MemoryScope widest = code_.has_polls ? ptx::MemoryScope::gpu : ptx::MemoryScope::cluster;
        for (const Op& op : code_.ops) {
            const ptx::Semantics& each = meaning(op);
            const bool is_access = each.is({Operation::load, Operation::store}) || each.is_atomic();
            const bool orders =
                (is_access || each.fence == ptx::FenceKind::memory) && (each.acquires() || each.releases());
            if (orders || is_signal(op)) protocols_.scopes.insert(std::min(each.scope, widest));
        }
    }

    void find_barriers() {
        protocols_.has_partial_sync = !protocols_.scopes.empty();
        bool has_warp_barrier = false, can_miss_barrier = false, has_barrier = false;
        const std::size_t entry = code_.routines[code_.kernel].entry;
        std::size_t skipped_to = 0, barriers_end = 0;
        for (std::size_t i = 0; i < code_.ops.size(); ++i) {
            const Op& op = code_.ops[i];
            protocols_.uses_async_proxy |=
                meaning(op).proxy == ptx::Proxy::async && meaning(op).fence == ptx::FenceKind::none;
            if (op.control == Control::branch) skipped_to = std::max<std::size_t>(skipped_to, op.immediate);
            if (meaning(op).operation == Operation::leave && i >= entry) skipped_to = code_.ops.size();
            if (meaning(op).operation == Operation::call && has_barrier) barriers_end = i + 1;
            if (op.control == Control::none) continue;

            if (meaning(op).operation == Operation::warp_barrier) {
                has_warp_barrier = true;
                protocols_.has_partial_sync |= flow_.constant_in(op.in[0]) != all_lanes;
            } else if (meaning(op).operation == Operation::block_barrier) {
                const bool is_for_all =
                    flow_.constant_in(op.in[1]) == 0U && meaning(op).barrier != ptx::BarrierAction::arrive;
                protocols_.has_partial_sync |= !is_for_all;
                can_miss_barrier |= i < skipped_to || i < entry || op.guard != no_slot;
                has_barrier = true;
                barriers_end = i + 1;
            }
        }
        for (const DataFlow::Stretch& loop : flow_.loops()) {
            can_miss_barrier |= std::any_of(&code_.ops[loop.begin], code_.ops.data() + loop.end, [](const Op& op) {
                return meaning(op).operation == Operation::block_barrier;
            });
            if (loop.begin < barriers_end) barriers_end = std::max(barriers_end, loop.end);
        }
        protocols_.may_sync_partly = protocols_.has_partial_sync || has_warp_barrier || can_miss_barrier;
        // A merged store also stands for one before an early return.
        for (const Op* op : code_.accesses)
            role_of(*op).is_past_barriers =
                can_miss_barrier && !op->detail->instruction->is_merged &&
                code_.position_of(*op) >= std::max(barriers_end, entry) &&
                accesses_as(*op, {Operation::store, Operation::atomic, Operation::reduction});
    }

    Executable& code_;
    const DataFlow& flow_;
    check::Protocols& protocols_;
    std::vector<const Op*> atomics_;
};

}  // namespace

void find_protocols(Executable& code, const DataFlow& flow) { ProtocolFinder(code, flow).find(); }

}  // namespace runner::cpu
