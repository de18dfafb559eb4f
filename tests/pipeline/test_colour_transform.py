"""Conversions between colour spaces, against LittleCMS and the standards' own figures."""

from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms
from scipy.ndimage import zoom

import viewer
from tests.support import colour as science
from tests.support.picture_files import noise, rgb_profile
from viewer.base.geometry import Rect
from viewer.engine.fitting import fitted
from viewer.media.losses import Losses
from viewer.media.write_options import WriteOptions
from viewer.media.writing import write_frames, writer_of
from viewer.picture import icc, icc_tables
from viewer.picture.colour import LINEAR, NAMED_SPACES, SRGB, ColourSpace
from viewer.picture.colour_transform import nits_of, transform_between
from viewer.picture.frame import Frame
from viewer.picture.gain_map import GainMap
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.colour.conversion import for_output, with_gain_map
from viewer.pipeline.download import to_array
from viewer.pipeline.source import Converted, HostSource
from viewer.runtime import transfer

RGB8 = PixelFormat(3, "uint8")
PQ, HLG = ColourSpace.from_cicp(9, 16), ColourSpace.from_cicp(9, 18)
LEVELS = np.uint8([0, 1, 2, 5, 11, 30, 64, 101, 128, 177, 230, 254, 255])
COLOURS = np.concatenate([np.stack(np.meshgrid(*[LEVELS] * 3), -1).reshape(1, -1, 3), noise(1, 4000, 3)], 1)
WHITE = (0.3127, 0.329, 1.0)
PROFILES = {
    "srgb": imagecodecs.cms_profile("srgb"),
    "adobe": imagecodecs.cms_profile("adobergb"),
    "p3": rgb_profile(),
    "linear p3": rgb_profile(gamma=1.0),
    "curves": imagecodecs.cms_profile(
        "rgb",
        whitepoint=(0.3457, 0.3585, 1.0),
        primaries=(0.7347, 0.2653, 1, 0.1596, 0.8404, 1, 0.0366, 0.0001, 1),
        transferfunction=np.linspace(0, 1, 256, dtype=np.float32) ** 2.4,
    ),
    "tables": science.table_profile(),
}
PRINTERS = {kind: science.printer_profile(kind) for kind in ("lut8", "lut16", "lutAB")}


def converted(device, pixels, before, after, sample="float32"):
    source = HostSource(device, pixels, before)
    return to_array(Converted(source, source.format.with_sample(sample), after))


def against_littlecms(device, source, result):
    """The values that clview and LittleCMS give `COLOURS`, from 0 to 1."""
    found = converted(device, COLOURS, ColourSpace.from_icc(source), ColourSpace.from_icc(result))
    return found.clip(0, 1), science.by_littlecms(COLOURS, source, result)


@pytest.mark.parametrize("source", [*PROFILES, *PRINTERS])
def test_profiles_are_within_a_level_of_littlecms(each_device, source):
    every = PROFILES | PRINTERS
    for result in every.keys() - {source}:
        found, expected = against_littlecms(each_device, every[source], every[result])
        is_near = np.abs(np.rint(255 * found) - np.rint(255 * expected)) <= 1
        if icc.has_tables(every[source]) and result not in ("srgb", "linear p3", *PRINTERS):
            # LittleCMS rounds a table's light to 16 bits, which a pure gamma curve magnifies next to black.
            is_near |= np.abs(found**2.2 - expected**2.2) < 1e-4
        assert is_near.all(), (result, found[~is_near], expected[~is_near])


def test_tables_that_only_littlecms_can_run_are_sampled(device, monkeypatch):
    monkeypatch.setattr(icc_tables, "_UNDERSTOOD_WITHIN", -1)
    unusual = PROFILES["tables"] + b"\0"  # Other bytes, so that nothing is remembered of the profile.
    assert icc_tables.steps_to_light(unusual) is icc_tables.steps_from_light(unusual) is None
    assert_allclose(*against_littlecms(device, unusual, PROFILES["srgb"]), atol=1.5 / 255)
    assert_allclose(*against_littlecms(device, PROFILES["p3"], unusual), atol=1.5 / 255)


def test_white_takes_the_first_value_that_means_it_on_a_curve_with_flat_ends(device):
    curve = np.linspace(-0.5, 2, 256, dtype=np.float32).clip(0, 1)
    corners = (0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1)
    flat = imagecodecs.cms_profile("rgb", whitepoint=WHITE, primaries=corners, transferfunction=curve)
    found, expected = against_littlecms(device, PROFILES["p3"], flat)
    assert_allclose(found, np.minimum(expected, 0.6), atol=1 / 255)


