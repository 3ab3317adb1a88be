#pragma once

#include <map>
#include <memory>
#include <vector>

#include "job/plan/plan.hpp"
#include "manifest/settings.hpp"

namespace runner::planning {

/// A manifest's kernels, compiled for the device and for each target. What does not compile becomes findings.
class Compilation {
public:
    Compilation(const manifest::Manifest& manifest, const manifest::SettingValues& settings, const PlanRequest& request,
                std::vector<Target> targets, PlanSummary& summary);

    const std::vector<Target>& targets() const { return targets_; }
    /// For the device. Null if it did not compile.
    std::shared_ptr<const Program> program(const manifest::KernelCall& call) const;
    std::shared_ptr<const SourceRequest> source(const manifest::KernelCall& call) const {
        return unit_of(call).request;
    }
    const Kernel* kernel(const manifest::KernelCall& call) const;
    std::vector<KernelOnTarget> on_targets(const manifest::KernelCall& call) const;
    /// The types that `holds` keys name, by their text. Those of a source that did not compile are missing.
    const std::map<std::string, CType>& held_types() const { return held_types_; }

private:
    /// One source file, with the calls of its kernels.
    struct CompiledSource {
        Path source;
        Location location;
        std::vector<const manifest::KernelCall*> calls;
        std::vector<std::size_t> kernel_of_call;       ///< Indices into Program::kernels.
        std::shared_ptr<const SourceRequest> request;  ///< For the device.
        std::shared_ptr<const Program> for_device;
        std::vector<std::shared_ptr<const Program>> for_targets;
    };

    /// Notes the reference kernels and the `holds` keys among them.
    void add_references(const std::vector<manifest::Argument>& arguments);
    void add(const manifest::KernelCall& call);
    void compile(CompiledSource& unit, const PlanRequest& wanted, PlanSummary& summary);
    const CompiledSource& unit_of(const manifest::KernelCall& call) const;
    const Kernel* kernel_in(const Program* program, const manifest::KernelCall& call) const;

    const manifest::Manifest& manifest_;
    const manifest::SettingValues& settings_;
    std::vector<Target> targets_;
    std::vector<CompiledSource> units_;
    std::vector<manifest::Text> source_types_;  ///< The `holds` keys that only the compiler can resolve.
    std::map<std::string, CType> held_types_;
};

std::vector<Path> include_folders(const manifest::Manifest& manifest);
/// Adds a file that the run depends on, once.
void add_input(PlanSummary& summary, const std::string& file);

}  // namespace runner::planning
