"""Mistakes in index_add and scatter_add."""

import numpy as np

from contracts import memory
from contracts.attempt import last_of_each, mistake, whole_blocks
from contracts.memory import f32


def dim(c):
    return int(c.attrs["dim"])


def keep_slices(c, mask):
    c["index"], c["src"] = c["index"].reshape(-1)[mask], c["src"].compress(mask, axis=dim(c))


@mistake("index_add", every_seed=True)
def adds_along_three_axes_only(c):
    others = [axis for axis in range(c["dst"].ndim) if axis != dim(c)]
    first = tuple(slice(1 if axis in others[:-2] else None) for axis in range(c["dst"].ndim))
    sums, c.result["out"] = c.result["out"], c["dst"].copy()
    c.result["out"][first] = sums[first]


@mistake("index_add")
def counts_no_indices_at_rank_0(c):
    if c["index"].ndim == 0:
        keep_slices(c, [False])


@mistake("index_add")
def adds_zero_to_the_other_half_of_a_word(c):
    out = c.result["out"]
    if out.itemsize == 2 and out.size:
        addressed = np.zeros(out.shape, bool)
        np.moveaxis(addressed, dim(c), 0)[c["index"]] = True
        partner = np.minimum(np.arange(out.size) ^ 1, out.size - 1).reshape(out.shape)
        neighbours = addressed.reshape(-1)[partner] & ~addressed
        out[neighbours] = f32(out[neighbours]) + 0


@mistake("index_add", "scatter_add")
def returns_before_copying_if_there_is_no_index(c):
    if not c["index"].size:
        c.out = {}


@mistake("index_add")
def rounds_each_addition_under_f32(c):
    out, src = c.result["out"], np.moveaxis(c["src"], dim(c), 0)
    if out.itemsize == 2 and c.attrs["accumulate"] == "f32":
        out[...] = c["dst"]
        np.add.at(np.moveaxis(out, dim(c), 0), c["index"].reshape(-1), src)


@mistake("index_add")
def loses_repeats_of_an_index(c):
    keep_slices(c, last_of_each(c["index"].reshape(-1)))


@mistake("index_add")
def drops_the_partial_wave_of_64_indices(c):
    keep_slices(c, np.arange(c["index"].size) < whole_blocks(c["index"].size, 64))


@mistake("index_add", "scatter_add")
def keeps_16_bits_of_an_index(c):
    c.narrow("index", np.uint16)


@mistake("index_add")
def takes_a_broadcast_src_for_dense(c):
    c.read_with("src", memory.never_zero)


@mistake("index_add")
def writes_out_with_the_strides_of_dst(c):
    c.write_with("out", memory.like(c["dst"]))


@mistake("scatter_add", every_seed=True)
def takes_a_broadcast_index_for_1d(c):
    # As in pytorch#151978: one axis of stride 0 does not make the index constant across slices.
    index = c["index"]
    if index.size and any(n > 1 and not s for n, s in zip(index.shape, index.strides, strict=True)):
        line = tuple(slice(None if axis == dim(c) else 1) for axis in range(index.ndim))
        c["index"] = np.broadcast_to(index[line], index.shape)


@mistake("scatter_add", tier="smoke", every_seed=True)
def keeps_8_bits_of_an_index(c):
    c.narrow("index", np.uint8)


@mistake("scatter_add")
def takes_src_to_be_shaped_as_index(c):
    if c["index"].size and c["src"].flags.c_contiguous:
        c["src"] = c["src"].reshape(-1)[: c["index"].size].reshape(c["index"].shape)


@mistake("scatter_add")
def copies_only_the_part_of_dst_that_index_covers(c):
    if c["index"].size:
        sizes = [None if axis == dim(c) else n for axis, n in enumerate(c["index"].shape)]
        c.write_only("out", tuple(map(slice, sizes)))


@mistake("scatter_add")
def takes_the_rank_from_an_empty_index(c):
    c.walk_axes("out", c["index"].ndim)


@mistake("scatter_add")
def has_no_dim_above_2(c):
    c.attrs["dim"] = str(min(dim(c), 2))
