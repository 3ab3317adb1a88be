// The key of an array covers all that its contents depend on, so that the store may keep it from job to job.
#include <fmt/core.h>

#include "base/hash.hpp"
#include "job/data/data_plan.hpp"
#include "job/data/python_interpreter.hpp"

namespace runner {
namespace {

std::string as_text(const Bytes& bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

std::string key_of(const Launch& launch) {
    return fmt::format("{}, {}, {}, {}, {}", to_string(launch.grid), to_string(launch.block), launch.shared_bytes,
                       launch.cluster ? to_string(*launch.cluster) : "", launch.cooperative);
}

std::string key_of(const std::vector<std::int64_t>& shape) {
    std::string key;
    for (const std::int64_t extent : shape) key += fmt::format("{},", extent);
    return key;
}

std::string key_of(const Step& step) {
    std::vector<std::string> parts = {step.program->key, step.kernel.symbol, key_of(step.launch)};
    for (const Bytes& argument : step.arguments) parts.push_back(as_text(argument));
    for (const Step::Pointer& pointer : step.pointers)
        parts.push_back(fmt::format("{} {} {} {} {}", pointer.argument, pointer.offset, pointer.buffer,
                                    pointer.buffer_offset, pointer.table.value_or(-1)));
    return digest_of_parts(parts);
}

}  // namespace

void DataPlan::assign_key(ArraySpec& spec, std::set<const ArraySpec*>& in_progress) {
    if (!spec.key.empty()) return;
    if (!in_progress.insert(&spec).second)
        throw Error(Code::manifest, fmt::format("{} depends on itself", spec.name), spec.formulas[0].location);
    std::vector<std::string> parts = {spec.name, key_of(spec.shape), std::to_string(spec.stride)};
    const auto depend_on = [&](const ArraySpec* other) {
        if (other) assign_key(*const_cast<ArraySpec*>(other), in_progress);
        parts.push_back(other ? other->key : "");
    };
    depend_on(spec.is_plain() && spec.formulas[0].kind != FormulaKind::reference ? nullptr : spec.base);
    depend_on(spec.where);
    for (const Formula& formula : spec.formulas) {
        parts.push_back(
            fmt::format("{} {} {} {}", formula.offset, name_of(formula.shape.type), formula.stream, formula.pattern));
        parts.push_back(fmt::format("{} {}", static_cast<int>(formula.kind), formula.team));
        if (formula.program) parts.push_back(formula.program->key);
        if (formula.library) parts.push_back(formula.library->key);
        if (formula.kind == FormulaKind::python) {
            const Plugin& plugin = formula.translation.plugins[0];
            parts.insert(parts.end(), {plugin.file, plugin.text, formula.text, std::to_string(python().edition())});
        }
        for (const LiftedLiteral& literal : formula.translation.literals) parts.push_back(std::to_string(literal.bits));
        for (const std::size_t constant : formula.translation.constants)
            parts.push_back(as_text(plan_.constants[constant].bytes));
        for (const BufferRead& use : formula.translation.buffers) {
            const ArraySpec* used = resolve(spec, use);
            const std::string& name = scope_.buffers[use.buffer].name;
            if (!used && use.expected)
                throw Error(Code::manifest, fmt::format("`{}` has no `expect` for each element", name),
                            formula.location);
            if (!used && !spec.after_launch)
                throw Error(
                    Code::manifest, fmt::format("`{}` has no contents before the launch, since it has no `init`", name),
                    formula.location,
                    fmt::format(
                        "expected({}) is its right value after the launch; a `check` sees what the kernel wrote",
                        name));
            depend_on(used);
        }
        if (!formula.recipe) continue;
        const auto& form = formula.recipe->form;
        if (const auto* list = std::get_if<Recipe::List>(&form)) parts.push_back(as_text(list->bytes));
        if (const auto* file = std::get_if<Recipe::File>(&form))
            parts.insert(parts.end(), {file->path, file_stamp(file->path), file->key, file->member,
                                       std::to_string(file->struct_bytes)});
        if (const auto* plugin = std::get_if<Recipe::PluginCall>(&form); plugin && plugin->launch)
            parts.push_back(key_of(*plugin->launch));
        if (const auto* reference = std::get_if<Recipe::Reference>(&form)) {
            parts.push_back(key_of(*reference->step));
            // What each pointer leads to: the result, or a buffer that starts as its `init` or as poison.
            for (const Step::Pointer& pointer : reference->step->pointers) {
                const Buffer& buffer = plan_.buffers[pointer.buffer];
                parts.push_back(fmt::format("{} {} {}", buffer.name, buffer.bytes(), pointer.buffer == spec.buffer));
            }
            for (std::size_t index = 0; index < buffers_.size(); ++index)
                if (plan_.buffers[index].symbol && buffers_[index].initial != &spec) depend_on(buffers_[index].initial);
        }
    }
    spec.key = digest_of_parts(parts);
}

std::string DataPlan::fingerprint() const {
    std::vector<std::string> parts = {plan_.manifest_digest};
    for (const Step& step : plan_.steps) parts.push_back(key_of(step));
    for (const ArraySpec& spec : specs_) parts.push_back(spec.key);
    return digest_of_parts(parts);
}

}  // namespace runner
