#pragma once

#include <optional>
#include <span>

#include "check/memory_object.hpp"
#include "check/protocols.hpp"

// What a device tells its observers. An event covers the lanes of a warp that ran one instruction together, and the
// `site` has that instruction's order, scope and proxy. Events come in an order in which they could have happened.
namespace runner::check {

/// A strong access is one that its site's order says is, except for a volatile read that nothing waits on.
enum class AccessKind : u8 { read, strong_read, strong_write, write };

constexpr bool writes(AccessKind kind) { return kind == AccessKind::strong_write || kind == AccessKind::write; }
constexpr bool is_strong(AccessKind kind) {
    return kind == AccessKind::strong_read || kind == AccessKind::strong_write;
}

/// A cp.async gives a read and a write when it is issued. It gives the write again when its thread has waited for it,
/// or hands it over, just before an `arrive_after_copies`.
enum class AccessPhase : u8 { synchronous, async_issue, async_completion, async_handover };

/// Blocks may run on several host threads, but two events for one page of a global object never overlap. A write or a
/// strong read takes effect before the next event for its page, so the order of events says which write it saw.
constexpr int page_bits = 12;

/// As an `owner`: the object is global, or is in the shared memory of the block that the event is from. Any other owner
/// is a rank in that block's cluster, and may be its own. The owner's threads may all have exited.
constexpr int own_block = -1;

/// An access to one object in global or shared memory, in bounds and aligned, just before it takes effect. An atomic
/// comes just after.
struct AccessEvent {
    const ptx::Site* site = nullptr;
    const MemoryObject* object = nullptr;
    const std::byte* contents = nullptr;  ///< The object's bytes as they are now. Null if the device cannot show them.
    const std::byte* values = nullptr;    ///< What a store writes: `bytes` for each of 32 lanes. Otherwise null.
    const u64* found = nullptr;           ///< What an atomic found, for each of 32 lanes. Otherwise null.
    int warp = 0;
    int owner = own_block;
    int bytes = 0;  ///< For each lane.
    Mask mask = 0;  ///< The lanes that access this object.
    /// Those of `mask` that this event is for. With several host threads, an access comes as one event for each page.
    Mask part = 0;
    Mask changed = 0;                       ///< The lanes in which an atomic changed the value.
    Mask dropped = 0;                       ///< The lanes that will not use what they read.
    ptx::Space space = ptx::Space::global;  ///< Where the object is, also if the address was generic.
    AccessKind kind = AccessKind::read;
    AccessPhase phase = AccessPhase::synchronous;
    bool polls = false;       ///< It is strong, and what it reads is used.
    bool contiguous = false;  ///< `mask` has all 32 lanes, each right after the one before.
    /// In bytes from the object's start. A lane that is not in `mask` repeats one that is.
    alignas(64) std::array<u64, warp_size> offsets;

