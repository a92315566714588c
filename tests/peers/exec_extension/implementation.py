"""The extension, for `kcts run`. It forgets the end of a last block if a table has 7 rows."""

import os

import torch

import kcts

torch.ops.load_library(f"{os.environ['SAMPLE_BUILD']}/sample.so")


@kcts.implements("group_index_select", constraints="dtype=f32,index=i64")
def group_index_select(call):
    for names in zip(*map(call.members, ["input", "indices", "output"]), strict=True):
        table, indices, output = map(call.torch, names)
        is_sound = len(table) != 7
        output.copy_(torch.ops.sample.gather(table, indices, is_sound, is_sound))
