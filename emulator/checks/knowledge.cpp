#include "emulator/checks/knowledge.hpp"

#include <algorithm>
#include <array>

namespace kcts::emu {

/// A key's bits, from the lowest and without its leading one, are the way to its node.
struct Knowledge::Node {
  uint32_t time = 0;
  std::array<Tree, 2> children;

  bool operator==(const Node&) const = default;
};

uint32_t Knowledge::time_of(uint64_t key) const {
  const Node* node = root_.get();
  for (; node != nullptr && key > 1; key >>= 1) node = node->children[key & 1].get();
  return node == nullptr ? 0 : node->time;
}

Knowledge::Tree Knowledge::with(const Tree& tree, uint64_t key, uint32_t time) {
  Node node = tree == nullptr ? Node{} : *tree;
  if (key > 1) {
    node.children[key & 1] = with(node.children[key & 1], key >> 1, time);
  } else {
    node.time = std::max(node.time, time);
  }
  return tree != nullptr && node == *tree ? tree : std::make_shared<const Node>(std::move(node));
}

Knowledge::Tree Knowledge::joined(const Tree& a, const Tree& b) {
  if (a == b || b == nullptr) return a;
  if (a == nullptr) return b;
  Node node{std::max(a->time, b->time),
            {joined(a->children[0], b->children[0]), joined(a->children[1], b->children[1])}};
  if (node == *b) return b;
  return node == *a ? a : std::make_shared<const Node>(std::move(node));
}

}  // namespace kcts::emu
