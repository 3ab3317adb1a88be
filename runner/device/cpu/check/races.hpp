#pragma once

#include <set>
#include <span>
#include <tuple>

#include "device/cpu/check/record.hpp"
#include "device/cpu/check/shadow.hpp"

namespace runner::cpu {

struct Access;
class Block;
struct Region;

/// Finds two accesses to the same bytes, at least one of them a write, that nothing orders.
class RaceChecker {
public:
    explicit RaceChecker(Block& block) : block_(block) {}

    void start() {
        agreeing_writes_.clear();
        racing_threads_.clear();
    }
    /// Checks these lanes and remembers them, before they change memory. `values` is null unless they store.
    void check(const Access& access, Mask lanes, u64 record, const std::byte* values);
    /// Before a write to shared memory: enters the postponed reads if it comes near them.
    void prepare_shared_write(Region& region, u64 chunks);
    void enter_postponed(Region& region);
    /// When a barrier has ordered all accesses to shared memory so far.
    void settle_shared();

    /// Raises divergent-barrier for a thread that raced with one that waits here, and has left. `live` is by warp.
    void check_absences(const OpDetail& barrier, std::span<const Mask> live);

private:
    struct Granule;

    void report_race(const Access& access, u64 offset, const Record& earlier, const Record& later);
    void enter(Region& region, const PostponedRead& postponed);
    void check_crowded(const Access& access, const Granule& granule);
    bool is_harmless(const Access& access, const Granule& granule, u64 earlier, std::span<const u64> all);

    Block& block_;
    /// Address, thread and last barrier of writes that raced with the same value. Such a thread may read it back.
    std::set<std::tuple<u64, u32, u32>> agreeing_writes_;
    std::set<std::pair<u32, u32>> racing_threads_;  ///< Since the last barrier.
};

}  // namespace runner::cpu
