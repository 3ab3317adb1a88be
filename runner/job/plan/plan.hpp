#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/files.hpp"
#include "compile/compiler.hpp"
#include "device/tensor_map.hpp"
#include "device/texture.hpp"
#include "launch/validate.hpp"
#include "manifest/manifest_file.hpp"
#include "manifest/overrides.hpp"

// A manifest with every size worked out and every argument bound to the kernel's signature.
namespace runner {

/// CUDA C++ for one element.
struct Expression {
    std::string text;
    Location location;
};

/// One launch, ready but for the buffers' addresses.
struct Step {
    /// The bytes of an argument that take a buffer's address, its texture object or its tensor map.
    struct Pointer {
        std::size_t argument = 0;
        std::int64_t offset = 0;
        std::size_t buffer = 0;  ///< An index into Plan::buffers.
        bool to_const = false;
        std::optional<TensorMap> tensor_map;  ///< Without the buffer's address.
        bool map_by_value = false;            ///< Otherwise the argument takes the map's address.
        std::int64_t buffer_offset = 0;       ///< The bytes from the buffer's start to where it points.
        /// If it is an entry of one of `tables`. `offset` then counts from that table's start.
        std::optional<std::size_t> table;

        bool operator==(const Pointer&) const = default;
    };

    /// An array of pointers in device memory, whose address these bytes of an argument take.
    struct PointerTable {
        std::size_t argument = 0;
        std::int64_t offset = 0;
        std::string name;
        std::size_t entries = 0;
    };

    /// A scalar that depends on the counters of loops. `arguments` has its value in their first round.
    struct CountedValue {
        std::size_t argument = 0;
        std::int64_t offset = 0;
        Scalar type = Scalar::i32;
        Expression value;  ///< For the host. It names only counters.
    };

    std::shared_ptr<const Program> program;       ///< The steps of a plan share one.
    std::shared_ptr<const SourceRequest> source;  ///< What it was compiled from.
    Kernel kernel;
    Launch launch;
    LaunchLocations locations;
    std::vector<std::vector<std::byte>> arguments;  ///< One for each parameter. Null pointers are zeros.
    std::vector<Pointer> pointers;
    std::int64_t repeat = 1;
    /// Two buffers that change places between repeats (not after the last), in this step's arguments only.
    std::optional<std::pair<std::size_t, std::size_t>> swap;
    std::vector<PointerTable> tables;
    std::vector<CountedValue> counted;
};

/// Some steps that run for several rounds.
struct Loop {
    /// Gives each value in a buffer these bits, before each round.
    struct Fill {
        std::size_t buffer = 0;
        std::uint64_t bits = 0;
    };

    std::size_t first = 0, end = 0;   ///< Indices into Plan::steps.
    Expression repeat;                ///< For the host. It names only the counters of outer loops.
    std::optional<Expression> until;  ///< A condition on the buffers after a round. `repeat` is then a limit.
    std::string counter;              ///< The name for the round's number; may be empty.
    std::optional<std::pair<std::size_t, std::size_t>> swap;  ///< As in a step.
    std::vector<Fill> fills;
};

/// The forms of `init` and `expect`.
struct Recipe {
    struct List {
        std::vector<std::byte> bytes;  ///< Packed values of the field's type, one for each element.
    };
    struct File {
        Path path;
        std::string key;     ///< Of an array in an .npz or .safetensors file; may be empty.
        std::string member;  ///< The field to take, if the file holds records.
        /// If it must hold whole structs: their size, and where a raw file has the member in each.
        std::int64_t struct_bytes = 0, member_offset = 0;
    };
    /// {plugin: histogram, args: [keys]}
    struct PluginCall {
        std::string name;
        std::vector<std::string> arguments;  ///< Expressions.
        std::optional<Launch> launch;        ///< If it has launch keys.
    };
    /// {kernel: naive, source: naive.cu, args: [a, b, c, n], gridDim: ..., blockDim: ...}. Where its arguments name the
    /// buffer itself, they mean the result. Left out, `source`, `args` and the launch are those of the first step.
    struct Reference {
        std::shared_ptr<const Step> step;
    };
    /// {sum: reduce_sum(a)}, for `expect` only.
    struct Total {
        std::string expression;
    };

