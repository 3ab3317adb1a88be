#include "check/wording.hpp"

#include <fmt/core.h>

#include "base/forecast.hpp"
#include "base/text.hpp"
#include "check/finding_draft.hpp"
#include "check/misuse_words.hpp"
#include "check/race_wording.hpp"
#include "ptx/facts.hpp"
#include "result/repeats.hpp"

namespace runner::check {
namespace {

using ptx::Space;

constexpr const char* same_barrier_help =
    "every thread of the block must reach the same __syncthreads(): move it out of the condition, and give loops "
    "around it the same count in all threads";

const char* verb_for(bool writes) { return writes ? "writes" : "reads"; }

/// Words one fault. There is a `describe` for each kind.
class FaultWriter : FindingDraft {
public:
    using FindingDraft::FindingDraft;

    Finding write() {
        std::visit([this](const auto& kind) { describe(kind); }, fault_.kind);
        return finish();
    }

private:
    void describe(const fault::OutOfBounds& overrun) {
        const MemoryObject* object = fault_.place.object;
        const auto bytes = static_cast<s64>(overrun.object_bytes);
        const bool before_start = fault_.place.offset < 0;
        // A vector that starts inside is named by its first element outside.
        const s64 offset = before_start ? fault_.place.offset : std::max(fault_.place.offset, bytes);
        finding_.message = fmt::format("{} {} {}, ", who(), verb_for(overrun.writes), name_place(offset));
        if (overrun.freed) {
            finding_.message += "which has been freed";
            return;
        }
        if (object != nullptr && object->is_dynamic_shared && !before_start) {
            finding_.message += "but the launch gives it " + counted(bytes, "byte") + " of dynamic shared memory";
            finding_.help = "set `sharedMemBytes` to the size of the extern __shared__ array, in bytes";
            finding_.shared_bytes_needed = log_.dynamic_shared_needed();
            return;
        }
        if (object != nullptr && object->space == Space::local) {
            // Its size is known only with the padding after it.
            finding_.message += before_start ? "before its start" : "past its end";
            finding_.help = "check the index against the array's bounds";
            return;
        }
        finding_.message += before_start ? "before the start of its " : "past the end of its ";
        finding_.message += finding_.index ? counted(bytes / element_bytes(), "element") : counted(bytes, "byte");
        finding_.help = "check the index against the array's bounds";
        const bool is_parameter = object != nullptr && object->space == Space::param;
        if (fault_.place.space == Space::global && !before_start && !is_parameter)
            finding_.help =
                "test the index against the size before using it, such as with `if (i < n)`, or enlarge the buffer";
    }

    void describe(const fault::WildAddress& wild) {
        finding_.space = name_of(fault_.place.space);
        finding_.message = fmt::format("{} {} ", who(), verb_for(wild.writes));
        if (wild.near_null)
            finding_.message += fmt::format("through a null pointer, at address {:#x}", wild.address);
        else
            finding_.message += fmt::format("address {:#x}, which is in no {} memory that the kernel has", wild.address,
                                            finding_.space);
        finding_.help = "check where the pointer and its index come from";
    }

    void describe(const fault::Misaligned& access) {
        finding_.message = fmt::format("{} {} {} bytes at {}, but that address is {} past a multiple of {}", who(),
                                       verb_for(access.writes), access.bytes, name_place(),
                                       counted(fault_.place.offset % access.bytes, "byte"), access.bytes);
        finding_.help =
            "an access must be aligned to its own size: keep offsets and row lengths a multiple of it, or use a "
            "narrower type";
    }

    void describe(const fault::IndexOverflow& wrap) {
        finding_.message = fmt::format("in {}, 32-bit arithmetic gives {} in place of {}, and that leads to {}", who(),
                                       wrap.got, wrap.meant, name_place());
        note_other("the access is here");
        if (wrap.meant < 0 && wrap.got > 0)
            finding_.help = "an unsigned value cannot be negative: test it before subtracting, or use a signed type";
        else
            finding_.help = "compute the index in 64 bits, such as `size_t(blockIdx.x) * blockDim.x + threadIdx.x`";
    }

