#include "job/data/workspace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "job/data/run_clock.hpp"
#include "job/plan/waivers.hpp"
#include "result/repeats.hpp"

namespace runner {
namespace {

/// A NaN of each buffer's own, so that copying one buffer's slack to another's shows.
std::uint32_t slack_pattern(std::size_t buffer) { return 0x7ff47f81 + static_cast<std::uint32_t>(buffer % 0x70); }

std::vector<bool> padding_of(const Buffer& buffer) {
    if (!buffer.fields.empty() && buffer.fields[0].name.empty()) return {};
    std::vector<bool> padding(buffer.element_bytes, true);
    for (const Field& field : buffer.fields) std::fill_n(padding.begin() + field.offset, field.type.bytes(), false);
    return padding;
}

/// Nothing if it does not compile so, or if the kernel is so large that it would take seconds.
std::string unoptimised_ptx_of(const Step& step) {
    constexpr std::size_t most_ptx_bytes = 256 << 10;
    if (!step.source || step.program->ptx.size() > most_ptx_bytes) return "";
    SourceRequest request = *step.source;
    request.options.emplace_back("-G");
    try {
        return compile_source(request)->ptx;
    } catch (const Error&) {
        return "";
    }
}

/// A check has covered all the blocks of a run only if it did so in every launch.
std::vector<Check> checks_of_both(const std::vector<Check>& earlier, const std::vector<Check>& later) {
    std::vector<Check> both;
    for (const std::vector<Check>* list : {&earlier, &later}) {
        for (const Check& check : *list) {
            const Check whole(check.name);
            const bool is_whole = std::ranges::count(earlier, whole) > 0 && std::ranges::count(later, whole) > 0;
            add_once(both, is_whole ? whole : Check(check.name, Check::Blocks::sample));
        }
    }
    return both;
}

Outcome launch_through(LaunchChecker& checker, const PendingLaunch& launch, RunClock& clock) {
    const auto start = Clock::now();
    Outcome outcome = checker.check_and_launch(launch);
    const std::chrono::duration<double, std::micro> of_kernel(outcome.microseconds.value_or(0));
    clock.excuse(Clock::now() - start - std::chrono::duration_cast<Clock::duration>(of_kernel));
    return outcome;
}

void absorb(Outcome& total, Outcome part) {
    for (Finding& finding : part.findings) add_or_count(total.findings, std::move(finding));
    total.finished = part.finished;
    total.blocks_finished += part.blocks_finished;
    total.warp_instructions += part.warp_instructions;
    total.has_aborted_block |= part.has_aborted_block;
    if (total.printed.size() <= printf_cap) {
        total.printed += part.printed;
        if (total.printed.size() > printf_cap && part.printed.size() <= printf_cap)
            total.printed += "\n[the kernel's output is cut here]\n";
    }
    if (part.microseconds) total.microseconds = total.microseconds.value_or(0) + *part.microseconds;
}

/// A job must not see what an earlier one left in a module: its variables, a deep stack, or the CPU device's heap.
std::shared_ptr<Module> load_module(UtilityKernels& utilities, const Plan& plan) {
    const auto keeps_state = [](const Kernel& kernel) {
        return !kernel.facts.global_variables.empty() || kernel.facts.has_unbounded_stack;
    };
    const auto is_variable = [](const Buffer& buffer) { return buffer.symbol.has_value(); };
    const Program& program = *plan.steps[0].program;
    if (!utilities.device().label().is_gpu() || std::ranges::any_of(program.kernels, keeps_state) ||
        std::ranges::any_of(plan.buffers, is_variable))
        return utilities.device().load(program);
    return utilities.reused_module(program);
}

}  // namespace

Workspace::Workspace(Producer& producer)
    : producer_(producer),
      device_(producer.utilities().device()),
      plan_(producer.data_plan().plan()),
      module_(load_module(producer.utilities(), plan_)) {
    for (std::size_t index = 0; index < plan_.buffers.size(); ++index) add_slot(index);
    remember_variables();
    // This makes every texture now, while its buffer has its first contents.
    for (const Step& step : plan_.steps) call_builder_.call_for(step, *module_, addresses());
}

Workspace::~Workspace() {
    for (std::size_t index = 0; inputs_in_doubt_ && index < slots_.size(); ++index)
        if (slots_[index].is_input()) producer_.store().forget(producer_.data_plan().of(index).initial->key);
}

std::shared_ptr<DeviceArray> Workspace::copy_of(Address from, std::int64_t bytes) {
    const auto copy = [&device = device_, from](Address start, std::int64_t begin, std::int64_t end) {
        device.copy(start + begin, from + begin, end - begin);
    };
    return std::make_shared<DeviceArray>(DeviceArray{device_.allocate_with(bytes, copy)});
}

void Workspace::add_slot(std::size_t index) {
    const Buffer& buffer = plan_.buffers[index];
    const ArraySpec* initial = producer_.data_plan().of(index).initial;
    Slot& slot = slots_.emplace_back();
    if (initial) slot.before = producer_.get(*initial);
    if (buffer.symbol) {
        slot.variable = module_->variable(*buffer.symbol).address;
        if (initial)
            device_.copy(slot.variable, slot.before->address(), buffer.bytes());
        else
            slot.before = copy_of(slot.variable, buffer.bytes());  // It starts as the source says.
    }

    const auto fill_with_poison = [&device = device_](Address start, std::int64_t begin, std::int64_t end) {
        device.fill(start + begin, end - begin, poison);
    };
    if (initial && buffer.access == Access::in)
        slot.contents = slot.before;
    else if (slot.before)
        slot.contents = copy_of(slot.before->address(), buffer.bytes());
    else
        slot.contents =
            std::make_shared<DeviceArray>(DeviceArray{device_.allocate_with(buffer.bytes(), fill_with_poison)});

    const Memory& memory = *slot.contents->memory;
    if (memory.slack_before > 0)
        device_.fill(memory.address - memory.slack_before, memory.slack_before, slack_pattern(index));
    if (memory.slack_after > 0) device_.fill(memory.address + memory.bytes, memory.slack_after, slack_pattern(index));
}

void Workspace::checksum_inputs() {
    for (const Slot& slot : slots_) {
        DeviceArray& contents = *slot.contents;
        if (slot.is_input() && !contents.checksum)
            contents.checksum = producer_.utilities().checksum(contents.address(), contents.memory->bytes);
    }
}

void Workspace::remember_variables() {
    for (const std::string& symbol : plan_.steps[0].kernel.facts.global_variables) {
        if (std::ranges::count(plan_.buffers, symbol, &Buffer::symbol) > 0) continue;
        // Nothing if ptxas dropped it, as nothing uses it.
        if (const auto place = module_->find_variable(symbol))
            variables_.emplace_back(place->address, copy_of(place->address, place->bytes));
    }
}

void Workspace::restore() {
    call_builder_.restore_tables();
    for (const auto& [address, copy] : variables_) device_.copy(address, copy->address(), copy->memory->bytes);
    for (const Slot& slot : slots_) {
        if (!slot.before) continue;
        if (slot.variable != 0)
            device_.copy(slot.variable, slot.before->address(), slot.before->memory->bytes);
        else if (!slot.is_input())
            device_.copy(slot.contents->address(), slot.before->address(), slot.before->memory->bytes);
    }
}

void Workspace::reset(std::uint32_t with_poison, bool scratch_too) {
    restore();
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        const Slot& slot = slots_[index];
        if (slot.before) continue;
        if (scratch_too || plan_.buffers[index].access != Access::scratch)
            device_.fill(slot.contents->address(), slot.contents->memory->bytes, with_poison);
    }
}

