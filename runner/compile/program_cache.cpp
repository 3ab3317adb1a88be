#include "compile/program_cache.hpp"

#include "base/hash.hpp"
#include "compile/archive.hpp"
#include "compile/compiler.hpp"
#include "compile/toolkit.hpp"

namespace runner {

// Each of these unpacks its whole struct, so that a member that is added and not stored does not compile.
#define RUNNER_FIELDS(Struct, ...)                         \
    static void fields(Archive& archive, Struct& stored) { \
        auto& [__VA_ARGS__] = stored;                      \
        archive(__VA_ARGS__);                              \
    }

RUNNER_FIELDS(Location, file, line, column)
RUNNER_FIELDS(CType, kind, spelling, bytes, is_const, value, element, extent, members)
RUNNER_FIELDS(CType::Member, name, offset, type)
RUNNER_FIELDS(Parameter, name, type)
RUNNER_FIELDS(ptx::KernelFacts, reads_thread_index, reads_block_index, reads_block_size, reads_grid_size,
              static_shared_bytes, parameter_bytes, uses_dynamic_shared, barriers, uses_warp_primitives, uses_atomics,
              prints, syncs_grid, first_double, max_threads, required_threads, required_cluster, max_cluster_blocks,
              explicit_cluster, grid_counts_clusters)
RUNNER_FIELDS(Kernel, name, symbol, location, parameters, facts, registers, local_bytes)
RUNNER_FIELDS(DeviceVariable, name, symbol, type)
RUNNER_FIELDS(Program, key, architecture, ptx, cubin, kernels, variables, inputs, warnings)

std::shared_ptr<const Program> cached_program(std::vector<std::string> request,
                                              const std::function<Compiled()>& compile) {
    const std::string key = digest_of_parts({digest_of_parts(request), toolkit().stamp, runner_stamp()});
    const std::string bytes = cached(key, [&] {
        auto [program, unit] = compile();
        request.push_back(std::to_string(nvrtc_version()));
        if (unit->has_computed_include) request.push_back(program.ptx);
        for (const Dependency& dependency : unit->dependencies) request.push_back(dependency.digest);
        program.key = digest_of_parts(request);
        program.inputs = unit->inputs();
        return CacheEntry{Archive::pack(std::move(program)), unit->dependencies, !unit->has_computed_include};
    });
    return std::make_shared<const Program>(Archive::unpack<Program>(bytes));
}

const std::string& runner_stamp() {
    static const std::string stamp = shared_stamp("/proc/self/exe");
    return stamp;
}

}  // namespace runner