    void describe(const fault::Race& race) { apply(words_for(race, parties())); }
    void describe(const fault::NeverWaitedFor& copy) { apply(words_for(copy, parties())); }
    void describe(const fault::ExitedBlock& visit) { apply(words_for(visit, parties())); }

    void describe(const fault::RestrictViolation& violation) {
        apply(words_for(violation, parties()));
        if (!is_aliased_in_place(violation, fault_)) return;
        // The fault is in the declaration, which is where a kernel's first instruction comes from.
        finding_.notes.insert(finding_.notes.begin(), {who() + " reads it here", finding_.location});
        const auto has_read = [&](const ptx::Function& function) {
            const ptx::Instruction* read = fault_.actor.site->instruction;
            return !function.body.empty() && &function.body.front() <= read && read <= &function.body.back();
        };
        const auto function = std::ranges::find_if(module_.functions, has_read);
        if (function == module_.functions.end()) return;
        for (const ptx::Instruction& instruction : function->body) {
            const Location start = ptx::user_location(module_, instruction);
            if (start.line == 0) continue;
            finding_.location = start;
            break;
        }
    }

    RaceParties parties() { return {fault_, who(), fault_.other ? name(other()) : "", name_place()}; }

    void apply(RaceWords words) {
        finding_.message = std::move(words.message);
        finding_.help = std::move(words.help);
        if (fault_.other) note_other(std::move(words.note));
    }

    void describe(const fault::UninitializedRead& read) {
        finding_.message = fmt::format("{} reads {} before anything has written it", who(), name_place());
        note_use(read.use);
        if (fault_.place.object != nullptr && fault_.place.object->element_bytes > 0)
            finding_.help =
                fmt::format("give `{}` an `init`, or write each element before reading it", finding_.argument);
        else if (fault_.place.space == Space::shared)
            finding_.help =
                "shared memory starts undefined: write every element that is read, then call __syncthreads()";
        else
            finding_.help = "give it a value first";
    }

    void describe(const fault::UnsetRegister& read) {
        using enum ptx::Operation;
        const bool adds = fault_.actor.site->semantics.is({add, fused_multiply_add, matrix_product});
        finding_.message = who() + (adds ? " adds to" : " reads") + " a variable that has no value yet";
        note_use(read.use);
        finding_.help = "give it one on every path, such as with `float sum = 0;`";
    }

    void describe(const fault::DivisionByZero& division) {
        finding_.message = who() + " divides an integer by zero, and the result is used";
        note_use(division.use);
        finding_.help = "a GPU does not trap, and gives a meaningless value: test the divisor first";
    }

    void describe(const fault::ShuffleFromAbsentLane& shuffle) {
        const s64 threads = launch_.block.volume();
        const bool exists = fault_.actor.thread / warp_size * warp_size + shuffle.lane < threads;
        finding_.message = fmt::format("{} shuffles from lane {}, which {}, and the result is used", who(),
                                       shuffle.lane, exists ? "takes no part in the shuffle" : "does not exist");
        note_use(shuffle.use);
        if (exists)
            finding_.help = "let every lane of the warp reach the shuffle, with a neutral value where it has none";
        else
            finding_.help = fmt::format("the block has {} threads: make that a multiple of 32", threads);
    }

    void describe(const fault::PartialWarp& warp) {
        finding_.message =
            fmt::format("{} runs `{}` with {} lanes, and it needs all 32", who(), spelling(), warp.lanes);
        finding_.help = "make the block a multiple of 32 threads, and let whole warps reach it";
    }

    void describe(const fault::MaskOmitsOwnLane& given) {
        finding_.message = fmt::format("{} runs `{}` with the mask {:#010x}, which leaves its own lane out", who(),
                                       spelling(), given.mask);
        finding_.help =
            "the mask must name every lane that takes part: take it from __ballot_sync before the lanes part";
    }