std::vector<Address> Workspace::addresses_at(const RunPosition& position, bool variables) const {
    std::vector<Address> all(slots_.size());
    std::ranges::transform(position.buffers, all.begin(), [&](std::size_t index) {
        const Slot& slot = slots_[index];
        return variables && slot.variable != 0 ? slot.variable : slot.contents->address();
    });
    return all;
}

Call Workspace::call_of(const Step& step, const RunPosition& position) {
    Call call = call_builder_.call_for(step, *module_, addresses_at(position));
    apply_counters(step, position, call.arguments);
    return call;
}

std::vector<Call> Workspace::calls() {
    std::vector<Call> all;
    const std::vector<bool>& answers = loop_control_.answers();
    std::size_t answered = 0;
    const auto launch = [&](const Step& step, const RunPosition& position) {
        all.push_back(call_of(step, position));
        return true;
    };
    const auto fill = [&](const Loop::Fill& what, const RunPosition& position) {
        all.push_back(loop_control_.call_for(what, addresses_at(position, true)[what.buffer]));
    };
    const auto is_done = [&](const Loop&, const RunPosition&) {
        return answered == answers.size() || answers[answered++];
    };
    walk_steps(plan_, {launch, fill, is_done});
    return all;
}

Outcome Workspace::run(const TimeLimit& limit, bool checkers, const ProgressCallback& progress,
                       LaunchChecker* checker) {
    RunClock clock(limit, progress);
    Supervision supervision{.checkers = checkers,
                            .timeout_seconds = limit.seconds,
                            .timeout_spares_progress = limit.spares_progress,
                            .progress = [&](const Progress& now) { clock.report(now); }};
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        const Buffer& buffer = plan_.buffers[index];
        if (!buffer.symbol)
            supervision.buffers.push_back({slots_[index].contents->address(), buffer.bytes(), buffer.name,
                                           buffer.element_bytes, buffer.shape, slots_[index].before != nullptr,
                                           padding_of(buffer)});
    }
    const std::size_t own_buffers = supervision.buffers.size();
    inputs_in_doubt_ = true;
    Outcome total;
    const Step* cut_short = nullptr;  // The device left blocks of it out, as a sample does.
    const auto launch = [&](const Step& step, const RunPosition& position) {
        // Later launches do not run after an error, so there is no output to verify.
        if (has_error(total.findings)) return total.finished = false;
        if (cut_short == &step) return plan_.loops.empty();
        const Call call = call_of(step, position);
        supervision.buffers.resize(own_buffers);
        append(supervision.buffers, call_builder_.objects_in_memory());
        supervision.unoptimised_ptx = [&step] { return unoptimised_ptx_of(step); };
        const auto too_long = supervision.first_launch ? std::nullopt : clock.before_launch(position.pace);
        Outcome part;
        if (too_long)
            part = {.findings = {*too_long}, .checks = total.checks};
        else if (checker)
            part = launch_through(*checker, {step, call, supervision, addresses_at(position)}, clock);
        else
            part = device_.launch(call, supervision);
        for (Finding& finding : part.findings) {
            if (finding.location.file.empty()) finding.location = step.kernel.location;
            if (plan_.steps.size() > 1) finding.step = static_cast<int>(&step - plan_.steps.data());
        }
        // A fault that stopped the launch left no output to verify, so it stays an error.
        if (!part.has_aborted_block) waive(part.findings, plan_.waivers);
        total.checks = supervision.first_launch ? part.checks : checks_of_both(total.checks, part.checks);
        supervision.first_launch = false;
        absorb(total, std::move(part));
        if (!total.finished) cut_short = &step;
        return true;
    };
    const auto fill = [&](const Loop::Fill& what, const RunPosition& position) {
        if (has_error(total.findings)) return;
        const Address buffer = addresses_at(position, true)[what.buffer];
        loop_control_.fill(what, buffer);
        if (checker) checker->note_filled(buffer);
    };
    const auto is_done = [&](const Loop& loop, const RunPosition& position) {
        if (has_error(total.findings)) total.finished = false;
        return !total.finished || loop_control_.is_done(loop, addresses_at(position, true));
    };
    loop_control_.forget_answers();
    if (const auto unfinished = walk_steps(plan_, {launch, fill, is_done})) {
        total.findings.push_back(*unfinished);
        total.finished = false;
    }
    return total;
}

