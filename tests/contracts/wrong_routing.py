"""Mistakes in moe_align, moe_permute, moe_unpermute and kv_cache_store."""

import numpy as np

from contracts import memory
from contracts.attempt import mistake
from contracts.memory import f32


@mistake("moe_align", "moe_permute")
def keeps_8_bits_of_an_expert(c):
    c.narrow("topk_ids", np.uint8)


@mistake("moe_align")
def pads_only_up_to_the_total(c):
    c.write_only("sorted_ids", slice(c.result["num_tokens_post_pad"][0]))


@mistake("moe_align")
def keeps_16_bits_of_an_entry(c):
    c.result["sorted_ids"] = c.result["sorted_ids"].astype(np.uint16)


@mistake("moe_align")
def gives_a_tokens_repeats_one_entry(c):
    ids, entries = c["topk_ids"], c.result["sorted_ids"]
    if ids.size:
        token, choice = np.divmod(entries[entries < ids.size], ids.shape[1])
        first = (ids[token] == ids[token, choice, None]).argmax(axis=1)
        entries[entries < ids.size] = token * ids.shape[1] + first


@mistake("moe_permute")
def sorts_backwards_within_an_expert(c):
    c.result = c.answer(x=c["x"][::-1], topk_ids=c["topk_ids"][::-1, ::-1])
    c.result["inverse"] = c.result["inverse"][::-1, ::-1]


@mistake("moe_permute")
def takes_the_local_experts_to_be_in_order(c):
    if "expert_map" in c.inputs:
        is_local = c["expert_map"] >= 0
        c["expert_map"] = np.where(is_local, np.cumsum(is_local) - 1, -1)


@mistake("moe_permute")
def gives_padding_no_expert(c):
    owners = c.result["row_experts"]
    owners[~np.isin(np.arange(owners.size), c.result["inverse"])] = -1


@mistake("moe_unpermute")
def multiplies_dropped_rows_by_zero(c):
    if "offsets" in c.inputs and "weights" in c.inputs:
        c["weights"] = c["weights"] * (c["inverse"] < c.inputs.pop("offsets")[-1])


@mistake("moe_unpermute")
def stops_at_the_first_dropped_entry(c):
    c["inverse"] = np.where(np.cumsum(c["inverse"] < 0, axis=1) > 0, -1, c["inverse"])


@mistake("moe_unpermute")
def rounds_weights_to_the_rows_type(c):
    if "weights" in c.inputs:
        c["weights"] = f32(c["weights"].astype(c["permuted"].dtype))


@mistake("moe_unpermute")
def has_room_for_32_experts_a_token(c):
    for name in c.inputs.keys() & {"inverse", "weights"}:
        c[name] = c[name][:, :32]


@mistake("kv_cache_store")
def always_takes_the_reciprocal(c):
    c.attrs["recipe"] = "reciprocal"


@mistake("kv_cache_store")
def skips_slot_0_too(c):
    c["slot_mapping"] = np.where(c["slot_mapping"] == 0, -1, c["slot_mapping"])


@mistake("kv_cache_store")
def takes_the_first_heads_scale(c):
    if c["v_scale"].size:
        c["v_scale"] = c["v_scale"].reshape(-1)[:1]


@mistake("kv_cache_store")
def reads_value_with_the_strides_of_key(c):
    c.read_with("value", memory.like(c["key"]))
