"""Seeds, generators and their states."""

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close


def test_a_seed_gives_plain_pytorchs_numbers():
    def draws(device):
        torch.manual_seed(3)
        torch.cuda.manual_seed_all(3)
        ones = torch.ones(50, device=device)
        return [torch.rand(4), torch.randn(4, device=device), functional.dropout(ones), torch.randperm(9)]

    assert_close(draws("cuda"), draws("cpu"), check_device=False)
    own = [torch.Generator(side).manual_seed(3) for side in ("cuda", "cpu")]
    assert_close(*(torch.rand(4, device=each.device, generator=each).cpu() for each in own))
    with pytest.raises(RuntimeError, match="Expected a 'cuda' device type for generator"):
        torch.rand(1, device="cuda", generator=own[1])


def test_seeding_one_side_leaves_the_other_alone():
    def draws(host_seed, device_seed):
        torch.manual_seed(host_seed)
        torch.cuda.manual_seed(device_seed)
        x = torch.ones(5, 2, 8, device="cuda")
        layers = nn.GRU(8, 8, 2, dropout=0.5, device="cuda")
        on_device = torch.cat([functional.dropout(x), layers(x)[0]])
        return torch.rand(4).tolist(), on_device.tolist()

    first, second, third = draws(0, 1000), draws(0, 1001), draws(1, 1000)
    assert first[0] == second[0] != third[0] and first[1] == third[1] != second[1]
    torch.manual_seed(0)
    state, seen = torch.get_rng_state(), set()
    for _ in range(3):
        torch.set_rng_state(state)
        seen.add(torch.rand(1, device="cuda").item())
    assert len(seen) == 3


def test_an_offset_leads_back_to_its_numbers():
    generator = torch.Generator("cuda").manual_seed(1)
    visited = [(generator.get_offset(), torch.rand(5, device="cuda", generator=generator)) for _ in range(3)]
    for offset, numbers in reversed(visited):
        generator.set_offset(offset)
        assert_close(torch.rand(5, device="cuda", generator=generator), numbers)


@pytest.mark.parametrize("device_seed", [3, 4])
def test_saved_random_states(device_seed):
    def draws():
        return [torch.rand(4, device=side) for side in ("cpu", "cuda", "cpu", "cuda")]

    torch.manual_seed(3)
    torch.cuda.manual_seed(device_seed)
    draws()
    restorers = [
        (torch.set_rng_state, torch.get_rng_state()),
        (torch.cuda.set_rng_state, torch.cuda.get_rng_state()),
    ]
    with torch.random.fork_rng([0]):
        expected = draws()
    for order in (restorers, restorers[::-1]):
        assert_close(draws(), expected)
        for restore, state in order:
            restore(state)
    assert_close(draws(), expected)
    torch.cuda.set_rng_state(torch.tensor([3, 40]).view(torch.uint8))
    assert torch.cuda.initial_seed() == 3
