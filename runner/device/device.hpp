#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compile/program.hpp"
#include "result/progress.hpp"
#include "result/result.hpp"

namespace runner {

using Address = std::uint64_t;
using Bytes = std::vector<std::byte>;

/// Device memory, 256-byte aligned and never at address 0, even when empty. Freed by its destructor.
struct Memory {
    virtual ~Memory() = default;

    Address address = 0;
    std::int64_t bytes = 0;
    /// Mapped bytes on either side, in which a stray write raises no fault. The CPU device has none.
    std::int64_t slack_before = 0, slack_after = 0;
};

/// A loaded program. Each load starts from the variables' initial values.
class Module {
public:
    struct Variable {
        Address address = 0;
        std::int64_t bytes = 0;
    };

    virtual ~Module() = default;
    virtual Variable variable(const std::string& symbol) = 0;
};

struct Call {
    Module* module = nullptr;
    std::string symbol;
    Launch launch;
    std::vector<Bytes> arguments;  ///< One for each parameter.
};

/// What the checkers need to know of a buffer that a user's kernel is given.
struct BufferFacts {
    Address address = 0;
    std::int64_t bytes = 0;
    std::string name;
    std::int64_t element_bytes = 1;
    std::vector<std::int64_t> shape;
    bool initialized = true;  ///< Before the first launch of a run.
};

/// Runs only as many blocks as fit a budget: the first, the last, the other corners, then ones spread between.
struct Sample {
    std::int64_t warp_instructions = 0;
    std::int64_t max_blocks = 0;
    /// If not 0: once the first and last blocks and this many instructions have run, no further block is started.
    std::int64_t enough_instructions = 0;
};

/// How to run a user's kernel.
struct Supervision {
    std::vector<BufferFacts> buffers;
    /// False for the later steps of a run: what earlier steps wrote counts as initialised.
    bool first_launch = true;
    bool checkers = true;  ///< CPU only. Without them, a stray access is still a finding and never harms the process.
    double timeout_seconds = 10;
    bool timeout_spares_progress = true;  ///< CPU only: the clock starts again whenever a block finishes.
    std::optional<Sample> sample;         ///< CPU only.
    ProgressCallback progress;
};

struct Outcome {
    std::vector<Finding> findings;
    /// Every thread of every block ran to its end, so the output can be verified.
    bool finished = false;
    std::int64_t blocks_finished = 0;
    std::int64_t warp_instructions = 0;  ///< CPU only.
    std::vector<std::string> checks;     ///< The names of the checkers' findings, for the checkers that ran.
    std::string printed;                 ///< Device printf, cut at `printf_cap` with a line that says so.
    std::optional<double> microseconds;  ///< GPU only. Between two events, with the cost of queueing in it.
};

constexpr std::size_t printf_cap = 64 << 10;

inline std::string cap_printed(std::string text) {
    if (text.size() <= printf_cap) return text;
    return text.substr(0, printf_cap) + "\n[the kernel's output is cut at " + std::to_string(printf_cap >> 10) +
           " KiB]\n";
}

/// Calls take effect in order. A machine's refusal is thrown as Error: out-of-memory or environment.
class Device {
public:
    virtual ~Device() = default;

    virtual DeviceLabel label() const = 0;
    virtual std::int64_t free_bytes() const = 0;
    /// After a fault or a time-out on a GPU, only a new process can use it again.
    virtual bool lost() const { return false; }

    /// The contents are unspecified.
    virtual std::unique_ptr<Memory> allocate(std::int64_t bytes) = 0;
    virtual void write(Address to, std::span<const std::byte> from) = 0;
    virtual void read(std::span<std::byte> to, Address from) = 0;
    virtual void copy(Address to, Address from, std::int64_t bytes) = 0;
    /// Each byte gets the byte of `pattern` (little-endian) that its address modulo 4 selects.
    virtual void fill(Address to, std::int64_t bytes, std::uint32_t pattern) = 0;

    virtual std::unique_ptr<Module> load(const Program& program) = 0;
    /// Runs a kernel to its end. What the kernel does wrong is in the outcome, and is not thrown.
    virtual Outcome launch(const Call& call, const Supervision& supervision) = 0;
};

}  // namespace runner
