#pragma once

#include <optional>
#include <variant>

#include "base/code.hpp"
#include "check/events.hpp"
#include "check/value_use.hpp"

// What a kernel did wrong, as plain data. check/wording turns it into findings.
namespace runner::check {

/// A thread at an instruction.
struct Actor {
    const ptx::Site* site = nullptr;
    u64 block = 0;   ///< Flat, in the grid.
    u32 thread = 0;  ///< Flat, in the block.
    /// The calls that it is inside, innermost first, if they are known. They give a line to a fault in a library.
    std::vector<const ptx::Instruction*> calls;
};

/// A byte in or near an object.
struct MemoryPlace {
    ptx::Space space = ptx::Space::global;
    const MemoryObject* object = nullptr;  ///< In local memory, null unless it is overrun.
    u64 start = 0;                         ///< The generic address of the object, or of the frame of local memory.
    s64 offset = 0;
    int element_bytes = 1;  ///< What to count an index in, if the object does not say.
};

// The kinds of fault. Each comment says what Fault::actor, Fault::other and Fault::place stand for.
namespace fault {

/// The access begins at `place`, and leaves its object.
struct OutOfBounds {
    static constexpr Code code = Code::out_of_bounds;
    bool writes = false;
    u64 object_bytes = 0;
    bool freed = false;
    s64 farthest_end = 0;  ///< The offset at which the access of the farthest lane ends.
};

/// The address is near no object. `place` has only the space.
struct WildAddress {
    static constexpr Code code = Code::out_of_bounds;
    bool writes = false;
    u64 address = 0;
    bool near_null = false;
};

struct Misaligned {
    static constexpr Code code = Code::misaligned;
    bool writes = false;
    int bytes = 0;
};

/// The actor's 32-bit arithmetic wrapped, and led the access of `other` to `place`.
struct IndexOverflow {
    static constexpr Code code = Code::index_overflow;
    s64 meant = 0, got = 0;
};

/// The actor accesses `place`, and nothing orders that with the access of `other`. At least one of them writes.
struct Race {
    static constexpr Code code = Code::race;

    enum class Cause {
        unordered,
        volatile_data,
        narrow_scope,          ///< Both are strong, but one's scope leaves out the other's thread.
        no_acquire,            ///< A release and a flag lie between them.
        lock_without_acquire,  ///< They hold one lock, which the first of them took with no acquire.
        in_flight,             ///< `other` is an asynchronous operation that no thread has waited for.
        wait_not_passed_on,    ///< One has, but the actor does not come after that wait.
        issued_too_early,      ///< `other` is an asynchronous operation, issued after the actor's access.
        no_proxy_fence,        ///< The same, and in order, but it goes through the async proxy.
        mbarrier_not_ready,    ///< The actor sets up the mbarrier that `other` uses.
    };

    Cause cause = Cause::unordered;
    bool actor_writes = true, other_writes = false;
    HarmlessRead harmless = HarmlessRead::no;
    bool completes_on_mbarrier = false;  ///< `other` does.
};

/// The actor's asynchronous operation is still in flight at `place` when its block exits.
struct NeverWaitedFor {
    static constexpr Code code = Code::race;
    bool writes = false;
    bool completes_on_mbarrier = false;

