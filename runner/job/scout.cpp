#include "job/scout.hpp"

#include "compile/toolkit_choice.hpp"
#include "job/devices.hpp"
#include "job/job_options.hpp"
#include "job/preparation.hpp"

namespace runner {

void Scout::run_ahead_of(const Job& job, const ProgressCallback& progress) {
    suit_toolkits_to_driver();
    announce_compile(job, progress);
    const std::shared_ptr<const Planning> from_ptx = plan_job(job, job.gpu, /*wants_cubin=*/false);
    if (!from_ptx->can_run() || sample_for(job, *from_ptx->plan)) return;
    assemble_screens(job.manifest.path, *from_ptx->plan);
    // The worker has made the cubins by now, so they come from the cache.
    if (const auto whole = plan_job(job, job.gpu); whole->plan)
        for (const Step& step : whole->plan->steps)
            registers_[{job.manifest.path, step.kernel.symbol}] = step.kernel.registers;
}

void Scout::assemble_screens(const Path& manifest, Plan plan) {
    for (Step& step : plan.steps) step.kernel.registers = registers_[{manifest, step.kernel.symbol}];
    ScreenCache screens(static_cast<int>(plan.steps.size()));
    screens.start(plan);
    screens.wait();
}

}  // namespace runner
