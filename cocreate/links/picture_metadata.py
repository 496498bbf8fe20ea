"""A picture without what its file tells besides: where, when, with what and by whom it was made.

Only the parts that are known to be needed are kept. Pillow would encode it anew, which loses quality, and takes
seconds and hundreds of megabytes for each request of someone without an account.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from zlib import crc32

EXIF, ORIENTATION = b"Exif\0\0", 0x0112
# Not those that stand inside the compressed data.
JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
# The format without a thumbnail, the colour profile and the colour transform.
JPEG_KEPT = re.compile(rb"\xff(?:[\xc0-\xdf]|\xe0\x00\x10JFIF|\xe2..ICC_PROFILE|\xee..Adobe)", re.DOTALL)
PNG_KEPT = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP sBIT pHYs acTL fcTL fdAT".split()
WEBP_KEPT = (b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
WEBP_HAS_XMP = 0x04
# A frame, its timing, and how often they loop.
GIF_KEPT = (b",", b"!\xf9", b"!\xff\x0bNETSCAPE2.0")


def without_metadata(data: bytes) -> bytes:
    """Empty if it is not a JPEG, PNG, WebP or GIF."""
    for start, parts in ((b"\xff\xd8", _jpeg), (b"\x89PNG", _png), (b"RIFF", _webp), (b"GIF8", _gif)):
        if data.startswith(start):
            return b"".join(parts(data))
    return b""


def _only_orientation(exif: bytes) -> bytes:
    """Without it, a photo that was taken upright lies on its side."""
    from PIL.Image import Exif

    given, kept = Exif(), Exif()
    with suppress(SyntaxError, ValueError, OSError, struct.error):
        given.load(exif)
        if given.get(ORIENTATION) in range(2, 9):
            kept[ORIENTATION] = int(given[ORIENTATION])
    return kept.tobytes().removeprefix(EXIF)


def _jpeg(data: bytes) -> Iterator[bytes]:
    """Phones put more after its end, such as a second picture or a film."""
    at = 0
    while (marker := JPEG_MARKER.search(data, at)) and marker[0] != b"\xff\xd9":
        yield data[at : marker.start()]
        at = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2], "big")
        segment = data[marker.start() : at]
        if JPEG_KEPT.match(segment):
            yield segment
        elif segment.startswith(EXIF, 4):
            exif = EXIF + _only_orientation(segment[4:])
            yield marker[0] + (len(exif) + 2).to_bytes(2, "big") + exif
    yield data[at : marker.end() if marker else None]


def _png(data: bytes) -> Iterator[bytes]:
    yield data[:8]
    at, kind = 8, b""
    while at < len(data) and kind != b"IEND":
        kind, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4], "big")
        if kind in PNG_KEPT:
            yield data[at:end]
        elif kind == b"eXIf":
            exif = _only_orientation(data[at + 8 : end - 4])
            yield len(exif).to_bytes(4, "big") + kind + exif + crc32(kind + exif).to_bytes(4, "big")
        at = end


def _webp(data: bytes) -> Iterator[bytes]:
    at, body = 12, bytearray(b"WEBP")
    while at < min(len(data), 8 + int.from_bytes(data[4:8], "little")):
        kind, size = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8], "little")
        content = data[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
        if kind == b"VP8X":
            content = bytes(flags & ~WEBP_HAS_XMP for flags in content[:1]) + content[1:]
        elif kind == b"EXIF":
            content = _only_orientation(content)
        elif kind not in WEBP_KEPT:
            continue
        body += kind + len(content).to_bytes(4, "little") + content + bytes(len(content) % 2)
    yield b"RIFF" + len(body).to_bytes(4, "little") + body


def _gif(data: bytes) -> Iterator[bytes]:
    def palette_size(flags_at: int) -> int:
        flags = int.from_bytes(data[flags_at : flags_at + 1], "big")
        return 6 << (flags & 7) if flags & 0x80 else 0

    at = 13 + palette_size(10)
    yield data[:at]
    while at < len(data) and not data.startswith(b";", at):
        if not data.startswith((b",", b"!"), at):
            at += 1
            continue
        end = at + (11 + palette_size(at + 9) if data.startswith(b",", at) else 2)
        while end < len(data) and data[end]:
            end += data[end] + 1
        if data.startswith(GIF_KEPT, at):
            yield data[at : end + 1]
        at = end + 1
    yield b";"
