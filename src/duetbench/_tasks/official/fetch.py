"""Downloading the pinned release into the user's cache.

Git's protocol brings just the wanted files in two requests. GitHub limits anonymous requests, so
one for each file is a last resort, and its archive has some 790 MB of data before the source.
"""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit

import aiohttp

from duetbench._core.errors import InputError
from duetbench._system.atomic import replacing
from duetbench._system.environment import environment
from duetbench._system.network import trusted_certificates
from duetbench._tasks.official import git_wire, release
from duetbench._tasks.official.release import ReleaseFile

_REPOSITORY = "https://github.com/sierra-research/tau2-bench.git"
_FILES = f"https://raw.githubusercontent.com/sierra-research/tau2-bench/{release.COMMIT}"

_AT_ONCE = 6
_WAITS = (0.5, 2.0, 8.0)
_LONGEST_WAIT = 60
_ADVICE = (
    "What has arrived is kept, so run `duet data fetch` again to go on. You can also set "
    f"DUETBENCH_DATA_URL to a mirror, or pass a tau2-bench v{release.VERSION} checkout as --data."
)
_WAIT_OR_CLONE = (
    "Wait half an hour and run `duet data fetch` again: what has arrived is kept. Or run "
    f"`git clone --depth 1 --branch v{release.VERSION} {_REPOSITORY}` and pass that as --data."
)
_TRUST = (
    "If a proxy or mirror of yours signs with its own authority, add that to the system's "
    "certificates. A bare container may need the package ca-certificates."
)


class _Unavailable(InputError):
    """A source has failed in a way that another may not."""


def fetch(
    progress: Callable[[int, int], None] | None = None,
    *,
    domain: str | None = None,
) -> Path:
    """Download what the cache lacks, for one domain or all, and give its folder.

    `progress` is told the bytes done and the total. A file gets its name only once it has been
    checked, so a download can be interrupted, and two can run at once.
    """
    mirror = environment().get("DUETBENCH_DATA_URL")
    *preferred, last = [mirror.rstrip("/")] if mirror else [_REPOSITORY, _FILES]
    root, wanted = release.cached_release(), release.files(domain)
    for base in preferred:
        with suppress(_Unavailable):
            _Download(base, root, wanted, progress).run()
            return root
    _Download(last, root, wanted, progress).run()
    return root


def _intact(item: ReleaseFile, root: Path) -> bool:
    try:
        return item.matches((root / path).read_bytes() for path in item.paths)
    except OSError:
        return False


def _host(base: str) -> str:
    """The host and port, for messages. The rest of an address could hold a password."""
    try:
        parts = urlsplit(base)
        if parts.scheme in ("http", "https") and parts.hostname:
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        pass
    raise InputError("DUETBENCH_DATA_URL must be an http:// or https:// address.")


