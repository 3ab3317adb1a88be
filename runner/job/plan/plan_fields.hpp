#pragma once

#include "compile/program_fields.hpp"
#include "job/plan/plan.hpp"
#include "launch/target_fields.hpp"

// How a plan goes through an Archive, from the process that made it to the one that runs it.
namespace runner {

RUNNER_FIELDS(Expression, text, location)
RUNNER_FIELDS(LaunchLocations, grid, block, shared, cluster, cooperative)
RUNNER_FIELDS(Wanted, name, location)
RUNNER_FIELDS(SourceRequest, source, location, kernels, variables, types, defines, include_folders, options,
              architecture, wants_cubin)
RUNNER_FIELDS(Step::PointerTable, argument, offset, name, entries)
RUNNER_FIELDS(Step::CountedValue, argument, offset, type, value)
RUNNER_FIELDS(Step, program, source, kernel, launch, locations, arguments, pointers, repeat, swap, tables, counted)
RUNNER_FIELDS(Loop, first, end, repeat, until, counter, swap, fills)
RUNNER_FIELDS(Recipe::List, bytes)
RUNNER_FIELDS(Recipe::File, path, key, member, struct_bytes, member_offset)
RUNNER_FIELDS(Recipe::PluginCall, name, arguments, launch)
RUNNER_FIELDS(Recipe::Reference, step)
RUNNER_FIELDS(Recipe::Total, expression)
RUNNER_FIELDS(Recipe, form, location)
RUNNER_FIELDS(Field, name, offset, type, init, expect, check, tolerance)
RUNNER_FIELDS(Buffer, name, location, shape, element_bytes, members, access, where, save, symbol, texture)
RUNNER_FIELDS(Constant, name, type, bytes)
RUNNER_FIELDS(Waiver, code, files, file_suffix, line, why, location)
RUNNER_FIELDS(Plan, manifest, manifest_digest, settings, macros, constants, buffers, steps, loops, targets,
              include_folders, baseline, bytes, operations, timeout_seconds, waivers)
RUNNER_FIELDS(PlanSummary, manifest, kernel, settings, target, launch, occupancy, steps, checks, findings, remarks,
              compiler_warnings, raises, inputs)
RUNNER_FIELDS(Planning, summary, plan)

}  // namespace runner
