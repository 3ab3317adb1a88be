#include "job/run/exact_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/lists.hpp"
#include "job/data/exact_inputs.hpp"
#include "job/diagnosis/diagnosis.hpp"

namespace runner {
namespace {

/// The `expect` of one member of an output.
struct SummedOutput {
    std::size_t buffer = 0, field = 0;

    const ArraySpec& spec_in(const DataPlan& data_plan) const {
        const BufferSpecs& specs = data_plan.of(buffer);
        return specs.fields[field].total ? *specs.fields[field].total : *specs.expected;
    }
    const Formula& formula_in(const DataPlan& data_plan) const {
        const std::vector<Formula>& formulas = spec_in(data_plan).formulas;
        if (data_plan.of(buffer).fields[field].total) return formulas[0];
        return *std::ranges::find(formulas, data_plan.plan().buffers[buffer].fields[field].offset, &Formula::offset);
    }
};

/// What the formula reported of its own sums, as plugin/device/terms.cuh describes.
double reported_hidden_terms(Producer& producer, const ArraySpec& spec, const Formula& formula) {
    double terms = 0;
    if (!formula.has_bounds() || !formula.translation.has_sums) return terms;
    const Address bounds = producer.get(spec)->bounds_of(&formula - spec.formulas.data());
    producer.utilities().device().read(std::as_writable_bytes(std::span(&terms, 1)), bounds - sizeof terms);
    return terms;
}

/// Above 1 if a sum behind the output could hide a lost term.
double hidden_terms(Producer& producer, const SummedOutput& output) {
    const DataPlan& data_plan = producer.data_plan();
    const Formula& formula = output.formula_in(data_plan);
    double terms = reported_hidden_terms(producer, output.spec_in(data_plan), formula);
    for (const ArraySpec* part : data_plan.parts_of(formula))
        terms = std::max(terms, reported_hidden_terms(producer, *part, part->formulas[0]));
    return terms;
}

struct ExactPlan {
    ExactPlan(const DataPlan& first, const ExactInputs& inputs, Coarseness coarseness)
        : plan(inputs.apply_to(first.plan(), coarseness)), data_plan(plan, for_exact_run(first.options()), files) {}

    static DataOptions for_exact_run(DataOptions options) {
        options.is_exact_run = true;
        return options;
    }

