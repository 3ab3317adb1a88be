#pragma once

#include <map>
#include <mutex>

namespace runner {

/// What `make` gave when this place first asked for the key. It lasts as long as the process. Safe from several
/// threads.
template <class Value, class Key, class Make>
const Value& once_for(const Key& key, const Make& make) {
    static std::mutex mutex;
    static std::map<Key, Value> values;
    const std::lock_guard lock(mutex);
    const auto found = values.find(key);
    return found != values.end() ? found->second : values.emplace(key, make()).first->second;
}

}  // namespace runner
