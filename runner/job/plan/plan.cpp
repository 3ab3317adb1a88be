#include "job/plan/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "job/plan/access.hpp"
#include "job/plan/compilation.hpp"
#include "job/plan/constants.hpp"
#include "job/plan/data_files.hpp"
#include "job/plan/data_patterns.hpp"
#include "job/plan/launch.hpp"
#include "job/plan/limits.hpp"
#include "job/plan/loops.hpp"
#include "job/plan/recipes.hpp"
#include "job/plan/waivers.hpp"
#include "manifest/requirements.hpp"

namespace runner {
namespace {

using namespace manifest;
using namespace planning;

std::vector<Target> targets_of(const Manifest& manifest, const PlanRequest& request) {
    if (!manifest.target || request.target_is_named) return request.targets;
    try {
        std::vector<Target> targets = {find_target(manifest.target->text)};
        if (request.target_is_live) targets.push_back(request.targets.back());
        return targets;
    } catch (const Error& error) {
        refuse(manifest.target->location, error.what(), error.help);
    }
}

/// A reference that is the launch under test would agree with any result.
void refuse_self_reference(const Buffer& buffer, const Step& tested) {
    for (const Field& field : buffer.fields) {
        const auto* reference = field.expect ? std::get_if<Recipe::Reference>(&field.expect->form) : nullptr;
        if (!reference) continue;
        const Step& step = *reference->step;
        if (step.program->ptx == tested.program->ptx && step.kernel.symbol == tested.kernel.symbol &&
            step.launch == tested.launch && step.arguments == tested.arguments && step.pointers == tested.pointers)
            refuse(field.expect->location,
                   fmt::format("the reference for {} is the very launch that it should verify", quote(buffer.name)),
                   "name another kernel or source, or give it another launch");
    }
}

/// Goes on after an error wherever it can, so that one run reports every broken limit and every wrong argument.
class Planner {
public:
    Planner(const Manifest& manifest, const SettingValues& settings, const Compilation& compilation,
            PlanSummary& summary)
        : manifest_(manifest), settings_(settings), compilation_(compilation), summary_(summary) {
        bindings_.held_types = compilation.held_types();
    }

    std::optional<Plan> run() {
        const KernelCall& first = manifest_.calls[0];
        if (const Kernel* kernel = compilation_.kernel(first)) summary_.kernel = kernel->name;
        for (const auto* declarations : {&manifest_.globals, &manifest_.buffers})
            for (const Argument& written : *declarations) attempt([&] { declare(written); });
        for (const KernelCall& call : manifest_.calls) attempt([&] { add_step(call); });
        const bool has_launches = steps_.size() == manifest_.calls.size();
        std::optional<Plan> plan;
        if (has_launches && !has_error(summary_.findings)) attempt([&] { plan = finish(); });
        if (has_launches) add_limits(broken_memory_limits(bindings_, compilation_.targets()), std::nullopt);
        add_limits(broken_tensor_map_rules(bindings_, compilation_.targets()), std::nullopt);

        if (compilation_.kernel(first) && has_launches) summary_.checks.emplace_back("arguments");
        if (!steps_.empty()) summary_.checks.emplace_back("limits");
        summary_.findings.insert(summary_.findings.begin(), limits_.begin(), limits_.end());
        summary_.remarks.insert(summary_.remarks.end(), bindings_.remarks.begin(), bindings_.remarks.end());
        if (plan && !has_error(summary_.findings)) add_advice();
        if (plan) waive(summary_.findings, plan->waivers);
        return plan;
    }

private:
    template <class Action>
    void attempt(const Action& action) {
        try {
            action();
        } catch (const Error& error) {
            add_findings({finding_of(error)}, std::nullopt);
        }
    }

    void add_findings(std::vector<Finding> findings, std::optional<int> step) {
        for (Finding& finding : findings) {
            const auto is_same = [&](const Finding& known) {
                return known.message == finding.message && known.location == finding.location;
            };
            if (manifest_.has_steps) finding.step = step;
            if (std::ranges::none_of(summary_.findings, is_same)) summary_.findings.push_back(std::move(finding));
        }
    }

    void add_limits(std::vector<Finding> findings, std::optional<int> step) {
        for (Finding& finding : findings) {
            if (manifest_.has_steps) finding.step = step;
            limits_.push_back(std::move(finding));
        }
    }

