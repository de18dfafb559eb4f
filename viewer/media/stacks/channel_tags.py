"""The names, colours and ranges that OME and ImageJ give a stack's channels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

import numpy as np

from viewer.base.errors import printable
from viewer.media.stacks.stack import Channel


def ome_channels(xml: str, image: int) -> list[Channel]:
    pixels = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")[image]
    channels = []
    for index, element in enumerate(pixels.findall("{*}Channel")):
        name, colour, _ = Channel.untagged(index)
        if (rgba := element.get("Color")) is not None:  # A signed 32-bit number, with red in its top byte.
            red, green, blue, _ = (int(rgba) & 0xFFFFFFFF).to_bytes(4)
            colour = red / 255, green / 255, blue / 255
        channels.append(Channel(printable(element.get("Name") or element.get("Fluor") or name), colour))
    return channels


def imagej_channels(tags: Mapping[str, Any]) -> list[Channel]:
    """ImageJ keeps a lookup table for each channel, whose last entry is the channel's colour."""
    tables = np.reshape(tags.get("LUTs", []), (-1, 3, 256))
    ranges = np.reshape(tags.get("Ranges", []), (-1, 2)).tolist()
    channels = []
    for index in range(max(len(tables), len(ranges))):
        name, colour, _ = Channel.untagged(index)
        if index < len(tables):
            colour = tuple((tables[index, :, -1] / 255).tolist())
        channels.append(Channel(name, colour, tuple(ranges[index]) if index < len(ranges) else None))
    return channels