    std::variant<Expression, List, File, PluginCall, Reference, Total> form;
    Location location;
};

struct Tolerance {
    std::optional<double> rtol, atol;
};

/// A column of a buffer. A buffer of structs has one for each member; any other buffer has one, with no name.
struct Field {
    std::string name;
    std::int64_t offset = 0;
    Type type;  ///< An array member has as many lanes as it has scalars.
    std::optional<Recipe> init, expect;
    std::optional<Expression> check;
    Tolerance tolerance;
};

enum class Access { in, out, inout, scratch };

struct Buffer {
    std::string name;  ///< "A.elements" for a pointer inside a struct argument.
    Location location;
    std::vector<std::int64_t> shape;  ///< At least one axis, at most `max_rank`.
    std::int64_t element_bytes = 0;
    std::vector<Field> fields;
    Access access = Access::in;
    std::optional<Expression> where;
    std::optional<Path> save;
    std::optional<std::string> symbol;  ///< For `globals`: the variable that it lives in.
    std::optional<TextureSampling> texture;

    std::int64_t elements() const {
        std::int64_t product = 1;
        for (const std::int64_t extent : shape) product *= extent;
        return product;
    }
    std::int64_t bytes() const { return elements() * element_bytes; }
};

/// Whether any member of the buffer has an `init`.
inline bool has_init(const Buffer& buffer) {
    return std::ranges::any_of(buffer.fields, [](const Field& field) { return field.init.has_value(); });
}

constexpr std::size_t max_rank = 8;

/// A value that expressions can name: a param or a numeric define (int64 or double), or a scalar argument, such as
/// "alpha" or "A.width". Names are unique; an argument hides a setting, unless both are the same whole number.
struct Constant {
    std::string name;
    Type type;
    std::vector<std::byte> bytes;
};

/// A finding that the manifest's author has judged.
struct Waiver {
    Code code = Code::race;
    std::vector<Path> files;  ///< The line is in one of these.
    std::string file_suffix;  ///< Or in a file whose path ends in this, such as a header in an `include` folder.
    int line = 0;
    std::string why;
    Location location;  ///< Of the entry.
};

struct Plan {
    Path manifest;
    std::string manifest_digest;  ///< Of its text.
    Settings settings;
    Settings macros;  ///< The defines that are not numbers.
    std::vector<Constant> constants;
    std::vector<Buffer> buffers;  ///< `globals` first, then in the manifest's order. An alias adds none.
    std::vector<Step> steps;
    std::vector<Loop> loops;      ///< Each before those that it holds.
    std::vector<Target> targets;  ///< The request's, or those that the manifest's `target` key made of them.
    std::vector<Path> include_folders;
    std::optional<Recipe> baseline;           ///< A Recipe::PluginCall; with no `args`, it takes the inputs in order.
    std::optional<double> bytes, operations;  ///< `work: {bytes: ..., operations: ...}`
    std::optional<double> timeout_seconds;    ///< `timeout`
    std::vector<Waiver> waivers;              ///< `allow`
};

/// Of all its steps and their repeats, in one round of any loops.
inline double warps_of(const Plan& plan) {
    double warps = 0;
    for (const Step& step : plan.steps)
        warps += static_cast<double>(step.launch.grid.volume()) *
                 static_cast<double>(ceil_div(step.launch.block.volume(), warp_size) * step.repeat);
    return warps;
}

struct PlanRequest {
    ManifestFile manifest;
    Overrides overrides;
    int architecture = 90;         ///< To compile for: the device's.
    std::vector<Target> targets;   ///< The launch must suit all. The first is the one that the report describes.
    bool target_is_named = false;  ///< By --target, which overrides the manifest's `target` key.
    bool target_is_live = false;   ///< The last one is a GPU in use, so the manifest's `target` joins it.
    bool wants_cubin = true;       ///< Without, no kernel's registers are known, so the plan serves only for screens.
};

/// What planning learned about a job, as far as it got. The members mean what they do in a Result.
struct PlanSummary {
    std::string manifest, kernel;
    Settings settings;
    std::string target;
    std::optional<Launch> launch;
    std::optional<Occupancy> occupancy;
    std::vector<StepSummary> steps;
    std::vector<Check> checks;
    std::vector<Finding> findings;  ///< Broken limits, mistakes in the input, and advice.
    std::vector<std::string> remarks;
    std::string compiler_warnings;
    std::optional<Code> raises;
    std::vector<std::string> inputs;
};

struct Planning {
    PlanSummary summary;
    std::optional<Plan> plan;  ///< Missing if none could be made. With a plan, the findings may still reject it.

    bool can_run() const { return plan && !has_error(summary.findings); }
};

/// Compiles the kernels, binds their arguments and validates the launches. Throws no Error: each problem is a finding.
Planning make_plan(const PlanRequest& request);

/// The result of a job that is only planned. Its status is `valid` unless a finding forces another.
Result result_of(const PlanSummary& summary);

}  // namespace runner