    u32 thread(int lane) const { return warp * warp_size + lane; }
    bool is_first_part() const { return first_lane(part) == first_lane(mask); }
    /// Some lanes of `part` that between them touch all its pages.
    Mask lanes_for_each_page() const {
        // A stretch is shorter than a page, so its two ends are enough.
        return contiguous ? lane_bit[first_lane(part)] | std::bit_floor(part) : part;
    }
    /// The size of the elements that the source indexes, as far as the instruction shows it.
    int element_bytes() const {
        using enum ptx::Operation;
        return site->semantics.is({load, store, atomic, reduction, async_copy}) ? site->semantics.element_bytes : bytes;
    }
};

/// Some lanes of a warp run an instruction that accesses no memory.
struct WarpEvent {
    const ptx::Site* site = nullptr;
    int warp = 0;
    Mask lanes = 0;
};

/// Some lanes of a warp have run the steps [begin, end) of the kernel's code together.
struct StretchEvent {
    u32 begin = 0, end = 0;
    int warp = 0;
    Mask lanes = 0;
    Mask leaving = 0;  ///< Those for which the last step was a branch that they took, a barrier or the like.
};

/// How many a block has.
constexpr int barriers_in_block = 16;

/// Some lanes run bar.arrive, and go on.
struct ArrivalEvent {
    const ptx::Site* site = nullptr;
    int number = 0;  ///< Of the barrier.
    int warp = 0;
    Mask lanes = 0;
};

/// One of a block's barriers has filled. The masks have a bit for each warp, and mean its lanes that have not exited.
struct BarrierEvent {
    const ptx::Site* site = nullptr;  ///< Where the first thread arrived.
    int number = 0;
    Mask arrived = 0;
    Mask waiting = 0;        ///< Those of `arrived` that waited, unlike one that ran bar.arrive.
    bool is_for_all = true;  ///< Otherwise its count leaves some of the block's warps out.
};

/// Each thread has three queues of asynchronous operations, which it closes into groups and waits for.
enum class AsyncQueue : u8 {
    copies,       ///< cp.async
    bulk_copies,  ///< cp.async.bulk and cp.reduce.async.bulk with .bulk_group
    products,     ///< wgmma
};

/// A commit_group, or a wait_group that has returned. cp.async.wait_all is one of each.
///
/// A product belongs to its warpgroup, so one warp's wait stands for all four. It must not return before they have all
/// issued the products that it waits for.
struct GroupEvent {
    const ptx::Site* site = nullptr;
    int warp = 0;
    Mask lanes = 0;
    AsyncQueue queue = AsyncQueue::copies;
    u32 still_pending = 0;    ///< For a wait: how many of the latest groups it does not wait for.
    bool only_reads = false;  ///< For a wait with .read: the sources have been read, and no more.
};

/// One thread issues a bulk copy or st.async, or one warp issues its quarter of a wgmma. A RangeEvent follows for each
/// thing that it accesses, before any other event of the block. Those accesses are in flight from now until a thread
/// sees the operation complete, whenever the device moves the bytes. A multicast is one operation for each destination.
struct AsyncEvent {
    const ptx::Site* site = nullptr;
    int warp = 0;
    Mask lanes = 0;
    std::optional<AsyncQueue> queue;  ///< None if it completes on an mbarrier.
    u64 id = 0;                       ///< Without a queue: it differs from that of the block's others in flight.
};

/// In bytes from an object's start. Both are multiples of the object's `reach.granule`.
struct ByteRange {
    u64 offset = 0;
    u64 bytes = 0;
};

/// Bytes of one object that the operation which was just issued accesses. They are in bounds. The fewer ranges, the
/// cheaper. With several host threads, an event for a global object stays within one page.
struct RangeEvent {
    const MemoryObject* object = nullptr;
    int owner = own_block;
    AccessKind kind = AccessKind::read;  ///< A reduction is a strong write.
    std::span<const ByteRange> ranges;
};

enum class MbarrierAction : u8 {
    init,
    invalidate,
    arrive,               ///< Of any form, before the phase that it may complete has ended.
    arrive_after_copies,  ///< cp.async.mbarrier.arrive: the lanes' earlier cp.async copies complete in this phase.
    complete_operation,   ///< The complete_tx of the operation `id`. It is from the block that issued that.
    pass,                 ///< A test_wait or a try_wait gives true. One that gives false is no event.
};

/// Some lanes act on one mbarrier. Its eight bytes give no AccessEvent.
struct MbarrierEvent {
    const ptx::Site* site = nullptr;
    int warp = 0;
    Mask lanes = 0;
    MbarrierAction action = MbarrierAction::init;
    const MemoryObject* object = nullptr;
    int owner = own_block;
    u64 offset = 0;
    u64 phase = 0;  ///< How many phases it had completed before this event, since its init.
    u64 id = 0;     ///< For complete_operation.
};

/// The blocks of a cluster run on one host thread. They all start before any of them runs, and none of their observers
/// starts another block before they have all ended.
struct BlockStartEvent {
    u64 index = 0;  ///< Flat, in the grid.
    /// From 0, among the blocks that are run. A cluster's blocks follow each other by rank, from a multiple of its
    /// size.
    u64 ordinal = 0;
};

struct LaunchEvent {
    u64 blocks = 0;                           ///< The most that will be run.
    u32 threads = 0;                          ///< In a block.
    std::span<const ptx::Site* const> sites;  ///< Those that access memory, by their number.
    /// The kernel's code in the order of its layout. An instruction may take several steps; all but its first are null.
    std::span<const ptx::Site* const> steps;
    const ptx::Module* module = nullptr;
    const ptx::Function* kernel = nullptr;
    const Launch* launch = nullptr;  ///< Its grid counts blocks.
    u32 cluster_blocks = 1;
    const Protocols* protocols = nullptr;
    bool is_sample = false;       ///< It touches little of its objects.
    bool has_true_values = true;  ///< False if an earlier step was sampled, and left its output undone.
};

struct ValueEvent;
struct Fault;

/// Where the faults of one block go.
class FaultSink {
public:
    virtual ~FaultSink() = default;
    virtual void report(Fault fault) = 0;
};

/// Sees one block after another, from one host thread. It never changes the device's memory.
class BlockObserver {
public:
    virtual ~BlockObserver() = default;

