"""What a launch takes, and what it refuses before anything runs."""

import array
import collections
import ctypes
import dataclasses
import gc

import numpy as np
import pytest

from unwarp.loader.values import _narrow


class OnlyDLPack:
    def __init__(self, wrapped):
        self.wrapped = wrapped

    def __dlpack__(self, **keywords):
        return self.wrapped.__dlpack__(**keywords)


class OldDLPack(OnlyDLPack):
    def __dlpack__(self):
        return self.wrapped.__dlpack__()


class CopyingDLPack(OnlyDLPack):
    def __init__(self, wrapped, copy):
        self.wrapped, self.copy = wrapped, copy

    def __dlpack__(self, **keywords):
        return self.wrapped.__dlpack__(**keywords | {"copy": self.copy})


def ones(count=8, dtype=np.float32):
    return np.ones(count, dtype)


def read_only(values):
    values.flags.writeable = False
    return values


WRAPPERS = {
    "ndarray": lambda values: values,
    "matrix": lambda values: values.reshape(2, 4),
    "subclass": lambda values: values.view(np.recarray),
    "memoryview": memoryview,
    "ctypes": lambda values: (ctypes.c_float * 4 * 2).from_buffer(values),
    "address": lambda values: ctypes.c_void_p(values.ctypes.data),
    "dlpack": OnlyDLPack,
    "old dlpack": OldDLPack,
}


@pytest.mark.parametrize("kind", WRAPPERS)
def test_arrays_are_written_in_place(zoo, kind):
    y = ones()
    for _ in range(2):
        zoo.saxpy[1, 32](2, array.array("f", range(8)), WRAPPERS[kind](y), 8)
    assert list(y) == [1 + 4 * i for i in range(8)]


def test_other_ways_to_launch(zoo):
    x, y, launch = read_only(ones()), ones(), zoo.saxpy[1, 32]
    launch(1, x, n=np.int64(8), y=y)
    launch.unchecked()(10, x.ctypes.data, y.ctypes.data, 8)
    bound = launch.bind(100, ones(), y, 8)
    gc.collect()
    _ = [np.zeros(8, np.float32) for _ in range(16)]
    bound()
    launch(1, ones(0), None, 0)
    assert set(y) == {112}


