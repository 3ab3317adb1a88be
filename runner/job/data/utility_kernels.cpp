#include "job/data/utility_kernels.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace runner {
namespace {

// Enough to fill an SM of any GPU, and few enough that the CPU device keeps their registers in cache.
constexpr std::int64_t block_threads = 64;
constexpr std::int64_t most_samples = 4096;
constexpr std::size_t most_modules = 64;

}  // namespace

verify::Format format_of(Scalar scalar) {
    const ScalarFacts& facts = facts_of(scalar);
    return {facts.bytes, facts.is_signed ? 1 : 0, facts.exponent_bits, facts.mantissa_bits};
}

Module& UtilityKernels::module_for(const Program& program) {
    std::unique_ptr<Module>& module = modules_[program.key];
    if (!module) module = device_.load(program);
    return *module;
}

std::shared_ptr<Module> UtilityKernels::reused_module(const Program& program) {
    std::string code = digest(program.cubin.empty() ? program.ptx : program.cubin);
    if (code == reused_digest_) return reused_;
    reused_ = device_.load(program);
    reused_digest_ = std::move(code);
    return reused_;
}

void UtilityKernels::trim() {
    if (modules_.size() > most_modules) modules_.clear();
}

Launch UtilityKernels::launch_over(std::int64_t items) {
    // Enough blocks to fill any GPU, then up to 32 items a thread. Short blocks let the CPU device show its progress.
    const std::int64_t blocks = ceil_div(items, block_threads);
    return {{std::clamp<std::int64_t>(std::max(std::min<std::int64_t>(blocks, 16384), blocks / 32), 1, 1 << 24)},
            {block_threads}};
}

std::optional<Finding> UtilityKernels::run(const Call& call, const std::string& stage) {
    Supervision supervision{.checkers = false,
                            .is_under_test = false,
                            .timeout_seconds = time_limit.seconds,
                            .timeout_spares_progress = time_limit.spares_progress};
    if (progress)
        supervision.progress = [&](const Progress& now) {
            progress({.stage = stage, .fraction = now.fraction, .notice = now.notice});
        };
    const Outcome outcome = device_.launch(call, supervision);
    return outcome.findings.empty() ? std::nullopt : std::optional(outcome.findings.front());
}

void UtilityKernels::run_verifier(const char* kernel, std::int64_t items, std::vector<Bytes> arguments,
                                  std::span<std::byte> result) {
    if (!answer_) answer_ = device_.allocate(most_samples * sizeof(double));
    device_.fill(answer_->address, std::ssize(result), 0);
    arguments.push_back(bytes_of(answer_->address));
    if (const auto failure =
            run({&module_for(*verifier_), kernel, launch_over(items), std::move(arguments)}, "verifying"))
        throw Error(failure->code == Code::timeout ? Code::timeout : Code::environment,
                    "the output could not be verified: " + failure->message, {}, failure->help);
    device_.read(result, answer_->address);
}

template <class T>
T UtilityKernels::ask_verifier(const char* kernel, std::int64_t items, const std::vector<Bytes>& arguments) {
    T answer{};
    if (items > 0) run_verifier(kernel, items, arguments, std::as_writable_bytes(std::span(&answer, 1)));
    return answer;
}

// Each thread of these ends with a reduction, so it is given several items.
constexpr std::int64_t items_per_thread = 8;

verify::Tally UtilityKernels::compare(const verify::ColumnComparison& comparison) {
    return ask_verifier<verify::Tally>("compare", ceil_div(comparison.end - comparison.begin, items_per_thread),
                                       {bytes_of(comparison)});
}

std::vector<double> UtilityKernels::sample(const verify::ColumnComparison& comparison) {
    const std::int64_t count = std::min<std::int64_t>(comparison.end, most_samples);
    std::vector<double> values(count);
    if (count > 0)
        run_verifier("sample", count, {bytes_of(comparison), bytes_of(count)},
                     std::as_writable_bytes(std::span(values)));
    return values;
}

std::uint64_t UtilityKernels::checksum(Address address, std::int64_t bytes) {
    return ask_verifier<std::uint64_t>("checksum", ceil_div(bytes, 8 * items_per_thread),
                                       {bytes_of(address), bytes_of(bytes)});
}

void UtilityKernels::run_idle_kernel() { run({&module_for(*verifier_), "idle", {}, {}}, "timing"); }

verify::Damage UtilityKernels::find_damage(Address address, std::int64_t bytes, std::uint32_t pattern) {
    return ask_verifier<verify::Damage>("find_damage", ceil_div(bytes, items_per_thread),
                                        {bytes_of(address), bytes_of(bytes), bytes_of(pattern)});
}

}  // namespace runner
