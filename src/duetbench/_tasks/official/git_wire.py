"""Enough of git's protocol (version 2) to read some files of one commit in two requests.

Nothing here is trusted: the caller checks what it gets against digests of its own.
"""

import hashlib
import zlib
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from io import BytesIO

SERVICE = "git-upload-pack"
HEADERS = {
    "Git-Protocol": "version=2",
    "Content-Type": f"application/x-{SERVICE}-request",
    "Accept": f"application/x-{SERVICE}-result",
}
MAX_BYTES = 2**26
"""The limit on an answer, and on the total size of the objects that it unpacks to."""

_KINDS = {1: b"commit", 2: b"tree", 3: b"blob", 4: b"tag"}
_DELTA = 7  # It names its base by id. The other kind, by offset, is sent only on request.


class BadAnswer(Exception):
    """The server did not send what was asked for."""


async def read_files(
    post: Callable[[bytes], Awaitable[bytes]], commit: str, paths: Sequence[str]
) -> dict[str, bytes]:
    """The first request gets the commit's folders without their files, and the second the files."""
    try:
        trees = _objects(await post(_request([commit], "deepen 1", "filter blob:none")))
        ids = dict(_listing(trees, trees[commit].split()[1].decode()))
        blobs = _objects(await post(_request(sorted({ids[path] for path in paths}))))
        return {path: blobs[ids[path]] for path in paths}
    except (ValueError, LookupError, zlib.error):
        raise BadAnswer from None


def _request(ids: Iterable[str], *options: str) -> bytes:
    def packet(line: str) -> str:
        return f"{len(line) + 5:04x}{line}\n"

    lines = ("no-progress", *options, *(f"want {one}" for one in ids), "done")
    return f"{packet('command=fetch')}0001{''.join(map(packet, lines))}0000".encode()


def _listing(trees: dict[str, bytes], tree: str, folder: str = "") -> Iterator[tuple[str, str]]:
    """Each file's path and id."""
    rest = trees[tree]
    while rest:
        entry, _, rest = rest.partition(b"\0")
        mode, name = entry.decode(errors="replace").split(" ", 1)
        one, rest = rest[:20].hex(), rest[20:]
        if mode == "40000":
            yield from _listing(trees, one, f"{folder}{name}/")
        else:
            yield folder + name, one


def _objects(answer: bytes) -> dict[str, bytes]:
    """The contents of the objects in an answer, by their ids."""
    found: dict[str, tuple[bytes, bytes]] = {}
    waiting, room = list(_entries(_pack(answer))), MAX_BYTES
    while waiting:  # A delta may come before its base.
        later = []
        for number, base, content in waiting:
            if base and base not in found:
                later.append((number, base, content))
                continue
            kind = found[base][0] if base else _KINDS[number]
            whole = _patched(found[base][1], content, room) if base else content
            room -= len(whole)
            digest = hashlib.sha1(b"%s %d\0%s" % (kind, len(whole), whole), usedforsecurity=False)
            found[digest.hexdigest()] = kind, whole
        if len(later) == len(waiting):
            raise BadAnswer
        waiting = later
    return {one: content for one, (_, content) in found.items()}


def _pack(answer: bytes) -> BytesIO:
    """The pack file in an answer, joined from the packets of git's side-band channel 1."""
    packets, pieces = BytesIO(answer), []
    while length := packets.read(4):
        packet = packets.read(max(int(length, 16) - 4, 0))
        if packet.startswith(b"\1"):
            pieces.append(packet[1:])
    return BytesIO(b"".join(pieces))


def _entries(pack: BytesIO) -> Iterator[tuple[int, str, bytes]]:
    """Each object in a pack: its kind, the id of its base if it is a delta, and its content."""
    if pack.read(8) != b"PACK\0\0\0\2":
        raise BadAnswer
    room = MAX_BYTES
    for _ in range(int.from_bytes(pack.read(4))):
        kind = _number(pack) >> 4 & 7
        base = pack.read(20).hex() if kind == _DELTA else ""
        inflater, content = zlib.decompressobj(), bytearray()
        while not inflater.eof:
            if not (chunk := pack.read(4096)) or len(content) > room:
                raise BadAnswer
            content += inflater.decompress(chunk)
        pack.seek(-len(inflater.unused_data), 1)
        room -= len(content)
        yield kind, base, bytes(content)


def _patched(base: bytes, delta: bytes, room: int) -> bytes:
    steps, whole = BytesIO(delta), bytearray()
    _number(steps), _number(steps)  # The sizes before and after.
    while step := steps.read(1):
        if step[0] & 0x80:  # A copy. Its low bits say which bytes of its start and size follow.
            span = bytes(steps.read(1)[0] if step[0] >> bit & 1 else 0 for bit in range(7))
            start, size = int.from_bytes(span[:4], "little"), int.from_bytes(span[4:], "little")
            whole += base[start : start + (size or 0x10000)]
        else:
            whole += steps.read(step[0])
        if len(whole) > room:
            raise BadAnswer
    return bytes(whole)


def _number(stream: BytesIO) -> int:
    """A variable-length integer: seven bits to a byte, lowest first."""
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise BadAnswer
