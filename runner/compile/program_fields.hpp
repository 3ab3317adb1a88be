#pragma once

#include "compile/program.hpp"
#include "result/archive_fields.hpp"

// How a Program goes through an Archive.
namespace runner {

RUNNER_FIELDS(CType, kind, spelling, bytes, is_const, is_untyped, value, element, extent, members)
RUNNER_FIELDS(CType::Member, name, offset, type)
RUNNER_FIELDS(Parameter, name, type, is_optional)
RUNNER_FIELDS(ptx::NewerInstruction, architecture, name, location)
RUNNER_FIELDS(ptx::KernelFacts, reads_thread_index, reads_block_index, reads_block_size, reads_grid_size,
              static_shared_bytes, parameter_bytes, uses_dynamic_shared, barriers, uses_warp_primitives, uses_atomics,
              sees_order_of_atomics, prints, has_unbounded_stack, syncs_grid, first_double, max_threads,
              required_threads, required_cluster, max_cluster_blocks, explicit_cluster, grid_counts_clusters,
              is_architecture_specific, newest_instruction, global_variables)
RUNNER_FIELDS(Kernel, name, symbol, location, parameters, facts, registers, local_bytes)
RUNNER_FIELDS(DeviceVariable, name, symbol, type)
RUNNER_FIELDS(Program, key, architecture, ptx, cubin, why_no_cubin, kernels, variables, types, inputs, warnings,
              findings)

}  // namespace runner