REFUSED = {
    "dtype": ({"x": ones(dtype=np.float64)}, TypeError, r"'x' \(const float\*\).*float32.*float64"),
    "integer dtype": ({"y": ones(dtype=np.int32)}, TypeError, "'y'.*int32"),
    "byte order": ({"x": ones(dtype=">f4")}, TypeError, "'x'.*>f4"),
    "objects": ({"x": ones(dtype=object)}, TypeError, "'x'.*object"),
    "bytes": ({"x": bytes(32)}, TypeError, "'x'.*uint8"),
    "list": ({"x": [1.0] * 8}, TypeError, "'x'.*list"),
    "number for array": ({"x": 4096}, TypeError, "'x'.*c_void_p"),
    "numpy scalar for array": ({"x": np.float32(1)}, TypeError, "'x'"),
    "strided": ({"x": ones(16)[::2]}, ValueError, "'x'.*not contiguous"),
    "transposed": ({"y": ones().reshape(2, 4).T}, ValueError, "'y'.*not contiguous"),
    "strided buffer": ({"x": memoryview(ones(16))[::2]}, ValueError, "'x'.*not contiguous"),
    "strided dlpack": ({"x": OnlyDLPack(ones(16)[::2])}, ValueError, "'x'.*not contiguous"),
    "dlpack dtype": ({"x": OnlyDLPack(ones(dtype=np.int32))}, TypeError, "'x'.*int32"),
    "read-only": ({"y": read_only(ones())}, ValueError, "'y'.*read-only"),
    "read-only buffer": ({"y": memoryview(ones()).toreadonly()}, ValueError, "'y'.*read-only"),
    "read-only dlpack": ({"y": OnlyDLPack(read_only(ones()))}, ValueError, "'y'.*(read-only|readonly)"),
    "misaligned": ({"x": np.zeros(33, np.uint8)[1:].view(np.float32)}, ValueError, "'x'.*aligned"),
    "too large": ({"n": 2**31}, OverflowError, "'n'.*2147483648"),
    "too small": ({"n": np.int64(-(2**31) - 1)}, OverflowError, "'n'"),
    "float for int": ({"n": 8.0}, TypeError, "'n'.*integer"),
    "array for int": ({"n": np.array([8])}, TypeError, "'n'"),
    "array for float": ({"a": ones(1)}, TypeError, "'a'"),
    "text for float": ({"a": "2"}, TypeError, "'a'"),
    "none for float": ({"a": None}, TypeError, "'a'"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_wrong_arguments(zoo, case):
    changes, error, message = REFUSED[case]
    y = ones()
    good = {"a": 1.0, "x": ones(), "y": y, "n": 8}
    for launches in range(2):
        with pytest.raises(error, match=f"kernel 'saxpy', parameter {message}"):
            zoo.saxpy[1, 32](*(good | changes).values())
        assert set(y) == {1 + launches}
        zoo.saxpy[1, 32](*good.values())


def test_a_dlpack_copy_is_never_written(zoo):
    y = ones()
    zoo.saxpy[1, 32](1.0, ones(), CopyingDLPack(y, copy=False), 8)
    with pytest.raises(ValueError, match="parameter 'y'"):
        zoo.saxpy[1, 32](1.0, ones(), CopyingDLPack(y, copy=True), 8)
    assert set(y) == {2}


def test_wrong_counts(zoo):
    launch, x = zoo.saxpy[1, 32], ones()
    with pytest.raises(TypeError, match=r"'saxpy' takes 4 arguments.*not 3.*parameter 'n'"):
        launch(1, x, x)
    with pytest.raises(TypeError, match=r"'saxpy' takes 4 arguments \(float a, const float\* x.*not 5"):
        launch(1, x, x, 8, 8)
    with pytest.raises(TypeError, match="'saxpy' has no parameter 'stream'"):
        launch(1, x, x, 8, stream=0)
    with pytest.raises(TypeError, match="'saxpy' got two values for the parameter 'a'"):
        launch(1, x, x, 8, a=1)
    with pytest.raises(TypeError, match="'saxpy' needs a grid and a block"):
        zoo.saxpy(1, x, x, 8)


@pytest.mark.parametrize(
    ("key", "shared_mem", "error", "message"),
    [
        ((0, 8), 32, ValueError, "grid's x"),
        ((-1, 8), 32, ValueError, "grid's x"),
        (((1, 65536), 8), 32, ValueError, "grid's y"),
        ((2**32 + 1, 8), 32, ValueError, "grid's x"),
        ((1, (1, 1, 65)), 32, ValueError, "block's z"),
        ((1, (32, 33)), 32, ValueError, "block has at most 1024"),
        ((1, (1, 1, 1, 1)), 32, ValueError, "block must have 1 to 3"),
        ((1, 128), 32, ValueError, "__launch_bounds__"),
        ((1.0, (4, 2)), 32, TypeError, "grid must be an integer"),
        ((1, (4.0, 2)), 32, TypeError, "block must be an integer"),
        ((1, 8, 32), 32, TypeError, "shared_mem="),
        (1, 32, TypeError, r"\[grid, block\]"),
        ((1, (4, 2)), -1, ValueError, "shared_mem"),
        ((1, (4, 2)), 1 << 20, ValueError, "shared_mem"),
        ((1, (4, 2)), 32.0, TypeError, "shared_mem"),
    ],
)
def test_wrong_launch_shapes(zoo, key, shared_mem, error, message):
    zoo.coordinates[1, (4, 2)](ones(dtype=np.uint32), shared_mem=32)
    with pytest.raises(error, match=f"kernel 'coordinates'.*{message}"):
        zoo.coordinates[key](None, shared_mem=shared_mem)


def test_launch_shapes(zoo, monkeypatch):
    monkeypatch.setattr("unwarp.loader.function._MOST_VERSIONS", 2)
    for grid, block in (
        (3, (4, 2)),
        ([2, 3, 2], (np.int64(2), 3, 5)),
        ((1, 5), 33),
        (np.array([2, 2]), (7, 1, 3)),
    ):
        blocks, threads = np.prod(grid), np.prod(block)
        out = np.zeros((blocks, threads), np.uint32)
        zoo.coordinates[grid, block](out, shared_mem=4 * threads)
        assert np.array_equal(out[:, ::-1].ravel(), np.arange(out.size))


def test_scalars(zoo):
    given = [True, -128, 255, -32768, 2**32 - 1, -(2**63), 2**64 - 1, 0.5, 0.1, 1.5, -2.5, 7]
    given += [448, -0.75, -(1 << 100)]
    out = np.zeros(15)
    zoo.scalars[1, 1](out, *given)
    assert list(out) == [*map(float, given[:-1]), -1]
    zoo.scalars[1, 1](out, np.True_, "a", np.uint8(3), ctypes.c_short(4), np.array(5), *given[5:])
    assert list(out[:5]) == [1, 97, 3, 4, 5]
    for position, value in ((0, 2), (2, -1), (6, -1), (6, 2**64), (11, 2**15), (14, 2**127)):
        with pytest.raises(OverflowError, match="does not fit"):
            zoo.scalars[1, 1](out, *given[:position], value, *given[position + 1 :])


def test_half_scalars_round_to_nearest_even():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64)
    values = np.concatenate(
        [halves[::7], (halves[1:] + halves[:-1])[::5] / -2, [65519.9, 65520, np.inf, 1e-30]]
    )
    with np.errstate(over="ignore"):
        assert [_narrow(value, "float16") for value in values] == list(
            values.astype(np.float16).view(np.uint16)
        )


def shape(**changes):
    fields = {"tag": 1, "sides": (0, 2), "colour": ones(4) * 3, "data": np.array([0, 4], np.int32)}
    return fields | {"part": 5.5, "low": -4, "high": 511} | changes


def test_structs_by_value(zoo):
    out = np.zeros(12)
    pair = collections.namedtuple("Pair", "y x")(9, 0)
    zoo.structs[1, 1](out, shape(), (), [0, 8], pair, (5, 6), {"n": 11}, 12j)
    assert list(out) == [1, 2, 3, 4, 5.5, -4, 511, 8, 9, 1, 11, 12]


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (shape(low=4), OverflowError, "field 'low': 4 does not fit"),
        (shape(data=ones()), TypeError, "field 'data': needs an array of int32"),
        (shape(colour=(1, 2, 3)), TypeError, r"field 'colour': needs 4 values \(x, y, z, w\)"),
        (shape(sides=[1]), ValueError, "field 'sides': needs 2 values"),
        (shape(size=1), TypeError, "has no field 'size'"),
        (shape(whole=1), TypeError, "share memory"),
        ({"tag": 1}, TypeError, "lacks a value for the field 'sides'"),
        (3, TypeError, "needs a dict"),
    ],
)
def test_wrong_structs(zoo, value, error, message):
    with pytest.raises(error, match=rf"kernel 'structs', parameter 'shape' \(Shape\).*{message}"):
        zoo.structs[1, 1](None, value, (), (0, 0), (0, 0), (1,), (0,), 0j)


