#include "device/cpu/cpu_device.hpp"

#include <fmt/core.h>

#include "base/pages.hpp"
#include "base/text.hpp"
#include "check/checked_codes.hpp"
#include "check/race/race_checker.hpp"
#include "check/wording.hpp"
#include "device/cpu/checked_memory.hpp"
#include "device/cpu/loaded_module.hpp"

namespace runner::cpu {
namespace {

/// What buffers and modules share with their device, which they may outlive.
struct HostAllocations {
    AddressSpace space;
    s64 allocated = 0;  ///< But not lazily.
    int lazy_allocations = 0;
};

struct HostMemory : Memory {
    HostMemory(std::shared_ptr<HostAllocations> owner, s64 size, CpuDevice::Filler filler)
        : store(std::move(owner)),
          region(store->space.allocate(size, filler ? Pages::Use::sparse : Pages::Use::dense)) {
        address = region->address;
        bytes = size;
        if (filler) region->lazy = std::make_unique<LazyContents>(size, std::move(filler));
        account(1);
    }
    HostMemory(const HostMemory&) = delete;
    HostMemory& operator=(const HostMemory&) = delete;
    ~HostMemory() override { account(-1); }

    void account(int sign) const {
        if (region->lazy)
            store->lazy_allocations += sign;
        else
            store->allocated += sign * bytes;
    }

    std::shared_ptr<HostAllocations> store;
    AddressSpace::Allocation region;
};

struct HostTexture : Texture {
    explicit HostTexture(std::unique_ptr<Memory> copy) : elements(std::move(copy)) {}
    u64 handle() const override { return elements->address; }

    std::unique_ptr<Memory> elements;
};

/// So that a texture which no GPU can make does not pass here.
void require_size_of_a_gpu(const TextureRequest& texture) {
    const s64 most_width = texture.is_plain_memory() ? 1 << 28 : 1 << 17, most_height = 1 << 16;
    if (texture.width() <= most_width && texture.height() <= most_height) return;
    throw Error(Code::unsupported_feature,
                fmt::format("an H100 has no texture of this size: it allows {} of {} elements",
                            counted(texture.shape.size() > 1 ? most_height : 1, "row"), most_width));
}

/// Throws Error unless the clusters fill the grid.
Launch launch_of(const Call& call, const Executable& code) {
    constexpr s64 most_cluster_blocks = 16;
    const Launch launch = launch_in_blocks(call, code.module->functions[code.kernel].required_cluster);
    const Dim3 cluster = launch.cluster.value_or(Dim3{});
    for (int axis = 0; axis < 3; ++axis) {
        if (cluster[axis] < 1 || launch.grid[axis] % cluster[axis] != 0 || cluster.volume() > most_cluster_blocks)
            throw Error(Code::environment, "the CPU device cannot launch " + to_string(call.launch.grid) +
                                               " blocks in clusters of " + to_string(cluster));
    }
    return launch;
}

/// Tells a grid's observers that its launch starts, and that it ends however it does.
class ObservedLaunch {
public:
    ObservedLaunch(const Grid& grid, const Supervision& supervision) : observers_(grid.observers) {
        const check::LaunchEvent event{.blocks = clusters_to_run(grid, supervision) * grid.cluster_blocks,
                                       .threads = grid.threads,
                                       .sites = grid.code.sites,
                                       .steps = grid.code.steps,
                                       .module = grid.code.module,
                                       .kernel = &grid.code.module->functions[grid.code.kernel],
                                       .launch = &grid.launch,
                                       .cluster_blocks = grid.cluster_blocks,
                                       .protocols = &grid.code.protocols,
                                       .is_sample = grid.sampling,
                                       .has_true_values = !grid.follows_sample};
        for (check::Observer* observer : observers_) observer->launch_started(event);
    }
    ObservedLaunch(const ObservedLaunch&) = delete;
    ObservedLaunch& operator=(const ObservedLaunch&) = delete;
    ~ObservedLaunch() {
        for (check::Observer* observer : observers_) observer->launch_ended();
    }

private:
    const std::vector<check::Observer*>& observers_;
};

class HostDevice : public CpuDevice {
public:
    HostDevice(int threads, std::vector<check::Observer*> observers)
        : threads_(std::max(threads, 1)), observers_(std::move(observers)) {
        observers_.push_back(&races_);
    }

    DeviceLabel label() const override { return {"cpu", "CPU, " + counted(threads_, "thread")}; }