class _Download:
    """From one source: a git repository if its address ends in .git, or else its files."""

    def __init__(
        self,
        base: str,
        root: Path,
        wanted: Sequence[ReleaseFile],
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._base, self._host, self._root, self._progress = base, _host(base), root, progress
        self._missing = [item for item in wanted if not _intact(item, root)]
        self._total = sum(item.size for item in wanted)
        self._done = self._total - sum(item.size for item in self._missing)
        self._failure: InputError | None = None

    def run(self) -> None:
        self._advance(0)
        if self._missing:
            asyncio.run(self._run())

    def _advance(self, count: int) -> None:
        self._done += count
        if self._progress:
            self._progress(min(self._done, self._total), self._total)

    async def _run(self) -> None:
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trusted_certificates(self._base)),
            timeout=aiohttp.ClientTimeout(sock_connect=30, sock_read=60),
            trust_env=True,
        ) as session:
            await (self._by_git if self._base.endswith(".git") else self._by_file)(session)

    async def _by_git(self, session: aiohttp.ClientSession) -> None:
        post = partial(self._request, session, git_wire.SERVICE, git_wire.MAX_BYTES)
        paths = [path for item in self._missing for path in item.paths]
        try:
            files = await git_wire.read_files(post, release.COMMIT, paths)
        except git_wire.BadAnswer:
            raise _Unavailable(
                f"{self._host} did not send commit {release.COMMIT[:7]}. A git mirror must have "
                f"it, and allow partial clones. {_ADVICE}"
            ) from None
        for item in self._missing:
            self._keep(item, [files[path] for path in item.paths])
            self._advance(item.size)

    async def _by_file(self, session: aiohttp.ClientSession) -> None:
        queue = iter(self._missing)

        async def work() -> None:
            try:
                for item in queue:
                    await self._get(session, item)
            except InputError as error:  # The others finish the file that they are on.
                self._failure = self._failure or error

        await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
        if self._failure:
            raise self._failure

    async def _get(self, session: aiohttp.ClientSession, item: ReleaseFile) -> None:
        """Numbered files share one digest, so they can be checked only once all have arrived.

        If the download stops before that, those that did arrive are kept as `*.unchecked`.
        """
        contents: list[bytes] = []
        try:
            for path in item.paths:
                if self._failure:
                    raise self._failure
                try:
                    contents.append(self._unchecked(path).read_bytes())
                except OSError:
                    contents.append(await self._request(session, path, item.size))
                self._advance(len(contents[-1]))
        except BaseException:
            with self._writing():
                for path, content in zip(item.paths, contents, strict=False):
                    with replacing(self._unchecked(path)) as file:
                        file.write(content)
            raise
        self._keep(item, contents)

    async def _request(
        self, session: aiohttp.ClientSession, path: str, limit: int, body: bytes | None = None
    ) -> bytes:
        method, headers = ("POST", git_wire.HEADERS) if body else ("GET", None)
        url, what = f"{self._base}/{quote(path)}", "the data" if body else path
        for wait in (*_WAITS, None):
            content, asked = bytearray(), None
            try:
                async with session.request(method, url, data=body, headers=headers) as response:
                    if response.status == 200:
                        async for chunk in response.content.iter_any():
                            content += chunk
                            if len(content) > limit:  # It will fail its check, however it goes on.
                                break
                        return bytes(content)
                    problem = f"it answered with status {response.status}"
                    after = response.headers.get("Retry-After", "")
                    asked = (
                        int(after) if after.isdecimal() and int(after) <= _LONGEST_WAIT else None
                    )
                    if response.status == 429 and (asked is None or wait is None):
                        raise InputError(f"{self._host} is limiting requests. {_WAIT_OR_CLONE}")
                    if response.status < 500 and response.status not in (408, 429):
                        break
            except aiohttp.ClientConnectorCertificateError as error:
                reason = getattr(error.certificate_error, "verify_message", "unverified")
                raise InputError(
                    f"The certificate of {error.host} is not trusted ({reason}). {_TRUST}"
                ) from None
            except aiohttp.ClientConnectorError as error:
                problem = f"no connection to {error.host} ({error.os_error})"
            except aiohttp.ClientHttpProxyError as error:
                problem = f"the proxy answered with status {error.status}"
            except (aiohttp.ClientError, TimeoutError):
                problem = "the connection broke or stalled"
            if wait is not None:
                await asyncio.sleep(wait if asked is None else asked)
        raise _Unavailable(f"Cannot download {what} from {self._host}: {problem}. {_ADVICE}")

    def _keep(self, item: ReleaseFile, contents: Sequence[bytes]) -> None:
        with self._writing():
            for path in item.paths:
                self._unchecked(path).unlink(missing_ok=True)
            if not item.matches(contents):
                raise _Unavailable(
                    f"What {self._host} sent as {item.name} is not the file of tau2-bench "
                    f"v{release.VERSION}: its SHA-256 differs. {_ADVICE}"
                )
            for path, content in zip(item.paths, contents, strict=True):
                with replacing(self._root / path) as file:
                    file.write(content)

    def _unchecked(self, path: str) -> Path:
        return self._root / f"{path}.unchecked"

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to {self._root}: {error.strerror}. "
                "Set DUETBENCH_CACHE to another folder."
            ) from None
