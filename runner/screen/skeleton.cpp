#include "screen/skeleton.hpp"

#include <algorithm>
#include <unordered_map>

#include "ptx/effects.hpp"

namespace runner::screen {
namespace {

using ptx::Operation;
using Home = KernelObject::Home;

/// The registers that the checks of a statement read.
std::vector<std::size_t> checked_registers(const Statement& statement) {
    std::vector<std::size_t> registers;
    const std::vector<ptx::Operand>& operands = statement.instruction.operands;
    for (const Access& access : statement.accesses) {
        add_registers(operands[access.operand], registers);
        if (access.amount) add_registers(*access.amount, registers);
    }
    for (const ptx::Operand& operand : statement.hashed) add_registers(operand, registers);
    if (statement.lane_mask) add_registers(*statement.lane_mask, registers);
    if (statement.divisor) add_registers(*statement.divisor, registers);
    if (statement.unset_mark) add_registers(*statement.unset_mark, registers);
    return registers;
}

bool is_only_arithmetic(const Statement& statement) {
    const bool loads_parameter = statement.meaning.operation == Operation::load;
    return !statement.is_checked() && (loads_parameter || ptx::only_computes(statement.instruction, statement.meaning));
}

/// An mbarrier counts the bytes of these, so they are part of the synchronisation.
bool completes_on_mbarrier(const Statement& statement) {
    return statement.meaning.is({Operation::bulk_copy, Operation::async_store}) && !statement.accesses.empty() &&
           statement.meaning.space != ptx::Space::global;
}

class Slicer {
public:
    explicit Slicer(const TracedKernel& kernel)
        : kernel_(kernel),
          statements_(kernel.statements),
          labels_(kernel.flat.label_places()),
          is_needed_(kernel.writers.size()),
          deciding_branches_(statements_.size()),
          object_writers_(kernel.objects.size()) {
        skeleton_.keeps.resize(statements_.size());
        skeleton_.keeps_writes.resize(kernel.objects.size());
        for (std::size_t index = 0; index < statements_.size(); ++index)
            for (const Access& access : statements_[index].accesses)
                for (const std::size_t object : access.objects)
                    if (access.writes) object_writers_[object].push_back(index);
    }

    Skeleton slice() && {
        std::vector<std::size_t> roots;
        for (std::size_t index = 0; index < statements_.size(); ++index)
            if (steers_by_itself(index)) roots.push_back(index);

        for (const Statement& statement : statements_)
            for (const Access& access : statement.accesses)
                if (reaches(access, Home::shared)) need(statement.instruction.operands[access.operand]);
        follow();
        for (std::size_t index = 0; index < statements_.size(); ++index)
            skeleton_.traits.watches_every_block |= skeleton_.keeps[index] && loads_data(statements_[index]);

        for (const std::size_t root : roots) keep(root);
        for (const Statement& statement : statements_) {
            for (const std::size_t each : checked_registers(statement)) need(each);
            if (statement.is_checked() && statement.instruction.guard) need(*statement.instruction.guard);
        }
        follow();
        describe();
        return std::move(skeleton_);
    }

private:
    bool reaches(const Access& access, Home home) const {
        return std::ranges::any_of(access.objects,
                                   [&](std::size_t object) { return kernel_.objects[object].home == home; });
    }

    bool loads_data(const Statement& statement) const {
        return std::ranges::any_of(statement.accesses, [&](const Access& access) {
            return reaches(access, Home::table) || reaches(access, Home::shared);
        });
    }

    std::size_t target_of(const Statement& branch) const { return labels_.at(branch.instruction.operands.at(0).name); }

    /// Where the two ways of a branch meet again, if only arithmetic lies on them.
    std::optional<std::size_t> join_of(std::size_t branch) const {
        std::size_t end = branch + 1;
        for (std::size_t next = branch; next < end; ++next) {
            const Statement& statement = statements_[next];
            if (statement.meaning.operation != Operation::branch) {
                if (!is_only_arithmetic(statement)) return std::nullopt;
                continue;
            }
            if (target_of(statement) <= next) return std::nullopt;
            end = std::max(end, target_of(statement));
        }
        return end;
    }

    /// A branch around arithmetic, as in tanhf, matters only if that arithmetic does.
    bool steers_by_itself(std::size_t index) {
        const Statement& statement = statements_[index];
        const auto is_unchecked = [](const Access& access) { return access.route == Access::Route::unchecked; };
        if (std::ranges::any_of(statement.accesses, is_unchecked)) return true;
        if (statement.meaning.operation != Operation::branch)
            return statement.meaning.is({Operation::indexed_branch, Operation::leave});
        const std::optional<std::size_t> join = statement.instruction.guard ? join_of(index) : std::nullopt;
        for (std::size_t decided = index + 1; join && decided < *join; ++decided)
            deciding_branches_[decided].push_back(index);
        return !join;
    }

    void keep(std::size_t index) {
        if (skeleton_.keeps[index]) return;
        skeleton_.keeps[index] = true;
        unfollowed_.push_back(index);
    }

