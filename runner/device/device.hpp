#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compile/program.hpp"
#include "device/tensor_map.hpp"
#include "device/texture.hpp"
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

/// Keeps host memory page-locked until its destructor.
struct PageLock {
    virtual ~PageLock() = default;
};

/// A loaded program. Each load starts from the variables' initial values.
class Module {
public:
    struct Variable {
        Address address = 0;
        std::int64_t bytes = 0;
    };

    virtual ~Module() = default;
    /// Throws Error if there is none.
    virtual Variable variable(const std::string& symbol) = 0;
    /// For a variable of the PTX, which the assembler may have dropped.
    virtual std::optional<Variable> find_variable(const std::string& symbol) { return variable(symbol); }
    /// Does now what the first launch of this kernel would have to.
    virtual void load_kernel(const std::string& /*symbol*/) {}
};

struct Call {
    Module* module = nullptr;
    std::string symbol;
    Launch launch;
    std::vector<Bytes> arguments;  ///< One for each parameter.
    Dim3 grid_unit;                ///< The blocks that one step of the grid stands for: a cluster, with __block_size__.
};

/// The call's launch with a grid that counts blocks, and with the cluster that its kernel may declare.
inline Launch launch_in_blocks(const Call& call, const std::optional<Dim3>& required_cluster) {
    Launch launch = call.launch;
    if (!launch.cluster) launch.cluster = required_cluster;
    for (int axis = 0; axis < 3; ++axis) launch.grid[axis] *= call.grid_unit[axis];
    return launch;
}

/// What the checkers need to know of a buffer that a user's kernel is given.
struct BufferFacts {
    Address address = 0;
    std::int64_t bytes = 0;
    std::string name;
    std::int64_t element_bytes = 1;
    std::vector<std::int64_t> shape;
    bool initialized = true;    ///< Before the first launch of a run.
    std::vector<bool> padding;  ///< For each byte of a struct: whether it is in no member. Empty for numbers.
    /// If it is not `initialized`: a bit for each byte that has been written all the same, from the lowest bit on.
    std::span<const std::byte> written_bits;
};

/// Runs only as many blocks as fit a budget: the first, the last, the other corners, then ones spread between.
struct Sample {
    std::int64_t warp_instructions = 0;
    std::int64_t max_blocks = 0;
    /// If not 0: once the first and last blocks and this many instructions have run, no further block is started.
    std::int64_t enough_instructions = 0;
    /// If not empty: just these blocks run, by their flat index, each with the rest of its cluster. No two may share
    /// one.
    std::span<const std::int64_t> blocks;
    /// The blocks must stand for the whole grid, wherever the budget ends. So they are spread evenly from the start,
    /// and of the corners only the first and the last are sure of a turn.
    bool is_representative = false;
    /// Those blocks are known to need nothing that the others do, so all that they raise is real.
    bool stands_alone = false;
};

/// The order in which the CPU device starts blocks, and gives a block's warps their turns. A GPU may take any.
enum class WarpOrder {
    rising,
    falling,
    /// Rising, but many blocks at once, and each atomic or write to a flag comes only when no other warp can go on.
    late_signals,
};

/// How to run a user's kernel.
struct Supervision {
    std::vector<BufferFacts> buffers;
    /// False for the later steps of a run: what earlier steps wrote counts as initialised.
    bool first_launch = true;
    bool checkers = true;  ///< CPU only. Without them, a stray access is still a finding and never harms the process.
    bool is_under_test = true;  ///< False for what the runner adds: screens, fills, references and comparisons.
    double timeout_seconds = 10;
    bool timeout_spares_progress = true;  ///< CPU only: the clock starts again whenever a block finishes.
    std::optional<Sample> sample;         ///< CPU only.
    WarpOrder order = WarpOrder::rising;  ///< CPU only.
    ProgressCallback progress;
    /// The kernel's source as compiled with -G, or nothing. It is asked for only to name a local array in a finding.
    std::function<std::string()> unoptimised_ptx;
};

struct Outcome {
    std::vector<Finding> findings;
    /// Every thread of every block ran to its end, so the output can be verified.
    bool finished = false;
    std::int64_t blocks_finished = 0;
    bool has_aborted_block = false;  ///< CPU only. One trapped, or could never have gone on.
    /// CPU only. It met an undefined value or two stores of one value, so other values might have made a fault.
    bool depended_on_values = false;
    std::int64_t warp_instructions = 0;  ///< CPU only.
    std::vector<Check> checks;           ///< The checkers that ran.
    std::string printed;                 ///< Device printf, cut at `printf_cap` with a line that says so.
    std::optional<double> microseconds;  ///< GPU only. Between two events, with the cost of queueing in it.
};