void Workspace::collect() {
    inputs_in_doubt_ = true;
    for (const Slot& slot : slots_)
        if (slot.variable != 0) device_.copy(slot.contents->address(), slot.variable, slot.contents->memory->bytes);
}

std::vector<Address> Workspace::addresses() const {
    std::vector<Address> all(slots_.size());
    std::ranges::transform(slots_, all.begin(), [](const Slot& slot) { return slot.contents->address(); });
    return all;
}

std::vector<std::size_t> Workspace::changed_inputs() {
    std::vector<std::size_t> changed;
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        const DeviceArray& contents = *slots_[index].contents;
        if (!slots_[index].is_input() ||
            producer_.utilities().checksum(contents.address(), contents.memory->bytes) == contents.checksum)
            continue;
        changed.push_back(index);
        producer_.store().forget(producer_.data_plan().of(index).initial->key);
    }
    inputs_in_doubt_ = false;
    return changed;
}

std::vector<Finding> Workspace::stray_writes() {
    std::vector<Finding> findings;
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        const Buffer& buffer = plan_.buffers[index];
        const Memory& memory = *slots_[index].contents->memory;
        for (const auto& [start, bytes] :
             {std::pair(-memory.slack_before, memory.slack_before), std::pair(memory.bytes, memory.slack_after)}) {
            const verify::Damage damage =
                producer_.utilities().find_damage(memory.address + start, bytes, slack_pattern(index));
            if (damage.count == 0) continue;
            const auto element_at = [&, start = start](Word offset) {
                return -ceil_div(-(start + static_cast<std::int64_t>(offset)), buffer.element_bytes);
            };
            const std::int64_t first = element_at(~damage.first_complement), last = element_at(damage.last);
            findings.push_back({.code = Code::out_of_bounds,
                                .message = fmt::format("the kernel wrote {} `{}`, which has {}: at index {}{}",
                                                       start < 0 ? "before the start of" : "past the end of",
                                                       buffer.name, counted(buffer.elements(), "element"), first,
                                                       last > first ? fmt::format(" to {}", last) : ""),
                                .location = plan_.steps[0].kernel.location,
                                .argument = buffer.name,
                                .space = "global",
                                .index = first});
        }
    }
    return findings;
}

MemoryNeed memory_need(const DataPlan& data_plan, const ArrayStore& store) {
    MemoryNeed need;
    for (std::size_t index = 0; index < data_plan.plan().buffers.size(); ++index) {
        const Buffer& buffer = data_plan.plan().buffers[index];
        (buffer.access == Access::in && data_plan.of(index).initial ? need.inputs : need.outputs) += buffer.bytes();
    }
    need.additional = need.outputs;
    for (const ArraySpec& spec : data_plan.specs())
        if (!store.find(spec.key)) need.additional += spec.bytes_with_bounds();
    return need;
}

}  // namespace runner
