// A step, made ready to compute whichever of its elements are asked for.
#pragma once

#include "arch/architectures.hpp"
#include "tolerances/traces/numbers.hpp"
#include "tolerances/traces/step.hpp"

namespace kcts::traces {

/// How the error of a long sum is bounded.
enum class Look : uint8_t {
  quick,  // from its total and its magnitude; an honest result is rarely outside
  close,  // from its terms; an honest result is never outside
};

/// What the nodes of one evaluation share.
struct Context {
  Look look;
  Architecture arch;
  Choices choices;
};

class Node;
using Nodes = std::vector<const Node*>;

/// Some elements of a node.
struct Run {
  const Node* node;
  Slice slice;
};

class Node {
 public:
  explicit Node(const Step& step) : step_(step) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  [[nodiscard]] const Step& step() const { return step_; }
  [[nodiscard]] Index size() const { return step_.size; }

  /// Any thread may call it.
  virtual void evaluate(const Places& places, const Lanes& out) const = 0;
  /// The elements from which one follows.
  [[nodiscard]] virtual std::vector<Run> inputs_of(Index /*element*/) const { return {}; }
  /// That element, given those. Nothing for a step that adds no error.
  [[nodiscard]] virtual std::optional<Number> combine(std::span<const Number> /*inputs*/) const {
    return std::nullopt;
  }
  /// Computes whatever it keeps, on all threads.
  virtual void prepare() const {}

  [[nodiscard]] Number at(Index element) const;
  /// For any number of elements.
  void append(Slice slice, std::vector<Number>& numbers) const;
  [[nodiscard]] std::vector<Number> numbers_for(Index element) const;

 protected:
  /// For a node that has `combine`.
  [[nodiscard]] Number from_inputs(Index element) const;

 private:
  const Step& step_;
};

/// A node that computes many elements together, and keeps the recent ones.
class PagedNode : public Node {
 public:
  void evaluate(const Places& places, const Lanes& out) const override;
  void prepare() const override;

 protected:
  /// The elements form matrices of `rows` by `cols`, and a page is a tile of one.
  struct Tiling {
    Index rows;
    Index cols;
    Index tile_rows;
    Index tile_cols;
  };
  struct Tile {
    Index matrix;
    Index top;
    Index left;
    Index rows;
    Index cols;
  };

  PagedNode(const Step& step, Tiling tiling);
  /// `numbers` is row-major.
  virtual void compute(const Tile& tile, std::span<Number> numbers) const = 0;

 private:
  using Page = std::shared_ptr<const Number[]>;
  struct Cell {
    std::mutex mutex;
    Index number = -1;
    Page page;
  };

  [[nodiscard]] Tile tile_of(Index number) const;
  [[nodiscard]] Page page(Index number) const;

  Tiling tiling_;
  Index down_;
  Index across_;
  Index pages_;
  mutable std::vector<Cell> cells_;
};

/// The same elements as `node`, each computed once.
std::unique_ptr<Node> kept(const Node& node);
/// The same, but only the last slice that each thread asked for is remembered.
std::unique_ptr<Node> shared(const Node& node);

/// Tells apart objects that may come to have one address.
uint64_t new_serial();

}  // namespace kcts::traces
