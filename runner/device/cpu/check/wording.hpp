#pragma once

#include <string>

#include "device/cpu/decode/op.hpp"
#include "result/finding.hpp"

// How findings name threads, places in memory and lines.
namespace runner::cpu {

class Block;
struct Target;

/// "(3, 0, 0)"
std::string coordinates(const Dim3& position);
/// "thread (3, 0, 0) of block (1, 0, 0)"
std::string name_thread(const Dim3& thread, const Dim3& block);
std::string name_thread(const Block& block, u32 thread);

/// Such as "`a[1003]`" or "byte 12 of local memory". It also sets the finding's argument, space and index.
std::string name_place(Finding& finding, const Target& target, s64 offset, int access_bytes);
/// The size of the elements that name_place() counts in.
s64 element_bytes_of(const Target& target, int access_bytes);

/// The user's line. In a library's function, that is where this thread called it.
Location locate(const Block& block, const OpDetail& op, u32 thread);
/// "ld.global.f32"
std::string spelling_of(const ptx::Instruction& instruction);

}  // namespace runner::cpu
