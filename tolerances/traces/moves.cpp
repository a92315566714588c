// The steps that only move elements.
#include <numeric>

#include "tolerances/traces/geometry.hpp"
#include "tolerances/traces/nodes.hpp"

namespace kcts::traces {
namespace {

/// A shorter run costs more to ask for than to put in a list.
constexpr Index kShortestRun = 16;

/// Asks `node` for `places`, in runs of `length` whose first place and spacing `run_at` gives.
template <class RunAt>
void evaluate_runs(const Node& node, const Places& places, Index length, const Lanes& out,
                   RunAt run_at) {
  std::vector<Index> listed;
  for (Index done = 0; done < places.count;) {
    const Index count =
        places.is_run() ? std::min(places.count - done, length - places[done] % length) : 1;
    const Slice run = run_at(done, count);
    if (!places.is_run() || (length < kShortestRun && count < places.count)) {
      for (Index i = 0; i < count; ++i) listed.push_back(run.at(i));
    } else if (run.step == 0) {
      out.from(done).fill(count, node.at(run.first));
    } else {
      node.evaluate(run, out.from(done));
    }
    done += count;
  }
  if (!listed.empty()) node.evaluate(Places(listed), out);
}

class View : public Node {
 public:
  View(const Step& step, const Node& operand) : Node(step), operand_(operand), geometry_(step) {}

  void evaluate(const Places& places, const Lanes& out) const override {
    const Geometry::Axis& axis = geometry_.innermost();
    evaluate_runs(operand_, places, axis.size, out, [&](Index done, Index count) {
      return Slice{geometry_.place_of(places[done]), count, axis.stride};
    });
  }

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    return {{&operand_, {geometry_.place_of(element), 1}}};
  }

 private:
  const Node& operand_;
  Geometry geometry_;
};

/// Each element is one of an operand's.
class Mixture : public Node {
 public:
  using Node::Node;

  void evaluate(const Places& places, const Lanes& out) const override {
    std::vector<Run> sources(places.count);
    for (Index i = 0; i < places.count; ++i) sources[i] = source_of(places[i]);
    const Scratch block;
    std::vector<Index> asked;
    std::vector<Index> lanes;
    for (Index first = 0; first < places.count; ++first) {
      const Node* node = sources[first].node;
      if (node == nullptr) continue;
      asked.clear();
      lanes.clear();
      for (Index i = first; i < places.count; ++i) {
        if (sources[i].node != node) continue;
        asked.push_back(sources[i].slice.first);
        lanes.push_back(i);
        sources[i].node = nullptr;
      }
      node->evaluate(Places(asked), block);
      for (Index i = 0; i < std::ssize(lanes); ++i) out.set(lanes[i], block[i]);
    }
  }

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    return {source_of(element)};
  }

 protected:
  [[nodiscard]] virtual Run source_of(Index element) const = 0;
};

class Overwrite : public Mixture {
 public:
  Overwrite(const Step& step, const Nodes& operands)
      : Mixture(step), old_(*operands[0]), written_(*operands[1]), geometry_(step) {}

  void evaluate(const Places& places, const Lanes& out) const override {
    if (places.list == nullptr && !geometry_.may_meet(places.first, places.at(places.count - 1)))
      return old_.evaluate(places, out);
    Mixture::evaluate(places, out);
  }

 private:
  [[nodiscard]] Run source_of(Index element) const override {
    const Index own = geometry_.element_at(element);
    return own < 0 ? Run{&old_, {element, 1}} : Run{&written_, {own, 1}};
  }

  const Node& old_;
  const Node& written_;
  Geometry geometry_;
};

class Join : public Mixture {
 public:
  Join(const Step& step, Nodes operands)
      : Mixture(step), operands_(std::move(operands)), starts_(step.sizes.size() + 1) {
    std::partial_sum(step.sizes.begin(), step.sizes.end(), starts_.begin() + 1);
  }

  void evaluate(const Places& places, const Lanes& out) const override {
    if (!places.is_run() || step().sizes.front() < kShortestRun)
      return Mixture::evaluate(places, out);
    for (Index done = 0; done < places.count;) {
      const Run rest = run_from(places[done]);
      const Slice part = rest.slice.part(0, places.count - done);
      rest.node->evaluate(part, out.from(done));
      done += part.count;
    }
  }

 private:
  /// To the end of that operand's turn.
  [[nodiscard]] Run run_from(Index element) const {
    const Index along = element % starts_.back();
    const auto part = std::ranges::upper_bound(starts_, along) - starts_.begin() - 1;
    const Index first = element / starts_.back() * step().sizes[part] + along - starts_[part];
    return {operands_[part], {first, starts_[part + 1] - along}};
  }
  [[nodiscard]] Run source_of(Index element) const override {
    const Run rest = run_from(element);
    return {rest.node, rest.slice.part(0, 1)};
  }

  Nodes operands_;
  std::vector<Index> starts_;
};

class Take : public Node {
 public:
  Take(const Step& step, const Nodes& operands, const Choices& choices)
      : Node(step),
        table_(*operands[0]),
        rows_(*operands[1]),
        length_(step.sizes.at(0)),
        choices_(choices) {}

  void evaluate(const Places& places, const Lanes& out) const override {
    // Each run has one entry here, and so has each element that is in none.
    const Scratch rows;
    const Index first_row = places[0] / length_;
    if (places.is_run()) {
      rows_.evaluate(Slice{first_row, places[places.count - 1] / length_ - first_row + 1}, rows);
    } else {
      std::vector<Index> listed(places.count);
      for (Index i = 0; i < places.count; ++i) listed[i] = places[i] / length_;
      rows_.evaluate(Places(listed), rows);
    }
    const auto row_of = [&](Index i) {
      return rows[places.is_run() ? places[i] / length_ - first_row : i];
    };
    bool is_open = false;
    evaluate_runs(table_, places, length_, out, [&](Index done, Index count) {
      const Number row = row_of(done);
      is_open |= !row.is_point();
      return Slice{place_of(row.value, places[done]), count};
    });
    for (Index i = 0; is_open && i < places.count; ++i) {
      Number row = row_of(i);
      if (row.is_point()) continue;
      // Tied neighbours in a ranking share their set, which may be as long as the row.
      if (length_ == 1 && i > 0) row.value = row_of(i - 1).value;
      const bool is_repeat = length_ == 1 && i > 0 && row == row_of(i - 1);
      out.set(i, is_repeat ? either(out[i], out[i - 1]) : any_of(out[i], row, places[i]));
    }
  }

  [[nodiscard]] std::vector<Run> inputs_of(Index element) const override {
    return {{&table_, {place_of(rows_.at(element / length_).value, element), 1}}};
  }

 private:
  [[nodiscard]] Index place_of(double row, Index element) const {
    return static_cast<Index>(row) * length_ + element % length_;
  }

  [[nodiscard]] Number any_of(Number number, const Number& row, Index element) const {
    for (const double other : choices_.members_of(row, kInfinite).value_or(std::vector<double>()))
      number = either(number, table_.at(place_of(other, element)));
    return number;
  }

  const Node& table_;
  const Node& rows_;
  Index length_;
  const Choices& choices_;
};

}  // namespace

std::unique_ptr<Node> move_node(const Step& step, const Nodes& operands, Context& context) {
  if (step.operation == Operation::view) return std::make_unique<View>(step, *operands[0]);
  if (step.operation == Operation::overwrite) return std::make_unique<Overwrite>(step, operands);
  if (step.operation == Operation::join) return std::make_unique<Join>(step, operands);
  return std::make_unique<Take>(step, operands, context.choices);
}

}  // namespace kcts::traces
