#include "check/finding_draft.hpp"

#include <fmt/core.h>

#include <boost/core/demangle.hpp>

#include "base/text.hpp"
#include "ptx/facts.hpp"

namespace runner::check {
namespace {

using ptx::Space;

/// Completes "the value ...".
const char* words_for_use(ValueUse use) {
    switch (use) {
        case ValueUse::address: return "is part of an address";
        case ValueUse::branch: return "decides a branch";
        case ValueUse::shuffle_lane: return "chooses a lane";
        case ValueUse::printed: return "is printed";
        case ValueUse::stored_to_global: return "is stored to global memory";
        default: return "is used";
    }
}

/// Such an instruction has no form in C++, so kernels call it through small functions that hold its assembly.
bool is_usually_wrapped(const ptx::Semantics& meaning) {
    using enum ptx::Operation;
    return meaning.is({mbarrier, async_store, cluster_barrier}) || meaning.proxy == ptx::Proxy::async;
}

}  // namespace

const char* name_of(Space space) {
    switch (space) {
        case Space::shared: return "shared";
        case Space::local: return "local";
        case Space::constant:
        case Space::param: return "const";
        default: return "global";
    }
}

std::string coordinates(const Dim3& size, u64 index) {
    const Dim3 position = position_in(size, index);
    return fmt::format("({}, {}, {})", position.x, position.y, position.z);
}

std::string source_name(const std::string& symbol) {
    if (!symbol.starts_with("_Z")) return symbol;
    const std::string full = boost::core::demangle(symbol.c_str());
    const std::size_t scope = full.rfind("::");
    return scope == std::string::npos ? full : full.substr(scope + 2);
}

FindingDraft::FindingDraft(const Fault& fault, const FaultLog& log, const ptx::Module& module, const Launch& launch,
                           LocalNames& local_names)
    : fault_(fault),
      log_(log),
      module_(module),
      launch_(launch),
      local_names_(local_names),
      finding_{.code = code_of(fault), .count = fault.count, .is_warning = fault.is_warning} {
    if (fault_.actor.site == nullptr) return;
    finding_.location = locate(fault_.actor);
    finding_.block = position_in(launch_.grid, fault_.actor.block);
    finding_.thread = position_in(launch_.block, fault_.actor.thread);
}

Finding FindingDraft::finish() {
    if (fault_.actor.site != nullptr && is_usually_wrapped(fault_.actor.site->semantics)) note_inlining();
    return std::move(finding_);
}

const Actor& FindingDraft::other() const { return fault_.other.value(); }

std::string FindingDraft::name(const Actor& actor) const {
    return fmt::format("thread {} of block {}", coordinates(launch_.block, actor.thread),
                       coordinates(launch_.grid, actor.block));
}
std::string FindingDraft::who() const { return name(fault_.actor); }

std::string FindingDraft::spelling() const {
    const ptx::Instruction& instruction = *fault_.actor.site->instruction;
    std::string text = instruction.opcode;
    for (const std::string& modifier : instruction.modifiers) text.append(".").append(modifier);
    return text;
}

std::vector<Location> FindingDraft::inlining_of(const Actor& actor) const {
    std::vector<Location> lines;
    for (const ptx::SourcePosition& position : actor.site->instruction->positions)
        lines.push_back(ptx::user_location(module_, {.positions = {position}}));
    return lines;
}

void FindingDraft::note_inlining() {
    std::vector<Location> lines = inlining_of(fault_.actor);
    for (const ptx::Instruction* call : fault_.actor.calls) lines.push_back(ptx::user_location(module_, *call));
    bool is_caller = false;
    for (const Location& line : lines) {
        if (line.file == finding_.location.file && line.line == finding_.location.line)
            is_caller = true;
        else if (line.line != 0)
            finding_.notes.push_back({is_caller ? "it is called from here" : "the instruction is here", line});
    }
}

Location FindingDraft::locate(const Actor& actor) const {
    if (is_usually_wrapped(actor.site->semantics)) {
        const std::vector<Location> lines = inlining_of(actor);
        if (lines.size() > 1 && lines[0].line != 0 && lines[1].line != 0) return lines[1];
    }
    Location location = ptx::user_location(module_, *actor.site->instruction);
    for (const ptx::Instruction* call : actor.calls)
        if (location.line == 0) location = ptx::user_location(module_, *call);
    return location;
}

void FindingDraft::note(const Actor& actor, std::string message) {
    finding_.notes.push_back({std::move(message), locate(actor)});
}
void FindingDraft::note_other(std::string message) { note(other(), std::move(message)); }

void FindingDraft::note_waiting(const std::vector<Actor>& threads) {
    for (const Actor& thread : threads) note(thread, name(thread) + " waits here");
}

void FindingDraft::note_use(ValueUse use) {
    if (fault_.other) note_other(fmt::format("the value {} here", words_for_use(use)));
}

s64 FindingDraft::element_bytes() const {
    const MemoryObject* object = fault_.place.object;
    return object != nullptr && object->element_bytes > 0 ? object->element_bytes : fault_.place.element_bytes;
}

std::string FindingDraft::name_place() { return name_place(fault_.place.offset); }

std::string FindingDraft::name_place(s64 offset) {
    const MemoryObject* object = fault_.place.object;
    const Space space = object != nullptr ? object->space : fault_.place.space;
    finding_.space = name_of(space);
    if (object != nullptr && object->on_heap) return fmt::format("byte {} of a block from malloc", offset);
    if (space == Space::param && object != nullptr)
        return fmt::format("byte {} of the kernel's parameter {}", offset, object->number + 1);
    if (object == nullptr) return fmt::format("byte {} of {} memory", offset, finding_.space);
    const std::string name = space == Space::local ? local_names_.of_array_in(fault_) : source_name(object->name);
    if (name.empty() && space == Space::local) return fmt::format("byte {} of a local array", offset);
    if (name.empty()) return fmt::format("byte {} of {} memory", offset, finding_.space);

    finding_.argument = name;
    if (element_bytes() == 0) return fmt::format("byte {} of {} `{}`", offset, finding_.space, name);
    const s64 index = -ceil_div(-offset, element_bytes());  // Rounds down, also before the start.
    finding_.index = index;
    std::string text = fmt::format("`{}[{}]`", finding_.argument, index);
    if (object->shape.size() > 1 && static_cast<u64>(offset) < object->bytes)
        text += " (at " + format_coordinates(index, object->shape) + ")";
    return space == Space::shared || space == Space::local ? finding_.space + " " + text : text;
}

}  // namespace runner::check
