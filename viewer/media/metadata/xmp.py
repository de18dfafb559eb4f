"""XMP packets. Properties are named by their customary prefixes, whatever prefixes a packet uses."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from viewer.media.metadata.directories import decoded

_Node: TypeAlias = Any
"""An element or an attribute of minidom's, which is imported only when a packet is parsed."""

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "HDRGainMap": "http://ns.apple.com/HDRGainMap/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
_PREFIXES = {namespace: prefix for prefix, namespace in _NAMESPACES.items()}
# The kind of list that the specification gives each of these properties. Any other holds plain text.
_LISTS = {
    **dict.fromkeys(("dc:title", "dc:description", "dc:rights", "exif:UserComment"), "Alt"),
    **dict.fromkeys(("dc:subject", "photoshop:SupplementalCategories"), "Bag"),
    "dc:creator": "Seq",
}
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'.encode()
_ORIENTATION = re.compile(rb"""(tiff:Orientation\s*(?:=\s*["']|>)\s*)([1-8])""")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MOST_DEPTH = 100


def split_orientation(xmp: bytes | None) -> tuple[bytes | None, int | None]:
    """`xmp` in UTF-8 with its orientation reset, and the orientation that it had."""
    xmp = xmp and _as_utf8(xmp)
    if not (xmp and (found := _ORIENTATION.search(xmp))):
        return xmp or None, None
    return _ORIENTATION.sub(rb"\g<1>1", xmp), int(found[2])


class Packet:
    """A parsed packet, which is empty if the data was damaged."""

    def __init__(self, xmp: bytes | None = None) -> None:
        from xml.dom.minidom import parseString
        from xml.parsers.expat import ExpatError

        self.is_changed = False
        self.is_damaged = False
        try:
            self._document: _Node = parseString(_without_padding(xmp or _EMPTY))
            if self._document.doctype or not self._document.getElementsByTagNameNS(_RDF, "RDF"):
                raise ValueError
            _ = list(self._properties())
        except (ExpatError, LookupError, RecursionError, ValueError):
            self._document, self.is_damaged = parseString(_EMPTY), True

    def __bytes__(self) -> bytes:
        body = "".join(
            node.toxml() for node in self._document.childNodes if node.nodeType == node.ELEMENT_NODE
        )
        return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{body}<?xpacket end="w"?>'.encode()

    @property
    def names(self) -> list[str]:
        """Every property's name, the fields of structures included."""
        return [name for name, _ in self._properties()]

    def values(self, name: str) -> list[str]:
        """A property's text, or that of each item of its list."""
        for found, node in self._properties():
            if found == name:
                items = node.getElementsByTagNameNS(_RDF, "li") if _is_element(node) else []
                return [_text_of(item) for item in items or [node]]
        return []

    def add(self, name: str, values: Sequence[str]) -> None:
        document, prefix = self._document, name.partition(":")[0]
        description = document.createElementNS(_RDF, "rdf:Description")
        for key, value in {
            "xmlns:rdf": _RDF,
            f"xmlns:{prefix}": _NAMESPACES[prefix],
            "rdf:about": "",
        }.items():
            description.setAttribute(key, value)
        document.getElementsByTagNameNS(_RDF, "RDF")[0].appendChild(description)
        parent = description.appendChild(document.createElementNS(_NAMESPACES[prefix], name))
        texts = [_NOT_IN_XML.sub("", value) for value in values]
        kind = _LISTS.get(name)
        if kind:
            parent = parent.appendChild(document.createElementNS(_RDF, f"rdf:{kind}"))
        for text in texts if kind in ("Bag", "Seq") else ["; ".join(texts)]:
            item = parent.appendChild(document.createElementNS(_RDF, "rdf:li")) if kind else parent
            if kind == "Alt":
                item.setAttribute("xml:lang", "x-default")
            item.appendChild(document.createTextNode(text))
        self.is_changed = True

    def remove(self, is_unwanted: Callable[[str], object]) -> None:
        """Take out the properties that `is_unwanted` picks by name, however deep they lie."""
        for name, node in list(self._properties()):
            if is_unwanted(name):
                self._remove(node)

    def correct(self, name: str, value: str) -> None:
        """Give a property a new value, if the packet has the property."""
        if self.values(name) not in ([], [value]):
            self.remove(name.__eq__)
            self.add(name, [value])

    def within(self, room: int) -> tuple[bytes, bool]:
        """The packet in `room` bytes, without its longest properties if need be; and whether it is whole."""
        excess = len(bytes(self)) - room
        is_whole = excess <= 0 and not self.is_damaged
        descriptions = self._document.getElementsByTagNameNS(_RDF, "RDF")[0].childNodes
        outer = [node for _, node in self._properties() if _owner_of(node) in descriptions]
        for node in sorted(outer, key=_length_of, reverse=True):
            if excess > 0:
                excess -= _length_of(node)
                self._remove(node)
        return bytes(self) if excess <= 0 else bytes(Packet()), is_whole

    def _remove(self, node: _Node) -> None:
        if _is_element(node):
            node.parentNode.removeChild(node)
        else:
            node.ownerElement.removeAttribute(node.name)
        self.is_changed = True

    def _properties(self) -> Iterator[tuple[str, _Node]]:
        """XMP may write a property as an element or as an attribute."""

        def walk(element: _Node, depth: int) -> Iterator[_Node]:
            if depth > _MOST_DEPTH:
                raise ValueError
            yield element
            yield from element.attributes.values()
            for node in element.childNodes:
                if _is_element(node):
                    yield from walk(node, depth + 1)

        for node in walk(self._document.getElementsByTagNameNS(_RDF, "RDF")[0], 0):
            if node.namespaceURI and not node.namespaceURI.startswith("http://www.w3.org/"):
                yield f"{_PREFIXES.get(node.namespaceURI, node.prefix)}:{node.localName}", node


def _as_utf8(xmp: bytes) -> bytes:
    """Old programs wrote UTF-16, and careless ones Latin-1."""
    if xmp.startswith((b"\0<", b"\xfe\xff")):
        return xmp.decode("utf-16-be", "ignore").encode()
    if xmp.startswith((b"<\0", b"\xff\xfe")):
        return xmp.decode("utf-16-le", "ignore").encode()
    return decoded(xmp).encode()


def _without_padding(xmp: bytes) -> bytes:
    """A packet that was rewritten in place may be followed by the remains of a longer one."""
    return xmp.partition(b"<?xpacket end")[0].strip(b"\0 \t\r\n")


def _is_element(node: _Node) -> bool:
    return hasattr(node, "tagName")


def _owner_of(node: _Node) -> _Node:
    return node.parentNode if _is_element(node) else node.ownerElement


def _text_of(node: _Node) -> str:
    return "".join(getattr(part, "data", "") for part in node.childNodes).strip()


def _length_of(node: _Node) -> int:
    return len(node.toxml() if _is_element(node) else _text_of(node))