@pytest.mark.parametrize("space", [HLG, ColourSpace.from_icc(PRINTERS["lut16"])], ids=["hlg", "tables"])
def test_a_background_on_the_host_is_what_the_kernel_makes_of_it(device, space):
    for pair in (space, LINEAR), (SRGB, space), (SRGB, space.linearised()):
        assert_allclose(transform_between(*pair)(COLOURS / 255), converted(device, COLOURS, *pair), atol=5e-4)


@pytest.mark.parametrize("name", ["srgb", "display-p3", "adobe-rgb", "rec2020"])
def test_a_named_space_is_what_its_profile_says(device, name):
    before, after = ColourSpace.from_icc(PROFILES["p3"]), NAMED_SPACES[name]
    expected = science.by_littlecms(COLOURS, before.icc, after.as_icc(RGB8))
    assert np.abs(converted(device, COLOURS, before, after, "uint8") - 255 * expected).max() < 0.6
    assert ColourSpace.from_icc(after.as_icc(RGB8)).name == after.name


def test_grey_profiles_convert_both_ways(device):
    grey = imagecodecs.cms_profile("gray", whitepoint=WHITE, gamma=1.8)
    ramp, space = np.arange(256, dtype=np.uint8).reshape(1, -1), ColourSpace.from_icc(grey)
    assert_allclose(
        converted(device, ramp, space, SRGB), science.srgb_encoded((ramp / 255) ** 1.8), atol=1e-4
    )
    expected = science.by_littlecms(COLOURS, PROFILES["srgb"], grey)
    assert_allclose(converted(device, COLOURS, SRGB, space)[..., 1], expected, atol=0.5 / 255)


def test_grey_profiles_with_the_srgb_curve_or_with_lightness(device):
    like_srgb = SRGB.as_icc(PixelFormat(1, "uint8"))
    found = converted(device, COLOURS, SRGB, ColourSpace.from_icc(like_srgb))[..., 1]
    assert_allclose(found, science.by_littlecms(COLOURS, PROFILES["srgb"], like_srgb), atol=0.5 / 255)
    straight = imagecodecs.cms_profile("gray", whitepoint=WHITE, gamma=1.0)
    lightness = ColourSpace.from_icc(straight[:20] + b"Lab " + straight[24:])
    assert_allclose(converted(device, np.float32([[0.5]]), lightness, LINEAR), 0.18419, atol=1e-4)


def test_cmyk_goes_through_its_profile():
    inks, profile = noise(20, 20, 4), science.table_profile("CMYK")
    expected = ImageCms.profileToProfile(
        Image.frombytes("CMYK", (20, 20), inks.tobytes()),
        ImageCms.ImageCmsProfile(ImageCms.core.profile_frombytes(profile)),
        ImageCms.createProfile("sRGB"),
        ImageCms.Intent.RELATIVE_COLORIMETRIC,
        "RGB",
        flags=ImageCms.Flags.BLACKPOINTCOMPENSATION,
    )
    assert_allclose(icc.srgb_from_cmyk(inks, profile), np.asarray(expected).astype(int), atol=1)
    assert icc.srgb_from_cmyk(inks, PROFILES["p3"]) is None


def test_srgb_profiles_change_nothing_and_damaged_ones_warn_once(device, caplog):
    for profile in PROFILES["srgb"], b"junk", b"junk", PROFILES["p3"][:200]:
        assert_array_equal(converted(device, COLOURS, ColourSpace.from_icc(profile), SRGB, "uint8"), COLOURS)
    assert len(caplog.messages) == 2


@pytest.mark.parametrize(
    "space",
    [SRGB, PQ, HLG, NAMED_SPACES["adobe-rgb"], *map(ColourSpace.from_icc, PROFILES.values())],
    ids=["srgb", "pq", "hlg", "adobe-rgb", *PROFILES],
)
def test_linear_light_and_back_changes_no_value(device, space):
    light = converted(device, COLOURS, space, space.linearised())
    assert_array_equal(converted(device, light, space.linearised(), space, "uint8"), COLOURS)
    assert_allclose(
        converted(device, light, space.linearised(), LINEAR),
        converted(device, COLOURS, space, LINEAR),
        atol=2e-3,
    )


