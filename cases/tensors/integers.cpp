// What offsets, lengths and indices refer to, which is all that a signature leaves unsaid about a
// cut. Ops that name their operands alike share a rule. One with no rule is cut by its shapes
// alone.
#include <algorithm>

#include "cases/tensors/cutter.hpp"

namespace kcts {
namespace {

using Starts = std::vector<Index>;  // of some segments, and the end of the last

Starts values_of(const Tensor& list) {
  Starts values(list.size());
  for (Index i = 0; i < list.size(); ++i) values[i] = list.integer(i);
  return values;
}

Starts running_sum(const Tensor& lengths) {
  Starts starts(lengths.size() + 1);
  for (Index i = 0; i < lengths.size(); ++i) starts[i + 1] = starts[i] + lengths.integer(i);
  return starts;
}

Kept product(const Kept& outer, const Kept& inner) {
  Kept both(outer.size() * inner.size());
  both.add_product(outer, inner);
  return both;
}

/// A segment's items go with it.
void follow(const Kept& segments, const Starts& starts, Kept& items) {
  if (segments.is_whole()) return;
  Kept left(items.size());
  for (const auto [first, end] : segments.runs()) left.add(starts[first], starts[end]);
  left.add(starts.back(), items.size());
  items = items.common(left);
}

/// For a tensor of positions in `items`, or of their number.
void renumber(Cutter& cutter, const std::string& tensor, const Kept& items) {
  if (!cutter.call().has(tensor)) return;
  cutter.rewrite(tensor, [&items](Index, Index at) { return items.rank(at); });
}

void offsets(Cutter& cutter, const std::string& tensor, const Kept& segments, Kept& items) {
  follow(segments, values_of(cutter.call().input(tensor)), items);
  renumber(cutter, tensor, items);
}

/// The lengths of `tensor` lie end to end along a dimension.
struct Lengths {
  Lengths(Cutter& cutter, const std::string& tensor, const Kept& segments, const std::string& name,
          std::optional<Index> size = std::nullopt)
      : starts(running_sum(cutter.call().input(tensor))),
        items(cutter.dimension(name, size.value_or(starts.back()))) {
    follow(segments, starts, items);
    cutter.rewrite(tensor, [*this](Index i, Index) {
      return items.rank(starts[i + 1]) - items.rank(starts[i]);
    });
  }

  [[nodiscard]] Kept of(Index segment) const {
    return items.part(starts[segment], starts[segment + 1]);
  }

