// What a thread has come after: for some threads, warps and blocks, a time before which all their accesses
// lie.
//
// It is a vector clock over a grid of any size, so it is a persistent trie. Handing one on copies nothing,
// and joining two costs as much as they differ.
#pragma once

#include <cstdint>
#include <memory>

namespace oro::backends::cpu::check {

using Time = std::uint32_t;

class Knowledge {
 public:
  Knowledge() = default;
  Knowledge(std::uint64_t key, Time time);

  explicit operator bool() const { return root_ != nullptr; }
  /// 0 if nothing is known.
  Time time_of(std::uint64_t key) const;
  void join(const Knowledge& other) {
    if (other.root_ && other.root_ != root_) root_ = joined(root_, other.root_);
  }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree joined(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace oro::backends::cpu::check
