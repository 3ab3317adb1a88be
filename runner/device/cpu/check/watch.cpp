#include "device/cpu/check/watch.hpp"

namespace runner::cpu {
namespace {

Reach reach_of(const Grid& grid, const Region& buffer) {
    Reach reach = grid.code.other_reach;
    for (std::size_t word = 0; word < grid.code.parameter_reach.size(); ++word)
        if (window_of(grid.parameters.host.data<u64>()[word]) == window_of(buffer.address))
            reach.add(grid.code.parameter_reach[word]);
    return reach;
}

Pages::Use use_in(const Grid& grid) { return grid.sampling ? Pages::Use::sparse : Pages::Use::dense; }

}  // namespace

Watch::Watch(Grid& grid, const LoadedModule& module, const Supervision& supervision) : grid_(grid) {
    const u64 most_started =
        supervision.sample && supervision.sample->max_blocks > 0 ? supervision.sample->max_blocks : grid.blocks;
    grid.layout = RecordLayout(std::min(most_started, grid.blocks), grid.code.sites.size());
    if (grid.code.has_fences) grid.releases = std::make_unique<Releases>(1 << 15);

    for (const BufferFacts& facts : supervision.buffers) {
        Region* buffer = grid.memory.find(facts.address);
        if (buffer == nullptr || std::ranges::count(watched_, buffer) > 0) continue;
        watch(*buffer, reach_of(grid, *buffer));
        if (supervision.first_launch)
            buffer->shadow->defined = facts.initialized ? DefinedBytes() : DefinedBytes(buffer->bytes, use_in(grid));
    }
    for (const AddressSpace::Allocation& variable : module.variables())
        if (variable->space == Space::global && std::ranges::count(watched_, variable.get()) == 0)
            watch(*variable, reach_of(grid, *variable));
    for (const AddressSpace::Allocation& block : grid.heap.blocks()) watch(*block, grid.code.other_reach);
    if (Region* workspace = grid.memory.find(grid.workspace)) watch(*workspace, {4, true});
}

void Watch::watch(Region& region, Reach reach) {
    if (!region.shadow) region.shadow = std::make_unique<Shadow>();
    watched_.push_back(&region);
    region.shadow->start_records(region.bytes, reach, use_in(grid_));
    if (grid_.follows_sample) region.shadow->defined = {};
}

s64 Watch::record_bytes() const {
    s64 bytes = 0;
    for (const Region* region : watched_)
        bytes += region->shadow->records_reads ? region->shadow->granules * sizeof(u64) : 0;
    return bytes;
}

bool Watch::save() {
    constexpr u64 most_saved = 32 << 20;
    u64 bytes = 0;
    for (const Region* region : watched_) bytes += region->shadow->records_reads ? region->bytes : 0;
    if (bytes > most_saved) return false;
    for (Region* region : watched_) {
        if (!region->shadow->records_reads) continue;
        const std::span<std::byte> defined = region->shadow->defined.storage(region->bytes);
        saved_.push_back(
            {region, {region->host.data(), region->host.data() + region->bytes}, {defined.begin(), defined.end()}});
    }
    return true;
}

void Watch::restore() const {
    for (const auto& [region, contents, defined] : saved_) {
        std::ranges::copy(contents, region->host.data());
        std::ranges::copy(defined, region->shadow->defined.storage(region->bytes).begin());
    }
}

Watch::~Watch() {
    for (Region* region : watched_) region->shadow->stop_records();
}

void watch_heap_block(const Grid& grid, Region& block) {
    if (!block.shadow) block.shadow = std::make_unique<Shadow>();
    block.shadow->start_records(block.bytes, grid.code.other_reach, Pages::Use::dense);
    block.shadow->defined = DefinedBytes(block.bytes, Pages::Use::dense);
}

void drop_unproven(FindingLog& log, const AddressSpace& memory) {
    log.drop_if([&](const FindingLog::Key& key, const FindingLog::Entry& entry) {
        const Region* region = memory.find(entry.undefined_address);
        if (key.provisional || region == nullptr) return key.provisional;
        // A block that was left out may be the one that sets it. But if the sample went on to write it, as when it adds
        // to a total, no other block could have done so without a race.
        return !region->shadow->defined.any(entry.undefined_address - region->address, 1);
    });
}

}  // namespace runner::cpu
