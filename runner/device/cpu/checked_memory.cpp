#include "device/cpu/checked_memory.hpp"

#include "check/fault_log.hpp"
#include "device/cpu/execute/tensor_box.hpp"

namespace runner::cpu {
namespace {

/// The tensor map at a generic address, if there is one.
std::optional<TensorMap> tensor_map_at(const Grid& grid, u64 address) {
    const Region* holder = grid.region_at(address);
    return holder != nullptr ? tensor_map_in(*holder, address - holder->address) : std::nullopt;
}

/// What the kernel may do to a region through the tensor maps that its parameters hold or point to.
check::AccessReach reach_through_maps(const Grid& grid, const Region& region) {
    check::AccessReach reach;
    for (std::size_t index = 0; index < grid.code.parameters.size(); ++index) {
        const Extent& parameter = grid.code.parameters[index];
        // The analysis tells a map's address from those in other parameters, but not from those in the same struct.
        const u64 first_word = parameter.offset / 8, end_word = ceil_div(parameter.offset + parameter.bytes, 8);
        check::AccessReach through_parameter;
        for (u64 word = first_word; word < end_word; ++word) through_parameter.add(grid.code.parameter_reach[word]);

        for (u64 word = first_word; word < end_word; ++word) {
            for (const u64 address : {parameter_address(index, 8 * word), grid.parameters.words()[word]}) {
                const std::optional<TensorMap> map = tensor_map_at(grid, address);
                if (!map || window_of(map->data) != window_of(region.address)) continue;
                reach.add(through_parameter);
                // A box is cut off where a row of the tensor ends.
                const u64 row_bytes = map->extents[0] * map->strides[0];
                reach.add({.granule = 1 << std::countr_zero(row_bytes | reach.granule)});
            }
        }
    }
    return reach;
}

/// What the kernel may do to a region, through the parameters that point into it or through any other pointer.
check::AccessReach reach_of(const Grid& grid, const Region& region) {
    check::AccessReach reach = grid.code.other_reach;
    if (grid.code.uses_tensor_maps) reach.add(reach_through_maps(grid, region));
    for (std::size_t word = 0; word < grid.code.parameter_reach.size(); ++word)
        if (window_of(grid.parameters.words()[word]) == window_of(region.address))
            reach.add(grid.code.parameter_reach[word]);
    return reach;
}

bool is_passed_twice(const Grid& grid, const Region& region) {
    const std::span words(grid.parameters.words(), grid.code.parameter_reach.size());
    return std::ranges::count(words, window_of(region.address), window_of) > 1;
}

}  // namespace

CheckedMemory::CheckedMemory(Grid& grid, const LoadedModule& module, const Supervision& supervision) : grid_(grid) {
    const Pages::Use use = grid.sampling ? Pages::Use::sparse : Pages::Use::dense;
    for (const BufferFacts& facts : supervision.buffers) {
        Region* buffer = grid.memory.find(facts.address);
        if (buffer == nullptr || std::ranges::count(watched_, buffer) > 0) continue;
        watch(*buffer, reach_of(grid, *buffer));
        buffer->is_aliased = is_passed_twice(grid, *buffer);
        if (!supervision.first_launch) continue;
        buffer->defined = facts.initialized ? DefinedBytes() : DefinedBytes(buffer->bytes, use);
        const std::span<std::byte> bits = buffer->defined.storage(buffer->bytes);
        std::copy_n(facts.written_bits.begin(), std::min(facts.written_bits.size(), bits.size()), bits.begin());
    }
    for (const AddressSpace::Allocation& variable : module.variables())
        if (variable->space == Space::global && std::ranges::count(watched_, variable.get()) == 0)
            watch(*variable, reach_of(grid, *variable));
    for (const AddressSpace::Allocation& block : grid.heap.blocks()) watch(*block, grid.code.other_reach);
    if (Region* workspace = grid.memory.find(grid.workspace))
        watch(*workspace, {.granule = 4, .written = true, .read = true, .may_race = true, .polled = true});
}

CheckedMemory::~CheckedMemory() {
    for (Region* region : watched_) {
        region->watched = false;
        region->backup.reset();
    }
}

void CheckedMemory::watch(Region& region, check::AccessReach reach) {
    grid_.watch(region, reach);
    watched_.push_back(&region);
    if (reach.written) written_.push_back(&region);
    // The blocks that the sample left out may have written any byte.
    if (grid_.follows_sample) region.defined = {};
}

bool CheckedMemory::start_backup(Pages& room) const {
    constexpr u64 room_bytes = 36 << 20;  // For 32 MiB, with its bits of definedness.
    u64 needed = 0;
    // What the kernel cannot read does not steer it, and is written again when it starts again.
    for (const Region* region : written_)
        if (region->reach.read) needed += RegionBackup::bytes_for(*region);
    if (needed > room_bytes) return false;

    if (!room) room = Pages(room_bytes, Pages::Use::sparse);
    std::byte* next = room.data();
    for (Region* region : written_) {
        if (!region->reach.read) continue;
        region->backup = std::make_unique<RegionBackup>(*region, next);
        next += RegionBackup::bytes_for(*region);
    }
    return true;
}

void CheckedMemory::restore() const {
    for (const Region* region : written_)
        if (region->backup) region->backup->restore();
}

void drop_unproven(check::FaultLog& log, const AddressSpace& memory) {
    log.drop_if([&](const check::Fault& fault) {
        if (fault.provisional) return true;
        const Region* region = memory.find(fault.place.start);
        if (region == nullptr || !std::holds_alternative<check::fault::UninitializedRead>(fault.kind)) return false;
        // A block that was left out may be the one that sets it. But if the sample went on to write it, as when it adds
        // to a total, no other block could have done so without a race.
        return !region->defined.any(fault.place.offset, 1);
    });
}

}  // namespace runner::cpu
