#include "job/diagnosis/replay.hpp"

#include <fmt/core.h>

#include "device/sample/sample_device.hpp"
#include "ptx/facts.hpp"

namespace runner::diagnosis {
namespace {

constexpr std::int64_t most_block_instructions = 100'000'000;

std::vector<check::Observer*> observers_of(AccessLog& log, std::vector<check::Observer*> others) {
    others.push_back(&log);
    return others;
}

double seconds_until(Clock::time_point deadline) { return -seconds_since(deadline); }

std::string in_parentheses(const Dim3& size, u64 index) {
    const Dim3 position = position_in(size, index);
    return fmt::format("({}, {}, {})", position.x, position.y, position.z);
}

/// Reads an array of another device in chunks, and keeps them. Each copy from a GPU costs more than its bytes do.
class ChunkedReader {
public:
    ChunkedReader(Device& device, std::shared_ptr<DeviceArray> array) : device_(device), array_(std::move(array)) {}

    /// Gives the bytes [begin, end) of a twin that starts at `start`.
    void copy(Device& to, Address start, std::int64_t begin, std::int64_t end) {
        while (begin < end) {
            const std::int64_t first = begin / chunk_bytes * chunk_bytes;
            Bytes& chunk = chunks_[first];
            if (chunk.empty()) {
                chunk.resize(std::min(chunk_bytes, array_->memory->bytes - first));
                device_.read(chunk, array_->address() + first);
            }
            const std::int64_t count = std::min(end, first + chunk_bytes) - begin;
            to.write(start + begin, std::span(chunk).subspan(begin - first, count));
            begin += count;
            if (chunks_.size() > most_chunks) chunks_.clear();
        }
    }

private:
    static constexpr std::int64_t chunk_bytes = 16 << 10;
    static constexpr std::size_t most_chunks = 4096;

    Device& device_;
    std::shared_ptr<DeviceArray> array_;
    std::map<std::int64_t, Bytes> chunks_;  ///< By their first byte.
};

}  // namespace

/// Has lazy memory, and lets the replay step in where it must.
class Replay::ReplayDevice final : public SampleDevice {
public:
    explicit ReplayDevice(CpuDevice& cpu) : SampleDevice(cpu), host_(cpu) {}

    std::unique_ptr<Memory> allocate(std::int64_t bytes) override {
        return host_.allocate_lazily(bytes, [](std::int64_t, std::int64_t) {});
    }

    std::unique_ptr<Memory> allocate_with(std::int64_t bytes, const RangeWriter& writer) override {
        if (!withholds_contents) return SampleDevice::allocate_with(bytes, writer);
        withheld = writer;
        return allocate(bytes);
    }

    void copy(Address to, Address from, std::int64_t bytes) override {
        SampleDevice::copy(to, from, bytes);
        if (on_copy) on_copy(to, from);
    }

    Outcome launch(const Call& call, const Supervision& supervision) override { return on_launch(call, supervision); }

