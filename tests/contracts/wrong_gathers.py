"""Mistakes in gathers from lists and batches of tables, and in their gradients."""

import numpy as np

from contracts import memory
from contracts.attempt import mistake, owners, whole_blocks
from contracts.memory import bits, f32


def write_members(c, count):
    c.out = {name: out for name, out in c.out.items() if int(name.split(".")[1]) < count}


@mistake("group_index_select", every_seed=True)
def writes_the_first_33_members(c):
    write_members(c, 33)


@mistake("group_index_select", every_seed=True)
def fits_54_members_in_its_arguments(c):
    write_members(c, 54)


@mistake("group_index_select_backward")
def finds_members_with_one_wave_of_64(c):
    write_members(c, 64)


@mistake("group_index_select_backward")
def has_a_table_of_128_members(c):
    write_members(c, 128)


@mistake("group_index_select")
def numbers_members_in_8_bits(c):
    write_members(c, 256)


@mistake("group_index_select")
def describes_members_with_one_block_of_1024(c):
    write_members(c, 1024)


@mistake("group_index_select_backward")
def takes_members_in_pairs(c):
    write_members(c, whole_blocks(len(c.out), 2))


@mistake("group_index_select", tier="smoke", every_seed=True)
def keeps_8_bits_of_an_index(c):
    for name in c.members("indices"):
        c.narrow(name, np.uint8)


@mistake("group_index_select")
def takes_the_first_members_number_of_indices(c):
    for name in c.out:
        c.write_only(name, slice(c["indices.0"].size))


@mistake("group_index_select")
def takes_the_first_members_rank(c):
    for name, out in c.out.items():
        extra = [slice(1)] * (out.ndim - c["input.0"].ndim)
        c.write_only(name, (..., *extra))


@mistake("group_index_select")
def takes_the_first_members_column_stride(c):
    step = memory.strides(c["input.0"])[-1]
    for name in c.members("input"):
        if c[name].ndim == c["input.0"].ndim > 1 and c["input.0"].shape[-1] > 1:
            c.read_with(name, lambda table: [*memory.strides(table)[:-1], step])


@mistake("group_index_select")
def merges_the_axes_of_a_row(c):
    for name in c.members("input"):
        c.read_with(name, memory.trailing_axes_merged)


@mistake("group_index_select")
def stops_at_an_empty_member(c):
    sizes = [c.out[name].size for name in c.members("output")]
    write_members(c, [*sizes, 0].index(0))


@mistake("group_index_select", "batch_index_select", "jagged_index_select")
def loses_nan_payloads(c):
    for value in c.result.values():
        if value.dtype.kind != "i":
            value[np.isnan(f32(value))] = np.nan


@mistake("group_index_select_backward")
def gives_all_members_the_first_ones_rows(c):
    c["rows"] = np.full_like(c["rows"], c["rows"].flat[0])


@mistake("group_index_select_backward")
def skips_members_without_indices(c):
    c.out = {name: out for name, out in c.out.items() if c["indices." + name.split(".")[1]].size}


@mistake("group_index_select_backward")
def takes_the_indices_to_be_sorted(c):
    # Each run of equal indices is stored, not added, so only a row's last run counts.
    for indices, grad in zip(c.members("indices"), c.members("grad"), strict=True):
        index = c[indices]
        run = np.cumsum(np.diff(index, prepend=-1) != 0)
        row = np.unique(index, return_inverse=True)[1]
        last = np.zeros(index.size, np.int64)
        np.maximum.at(last, row, run)
        c[indices], c[grad] = index[run == last[row]], c[grad][run == last[row]]


@mistake("group_index_select_backward")
def takes_a_broadcast_gradient_for_dense(c):
    for name in c.members("grad"):
        c.read_with(name, memory.never_zero)


def table_sizes(c):
    return c["input_rows"].astype(np.int64) * c["input_columns"]


@mistake("batch_index_select")
def aligns_the_start_of_inputs(c):
    c["inputs"] = memory.load_aligned(c["inputs"])


@mistake("batch_index_select")
def reads_the_sizes_as_the_type_of_indices(c):
    c.read_as("input_rows", c["indices"].dtype)


@mistake("batch_index_select")
def keeps_16_bits_of_a_tables_start(c):
    sizes = table_sizes(c)
    table, place = owners(sizes)
    c["inputs"] = c["inputs"][(np.cumsum(sizes) - sizes)[table] % 2**16 + place]


@mistake("batch_index_select")
def scans_the_sizes_of_32_tables(c):
    sizes = table_sizes(c)
    table, place = owners(sizes)
    starts = np.cumsum(sizes) - sizes
    c["inputs"] = c["inputs"][starts[table] - starts[table - table % 32] + place]


@mistake("batch_index_select")
def does_not_advance_past_a_table_without_indices(c):
    sizes = table_sizes(c)
    table, place = owners(sizes)
    counted = sizes * (c["input_num_indices"] > 0)
    c["inputs"] = c["inputs"][(np.cumsum(counted) - counted)[table] + place]


@mistake("batch_index_select")
def ignores_the_stride_of_the_output(c):
    c.write_with("output", memory.row_major)


@mistake("batch_index_select_backward")
def leaves_a_run_of_32_to_neither_kernel(c):
    table, _ = owners(c["input_num_indices"])
    first_rows = np.cumsum(c["input_rows"]) - c["input_rows"]
    rows, counts = np.unique(first_rows[table] + c["indices"], return_counts=True)
    table, place = owners(table_sizes(c))
    row = first_rows[table] + place // c["input_columns"][table]
    bits(c.result["grad_input"])[np.isin(row, rows[counts == 32])] = 0


@mistake("batch_index_select_backward")
def ignores_the_permutation(c):
    c.attrs["permute_output_dim_0_1"] = "false"


@mistake("batch_index_select_backward")
def does_not_zero_a_table_without_indices(c):
    c.write_only("grad_input", np.repeat(c["input_num_indices"] > 0, table_sizes(c)))


@mistake("batch_index_select_backward")
def has_one_block_of_256_for_the_tables(c):
    c.write_only("grad_input", slice(table_sizes(c)[:256].sum()))


@mistake("batch_index_select_backward")
def drops_the_partial_wave_of_32_columns(c):
    table, place = owners(table_sizes(c))
    width = c["input_columns"][table]
    bits(c.result["grad_input"])[(width > 32) & (place % width >= width - width % 32)] = 0