    void declare(const Argument& written) {
        for (const Draft& earlier : bindings_.drafts)
            if (earlier.buffer.name == written.name)
                refuse(written.location, fmt::format("{} is in both `globals` and `buffers`", quote(written.name)));
        const bool is_global = bindings_.drafts.size() < manifest_.globals.size();
        if (!is_global && (written.alias || written.pointers))
            return declare_view_or_table(written, settings_.scope, bindings_);
        if (written.offset)
            refuse(written.offset->location, "`offset` belongs to an argument, or to an `alias`",
                   fmt::format("in a step's `args`, write `{{alias: {}, offset: {}}}`", written.name,
                               written.offset->text));
        Draft& draft = bindings_.add_draft(written, written.name);
        if (is_global) draft.buffer.symbol = written.name;
    }

    void add_step(const KernelCall& call) {
        const std::vector<KernelOnTarget> on = compilation_.on_targets(call);
        const auto launch = evaluate_launch(call.launch, call.location, settings_.scope, on);
        if (!launch) return;
        const int index = static_cast<int>(&call - manifest_.calls.data());
        Step& step = steps_.emplace_back(step_for(call, call.launch, *launch));
        const std::vector<Finding> broken = broken_limits(step, on);
        const Occupancy occupancy = occupancy_of(*launch, on[0]);
        if (!summary_.launch || (has_error(broken) && !has_error(limits_))) {
            summary_.launch = launch;
            summary_.occupancy = occupancy;
        }
        if (manifest_.has_steps) summary_.steps.push_back({step.kernel.name, *launch, occupancy});
        add_limits(broken, index);

        const Scope scope = with_launch(settings_.scope, *launch);
        if (index == 0) check_requirements(manifest_, scope);
        if (!step.program) return count_typed_buffers(call, scope);
        bindings_.counters = counters_around(manifest_, index, scope);
        const std::vector<Finding> mismatches = bind_arguments(call, scope, bindings_, step);
        add_findings(mismatches, index);
        if (mismatches.empty())
            add_repeats(call, scope, bindings_, step);
        else
            count_typed_buffers(call, scope);
    }

    Step step_for(const KernelCall& call, const LaunchKeys& keys, const Launch& launch) const {
        const Kernel* kernel = compilation_.kernel(call);
        return {.program = compilation_.program(call),
                .source = compilation_.source(call),
                .kernel = kernel ? *kernel : Kernel{.name = call.kernel.text},
                .launch = launch,
                .locations = locations_of(keys, call.location)};
    }

    /// Where binding failed, the buffers that state their type can still be too large.
    void count_typed_buffers(const KernelCall& call, const Scope& scope) {
        if (call.arguments)
            for (const Argument& written : *call.arguments)
                if (written.shape && std::ranges::count(bindings_.drafts, &written, &Draft::origin) == 0)
                    bindings_.add_draft(written, written.name);
        for (Draft& draft : bindings_.drafts)
            if (draft.written.shape && draft.written.type && !draft.written.holds &&
                scope.type_named(draft.written.type->text) && !draft.buffer.symbol)
                use_untyped(draft, scope);
    }

    /// What the reference leaves out, it takes from the first step.
    std::shared_ptr<const Step> plan_reference(const KernelCall& call) {
        const KernelCall& first = manifest_.calls[0];
        LaunchKeys keys = call.launch.empty() ? first.launch : call.launch;
        if (!keys.block) keys.block = first.launch.block;
        if (!keys.grid && !keys.cover) keys.grid = first.launch.grid, keys.cover = first.launch.cover;
        std::vector<KernelOnTarget> on;  // A reference need only run on the device.
        on.push_back(compilation_.on_targets(call).back());
        const Launch launch = *evaluate_launch(keys, call.location, settings_.scope, on);
        auto step = std::make_shared<Step>(step_for(call, keys, launch));
        std::vector<Finding> findings =
            bind_reference(call, first, with_launch(settings_.scope, launch), bindings_, *step);
        if (!has_error(limits_))
            for (Finding& finding : broken_limits(*step, on))
                if (is_error(finding)) findings.push_back(std::move(finding));
        for (Finding& finding : findings) finding.message = "in the reference kernel: " + finding.message;
        add_findings(std::move(findings), std::nullopt);
        return step;
    }

