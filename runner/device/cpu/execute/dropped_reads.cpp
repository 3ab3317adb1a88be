#include "device/cpu/execute/dropped_reads.hpp"

#include <cstring>

#include "device/cpu/code/executable.hpp"
#include "device/cpu/code/traced_instruction.hpp"
#include "device/cpu/execute/warp.hpp"

namespace runner::cpu {
namespace {

Mask lanes_that_use(const ConditionalUses& value, Registers registers, Mask lanes) {
    Mask using_lanes = 0;
    for (const std::vector<UseCondition>& conditions : value.uses) {
        Mask reaching = lanes;
        for (const UseCondition& condition : conditions)
            reaching &= true_lanes(registers, condition.predicate) ^ (condition.holds ? 0 : all_lanes);
        using_lanes |= reaching;
    }
    return using_lanes;
}

/// Runs the rest of the prelude ahead of its time, and then puts its registers back.
Mask lanes_that_use_after(const ConditionalUses& value, std::size_t next, Warp& warp, Mask lanes) {
    if (next == value.prelude.size()) return lanes_that_use(value, warp.registers, lanes);
    const Op& op = *value.prelude[next];
    const auto bytes_of = [&](Slot slot) { return warp.code.is_wide(slot) ? 2 * slot_bytes : slot_bytes; };
    std::array<std::array<std::byte, 2 * slot_bytes>, std::tuple_size_v<decltype(op.out)>> saved;
    const std::size_t outputs = std::min(op.detail->outputs.size(), op.out.size());
    for (std::size_t i = 0; i < outputs; ++i)
        std::memcpy(saved[i].data(), warp.registers.at<std::byte>(op.out[i]), bytes_of(op.out[i]));
    own_handler(op)(op, warp.registers, lanes);
    const Mask using_lanes = lanes_that_use_after(value, next + 1, warp, lanes);
    for (std::size_t i = 0; i < outputs; ++i)
        std::memcpy(warp.registers.at<std::byte>(op.out[i]), saved[i].data(), bytes_of(op.out[i]));
    return using_lanes;
}

Mask lanes_that_need(const ConditionalUses& value, Warp& warp, Mask lanes) {
    if (value.sources.empty()) return lanes_that_use_after(value, 0, warp, lanes);
    Mask needing = lanes_that_use_after(value, 0, warp, warp.live);
    for (Mask followed = 0; followed != needing;) {
        const int lane = first_lane(needing & ~followed);
        followed |= lane_bit[lane];
        needing |= value.sources[lane];
    }
    return needing;
}

}  // namespace

Mask lanes_that_drop(const Op& load, Warp& warp, Mask lanes) {
    Mask needing = lanes;
    for (const ConditionalUses& way : warp.code.conditional_uses[load.detail->number])
        if (needing != 0) needing &= lanes_that_need(way, warp, needing);
    return lanes & ~needing;
}

}  // namespace runner::cpu
