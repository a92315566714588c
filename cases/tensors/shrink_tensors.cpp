#include "cases/tensors/shrink_tensors.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cases/families/case_space.hpp"
#include "cases/tensors/cut.hpp"
#include "cases/tensors/given.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// Pieces are powers of two, so that most cuts keep the alignment that a kernel may need.
Index half_of(Index size) {
  return static_cast<Index>(std::bit_floor(static_cast<uint64_t>(std::max<Index>(size - 1, 1))));
}

class Search {
 public:
  Search(const Case& failing, const std::function<bool(const Case&)>& still_fails,
         const std::function<bool()>& give_up, const Whereabouts& seen)
      : start_(failing), still_fails_(still_fails), give_up_(give_up), seen_(seen), best_{failing} {
    survey();
  }

  Shrunk run() {
    do {
      cut_dimensions();
    } while (make_values_plain());
    if (!cuts_.empty()) best_.smallest = case_after(merged_cuts());
    return best_;
  }

 private:
  [[nodiscard]] bool is_over() const { return budget_ <= 0 || give_up_(); }

  void survey() {
    call_ = call_of(best_.smallest);
    dimensions_ = Cutter(find_op(start_.op()), call_).dimensions();
    elements_ = measure(best_.smallest).elements;
  }

  [[nodiscard]] Case case_after(const std::vector<Cut>& cuts) const {
    std::vector<std::string> words;
    if (start_.all().contains("cuts")) words.push_back(start_.word("cuts"));
    for (const Cut& cut : cuts) words.push_back(cut.text());
    return start_.with({{"cuts", join(words, "/")}});
  }

  [[nodiscard]] std::vector<Cut> merged_cuts() const {
    std::vector<Cut> merged;
    for (const Cut& cut : cuts_) {
      if (!merged.empty() && merged.back().subject == cut.subject && !cut.keeps_used &&
          !merged.back().keeps_used && merged.back().kept.count() == cut.kept.size()) {
        merged.back().kept = merged.back().kept.then(cut.kept);
      } else {
        merged.push_back(cut);
      }
    }
    return merged;
  }

  bool fails(const std::vector<Cut>& cuts) {
    const Case c = case_after(cuts);
    if (is_over() || !tried_.insert(c.word("cuts")).second) return false;
    try {
      const CaseSize size = measure(c);
      if (size.elements > elements_) return false;
      budget_ -= 1 + std::min(size.work, kLargeWork) / (kLargeWork / 64);
    } catch (const InputError&) {
      return false;
    }
    ++best_.runs;
    if (!still_fails_(c)) return false;
    best_.smallest = c;
    ++best_.steps;
    cuts_ = cuts;
    return true;
  }

  bool keeps(const std::string& name, const Kept& kept, bool is_used = false) {
    if (kept.is_whole() || !fails(joined(cuts_, {{name, kept, is_used}}))) return false;
    survey();
    return true;
  }

  [[nodiscard]] Index size_of(const std::string& name) const {
    return dimensions_.contains(name) ? dimensions_.at(name).kept.size() : 0;
  }

