// What every call goes through: one lock, errors as exceptions, and complaints.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "../common/basics.hpp"

namespace hsa_standin {

using namespace standin;

/// A thread that holds it nearly all the time can let the others in.
class PoliteMutex {
 public:
  void lock() {
    ++waiting_;
    mutex_.lock();
    --waiting_;
  }
  void unlock() { mutex_.unlock(); }
  void give_way() {
    if (waiting_ == 0) return;
    unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(20));
    lock();
  }

 private:
  std::mutex mutex_;
  std::atomic<int> waiting_{0};
};

struct Runtime {
  Runtime();
  PoliteMutex mutex;
  bool forked = false;
  std::vector<std::string> complaints;
};

struct Failure {
  hsa_status_t status;
};

inline void require(bool condition, hsa_status_t status = HSA_STATUS_ERROR_INVALID_ARGUMENT) {
  if (!condition) throw Failure{status};
}

/// Says, on stderr and in the list that tests read, that something was not done.
void complain(const std::string& what);
[[noreturn]] void refuse_attribute(const char* owner, int attribute);

/// Nanoseconds.
std::uint64_t now();

template <class Body>
auto with_lock(Body body) {
  const std::lock_guard lock(the<Runtime>().mutex);
  return body();
}

template <class Body>
hsa_status_t serve(Body body) {
  try {
    with_lock(body);
    return HSA_STATUS_SUCCESS;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  }
}

/// Answers a get_info call. `T` is the type that the header documents for the attribute.
template <class T, class Value>
void answer(void* out, const Value& value) {
  const T typed = static_cast<T>(value);
  std::memcpy(out, &typed, sizeof typed);
}

/// The entry with the greatest key that is not above `key`, or null.
template <class Map>
const typename Map::value_type* last_at_or_before(const Map& map, const typename Map::key_type& key) {
  const auto next = map.upper_bound(key);
  return next == map.begin() ? nullptr : &*std::prev(next);
}

/// The live objects of one type. An object's handle is its address.
template <class T>
class Registry {
 public:
  T& add() {
    const auto object = std::make_shared<T>();
    return *(objects_[as<std::uint64_t>(object.get())] = object);
  }
  std::shared_ptr<T> find_or_null(std::uint64_t handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }
  T& find(std::uint64_t handle) const {
    require(objects_.count(handle) == 1);
    return *objects_.at(handle);
  }
  void remove(std::uint64_t handle) { require(objects_.erase(handle) == 1); }
  const std::map<std::uint64_t, std::shared_ptr<T>>& all() const { return objects_; }

 private:
  std::map<std::uint64_t, std::shared_ptr<T>> objects_;
};

}  // namespace hsa_standin
