#include "batch/job_message.hpp"

#include <nlohmann/json.hpp>

#include "result/report.hpp"

namespace runner {
namespace {

using nlohmann::json;

template <class T>
json pack(const T& value) {
    return value;
}
json pack(const Path& path) { return path.string(); }
json pack(const Result& result) { return to_json(result); }
template <class T>
json pack(const std::optional<T>& value) {
    return value ? pack(*value) : json();
}

template <class T>
void unpack(const json& packed, T& value) {
    packed.get_to(value);
}
void unpack(const json& packed, Path& path) { path = packed.get<std::string>(); }
void unpack(const json& packed, Result& result) { result = result_from_json(packed.get<std::string>()); }
template <class T>
void unpack(const json& packed, std::optional<T>& value) {
    if (!packed.is_null()) unpack(packed, value.emplace());
}

/// The bindings stop compiling when a member is added, so none can be forgotten.
void with_members(auto& job, const auto& visit) {
    auto& [manifest, overrides, mode, target, seed, timeout, sample, fixes, save, baseline, to_beat, at_length,
           prepared] = job;
    auto& [set, kernel, grid, block, shared] = overrides;
    visit(manifest, set, kernel, grid, block, shared, mode, target, seed, timeout, sample, fixes, save, baseline,
          to_beat, at_length, prepared);
}

}  // namespace

// CBOR, since a path need not be UTF-8.
std::string to_message(const Job& job) {
    json members = json::array();
    with_members(job, [&](const auto&... member) { (members.push_back(pack(member)), ...); });
    std::string message;
    json::to_cbor(members, message);
    return message;
}

Job job_from_message(std::string_view message) {
    const json members = json::from_cbor(message);
    Job job;
    std::size_t next = 0;
    with_members(job, [&](auto&... member) { (unpack(members.at(next++), member), ...); });
    return job;
}

}  // namespace runner
