#include "batch/worker_main.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <thread>
#include <tuple>

#include "batch/interrupt.hpp"
#include "device/gpu/gpu_list.hpp"
#include "job/job_message.hpp"
#include "job/scout.hpp"
#include "launch/target_fields.hpp"
#include "result/report.hpp"

namespace runner {
namespace {

/// Whoever reads the parent's output must not wait for our end, nor find a plugin's chatter in the JSON.
void leave_terminal(int output) {
    setpgid(0, 0);  // Ctrl-C is for the parent to handle, and one kill reaches the compilers that we start.
    release_interrupts();
    dup2(Descriptor(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Keeps the last words of a plugin that crashes.
}

/// Nothing if the driver is broken. Each job will then say what is wrong.
std::optional<std::vector<Target>> visible_gpus() {
    try {
        return list_gpus().gpus;
    } catch (const Error&) {
        return std::nullopt;
    }
}

Reply reply_of(const JobRunner& runner) {
    if (runner.lost()) return Reply::last_result;
    return runner.lacks_gpu() ? Reply::result_without_gpu : Reply::result;
}

}  // namespace

void serve_jobs(const WorkerRole& role, Channel& parent, int output) {
    leave_terminal(output);
    std::mutex sending;
    const auto reply = [&](Reply kind, const std::string& text) {
        const std::lock_guard lock(sending);
        parent.send(static_cast<char>(kind) + text);
    };
    const ProgressCallback progress = [&](const Progress& now) { reply(Reply::progress, to_json(now)); };

    if (role.is_scout) {
        Scout scout;
        while (const auto message = parent.receive()) {
            scout.run_ahead_of(job_from_message(*message), progress);
            reply(Reply::scouted, "");
        }
        return;
    }

    // Never destroyed: the parent kills us, and tearing down a lost device could hang.
    JobRunner* const runner = role.device ? new JobRunner(*role.device) : nullptr;
    if (!runner) std::ignore = nice(10);  // The pool fills every core, and the process that feeds the GPU goes first.
    std::jthread lister;  // The first job need not wait for the driver, nor other GPUs for the first job.
    if (role.lists_gpus)
        lister = std::jthread([&] {
            if (const auto gpus = visible_gpus()) reply(Reply::gpus, Archive::pack(*gpus));
        });

    while (const auto message = parent.receive()) {
        const Job job = job_from_message(*message);
        const std::string answer =
            runner ? to_json(runner->run(job, progress)) : to_message(prepare_for_gpu(job, progress));
        if (lister.joinable()) lister.join();
        std::fflush(nullptr);
        reply(runner ? reply_of(*runner) : Reply::preparation, answer);
    }
}

}  // namespace runner
