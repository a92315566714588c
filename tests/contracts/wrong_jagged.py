"""Mistakes in the softmax of jagged tensors, and in padding them."""

import ml_dtypes
import numpy as np

from contracts import memory
from contracts.attempt import mistake, owners, whole_blocks
from contracts.memory import bits, f32


def live_rows(c):
    """The rows that take part in a softmax, and their segments."""
    segment, place = owners(np.diff(c["x_offsets"]))
    live = place < int(c.attrs["max_length"])
    return np.flatnonzero(live), segment[live]


def spread(reduce, values, segment):
    """Each segment's reduction, repeated for each of its rows."""
    _, starts, which = np.unique(segment, return_index=True, return_inverse=True)
    return reduce.reduceat(values, starts)[which]


def softmax(c, shift):
    rows, segment = live_rows(c)
    x = f32(c["values"][rows])
    powers = np.exp(x.astype(np.float64) - shift(x, segment)).astype(np.float32)
    c.result["output"][rows] = powers / spread(np.add, powers.astype(np.float64), segment)


@mistake("jagged_softmax")
def starts_the_maximum_at_zero(c):
    softmax(c, lambda x, segment: np.maximum(spread(np.maximum, x, segment), 0))


@mistake("jagged_softmax")
def takes_the_maximum_of_the_first_wave_of_32(c):
    def shift(x, segment):
        early = np.arange(segment.size) - np.searchsorted(segment, segment) < 32
        return spread(np.maximum, np.where(early, x.T, -np.inf).T, segment)

    softmax(c, shift)


@mistake("jagged_softmax")
def masks_with_the_lowest_finite_number(c):
    x = f32(c["values"])
    c["values"] = np.where(x == -np.inf, np.finfo(np.float32).min, x)


@mistake("jagged_softmax", "jagged_softmax_backward")
def sums_past_max_length(c):
    c.attrs["max_length"] = str(2**40)


@mistake("jagged_softmax", "jagged_softmax_backward")
def holds_a_segment_in_one_block_of_1024(c):
    c.attrs["max_length"] = str(min(int(c.attrs["max_length"]), 1024))


@mistake("jagged_softmax")
def takes_a_vector_for_dense(c):
    if c["values"].ndim == 1:
        c.read_with("values", memory.row_major)


@mistake("jagged_softmax")
def keeps_16_bits_of_an_offset(c):
    c.narrow("x_offsets", np.uint16)


@mistake("jagged_softmax_backward")
def takes_output_to_sum_to_1(c):
    # y (G Σy - Σ G·y) is the gradient of a true softmax only.
    rows, segment = live_rows(c)
    g, y = (c[name][rows].astype(np.float64) for name in ("grad_output", "output"))
    total, dot = spread(np.add, y, segment), spread(np.add, g * y, segment)
    c.result["grad_input"][rows] = y * (g * total - dot)


@mistake("jagged_softmax_backward")
def reads_output_with_the_strides_of_its_gradient(c):
    c.read_with("output", memory.like(c["grad_output"]))


@mistake("jagged_softmax_backward")
def drops_the_partial_block_of_128_columns(c):
    if c["output"].ndim == 2:
        c.write_only("grad_input", np.s_[:, : whole_blocks(c["output"].shape[1], 128)])


def change_padding(c, change):
    padding = float(c.attrs["padding_value"])
    changed = float(change(padding))
    if repr(changed) != repr(padding):
        c.attrs["padding_value"] = repr(changed)


def max_lengths(c):
    return np.array(c.out["output"].shape[1 : 1 + len(c.members("offsets"))])


def pad_to(c, lengths):
    """The kernel divides its flat position by these lengths, and so fills the output in order."""
    out = c.out["output"]
    if (lengths == max_lengths(c)).all() or not out.size:
        return
    sizes = np.array(out.shape[: len(lengths) + 1])
    place = [np.arange(sizes.prod())]
    for length in lengths[::-1]:
        place[:1] = np.divmod(place[0], length)
    place = np.minimum(place, sizes[:, None] - 1)
    c.result["output"] = c.result["output"][tuple(place)].reshape(out.shape)


@mistake("jagged_to_padded_dense", every_seed=True)
def drops_the_sign_of_negative_padding(c):
    change_padding(c, lambda padding: -padding if -np.inf < padding < 0 else padding)


@mistake("jagged_to_padded_dense", every_seed=True)
def clamps_infinite_padding(c):
    if np.isinf(float(c.attrs["padding_value"])):
        limit = float(ml_dtypes.finfo(c["values"].dtype).max)
        change_padding(c, lambda padding: np.clip(padding, -limit, limit))


@mistake("jagged_to_padded_dense")
def takes_nan_padding_for_none(c):
    change_padding(c, lambda padding: 0 if np.isnan(padding) else padding)


@mistake("jagged_to_padded_dense")
def clears_the_output_if_padding_equals_0(c):
    change_padding(c, lambda padding: padding or 0)


@mistake("jagged_to_padded_dense")
def truncates_fractional_padding(c):
    change_padding(c, np.trunc)


@mistake("jagged_to_padded_dense", every_seed=True)
def takes_all_max_lengths_to_be_equal(c):
    lengths = max_lengths(c)
    pad_to(c, np.full_like(lengths, lengths[0]))


@mistake("jagged_to_padded_dense", every_seed=True)
def takes_the_outer_max_lengths_to_be_equal(c):
    lengths = max_lengths(c)
    lengths[:-1] = lengths[0]
    pad_to(c, lengths)


@mistake("jagged_to_padded_dense", "dense_to_jagged")
def reads_all_offsets_as_the_first_lists_type(c):
    names = c.members("offsets") or c.members("x_offsets")
    for name in names:
        c.read_as(name, c[names[0]].dtype)


@mistake("jagged_to_padded_dense", "dense_to_jagged")
def has_kernels_for_four_jagged_dimensions(c):
    if len(c.members("offsets") or c.members("x_offsets")) > 4:
        c.out = {}


@mistake("jagged_to_padded_dense", "dense_to_jagged")
def moves_integers_through_f32(c):
    name = "values" if "values" in c.inputs else "dense"
    if c[name].dtype.kind == "i":
        c.narrow(name, np.float32)


@mistake("jagged_to_padded_dense")
def returns_early_without_rows(c):
    if not c["values"].size:
        c.out = {}


def copied(c):
    """A mask of the elements of dense_to_jagged's output that come from `dense`."""
    return bits(c.answer(dense=np.ones(c["dense"].shape, c["dense"].dtype))["output"]) != 0


@mistake("dense_to_jagged")
def does_not_zero_rows_that_dense_cannot_hold(c):
    written = copied(c)
    written[c[c.members("x_offsets")[-1]][-1] :] = True
    c.write_only("output", written)


@mistake("dense_to_jagged")
def does_not_zero_rows_past_the_last_offset(c):
    c.write_only("output", slice(c[c.members("x_offsets")[-1]][-1]))


@mistake("dense_to_jagged")
def adds_dense_to_zeros(c):
    if c["dense"].dtype.kind != "i":
        c["dense"] = c["dense"] + np.zeros((), c["dense"].dtype)


@mistake("dense_to_jagged")
def takes_the_batch_axis_to_be_outermost(c):
    c.read_with("dense", memory.batch_outermost)
