#include "cpu/check/knowledge.hpp"

#include <array>

namespace oro::backends::cpu::check {

/// A leaf has no `bit`. Below a branch all keys agree with `key` above that bit, which chooses the child.
struct Knowledge::Node {
  bool spans(std::uint64_t other) const { return ((key ^ other) >> 1) < bit; }
  unsigned side_of(std::uint64_t other) const { return (other & bit) != 0 ? 1 : 0; }

  std::uint64_t key, bit;
  Time time;
  std::array<Tree, 2> children;
};

Knowledge::Knowledge(std::uint64_t key, Time time) : root_(std::make_shared<Node>(Node{key, 0, time, {}})) {}

Time Knowledge::time_of(std::uint64_t key) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->children[node->side_of(key)].get();
  return node != nullptr && node->key == key ? node->time : 0;
}

// It gives one of its arguments wherever it can, so that trees go on sharing their nodes.
Knowledge::Tree Knowledge::joined(const Tree& a, const Tree& b) {
  if (!a || a == b) return b;
  if (a->bit < b->bit) return joined(b, a);
  if (a->bit == 0 && a->key == b->key) return a->time > b->time ? a : b;
  Node made{a->key, a->bit, 0, a->children};
  if (!a->spans(b->key)) {
    made.bit = std::uint64_t{1} << (63 - __builtin_clzll(a->key ^ b->key));
    made.children[made.side_of(a->key)] = a;
    made.children[made.side_of(b->key)] = b;
  } else if (a->bit == b->bit) {
    made.children = {joined(a->children[0], b->children[0]), joined(a->children[1], b->children[1])};
    if (made.children == b->children) return b;
  } else {
    Tree& child = made.children[a->side_of(b->key)];
    child = joined(child, b);
  }
  return made.children == a->children ? a : std::make_shared<Node>(std::move(made));
}

}  // namespace oro::backends::cpu::check
