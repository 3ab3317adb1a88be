#include "job/data/python_interpreter.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/lists.hpp"
#include "base/pages.hpp"
#include "base/resources.hpp"
#include "job/data/npy.hpp"
#include "job/data/save_buffer.hpp"

namespace runner {
namespace {

constexpr const char* python_help = "Python plugins run under the `python3` on the PATH: 3.9 or newer, with NumPy";
/// The window's slots are used in turn. Python copies several at once, each on a core, while we serve the next.
constexpr std::int64_t slot_bytes = 4 << 20, slot_count = 8, window_bytes = slot_count * slot_bytes;

nlohmann::json unless_failure(nlohmann::json answer) {
    if (!answer.contains("error")) return answer;
    PythonFailure failure{.message = answer.at("error"), .help = answer.at("help")};
    for (const nlohmann::json& frame : answer.at("frames"))
        failure.frames.push_back({{frame.at("file"), frame.at("line")}, frame.at("function"), frame.at("is_library")});
    throw std::move(failure);
}

nlohmann::json request_to_choose(const Plugin& plugin, std::uint64_t seed) {
    return {{"method", "choose"}, {"name", plugin.name}, {"file", plugin.file.string()}, {"seed", seed}};
}

}  // namespace

std::span<std::byte> PythonInterpreter::window() {
    if (!window_) {
        window_file_ = Descriptor(memfd_create("python", 0));  // Python inherits it.
        void* const memory = mmap(nullptr, window_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, window_file_.get(), 0);
        if (memory == MAP_FAILED || ftruncate(window_file_.get(), window_bytes) != 0)
            throw Error(Code::environment, "there is no memory to share with Python");
        window_ = static_cast<std::byte*>(memory);
    }
    return {window_, window_bytes};
}

void PythonInterpreter::start() {
    window();
    const std::string script(resource("runner/plugin/python/interpreter.py"));
    const std::optional<Path> cache = cache_folder();
    const Path bytecode = cache ? *cache / "python" : "";
    try {
        child_.emplace(
            std::vector<std::string>{"python3", "-u", "-c", script, std::to_string(window_file_.get()), bytecode});
    } catch (const Error& error) {
        throw Error(Code::environment, error.what(), {}, python_help);
    }
    answers_due_ = 1;  // It says when it has started up.
}

std::string PythonInterpreter::end() {
    child_->kill();
    std::string fate = child_->wait();
    child_.reset();
    has_started_up_ = false;
    ++edition_;
    return fate;
}

void PythonInterpreter::post(const nlohmann::json& request) {
    if (!child_) throw PythonFailure{"Python has ended"};
    child_->channel().send(request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    ++answers_due_;
}

nlohmann::json PythonInterpreter::receive() {
    const std::optional<std::string> text = child_->channel().receive();
    if (!text && !has_started_up_)
        throw Error(Code::environment, "python3 " + end() + " before it could load a plugin", {}, python_help);
    if (!text) throw PythonFailure{"Python " + end()};
    has_started_up_ = true;
    --answers_due_;
    nlohmann::json answer = nlohmann::json::parse(*text);
    if (answer.contains("files")) answer["files"].get_to(files_read_);
    return answer;
}

nlohmann::json PythonInterpreter::ask(const nlohmann::json& request) {
    post(request);
    while (answers_due_ > 1) receive();
    return unless_failure(receive());
}

void PythonInterpreter::warm_up(const Plugin& plugin, std::int64_t array_bytes) {
    if (child_) return;
    try {
        start();
        post(request_to_choose(plugin, 0));
        // The job may yet be refused for its size, and the CPU device needs room too.
        if (array_bytes >= large_array_bytes && array_bytes <= available_host_bytes() / 4)
            post({{"method", "expect_arrays"}, {"bytes", array_bytes}});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the call fails in the same way.
    }
}

void PythonInterpreter::end_if_stale() {
    if (ask({{"method", "look_for_edits"}}).at("is_stale")) end();
}

int PythonInterpreter::edition() {
    try {
        if (has_started_up_) end_if_stale();
    } catch (const PythonFailure&) {  // NOLINT(bugprone-empty-catch): it was killed while idle, and starts again.
    }
    return edition_;
}

void PythonInterpreter::choose(const Plugin& plugin, std::uint64_t seed) {
    if (child_ && !has_started_up_) end_if_stale();  // An earlier job may have warmed it up.
    if (!child_) start();
    add_once(plugin_files_, plugin.file.string());
    ask(request_to_choose(plugin, seed));
}

void PythonInterpreter::add_array(const ScopeBuffer& array, bool is_scalar, const Reader& read) {
    ask({{"method", "add_array"},
         {"descr", numpy_descr_of(array)},
         {"shape", numpy_shape_of(array)},
         {"is_scalar", is_scalar}});
    for (std::int64_t done = 0; done < array.bytes(); done += slot_bytes) {
        const std::int64_t bytes = std::min(slot_bytes, array.bytes() - done), place = done % window_bytes;
        if (answers_due_ == slot_count) unless_failure(receive());
        read({window_ + place, static_cast<std::size_t>(bytes)}, done);
        post({{"method", "take_piece"}, {"offset", done}, {"bytes", bytes}, {"place", place}});
    }
    while (answers_due_ > 0) unless_failure(receive());
}

void PythonInterpreter::add_text(const std::string& text) { ask({{"method", "add_text"}, {"text", text}}); }

double PythonInterpreter::call(int count) { return ask({{"method", "call"}, {"count", count}}).at("seconds"); }

ArrayLayout PythonInterpreter::result_layout() {
    const std::size_t header_bytes = ask({{"method", "give_header"}}).at("bytes");
    return parse_npy_header({reinterpret_cast<const char*>(window_), header_bytes});
}

void PythonInterpreter::read_result(std::int64_t offset, std::int64_t bytes, const Writer& write) {
    const std::lock_guard lock(reading_);
    const auto piece_at = [&](std::int64_t done) {
        return window().subspan(done % window_bytes, std::min(slot_bytes, bytes - done));
    };
    const auto ask_for = [&](std::int64_t done) {
        if (done >= bytes) return;
        post({{"method", "give_piece"},
              {"offset", offset + done},
              {"bytes", piece_at(done).size()},
              {"place", done % window_bytes}});
    };
    while (answers_due_ > 0) receive();  // Those of a read that failed midway.
    for (std::int64_t done = 0; done < window_bytes; done += slot_bytes) ask_for(done);
    for (std::int64_t done = 0; done < bytes; done += slot_bytes) {
        unless_failure(receive());
        write(piece_at(done), offset + done);
        ask_for(done + window_bytes);
    }
}

void PythonInterpreter::forget_call() { post({{"method", "forget_call"}}); }

std::vector<std::string> PythonInterpreter::files_behind(const std::vector<std::string>& inputs) const {
    const bool has_plugin = std::ranges::find_first_of(inputs, plugin_files_) != inputs.end();
    return has_plugin ? files_read_ : std::vector<std::string>();
}

PythonInterpreter& python() {
    static PythonInterpreter interpreter;
    return interpreter;
}

}  // namespace runner