class CParticle(ctypes.Structure):
    _fields_ = (("position", ctypes.c_float * 3), ("id", ctypes.c_short), ("mass", ctypes.c_double))


def test_records_and_arrays_of_them(zoo):
    fields = [("position", "f4", 3), ("id", "i2"), ("mass", "f8")]
    aligned, given = np.dtype(fields, align=True), ((0, 0, 1), 1, 1.0)
    records = [np.array([given], dtype)[0] for dtype in (zoo.dtype("Particle"), aligned, np.dtype(fields))]
    data_class = dataclasses.make_dataclass("Particle", ["position", "id", "mass"])
    particles = np.ones(4, aligned)
    for by in (*records, np.array(given, aligned), CParticle(*given), data_class(*given)):
        zoo.push[1, 4](particles, by)
    zoo.push[1, 4](particles.view(zoo.dtype("Particle")), given)
    zoo.push[1, 4]((CParticle * 4).from_buffer(particles), given)
    assert set(particles["mass"]) == {256} and particles["position"].tolist() == [[1, 1, 9]] * 4

    swapped = np.dtype([("id", "f4", 3), ("position", "i2"), ("mass", "f8")], align=True)
    for wrong in (np.dtype(fields), swapped, np.float64):
        with pytest.raises(TypeError, match=r"'all' \(Particle\*\): needs an array of"):
            zoo.push[1, 4](np.zeros(12, wrong), given)


def test_kinds_of_pointer(zoo):
    out, numbers = np.zeros(6, np.float32), np.arange(24, dtype=np.float32)
    nodes = np.zeros(2, zoo.dtype("Node"))
    nodes[:] = [(nodes[1:].ctypes.data, 1), (0, 42)]
    launch = zoo.pointers[1, 1]
    launch(out, numbers, [None, numbers[10:]], numbers, b"az", np.array([7], np.int32), nodes)
    assert list(out) == [5, 12, 5, ord("z"), 7, 42]
    launch(out, *[None] * 6)
    assert set(out) == {-1}
    for vectors, message in ((numbers[1:9], "aligned to 16"), (numbers[:7], "whole number")):
        with pytest.raises(ValueError, match=f"'vectors'.*{message}"):
            launch(out, vectors, *[None] * 5)


def test_tensors(zoo):
    torch = pytest.importorskip("torch")
    x, y = torch.nn.Parameter(torch.arange(8.0)), torch.ones(16)
    for wrap in (lambda each: each, lambda each: each, OnlyDLPack):
        zoo.saxpy[1, 32](torch.tensor(2.0), x, wrap(y[8:]), torch.tensor(8))
    assert y.tolist() == [1] * 8 + [1 + 6 * i for i in range(8)]

    a, b, total = x.detach().half(), torch.full((8,), 0.5).bfloat16(), torch.zeros(8).half()
    for wrap in (lambda each: each, OnlyDLPack):
        zoo.small_floats[1, 4](wrap(a), wrap(b), wrap(total.zero_()))
        assert torch.equal(total, a + 0.5)
        with pytest.raises(TypeError, match=r"'a'.*float16, not of bfloat16"):
            zoo.small_floats[1, 4](wrap(b), b, total)

    negated = torch.ones(1, dtype=torch.complex64).conj().imag
    for wrong in (y[::2], y.double(), y.to("meta"), y.to_sparse(), torch.ones(1).expand(8), negated):
        with pytest.raises((TypeError, ValueError), match="kernel 'saxpy', parameter 'y'"):
            zoo.saxpy[1, 32](1, x, wrong, 1)
