#include "device/cpu/execute/block.hpp"

#include "check/fault_log.hpp"
#include "device/cpu/execute/cluster.hpp"
#include "device/cpu/execute/page_lock.hpp"

namespace runner::cpu {
namespace {

using check::BlockObserver;

/// Long enough to keep a warp's registers in cache, and short enough that a sample sees every warp.
constexpr s64 warp_slice = 4096;
/// After this many rounds in which lanes spun and none saw a change, the block counts as waiting.
constexpr int idle_rounds_to_wait = 2;

}  // namespace

void Block::shape_warps() {
    size_ = grid->launch.block;
    warps.resize(ceil_div(grid->threads, warp_size));
    for (std::size_t w = 0; w < warps.size(); ++w) {
        if (!warps[w]) warps[w] = std::make_unique<Warp>(*this, code, w);
        Warp& warp = *warps[w];
        warp.existing = lanes_of_warp(w, grid->threads);
        for (int lane = 0; lane < warp_size; ++lane) {
            const Dim3 thread = position_in(size_, warp.thread(lane));
            for (int axis = 0; axis < 3; ++axis) warp.thread_index[axis][lane] = thread[axis];
        }
    }
}

void Block::prepare_shared(u32 window) {
    Region& array = shared[window];
    const bool is_dynamic = window == dynamic_shared_window;
    const u64 bytes = is_dynamic ? grid->launch.shared_bytes : code.shared[window].bytes;
    if (!array.host || array.bytes != bytes) {
        array = {};
        array.address = window_middle(shared_window) + code.shared_address(window);
        array.bytes = bytes;
        array.space = Space::shared;
        array.number = window;
        array.name = code.shared[window].symbol;
        array.is_dynamic_shared = is_dynamic;
        array.is_reserved_shared = window == reserved_shared_window;
        array.host = Pages(bytes);
    }
    if (!checking) return;
    grid->watch(array, code.shared_reach[window]);
    // Cooperative groups set their barriers up with atomics in the reserved window.
    if (!array.defined.tracked() && window != reserved_shared_window)
        array.defined = DefinedBytes(bytes, Pages::Use::dense);
}

void Block::join(Grid& launch, check::FaultLog& log) {
    grid = &launch;
    log_ = &log;
    checking = launch.checking;
    if (size_ != launch.launch.block) shape_warps();
    for (const auto& warp : warps)
        for (const Op& op : code.prologue) op.run(op, warp->registers, all_lanes);
    shared.resize(code.shared.size());
    for (u32 window = 0; window < shared.size(); ++window) prepare_shared(window);
    observers_.clear();
    for (check::Observer* observer : launch.observers) observers_.push_back(&observer->observe_blocks(*this));
}

void Block::start(const Dim3& place, u64 ordinal) {
    position = place;
    index = place.x + grid->launch.grid.x * (place.y + grid->launch.grid.y * place.z);
    executed = next_warp_ = idle_rounds_ = 0;
    spun = moved = polled = worked = ran_ = aborted_ = false;
    printed.clear();
    live_warps = all_lanes >> (warp_size - warps.size());
    barriers.start();
    warpgroups.start();
    mbarriers.start();
    for (const auto& warp : warps) warp->start();
    for (Region& array : shared) std::fill_n(array.host.data(), array.bytes, poison);
    if (!checking) return;

    for (Region& array : shared) {
        std::ranges::fill(array.defined.storage(array.bytes), std::byte{0});
        array.undefined_copies.clear();
    }
    emit(&BlockObserver::block_started, check::BlockStartEvent{index, ordinal});
}

Block::RunState Block::end_round() {
    next_warp_ = 0;
    for (Mbarrier* awaited : mbarriers.awaited()) awaited->complete_operations();
    if (!std::exchange(ran_, false) && std::ranges::none_of(warps, &Warp::can_run)) return RunState::stuck;
    if (moved) {
        if (idle_rounds_ >= idle_rounds_to_wait) ++wake_ups;
        idle_rounds_ = 0;
    } else if (spun) {
        idle_rounds_ = std::min(idle_rounds_ + 1, idle_rounds_to_wait);
    }
    RunState state = polled ? RunState::polling : RunState::running;
    if (spun && !worked && idle_rounds_ >= idle_rounds_to_wait) state = RunState::waiting;
    spun = moved = polled = worked = false;
    return state;
}

void Block::run_warp(Warp& warp, s64 instructions) {
    const s64 before = warp.executed;
    try {
        warp.run(instructions);
    } catch (const BlockFailure&) {
        // A sample's budget must run out even if every block fails at once.
        warp.executed = before + instructions;
        abort(warp);
    } catch (const LanesHalted&) {
        ++warp.executed;
    }
    executed += warp.executed - before;
}

Block::RunState Block::run(s64 instructions) {
    constexpr s64 instructions_of_a_short_warp = 64;
    const KeptLockScope kept_lock;
    for (const s64 until = executed + instructions; executed < until;) {
        if (next_warp_ == warps.size())
            if (const RunState status = end_round(); status != RunState::running) return status;
        const std::size_t turn = next_warp_++;
        Warp& warp = *warps[grid->order == WarpOrder::falling ? warps.size() - 1 - turn : turn];
        if (!warp.can_run()) continue;
        run_warp(warp, std::min(warp_slice, until - executed));
        // Other host threads may be waiting for the page, so only a run of short warps keeps it.
        if (warp.live != 0 || warp.executed > instructions_of_a_short_warp) PageLock::release_kept();
        ran_ = true;
        if (aborted_) return RunState::aborted;
        if (live_warps == 0) return RunState::finished;
    }
    return RunState::running;
}

void Block::exit(Warp& warp, const Op& op, Mask lanes) {
    warp.live &= ~lanes;
    moved = true;
    if (warp.live == 0) live_warps &= ~lane_bit[warp.index];
    emit(&BlockObserver::lanes_exited, warp.event(op, lanes));
    barriers.after_exit(warp);
    warpgroups.after_exit();
    cluster.barrier.after_exit(warp, lanes);
}

void Block::speculate() {
    if (grid->sampling) cluster.speculative = grid->any_speculative = true;
}

void Block::abort(Warp& warp) { aborted_ = warp.paused = true; }

void Block::add_calls(check::Actor& actor) const {
    const std::vector<Stack>& stacks = warps[actor.thread / warp_size]->stacks;
    if (actor.block != index || stacks.empty()) return;
    const std::vector<Stack::Frame>& frames = stacks[actor.thread % warp_size].frames;
    for (auto frame = frames.rbegin(); frame != frames.rend() && frame->call != nullptr; ++frame)
        actor.calls.push_back(frame->call->detail->instruction);
}

void Block::report(check::Fault fault) {
    add_calls(fault.actor);
    if (fault.other) add_calls(*fault.other);

    const Code fault_code = check::code_of(fault);
    const bool is_race = (fault_code == Code::race || fault_code == Code::restrict_violation) && !fault.is_warning;
    if (is_race && fault.place.space == Space::global) grid->saw_global_race = true;
    const bool spans_blocks = fault.other && fault.other->block != fault.actor.block;
    // However a thread came to an instruction, a run that stops there must say so.
    if (fault_code != Code::unsupported_instruction)
        fault.provisional = cluster.speculative || (spans_blocks && grid->any_speculative);
    log_->add(std::move(fault));
}

}  // namespace runner::cpu
