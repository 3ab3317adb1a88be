#include "device/cpu/check/observers.hpp"

#include <atomic>
#include <thread>

namespace runner::cpu {
namespace {

/// Guards the records of a page of global memory while several host threads run.
class PageLock {
public:
    static constexpr int page_bits = 12;

    explicit PageLock(u64 address) : flag_(flags[(address >> page_bits) * 0x9E3779B97F4A7C15 >> 54].flag) {
        while (flag_.test_and_set(std::memory_order_acquire))
            for (int spins = 0; flag_.test(std::memory_order_relaxed); ++spins)
                if (spins > 1000) std::this_thread::yield();
    }
    PageLock(const PageLock&) = delete;
    PageLock& operator=(const PageLock&) = delete;
    ~PageLock() { flag_.clear(std::memory_order_release); }

private:
    struct alignas(64) Flag {
        std::atomic_flag flag;
    };
    static inline std::array<Flag, 1024> flags;

    std::atomic_flag& flag_;
};

/// Calls `work` for groups of the lanes, while no other host thread works on their bytes.
template <class Work>
void exclusively(const Access& access, Work work) {
    if (access.found_in != Space::global || !access.warp.block.grid->parallel) return work(access.mask);
    for (Mask rest = access.mask; rest != 0;) {
        const u64 first = access.offsets[std::countr_zero(rest)];
        u64 differing = 0;
        for (const u64 offset : access.offsets) differing |= offset ^ first;
        Mask lanes = differing >> PageLock::page_bits == 0 ? rest : 0;
        for (int lane : Lanes(rest & ~lanes)) {
            if ((access.offsets[lane] ^ first) >> PageLock::page_bits != 0) break;
            lanes |= lane_bit[lane];
        }
        const PageLock lock(access.start + first);
        work(lanes);
        rest &= ~lanes;
    }
}

Ordering::Scope scope_of(const Access& access) {
    const bool wide = access.found_in == Space::global && !AccessMode::of(access.op).block_scope;
    return wide ? Ordering::grid_scope : Ordering::block_scope;
}

std::array<u64, warp_size> generic_addresses(const Access& access) {
    std::array<u64, warp_size> addresses;
    for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = access.generic_address(lane);
    return addresses;
}

/// In `s[t] += x` the write stands for the read before it, which then need never be entered.
void drop_own_read(const Access& access) {
    constexpr std::size_t most_searched = 3;
    Shadow& shadow = *access.region->shadow;
    const RecordLayout& layout = access.warp.block.grid->layout;
    const std::size_t count = shadow.postponed.size();
    for (std::size_t i = std::max(shadow.summarised, count - std::min(count, most_searched)); i < count; ++i) {
        const PostponedRead& read = shadow.postponed[i];
        if (read.lanes != all_lanes || read.bytes != access.bytes ||
            layout.unpack(read.record).thread != access.warp.thread(0))
            continue;
        const u16 first = access.offsets[0] >> shadow.granule_bits, step = access.bytes >> shadow.granule_bits;
        u16 differing = 0;
        for (u16 lane = 0; lane < warp_size; ++lane)
            differing |= read.granules[lane] ^ static_cast<u16>(first + lane * step);
        if (differing != 0) continue;
        shadow.postponed.erase(shadow.postponed.begin() + i);
        return;
    }
}

/// Returns lane 0's record.
u64 begin_write(const Access& access, u64 chunks) {
    Block& block = access.warp.block;
    Shadow& shadow = *access.region->shadow;
    // In case the pointer was not traced to this buffer.
    if (!shadow.records_reads) shadow.records_reads = true;
    if (access.found_in == Space::shared) {
        block.order.touch_shared(access.warp.index, access.mask);
        if (access.contiguous && access.kind == AccessKind::write) drop_own_read(access);
        block.races.prepare_shared_write(*access.region, chunks);
    }
    if (access.kind == AccessKind::strong_write && block.code.has_fences) {
        const AccessMode mode = AccessMode::of(access.op);
        if (mode.fences) block.order.fence(mode.block_scope ? Ordering::block_scope : Ordering::grid_scope);
        block.order.release(access.warp.index, access.mask, generic_addresses(access).data(), scope_of(access));
    }
    return block.record_for(access.op, access.warp, access.kind);
}

void mark_written(const Access& access, Mask lanes) {
    DefinedBytes& defined = access.region->shadow->defined;
    if (!defined.tracked()) return;
    if (lanes == all_lanes && access.contiguous && access.offsets[0] % 8 == 0)
        return defined.set_stretch(access.offsets[0], warp_size * access.bytes);
    for (int lane : Lanes(lanes)) defined.set(access.offsets[lane], access.bytes);
}

}  // namespace

void observe_global_read(const Access& access) {
    Block& block = access.warp.block;
    const u64 record = block.record_for(access.op, access.warp, access.kind);
    exclusively(access, [&](Mask lanes) { block.races.check(access, lanes, record, nullptr); });
}

void observe_store(const Access& access, const std::byte* values, u64 chunks) {
    Warp& warp = access.warp;
    const auto follow_undefined = [&] {
        if (warp.undefined.any() && access.op.flow == Flow::own && access.op.detail->uses.size() == 1)
            warp.undefined.mark_stored(access);
    };
    if (access.region == nullptr) {
        for (int lane : Lanes(access.mask)) {
            Stack& stack = warp.stacks[lane];
            std::fill_n(stack.defined.begin() + (access.bytes_of(lane) - stack.bytes.data()), access.bytes, 1);
        }
        scatter(access, access.mask, values);
        return follow_undefined();
    }
    const u64 record = begin_write(access, chunks);
    exclusively(access, [&](Mask lanes) {
        warp.block.races.check(access, lanes, record, values);
        mark_written(access, lanes);
        scatter(access, lanes, values);
    });
    follow_undefined();
}

void observe_update(const Access& access, bool uses_old_value) {
    const u64 record = begin_write(access, chunks_of(access));
    if (uses_old_value && access.region->shadow->defined.tracked()) access.warp.undefined.require_memory(access);
    exclusively(access, [&](Mask lanes) {
        access.warp.block.races.check(access, lanes, record, nullptr);
        mark_written(access, lanes);
    });
}

void observe_pending_store(const Access& access, const std::byte* values) {
    access.warp.block.races.check(access, access.mask, begin_write(access, chunks_of(access)), values);
}

void observe_poll(const Access& access) {
    Block& block = access.warp.block;
    block.order.acquire(access.warp.index, access.mask, generic_addresses(access).data(), scope_of(access));
    if (access.found_in == Space::global) block.speculate();
}

}  // namespace runner::cpu