    void describe(const fault::MaskNamesAbsentLane& absent) {
        finding_.message = fmt::format("{} runs `{}` with a mask that names lane {}, which never reaches it", who(),
                                       spelling(), absent.lane);
        finding_.help =
            "every lane in the mask must reach it: move it out of the condition, or take the mask from __ballot_sync";
    }

    void describe(const fault::DifferentBarriers& /*kind*/) {
        const std::string elsewhere = "thread " + coordinates(launch_.block, other().thread);
        finding_.message = fmt::format("{} waits at this barrier while {} waits at another", who(), elsewhere);
        note_other(elsewhere + " waits here");
        finding_.help = same_barrier_help;
    }

    void describe(const fault::BarrierNeverFills& barrier) {
        finding_.message = fmt::format(
            "{} waits at this barrier for ever: {} of {} threads arrive, and the others have exited or wait elsewhere",
            who(), barrier.arrived, barrier.expected);
        finding_.help = same_barrier_help;
    }

    void describe(const fault::BarrierSharedByGroups& barrier) {
        const std::string member = "thread " + coordinates(launch_.block, other().thread);
        finding_.message = fmt::format(
            "barrier {} lets any {} threads go on, and nothing keeps {} from filling it together with {}, which is "
            "of another group",
            barrier.number, barrier.threads, who(), member);
        note_other(member + " waits here");
        finding_.help = "give each group of warps a barrier number of its own, or count all the threads that use it";
    }

    void describe(const fault::ExitBeforeBarrier& exit) {
        const std::string waiting = coordinates(launch_.block, other().thread);
        if (!exit.races) {
            finding_.message = fmt::format(
                "{} skips this barrier and runs the code after it, while thread {} waits at it", who(), waiting);
            finding_.help = same_barrier_help;
            return;
        }
        finding_.message = fmt::format(
            "{} exits without reaching this barrier, and races with thread {}, which waits at it", who(), waiting);
        finding_.help =
            "every thread of the block must reach the barrier: move it out of the condition, and do not return before "
            "it";
    }

    void describe(const fault::MbarrierNeverCompletes& barrier) {
        finding_.message =
            fmt::format("{} waits for ever at the mbarrier {}: its phase {} expects {} and has {}", who(), name_place(),
                        barrier.phase, counted(barrier.expected_arrivals, "arrival"), barrier.arrivals);
        if (barrier.expected_bytes != 0 || barrier.bytes != 0)
            finding_.message += fmt::format(", and expects {} bytes and has {}", barrier.expected_bytes, barrier.bytes);
        if (barrier.expecter) note(*barrier.expecter, "the bytes are expected here");
        if (barrier.sender) note(*barrier.sender, "the last bytes are sent here");
        note_other("it is initialised here");
        note_waiting(barrier.elsewhere);
        if (barrier.arrivals == barrier.expected_arrivals)
            finding_.help =
                "a phase must expect exactly the bytes that its copies bring; a tensor copy brings its whole box, also "
                "at an edge";
        else
            finding_.help = fmt::format(
                "each phase needs as many arrivals as the barrier was initialised with, and a wait for parity {} lasts "
                "until phase {} has had them",
                barrier.phase % 2, barrier.phase);
    }

    void describe(const fault::ClusterBarrierNeverFills& barrier) {
        finding_.message =
            fmt::format("{} waits at this cluster barrier for ever: {} of the cluster's {} threads arrive", who(),
                        barrier.arrived, barrier.expected);
        note_waiting(barrier.elsewhere);
        finding_.help = "every thread of the cluster that has not exited must arrive, and a thread before it waits";
    }

    void describe(const fault::TooManyArrivals& barrier) {
        finding_.message = fmt::format(
            "{} makes arrival {} at the mbarrier {}, whose phase expects {}, before any wait has seen that phase end",
            who(), barrier.arrivals, name_place(), barrier.expected);
        note_other("it is initialised here");
        finding_.help =
            "initialise it with the number of arrivals in each phase, and wait for a phase before arriving in the next";
    }

