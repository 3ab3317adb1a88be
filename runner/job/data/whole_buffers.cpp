// The recipes that make a buffer all at once: whole-buffer plugins, host plugins and reference kernels.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "job/data/blame.hpp"
#include "job/data/producer.hpp"
#include "plugin/host_function.hpp"

namespace runner {

void Producer::run_whole_buffer(const Image& image, const Formula& formula, const Range& range,
                                const std::vector<Address>& launched) {
    Device& device = toolbox_.device();
    const std::int64_t width = formula.shape.type.bytes();
    const auto column = width == image.stride ? nullptr : device.allocate(image.elements * width);
    const Address packed = column ? column->address : range.address;
    device.fill(packed, image.elements * width, 0);

    std::int64_t largest = image.elements;
    for (const Translation::Use& use : formula.translation.tensors)
        largest = std::max(largest, book_.plan().buffers[use.tensor].elements());
    const auto* plugin = formula.recipe ? std::get_if<Recipe::Plugin>(&formula.recipe->form) : nullptr;
    const Launch launch = plugin && plugin->launch ? *plugin->launch : Launch{{ceil_div(largest, 256)}, {256}};
    run_formula(
        image, formula, launch,
        frame_for(image, formula, {packed - formula.offset, 0, image.elements}, inputs_of(image, formula, launched)));
    if (!column) return;
    Bytes values(column->bytes);
    device.read(values, packed);
    upload(image, formula, range, [&](std::span<std::byte> to, std::int64_t first) {
        std::memcpy(to.data(), &values[first * width], to.size());
    });
}

void Producer::run_reference(const Image& image, const Formula& formula, const Range& range) {
    Device& device = toolbox_.device();
    const Step& step = *std::get<Recipe::Reference>(formula.recipe->form).step;
    const std::vector<Buffer>& buffers = book_.plan().buffers;
    const std::unique_ptr<Module> module = device.load(*step.program);
    const auto start_from_init = [&](std::size_t index, Address to) {
        const Image* initial = book_.of(index).initial;
        if (initial && initial != &image)
            device.copy(to, get(*initial)->address(), buffers[index].bytes());
        else
            device.fill(to, buffers[index].bytes(), poison);
    };
    for (std::size_t index = 0; index < buffers.size(); ++index)
        if (buffers[index].symbol && book_.of(index).initial &&
            std::ranges::count(step.program->variables, *buffers[index].symbol, &DeviceVariable::symbol) > 0)
            start_from_init(index, module->variable(*buffers[index].symbol).address);

    // It gets copies, so that a wrong reference cannot spoil the inputs of the kernel under test.
    std::vector<std::unique_ptr<Memory>> copies;
    std::vector<Address> addresses(buffers.size());
    for (const Step::Pointer& pointer : step.pointers) {
        Address& address = addresses[pointer.buffer];
        if (address != 0) continue;
        address = pointer.buffer == image.buffer
                      ? range.address
                      : copies.emplace_back(device.allocate(buffers[pointer.buffer].bytes()))->address;
        start_from_init(pointer.buffer, address);
    }
    if (addresses[image.buffer] == 0)
        throw Error(Code::manifest, fmt::format("{} is not given that buffer to write", culprit(image, formula)),
                    formula.location);
    if (const auto failure = toolbox_.run(call_for(step, *module, addresses), "computing " + image.name))
        fail_with(*failure, image, formula);
}

Bytes Producer::run_on_host(const Image& image, const Formula& formula,
                            const std::function<void(const std::function<void()>&)>& rounds) {
    if (image.after_launch) throw Error(Code::manifest, "a `check` cannot be a host plugin", formula.location);
    std::vector<Bytes> copies;
    std::vector<Address> inputs = inputs_of(image, formula, {});
    auto input = inputs.begin();
    for (const Translation::Use& use : formula.translation.tensors) {
        toolbox_.device().read(copies.emplace_back(book_.plan().buffers[use.tensor].bytes()), *input);
        *input++ = reinterpret_cast<Address>(copies.back().data());
    }
    Bytes result(image.elements * formula.shape.type.bytes());
    const auto words = frame_for(
        image, formula, {reinterpret_cast<Address>(result.data()) - formula.offset, 0, image.elements}, inputs);

    // If it crashes or hangs, this process goes with it, and the parent reports what was announced here.
    const Finding blame{.code = Code::plugin,
                        .message = culprit(image, formula) + " failed, not the kernel under test",
                        .location = formula.location};
    const auto announce = [&](const Progress& now) {
        if (toolbox_.progress) toolbox_.progress(now);
    };
    announce({"computing " + image.name + " on the host", {}, blame, toolbox_.patience.seconds});
    frame::Refusal refusal{};
    {
        const HostFunction function(*formula.library);
        rounds([&] {
            if (refusal.raised == 0) refusal = function(words);
        });
    }
    announce({"preparing buffers"});
    check_refusal(refusal, image, formula);
    return result;
}

}  // namespace runner
