#pragma once

#include "device/cpu/memory/access.hpp"

// What the checkers see of an access that is inside one region. The common cases are here, to be built into the
// handlers.
namespace runner::cpu {

void observe_global_read(const Access& access);
/// Also stores the values, because another host thread must never see the record of a write without its value.
void observe_store(const Access& access, const std::byte* values, u64 chunks);
/// An atomic, before it changes memory.
void observe_update(const Access& access, bool uses_old_value);
/// A write that will land at some time until it is waited for.
void observe_pending_store(const Access& access, const std::byte* values);
/// After a strong access whose result is used.
void observe_poll(const Access& access);

inline u64 chunks_of(const Access& access) {
    if (access.found_in != Space::shared) return 0;
    const int shift = access.region->shadow->granule_bits + access.region->shadow->chunk_bits;
    u64 chunks = 0;
    for (int lane = 0; lane < warp_size; ++lane) chunks |= u64{1} << (access.offsets[lane] >> shift);
    return chunks;
}

inline void observe_shared_read(const Access& access) {
    constexpr std::size_t most_postponed = 1 << 14;
    Block& block = access.warp.block;
    Shadow& shadow = *access.region->shadow;
    block.order.touch_shared(access.warp.index, access.mask);
    const u64 record = block.record_for(access.op, access.warp, access.kind);
    // Between two barriers, most arrays are only read.
    if (access.kind != AccessKind::read || shadow.granules > 1 << 16 ||
        (shadow.written_chunks != 0 && (shadow.written_chunks & chunks_of(access)) != 0))
        return block.races.check(access, access.mask, record, nullptr);
    if (shadow.postponed.size() == most_postponed) block.races.enter_postponed(*access.region);
    PostponedRead& read = shadow.postponed.emplace_back();
    read.record = record;
    read.lanes = access.mask;
    read.bytes = access.bytes;
    const int granule_bits = shadow.granule_bits;
    for (int lane = 0; lane < warp_size; ++lane)
        read.granules[lane] = static_cast<u32>(access.offsets[lane]) >> granule_bits;
}

inline void before_read(const Access& access) {
    if (access.region == nullptr || !access.region->shadow->records_reads) return;
    access.found_in == Space::shared ? observe_shared_read(access) : observe_global_read(access);
}

/// Whether any of `count` values is all poison.
template <class T>
bool holds_poison(const void* values, int count) {
    T found = 0;
    for (int i = 0; i < count; ++i) {
        T value;
        std::memcpy(&value, static_cast<const std::byte*>(values) + i * sizeof value, sizeof value);
        found |= value == static_cast<T>(~T{0}) ? 1 : 0;
    }
    return found != 0;
}

/// `values` has `bytes` for every lane, and no element that is loaded from it is smaller than `element_bytes`.
inline void after_read(const Access& access, const void* values, int bytes, int element_bytes) {
    const Shadow* shadow = access.region != nullptr ? access.region->shadow.get() : nullptr;
    bool suspect = false;
    if (access.found_in == Space::global)
        suspect = shadow->defined.tracked();
    else if (shadow != nullptr ? shadow->holds_undefined_copies : !access.warp.block.undefined_copies.empty())
        suspect = true;
    else
        suspect = element_bytes >= 4 ? holds_poison<u32>(values, warp_size * bytes / 4)
                                     : holds_poison<u8>(values, warp_size * bytes);
    if (suspect) access.warp.undefined.mark_loaded(access);
}

}  // namespace runner::cpu
