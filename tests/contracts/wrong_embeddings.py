"""Mistakes with sparse features, embedding tables and their cache."""

import numpy as np

from contracts import memory
from contracts.attempt import last_of_each, mistake, owners, whole_blocks
from contracts.memory import bits


def batch_size(c):
    return (c["offsets"].size - 1) // max(c["hash_size_cumsum"].size - 1, 1)


def bags(c):
    """Each index's bag, and its place in that."""
    return owners(np.diff(c["offsets"]))


def keep_indices(c, kept):
    c["offsets"] = np.append(0, np.cumsum(kept))[c["offsets"]].astype(c["offsets"].dtype)
    c["indices"] = c["indices"][kept]


def set_lengths(c, lengths):
    c.result["output_lengths"] = lengths
    c.result["output_offsets"] = np.append(0, np.cumsum(lengths))


@mistake("jagged_unique_indices", "embedding_bag", "embedding_bag_backward", every_seed=True)
def reads_offsets_as_the_type_of_indices(c):
    c.read_as("offsets", c["indices"].dtype)


@mistake("jagged_unique_indices")
def keeps_32_bits_of_an_index(c):
    c.narrow("indices", np.uint32)


@mistake("jagged_unique_indices")
def ends_the_last_table_at_its_entry(c):
    cumsum = c["hash_size_cumsum"].astype(np.int64)
    first = cumsum[bags(c)[0] // max(batch_size(c), 1)]
    c["indices"] = np.minimum(c["indices"], cumsum[-1] - 1 - first).astype(c["indices"].dtype)


@mistake("jagged_unique_indices")
def gives_the_remainder_to_the_last_bags(c):
    edges = c["hash_size_offsets"].astype(np.int64) * batch_size(c)
    group, place = owners(np.diff(edges))
    lengths = c.result["output_lengths"].copy()
    lengths[edges[group] + place] = lengths[edges[group + 1] - 1 - place]
    set_lengths(c, lengths)


@mistake("jagged_unique_indices")
def takes_each_table_for_a_group(c):
    entries = c["hash_size_cumsum"][:-1]
    firsts = np.unique(entries, return_index=True)[1]
    c["hash_size_offsets"] = np.append(firsts, entries.size).astype(c["hash_size_offsets"].dtype)


@mistake("jagged_unique_indices")
def scans_lengths_in_blocks_of_256(c):
    offsets = c.result["output_offsets"]
    offsets[1:] -= offsets[np.arange(offsets.size - 1) // 256 * 256]


@mistake("jagged_unique_indices")
def returns_early_without_indices(c):
    if not c["indices"].size:
        c.out = {}


@mistake("jagged_acc_weights_and_counts")
def counts_in_the_type_of_the_weights(c):
    stalls_at = {"f16": 2**11, "bf16": 2**8, "f32": 2**24}[c.dtype("weights")]
    c.result["output"][:, 1] = np.minimum(c.result["output"][:, 1], stalls_at)


@mistake("jagged_acc_weights_and_counts")
def does_not_count_a_weight_of_zero(c):
    np.subtract.at(c.result["output"][:, 1], c["reverse_indices"][c["weights"] == 0], 1)


@mistake("jagged_acc_weights_and_counts")
def does_not_zero_rows_past_the_largest_index(c):
    c.write_only("output", slice(c["reverse_indices"].max(initial=-1) + 1))


@mistake("jagged_acc_weights_and_counts")
def stores_sum_and_count_as_a_pair(c):
    c.write_with("output", memory.unit_last)


@mistake("jagged_acc_weights_and_counts")
def keeps_16_bits_of_an_index(c):
    c.narrow("reverse_indices", np.uint16)


def tables_end_to_end(c):
    """Where each feature's table would start if there were no gaps."""
    cumsum = c["hash_size_cumsum"].astype(np.int64)
    sizes = np.diff(cumsum) * np.diff(c["D_offsets"])
    starts = (np.cumsum(sizes) - sizes) + c["weights_offsets"][:1]
    return starts.astype(c["weights_offsets"].dtype)


@mistake("embedding_bag", "embedding_bag_backward", every_seed=True)
def assumes_no_gaps_between_tables(c):
    c["weights_offsets"] = tables_end_to_end(c)


@mistake("embedding_bag")
def starts_the_first_table_at_0(c):
    c["weights_offsets"] = c["weights_offsets"] - c["weights_offsets"][:1]


@mistake("embedding_bag")
def takes_a_matrix_of_weights_for_dense(c):
    if c["dev_weights"].ndim == 2:
        c.read_with("dev_weights", memory.row_major)


@mistake("embedding_bag")
def reads_d_offsets_as_i32(c):
    c.read_as("D_offsets", np.int32)


@mistake("embedding_bag")
def skips_empty_bags(c):
    widths = np.diff(c["D_offsets"])
    filled = np.diff(c["offsets"]).reshape(widths.size, len(c.out["output"])) > 0
    c.write_only("output", np.repeat(filled.T, widths, axis=1))


@mistake("embedding_bag")
def drops_a_bags_partial_wave_of_64(c):
    bag, place = bags(c)
    length = np.diff(c["offsets"])[bag]
    keep_indices(c, (length < 64) | (place < length - length % 64))


@mistake("embedding_bag")
def has_a_lane_for_each_of_32_features(c):
    c.write_only("output", np.s_[:, : c["D_offsets"][:33][-1]])


@mistake("embedding_bag_backward")
def counts_a_row_once_in_each_bag(c):
    row = np.unique(c["indices"], return_inverse=True)[1]
    keep_indices(c, last_of_each(bags(c)[0] * row.size + row))


@mistake("embedding_bag_backward")
def lets_the_last_feature_of_a_table_overwrite(c):
    last = last_of_each(c["hash_size_cumsum"][:-1])
    keep_indices(c, last[bags(c)[0] // max(batch_size(c), 1)])


@mistake("embedding_bag_backward")
def holds_a_row_in_256_columns(c):
    c["grad_output"] = c["grad_output"].copy()
    bits(c["grad_output"])[:, owners(np.diff(c["D_offsets"]))[1] >= 256] = 0


@mistake("embedding_bag_backward")
def takes_a_broadcast_gradient_for_dense(c):
    c.read_with("grad_output", memory.never_zero)


def rank_slots_by(c, times):
    """Chooses slots by these times. Those that are not taken keep their own."""
    real, c["lru_state"] = c["lru_state"], times
    taken = c.result["lxu_cache_state_out"] != c["lxu_cache_state"]
    c.result["lru_state_out"] = np.where(taken, int(c.attrs["time_stamp"]), real)


@mistake("lru_cache_insert", every_seed=True)
def takes_an_empty_slot_for_the_oldest(c):
    times = c["lru_state"]
    free = (c["lxu_cache_state"] == -1) & (times < int(c.attrs["time_stamp"]))
    rank_slots_by(c, np.where(free, np.minimum(times, -1), times))


@mistake("lru_cache_insert")
def sorts_by_32_bits_of_a_time(c):
    times = c["lru_state"]
    rank_slots_by(c, np.where(times < int(c.attrs["time_stamp"]), times.astype(np.int32), times))


@mistake("lru_cache_insert")
def takes_slots_that_were_used_just_now(c):
    now = int(c.attrs["time_stamp"])
    c.attrs["time_stamp"] = str(min(now + 1, 2**63 - 1))
    c.result["lru_state_out"] = np.minimum(c.result["lru_state_out"], now)


@mistake("lru_cache_insert")
def sees_32_slots_of_a_set(c):
    times = c["lru_state"].copy()
    times[:, 32:] = int(c.attrs["time_stamp"])
    rank_slots_by(c, times)


@mistake("lru_cache_insert")
def takes_row_0_for_an_empty_slot(c):
    bits(c.result["weights_out"])[:1] = bits(c["weights"])[:1]


@mistake("lru_cache_insert")
def counts_ignored_entries_as_misses(c):
    ignored = np.count_nonzero(c["sorted_cache_sets"] == len(c["lru_state"]))
    c.result["num_conflict_unique_misses"] += ignored


@mistake("lru_cache_insert")
def reads_rows_as_the_type_of_the_state(c):
    c.read_as("cache_set_sorted_unique_indices", c["lxu_cache_state"].dtype)


@mistake("lru_cache_insert")
def fills_a_slot_in_whole_waves_of_32(c):
    done = whole_blocks(c["weights"].shape[1], 32)
    bits(c.result["lxu_cache_weights_out"])[:, done:] = bits(c["lxu_cache_weights"])[:, done:]
