#include "device/cpu/check/races.hpp"

#include "device/cpu/check/observers.hpp"

namespace runner::cpu {
namespace {

using enum AccessKind;

constexpr std::size_t most_agreeing_writes = 1 << 16;

bool conflict(AccessKind a, AccessKind b) { return (writes(a) || writes(b)) && !(is_strong(a) && is_strong(b)); }

/// Whether all that conflicts with `earlier` also conflicts with `later`.
bool stands_for(AccessKind later, AccessKind earlier) {
    return later == write || later == earlier || earlier == strong_read;
}

/// Enters 32 neighbouring lanes' records at once, if each replaces one that is stale or its own thread's.
#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
bool replace_stretch(u64* records, u64 first, u64 stale_below, u64 identity) {
    const auto of_lane = [first](u64 lane) { return first + (lane << RecordLayout::thread_shift); };
    u64 obstacles = 0;
    for (u64 lane = 0; lane < warp_size; ++lane)
        obstacles |= records[lane] < stale_below ? 0 : (records[lane] ^ of_lane(lane)) & identity;
    if (obstacles != 0) return false;
    for (u64 lane = 0; lane < warp_size; ++lane) records[lane] = of_lane(lane);
    return true;
}

/// A granule's records, while they are changed.
struct Records {
    std::array<u64, Shadow::planes + 1> items{};
    int count = 0;

    void add(u64 record) { items[count++] = record; }
    void remove(int index) { items[index] = items[--count]; }
    std::span<const u64> all() const { return {items.data(), static_cast<std::size_t>(count)}; }