    void need(std::size_t number) {
        if (is_needed_[number]) return;
        is_needed_[number] = true;
        for (const std::size_t writer : kernel_.writers[number]) keep(writer);
    }

    void need(const ptx::Operand& operand) {
        if (const std::optional<std::size_t> number = register_number(operand)) need(*number);
    }

    void need_contents(std::size_t object) {
        if (skeleton_.keeps_writes[object] || object_writers_[object].empty()) return;
        skeleton_.keeps_writes[object] = true;
        for (const std::size_t writer : object_writers_[object]) keep(writer);
        if (kernel_.objects[object].space != ptx::Space::local) keep_synchronisation();
    }

    void keep_synchronisation() {
        if (std::exchange(keeps_synchronisation_, true)) return;
        for (std::size_t index = 0; index < statements_.size(); ++index)
            if (statements_[index].synchronises() || completes_on_mbarrier(statements_[index])) keep(index);
    }

    void follow() {
        while (!unfollowed_.empty()) {
            const std::size_t index = unfollowed_.back();
            unfollowed_.pop_back();
            const Statement& statement = statements_[index];
            // A wait that is left out succeeds at once, and that is its whole result.
            if (statement.meaning.operation == Operation::mbarrier && !keeps_synchronisation_) {
                skeleton_.keeps[index] = false;
                continue;
            }
            if (statement.synchronises()) keep_synchronisation();
            for (const std::size_t source : statement.sources) need(source);
            if (statement.meaning.operation != Operation::branch)
                for (const std::size_t branch : deciding_branches_[index]) keep(branch);
            for (const Access& access : statement.accesses)
                for (const std::size_t object : access.objects) need_contents(object);
        }
    }

    bool is_in_loop(std::size_t index) const {
        return std::any_of(statements_.begin() + static_cast<std::ptrdiff_t>(index), statements_.end(),
                           [&](const Statement& later) {
                               return later.meaning.operation == Operation::branch && target_of(later) <= index;
                           });
    }

    bool is_beyond_the_shadow(const Statement& statement) const {
        using enum Operation;
        const auto is_hashed = [](const Access& access) { return access.route == Access::Route::hashed; };
        // A cell does not know that a tile's warps have met there.
        const auto is_in_reserved = [&](const Access& access) {
            return access.route == Access::Route::unchecked && reaches(access, Home::reserved);
        };
        if (std::ranges::any_of(statement.accesses, is_in_reserved)) return true;
        return statement.meaning.is({async_copy, cluster_barrier, mbarrier, cluster_address, texture}) ||
               ptx::moves_registers(statement.instruction) || std::ranges::any_of(statement.accesses, is_hashed);
    }

    void describe() {
        ScreenTraits& traits = skeleton_.traits;
        for (std::size_t object = 0; object < kernel_.objects.size(); ++object)
            traits.watches_every_block |= skeleton_.keeps_writes[object] && kernel_.objects[object].home == Home::table;
        for (std::size_t index = 0; index < statements_.size(); ++index) {
            const Statement& statement = statements_[index];
            const bool is_named_barrier =
                statement.meaning.operation == Operation::block_barrier && !statement.meets_whole_block();
            if (is_named_barrier) traits.counts_barriers = false;
            if (is_named_barrier || is_beyond_the_shadow(statement)) traits.needs_replay = true;
            if (!skeleton_.keeps[index]) continue;

            const auto is_in_shared = [&](const Access& access) { return reaches(access, Home::shared); };
            traits.uses_shared_memory |= std::ranges::any_of(statement.accesses, is_in_shared) ||
                                         statement.meaning.operation == Operation::mbarrier;
            const bool polls = may_poll(statement) && is_in_loop(index);
            const bool reads_global_flag =
                may_poll(statement) && !statement.accesses.empty() &&
                (reaches(statement.accesses[0], Home::table) || reaches(statement.accesses[0], Home::workspace));
            traits.polls |= polls;
            traits.watches_every_block |= polls;
            traits.depends_on_other_blocks |= reads_global_flag;
            traits.polls_other_blocks |= reads_global_flag && polls;
            const bool waits_for_lanes = statement.lane_mask && statement.meaning.operation != Operation::warp_barrier;
            traits.may_hang |= polls || is_named_barrier || waits_for_lanes ||
                               statement.meaning.operation == Operation::cluster_barrier;
        }
    }

    const TracedKernel& kernel_;
    const std::vector<Statement>& statements_;
    Skeleton skeleton_;
    std::unordered_map<std::string, std::size_t> labels_;
    std::vector<bool> is_needed_;  ///< For each register.
    std::vector<std::vector<std::size_t>> deciding_branches_, object_writers_;
    std::vector<std::size_t> unfollowed_;
    bool keeps_synchronisation_ = false;
};

}  // namespace

Skeleton skeleton_of(const TracedKernel& kernel) { return Slicer(kernel).slice(); }

bool may_poll(const Statement& statement) {
    const ptx::Semantics& meaning = statement.meaning;
    if (meaning.operation == Operation::mbarrier) return meaning.barrier == ptx::BarrierAction::wait;
    return meaning.may_load_flag() || meaning.operation == Operation::atomic;
}

}  // namespace runner::screen
