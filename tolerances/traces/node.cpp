#include "tolerances/traces/node.hpp"

#include <atomic>

#include "support/first_error.hpp"

namespace kcts::traces {
namespace {

constexpr Index kMostKept = Index{1} << 25;

class Kept : public PagedNode {
 public:
  explicit Kept(const Node& node)
      : PagedNode(node.step(), {1, node.size(), 1, kBlock}), node_(node) {}

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    return {{&node_, {element, 1}}};
  }

 private:
  void compute(const Tile& tile, std::span<Number> numbers) const override {
    const Scratch block;
    node_.evaluate(Slice{tile.left, tile.cols}, block);
    for (Index i = 0; i < tile.cols; ++i) numbers[i] = block[i];
  }

  const Node& node_;
};

class Shared : public Node {
 public:
  explicit Shared(const Node& node) : Node(node.step()), node_(node) {}

  void evaluate(const Places& places, const Lanes& out) const override {
    if (places.list != nullptr) return node_.evaluate(places, out);
    struct Last {
      std::array<Index, 4> key = {-1};
      Block block;
    };
    thread_local std::vector<Last> recent(32);
    Last& last = recent[serial_ % recent.size()];
    const std::array key = {static_cast<Index>(serial_), places.first, places.count, places.step};
    if (last.key == key) return out.copy_from(last.block.lanes(), places.count);
    node_.evaluate(places, out);
    last.key = key;
    last.block.lanes().copy_from(out, places.count);
  }

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    return {{&node_, {element, 1}}};
  }

 private:
  const Node& node_;
  uint64_t serial_ = new_serial();
};

}  // namespace

uint64_t new_serial() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

Number Node::at(Index element) const {
  Number number{};
  evaluate(Slice{element, 1}, {&number.value, &number.low, &number.high, &number.flags});
  return number;
}

void Node::append(Slice slice, std::vector<Number>& numbers) const {
  const Scratch block;
  for (Index done = 0; done < slice.count; done += kBlock) {
    const Slice part = slice.part(done, kBlock);
    evaluate(part, block);
    for (Index i = 0; i < part.count; ++i) numbers.push_back(block[i]);
  }
}

std::vector<Number> Node::numbers_for(Index element) const {
  std::vector<Number> numbers;
  for (const Run& run : inputs_of(element)) run.node->append(run.slice, numbers);
  return numbers;
}

Number Node::from_inputs(Index element) const {
  return combine(numbers_for(element)).value_or(Number{});
}

PagedNode::PagedNode(const Step& step, Tiling tiling)
    : Node(step),
      tiling_{std::max<Index>(tiling.rows, 1), std::max<Index>(tiling.cols, 1),
              std::max<Index>(std::min(tiling.tile_rows, tiling.rows), 1),
              std::max<Index>(std::min(tiling.tile_cols, tiling.cols), 1)},
      down_(ceil_div(tiling_.rows, tiling_.tile_rows)),
      across_(ceil_div(tiling_.cols, tiling_.tile_cols)),
      pages_(step.size / (tiling_.rows * tiling_.cols) * down_ * across_),
      cells_(std::clamp<Index>(kMostKept / (tiling_.tile_rows * tiling_.tile_cols), 1,
                               std::clamp<Index>(pages_, 1, kMostKept / kBlock))) {}

PagedNode::Tile PagedNode::tile_of(Index number) const {
  const Index top = number / across_ % down_ * tiling_.tile_rows;
  const Index left = number % across_ * tiling_.tile_cols;
  return {number / across_ / down_, top, left, std::min(tiling_.tile_rows, tiling_.rows - top),
          std::min(tiling_.tile_cols, tiling_.cols - left)};
}

// A node waits only for earlier ones, so the locks cannot form a circle.
PagedNode::Page PagedNode::page(Index number) const {
  Cell& cell = cells_[number % cells_.size()];
  const std::scoped_lock lock(cell.mutex);
  if (cell.number != number) {
    const Tile tile = tile_of(number);
    const auto count = static_cast<size_t>(tile.rows * tile.cols);
    const auto numbers = std::make_shared_for_overwrite<Number[]>(count);
    compute(tile, {numbers.get(), count});
    cell.page = numbers;
    cell.number = number;
  }
  return cell.page;
}

void PagedNode::evaluate(const Places& places, const Lanes& out) const {
  const auto& [rows, cols, tile_rows, tile_cols] = tiling_;
  Page held;
  Index held_number = -1;
  Slice line = {0, 0};  // the elements that lie side by side at `numbers`
  const Number* numbers = nullptr;
  for (Index i = 0; i < places.count; ++i) {
    const Index element = places[i];
    if (element < line.first || element >= line.first + line.count) {
      const Index row = element / cols % rows;
      const Index col = element % cols;
      const Index number =
          (element / cols / rows * down_ + row / tile_rows) * across_ + col / tile_cols;
      if (number != held_number) held = page(held_number = number);
      line = {element - col % tile_cols, std::min(tile_cols, cols - col / tile_cols * tile_cols)};
      numbers = held.get() + row % tile_rows * line.count;
    }
    out.set(i, numbers[element - line.first]);  // NOLINT(clang-analyzer-core.NullDereference)
  }
}

void PagedNode::prepare() const {
  if (pages_ > std::ssize(cells_)) return;
  FirstError error;
#pragma omp parallel for schedule(dynamic) if (pages_ > 1)
  for (Index number = 0; number < pages_; ++number) error.guard([&] { return page(number); });
  error.rethrow();
}

std::unique_ptr<Node> kept(const Node& node) { return std::make_unique<Kept>(node); }
std::unique_ptr<Node> shared(const Node& node) { return std::make_unique<Shared>(node); }

}  // namespace kcts::traces
