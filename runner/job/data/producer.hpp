#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <vector>

#include "device/cpu/cpu_device.hpp"
#include "job/data/store.hpp"
#include "job/toolbox.hpp"

namespace runner {

/// A step's call with its buffers' addresses (or texture objects) put in.
Call call_for(const Step& step, Module& module, const std::vector<Address>& addresses);

/// Turns the images of a book into contents on a device. Throws Error, blaming the recipe or its plugin.
class Producer {
public:
    Producer(Toolbox& toolbox, Store& store, const RecipeBook& book) : toolbox_(toolbox), store_(store), book_(book) {}

    /// From now on, compute only the pieces that kernels touch. The device must be the toolbox's.
    void go_lazy(CpuDevice& device, double seconds);
    bool is_lazy() const { return lazy_device_ != nullptr; }
    /// A piece could not be computed, or not in time, so kernels may have seen wrong data.
    bool gave_up() const { return gave_up_; }

    /// From the store, or made and kept there.
    std::shared_ptr<Contents> get(const Image& image);
    /// A copy of its own. `launched` has the buffers' addresses, for an image that is about them after the launch.
    std::shared_ptr<Contents> make(const Image& image, const std::vector<Address>& launched = {});
    /// Memory for a buffer that has no `init`. It is poisoned already only if lazy.
    std::shared_ptr<Contents> make_blank(std::int64_t bytes);

    /// Runs a host formula `rounds` says how often, and returns its packed result. For the CPU baseline.
    Bytes run_on_host(const Image& image, const Formula& formula,
                      const std::function<void(const std::function<void()>&)>& rounds);

    Toolbox& toolbox() const { return toolbox_; }
    Store& store() const { return store_; }
    const RecipeBook& book() const { return book_; }

private:
    /// The elements [begin, end) of an image whose element 0 lies at `address`.
    struct Range {
        Address address = 0;
        std::int64_t begin = 0, end = 0;
    };

    std::shared_ptr<Contents> make_lazily(const Image& image);
    void produce(const Image& image, const Range& range, Address noise, const std::vector<Address>& launched);
    std::vector<Address> inputs_of(const Image& image, const Formula& formula, const std::vector<Address>& launched);
    std::vector<std::uint64_t> frame_for(const Image& image, const Formula& formula, const Range& range,
                                         const std::vector<Address>& inputs) const;
    void run_formula(const Image& image, const Formula& formula, const Launch& launch,
                     const std::vector<std::uint64_t>& frame);
    void run_whole_buffer(const Image& image, const Formula& formula, const Range& range,
                          const std::vector<Address>& launched);
    void run_reference(const Image& image, const Formula& formula, const Range& range);
    /// Stores packed values, which `read(to, first)` gives piece by piece, in the formula's column.
    void upload(const Image& image, const Formula& formula, const Range& range,
                const std::function<void(std::span<std::byte>, std::int64_t)>& read);

    Toolbox& toolbox_;
    Store& store_;
    const RecipeBook& book_;
    CpuDevice* lazy_device_ = nullptr;
    std::chrono::steady_clock::time_point lazy_deadline_;
    std::atomic<bool> gave_up_ = false;
};

}  // namespace runner
