#include "device/cpu/memory/access.hpp"

#include "device/cpu/check/observers.hpp"
#include "device/cpu/check/strays.hpp"
#include "device/cpu/memory/lane_access.hpp"

namespace runner::cpu {
namespace {

/// Calls `work` with the size as a constant.
template <class Work>
void with_size(int bytes, Work work) {
    switch (bytes) {
        case 1: return work(std::integral_constant<int, 1>());
        case 2: return work(std::integral_constant<int, 2>());
        case 4: return work(std::integral_constant<int, 4>());
        case 8: return work(std::integral_constant<int, 8>());
        default: return work(std::integral_constant<int, 16>());
    }
}

bool fits(s64 offset, int bytes, u64 size) {
    return offset >= 0 && static_cast<u64>(offset) + bytes <= size && (offset & (bytes - 1)) == 0;
}

void repeat_first_offset(Access& access) {
    if (access.mask != 0)
        for (int lane : Lanes(~access.mask)) access.offsets[lane] = access.offsets[std::countr_zero(access.mask)];
}

constexpr std::pair<std::string_view, Space> space_names[] = {
    {"global", Space::global},      {"shared", Space::shared},     {"shared::cta", Space::shared},
    {"local", Space::local},        {"const", Space::constant},    {"param", Space::param},
    {"param::entry", Space::param}, {"param::func", Space::param},
};

}  // namespace

Space take_space(Decoder& decoder) {
    for (const auto& [name, space] : space_names)
        if (decoder.take(name)) return space;
    return Space::generic;
}

Space space_named_in(const ptx::Instruction& instruction) {
    for (const auto& [name, space] : space_names)
        if (std::ranges::count(instruction.modifiers, name) > 0) return space;
    return Space::generic;
}

Mask Access::aim_lane_by_lane(const Target& target, Mask lanes) {
    if (target.space == Space::local) return aim_at_stacks(lanes);
    const u64 size = target.region != nullptr ? target.region->bytes : 0;
    Mask same = 0, good = 0;
    for (int lane : Lanes(lanes)) {
        const Target own = target_of(warp.block, space, addresses[lane]);
        if (own.start != target.start || own.space != target.space) continue;
        same |= lane_bit[lane];
        offsets[lane] = target.offset_of(addresses[lane]);
        if (fits(offsets[lane], bytes, size)) good |= lane_bit[lane];
    }
    if (good != same) report_strays(*this, target, size, same & ~good);
    aim(target, good);
    repeat_first_offset(*this);
    if (good != 0 && region->lazy) fill_lazy_pieces();
    return same;
}

Mask Access::aim_at_stacks(Mask lanes) {
    Mask same = 0, good = 0;
    for (int lane : Lanes(lanes)) {
        Target target = target_of(warp.block, space, addresses[lane]);
        if (target.space != Space::local) continue;
        same |= lane_bit[lane];
        const u32 window = small_window_of(addresses[lane]), depth = window / 2;
        if (warp.stacks.empty() || depth >= warp.stacks[lane].frames.size()) {
            report_strays(*this, {Space::local}, 0, lane_bit[lane]);
            continue;
        }
        Stack& stack = warp.stacks[lane];
        const Stack::Frame& frame = stack.frames[depth];
        const bool in_parameters = window % 2 == 1;
        const u32 size = in_parameters ? frame.routine->parameter_bytes : frame.routine->local_bytes;
        const s64 offset = target.offset_of(addresses[lane]);
        if (!fits(offset, bytes, size)) {
            report_strays(*this, target, size, lane_bit[lane]);
            continue;
        }
        good |= lane_bit[lane];
        offsets[lane] =
            reinterpret_cast<u64>(stack.bytes.data() + (in_parameters ? frame.parameters : frame.locals) + offset);
    }
    aim({Space::local}, good);
    repeat_first_offset(*this);
    return same;
}

void Access::fill_lazy_pieces() const {
    // Half a warp's stretch is never longer than a piece, so its ends tell all.
    for (int lane : Lanes(contiguous ? 0x80018001 : mask)) region->lazy->require(offsets[lane]);
}

void scatter(const Access& access, Mask lanes, const std::byte* values) {
    with_size(access.bytes, [&](auto size) {
        if (access.contiguous && lanes == all_lanes)
            std::memcpy(access.bytes_of(0), values, warp_size * size);
        else
            for (int lane : Lanes(lanes)) std::memcpy(access.bytes_of(lane), values + lane * size, size);
    });
}

void load_each_region(Access& access, Mask lanes, Mask settled, std::byte* values, int element_bytes) {
    std::memset(values, 0, warp_size * access.bytes);
    const bool polls = access.kind == AccessKind::strong_read && AccessMode::of(access.op).polls;
    for (;; settled = access.aim_at_first(lanes)) {
        if (access.mask != 0) {
            if (access.watched) before_read(access);
            with_size(access.bytes, [&](auto size) {
                for (int lane : Lanes(access.mask)) std::memcpy(values + lane * size, access.bytes_of(lane), size);
            });
            if (polls) std::atomic_thread_fence(std::memory_order_acquire);
            if (access.watched && polls && access.region != nullptr) observe_poll(access);
            if (access.watched) after_read(access, values, access.bytes, element_bytes);
        }
        if ((lanes &= ~settled) == 0) return;
    }
}

void store_each_region(Access& access, Mask lanes, Mask settled, const std::byte* values) {
    for (;; settled = access.aim_at_first(lanes)) {
        if (access.mask != 0)
            access.watched ? observe_store(access, values, chunks_of(access)) : scatter(access, access.mask, values);
        if ((lanes &= ~settled) == 0) return;
    }
}

void load_lanes(const Op& op, Registers registers, Mask mask, Space space, const u64* addresses, int bytes,
                void* values) {
    Access access(op, registers.warp(), AccessKind::read, space, bytes);
    for (int lane = 0; lane < warp_size; ++lane) access.addresses[lane] = addresses[lane];
    load_each_region(access, mask, access.aim_at_first(mask), static_cast<std::byte*>(values), bytes);
}

void store_lanes(const Op& op, Registers registers, Mask mask, Space space, const u64* addresses, int bytes,
                 const void* values) {
    Access access(op, registers.warp(), AccessKind::write, space, bytes);
    for (int lane = 0; lane < warp_size; ++lane) access.addresses[lane] = addresses[lane];
    store_each_region(access, mask, access.aim_at_first(mask), static_cast<const std::byte*>(values));
}

}  // namespace runner::cpu
