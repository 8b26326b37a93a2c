"""Distances between rows of 16-bit coordinates, two of which make one int32.

Probes are plain rows of those pairs, and the other side is in panels: [panel, pair, row]. Levels
are compared by counting mismatches, and numbers by summing minima, since that is quicker and
|a - b| = a + b - 2 min(a, b).
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.kernels import llvm
from featsieve.kernels.jit import kernel, summing_kernel
from featsieve.kernels.llvm import INT32, INT64

PANEL = 16  # rows
PROBES = 6  # at a time
TILE = 256  # pairs at a time, so that a panel's share of them stays in the first cache
_SUMS, _LANES = ir.VectorType(INT32, PANEL), ir.VectorType(ir.IntType(16), 2 * PANEL)


@summing_kernel
def quantise(values: np.ndarray, count: int, unit: int, out: np.ndarray, sums: np.ndarray) -> None:
    """Round the first `count` columns from [0, 1] to `unit` steps around 0, where a gap goes."""
    for i in range(len(values)):
        total = 0.0
        for j in range(count):
            value = values[i, j]
            steps = np.rint((value - 0.5) * unit) if value == value else 0.0
            out[i, j] = np.int32(steps)
            total += steps
        sums[i] = total


@kernel
def add_sums(
    probes: np.ndarray, panels: np.ndarray, mismatch: int, factor: int, out: np.ndarray
) -> None:
    """Add `factor` times each sum of minima, or of mismatches if that is 1, to the int32 `out`.

    A sum may wrap around on its way.
    """
    pairs = probes.shape[1]
    for low in range(0, pairs, TILE):
        for panel in range(len(panels)):
            for p in range(0, len(probes), PROBES):
                places = p, panel * PANEL, low, min(TILE, pairs - low)
                _add_block(probes, panels[panel], places, mismatch, factor, out)


@llvm.intrinsic
def _add_block(
    typing: Any, probes: Any, panel: Any, places: Any, mismatch: Any, factor: Any, out: Any
) -> Any:
    """PROBES probes against one panel, with all the sums in registers."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        probe, row, low, count = cgutils.unpack_tuple(builder, args[2])
        numbers = [builder.add(probe, INT64(number)) for number in range(PROBES)]
        lines = [
            llvm.cell_pointer(context, builder, probes, args[0], number, low) for number in numbers
        ]
        others = llvm.cell_pointer(context, builder, panel, args[1], low, INT64(0))
        sums = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in numbers]

        def accumulate(name: str, operands: Any) -> None:
            with cgutils.for_range(builder, count) as loop:
                b = llvm.load(builder, others, builder.mul(loop.index, INT64(PANEL)), PANEL)
                for line, total in zip(lines, sums, strict=True):
                    a = llvm.broadcast(
                        builder, builder.load(builder.gep(line, [loop.index])), PANEL
                    )
                    sides = operands(builder.bitcast(a, _LANES), builder.bitcast(b, _LANES))
                    least = llvm.call(builder, f"llvm.{name}.v{2 * PANEL}i16", _LANES, *sides)
                    builder.store(builder.add(builder.load(total), _by_pair(builder, least)), total)

        # Were this 1 a constant, LLVM would turn the minimum into a slower comparison.
        one = llvm.broadcast(builder, builder.trunc(args[3], _LANES.element), 2 * PANEL)
        with builder.if_else(builder.icmp_signed("!=", args[3], INT64(0))) as (levels, otherwise):
            with levels:
                accumulate("umin", lambda a, b: (builder.xor(a, b), one))
            with otherwise:
                accumulate("smin", lambda a, b: (a, b))
        times = llvm.broadcast(builder, builder.trunc(args[4], INT32), PANEL)
        for number, total in zip(numbers, sums, strict=True):
            first = llvm.cell_pointer(context, builder, out, args[5], number, row)
            cells = llvm.vector_pointer(builder, first, INT64(0), PANEL)
            added = builder.mul(builder.load(total), times)
            builder.store(builder.add(builder.load(cells, align=1), added), cells, align=1)

    return types.void(probes, panel, places, types.int64, types.int64, out), build


def _by_pair(builder: Any, values: Any) -> Any:
    """Neighbouring 16-bit lanes added into 32 bits, which x86 does in one instruction."""
    values = builder.sext(values, ir.VectorType(INT32, 2 * PANEL))
    halves = (list(range(first, 2 * PANEL, 2)) for first in (0, 1))
    return builder.add(*(llvm.shuffle(builder, values, values, lanes) for lanes in halves))
