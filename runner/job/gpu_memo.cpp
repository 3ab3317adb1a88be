#include "job/gpu_memo.hpp"

#include <fmt/core.h>

#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"

namespace runner {
namespace {

std::string line_for(const Target& gpu) {
    return fmt::format("{} {} {} {}\n", gpu.architecture, gpu.sm_count, gpu.memory_bytes, gpu.name);
}

std::optional<Path> memo_file() {
    const auto folder = cache_folder();
    return folder ? std::optional(*folder / "last-gpu") : std::nullopt;
}

}  // namespace

Target likely_gpu() {
    const auto file = memo_file();
    std::istringstream line(file ? read_file(*file).value_or("") : "");
    Target seen;
    line >> seen.architecture >> seen.sm_count >> seen.memory_bytes >> std::ws;
    if (!std::getline(line, seen.name) || seen.architecture < 50 || seen.sm_count < 1) return find_target("h100");
    Target gpu = target_for_architecture(seen.architecture);
    gpu.name = seen.name;
    gpu.architecture = seen.architecture;
    gpu.sm_count = seen.sm_count;
    gpu.memory_bytes = seen.memory_bytes;
    return gpu;
}

void remember_gpu(const Target& gpu) {
    const auto file = memo_file();
    try {
        if (file && read_file(*file) != line_for(gpu)) write_file(*file, line_for(gpu));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next run guesses again.
    }
}

}  // namespace runner