    std::function<Outcome(const Call&, const Supervision&)> on_launch;
    std::function<void(Address to, Address from)> on_copy;
    /// While this is set, new memory stays blank, and the writer of the latest is kept in `withheld`.
    bool withholds_contents = false;
    RangeWriter withheld;

private:
    CpuDevice& host_;
};

Dim3 blocks_of(const Call& call) {
    const Dim3 &grid = call.launch.grid, &unit = call.grid_unit;
    return {grid.x * unit.x, grid.y * unit.y, grid.z * unit.z};
}

Replay::Replay(Workspace& original, const Suspect& suspect, WarpOrder order, Clock::time_point deadline,
               std::vector<check::Observer*> observers)
    : original_(original),
      plan_(original.producer().data_plan().plan()),
      suspect_(suspect),
      order_(order),
      deadline_(deadline),
      log_(plan_, suspect),
      cpu_(open_cpu(1, observers_of(log_, std::move(observers)))),
      device_(std::make_unique<ReplayDevice>(*cpu_)),
      utilities_(*device_, {}),
      producer_(utilities_, store_, original.producer().data_plan()) {
    device_->start({}, seconds_until(deadline));
    device_->on_launch = [this](const Call& call, const Supervision& given) { return cpu_->launch(call, given); };
    for (const ArraySpec& spec : producer_.data_plan().specs()) {
        const std::shared_ptr<DeviceArray> kept = original.producer().store().find(spec.key);
        if (!kept) continue;
        const auto reader = std::make_shared<ChunkedReader>(original.producer().utilities().device(), kept);
        const auto fetch = [this, reader](Address start, std::int64_t begin, std::int64_t end) {
            reader->copy(*cpu_, start, begin, end);
        };
        store_.keep(spec.key, std::make_shared<DeviceArray>(DeviceArray{device_->allocate_with(spec.bytes(), fetch)}));
    }
    workspace_.emplace(producer_);
    for (std::size_t buffer = 0; buffer < plan_.buffers.size(); ++buffer) log_.watch(address_of(buffer), buffer);
}

Replay::~Replay() = default;

Address Replay::address_of(std::size_t buffer) const {
    const Workspace::Slot& slot = workspace_->slot(buffer);
    return slot.variable != 0 ? slot.variable : slot.contents->address();
}

void Replay::copy_from_original(Address to, Address from, std::int64_t bytes) {
    Bytes piece(bytes);
    original_.producer().utilities().device().read(piece, from);
    cpu_->write(to, piece);
}

Outcome Replay::launch(const Call& call, const Sample* sample) {
    if (Clock::now() >= deadline_) return {};
    // The original run has told of the faults. Here no value counts as undefined, and each launch stands alone.
    Supervision supervision{.buffers = buffers_,
                            .timeout_seconds = seconds_until(deadline_),
                            .timeout_spares_progress = false,
                            .order = order_};
    for (BufferFacts& facts : supervision.buffers) facts.initialized = true;
    if (sample) supervision.sample = *sample;
    launches_.push_back({blocks_of(call), call.launch.block});
    Outcome outcome = cpu_->launch(call, supervision);
    if (device_->lacks_data()) return {};
    for (const Finding& finding : outcome.findings)
        if (finding.code == Code::unsupported_instruction) throw error_of(finding);
    return outcome;
}

bool Replay::for_each_call(const std::function<bool(const Call&)>& visit) {
    bool was_stopped = false;
    device_->on_launch = [&](const Call& call, const Supervision& given) {
        if (!given.checkers) return cpu_->launch(call, given);
        buffers_ = given.buffers;
        was_stopped = was_stopped || !visit(call);
        if (was_stopped) return Outcome{.findings = {{.code = Code::timeout}}};
        return Outcome{.finished = true};
    };
    workspace_->run({}, true, {});
    return !was_stopped;
}

double Replay::estimate_instructions() {
    constexpr std::size_t most_launches = 16;
    const std::int64_t first[] = {0};
    const Sample sample{.warp_instructions = most_block_instructions, .blocks = first};
    double total = 0;
    for_each_call([&](const Call& call) {
        const Outcome outcome = launch(call, &sample);
        const std::int64_t blocks_run = std::max<std::int64_t>(outcome.blocks_finished, 1);
        total += static_cast<double>(outcome.warp_instructions) / static_cast<double>(blocks_run) *
                 static_cast<double>(blocks_of(call).volume());
        return launches_.size() < most_launches;
    });
    return total;
}

bool Replay::run_all() {
    return for_each_call([&](const Call& call) { return launch(call, nullptr).finished; });
}

std::vector<Call> Replay::last_calls() {
    constexpr std::size_t most_calls = 4;
    constexpr std::int64_t most_copied_bytes = 512 << 20;
    std::vector<Call> calls;
    std::int64_t count = 0;
    for_each_call([&](const Call& call) {
        ++count;
        std::erase_if(calls, [&](const Call& known) {
            return known.symbol == call.symbol && known.launch == call.launch && known.arguments == call.arguments;
        });
        calls.insert(calls.begin(), call);
        calls.resize(std::min(calls.size(), most_calls));
        return true;
    });
    std::int64_t copied = 0;
    for (std::size_t buffer = 0; count > 1 && buffer < plan_.buffers.size(); ++buffer) {
        if (buffer == suspect_.buffer || original_.slot(buffer).is_input()) continue;
        const std::int64_t bytes = plan_.buffers[buffer].bytes();
        if ((copied += bytes) > most_copied_bytes) return {};
        copy_from_original(address_of(buffer), original_.slot(buffer).contents->address(), bytes);
    }
    return calls;
}

bool Replay::run_block(const Call& call, std::int64_t block) {
    log_.clear();
    const Sample sample{.warp_instructions = most_block_instructions, .blocks = {&block, 1}};
    return launch(call, &sample).warp_instructions > 0 && Clock::now() < deadline_;
}

bool Replay::run_reference(const ArraySpec& reference, bool may_make_all) {
    log_.clear();
    buffers_.clear();
    const auto watch = [&](Address address, std::size_t buffer) {
        log_.watch(address, buffer);
        buffers_.push_back({.address = address, .bytes = plan_.buffers[buffer].bytes()});
    };
    std::map<Address, std::size_t> inputs;
    for (std::size_t buffer = 0; buffer < plan_.buffers.size(); ++buffer)
        if (const auto& before = workspace_->slot(buffer).before) inputs[before->address()] = buffer;
    for (const auto& [address, buffer] : inputs) watch(address, buffer);
    // A reference kernel is given copies.
    device_->on_copy = [&](Address to, Address from) {
        if (inputs.contains(from)) watch(to, inputs[from]);
    };
    device_->on_launch = [&](const Call& call, const Supervision&) {
        if (!launch(call, nullptr).finished) throw Error(Code::timeout, "the reference takes too long");
        return Outcome{.finished = true};
    };

    const bool is_by_element = std::ranges::all_of(
        reference.formulas, [](const Formula& formula) { return formula.kind == FormulaKind::element; });
    const bool runs_on_host = std::ranges::any_of(reference.formulas, &Formula::runs_on_host);
    if (runs_on_host || (!is_by_element && !may_make_all)) return false;
    device_->withholds_contents = true;
    const std::shared_ptr<DeviceArray> made = producer_.make(reference);
    if (!is_by_element) return false;
    const std::int64_t element = std::min(suspect_.element, reference.elements - 1);
    const Device::RangeWriter writer = std::move(device_->withheld);
    writer(made->address(), element * reference.stride, (element + 1) * reference.stride);
    return true;
}

Address Replay::suspect_address() const { return address_of(suspect_.buffer) + suspect_.offset; }

Bytes Replay::suspect_bytes() const {
    Bytes bytes(suspect_.bytes);
    cpu_->read(bytes, suspect_address());
    return bytes;
}

std::string Replay::name_thread(const Occurrence& occurrence) const {
    const Launch& launch = launches_.at(occurrence.launch);
    return fmt::format("thread {} of block {}", in_parentheses(launch.block, occurrence.thread),
                       in_parentheses(launch.grid, occurrence.block));
}

Location Replay::locate(const ptx::Site& site) const {
    const Step& step = plan_.steps[0];
    const Location location = ptx::user_location(ptx::parse(step.program->ptx), *site.instruction);
    return location.file.empty() && plan_.steps.size() == 1 ? step.kernel.location : location;
}

}  // namespace runner::diagnosis
