import itertools

import numpy as np
import pytest

from viewer.base.geometry import Size
from viewer.filters.tuned.median import CPU_TILES, GPU_TILES
from viewer.filters.tuned.networks import median_network

IN_USE = sorted({*CPU_TILES.items(), *GPU_TILES.items()})


def evaluate(network, samples, lower=np.minimum, higher=np.maximum):
    """The medians by column and row. `samples[row, column]` holds one value for each trial."""
    values = {}
    for number, (operation, a, b) in network.steps.items():
        if operation == "LOAD":
            values[number] = samples[b, a]
        else:
            values[number] = (lower if operation == "LOWER" else higher)(values[a], values[b])
    return {place: values[number] for number, place in network.medians.items()}


def assert_agrees_with_a_sort(size, tile, samples):
    medians = evaluate(median_network(size, tile), samples)
    assert set(medians) == set(itertools.product(range(tile.width), range(tile.height)))
    for (x, y), found in medians.items():
        window = samples[y : y + size, x : x + size].reshape(size**2, -1)
        np.testing.assert_array_equal(found, np.sort(window, axis=0)[size**2 // 2])


@pytest.mark.parametrize(
    ("size", "tile"), [*IN_USE, (3, Size(1, 1)), (3, Size(8, 8)), (9, Size(4, 2))], ids=str
)
@pytest.mark.parametrize("levels", [2, 5, 2**15])
def test_a_network_agrees_with_a_sort(size, tile, levels):
    shape = tile.height + size - 1, tile.width + size - 1
    rng = np.random.default_rng(size)
    samples = rng.integers(0, levels, (*shape, 600), np.int16)
    # Noise never has all its low values on one side, which is where dropping the wrong candidate shows.
    rows, columns = np.indices(shape)[..., None]
    slopes = (rows * rng.normal(0, 2, 600) + columns * rng.normal(0, 2, 600)).astype(np.int16)
    assert_agrees_with_a_sort(size, tile, np.concatenate([samples, samples + slopes], axis=-1))


@pytest.mark.parametrize(("size", "tile"), [each for each in IN_USE if each[0] <= 5], ids=str)
def test_a_small_network_is_right_for_every_window_of_zeros_and_ones(size, tile):
    """That proves it for all values. Each bit of an integer is a trial: 2**17 at once, for each `rest`."""
    count = size**2
    at_once = min(count, 17)
    trials = np.arange(2**at_once)
    patterns = [as_integer(trials >> bit & 1) for bit in range(at_once)]
    ones, everywhere = np.bitwise_count(trials), 2 ** len(trials) - 1
    majorities = [as_integer(ones + more > count // 2) for more in range(count - at_once + 1)]
    network = median_network(size, tile)
    for rest in itertools.product((0, 1), repeat=count - at_once):
        window = np.array([*patterns, *(everywhere * bit for bit in rest)], object).reshape(size, size)
        # Repeated like wallpaper, it puts the same samples in every window of the tile.
        medians = evaluate(network, np.tile(window, (tile.height, tile.width)), int.__and__, int.__or__)
        assert [median == majorities[sum(rest)] for median in medians.values()] == [True] * tile.area


def as_integer(bits):
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


@pytest.mark.parametrize(("size", "tile"), IN_USE, ids=str)
def test_a_tile_shares_its_work(size, tile):
    alone, together = (len(median_network(size, each).steps) / each.area for each in (Size(1, 1), tile))
    assert together < 0.6 * alone
