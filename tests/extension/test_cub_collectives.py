"""CUB's collectives in an extension."""

import ctypes
from pathlib import Path

import pytest
import torch

from unwarp.torch import load


@pytest.mark.thorough
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_scans_and_reductions():
    library = ctypes.CDLL(
        load("collectives", Path(__file__).parent / "collectives.cu", is_python_module=False)
    )
    torch.manual_seed(0)
    x, rows = torch.randint(-50, 50, (240,), dtype=torch.int32), torch.zeros(5, 240, dtype=torch.int32)
    x[:100] = -x[:100].abs()
    library.run(ctypes.c_void_p(x.data_ptr()), 230, ctypes.c_void_p(rows.data_ptr()))
    inclusive, exclusive, maxima, first_positive, reduced = rows.tolist()

    loaded = x * (torch.arange(240) < 230)
    first = int((loaded > 0).nonzero()[0])
    assert inclusive == loaded.cumsum(0).tolist()
    assert exclusive == (loaded.cumsum(0) - loaded + loaded.sum()).tolist()
    assert maxima == [-3, *loaded.cummax(0).values.clamp(min=-3).tolist()[:-1]]
    assert first_positive == loaded[torch.arange(240).clamp(max=first)].tolist()
    assert reduced[:3] == [x[80:150].sum(), x.sum(), x[:80].argmax()]
    assert reduced[3:13] == x[:80].view(10, 8).sum(1).tolist()
