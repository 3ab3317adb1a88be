// Holds both devices to what an H100 computed. docs/install.md says how to record it, and how to see differences.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstdlib>
#include <sstream>

#include "base/hash.hpp"
#include "base/process.hpp"
#include "device/conformance/hopper_cases.hpp"
#include "device/conformance/results.hpp"
#include "device/conformance/texture_cases.hpp"
#include "device/conformance/warpgroup_cases.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/gpu/gpu_device.hpp"
#include "support/environment.hpp"
#include "support/support.hpp"

namespace runner::conformance {
namespace {

constexpr std::string_view separator = " = ";

/// Cases whose results on an H100 are stored in one file.
struct Recording {
    Recording(const std::string& file, std::vector<Case> recorded)
        : path(test::project_path("tests/device/conformance") / file), cases(std::move(recorded)) {
        std::istringstream lines(read_file(path).value());
        for (std::string line; std::getline(lines, line);) {
            const std::size_t at = line.find(separator);
            summaries[line.substr(0, at)] = line.substr(at + separator.size());
        }
    }

    Path path;
    std::vector<Case> cases;
    std::map<std::string, std::string> summaries;  ///< By the case's name.
};

const Recording& instructions() {
    static const Recording recording("h100.txt", [] {
        std::vector<Case> all = instruction_cases(read_own("instructions.txt"));
        for (const char* file : {"language.cu", "groups.cu", "cub.cu"})
            for (const Case& test : kernel_cases(file)) all.push_back(test);
        return all;
    }());
    return recording;
}

const Recording& barriers_and_copies() {
    static const Recording recording("h100_copies.txt", hopper_cases());
    return recording;
}

const Recording& warpgroups() {
    static const Recording recording("h100_warpgroups.txt", warpgroup_cases());
    return recording;
}

const Recording& textures() {
    static const Recording recording("h100_textures.txt", texture_cases());
    return recording;
}

/// Where the H100's whole results for a case are, if CONFORMANCE_RAW names a folder for them.
std::optional<Path> raw_path(const Case& test) {
    const char* folder = std::getenv("CONFORMANCE_RAW");
    return folder == nullptr ? std::nullopt : std::optional(Path(folder) / digest(test.name));
}

void check_against_h100(const Recording& recording, const Case& test, const std::string& results) {
    const std::map<std::string, std::string>& summaries = recording.summaries;
    const auto stored = summaries.find(test.name);
    const std::optional<std::string> raw = raw_path(test) ? read_file(*raw_path(test)) : std::nullopt;
    const std::string details = raw ? describe_differences(test, results, *raw) : "";
    const bool same = stored != summaries.end() && agrees(test, results, stored->second) && details.empty();
    CHECK_MESSAGE(same, test.name, ": ", raw ? details : results.substr(test.result_rows * row_bytes));
}

/// The results of each case. A fault costs the process its GPU, so another then takes over.
std::vector<std::string> results_on_gpu(const std::vector<Case>& cases) {
    std::vector<std::string> results;
    while (results.size() < cases.size()) {
        const std::size_t first = results.size();
        Child child([&](Channel& channel) {
            const std::unique_ptr<GpuDevice> gpu = open_gpu(0);
            if (!gpu) return;
            Bench bench(*gpu);
            for (std::size_t i = first; i < cases.size() && !gpu->lost(); ++i) channel.send(bench.run(cases[i]));
        });
        while (const std::optional<std::string> message = child.channel().receive()) results.push_back(*message);
        REQUIRE_MESSAGE(results.size() > first, "the GPU did not run ", cases[first].name);
    }
    return results;
}

void check_gpu(const Recording& recording) {
    const std::vector<Case>& cases = recording.cases;
    const std::vector<std::string> results = results_on_gpu(cases);
    if (std::getenv("CONFORMANCE_RECORD") != nullptr) {
        std::string text;
        for (std::size_t i = 0; i < cases.size(); ++i) {
            text += fmt::format("{}{}{}\n", cases[i].name, separator, summarize(cases[i], results[i]));
            if (raw_path(cases[i])) write_file(*raw_path(cases[i]), results[i]);
        }
        return write_file(recording.path, text);
    }
    for (std::size_t i = 0; i < cases.size(); ++i) check_against_h100(recording, cases[i], results[i]);
}

void check_cpu(const Recording& recording) {
    const std::unique_ptr<CpuDevice> cpu = open_cpu(2);
    Bench bench(*cpu);
    for (const Case& test : recording.cases) check_against_h100(recording, test, bench.run(test));
}

TEST_CASE("conformance: the CPU gives the H100's results") {
    const char* vectors = nullptr;
    SUBCASE("portable") { vectors = "portable"; }
    SUBCASE("avx2") { vectors = "avx2"; }
    SUBCASE("avx512") { vectors = "avx512"; }
    const test::EnvironmentSetting chosen("RUNNER_CPU_VECTORS", vectors);
    check_cpu(instructions());
    check_cpu(warpgroups());
}

TEST_CASE("conformance: the CPU's barriers and copies give the H100's results") { check_cpu(barriers_and_copies()); }

TEST_CASE("conformance: the CPU's textures give the H100's results") { check_cpu(textures()); }

TEST_CASE("conformance: the CPU names the feature that it lacks") {
    const std::unique_ptr<CpuDevice> cpu = open_cpu(1);
    Bench bench(*cpu);
    const std::pair<std::string, std::string> lacking[] = {
        {"wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 4*f32 b64 b64 b32 0 1 1 1 0 0",
         "sparse matrix products"},
        {"suld.b.1d.b32.trap 1*b32 [out]", "surfaces"},
        {"tex.3d.v4.f32.f32 4*f32 [out]", "3-D textures"},
        {"tex.a2d.v4.f32.f32 4*f32 [out]", "layered textures"},
        {"tex.level.2d.v4.f32.f32 4*f32 [out] f32", "mipmapped textures"},
        {"tld4.r.2d.v4.f32.f32 4*f32 [out]", "texture gathers"}};
    for (const auto& lack : lacking)
        CHECK_MESSAGE(test::contains(bench.run(instruction_cases(lack.first).at(0)), lack.second + " need a GPU"),
                      lack.first);
}

TEST_CASE("conformance: the CPU refuses what it does not know, and ignores no modifier") {
    const std::unique_ptr<CpuDevice> cpu = open_cpu(1);
    Bench bench(*cpu);
    for (const Case& test :
         instruction_cases("add.odd.{s32,f32,f64,f16} T T T\n"
                           "add.sat.u32 T T T\n"
                           "fma.rn.oob.f16 T T T T\n"
                           "{max,add}.f32 T T T T\n"
                           "cvt.rs.f16x2.f32 D T T b32\n"
                           "cvt.rn.satfinite.e2m1x2.f32 b16 T T\n"
                           "vadd.s32.s32.s32 T T T\n"
                           "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 8*T 2*b32 2*b32 8*T\n"
                           "mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 4*T 2*T 2*T 4*T T 0"))
        CHECK_MESSAGE(test::contains(bench.run(test), "[unsupported-instruction]"), test.name);
}

TEST_CASE("conformance: the GPU gives the stored results" * doctest::skip(!test::has_gpu())) {
    check_gpu(instructions());
}

TEST_CASE("conformance: the GPU's barriers and copies give the stored results" * doctest::skip(!test::has_gpu())) {
    check_gpu(barriers_and_copies());
}

TEST_CASE("conformance: the GPU's warpgroups and textures give the stored results" * doctest::skip(!test::has_gpu())) {
    check_gpu(warpgroups());
    check_gpu(textures());
}

}  // namespace
}  // namespace runner::conformance