    std::optional<Plan> finish() {
        const Scope scope = with_launch(settings_.scope, steps_[0].launch);
        for (std::size_t k = 0; k < manifest_.globals.size(); ++k)
            use_as_global(bindings_.drafts[k], steps_[0].program->variables.at(k), scope);
        std::map<const KernelCall*, std::shared_ptr<const Step>> references;
        for (Draft& draft : bindings_.drafts) use_untyped(draft, scope);
        std::vector<Loop> loops = plan_loops(manifest_, settings_.scope, steps_, bindings_);
        std::vector<BufferView> views = bindings_.views;
        if (manifest_.calls.size() > 1) views.resize(bindings_.shared_views);
        std::erase_if(views, [&](const BufferView& view) {
            return std::ranges::any_of(bindings_.drafts,
                                       [&](const Draft& draft) { return draft.buffer.name == view.name; });
        });
        for (Loop& loop : loops)
            if (loop.until) loop.until->text = with_views_resolved({loop.until->text, loop.until->location}, views);
        const RecipeContext context{manifest_, scope, views, [&](const KernelCall& call) {
                                        auto& step = references[&call];
                                        return step ? step : step = plan_reference(call);
                                    }};
        for (Draft& draft : bindings_.drafts) {
            add_recipes(draft, context);
            if (steps_.size() == 1 && steps_[0].repeat == 1 && loops.empty())
                refuse_self_reference(draft.buffer, steps_[0]);
        }
        settle_access(bindings_);
        check_data_files(bindings_, summary_);
        if (has_error(summary_.findings)) return std::nullopt;

        const auto amount = [&](const std::optional<Text>& text) {
            return text ? std::optional(evaluate_amount(*text, scope)) : std::nullopt;
        };
        Plan plan{.manifest = manifest_.path,
                  .manifest_digest = manifest_.digest,
                  .settings = settings_.all,
                  .macros = settings_.words,
                  .constants = constants_of(settings_, bindings_, steps_),
                  .steps = steps_,
                  .loops = std::move(loops),
                  .targets = compilation_.targets(),
                  .include_folders = include_folders(manifest_),
                  .bytes = amount(manifest_.work_bytes),
                  .operations = amount(manifest_.work_operations),
                  .timeout_seconds = amount(manifest_.timeout),
                  .waivers = waivers_of(manifest_)};
        if (plan.timeout_seconds == 0.0) refuse(manifest_.timeout->location, "`timeout` must be more than 0 seconds");
        if (manifest_.baseline) plan.baseline = plugin_recipe(*manifest_.baseline, context);
        for (const Draft& draft : bindings_.drafts) plan.buffers.push_back(draft.buffer);
        return plan;
    }

    void add_advice() {
        for (std::size_t k = 0; k < steps_.size(); ++k)
            add_findings(advice_for(steps_[k], compilation_.on_targets(manifest_.calls[k])[0], bindings_),
                         static_cast<int>(k));
    }

    const Manifest& manifest_;
    const SettingValues& settings_;
    const Compilation& compilation_;
    PlanSummary& summary_;
    Bindings bindings_;
    std::vector<Step> steps_;
    std::vector<Finding> limits_;  ///< They go first in the summary, since they decide the status.
};

}  // namespace

Planning make_plan(const PlanRequest& request) {
    PlanSummary summary{
        .manifest = request.manifest.path, .settings = request.overrides.set, .target = request.targets.at(0).name};
    add_input(summary, summary.manifest);
    std::optional<Plan> plan;
    try {
        const Manifest manifest = load_manifest(request.manifest, request.overrides);
        summary.raises = manifest.raises;
        const SettingValues settings = evaluate_settings(manifest);
        summary.settings = settings.all;
        check_requirements(manifest, settings.scope);
        summary.kernel = substitute_template_arguments(manifest.calls[0].kernel.text, settings);
        const Compilation compilation(manifest, settings, request, targets_of(manifest, request), summary);
        summary.target = compilation.targets()[0].name;
        plan = Planner(manifest, settings, compilation, summary).run();
        if (plan) apply_data_patterns(request.overrides.data, *plan, summary.remarks);
    } catch (const Error& error) {
        summary.findings.push_back(finding_of(error));
    }
    return {std::move(summary), std::move(plan)};
}

Result result_of(const PlanSummary& summary) {
    return {.manifest = summary.manifest,
            .kernel = summary.kernel,
            .settings = summary.settings,
            .status = status_of(summary.findings, Status::valid),
            .target = summary.target,
            .launch = summary.launch,
            .occupancy = summary.occupancy,
            .steps = summary.steps,
            .checks = summary.checks,
            .findings = summary.findings,
            .remarks = summary.remarks,
            .kernel_output = summary.compiler_warnings,
            .raises = summary.raises,
            .inputs = summary.inputs};
}

}  // namespace runner
