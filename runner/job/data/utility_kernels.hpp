#pragma once

#include <map>
#include <memory>
#include <string>

#include "device/device.hpp"
#include "job/data/time_limit.hpp"
#include "plugin/device/verify.hpp"

namespace runner {

template <class T>
Bytes bytes_of(const T& value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    return {bytes.begin(), bytes.end()};
}

/// The built-in program with the verifying kernels.
constexpr std::string_view verifier_program = "verifier.ptx";

/// How the verifying kernels are told of a type.
verify::Format format_of(Scalar scalar);

/// Runs the runner's own kernels on a device, and keeps them loaded between jobs.
class UtilityKernels {
public:
    UtilityKernels(Device& device, std::shared_ptr<const Program> verifier)
        : device_(device), verifier_(std::move(verifier)) {}

    Device& device() const { return device_; }
    /// The program, loaded on its first use.
    Module& module_for(const Program& program);
    /// For a user's program that no launch can change. Only the last is kept, for a sweep that runs it again and again.
    std::shared_ptr<Module> reused_module(const Program& program);
    /// Unloads the modules if there are many. Call it between jobs.
    void trim();

    /// A grid-stride launch over this many items.
    static Launch launch_over(std::int64_t items);
    /// With the checkers off. Returns what went wrong, if anything did.
    std::optional<Finding> run(const Call& call, const std::string& stage);

    verify::Tally compare(const verify::ColumnComparison& comparison);
    /// Right values from all over the buffer.
    std::vector<double> sample(const verify::ColumnComparison& comparison);
    std::uint64_t checksum(Address address, std::int64_t bytes);
    verify::Damage find_damage(Address address, std::int64_t bytes, std::uint32_t pattern);
    void run_idle_kernel();

    TimeLimit time_limit;
    ProgressCallback progress;

private:
    /// Runs a kernel of the verifier whose last argument is where it puts a zeroed result.
    void run_verifier(const char* kernel, std::int64_t items, std::vector<Bytes> arguments,
                      std::span<std::byte> result);
    template <class T>
    T ask_verifier(const char* kernel, std::int64_t items, const std::vector<Bytes>& arguments);

    Device& device_;
    std::shared_ptr<const Program> verifier_;
    std::map<std::string, std::unique_ptr<Module>> modules_;
    std::string reused_digest_;
    std::shared_ptr<Module> reused_;
    std::unique_ptr<Memory> answer_;
};

}  // namespace runner
