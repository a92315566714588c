"""Mistakes in gathers of whole segments, and in their gradients."""

import numpy as np

from contracts import memory
from contracts.attempt import last_of_each, mistake, owners
from contracts.memory import bits


def restart_the_scan(c, block):
    """Each block of lengths is summed from 0, without the carry of those before it."""
    segment, place = owners(c["lengths"])
    starts = np.cumsum(c["lengths"]) - c["lengths"]
    c["values"] = c["values"][starts[segment] - starts[segment - segment % block] + place]


def picked(c):
    """The segment that each piece of the forward's output comes from."""
    count = c["lengths"].size
    firsts = np.arange(0, count, int(c.attrs.get("batch_size", 0)) or count or 1)
    return (firsts[:, None] + c["indices"]).reshape(-1)


def drop_pieces(c, kept):
    c["grad"] = c["grad"].copy()
    bits(c["grad"])[~np.repeat(kept, c["lengths"][picked(c)])] = 0


@mistake("jagged_index_select", "keyed_jagged_index_select_backward")
def reads_lengths_as_the_type_of_indices(c):
    c.read_as("lengths", c["indices"].dtype)


@mistake("jagged_index_select")
def keeps_8_bits_of_a_length(c):
    c.narrow("lengths", np.uint8)


@mistake("jagged_index_select")
def scans_lengths_in_blocks_of_1024(c):
    restart_the_scan(c, 1024)


@mistake("jagged_index_select")
def counts_segments_back_from_the_last_row(c):
    c["values"] = c["values"][len(c["values"]) - c["lengths"].sum() :]


@mistake("jagged_index_select", "jagged_index_select_backward")
def takes_only_matrices(c):
    name = "output" if "output" in c.out else "grad_input"
    c.write_only(name, (..., *[slice(1)] * (c.out[name].ndim - 2)))


@mistake("jagged_index_select", "keyed_jagged_index_select")
def skips_the_lengths_of_an_empty_output(c):
    if not c.out["output"].size:
        c.out = {}


@mistake("jagged_index_select_backward", "keyed_jagged_index_select_backward")
def does_not_zero_rows_past_the_last_segment(c):
    c.write_only("grad_input", slice(c["lengths"].sum()))


@mistake("jagged_index_select_backward", "keyed_jagged_index_select_backward")
def stores_a_repeated_segment_instead_of_adding(c):
    drop_pieces(c, last_of_each(picked(c)))


@mistake("jagged_index_select_backward")
def has_one_block_of_512_for_the_indices(c):
    drop_pieces(c, np.arange(picked(c).size) < 512)


@mistake("jagged_index_select_backward")
def ignores_gaps_between_rows_of_the_output(c):
    c.write_with("grad_input", memory.no_row_gaps)


@mistake("keyed_jagged_index_select")
def copies_32_bits_of_an_id(c):
    if c.dtype("values") == "i64":
        c.narrow("values", np.int32)


@mistake("keyed_jagged_index_select")
def copies_weights_as_f32(c):
    if "weights" in c.inputs:
        c.read_as("weights", np.float32)


@mistake("keyed_jagged_index_select")
def reads_weights_with_the_stride_of_values(c):
    if "weights" in c.inputs:
        c.read_with("weights", memory.like(c["values"]))


@mistake("keyed_jagged_index_select")
def reads_offsets_as_the_type_of_lengths(c):
    if "offsets" in c.inputs:
        c.read_as("offsets", c["lengths"].dtype)


@mistake("keyed_jagged_index_select")
def counts_no_keys_if_batch_size_is_0(c):
    if c.attrs["batch_size"] == "0":
        c.out = {}


@mistake("keyed_jagged_index_select_backward")
def has_a_lane_for_each_of_32_keys(c):
    drop_pieces(c, np.arange(picked(c).size) < 32 * c["indices"].size)