constexpr std::size_t printf_cap = 64 << 10;

inline std::string cap_printed(std::string text) {
    if (text.size() <= printf_cap) return text;
    return text.substr(0, printf_cap) + "\n[the kernel's output is cut at " + std::to_string(printf_cap >> 10) +
           " KiB]\n";
}

/// Measures work by the device's own clock.
class DeviceTimer {
public:
    enum class Direction { to_device, to_host };

    virtual ~DeviceTimer() = default;

    /// Returns the microseconds that the calls take together, `count` times over. `prepare` runs before each round and
    /// is not timed. The events' own cost is included: no calls give just that. Each kernel must have been launched
    /// before. A fault or a hang is thrown as Error.
    virtual std::vector<double> time(std::span<const Call> calls, int count, const std::function<void()>& prepare,
                                     double timeout_seconds) = 0;
    /// The same for a copy of this many bytes from or to page-locked host memory.
    virtual std::vector<double> time_copy(Direction direction, std::int64_t bytes, int count) = 0;

    /// Whether the times so far include the host's cost of queueing, since the stream could not be held meanwhile.
    virtual bool counts_queueing() const { return false; }
    virtual std::int64_t l2_bytes() const = 0;
    virtual double clock_hertz() const = 0;
};

/// Asking for a device's free memory costs more than a smaller job does, and an allocation that fails says the same.
constexpr std::int64_t least_bytes_to_ask_for = 16 << 20;

/// Calls take effect in order. A machine's refusal is thrown as Error: out-of-memory or environment.
class Device {
public:
    /// Writes the bytes [begin, end) of the allocation that starts at `start`.
    using RangeWriter = std::function<void(Address start, std::int64_t begin, std::int64_t end)>;

    virtual ~Device() = default;

    virtual DeviceLabel label() const = 0;
    virtual std::int64_t free_bytes() const = 0;
    /// The most memory that the checkers take, beside buffers of these sizes.
    virtual std::int64_t checker_bytes(std::int64_t /*read_only_bytes*/, std::int64_t /*written_bytes*/) const {
        return 0;
    }
    /// Whether a stray write near a buffer raises no fault, and must be looked for in the slack around it.
    virtual bool has_guards() const { return false; }
    /// Whether unmapped pages lie beyond that slack. If not, a write that goes further is not seen.
    virtual bool has_guard_pages() const { return false; }
    /// After a fault or a time-out on a GPU, only a new process can use it again.
    virtual bool lost() const { return false; }

    /// The contents are unspecified.
    virtual std::unique_ptr<Memory> allocate(std::int64_t bytes) = 0;
    /// Memory with the contents that `writer` gives it. A device may put that off until a range is first touched, so
    /// what the writer refers to must outlive the memory's use.
    virtual std::unique_ptr<Memory> allocate_with(std::int64_t bytes, const RangeWriter& writer) {
        std::unique_ptr<Memory> memory = allocate(bytes);
        writer(memory->address, 0, bytes);
        return memory;
    }
    virtual void write(Address to, std::span<const std::byte> from) = 0;
    virtual void read(std::span<std::byte> to, Address from) = 0;
    /// Speeds up `read` and `write` with this host memory. Null if the device cannot.
    virtual std::unique_ptr<PageLock> lock_pages(std::span<std::byte> /*memory*/) { return nullptr; }
    virtual void copy(Address to, Address from, std::int64_t bytes) = 0;
    /// Each byte gets the byte of `pattern` (little-endian) that its address modulo 4 selects.
    virtual void fill(Address to, std::int64_t bytes, std::uint32_t pattern) = 0;

    /// Throws Error if the device has no such texture.
    virtual std::unique_ptr<Texture> make_texture(const TextureRequest& /*request*/) {
        throw Error(Code::unsupported_instruction, "textures need a GPU");
    }
    /// The CUtensorMap that a kernel on this device takes. The map must keep the driver's rules.
    virtual TensorMapBytes encode(const TensorMap& map) {
        TensorMapBytes bytes{};
        std::memcpy(bytes.data(), &map, sizeof map);
        return bytes;
    }
    /// Null if times on this device say nothing about a GPU.
    virtual DeviceTimer* timer() { return nullptr; }

    virtual std::unique_ptr<Module> load(const Program& program) = 0;
    /// Runs a kernel to its end. What the kernel does wrong is in the outcome, and is not thrown.
    virtual Outcome launch(const Call& call, const Supervision& supervision) = 0;
};

}  // namespace runner
