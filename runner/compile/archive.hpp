#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Values to bytes and back, for the cache on this machine. A struct takes part through `fields(archive, value)`, which
// serves both directions.
namespace runner {

class Archive {
public:
    template <class Value>
    static std::string pack(Value value) {
        Archive archive;
        archive(value);
        return std::move(archive.written_);
    }

    /// `bytes` must be what `pack` made of the same type; the cache's checksum sees to that.
    template <class Value>
    static Value unpack(std::string_view bytes) {
        Archive archive;
        archive.unread_ = bytes;
        Value value{};
        archive(value);
        return value;
    }

    template <class... Values>
    void operator()(Values&... values) {
        (transfer(values), ...);
    }

private:
    void transfer_bytes(void* data, std::size_t size) {
        if (!unread_) {
            written_.append(static_cast<const char*>(data), size);
            return;
        }
        const std::string_view rest = unread_->substr(size);
        std::memcpy(data, unread_->data(), size);
        unread_ = rest;
    }

    template <class Sequence>
    void transfer_size(Sequence& sequence) {
        std::size_t size = sequence.size();
        transfer(size);
        sequence.resize(size);
    }

    template <class Value>
    void transfer(Value& value) {
        if constexpr (std::is_trivially_copyable_v<Value>)
            transfer_bytes(&value, sizeof value);
        else
            fields(*this, value);
    }

    void transfer(std::string& text) {
        transfer_size(text);
        transfer_bytes(text.data(), text.size());
    }

    template <class Value>
    void transfer(std::vector<Value>& values) {
        transfer_size(values);
        for (Value& value : values) transfer(value);
    }

    template <class Value>
    void transfer(std::optional<Value>& value) {
        bool present = value.has_value();
        transfer(present);
        if (present) transfer(value ? *value : value.emplace());
    }

    std::string written_;
    std::optional<std::string_view> unread_;
};

}  // namespace runner
