"""Torch7's streams, worked out again from the Mersenne Twister's words."""

import math

import numpy as np
import pytest

import trepl as torch

WORDS = np.random.RandomState(5).randint(0, 2**32, 64, dtype=np.uint32).tolist()
UNITS = [word / 2**32 for word in WORDS]
NORMALS = [
    math.sqrt(-2 * math.log(1 - second)) * wave(2 * math.pi * first)
    for first, second in zip(UNITS[::2], UNITS[1::2], strict=True)
    for wave in (math.cos, math.sin)
]


def shuffled(count):
    items = list(range(1, count + 1))
    for place, word in enumerate(WORDS[: count - 1]):
        other = place + word % (count - place)
        items[place], items[other] = items[other], items[place]
    return items


def chosen(unit):
    return 1 + (unit > 0.1) + (unit > 0.7)


STREAMS = {
    "torch.rand(20)": UNITS[:20],
    "torch.FloatTensor(3):uniform(-1, 1)": [float(np.float32(2 * u - 1)) for u in UNITS[:3]],
    "torch.Tensor(2, 3):t():uniform()": UNITS[:6],
    "torch.Tensor{torch.uniform(2, 4), torch.random(), torch.random(6)}": [
        2 + 2 * UNITS[0],
        WORDS[1],
        1 + WORDS[2] % 6,
    ],
    "torch.cat{torch.randn(3), torch.Tensor{torch.normal()}, torch.randn(20)}": NORMALS[:24],
    "torch.LongTensor(4):random(3, 2^30)": [3 + word % (2**30 - 2) for word in WORDS[:4]],
    "torch.ByteTensor(4):random()": [word % 256 for word in WORDS[:4]],
    "torch.randperm(9)": shuffled(9),
    "torch.ByteTensor(9):bernoulli(0.4)": [int(u <= 0.4) for u in UNITS[:9]],
    "torch.Tensor(3):exponential(2)": [-math.log(1 - u) / 2 for u in UNITS[:3]],
    "torch.Tensor(3):cauchy(1, 2)": [1 + 2 * math.tan(math.pi * (u - 0.5)) for u in UNITS[:3]],
    "torch.Tensor(9):geometric(0.7)": [int(math.log(1 - u, 0.7)) + 1 for u in UNITS[:9]],
    "torch.Tensor(3):logNormal(0, 1)": [math.exp(each) for each in NORMALS[:3]],
    "torch.multinomial(torch.Tensor{1, 6, 3}, 20, true)": [chosen(u) for u in UNITS[:20]],
}


@pytest.mark.parametrize("code", STREAMS)
def test_the_stream_is_torch7s(lua, code):
    drawn = lua(f"torch.manualSeed(5); return {code}").flatten().tolist()
    assert drawn == pytest.approx(STREAMS[code], rel=1e-13)


def test_drawing_without_replacement_skips_what_has_no_weight(lua):
    rows = lua("return torch.Tensor{0, 1, 5, 0, 2}:repeatTensor(30, 1):multinomial(3)").tolist()
    assert {tuple(sorted(row)) for row in rows} == {(2, 3, 5)}
    assert "enough of them positive" in lua.fails("torch.Tensor{0, 1}:multinomial(2)")


def test_a_generator_is_apart_and_can_be_saved(lua):
    python_state = torch.get_rng_state()
    assert lua("""
        local own = torch.Generator()
        torch.manualSeed(own, 5)
        torch.rand(7)
        local copy = torch.deserialize(torch.serialize(own))
        return torch.random(own), torch.random(copy), torch.initialSeed(copy)
    """) == (WORDS[0], WORDS[0], 5)
    assert torch.equal(python_state, torch.get_rng_state())
