"""Wrong beliefs about a tensor's strides and type, and what reading or writing by them does.

Nothing outside the bytes from a tensor's first element to its last is touched: a load from there
gives zero, and a store is dropped.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import as_strided


def bits(array):
    return array.view(f"u{array.itemsize}")


def f32(array):
    return np.array(array, np.float32)


def strides(array):
    return [stride // array.itemsize for stride in array.strides]


def _span(array):
    last = sum((size - 1) * step for size, step in zip(array.shape, strides(array), strict=True))
    return as_strided(bits(array), [last + 1 if array.size else 0], [array.itemsize])


def _places(shape, steps):
    grids = np.indices(shape, sparse=True)
    return np.asarray(sum(grid * step for grid, step in zip(grids, steps, strict=True)))


def _take(span, places):
    inside = (places >= 0) & (places < span.size)
    words = np.zeros(places.shape, span.dtype)
    words[inside] = span[places[inside]]
    return words


def load(array, steps, start=0):
    if not array.size or (start == 0 and steps == strides(array)):
        return array
    places = np.asarray(start + _places(array.shape, steps))
    return _take(_span(array), places).view(array.dtype)


def load_as(array, dtype):
    """Through a pointer to another type."""
    if array.dtype == dtype or not array.size:
        return array.astype(dtype, copy=False)
    width, raw = np.dtype(dtype).itemsize, _span(array).view(np.uint8)
    span = np.pad(raw, (0, -raw.size % width)).view(f"u{width}")
    return _take(span, _places(array.shape, strides(array))).view(dtype)


def load_aligned(array, alignment=16):
    """From the start rounded down, as a vector load does if it ignores the address's low bits."""
    return load(array, strides(array), -(array.ctypes.data % alignment // array.itemsize))


def store(array, steps, values):
    if array.size:
        span, places = _span(array), _places(array.shape, steps)
        inside = places < span.size
        span[places[inside]] = bits(values)[inside]


def _long_axes(array):
    """The stride of an axis of size 1 means nothing."""
    return [axis for axis, size in enumerate(array.shape) if size > 1]


def row_major(array):
    return [math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim)]


def unit_last(array):
    return [*strides(array)[:-1], 1][: array.ndim]


def never_zero(array):
    """A stride of 0 is taken to mean "not given"."""
    return [step or dense for step, dense in zip(strides(array), row_major(array), strict=True)]


def no_overlap(array):
    """The leading dimension is raised to the row's length, as BLAS demands."""
    steps = strides(array)
    if array.ndim >= 2 and steps[-1] == 1 and 1 < steps[-2] < array.shape[-1]:
        steps[-2] = array.shape[-1]
    return steps


def no_row_gaps(array):
    steps = strides(array)
    if array.ndim >= 2 and steps[-1] == 1:
        steps[-2] = min(steps[-2], array.shape[-1])
    return steps


def no_batch_gaps(array):
    """Each matrix is taken to start where the one before it ends."""
    steps = strides(array)
    if array.ndim == 3:
        steps[0] = min(steps[0], max(array.shape[1] * steps[1], array.shape[2] * steps[2]))
    return steps


def batch_outermost(array):
    """Knows row-major and transposed matrices, and takes any other order of axes for row-major."""
    steps, axes = strides(array), _long_axes(array)
    if array.ndim == 3 and 0 in axes and any(steps[axis] > steps[0] for axis in axes):
        return row_major(array)
    return steps


def _merged(array, axes):
    steps = strides(array)
    for inner, outer in zip(axes[:0:-1], axes[-2::-1], strict=True):
        steps[outer] = steps[inner] * array.shape[inner]
    return steps


def leading_axes_merged(array):
    """Viewed as [-1, C], without asking whether the strides allow it."""
    return _merged(array, [axis for axis in _long_axes(array) if axis < array.ndim - 1])


def trailing_axes_merged(array):
    """Viewed as [R, -1], likewise."""
    return _merged(array, [axis for axis in _long_axes(array) if axis > 0])


def like(other):
    """Another tensor's strides, where the two have one shape."""
    return lambda array: strides(other if other.shape == array.shape else array)