    const Plan plan;
    std::vector<std::string> files;
    const DataPlan data_plan;
    bool shows_each_term = true;  ///< Else it only hides fewer than the manifest's own inputs.
};

/// What to try after inputs whose largest sum was `excess` times too large to be exact.
Coarseness coarser(Coarseness now, const ExactInputs& inputs, double excess, double earlier_excess) {
    constexpr double margin = 0.9;
    if (now.levels > inputs.fewest_levels())
        now.levels = inputs.fewest_levels();
    else if (now.density == inputs.finest().density)
        now.density *= margin / excess;  // Enough for terms of one sign.
    else if (now.spares_row_ends && excess > 0.95 * earlier_excess)
        now.spares_row_ends = false;  // Some sums run along those ends.
    else
        now.density *= margin / (excess * excess);  // Others add up to the root of their number.
    return now;
}

/// Coarsens the inputs until the sums of `outputs` are exact. It takes out those for which that cannot be done, such as
/// sums of exponentials, and returns null if none is left.
std::unique_ptr<ExactPlan> find_exact_plan(DeviceSession& session, const DataPlan& first, const ExactInputs& inputs,
                                           std::vector<SummedOutput>& outputs) {
    constexpr int most_attempts = 7;
    Coarseness coarseness = inputs.finest();
    double earlier_excess = 0;
    for (int attempt = 0; attempt < most_attempts && !outputs.empty() && inputs.keeps_terms(coarseness); ++attempt) {
        auto exact = std::make_unique<ExactPlan>(first, inputs, coarseness);
        Producer producer(session.utilities, session.store, exact->data_plan);
        const bool is_last_grid = coarseness.levels == inputs.fewest_levels() || !inputs.can_be_coarser();
        std::erase_if(outputs, [&](const SummedOutput& each) {
            const double hidden = hidden_terms(producer, each);
            return hidden == 0 || (is_last_grid && std::isinf(hidden));
        });
        double excess = 0;
        for (const SummedOutput& output : outputs) excess = std::max(excess, hidden_terms(producer, output));
        // A tuning makes the same attempts for each configuration.
        for (const SummedOutput& output : outputs) session.store.keep_with(output.spec_in(first).key, exact->data_plan);
        exact->shows_each_term = excess <= 1;
        if (exact->shows_each_term || !inputs.can_be_coarser()) return outputs.empty() ? nullptr : std::move(exact);
        coarseness = coarser(coarseness, inputs, excess, std::exchange(earlier_excess, excess));
    }
    outputs.clear();
    return nullptr;
}

/// What is wrong with `outputs`, or else what stopped the kernels.
std::vector<Finding> findings_of_exact_run(DeviceSession& session, const DataPlan& data_plan, const RunOptions& options,
                                           const std::vector<SummedOutput>& outputs,
                                           std::vector<std::string>& remarks) {
    LoadedPlan loaded(session, data_plan, options);
    Outcome launched = loaded.launch(false);
    if (!launched.finished) return std::move(launched.findings);
    std::vector<Finding> findings = loaded.verify().findings;
    // Another output's `expect` may be a file, which is right only for the manifest's own inputs.
    std::erase_if(findings, [&](const Finding& finding) {
        return std::ranges::none_of(outputs, [&](const SummedOutput& output) {
            const Buffer& buffer = data_plan.plan().buffers[output.buffer];
            return finding.argument == buffer.name && finding.location == buffer.fields[output.field].expect->location;
        });
    });
    for (Finding& finding : findings) finding.notes.clear();  // They speak of tolerances, which do not apply here.
    if (options.diagnose) diagnose_mismatches(loaded.workspace, findings, remarks);
    return findings;
}

std::vector<SummedOutput> outputs_with_wide_sums(Producer& producer) {
    std::vector<SummedOutput> outputs;
    const std::vector<Buffer>& buffers = producer.data_plan().plan().buffers;
    for (std::size_t buffer = 0; buffer < buffers.size(); ++buffer) {
        for (std::size_t index = 0; index < buffers[buffer].fields.size(); ++index) {
            const Field& field = buffers[buffer].fields[index];
            const bool has_default = field.expect && !field.tolerance.rtol && !field.tolerance.atol;
            const bool is_floating = facts_of(field.type.scalar).is_float();
            if (has_default && is_floating && hidden_terms(producer, {buffer, index}) > 1)
                outputs.push_back({buffer, index});
        }
    }
    return outputs;
}

/// One further run, on inputs that suit all of `wide`.
void run_once_for(const std::vector<SummedOutput>& wide, DeviceSession& session, LoadedPlan& first,
                  RunOutcome& outcome) {
    const DataPlan& data_plan = first.producer.data_plan();
    ExactInputs inputs;
    std::vector<SummedOutput> covered;
    for (const SummedOutput& output : wide) {
        if (std::isinf(hidden_terms(first.producer, output))) continue;
        if (inputs.add(first.producer, output.spec_in(data_plan), output.formula_in(data_plan)))
            covered.push_back(output);
    }

    std::string obstacle = "no inputs were found that add up exactly";
    try {
        if (const std::unique_ptr<ExactPlan> exact = find_exact_plan(session, data_plan, inputs, covered)) {
            for (Finding& finding :
                 findings_of_exact_run(session, exact->data_plan, first.options, covered, outcome.remarks)) {
                finding.message.insert(0, "on inputs that add up exactly, ");
                finding.notes.insert(
                    finding.notes.begin(),
                    {"the manifest's own inputs passed, but their rounding could hide a lost term; these "
                     "are zeros and multiples of a power of two, so that every order gives the same sum"});
                outcome.findings.push_back(std::move(finding));
            }
            if (exact->shows_each_term) {
                add_once(outcome.checks, Check("exact-sums"));
            } else {
                obstacle = "there are too many for one to show even on inputs that add up exactly";
                covered.clear();
            }
        }
    } catch (const Error& error) {
        // A plugin may refuse such inputs, or they may not fit beside the others.
        if (session.device->lost()) throw;
        obstacle = fmt::format("a run on inputs that add up exactly was given up: {}", error.what());
        covered.clear();
    }
    for (const SummedOutput& output : wide)
        if (std::ranges::count(covered, output.buffer, &SummedOutput::buffer) == 0)
            add_once(outcome.remarks, fmt::format("Rounding could hide a lost term in the sums of `{}`, and {}.",
                                                  data_plan.plan().buffers[output.buffer].name, obstacle));
}

}  // namespace

void run_on_exact_inputs(DeviceSession& session, LoadedPlan& first, RunOutcome& outcome) {
    const DataPlan& data_plan = first.producer.data_plan();
    // The zeros that suit a softmax would leave a plain sum of the same input no terms.
    std::vector<SummedOutput> plain, of_exponentials;
    for (const SummedOutput& output : outputs_with_wide_sums(first.producer)) {
        const bool is_plain = exponents_of(data_plan, output.spec_in(data_plan), output.formula_in(data_plan)).empty();
        (is_plain ? plain : of_exponentials).push_back(output);
    }
    run_once_for(plain, session, first, outcome);
    if (!session.device->lost()) run_once_for(of_exponentials, session, first, outcome);
}

}  // namespace runner
