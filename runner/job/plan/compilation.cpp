#include "job/plan/compilation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.hpp"
#include "compile/compiler.hpp"
#include "compile/toolkit_choice.hpp"
#include "job/plan/layout.hpp"

namespace runner::planning {

using namespace manifest;

namespace {

std::shared_ptr<const Program> try_to_compile(const SourceRequest& request, PlanSummary& summary) {
    try {
        auto program = compile_source(request);
        for (const std::string& input : program->inputs) add_input(summary, input);
        return program;
    } catch (const CompileError& error) {
        for (const std::string& input : error.inputs) add_input(summary, input);
        summary.findings.insert(summary.findings.end(), error.findings.begin(), error.findings.end());
    } catch (const Error& error) {
        summary.findings.push_back(finding_of(error));
    }
    return nullptr;
}

/// `program` was compiled for a later architecture than the target's, which no NVRTC here knows. If it has an
/// instruction that the target lacks, the source may still have another way under #if __CUDA_ARCH__.
std::shared_ptr<const Program> as_for_older(const Target& target, SourceRequest request,
                                            std::shared_ptr<const Program> program) {
    const auto is_too_new = [&](const Kernel& kernel) {
        return kernel.facts.newest_instruction && kernel.facts.newest_instruction->architecture > target.architecture;
    };
    if (!program || std::ranges::none_of(program->kernels, is_too_new)) return program;
    append(request.options, {"-U__CUDA_ARCH__", fmt::format("-D__CUDA_ARCH__={}0", target.architecture)});
    try {
        return compile_source(request);
    } catch (const CompileError& error) {
        // That way may be a function of its own in place of a built-in one, as atomicAdd for doubles often is.
        if (error.findings[0].message.find("has already been defined") == std::string::npos) return program;
        auto excused = std::make_shared<Program>(*program);
        for (Kernel& kernel : excused->kernels) kernel.facts.newest_instruction.reset();
        return excused;
    }
}

}  // namespace

Compilation::Compilation(const Manifest& manifest, const SettingValues& settings, const PlanRequest& request,
                         std::vector<Target> targets, PlanSummary& summary)
    : manifest_(manifest), settings_(settings), targets_(std::move(targets)) {
    for (const KernelCall& call : manifest.calls) add(call);
    add_references(manifest.globals);
    add_references(manifest.buffers);
    for (const KernelCall& call : manifest.calls)
        if (call.arguments) add_references(*call.arguments);
    for (CompiledSource& unit : units_) compile(unit, request, summary);
}

void Compilation::add_references(const std::vector<Argument>& arguments) {
    for (const Argument& argument : arguments) {
        for (const auto* contents : {&argument.init, &argument.expect})
            if (*contents && (*contents)->form == Contents::Form::kernel) add(*(*contents)->call);
        if (argument.fields) add_references(*argument.fields);
        if (argument.pointers) add_references(*argument.pointers);
        if (!argument.holds) continue;
        const Text& held = *argument.holds;
        if (const auto type = settings_.scope.type_named(held.text))
            held_types_[held.text] = value_type(*type);
        else if (std::ranges::count(source_types_, held.text, &Text::text) == 0)
            source_types_.push_back(held);
    }
}

void Compilation::add(const KernelCall& call) {
    const Text& written = call.source ? *call.source : manifest_.source;
    const Path source = manifest_.resolve(written);
    auto unit = std::ranges::find(units_, source, &CompiledSource::source);
    if (unit == units_.end()) unit = units_.insert(unit, {.source = source, .location = written.location});
    unit->calls.push_back(&call);
}

void Compilation::compile(CompiledSource& unit, const PlanRequest& wanted, PlanSummary& summary) {
    SourceRequest request{.source = unit.source,
                          .location = unit.location,
                          .defines = settings_.defines,
                          .include_folders = include_folders(manifest_),
                          .architecture = wanted.architecture,
                          .wants_cubin = wanted.wants_cubin};
    for (const Text& option : manifest_.options) request.options.push_back(option.text);
    for (const KernelCall* call : unit.calls) {
        const std::string name = substitute_template_arguments(call->kernel.text, settings_);
        const auto known = std::ranges::find(request.kernels, name, &Wanted::name);
        unit.kernel_of_call.push_back(known - request.kernels.begin());
        if (known == request.kernels.end()) request.kernels.push_back({name, call->kernel.location});
    }
    const bool is_main = &unit == units_.data();
    if (is_main) {
        for (const Argument& global : manifest_.globals) request.variables.push_back({global.name, global.location});
        for (const Text& type : source_types_)
            request.types.push_back(
                {replace_names(substitute_template_arguments(type.text, settings_), settings_.words), type.location});
    }

    add_input(summary, unit.source.string());
    unit.request = std::make_shared<const SourceRequest>(request);
    unit.for_device = try_to_compile(request, summary);
    unit.for_targets.assign(targets_.size(), unit.for_device);
    if (!unit.for_device) return;
    summary.compiler_warnings += unit.for_device->warnings;
    append(summary.findings, unit.for_device->findings);
    if (!is_main) return;  // A reference need only run on the device.
    for (std::size_t k = 0; k < source_types_.size(); ++k)
        held_types_[source_types_[k].text] = unit.for_device->types.at(k);
    for (std::size_t k = 0; k < targets_.size(); ++k) {
        if (targets_[k].architecture == unit.for_device->architecture) continue;
        request.architecture = nearest_architecture(targets_[k].architecture);
        if (request.architecture != unit.for_device->architecture)
            unit.for_targets[k] = try_to_compile(request, summary);
        unit.for_targets[k] = as_for_older(targets_[k], request, unit.for_targets[k]);
    }
}

const Compilation::CompiledSource& Compilation::unit_of(const KernelCall& call) const {
    return *std::ranges::find_if(units_,
                                 [&](const CompiledSource& unit) { return std::ranges::count(unit.calls, &call) > 0; });
}

const Kernel* Compilation::kernel_in(const Program* program, const KernelCall& call) const {
    const CompiledSource& unit = unit_of(call);
    const auto position = std::ranges::find(unit.calls, &call) - unit.calls.begin();
    return program ? &program->kernels.at(unit.kernel_of_call[position]) : nullptr;
}

std::shared_ptr<const Program> Compilation::program(const KernelCall& call) const { return unit_of(call).for_device; }

const Kernel* Compilation::kernel(const KernelCall& call) const { return kernel_in(program(call).get(), call); }

std::vector<KernelOnTarget> Compilation::on_targets(const KernelCall& call) const {
    std::vector<KernelOnTarget> all;
    all.reserve(targets_.size());
    for (std::size_t k = 0; k < targets_.size(); ++k) {
        const Program* program = unit_of(call).for_targets[k].get();
        all.push_back(
            {targets_[k], kernel_in(program, call), program && program->architecture != targets_[k].architecture});
    }
    return all;
}

std::vector<Path> include_folders(const Manifest& manifest) {
    std::vector<Path> folders;
    for (const Text& written : manifest.include) {
        std::error_code ignored;
        if (!std::filesystem::is_directory(folders.emplace_back(manifest.resolve(written)), ignored))
            refuse(written.location, fmt::format("there is no folder {}", folders.back().string()),
                   "`include` lists folders, relative to the manifest");
    }
    return folders;
}

void add_input(PlanSummary& summary, const std::string& file) {
    if (std::ranges::count(summary.inputs, file) == 0) summary.inputs.push_back(file);
}

}  // namespace runner::planning