    void describe(const fault::InvalidMbarrier& barrier) {
        const bool is_own = barrier.owner == fault_.actor.block;
        finding_.message = fmt::format("{} uses {}", who(), name_place());
        if (!is_own) finding_.message += " of block " + coordinates(launch_.grid, barrier.owner);
        if (barrier.was_initialised) {
            finding_.message += " as an mbarrier after it has been overwritten or invalidated";
            finding_.help = "keep its 8 bytes apart from all other data for as long as it is used";
            return;
        }
        finding_.message += " as an mbarrier before anything has initialised it";
        finding_.help = fmt::format("let one thread initialise it, and synchronise the {} before it is used",
                                    is_own ? "block" : "cluster");
    }

    void describe(const fault::MbarrierUsedEarly& /*kind*/) {
        finding_.message = fmt::format("{} initialises the mbarrier {} and {} uses it, with nothing to order the two",
                                       who(), name_place(), name(other()));
        note_other(name(other()) + " uses it here");
        finding_.help = fmt::format("synchronise the {} after initialising it",
                                    other().block == fault_.actor.block ? "block" : "cluster");
    }

    void describe(const fault::MisalignedOperand& operand) {
        finding_.message = fmt::format("{} gives `{}` the address of {}, which is {} past a multiple of {}", who(),
                                       spelling(), name_place(), counted(operand.excess, "byte"), operand.alignment);
        finding_.help = fmt::format("declare it with `alignas({0})`, and keep offsets into it a multiple of {0} bytes",
                                    operand.alignment);
    }

    void describe(const fault::Misuse& misuse) {
        const bool has_place = fault_.place.object != nullptr;
        const MisuseWords words = words_for(misuse, has_place ? name_place() : "");
        finding_.message = who() + " " + words.deed;
        finding_.help = words.help;
    }

    void describe(const fault::RegisterInFlight& use) {
        finding_.message = fmt::format("{} {} {} of a wgmma that is still in flight", who(), verb_for(use.writes),
                                       use.is_matrix_a ? "a register of A" : "an accumulator");
        note_other("the wgmma is issued here");
        if (use.is_spill) {
            finding_.is_warning = true;
            finding_.message += ", to keep it in local memory; ptxas waits for the wgmma first";
            finding_.help =
                "to let products overlap, keep the accumulators in registers: index them only in unrolled loops, and "
                "inline the functions that take them";
            return;
        }
        if (!use.later_groups) {
            finding_.help = "no group has the wgmma yet: put `wgmma.commit_group` and `wgmma.wait_group 0` before this";
            return;
        }
        if (use.wait) note(*use.wait, "this wait leaves its group pending");
        finding_.help = fmt::format(
            "put `wgmma.wait_group {}` before this; name the registers as \"+\" operands of that asm, so that the "
            "compiler neither uses nor reuses them above it",
            *use.later_groups);
    }

    void describe(const fault::IncompleteWarpgroup& group) {
        const s64 threads = launch_.block.volume();
        if (s64{group.absent_warp} * warp_size >= threads) {
            finding_.message = fmt::format("{} issues a wgmma, which needs four warps, and there is no warp {}", who(),
                                           group.absent_warp);
            finding_.help = fmt::format(
                "a warpgroup is 128 threads, from a multiple of 128 on, and the block has {}: add threads, or keep "
                "the last warps out of the wgmma",
                threads);
            return;
        }
        finding_.message =
            fmt::format("{} waits for a wgmma that warp {} of its warpgroup never issues", who(), group.absent_warp);
        finding_.help = "all 128 threads of a warpgroup must issue each wgmma: branch on threadIdx.x / 128";
    }

    void describe(const fault::DescriptorsDiffer& /*kind*/) {
        const std::string elsewhere = "thread " + coordinates(launch_.block, other().thread);
        finding_.message = fmt::format("{} gives a wgmma other descriptors than {} does", who(), elsewhere);
        note_other(elsewhere + " issues it here");
        finding_.help =
            "all 128 threads of a warpgroup must give the same descriptors; each warp finds its 16 rows of A by itself";
    }

