#include "job/devices.hpp"

#include <fmt/core.h>

#include "compile/own_ptx.hpp"
#include "compile/toolkit_choice.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/gpu/driver.hpp"
#include "job/gpu_memo.hpp"

namespace runner {
namespace {

std::string why_no_gpu(int wanted, std::size_t visible) {
    if (visible > 0) return fmt::format("there is no GPU {}: they count from 0, and {} can be seen", wanted, visible);
    if (driver_installed()) return "there is no GPU: the CUDA driver sees none";
    return "there is no GPU: no CUDA driver is installed";
}

}  // namespace

void suit_toolkits_to_driver() {
    if (!has_toolkits_of_both_releases()) return;
    if (const std::optional<int> version = installed_driver_version()) prefer_toolkits_for_driver(*version);
}

Devices::Devices(const DeviceChoice& choice) : choice_(choice) {
    if (choice.kind == DeviceChoice::Kind::cpu) return;
    gpu::configure_driver();
    suit_toolkits_to_driver();
    gpus_ = std::async(std::launch::async, [] { return list_gpus(); });
    opened_ = std::async(std::launch::async, [gpus = gpus_, index = choice.gpu]() -> std::shared_ptr<GpuDevice> {
        if (index >= std::ssize(gpus.get().gpus)) return nullptr;
        std::shared_ptr<GpuDevice> device = open_gpu(index);
        remember_gpu(gpus.get().gpus[index]);
        return device;
    });
}

bool Devices::driver_is_starting() const {
    if (!gpus_.valid()) return false;
    return gpus_.wait_for(std::chrono::seconds(0)) != std::future_status::ready && driver_installed();
}

std::optional<Target> Devices::gpu() const {
    if (!gpus_.valid()) return std::nullopt;
    const std::vector<Target>& all = gpus_.get().gpus;
    if (choice_.gpu < std::ssize(all)) return all[choice_.gpu];
    if (choice_.kind == DeviceChoice::Kind::automatic) return std::nullopt;
    throw Error(Code::environment, why_no_gpu(choice_.gpu, all.size()), {},
                "`runner devices` lists the GPUs; --device cpu needs none");
}

DeviceLabel Devices::label() const {
    if (const std::optional<Target> target = gpu()) return {"gpu", target->name};
    return open_cpu(choice_.threads)->label();
}

void Devices::assemble_verifier_ahead(int architecture) {
    if (choice_.threads == 1 || verifier_ahead_.valid()) return;
    // This only fills the cache. An error shows when a session assembles the same.
    verifier_ahead_ = std::async(std::launch::async, built_in_program, verifier_program, architecture);
}

DeviceSession& Devices::gpu_session(int architecture) {
    if (gpu_session_) return *gpu_session_;
    std::shared_ptr<const Program> verifier = built_in_program(verifier_program, architecture);
    tried_gpu_ = true;
    opened_.get()->use_on_this_thread();
    gpu_session_ = std::make_unique<DeviceSession>(opened_.get(), std::move(verifier));
    return *gpu_session_;
}

DeviceSession& Devices::cpu_session() {
    if (cpu_session_) return *cpu_session_;
    cpu_session_ = std::make_unique<DeviceSession>(open_cpu(choice_.threads), built_in_ptx(verifier_program));
    return *cpu_session_;
}

std::string Devices::version_advice(int architecture) const {
    const int needed = toolkit_for(architecture).major, installed = *gpus_.get().driver_version / 1000;
    if (installed >= needed) return "";
    return fmt::format("the driver is for CUDA {}, too old for NVRTC {}: install driver {} or later{}", installed,
                       needed, needed == 13 ? 580 : 525, installed == 12 ? ", or " + advice_to_fetch(12) : "");
}

}  // namespace runner
