#include "job/data/run_precision.hpp"

#include <map>
#include <mutex>

namespace runner {
namespace {

/// Remembered, since a sweep runs one kernel thousands of times.
ptx::Arithmetic arithmetic_of_step(const Step& step) {
    constexpr std::size_t most_remembered = 256;
    static std::mutex mutex;
    static std::map<std::string, ptx::Arithmetic> known;
    const std::scoped_lock lock(mutex);
    const std::string key = step.program->key + step.kernel.symbol;
    if (const auto found = known.find(key); found != known.end()) return found->second;
    if (known.size() >= most_remembered) known.clear();
    const ptx::Module module = ptx::parse(step.program->ptx);
    const auto kernel = std::ranges::find(module.functions, step.kernel.symbol, &ptx::Function::name);
    return known[key] = ptx::arithmetic_of(module, *kernel);
}

ptx::Arithmetic arithmetic_of_run(const Plan& plan) {
    const bool repeats =
        !plan.loops.empty() || std::ranges::any_of(plan.steps, [](const Step& step) { return step.repeat > 1; });
    ptx::Arithmetic run;
    // A second round shows what a launch makes of its own results.
    for (int round = 0; round < (repeats ? 2 : 1); ++round)
        for (const Step& step : plan.steps) add_launch(run, arithmetic_of_step(step));
    if (repeats && run.roundings > 0) run.roundings = ptx::endless_chain;
    return run;
}

}  // namespace

Precision precision_for(const Plan& plan, const Field& output) {
    std::vector<Scalar> inputs;
    for (const Buffer& buffer : plan.buffers) {
        for (const Field& field : buffer.fields) {
            // Of several launches, one's output may be the next one's input.
            const bool is_passed_on = plan.steps.size() > 1 && field.expect && &field != &output;
            if (field.init || is_passed_on) inputs.push_back(field.type.scalar);
        }
    }
    if (facts_of(output.type.scalar).is_float())
        return precision_of(arithmetic_of_run(plan), output.type.scalar, inputs);
    const bool has_doubles = std::ranges::count(inputs, Scalar::f64) > 0;
    return precision_of(arithmetic_of_run(plan), has_doubles ? Scalar::f64 : Scalar::f32, inputs);
}

}  // namespace runner
