// The formulas that run on the host: compiled plugins and baselines, and Python plugins.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/clock.hpp"
#include "job/data/blame.hpp"
#include "job/data/conversion.hpp"
#include "job/data/data_file.hpp"
#include "job/data/producer.hpp"
#include "job/data/python_interpreter.hpp"
#include "plugin/host_function.hpp"

namespace runner {
namespace {

/// Python gets half, bfloat16 and fp8 as float, as expressions do. NumPy lacks two, and computes badly in the third.
void add_python_array(ScopeBuffer array, bool is_scalar, const PythonInterpreter::Reader& read) {
    const Type stored = array.members[0].type;
    const std::int64_t width = facts_of(stored.scalar).bytes, float_width = sizeof(float);
    if (array.holds_structs() || !facts_of(stored.scalar).is_float() || width >= float_width)
        return python().add_array(array, is_scalar, read);
    array.members[0].type.scalar = Scalar::f32;
    array.element_bytes = array.members[0].type.bytes();
    Bytes narrow;
    python().add_array(array, is_scalar, [&](std::span<std::byte> to, std::int64_t offset) {
        const std::int64_t count = std::ssize(to) / float_width;
        narrow.resize(count * width);
        read(narrow, offset / float_width * width);
        convert_values(narrow.data(), stored.scalar, to.data(), Scalar::f32, count);
    });
}

void add_python_value(Type type, const Bytes& value) {
    add_python_array({.element_bytes = type.bytes(), .members = {{.type = type}}}, type.lanes == 1,
                     [&](std::span<std::byte> to, std::int64_t) { std::memcpy(to.data(), value.data(), to.size()); });
}

void add_python_number(const Number& number) {
    if (const auto* fraction = std::get_if<double>(&number))
        return add_python_value({Scalar::f64}, bytes_of(*fraction));
    const Integer whole = std::get<Integer>(number);
    add_python_value({whole < 0 ? Scalar::i64 : Scalar::u64}, bytes_of(static_cast<std::uint64_t>(whole)));
}

void read_python_result(std::span<std::byte> to, std::int64_t first) {
    python().read_result(first, std::ssize(to), [&](std::span<const std::byte> piece, std::int64_t offset) {
        std::memcpy(&to[offset - first], piece.data(), piece.size());
    });
}

}  // namespace

void Producer::run_on_host(const ArraySpec& spec, const Formula& formula, Address to,
                           const std::function<void(const TimedCalls&)>& use) {
    if (spec.after_launch)
        throw Error(Code::manifest, "a `check` cannot be a host plugin, or one in Python", formula.location);
    inputs_of(spec, formula, {});  // The plugin does not answer for these, and they may need Python themselves.

    // If it crashes or hangs, this process may go with it, and the parent reports what was announced here.
    const Finding blame{.code = Code::plugin,
                        .message = culprit(spec, formula) + " failed, not the kernel under test",
                        .location = formula.location};
    const auto announce = [&](const Progress& now) {
        if (utilities_.progress) utilities_.progress(now);
    };
    announce({"computing " + spec.name + " on the host", {}, blame, utilities_.time_limit.seconds});
    const ArrayRange whole{to, 0, spec.elements};
    try {
        formula.kind == FormulaKind::python ? run_python(spec, formula, whole, use)
                                            : run_compiled(spec, formula, whole, use);
    } catch (const PythonFailure& failure) {
        fail_with(failure, spec, formula);
    }
    announce({"preparing buffers"});
}

void Producer::run_compiled(const ArraySpec& spec, const Formula& formula, const ArrayRange& range,
                            const std::function<void(const TimedCalls&)>& use) {
    std::vector<Bytes> copies;
    std::vector<FormulaInput> inputs = inputs_of(spec, formula, {});
    auto input = inputs.begin();
    for (const BufferRead& read : formula.translation.buffers) {
        utilities_.device().read(copies.emplace_back(data_plan_.scope().buffers[read.buffer].bytes()), input->values);
        *input++ = {reinterpret_cast<Address>(copies.back().data())};
    }
    Bytes result(spec.elements * formula.shape.type.bytes());
    const auto words =
        frame_for(spec, formula, {reinterpret_cast<Address>(result.data()) - formula.offset, 0, spec.elements}, inputs);

    frame::Refusal refusal{};
    const HostFunction function(*formula.library);
    use([&](int count) {
        const auto start = Clock::now();
        for (int call = 0; call < count && refusal.raised == 0; ++call) refusal = function(words);
        return seconds_since(start);
    });
    check_refusal(refusal, spec, formula);
    upload(spec, formula, range, result);
}

void Producer::run_python(const ArraySpec& spec, const Formula& formula, const ArrayRange& range,
                          const std::function<void(const TimedCalls&)>& use) {
    Device& device = utilities_.device();
    const std::unique_ptr<PageLock> lock =
        spec.bytes() >= PythonInterpreter::large_array_bytes ? device.lock_pages(python().window()) : nullptr;
    python().choose(formula.translation.plugins[0], formula.stream);
    for (const PythonArgument& argument : formula.python_arguments) {
        if (const auto* buffer = std::get_if<PythonBuffer>(&argument)) {
            const Address address = get(*data_plan_.resolve(spec, buffer->read))->address();
            add_python_array(data_plan_.scope().buffers[buffer->read.buffer], buffer->is_scalar,
                             [&](std::span<std::byte> to, std::int64_t offset) { device.read(to, address + offset); });
        } else if (const auto* named = std::get_if<PythonConstant>(&argument)) {
            const Constant& constant = data_plan_.plan().constants[named->index];
            add_python_value(constant.type, constant.bytes);
        } else if (const auto* number = std::get_if<Number>(&argument)) {
            add_python_number(*number);
        } else if (const auto* flag = std::get_if<bool>(&argument)) {
            add_python_value({Scalar::boolean}, bytes_of(*flag));
        } else {
            python().add_text(std::get<std::string>(argument));
        }
    }
    use([](int count) { return python().call(count); });

    const DataFile result(formula.shape.type, spec.shape, formula.location,
                          {"the result of " + culprit(spec, formula), python().result_layout(), read_python_result});
    if (result.needs_no_conversion() && formula.shape.type.bytes() == spec.stride)
        python().read_result(0, spec.bytes(), [&](std::span<const std::byte> piece, std::int64_t offset) {
            device.write(range.address + offset, piece);
        });
    else
        upload(spec, formula, range, [&](std::span<std::byte> to, std::int64_t first) { result.read(to, first); });
    python().forget_call();
}

}  // namespace runner