    s64 free_bytes() const override {
        // Taken once, since memory that is allocated counts as available until it is touched.
        if (capacity_ == 0) capacity_ = available_host_bytes();
        return capacity_ - store_->allocated;
    }

    s64 checker_bytes(s64 /*read_only_bytes*/, s64 written_bytes) const override { return 4 * written_bytes; }

    std::unique_ptr<Memory> allocate(s64 bytes) override {
        if (bytes > free_bytes())
            throw Error(Code::out_of_memory, "cannot allocate " + format_bytes(bytes) + ": this machine has " +
                                                 format_bytes(free_bytes()) + " free");
        return std::make_unique<HostMemory>(store_, bytes, nullptr);
    }

    std::unique_ptr<Memory> allocate_lazily(s64 bytes, Filler filler) override {
        return std::make_unique<HostMemory>(store_, bytes, std::move(filler));
    }

    void write(Address to, std::span<const std::byte> from) override { std::ranges::copy(from, host(to, from.size())); }
    void read(std::span<std::byte> to, Address from) override {
        std::copy_n(host(from, to.size()), to.size(), to.begin());
    }
    void copy(Address to, Address from, s64 bytes) override {
        if (bytes > 0) std::memmove(host(to, bytes), host(from, bytes), bytes);
    }

    void fill(Address to, s64 bytes, u32 pattern) override {
        std::byte* memory = host(to, bytes);
        std::array<u32, 1024> piece;
        piece.fill(std::rotr(pattern, static_cast<int>(to % 4) * 8));
        for (s64 done = 0; done < bytes; done += sizeof piece)
            std::memcpy(memory + done, piece.data(), std::min<s64>(sizeof piece, bytes - done));
    }

    std::unique_ptr<Texture> make_texture(const TextureRequest& request) override {
        require_size_of_a_gpu(request);
        const s64 bytes = request.width() * request.height() * request.type.bytes();
        std::unique_ptr<Memory> elements;
        if (store_->space.find(request.data)->lazy) {
            const auto start = std::make_shared<Address>();
            elements = allocate_lazily(bytes, [this, start, data = request.data](s64 begin, s64 end) {
                copy(*start + begin, data + begin, end - begin);
            });
            *start = elements->address;
        } else {
            elements = allocate(bytes);
            copy(elements->address, request.data, bytes);
        }
        store_->space.find(elements->address)->texture = request;
        return std::make_unique<HostTexture>(std::move(elements));
    }

    std::unique_ptr<Module> load(const Program& program) override {
        return std::make_unique<LoadedModule>(std::shared_ptr<AddressSpace>(store_, &store_->space), program.ptx,
                                              std::ranges::any_of(observers_, &check::Observer::wants_values));
    }

