#include "job/checking/screen_cache.hpp"

#include <fmt/core.h>

#include "compile/own_ptx.hpp"

namespace runner {
namespace {

constexpr std::size_t most_screens = 64;

screen::ScreenRequest screen_request_for(const Plan& plan, const Step& step) {
    screen::ScreenRequest request{step.program, step.kernel.symbol, step.kernel.registers.value_or(0)};
    request.has_clusters = step.launch.cluster || step.kernel.facts.required_cluster;
    const auto lacks_init = [](const Buffer& buffer) { return !buffer.symbol && !has_init(buffer); };
    // A swap may put one buffer in another's place.
    const bool any_undefined = std::ranges::any_of(plan.buffers, lacks_init);
    for (const Buffer& buffer : plan.buffers) {
        const bool is_input = buffer.access == Access::in && has_init(buffer);
        request.buffers.push_back({.is_input = is_input, .may_be_undefined = any_undefined && !is_input});
    }
    for (const Step::Pointer& pointer : step.pointers) {
        if (pointer.tensor_map) {
            request.buffers[pointer.buffer].has_tensor_map = true;
            ++request.tensor_maps;
        } else if (!pointer.table && !plan.buffers[pointer.buffer].texture) {
            request.pointers.push_back({pointer.argument, pointer.offset, pointer.buffer});
        }
    }
    // A swap makes a second table.
    for (const Step& each : plan.steps) request.other_objects += 2 * each.tables.size();
    return request;
}

std::string key_of(const screen::ScreenRequest& request) {
    std::string key = fmt::format("{} {} {} {} {}", request.program->key, request.symbol, request.has_clusters,
                                  request.other_objects, request.tensor_maps);
    for (const auto& role : request.buffers)
        key += fmt::format(" {:d}{:d}{:d}", role.is_input, role.may_be_undefined, role.has_tensor_map);
    for (const auto& pointer : request.pointers)
        key += fmt::format(" {}+{}:{}", pointer.parameter, pointer.offset, pointer.buffer);
    return key;
}

/// What keeps us from screening a kernel must not keep it from running.
ScreenOrObstacle try_to_make(const screen::ScreenRequest& request) {
    try {
        return {screen::make_screen(request)};
    } catch (const screen::Refusal& refusal) {
        return {.obstacle = fmt::format("the kernel {}", refusal.what())};
    } catch (const std::exception& error) {
        return {.obstacle = fmt::format("no screen could be made ({})", error.what())};
    }
}

}  // namespace

void ScreenCache::start_results(int architecture) {
    if (results_.contains(architecture)) return;
    results_[architecture] = std::async(policy_, built_in_program, "screen_results.ptx", architecture);
}

void ScreenCache::start(const Plan& plan) {
    if (screens_.size() > most_screens) screens_.clear();
    start_results(plan.steps[0].program->architecture);
    for (const Step& step : plan.steps) entry_for(plan, step);
}

const ScreenOrObstacle& ScreenCache::of(const Plan& plan, const Step& step) { return entry_for(plan, step).get(); }

void ScreenCache::stop_tallying(const Plan& plan, const Step& step) {
    screen::ScreenRequest request = screen_request_for(plan, step);
    request.tallies = false;
    screens_[key_of(request)] = std::async(std::launch::deferred, try_to_make, request);
}

const Program& ScreenCache::results_program(int architecture) {
    start_results(architecture);
    return *results_.at(architecture).get();
}

const std::shared_future<ScreenOrObstacle>& ScreenCache::entry_for(const Plan& plan, const Step& step) {
    screen::ScreenRequest request = screen_request_for(plan, step);
    std::shared_future<ScreenOrObstacle>& entry = screens_[key_of(request)];
    if (!entry.valid()) entry = std::async(policy_, try_to_make, std::move(request));
    return entry;
}

}  // namespace runner