  /// The members first, as each has dimensions of its own. Then the longest, but those that indices
  /// point into last.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names = keys_of(dimensions_);
    std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) {
      return std::tuple(name == kMemberDimension, !dimensions_.at(name).is_indexed, size_of(name));
    });
    return names;
  }

  /// Where the failure may lie along a dimension: in proportion, or at the start.
  [[nodiscard]] std::vector<Index> centres(Index size) const {
    std::vector<Index> centres;
    for (size_t axis = 0; axis < seen_.position.size(); ++axis) {
      const double share = (static_cast<double>(seen_.position[axis]) + 0.5) /
                           static_cast<double>(std::max<Index>(seen_.shape[axis], 1));
      if (seen_.shape[axis] == size) {
        centres.insert(centres.begin(), seen_.position[axis]);
      } else if (axis == 0) {
        centres.push_back(static_cast<Index>(share * static_cast<double>(size)));
      }
    }
    centres.push_back(0);
    return centres;
  }

  /// Cuts that leave at most one position in `ratio`, and so are quick to try.
  bool cut_boldly(const std::string& name, Index ratio) {
    const Index size = size_of(name);
    if (size < 2) return false;
    if (dimensions_.at(name).is_indexed) {
      const Kept used = Cutter::used_along(find_op(start_.op()), call_, name);
      if (used.count() > 0 && keeps(name, used, true)) return true;
    }
    const Index width = std::max<Index>(half_of(size) / ratio, 1);
    return std::ranges::any_of(centres(size), [&](Index centre) {
      const Index first = std::clamp<Index>(centre - width / 2, 0, size - width);
      return keeps(name, Kept::between(size, first, first + width));
    });
  }

  bool halve(const std::string& name) {
    const Index size = size_of(name);
    const Index half = half_of(size);
    const Index middle = (size - half + 1) / 2;
    return size > 1 && (keeps(name, Kept::between(size, 0, half)) ||
                        keeps(name, Kept::between(size, size - half, size)) ||
                        keeps(name, Kept::between(size, middle, middle + half)));
  }

  /// Tries without each piece, from the last on. Of very many it tries the first and the last.
  bool drop_pieces(const std::string& name, Index piece) {
    const Index most = elements_ > kLargeWork / 16 ? 8 : 256;
    bool has_cut = false;
    for (Index first = (size_of(name) - 1) / piece * piece; first >= 0; first -= piece) {
      const Index size = size_of(name);
      if (first >= size || size == 1) continue;
      const bool is_cut = keeps(name, Kept::between(size, first, first + piece).inverse());
      has_cut |= is_cut;
      if (!is_cut && first > most * piece) first = piece;
    }
    return has_cut;
  }

  template <class Move>
  bool along_each(Move move) {
    bool has_cut = false;
    for (const std::string& name : names()) has_cut |= !is_over() && move(name);
    return has_cut;
  }

  bool cut_coarsely() {
    bool has_cut = false;
    for (const Index ratio : {kMostElements, Index{4096}, Index{256}, Index{16}})
      has_cut |= along_each([&](const std::string& name) { return cut_boldly(name, ratio); });
    return along_each([&](const std::string& name) {
             const int before = best_.steps;
             while (halve(name)) continue;
             return best_.steps > before;
           }) ||
           has_cut;
  }

  /// From large pieces to single positions. It stops early if there is a half less to run.
  bool cut_finely() {
    const Index before = elements_;
    bool has_cut = false;
    for (int level = 1; level < 63 && 2 * elements_ > before; ++level) {
      has_cut |= along_each([&](const std::string& name) {
        const Index piece = 2 * half_of(size_of(name)) >> level;
        return piece > 0 && drop_pieces(name, piece);
      });
    }
    return has_cut;
  }

  void cut_dimensions() {
    while (cut_coarsely() || cut_finely()) continue;
  }

  /// Leaves as few real values as will do, in a tensor that cannot be all plain.
  void keep_few_values(const std::string& subject, Index size) {
    constexpr Index kMostPieces = 64;
    const std::vector<Cut> before = cuts_;
    Kept real = Kept::all(size);
    for (Index piece = half_of(size); piece > 0 && real.count() <= kMostPieces * piece;
         piece /= 2) {
      for (Index first = (real.count() - 1) / piece * piece; first >= 0; first -= piece) {
        const Kept fewer = real.then(Kept::between(real.count(), first, first + piece).inverse());
        if (fails(joined(before, {{subject, fewer}}))) real = fewer;
      }
    }
  }

  /// True if a tensor has changed. Each is tried once.
  bool make_values_plain() {
    const int before = best_.steps;
    if (std::exchange(are_values_plain_, true)) return false;
    const Op& op = find_op(start_.op());
    for (const auto& [name, tensor] : call_.inputs) {
      if (op.find(list_of(name))->types.any_of == kIndexTypes || tensor.size() == 0) continue;
      const auto will_do = [&, &name = name, size = tensor.size()](const std::string& values) {
        return fails(joined(cuts_, {{Cut::plain(values, name), Kept(size)}}));
      };
      if (!std::ranges::any_of(kPlainValues, will_do))
        keep_few_values(Cut::plain("ones", name), tensor.size());
    }
    survey();
    return best_.steps > before;
  }

  const Case& start_;
  const std::function<bool(const Case&)>& still_fails_;
  const std::function<bool()>& give_up_;
  const Whereabouts& seen_;
  Shrunk best_;
  std::vector<Cut> cuts_;
  Call call_;
  Dimensions dimensions_;
  Index elements_ = 0;
  std::set<std::string> tried_;
  Index budget_ = 16000;  // in small cases
  bool are_values_plain_ = false;
};

}  // namespace

Shrunk shrink_tensors(const Case& failing, const std::function<bool(const Case&)>& still_fails,
                      const std::function<bool()>& give_up, const Whereabouts& seen) {
  return Search(failing, still_fails, give_up, seen).run();
}

}  // namespace kcts