    void describe(const fault::RegistersNeverFreed& registers) {
        finding_.message = fmt::format("{} waits for ever for {} registers; the block's other warps leave it {}", who(),
                                       registers.wanted, registers.available);
        finding_.help = "setmaxnreg.inc can take only the registers that other warpgroups give up with setmaxnreg.dec";
    }

    void describe(const fault::Crash& crash) {
        using enum fault::Crash::Cause;
        finding_.message = who();
        switch (crash.cause) {
            case trap:
            case trap_in_grid_sync: finding_.message += " traps"; break;
            case bad_jump: finding_.message += " jumps outside a table of cases"; break;
            case bad_call: finding_.message += " calls through a pointer that points to no function"; break;
            case bad_free:
                finding_.message += " frees a pointer that malloc did not give, or that has been freed";
                break;
        }
        if (crash.cause == trap_in_grid_sync)
            finding_.help = "a kernel that synchronises the grid needs `cooperative: true`";
    }

    void describe(const fault::BadTextureLookup& lookup) {
        using enum fault::BadTextureLookup::Cause;
        if (lookup.cause == no_texture) {
            finding_.message = who() + " reads a texture through a value that is no texture object";
            finding_.help = "give the argument a `shape`, a `type` and `texture: true`";
            return;
        }
        if (fault_.place.object != nullptr) finding_.argument = fault_.place.object->name;
        finding_.message = fmt::format("{} reads the texture `{}`, ", who(), finding_.argument);
        if (lookup.cause == has_two_axes) {
            finding_.message += "which has two axes, with tex1Dfetch; a GPU gives zeros";
            finding_.help = "read it with tex2D, or give it one axis";
        } else {
            finding_.message += "and no texture can serve both tex1Dfetch and a lookup by coordinates";
            finding_.help = "pass two textures, one for each kind of lookup";
        }
    }

    void describe(const fault::StackOverflow& stack) {
        finding_.message = fmt::format("{} overflows its stack, {} calls deep", who(), stack.depth);
        finding_.help =
            "no GPU gives a thread more than 512 KiB: look for a recursion that never ends, or make it a loop";
    }

    void describe(const fault::FailedAssertion& assertion) {
        finding_.message = fmt::format("{} fails the assertion `{}`", who(), assertion.condition);
    }

    void describe(const fault::UnknownInstruction& unknown) {
        finding_.block = finding_.thread = std::nullopt;  // No thread is to blame.
        finding_.message = fmt::format("the CPU device cannot run `{}`", spelling());
        if (!unknown.reason.empty()) finding_.message += ": " + unknown.reason;
        finding_.help = "run it on a GPU; `runner check` validates the launch without one";
    }

    void describe(const fault::OutOfTime& time) {
        finding_.message = fmt::format("{} was still running after {:g} s on the CPU, with {} of {} done",
                                       time.block_hung ? "a block" : "the kernel", time.limit_seconds,
                                       time.blocks_finished, counted(launch_.grid.volume(), "block"));
        finding_.help =
            "look for a loop that never ends, or a wait for something that never comes; if it is only slow, raise "
            "--timeout or make the job smaller";
        if (!time.block_hung && time.estimated_seconds > 2 * time.limit_seconds) {
            finding_.message += ", so all would take " + rough_duration(time.estimated_seconds);
            finding_.help =
                fmt::format("make the job smaller, run it on a GPU, or allow it the time with --timeout {:.0f}",
                            std::max(2 * time.estimated_seconds, 1.0));
        }
        if (fault_.actor.site != nullptr) finding_.message += "; " + who() + " was here";
    }
};

}  // namespace

std::vector<Finding> findings_of(const FaultLog& log, const ptx::Module& module, const Launch& launch,
                                 const UnoptimisedPtx& unoptimised_ptx) {
    LocalNames local_names(module, unoptimised_ptx);
    std::vector<Finding> findings;
    for (const Fault* fault : log.faults())
        add_or_count(findings, FaultWriter(*fault, log, module, launch, local_names).write());
    return findings;
}

}  // namespace runner::check