def test_pq_becomes_light_with_white_at_203_nits(each_device):
    nits = np.geomspace(0.005, 10000, 900).reshape(1, -1, 3)[..., [2, 0, 1]] * [1, 0.5, 0.1]
    found = converted(each_device, np.float32(science.pq_encoded(nits)), PQ, LINEAR)
    assert (np.abs(found - nits / 203 @ science.SRGB_FROM_2020.T) < 2e-4 * nits[..., :1] / 203).all()


def test_nits_are_those_of_bt_2408():
    figures = {(PQ, 0.5807): 203, (PQ, 0.7518): 1000, (HLG, 0.75): 203, (HLG, 0.38): 26, (HLG, 1.0): 1000}
    for (space, value), nits in figures.items():
        assert nits_of([value] * 3, space) == pytest.approx(nits, rel=0.01)
    assert nits_of([0, 0.7518, 0], PQ) == pytest.approx(678, rel=0.001)
    assert nits_of([1.0], SRGB) is None


def test_tone_mapping_keeps_shadows_and_rolls_off_to_the_peak(each_device):
    nits = np.array([0, 1, 26, 80, 203, 400, 1000, 4000])
    greys = np.float32(science.pq_encoded(nits)).reshape(1, -1, 1).repeat(3, 2)
    shown = 203 * science.srgb_decoded(converted(each_device, greys, PQ, SRGB)[0, :, 1])
    assert_allclose(science.pq_encoded(shown), science.bt2390(nits, 1000), atol=1e-4)
    assert_allclose(shown[[2, 3, 6, 7]], [26, 80, 203, 203], rtol=1e-4)
    dim = ColourSpace.from_cicp(9, 16, peak_nits=203)
    shown = 203 * science.srgb_decoded(converted(each_device, greys, dim, SRGB)[0, :, 1])
    assert_allclose(shown, np.minimum(nits, 203), rtol=2e-3, atol=1e-3)


@pytest.mark.parametrize("space", [PQ, HLG], ids=["pq", "hlg"])
def test_gamut_mapping_needs_no_clipping_and_keeps_the_hue(device, space):
    shown = converted(device, COLOURS, space, SRGB)
    assert shown.min() > -1e-4
    assert shown.max() < 1 + 1e-4
    chromas = [
        rgb - rgb.mean(-1, keepdims=True)
        for rgb in (science.srgb_decoded(shown.clip(0)), converted(device, COLOURS, space, LINEAR))
    ]
    lengths = np.linalg.norm(chromas, axis=-1)
    is_coloured = lengths.min(axis=0) > 1e-3
    assert ((chromas[0] * chromas[1]).sum(-1)[is_coloured] / lengths.prod(axis=0)[is_coloured]).min() > 0.9999


def test_floats_keep_negatives_infinity_and_nan(each_device):
    light = np.float32([[[-0.5, 4.0, 0.0], [np.inf, np.nan, -np.inf]]])
    assert_allclose(
        converted(each_device, light, LINEAR, SRGB), [[[-0.73536, 1.8248, 0], light[0, 1]]], rtol=1e-4
    )


@pytest.mark.parametrize(
    ("space", "tags", "deepest", "expected"),
    [
        (PQ, {"icc", "cicp"}, "uint16", PQ),
        (PQ, {"icc"}, "uint8", SRGB),
        (PQ, {"chromaticities"}, "float32", PQ.linearised()),
        (PQ.linearised(), {"icc", "cicp"}, "uint16", ColourSpace.from_cicp(9, 16, peak_nits=1000)),
        (ColourSpace.from_icc(PROFILES["p3"]).linearised(), {"icc"}, "float32", LINEAR),
        (LINEAR, {"icc"}, "uint16", LINEAR),
        (LINEAR, {"icc"}, "uint8", SRGB),
        (LINEAR, {"cicp"}, "uint16", SRGB),
        (NAMED_SPACES["display-p3"], {"cicp"}, "uint16", NAMED_SPACES["display-p3"]),
        (NAMED_SPACES["display-p3"], set(), "uint8", SRGB),
        (NAMED_SPACES["rec2020"], {"cicp"}, "uint16", ColourSpace.from_cicp(9, 14)),
        (ColourSpace.from_icc(PROFILES["adobe"]), {"cicp"}, "uint16", SRGB),
        (ColourSpace.from_icc(PROFILES["adobe"]), {"chromaticities"}, "float32", LINEAR),
    ],
)
def test_an_output_gets_the_nearest_space_that_it_can_name(device, space, tags, deepest, expected):
    source = HostSource(device, np.zeros((1, 1, 3), np.float32), space)
    result = for_output(source, tags, deepest)
    assert result.colour_space == expected
    assert (result is source) == (space == expected)


