"""Mistakes in the scales, the packing and the routing of products."""

import numpy as np

from contracts import memory
from contracts.attempt import mistake
from contracts.memory import bits, f32

SCALED = "scaled_mm", "scaled_grouped_mm"


def is_packed(c, name):
    return c.dtype(name) in ("e2m1", "u8")


def is_mx(c):
    return c.dtype("scale_a") in ("e8m0", "u8")


@mistake(*SCALED)
def swaps_the_nibbles_of_b(c):
    if is_packed(c, "b"):
        c["b"] = (bits(c["b"]) << 4 | bits(c["b"]) >> 4).astype(np.uint8)


@mistake(*SCALED)
def rounds_before_it_adds_the_bias(c):
    if "bias" in c.inputs and c["bias"].ndim == 1:
        bias = f32(c.inputs.pop("bias"))
        c.result["out"] = (f32(c.result["out"]) + bias).astype(c.out["out"].dtype)


@mistake(*SCALED)
def leaves_out_the_bias_without_terms(c):
    if not c["a"].shape[-1] or ("offsets" in c.inputs and 0 in np.diff(c["offsets"])):
        c.inputs.pop("bias", None)


@mistake("scaled_mm")
def holds_mx_scales_in_f16(c):
    if is_mx(c):
        codes = bits(c["scale_a"])
        c["scale_a"] = np.where(codes == 255, codes, codes.clip(127 - 24, 127 + 15))


@mistake("scaled_mm")
def takes_the_first_tile_of_swizzled_scales_for_all(c):
    if c.attrs["swizzle"] == "128x4" and c.dtype("scale_a") != "f32":
        c["scale_a"] = np.resize(c["scale_a"][:512], c["scale_a"].shape)


@mistake("scaled_mm")
def divides_by_the_global_factor(c):
    if "alpha" in c.inputs:
        c["alpha"] = 1 / c["alpha"]


@mistake("scaled_grouped_mm")
def gives_every_group_the_first_global_factor(c):
    if "alpha" in c.inputs:
        c["alpha"] = c["alpha"].reshape(-1)[:1]


@mistake("moe_mm")
def runs_past_the_total(c):
    block, total = int(c.attrs["block_size"]), int(c["total"][0])
    topk, stale = int(c.attrs["topk"]), c["sorted_ids"][total : total + block]
    if len(stale) == block and stale[0] < len(c["a"]) * topk:
        alone = np.full(block, len(c["a"]) * topk)
        alone[0] = stale[0]
        experts = c["expert_ids"][total // block :]
        past = c.answer(sorted_ids=alone, expert_ids=experts, total=np.array([block]))
        place = divmod(int(stale[0]), topk)
        c.result["out"][place] = past["out"][place]


@mistake("moe_mm")
def takes_expert_minus_1_for_the_last(c):
    c["expert_ids"] = np.where(c["expert_ids"] < 0, len(c["b"]) - 1, c["expert_ids"])


@mistake("moe_mm")
def gives_a_token_its_first_weight_everywhere(c):
    if "weights" in c.inputs and c["weights"].size:
        by_token = c["weights"].reshape(len(c["a"]), -1)
        c["weights"] = np.broadcast_to(by_token[:, :1], by_token.shape)


@mistake("moe_mm")
def ignores_gaps_between_experts(c):
    c.read_with("b", memory.no_batch_gaps)