    Outcome launch(const Call& call, const Supervision& supervision) override {
        const s64 threads = call.launch.block.volume();
        if (threads < 1 || threads > warp_size * warp_size || call.launch.grid.volume() < 1)
            throw Error(Code::environment, "the CPU device cannot launch " + to_string(call.launch.grid) +
                                               " blocks of " + to_string(call.launch.block));

        name_buffers(supervision.buffers);
        // A lazy allocation is filled by the thread that touches it, and a sample is the same every time.
        const bool alone =
            supervision.sample || store_->lazy_allocations > 0 || supervision.order == WarpOrder::late_signals;
        std::optional<Outcome> attempted = attempt(call, supervision, alone ? 1 : threads_);
        Outcome outcome = attempted ? std::move(*attempted) : attempt(call, supervision, 1).value();
        if (supervision.checkers) work_left_undone_ = supervision.sample && !outcome.finished;
        return outcome;
    }

private:
    /// Nothing if blocks raced while several threads ran them. Memory is then as it was before, so that a run on one
    /// thread can give findings that are the same every time.
    std::optional<Outcome> attempt(const Call& call, const Supervision& supervision, int host_threads) {
        auto& module = dynamic_cast<LoadedModule&>(*call.module);
        LoadedModule::DecodedKernel& kernel = module.kernel(call.symbol);
        const Launch launch = launch_of(call, kernel.code);
        Grid grid{.code = kernel.code,
                  .launch = launch,
                  .memory = store_->space,
                  .heap = module.heap(),
                  .parameters = Parameters(call, kernel.code),
                  .checking = supervision.checkers,
                  .order = supervision.order,
                  .sampling = supervision.sample.has_value(),
                  .follows_sample = supervision.checkers && !supervision.first_launch && work_left_undone_};
        // The buffers do not hold what they should, so only a kernel that does the same whatever they hold can be
        // judged.
        if (grid.follows_sample && kernel.code.steered_by_data) return Outcome{};
        AddressSpace::Allocation workspace;
        if (call.launch.cooperative) grid.workspace = (workspace = store_->space.allocate(256))->address;
        std::optional<CheckedMemory> memory;
        if (grid.checking) {
            grid.observers = observers_;
            grid.observes_every_read = std::ranges::any_of(observers_, &check::Observer::wants_every_read);
            grid.observes_instructions = std::ranges::any_of(observers_, &check::Observer::wants_instructions);
            memory.emplace(grid, module, supervision);
            if (!grid.sampling) require_room_to_check(*memory);
            grid.can_start_again =
                host_threads > 1 && grid.blocks > 1 && !kernel.code.uses_heap && memory->start_backup(backup_room_);
        }

        const ObservedLaunch observed(grid, supervision);
        check::FaultLog log;
        Outcome outcome = run_blocks(grid, supervision, host_threads, helpers_, kernel.clusters, log);
        if (grid.sampling && !grid.covered && !supervision.sample->stands_alone) drop_unproven(log, store_->space);
        outcome.finished &= !grid.follows_sample;
        outcome.findings = check::findings_of(log, *kernel.code.module, launch, supervision.unoptimised_ptx);
        outcome.depended_on_values = grid.met_undefined_value || races_.compared_values();
        if (grid.checking) outcome.checks = checks_made(grid, outcome);
        // One cluster is enough to make the next small launch cheap.
        if (kernel.clusters.size() > 1) kernel.clusters.resize(1);

        if (!grid.parallel || !grid.can_start_again || !grid.saw_global_race) return outcome;
        memory->restore();
        return std::nullopt;
    }

    std::vector<Check> checks_made(const Grid& grid, const Outcome& outcome) const {
        const bool met_unknown =
            std::ranges::count(outcome.findings, Code::unsupported_instruction, &Finding::code) > 0;
        if (outcome.warp_instructions == 0 || met_unknown) return {};
        const bool is_whole = !grid.sampling || (grid.covered && !grid.follows_sample);
        std::vector<Check> checks;
        for (const Code code : check::checked_codes)
            if (code != Code::race || races_.saw_everything())
                checks.emplace_back(name_of(code), is_whole ? Check::Blocks::all : Check::Blocks::sample);
        return checks;
    }

    /// Accesses of single bytes need more than checker_bytes() can foresee.
    void require_room_to_check(const CheckedMemory& memory) const {
        s64 needed = 0;
        for (const Region* region : memory.written())
            needed += static_cast<s64>(check::RaceChecker::bytes_for(*region));
        if (needed <= free_bytes()) return;
        throw Error(Code::out_of_memory,
                    "checking this launch needs " + format_bytes(needed) + "; this machine has " +
                        format_bytes(free_bytes()) + " free",
                    {}, "verify at a smaller size, with --set");
    }

    std::byte* host(Address address, s64 bytes) const {
        return bytes > 0 ? store_->space.host_bytes(address, bytes) : nullptr;
    }

    /// Backwards, so that a buffer that is passed twice has its first name.
    void name_buffers(const std::vector<BufferFacts>& buffers) const {
        for (auto facts = buffers.rbegin(); facts != buffers.rend(); ++facts) {
            if (Region* region = store_->space.find(facts->address)) {
                region->name = facts->name;
                region->element_bytes = facts->element_bytes;
                region->shape = facts->shape;
                region->padding = facts->padding;
            }
        }
    }

    int threads_;
    HelperThreads helpers_;
    check::RaceChecker races_;
    std::vector<check::Observer*> observers_;
    Pages backup_room_;  ///< Kept from launch to launch, because fresh pages cost more than the copies do.
    std::shared_ptr<HostAllocations> store_ = std::make_shared<HostAllocations>();
    mutable s64 capacity_ = 0;
    bool work_left_undone_ = false;
};

}  // namespace
}  // namespace runner::cpu

std::unique_ptr<runner::CpuDevice> runner::open_cpu(int threads, std::vector<check::Observer*> observers) {
    return std::make_unique<cpu::HostDevice>(threads, std::move(observers));
}