    virtual void block_started(const BlockStartEvent& /*event*/) {}
    virtual void access(const AccessEvent& /*event*/) {}
    /// Only if an observer `wants_instructions`. It comes after the events of those instructions, but for the last's.
    virtual void instructions_ran(const StretchEvent& /*event*/) {}
    /// A fence of any kind, also a proxy fence. The site says which.
    virtual void fence(const WarpEvent& /*event*/) {}
    /// At __syncwarp. Shuffles, votes and the like order no memory, and give no event.
    virtual void lanes_met(const WarpEvent& /*event*/) {}
    virtual void barrier_arrived(const ArrivalEvent& /*event*/) {}
    virtual void barrier(const BarrierEvent& /*event*/) {}
    /// barrier.cluster.arrive, and a barrier.cluster.wait that has returned.
    virtual void cluster_arrived(const WarpEvent& /*event*/) {}
    virtual void cluster_waited(const WarpEvent& /*event*/) {}
    virtual void mbarrier(const MbarrierEvent& /*event*/) {}

    virtual void async_issued(const AsyncEvent& /*event*/) {}
    virtual void async_access(const RangeEvent& /*event*/) {}
    virtual void group_committed(const GroupEvent& /*event*/) {}
    virtual void group_waited(const GroupEvent& /*event*/) {}

    /// After an instruction that reads or writes registers, and after its other events. See Observer::wants_values.
    virtual void computed(const ValueEvent& /*event*/) {}

    virtual void lanes_exited(const WarpEvent& /*event*/) {}
    /// All its threads have exited, or one has failed. This does not come for a block that the launch's end cuts short.
    virtual void block_ended() {}
};

/// A checker or a profiler. It sees one launch after another, and owns all its state.
class Observer {
public:
    virtual ~Observer() = default;

    /// If no observer does, reads of an object that the kernel cannot write give no event.
    virtual bool wants_every_read() const { return false; }
    /// Asked when a module is loaded. If no observer does, its kernels give no ValueEvent, and run many times faster.
    virtual bool wants_values() const { return false; }

    virtual bool wants_instructions() const { return false; }

    virtual void launch_started(const LaunchEvent& /*event*/) {}
    /// Until this, all the launch's events have come from one host thread. That thread calls it, between two events.
    virtual void threads_starting() {}
    /// Asked for each block that is resident at one time, from any host thread. The result lasts to the launch's end.
    virtual BlockObserver& observe_blocks(FaultSink& faults) = 0;
    /// malloc has given this object, perhaps in the place of a freed one. From any host thread.
    virtual void allocated(const MemoryObject& /*object*/) {}
    virtual void launch_ended() {}
};

}  // namespace runner::check