def test_a_gain_map_follows_the_standards_formula_in_any_tile(each_device):
    photo, gains = noise(24, 40, 3), noise(6, 10, 3)
    terms = GainMap(gains, (3.0, 2.0, 1.0), (-1.0, 0.0, 0.5), (1.0, 2.0, 0.5), (0.01,) * 3, (0.02,) * 3)
    hdr = with_gain_map(HostSource(each_device, photo), terms)
    share = zoom(gains / 255, (4, 4, 1), order=1, mode="nearest", grid_mode=True) ** (
        1 / np.array(terms.gamma)
    )
    stops = terms.min_stops + np.subtract(terms.max_stops, terms.min_stops) * share
    expected = (science.srgb_decoded(photo / 255) + 0.01) * 2**stops - 0.02
    assert_allclose(to_array(hdr), expected, rtol=1e-4, atol=1e-5)
    tile = Rect(7, 5, 20, 11)
    assert_allclose(transfer.download(each_device, hdr.read_exactly(tile)), expected[tile.slices], 1e-4, 1e-5)
    assert hdr.colour_space.headroom == 8


def test_a_gain_map_gives_the_light_that_libultrahdr_does(tmp_path):
    y, x = np.mgrid[:64, :96]
    hdr = np.float16(np.dstack([0.1 + x / 20, 0.1 + y / 16, 0.1 + (x + y) / 50, np.ones(x.shape)]))
    rec709 = imagecodecs.ULTRAHDR.CG.BT_709  # libultrahdr 2 decodes to the primaries that it was given.
    (path := tmp_path / "photo.jpg").write_bytes(
        imagecodecs.ultrahdr_encode(hdr, level=100, scale=1, gamut=rec709)
    )
    expected = imagecodecs.ultrahdr_decode(path.read_bytes())[..., :3]
    assert expected.max() > 4
    assert_allclose(viewer.render(path, gain_map=True, colour_space="linear"), expected, rtol=0.03, atol=0.01)


@pytest.mark.parametrize("suffix", [".tif", ".jxl", ".exr"])
def test_linear_light_is_not_saved_under_the_curves_of_its_profile(device, tmp_path, suffix):
    space = replace(ColourSpace.from_icc(PROFILES["p3"]).linearised(), peak_nits=800)
    light = np.float32(COLOURS / 80)
    frame, path = Frame(light, colour_space=space), tmp_path / f"light{suffix}"
    losses = Losses(path, None, ())
    write_frames(
        path,
        iter([fitted(HostSource(device, light, space), frame, writer_of(path), losses)]),
        WriteOptions(),
        losses,
    )
    assert_allclose(
        viewer.render(path, colour_space="linear"), converted(device, light, space, LINEAR), atol=2e-3
    )


def test_apples_gain_map_runs_from_no_gain_to_its_headroom(device):
    terms = GainMap(np.uint8([[0, 255]]), (2.0,) * 3, is_apple=True)
    hdr = with_gain_map(HostSource(device, np.full((1, 2, 3), 255, np.uint8)), terms)
    assert_allclose(to_array(hdr)[0, :, 0], [1, 4], rtol=1e-5)


def test_tags_come_back_as_they_were_given_and_nonsense_warns(caplog):
    assert ColourSpace.from_cicp(6, 1).cicp == (6, 1)
    assert ColourSpace.from_cicp(1, 1) == ColourSpace.from_chromaticities(None, "gAMA", gamma=2.2) == SRGB
    assert not ColourSpace.from_cicp(2, 2).is_tagged
    rounded = ColourSpace.from_chromaticities(
        [0.708, 0.292, 0.17, 0.7971, 0.131, 0.046, 0.3127, 0.329], "x", gamma=1
    )
    assert (rounded.cicp, rounded.gamma) == ((9, 8), 1)
    assert PQ.describe() == "Rec. 2020, PQ, HDR to 1000 nits (assumed), from its CICP tags"
    assert not caplog.messages
    assert ColourSpace.from_chromaticities([0] * 8, "cHRM", gamma=0) == ColourSpace.from_cicp(1, 99) == SRGB
    assert len(caplog.messages) == 3
