#include "job/data/producer.hpp"

#include <algorithm>
#include <cstring>
#include <future>

#include "job/data/blame.hpp"
#include "job/data/data_file.hpp"

namespace runner {
namespace {

using Kind = Formula::Kind;

bool computes_by_piece(const Image& image) {
    return std::ranges::none_of(image.formulas, [](const Formula& formula) {
        return formula.kind == Kind::whole_buffer || formula.kind == Kind::host || formula.kind == Kind::reference;
    });
}

}  // namespace

Call call_for(const Step& step, Module& module, const std::vector<Address>& addresses) {
    Call call{&module, step.kernel.symbol, step.launch, step.arguments};
    for (const Step::Pointer& pointer : step.pointers)
        std::memcpy(call.arguments[pointer.argument].data() + pointer.offset, &addresses[pointer.buffer],
                    sizeof(Address));
    return call;
}

void Producer::go_lazy(CpuDevice& device, double seconds) {
    lazy_device_ = &device;
    lazy_deadline_ =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(static_cast<std::int64_t>(1e3 * seconds));
}

std::shared_ptr<Contents> Producer::get(const Image& image) {
    std::shared_ptr<Contents> contents = store_.find(image.key);
    if (!contents) store_.keep(image.key, contents = make(image));
    return contents;
}

std::shared_ptr<Contents> Producer::make(const Image& image, const std::vector<Address>& launched) {
    if (is_lazy() && computes_by_piece(image)) return make_lazily(image);
    if (is_lazy() && image.bytes() > 16 << 20)
        throw Error(Code::timeout, image.name + " is too large to compute whole");
    auto contents = std::make_shared<Contents>(Contents{toolbox_.device().allocate(image.bytes())});
    if (image.has_noise()) contents->noise = toolbox_.device().allocate(image.elements * 2);
    produce(image, {contents->address(), 0, image.elements}, contents->noise ? contents->noise->address : 0, launched);
    return contents;
}

std::shared_ptr<Contents> Producer::make_blank(std::int64_t bytes) {
    auto contents = std::make_shared<Contents>();
    const auto filler = [this, target = contents.get()](std::int64_t begin, std::int64_t end) {
        lazy_device_->fill(target->address() + begin, end - begin, poison);
    };
    contents->memory = is_lazy() ? lazy_device_->allocate_lazily(bytes, filler) : toolbox_.device().allocate(bytes);
    return contents;
}

std::shared_ptr<Contents> Producer::make_lazily(const Image& image) {
    // Fillers run on the executor's threads, where the store and the toolbox may be read but not changed.
    for (const Formula& formula : image.formulas) {
        inputs_of(image, formula, {});
        if (formula.program) toolbox_.module_for(*formula.program);
    }
    auto contents = std::make_shared<Contents>();
    contents->memory = lazy_device_->allocate_lazily(
        image.bytes(), [this, &image, target = contents.get()](std::int64_t begin, std::int64_t end) {
            try {
                if (gave_up_ || std::chrono::steady_clock::now() > lazy_deadline_)
                    throw Error(Code::timeout, "out of time");
                const std::int64_t first = begin / image.stride, last = ceil_div(end, image.stride);
                if (first * image.stride == begin && last * image.stride == end)
                    return produce(image, {target->address(), first, last}, 0, {});
                const auto whole =
                    lazy_device_->allocate((last - first) * image.stride);  // The piece cuts through elements.
                const Address origin = whole->address - first * image.stride;
                produce(image, {origin, first, last}, 0, {});
                lazy_device_->copy(target->address() + begin, origin + begin, end - begin);
            } catch (const Error&) {
                gave_up_ = true;
            }
        });
    return contents;
}

std::vector<Address> Producer::inputs_of(const Image& image, const Formula& formula,
                                         const std::vector<Address>& launched) {
    std::vector<Address> inputs;
    for (const Translation::Use& use : formula.translation.tensors) {
        const Image* used = book_.resolve(image, use);
        inputs.push_back(used ? get(*used)->address() : launched.at(use.tensor));
    }
    return inputs;
}

std::vector<std::uint64_t> Producer::frame_for(const Image& image, const Formula& formula, const Range& range,
                                               const std::vector<Address>& inputs) const {
    std::vector<std::uint64_t> words(frame::shape);
    words[frame::result] = range.address + formula.offset;
    words[frame::stride] = image.stride;
    words[frame::begin] = range.begin;
    words[frame::end] = range.end;
    words[frame::stream] = formula.stream;
    words.insert(words.end(), image.shape.begin(), image.shape.end());
    auto input = inputs.begin();
    for (const Translation::Use& use : formula.translation.tensors) {
        const auto& shape = book_.plan().buffers[use.tensor].shape;
        words.push_back(*input++);
        words.insert(words.end(), shape.begin(), shape.end());
    }
    for (const std::size_t index : formula.translation.constants) {
        const Bytes& bytes = book_.plan().constants[index].bytes;
        const std::size_t start = words.size();
        words.resize(start + ceil_div(std::ssize(bytes), 8));
        std::memcpy(&words[start], bytes.data(), bytes.size());
    }
    for (const Translation::Literal& literal : formula.translation.literals) words.push_back(literal.bits);
    return words;
}

void Producer::produce(const Image& image, const Range& range, Address noise, const std::vector<Address>& launched) {
    Device& device = toolbox_.device();
    const std::int64_t count = range.end - range.begin, skipped = range.begin * image.stride;
    if (count == 0) return;
    if (!image.is_plain() && image.base)
        device.copy(range.address + skipped, get(*image.base)->address() + skipped, count * image.stride);
    else if (!image.is_plain())
        device.fill(range.address + skipped, count * image.stride, poison);

    for (const Formula& formula : image.formulas) {
        const std::int64_t width = formula.shape.type.bytes();
        const auto from_bytes = [&](const Bytes& bytes) {
            upload(image, formula, range, [&](std::span<std::byte> to, std::int64_t first) {
                std::memcpy(to.data(), &bytes[first * width], to.size());
            });
        };
        switch (formula.kind) {
            case Kind::pattern: device.fill(range.address + skipped, count * image.stride, formula.pattern); break;
            case Kind::list: from_bytes(std::get<Recipe::List>(formula.recipe->form).bytes); break;
            case Kind::host: from_bytes(run_on_host(image, formula, [](const auto& once) { once(); })); break;
            case Kind::whole_buffer: run_whole_buffer(image, formula, range, launched); break;
            case Kind::reference: run_reference(image, formula, range); break;
            case Kind::file: {
                const DataFile file(std::get<Recipe::File>(formula.recipe->form).path, formula.shape.type, image.shape,
                                    formula.location);
                upload(image, formula, range,
                       [&](std::span<std::byte> to, std::int64_t first) { file.read(to, first); });
                break;
            }
            case Kind::element: {
                std::vector<std::uint64_t> words =
                    frame_for(image, formula, range, inputs_of(image, formula, launched));
                words[frame::where] = image.where ? get(*image.where)->address() : 0;
                words[frame::noise] = noise;
                run_formula(image, formula,
                            formula.shape.teams ? Launch{{count}, {formula.team}} : Toolbox::launch_over(count), words);
            }
        }
    }
}

void Producer::run_formula(const Image& image, const Formula& formula, const Launch& launch,
                           const std::vector<std::uint64_t>& frame) {
    Module& module = toolbox_.module_for(*formula.program);
    const auto words = std::as_bytes(std::span(frame));
    const auto failure =
        toolbox_.run({&module, formula_entry, launch, {Bytes(words.begin(), words.end())}}, "computing " + image.name);
    if (!toolbox_.device().lost()) {
        const Address place = module.variable(formula_refusal).address;
        frame::Refusal refusal{};
        toolbox_.device().read(std::as_writable_bytes(std::span(&refusal, 1)), place);
        if (refusal.raised != 0) toolbox_.device().fill(place, sizeof refusal, 0);
        check_refusal(refusal, image, formula);
    }
    if (failure) fail_with(*failure, image, formula);
}

void Producer::upload(const Image& image, const Formula& formula, const Range& range,
                      const std::function<void(std::span<std::byte>, std::int64_t)>& read) {
    Device& device = toolbox_.device();
    const std::int64_t width = formula.shape.type.bytes(),
                       per_piece = std::max<std::int64_t>(piece_bytes / image.stride, 1);
    // Reading a file is slower than copying it to a GPU, so several pieces are read ahead.
    const bool large = range.end - range.begin > per_piece;
    std::vector<Bytes> pieces(large ? 4 : 1);
    std::vector<std::future<void>> reads(pieces.size());
    const auto start_read = [&](std::size_t slot, std::int64_t first) {
        if (first >= range.end) return;
        pieces[slot].resize(std::min(per_piece, range.end - first) * width);
        reads[slot] =
            std::async(large ? std::launch::async : std::launch::deferred, read, std::span(pieces[slot]), first);
    };
    for (std::size_t slot = 0; slot < pieces.size(); ++slot)
        start_read(slot, range.begin + static_cast<std::int64_t>(slot) * per_piece);

    std::size_t slot = 0;
    for (std::int64_t first = range.begin; first < range.end; first += per_piece, slot = (slot + 1) % pieces.size()) {
        reads[slot].get();
        const Address to = range.address + first * image.stride;
        if (width == image.stride) {
            device.write(to, pieces[slot]);
        } else {
            const std::int64_t count = std::ssize(pieces[slot]) / width;
            Bytes structs(count * image.stride);
            device.read(structs, to);
            for (std::int64_t k = 0; k < count; ++k)
                std::memcpy(&structs[k * image.stride + formula.offset], &pieces[slot][k * width], width);
            device.write(to, structs);
        }
        start_read(slot, first + std::ssize(pieces) * per_piece);
    }
}

}  // namespace runner