    /// The PTX ISA does not promise it, but an H100 keeps a block's shared memory until these have read it.
    bool is_bulk_store() const { return !writes && !completes_on_mbarrier; }
};

/// The actor reads `place` with ld.global.nc, and `other` writes it.
struct RestrictViolation {
    static constexpr Code code = Code::restrict_violation;
    enum class Order { unordered, written_first, read_first } order = Order::unordered;
    bool is_dropped = false;  ///< The value that is read.
};

/// The actor accesses `place`, in the shared memory of another block that need not be alive.
struct ExitedBlock {
    static constexpr Code code = Code::exited_block;
    bool is_early = false;  ///< That block need not have started.
};

/// The actor read `place` before anything wrote it. In this and the next three, `other` is a later use of the value.
struct UninitializedRead {
    static constexpr Code code = Code::uninitialized_read;
    ValueUse use = ValueUse::operand;
};

/// The actor reads a register that nothing has set.
struct UnsetRegister {
    static constexpr Code code = Code::uninitialized_read;
    ValueUse use = ValueUse::operand;
};

/// The actor divides an integer by zero, or takes the remainder.
struct DivisionByZero {
    static constexpr Code code = Code::division_by_zero;
    ValueUse use = ValueUse::operand;
};

/// The actor shuffles from a lane that takes no part.
struct ShuffleFromAbsentLane {
    static constexpr Code code = Code::inactive_lane;
    ValueUse use = ValueUse::operand;
    u32 lane = 0;
};

/// A matrix instruction is run by too few lanes.
struct PartialWarp {
    static constexpr Code code = Code::inactive_lane;
    int lanes = 0;
};

struct MaskOmitsOwnLane {
    static constexpr Code code = Code::inactive_lane;
    Mask mask = 0;
};

struct MaskNamesAbsentLane {
    static constexpr Code code = Code::inactive_lane;
    int lane = 0;
};

/// The actor and `other` wait at different calls of __syncthreads().
struct DifferentBarriers {
    static constexpr Code code = Code::divergent_barrier;
};

struct BarrierNeverFills {
    static constexpr Code code = Code::divergent_barrier;
    u32 arrived = 0, expected = 0;  ///< Threads.
};

/// The actor arrives at a barrier with a count, and nothing keeps it out of the round in which `other` waited there.
struct BarrierSharedByGroups {
    static constexpr Code code = Code::divergent_barrier;
    int number = 0, threads = 0;
};

/// The actor exits without reaching the barrier that is its site, where `other` waits.
struct ExitBeforeBarrier {
    static constexpr Code code = Code::divergent_barrier;
    bool races = true;  ///< With `other`. If not, it has run the code after the barrier.
};

/// The actor waits at the mbarrier at `place`, which `other` initialised, and no thread of its cluster can run.
struct MbarrierNeverCompletes {
    static constexpr Code code = Code::divergent_barrier;
    u64 phase = 0;  ///< How many it has completed. The counts are those of the next.
    u32 arrivals = 0, expected_arrivals = 0;
    u64 bytes = 0, expected_bytes = 0;
    std::optional<Actor> expecter, sender;  ///< The last to expect bytes, and to send some.
    std::vector<Actor> elsewhere;           ///< Threads that wait at barriers of other kinds.
};

struct ClusterBarrierNeverFills {
    static constexpr Code code = Code::divergent_barrier;
    u32 arrived = 0, expected = 0;  ///< Threads.
    std::vector<Actor> elsewhere;   ///< Threads that wait at barriers of other kinds.
};

/// The actor arrives at the mbarrier at `place`, which `other` initialised, in a phase that has no room for it.
struct TooManyArrivals {
    static constexpr Code code = Code::divergent_barrier;
    u32 arrivals = 0, expected = 0;
};

/// The actor uses `place` as an mbarrier, and it is none.
struct InvalidMbarrier {
    static constexpr Code code = Code::uninitialized_read;
    bool was_initialised = false;
    u64 owner = 0;  ///< The block in whose shared memory it is.
};

/// The actor initialises the mbarrier at `place`, which `other` has used already.
struct MbarrierUsedEarly {
    static constexpr Code code = Code::race;
};

/// An mbarrier, a tensor map, or a side of a bulk copy is at `place`.
struct MisalignedOperand {
    static constexpr Code code = Code::misaligned;
    u32 alignment = 0, excess = 0;
};

/// The actor breaks a rule of mbarriers, bulk copies or clusters.
struct Misuse {
    static constexpr Code code = Code::fault;
    /// The comments say what `value` and `limit` are.
    enum class Rule {
        mbarrier_count,  ///< Of arrivals or bytes, and the most.
        completes_phase,
        not_shared_memory,
        other_blocks_memory,
        absent_block,  ///< A rank, and the cluster's size.
        barrier_in_other_block,
        arrives_twice,
        bulk_size,  ///< The bytes, and what they must be a multiple of.
        map_in_wrong_space,
        no_tensor_map,        ///< At `place`.
        map_rank,             ///< The copy's axes, and the map's.
        box_start,            ///< The innermost coordinate, and what it must be a multiple of.
        store_before_tensor,  ///< A coordinate.
        reduction_type,
    };

