#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "job/data/array_layout.hpp"
#include "plugin/scope.hpp"
#include "plugin/search.hpp"

namespace runner {

/// An exception in a plugin, or the end of the interpreter.
struct PythonFailure {
    struct Frame {
        Location location;
        std::string function;
        bool is_library = false;
    };

    std::string message;
    std::vector<Frame> frames;  ///< Innermost first.
    std::string help;
};

/// The `python3` that runs this process's plugins. plugin/python/interpreter.py is its script.
///
/// Arrays pass in pieces through a window of shared memory, into NumPy's own. Whole arrays in shared memory would take
/// four times as long, since it has no huge pages. The functions throw PythonFailure, or Error (environment) if there
/// is no Python with NumPy.
class PythonInterpreter {
public:
    /// Gives the bytes of an array from an offset on.
    using Reader = std::function<void(std::span<std::byte>, std::int64_t)>;
    /// Takes them.
    using Writer = std::function<void(std::span<const std::byte>, std::int64_t)>;

    /// From this size on, getting memory ready for an array saves more time than it takes.
    static constexpr std::int64_t large_array_bytes = 128 << 20;

    /// If it is not running yet, starts it and has it import the plugin. It neither waits nor fails.
    /// `array_bytes`: of the call's arguments and result, for which it then gets memory ready.
    void warm_up(const Plugin& plugin, std::int64_t array_bytes);

    /// Begins a call, with no arguments so far.
    void choose(const Plugin& plugin, std::uint64_t seed);
    /// `is_scalar`: the plugin gets the array's one element.
    void add_array(const ScopeBuffer& array, bool is_scalar, const Reader& read);
    void add_text(const std::string& text);
    /// Calls the plugin `count` times, and returns the seconds that this took.
    double call(int count);
    /// What the last call returned.
    ArrayLayout result_layout();
    /// Hands on some of its bytes, piece by piece. Several threads may call this at once.
    void read_result(std::int64_t offset, std::int64_t bytes, const Writer& write);
    /// The memory that a Reader fills and a Writer is given.
    std::span<std::byte> window();
    /// Lets Python free the arguments and the result.
    void forget_call();

    /// Changes when earlier results can no longer be trusted, as after an edit to a file that a plugin has read.
    int edition();
    /// The files that plugins have read, if one of `inputs` is a plugin that has run.
    std::vector<std::string> files_behind(const std::vector<std::string>& inputs) const;

private:
    void start();
    /// Returns how it ended.
    std::string end();
    void end_if_stale();
    /// Sends a request, whose answer is left for later.
    void post(const nlohmann::json& request);
    /// The oldest answer that is due.
    nlohmann::json receive();
    /// The answer to this request. Those to earlier ones are dropped.
    nlohmann::json ask(const nlohmann::json& request);

    std::optional<Child> child_;
    Descriptor window_file_;
    std::byte* window_ = nullptr;
    std::mutex reading_;
    int answers_due_ = 0;
    bool has_started_up_ = false;
    int edition_ = 0;
    std::vector<std::string> plugin_files_, files_read_;
};

/// One serves all devices and all jobs of a process, since PyTorch takes seconds to import.
PythonInterpreter& python();

}  // namespace runner