  Starts starts;
  Kept& items;
};

/// An index goes with its target, if `entries` are given. Otherwise it points to a neighbour.
/// `base` gives the position that an entry's index counts from.
void indices(
    Cutter& cutter, const std::string& tensor, const Kept& target, Kept* entries,
    const std::function<Index(Index)>& base = [](Index) { return 0; }) {
  const Tensor list = cutter.call().input(tensor);
  const auto position = [&](Index i) { return base(i) + list.integer(i); };
  cutter.note_used(target, list.size(), position);
  if (target.is_whole()) return;
  if (entries != nullptr) {
    Kept left(list.size());
    for (Index i = 0; i < list.size(); ++i) {
      if (position(i) < 0 || position(i) >= target.size() || target.has(position(i)))
        left.add(i, i + 1);
    }
    *entries = entries->common(left);
  }
  cutter.rewrite(tensor, [&target, base](Index i, Index index) {
    if (index < 0) return index;
    const Index rank = target.rank(base(i) + index) - target.rank(base(i));
    return rank > 0 && !target.has(base(i) + index) ? rank - 1 : rank;
  });
}

std::optional<Index> scalar(const Call& call, const std::string& name) {
  return call.has(name) ? std::optional(call.input(name).integer(0)) : std::nullopt;
}

/// For an attribute that is the size of a dimension.
void set_attribute(Cutter& cutter, const std::string& name, const Kept& dimension) {
  cutter.later([&op = cutter.op(), name, &dimension](Call& cut) {
    Settings settings = cut.attributes.stated();
    settings[name] = std::to_string(dimension.count());
    cut.attributes = Attributes(op.attributes, settings);
  });
}

void jagged_levels(Cutter& cutter, const Operand& operand) {
  const Call& call = cutter.call();
  const std::vector<std::string> levels = operand.names_in(call.inputs);
  const Tensor& last = call.input(levels.back());
  const bool is_dense = call.has("dense");
  Kept& rows = is_dense ? cutter.dimension(
                              "R", scalar(call, "total_L").value_or(last.integer(last.size() - 1)))
                        : cutter.axis(cutter.op().inputs.front().name);
  for (size_t i = 0; i < levels.size(); ++i) {
    offsets(cutter, levels[i], cutter.axis(levels[i]),
            i + 1 < levels.size() ? cutter.axis(levels[i + 1]) : rows);
  }
  if (is_dense) cutter.lay("dense", 0, [&batch = cutter.axis(levels[0])] { return batch; });
  renumber(cutter, "total_L", rows);
  if (call.has("max_lengths")) Lengths(cutter, "max_lengths", Kept(), "max_lengths");
}

void grouped_product(Cutter& cutter) {
  const bool a_is_split = cutter.call().input("a").rank() == 2;
  const bool b_is_split = cutter.call().input("b").rank() == 2;
  Kept& split = a_is_split ? cutter.axis("a", b_is_split ? 1 : 0) : cutter.axis("b", 1);
  Starts starts = values_of(cutter.call().input("offsets"));
  starts.insert(starts.begin(), 0);
  follow(cutter.axis("offsets"), starts, split);
  renumber(cutter, "offsets", split);
}

/// A block of ids goes with its expert. An id whose token goes becomes padding.
void routed_blocks(Cutter& cutter) {
  const Call& call = cutter.call();
  const Index block = call.attributes.integer("block_size");
  if (block > call.input("sorted_ids").size()) return;  // so the total is 0
  const Kept rows = product(cutter.axis("a"), Kept::all(call.attributes.integer("topk")));
  Kept& blocks = cutter.axis("expert_ids");
  indices(cutter, "expert_ids", cutter.axis("b"), &blocks);
  const Kept& places = cutter.dimension("block_size", block);
  const Kept entries = product(blocks, places);
  cutter.lay("sorted_ids", 0, [=] { return Kept(entries); });
  cutter.rewrite("sorted_ids", [=](Index, Index id) {
    return id >= 0 && id < rows.size() && rows.has(id) ? rows.rank(id) : rows.count();
  });
  cutter.rewrite("total", [=](Index, Index total) { return entries.rank(total); });
  set_attribute(cutter, "block_size", places);
}

void row_members(Cutter& cutter) {
  const Call& call = cutter.call();
  std::vector<const Kept*> tables;
  for (size_t i = 0; i < call.members("indices"); ++i) {
    tables.push_back(call.has("rows") ? &cutter.dimension(member_name("R", i),
                                                          call.input("rows").integer(Index(i)))
                                      : &cutter.axis(member_name("input", i)));
    const std::string list = member_name("indices", i);
    indices(cutter, list, *tables.back(), &cutter.axis(list));
  }
  if (call.has("rows")) cutter.rewrite("rows", [=](Index i, Index) { return tables[i]->count(); });
}

void add_along(Cutter& cutter) {
  const Call& call = cutter.call();
  const Tensor& dst = call.input("dst");
  const Tensor& src = call.input("src");
  const Tensor& index = call.input("index");
  if (src.rank() != dst.rank()) return;
  const Index rank = std::ssize(dst.shape());
  const size_t dim = (call.attributes.integer("dim") + rank) % rank;
  Kept& entries = cutter.dimension("N", src.dim(dim));
  for (size_t axis = 0; axis < dst.rank(); ++axis) {
    const Kept& of_dst = axis == dim ? cutter.dimension("R", dst.dim(axis))
                                     : cutter.dimension(fmt::format("d{}", axis),
                                                        std::max(dst.dim(axis), src.dim(axis)));
    const auto of_src = [&kept = axis == dim ? entries : of_dst] { return kept; };
    cutter.lay("dst", axis, [&of_dst] { return of_dst; });
    cutter.lay("src", axis, of_src);
    if (index.rank() == dst.rank()) cutter.lay("index", axis, of_src);
    const bool is_list = index.rank() == 1 && index.size() == entries.size();
    if (axis == dim) indices(cutter, "index", of_dst, is_list ? &entries : nullptr);
  }
}

void picked_segments(Cutter& cutter) {
  const Call& call = cutter.call();
  const Index count = call.input("lengths").size();
  const Index given =
      call.attributes.all().contains("batch_size") ? call.attributes.integer("batch_size") : 0;
  const Kept keys = given > 0 ? cutter.dimension("keys", count / given) : Kept::all(1);
  const Kept& batch = cutter.dimension("S", given > 0 ? given : count);
  const Kept segments = product(keys, batch);
  const Lengths rows(
      cutter, "lengths", segments, "R",
      call.has("values") ? call.input("values").dim(0) : scalar(call, "num_output_rows"));
  Kept& picks = cutter.axis("indices");
  indices(cutter, "indices", batch, &picks);
  cutter.lay("lengths", 0, [=] { return Kept(segments); });
  renumber(cutter, "offsets", rows.items);
  renumber(cutter, "num_output_rows", rows.items);
  if (call.has("offsets")) {
    Kept and_end = segments.part(0, count + 1);
    and_end.add(count, count + 1);
    cutter.lay("offsets", 0, [=] { return and_end; });
  }
  if (given > 0) set_attribute(cutter, "batch_size", batch);
  if (!call.has("grad")) return;
  cutter.lay("grad", 0, [=, &batch, &picks, list = call.input("indices")] {
    Kept kept(kMostElements);
    Index start = 0;
    for (Index pick = 0; pick < keys.size() * list.size(); ++pick) {
      const Kept own =
          rows.of(pick / list.size() * batch.size() + list.integer(pick % list.size()));
      if (picks.has(pick % list.size())) kept.add_product(Kept::all(1), own, start);
      start += own.size();
    }
    return kept;
  });
}

/// Matrices that lie end to end.
Kept matrices(const Lengths& rows, const Lengths& cols) {
  Kept kept(kMostElements);
  Index start = 0;
  for (Index t = 0; t + 1 < std::ssize(rows.starts); ++t) {
    kept.add_product(rows.of(t), cols.of(t), start);
    start += rows.of(t).size() * cols.of(t).size();
  }
  return kept;
}

void flat_tables(Cutter& cutter) {
  const Call& call = cutter.call();
  const Kept& tables = cutter.axis("input_rows");
  const Lengths rows(cutter, "input_rows", tables, "R");
  const Lengths cols(cutter, "input_columns", tables, "C");
  const Lengths picks(cutter, "input_num_indices", tables, "N");
  // Side by side, the tables must keep equally many indices.
  const bool is_permuted = call.attributes.flag("permute_output_dim_0_1") && tables.size() > 0;
  const Kept each = is_permuted ? cutter.dimension("B", picks.starts[1]) : Kept();
  if (is_permuted) picks.items = picks.items.common(product(tables, each));
  indices(cutter, "indices", rows.items, is_permuted ? nullptr : &picks.items,
          [=](Index i) { return rows.starts[segment_of(picks.starts, i)]; });
  if (call.has("inputs")) return cutter.lay("inputs", 0, [=] { return matrices(rows, cols); });
  cutter.lay("grad_output", 0,
             [=] { return is_permuted ? product(each, cols.items) : matrices(picks, cols); });
}

/// The weights keep their gaps, which are cut as a dimension of their own.
void embedding_tables(Cutter& cutter, const Kept& features, const Kept& rows) {
  const Call& call = cutter.call();
  const Starts first_row = values_of(call.input("hash_size_cumsum"));
  const Starts first_col = values_of(call.input("D_offsets"));
  const Starts starts = values_of(call.input("weights_offsets"));
  Kept& cols = cutter.dimension("D", first_col.back());
  offsets(cutter, "D_offsets", features, cols);
  Kept tables(kMostElements);
  Kept dropped(kMostElements);
  Index width = 1;
  for (Index t = 0; t < features.size(); ++t) {
    const Kept own_rows = rows.part(first_row[t], first_row[t + 1]);
    const Kept own_cols = cols.part(first_col[t], first_col[t + 1]);
    Kept own(own_rows.size() * own_cols.size());
    own.add_product(own_rows, own_cols);
    tables.add(starts[t], starts[t] + own.size());
    dropped.add_product(Kept::all(1), own.inverse(), starts[t]);
    if (own.count() > 0) width = own_cols.count();
  }
  const bool has_weights = call.has("dev_weights");
  const Index size = has_weights ? call.input("dev_weights").size() : starts.back();
  const Kept gaps = tables.part(0, size).inverse();
  const Kept gone = gaps.then(cutter.dimension("gaps", gaps.count()).inverse());
  const Kept weights = dropped.inverse().common(gone.part(0, kMostElements).inverse());
  cutter.rewrite("weights_offsets", [=](Index, Index at) { return weights.rank(at); });
  if (has_weights) cutter.lay_flat("dev_weights", weights, width);
}

void sparse_features(Cutter& cutter) {
  const Call& call = cutter.call();
  const Starts first_row = values_of(call.input("hash_size_cumsum"));
  const Starts bags = values_of(call.input("offsets"));
  Kept& features = cutter.axis("hash_size_cumsum");
  if (call.has("hash_size_offsets"))
    offsets(cutter, "hash_size_offsets", cutter.axis("hash_size_offsets"), features);
  Kept& rows = cutter.dimension("rows", first_row.back());
  offsets(cutter, "hash_size_cumsum", features, rows);
  const Index batch = (std::ssize(bags) - 1) / features.size();
  Kept& entries = cutter.axis("indices");
  offsets(cutter, "offsets", product(features, cutter.dimension("B", batch)), entries);
  indices(cutter, "indices", rows, &entries,
          [=](Index i) { return first_row[segment_of(bags, i) / batch]; });
  if (call.has("D_offsets")) embedding_tables(cutter, features, rows);
}

void cache(Cutter& cutter) {
  Kept& entries = cutter.axis("sorted_cache_sets");
  const Kept& rows = cutter.axis("weights");
  indices(cutter, "sorted_cache_sets", cutter.axis("lxu_cache_state"), &entries);
  indices(cutter, "cache_set_sorted_unique_indices", rows, &entries);
  const Tensor& state = cutter.call().input("lxu_cache_state");
  cutter.note_used(rows, state.size(), [&](Index slot) { return state.integer(slot); });
  cutter.rewrite("lxu_cache_state",
                 [&rows](Index, Index row) { return rows.has(row) ? rows.rank(row) : -1; });
}

void reverse_indices(Cutter& cutter) {
  const Starts list = values_of(cutter.call().input("reverse_indices"));
  const Index reached = list.empty() ? 0 : std::ranges::max(list) + 1;
  const Kept& rows =
      cutter.dimension("U", scalar(cutter.call(), "num_unique_indices").value_or(reached));
  indices(cutter, "reverse_indices", rows, &cutter.axis("reverse_indices"));
  renumber(cutter, "num_unique_indices", rows);
}

void set_attributes(Cutter& cutter, const Settings& settings) {
  cutter.later([&op = cutter.op(), settings](Call& cut) {
    cut.attributes = Attributes(op.attributes, settings);
  });
}

/// The numbers of experts and the size of a block are attributes, which the cut changes too.
void routed_tokens(Cutter& cutter) {
  const Attributes& given = cutter.call().attributes;
  const Kept& experts = cutter.dimension("num_experts", given.integer("num_experts"));
  const Kept& block = cutter.dimension("block_size", given.integer("block_size"));
  indices(cutter, "topk_ids", experts, nullptr);
  Settings settings = given.all();
  settings["num_experts"] = std::to_string(experts.count());
  settings["block_size"] = std::to_string(block.count());
  Index local = experts.count();
  if (settings.contains("num_local_experts") && given.integer("num_local_experts") > 0) {
    local = std::max<Index>(experts.rank(given.integer("num_local_experts")), 1);
    settings["num_local_experts"] = std::to_string(local);
  }
  if (cutter.call().has("expert_map")) {
    cutter.rewrite("expert_map", [&experts, local](Index, Index name) {
      return name < 0 ? name : std::min(experts.rank(name), local - 1);
    });
  }
  set_attributes(cutter, settings);
}

void permuted_rows(Cutter& cutter) {
  const Kept& rows = cutter.axis("permuted");
  indices(cutter, "inverse", rows, nullptr);
  renumber(cutter, "offsets", rows);
}

/// A token whose slot is cut is skipped.
void paged_cache(Cutter& cutter) {
  const Tensor& mapping = cutter.call().input("slot_mapping");
  const Kept& blocks = cutter.axis("key_cache", 0);
  const Kept& block = cutter.axis("key_cache", 1);
  const auto slot_of = [&](Index i) { return std::max<Index>(mapping.integer(i), 0); };
  if (block.size() > 0) {
    cutter.note_used(blocks, mapping.size(), [&](Index i) { return slot_of(i) / block.size(); });
    cutter.note_used(block, mapping.size(), [&](Index i) { return slot_of(i) % block.size(); });
  }
  cutter.lay("slot_mapping", 0, [&tokens = cutter.axis("key")] { return tokens; });
  cutter.rewrite("slot_mapping", [slots = product(blocks, block)](Index, Index slot) {
    if (slot < 0) return slot;
    return slots.has(slot) ? slots.rank(slot) : -1;
  });
}

/// A gate stays with what it multiplies, and an expert's count follows its rows.
void gated_halves(Cutter& cutter) {
  const size_t last = cutter.call().input("x").rank() - 1;
  cutter.lay("x", last, [&width = cutter.axis("x", last)] { return product(Kept::all(2), width); });
  if (!cutter.call().has("counts")) return;
  cutter.lay("counts", 0, [&experts = cutter.axis("x", 0)] { return experts; });
  renumber(cutter, "counts", cutter.axis("x", 1));
}

/// Groups stay equal, and no more is chosen than is left.
void grouped_experts(Cutter& cutter) {
  const Attributes& given = cutter.call().attributes;
  const Kept& groups = cutter.dimension("expert_groups", given.integer("expert_groups"));
  const Kept& each = cutter.dimension("E", cutter.call().input("logits").dim(1) / groups.size());
  const auto experts = [&] { return product(groups, each); };
  cutter.lay("logits", 1, experts);
  if (cutter.call().has("bias")) cutter.lay("bias", 0, experts);
  const Index kept = std::min(given.integer("topk_groups"), groups.count());
  Settings settings = given.stated();
  settings["expert_groups"] = std::to_string(groups.count());
  settings["topk_groups"] = std::to_string(kept);
  settings["topk"] = std::to_string(std::min(given.integer("topk"), kept * each.count()));
  set_attributes(cutter, settings);
}

}  // namespace

void relate_integers(Cutter& cutter) {
  const auto has = [&](auto... names) { return (cutter.call().has(names) && ...); };
  for (const Operand& input : cutter.op().inputs) {
    if (std::ranges::count(input.other_names, "x_offsets") > 0) jagged_levels(cutter, input);
  }
  if (has("a", "b", "offsets")) grouped_product(cutter);
  if (has("a", "b", "sorted_ids", "expert_ids", "total")) routed_blocks(cutter);
  if (has("indices.0") && (has("input.0") || has("rows"))) row_members(cutter);
  if (has("dst", "index", "src")) add_along(cutter);
  if (has("lengths", "indices")) picked_segments(cutter);
  if (has("input_rows", "input_columns", "input_num_indices")) flat_tables(cutter);
  if (has("hash_size_cumsum", "offsets", "indices")) sparse_features(cutter);
  if (has("lxu_cache_state", "sorted_cache_sets")) cache(cutter);
  if (has("topk_ids") && cutter.call().attributes.all().contains("num_experts"))
    routed_tokens(cutter);
  if (has("permuted", "inverse")) permuted_rows(cutter);
  if (has("key_cache", "slot_mapping")) paged_cache(cutter);
  if (cutter.op().name == "silu_mul_quantize") gated_halves(cutter);
  if (cutter.op().name == "moe_topk") grouped_experts(cutter);
  if (has("reverse_indices")) reverse_indices(cutter);
}

}  // namespace kcts