    Rule rule = Rule::mbarrier_count;
    s64 value = 0, limit = 0;
};

/// The actor uses a register that the wgmma of `other` holds until it is waited for.
struct RegisterInFlight {
    static constexpr Code code = Code::race;
    bool writes = false;
    bool is_matrix_a = false;         ///< Otherwise an accumulator.
    bool is_spill = false;            ///< The use is a store to local memory, which the source does not show.
    std::optional<u32> later_groups;  ///< Committed after the product's. None if it is in no group yet.
    std::optional<Actor> wait;        ///< The latest one since the product.
};

/// The actor issues or waits for a wgmma that a warp of its warpgroup never issues. That warp may not exist.
struct IncompleteWarpgroup {
    static constexpr Code code = Code::inactive_lane;
    int absent_warp = 0;
};

/// The actor and `other` issue one wgmma together.
struct DescriptorsDiffer {
    static constexpr Code code = Code::inactive_lane;
};

/// The actor waits in setmaxnreg, and no thread can run. The counts are for each thread.
struct RegistersNeverFreed {
    static constexpr Code code = Code::divergent_barrier;
    int wanted = 0, available = 0;
};

/// The actor cannot go on, and its block ends.
struct Crash {
    static constexpr Code code = Code::fault;
    enum class Cause { trap, trap_in_grid_sync, bad_jump, bad_call, bad_free } cause = Cause::trap;
};

/// `place` is the buffer that the texture was made from, if there is a texture.
struct BadTextureLookup {
    static constexpr Code code = Code::fault;
    enum class Cause { no_texture, has_two_axes, read_both_ways } cause = Cause::no_texture;
};

struct StackOverflow {
    static constexpr Code code = Code::fault;
    u32 depth = 0;
};

struct FailedAssertion {
    static constexpr Code code = Code::assertion;
    std::string condition;
};

/// The CPU device cannot run the actor's instruction.
struct UnknownInstruction {
    static constexpr Code code = Code::unsupported_instruction;
    std::string reason;  ///< May be empty.
};

/// The actor was still running. It has no site if the time ran out between two blocks.
struct OutOfTime {
    static constexpr Code code = Code::timeout;
    double limit_seconds = 0;
    bool block_hung = false;  ///< One block used up the time by itself.
    u64 blocks_finished = 0;
    double estimated_seconds = 0;  ///< For the whole launch; 0 if unknown.
};

using Kind = std::variant<OutOfBounds, WildAddress, Misaligned, IndexOverflow, Race, NeverWaitedFor, RestrictViolation,
                          ExitedBlock, UninitializedRead, UnsetRegister, DivisionByZero, ShuffleFromAbsentLane,
                          PartialWarp, MaskOmitsOwnLane, MaskNamesAbsentLane, DifferentBarriers, BarrierNeverFills,
                          BarrierSharedByGroups, ExitBeforeBarrier, MbarrierNeverCompletes, ClusterBarrierNeverFills,
                          TooManyArrivals, InvalidMbarrier, MbarrierUsedEarly, MisalignedOperand, Misuse, Crash,
                          StackOverflow, FailedAssertion, RegisterInFlight, IncompleteWarpgroup, DescriptorsDiffer,
                          RegistersNeverFreed, BadTextureLookup, UnknownInstruction, OutOfTime>;

}  // namespace fault

/// It points to sites and objects, which must last until it has been worded.
struct Fault {
    fault::Kind kind;
    Actor actor;
    std::optional<Actor> other;
    MemoryPlace place;
    s64 count = 1;             ///< Lanes, or repeats.
    bool is_warning = false;   ///< It cannot change a result.
    bool provisional = false;  ///< Blocks that a sample has not run could explain it.
};

Code code_of(const Fault& fault);

}  // namespace runner::check