    /// Two of a kind are enough if they are as far apart as can be: a thread that follows one races with the other.
    void add_if_telling(u64 record, const RecordLayout& layout) {
        int first = -1;
        for (int i = 0; i < count; ++i) {
            if (RecordLayout::kind_of(items[i]) != RecordLayout::kind_of(record)) continue;
            if (first < 0) {
                first = i;
                continue;
            }
            if (layout.distance(items[first], record) > layout.distance(items[first], items[i])) items[i] = record;
            return;
        }
        add(record);
        if (count <= Shadow::planes) return;
        const auto weakest = std::ranges::min_element(items.begin(), items.end() - 1, {}, RecordLayout::kind_of);
        remove(weakest - items.begin());
    }
};

}  // namespace

/// One lane's access to one granule.
struct RaceChecker::Granule {
    u64 index;
    u64 record;
    int lane;
    const std::byte* values;  ///< Of all lanes, or null.
};

void RaceChecker::check(const Access& access, Mask lanes, u64 record, const std::byte* values) {
    const Shadow& shadow = *access.region->shadow;
    const RecordLayout& layout = block_.grid->layout;
    const int granule_bits = shadow.granule_bits, span = access.bytes >> granule_bits;
    const u64 stale_below =
        access.found_in == Space::shared ? std::max<u64>(layout.first_at(block_.order.settled()), 1) : 1;
    const bool plain_write = access.kind == write;
    const u64 identity = layout.owner_bits() | RecordLayout::more_bits | (plain_write ? 0 : RecordLayout::kind_bits);
    const u64 moment = identity | layout.time_bits();
    u64* const first_plane = &shadow.record(0, 0);

    if (access.contiguous && lanes == all_lanes && span == 1 &&
        replace_stretch(first_plane + (access.offsets[0] >> granule_bits), record, stale_below, identity))
        return;

    u64 previous = ~u64{0}, before_previous = previous;
    for (int lane : Lanes(lanes)) {
        const u64 first = access.offsets[lane] >> granule_bits;
        // A third lane at one address tells nothing new, unless it may write another value.
        if (first == before_previous && first == previous && !plain_write) continue;
        before_previous = std::exchange(previous, first);
        const u64 mine = record + (u64{static_cast<u32>(lane)} << RecordLayout::thread_shift);
        for (u64 index = first; index < first + span; ++index) {
            const u64 old = first_plane[index];
            if (old < stale_below || ((old ^ mine) & identity) == 0) [[likely]]
                first_plane[index] = mine;
            else if (((old ^ (mine | static_cast<u64>(write))) & moment) != 0)
                check_crowded(access, {index, mine, lane, values});
        }
    }
}

void RaceChecker::check_crowded(const Access& access, const Granule& granule) {
    const Shadow& shadow = *access.region->shadow;
    const RecordLayout& layout = block_.grid->layout;
    const u64 stale_below = access.found_in == Space::shared ? layout.first_at(block_.order.settled()) : 0;
    const u32 thread = access.warp.thread(granule.lane);

    const u64 head = shadow.record(0, granule.index);
    // Many threads read one element, or add to it, and two of them are on record already.
    if (access.kind != write && (head & (RecordLayout::more_bits | RecordLayout::kind_bits)) ==
                                    (1 << RecordLayout::more_shift | static_cast<u64>(access.kind))) {
        const u64 second = shadow.record(1, granule.index);
        const int apart = layout.distance(head, second);
        const bool at_one_time = (((head ^ granule.record) | (second ^ granule.record)) & layout.time_bits()) == 0;
        if (RecordLayout::kind_of(second) == access.kind && layout.distance(head, granule.record) <= apart &&
            !block_.code.has_fences && (at_one_time || apart == RecordLayout::between_blocks))
            return;
    }

    Records old;
    old.add(head & ~RecordLayout::more_bits);
    for (u64 plane = 1; plane <= (head & RecordLayout::more_bits) >> RecordLayout::more_shift; ++plane)
        if (const u64 record = shadow.record(plane, granule.index); record >= stale_below) old.add(record);

    Records kept;
    for (const u64 record : old.all()) {
        const AccessKind kind = RecordLayout::kind_of(record);
        const bool conflicts = conflict(kind, access.kind), replaceable = stands_for(access.kind, kind);
        const bool ordered = (conflicts || replaceable) && block_.order.precedes(layout.unpack(record), thread);
        if (conflicts && !ordered && !is_harmless(access, granule, record, old.all()))
            report_race(access, granule.index << shadow.granule_bits, layout.unpack(record),
                        layout.unpack(granule.record));
        if (!ordered || !replaceable) kept.add(record);
    }
    kept.add_if_telling(granule.record, layout);

    // The latest comes first: if that one is stale, all are.
    std::swap(kept.items[0], *std::max_element(kept.items.begin(), kept.items.begin() + kept.count));
    kept.items[0] |= static_cast<u64>(kept.count - 1) << RecordLayout::more_shift;
    for (int plane = 0; plane < kept.count; ++plane)
        if (u64& record = shadow.record(plane, granule.index); record != kept.items[plane]) record = kept.items[plane];
}

// Threads may all write one value, and each may then read it.
bool RaceChecker::is_harmless(const Access& access, const Granule& granule, u64 earlier, std::span<const u64> all) {
    const RecordLayout& layout = block_.grid->layout;
    const int granule_bits = access.region->shadow->granule_bits;
    const u64 offset = granule.index << granule_bits;
    const u32 thread = access.warp.thread(granule.lane);
    const std::tuple agreement(access.region->address + offset, thread, block_.order.last_barrier());
    const auto has_write = [&](bool ordered) {
        return std::ranges::any_of(all, [&](u64 record) {
            return RecordLayout::kind_of(record) == write &&
                   block_.order.precedes(layout.unpack(record), thread) == ordered;
        });
    };
    const Record other = layout.unpack(earlier);
    if (!writes(access.kind)) return other.kind == write && (has_write(true) || agreeing_writes_.contains(agreement));
    if (granule.values == nullptr || (!writes(other.kind) && !has_write(false))) return false;

    const auto value_of = [&](int lane) {
        return granule.values + lane * access.bytes + (offset - access.offsets[lane]);
    };
    const int other_lane = other.thread % warp_size;
    const bool same_instruction =
        (earlier ^ granule.record) == static_cast<u64>(granule.lane ^ other_lane) << RecordLayout::thread_shift &&
        (access.mask & lane_bit[other_lane]) != 0 && access.offsets[other_lane] == access.offsets[granule.lane];
    const std::byte* present = same_instruction ? value_of(other_lane) : access.host + offset;
    const bool unknown = block_.grid->follows_sample;
    if (!unknown && std::memcmp(present, value_of(granule.lane), std::size_t{1} << granule_bits) != 0) return false;
    if (agreeing_writes_.size() == most_agreeing_writes) agreeing_writes_.clear();
    agreeing_writes_.insert(agreement);
    return true;
}

void RaceChecker::prepare_shared_write(Region& region, u64 chunks) {
    Shadow& shadow = *region.shadow;
    shadow.written_chunks |= chunks;
    for (; shadow.summarised < shadow.postponed.size(); ++shadow.summarised) {
        PostponedRead& read = shadow.postponed[shadow.summarised];
        read.chunks = 0;
        for (const u16 granule : read.granules) read.chunks |= u64{1} << (granule >> shadow.chunk_bits);
        shadow.read_chunks |= read.chunks;
    }
    if ((shadow.read_chunks & chunks) == 0) return;
    shadow.read_chunks &= ~chunks;
    std::erase_if(shadow.postponed, [&](const PostponedRead& read) {
        if ((read.chunks & chunks) != 0) enter(region, read);
        return (read.chunks & chunks) != 0;
    });
    shadow.summarised = shadow.postponed.size();
}

void RaceChecker::enter(Region& region, const PostponedRead& postponed) {
    const Shadow& shadow = *region.shadow;
    const Record record = block_.grid->layout.unpack(postponed.record);
    Access access(*block_.code.sites[record.site], *block_.warps[record.thread / warp_size], read, Space::shared,
                  postponed.bytes);
    access.aim({Space::shared, &region, region.address}, postponed.lanes);
    for (int lane = 0; lane < warp_size; ++lane)
        access.offsets[lane] = u64{postponed.granules[lane]} << shadow.granule_bits;
    check(access, postponed.lanes, postponed.record, nullptr);
}

void RaceChecker::enter_postponed(Region& region) {
    for (const PostponedRead& postponed : region.shadow->postponed) enter(region, postponed);
    region.shadow->forget_postponed();
}

void RaceChecker::settle_shared() {
    for (Region& region : block_.shared) {
        region.shadow->forget_postponed();
        region.shadow->written_chunks = 0;
    }
}

}  // namespace runner::cpu
