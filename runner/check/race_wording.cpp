#include "check/race_wording.hpp"

#include <fmt/core.h>

namespace runner::check {
namespace {

using Cause = fault::Race::Cause;
using ptx::Operation;

const ptx::Semantics& meaning_at(const Actor& actor) { return actor.site->semantics; }

bool is_asynchronous(const Actor& actor) {
    return meaning_at(actor).is(
        {Operation::async_copy, Operation::bulk_copy, Operation::async_store, Operation::matrix_product});
}

/// "cp.async.bulk.tensor"
std::string operation_name(const Actor& actor) {
    const ptx::Instruction& instruction = *actor.site->instruction;
    std::string name = instruction.opcode;
    for (const std::string& modifier : instruction.modifiers)
        if (modifier == "reduce" || modifier == "async" || modifier == "bulk" || modifier == "tensor")
            name.append(".").append(modifier);
    return name;
}

/// "thread (0, 0, 0) of block (0, 0, 0)", or "a cp.async of" that.
std::string subject(const Actor& actor, const std::string& thread) {
    if (!is_asynchronous(actor)) return thread;
    return fmt::format("a `{}` of {}", operation_name(actor), thread);
}

const char* access_verb(const Actor& actor, bool writes) {
    if (writes && meaning_at(actor).update != ptx::AtomicUpdate::none) return "updates";
    return writes ? "writes" : "reads";
}

/// What waits for an operation.
std::string wait_for(const Actor& operation, bool writes, bool is_on_mbarrier) {
    if (is_on_mbarrier) return "a wait for the phase of its mbarrier in which it completes";
    if (meaning_at(operation).operation == Operation::matrix_product) return "a `wgmma.wait_group` for its group";
    if (meaning_at(operation).operation == Operation::async_copy) return "a `cp.async.wait_group` for its group";
    return writes ? "a `cp.async.bulk.wait_group` for its group" : "a `cp.async.bulk.wait_group.read` for its group";
}

const char* help_for_wait(const Actor& operation, bool is_on_mbarrier) {
    if (is_on_mbarrier)
        return "wait on its mbarrier first. Check the parity, which flips each time that mbarrier is used, and that "
               "the "
               "expected bytes cover every copy of the phase";
    if (meaning_at(operation).operation == Operation::matrix_product)
        return "commit the product and wait for it with wgmma.wait_group, before the tile is given back or written";
    if (meaning_at(operation).operation == Operation::async_copy)
        return "the thread that issues a copy must commit it and wait for it, with cp.async.wait_group or "
               "__pipeline_wait_prior; a barrier does not wait for a copy. A wait leaves out the latest N groups, so "
               "commit one in every turn of a loop, even an empty one";
    return "the thread that issues the copy must commit it, and wait for it with cp.async.bulk.wait_group";
}

bool on_one_line(const ptx::Instruction& a, const ptx::Instruction& b) {
    return a.positions.empty() || b.positions.empty() || a.positions.back().line == b.positions.back().line;
}

const char* help_for_unordered(const fault::Race& race, const Actor& actor, const Actor& other) {
    if (actor.block != other.block)
        return "blocks run in no fixed order: give each its own elements, use atomics, or split the work into two "
               "launches; a flag between blocks needs __threadfence() before it is set, and after it is read";
    if (race.other_writes && on_one_line(*actor.site->instruction, *other.site->instruction))
        return "give each thread its own element, or use an atomic such as atomicAdd";
    if (actor.thread / warp_size == other.thread / warp_size)
        return "the threads of a warp do not run in lockstep, and a shuffle or a vote orders no memory: put "
               "__syncwarp() or __syncthreads() between the two, or use an atomic if both update it";
    return "put __syncthreads() between the two, or use an atomic if both update it";
}

/// What follows "A writes x and B reads it", and the cure.
std::pair<std::string, std::string> explain(const fault::Race& race, const Actor& actor, const Actor& other) {
    const char* fence = actor.block == other.block ? "__threadfence_block()" : "__threadfence()";
    switch (race.cause) {
        case Cause::volatile_data:
            return {", with nothing to order the two: `volatile` does not", help_for_unordered(race, actor, other)};
        case Cause::narrow_scope:
            return {", and the scope of one of these atomics leaves out the other's block",
                    "use the scope of the device in both, such as atomicAdd for atomicAdd_block, or "
                    "cuda::thread_scope_device"};
        case Cause::no_acquire:
            return {
                ", and the flag between the two is read with no acquire that reaches both",
                fmt::format("put {} after the read of the flag, or read it with cuda::memory_order_acquire", fence)};
        case Cause::lock_without_acquire:
            return {" under one lock, which one of the two takes with no acquire that reaches the other",
                    fmt::format("put {} after each atomic that takes the lock", fence)};
        case Cause::issued_too_early:
            return {", and nothing makes that operation wait for the access",
                    race.actor_writes
                        ? "put a barrier between the two"
                        : "a tile must arrive before it is read, and be read before it is filled again: wait on the "
                          "mbarrier for each, with the parity of this round"};
        case Cause::no_proxy_fence:
            return {" through the async proxy, with no `fence.proxy.async` between the two",
                    "each thread that writes must run fence.proxy.async after its writes, and before the barrier"};
        default: return {", with nothing to order the two", help_for_unordered(race, actor, other)};
    }
}

/// Why a race is only a warning, and what would still be better.
std::pair<const char*, const char*> excuse(HarmlessRead harmless) {
    switch (harmless) {
        case HarmlessRead::dropped: return {"; the value is dropped", "read it only in the threads that use it"};
        case HarmlessRead::guard:
            return {"; the value only guards an atomic, which compares again",
                    "read it with cuda::atomic_ref and cuda::memory_order_relaxed"};
        case HarmlessRead::seed:
            return {"; the value is only the first guess of an atomicCAS",
                    "read it with cuda::atomic_ref and cuda::memory_order_relaxed"};
        default: return {"; both go past the caches, so no GPU so far gives a stale value", nullptr};
    }
}

}  // namespace

RaceWords words_for(const fault::Race& race, const RaceParties& parties) {
    const Actor &actor = parties.fault.actor, &other = parties.fault.other.value();
    if (race.cause == Cause::mbarrier_not_ready)
        return {fmt::format("{} sets up the mbarrier {} and {} uses it, with nothing to order the two", parties.actor,
                            parties.place, parties.other),
                parties.other + " uses it here",
                "put __syncthreads() after mbarrier.init, or cluster.sync() if other blocks use it"};

    const std::string first =
        fmt::format("{} {} {}", subject(actor, parties.actor), access_verb(actor, race.actor_writes), parties.place);
    const std::string second = subject(other, parties.other) + " " + access_verb(other, race.other_writes);
    RaceWords words{.note = second + " it here"};
    const std::string wait = wait_for(other, race.other_writes, race.completes_on_mbarrier);
    if (race.cause == Cause::in_flight) {
        words.message =
            fmt::format("{} while {} it: that is in flight until {}, which is missing", first, second, wait);
        words.help = help_for_wait(other, race.completes_on_mbarrier);
    } else if (race.cause == Cause::wait_not_passed_on) {
        words.message = fmt::format(
            "{} while {} it: another thread has run {}, but nothing orders that wait before this", first, second, wait);
        words.help =
            "wait for it in this thread too, or put a barrier or an mbarrier between the other's wait and this";
    } else {
        const auto [reason, help] = explain(race, actor, other);
        words.message = fmt::format("{} and {} it{}", first, second, reason);
        words.help = help;
    }

    if (!parties.fault.is_warning) return words;
    const auto [reason, help] = excuse(race.harmless);
    words.message += reason;
    if (help != nullptr) words.help = help;
    return words;
}

RaceWords words_for(const fault::NeverWaitedFor& copy, const RaceParties& parties) {
    const Actor& actor = parties.fault.actor;
    const char* help =
        copy.is_bulk_store()
            ? "an H100 holds the block until the copy has read it, but only the wait is sure to"
            : "wait for it before the kernel ends, or do not issue it: the next block gets this shared memory";
    return {.message = fmt::format("{} {} {}, and is still in flight when the block exits: {} is missing",
                                   subject(actor, parties.actor), access_verb(actor, copy.writes), parties.place,
                                   wait_for(actor, copy.writes, copy.completes_on_mbarrier)),
            .help = help};
}

bool is_aliased_in_place(const fault::RestrictViolation& violation, const Fault& fault) {
    return violation.order == fault::RestrictViolation::Order::read_first && fault.place.object->is_aliased;
}

RaceWords words_for(const fault::RestrictViolation& violation, const RaceParties& parties) {
    using Order = fault::RestrictViolation::Order;
    const std::string writer = subject(parties.fault.other.value(), parties.other);
    RaceWords words{
        .message = fmt::format("{} reads {} as read-only data, with `ld.global.nc`, ", parties.actor, parties.place),
        .note = writer + " writes it here",
        .help = "__ldg and `const __restrict__` are for what the launch never writes: read it plainly"};
    if (violation.order == Order::written_first)
        words.message += fmt::format("after {} has written it; no barrier or fence makes such a read see that", writer);
    if (violation.order == Order::unordered) words.message += fmt::format("while {} writes it", writer);
    if (violation.order == Order::read_first)
        words.message += fmt::format("and {} then writes it; the compiler is free to swap the two", writer);
    if (violation.is_dropped) words.message += "; the value is dropped";
    if (parties.fault.place.object->is_aliased)
        words.help =
            "one buffer is passed for several parameters: take __restrict__ off them, or pass separate buffers";
    return words;
}

RaceWords words_for(const fault::ExitedBlock& visit, const RaceParties& parties) {
    const std::string access = fmt::format("{} accesses {} of another block of its cluster",
                                           subject(parties.fault.actor, parties.actor), parties.place);
    if (visit.is_early)
        return {.message = access + ", which need not have started",
                .help = "put cluster.sync() before the first access to another block's shared memory"};
    return {.message = access + ", which may have exited by then",
            .help =
                "put cluster.sync() after the last access to another block's shared memory, so that every block "
                "stays until then"};
}

}  // namespace runner::check
