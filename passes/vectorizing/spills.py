"""Vectors in memory, where single lanes and parts can be reached by a number."""

from unwarp.dialects import arith, ir, llvm, simt, types, vector
from unwarp.dialects.ir import Value


def _widened(lanes: Value) -> Value:
    """Memory packs a vector of bits, or of any odd width."""
    if types.element(lanes.type) == types.index():
        return arith.cast("index_cast", lanes, types.integer(64))
    width = types.width(lanes.type)
    is_odd = types.is_integer(types.element(lanes.type)) and width not in (8, 16, 32, 64)
    return arith.resize(lanes, max(32, 1 << (width - 1).bit_length()), signed=True) if is_odd else lanes


class Spill:
    def __init__(self, whole: Value) -> None:
        stored = _widened(whole)
        self._element, self._stored = types.element(whole.type), types.element(stored.type)
        self._memory = simt.shared_alloc(types.size(self._stored) * vector.lanes(whole))
        llvm.store(stored, self._memory)

    def _address(self, lane: Value) -> Value:
        return llvm.offset(self._memory, arith.resize(lane, 64, signed=False), types.size(self._stored))

    def load(self, lane: Value, count: int | None = None) -> Value:
        """A scalar, or so many lanes from that one on."""
        type: ir.Type = self._stored if count is None else types.vector(count, self._stored)
        found = llvm.load(type, self._address(lane))
        if self._element == types.index():
            return arith.cast("index_cast", found, self._element)
        return (
            found if self._element == self._stored else arith.resize(found, types.width(self._element), True)
        )

    def store(self, value: Value, lane: Value) -> None:
        llvm.store(_widened(value), self._address(lane))
