"""Downloads from a mirror on this machine, which serves the official data without its source."""

import os
import shutil
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import unquote, urlsplit

import pytest

from duetbench import InputError
from duetbench._domains.retail.official import official_suite
from duetbench._tasks.official import git_wire, release
from duetbench._tasks.official.checkout import MissingData
from duetbench._tasks.official.fetch import fetch
from tests.support.outside import shared

DB = "data/tau2/domains/retail/db.json"


def git(folder, *arguments, given=None):
    env = {"PATH": os.environ["PATH"], "GIT_PROTOCOL": "version=2"}
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", "-C", folder, *settings, *arguments]
    return subprocess.run(command, input=given, env=env, capture_output=True, check=False).stdout


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        """Git itself answers."""
        self.server.asked.append(self.path)
        assert self.headers["Git-Protocol"] == "version=2"
        request = self.rfile.read(int(self.headers["Content-Length"]))
        answer = git(self.server.repository, "upload-pack", "--stateless-rpc", ".", given=request)
        status, answer = self.server.tamper(answer)
        self.server.sent += len(answer)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(answer)

    def do_GET(self):
        path = unquote(urlsplit(self.path).path).removeprefix("/")
        self.server.asked.append(self.path)
        if next(self.server.allowance, None) is None:
            self.send_error(429)
            return
        faults = self.server.faults.get(path)
        fault = faults.pop(0) if faults else None
        content = (self.server.folder / path).read_bytes()
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        damaged = {"cut": content[:1000], "edited": content.replace(b"1", b"2")}
        self.wfile.write(damaged.get(fault, content))

    def log_message(self, *arguments):
        pass


class Mirror(ThreadingHTTPServer):
    request_queue_size = 64
    allowance = count()

    def handle_error(self, request, address):
        """Clients hang up early here on purpose."""


@pytest.fixture
def mirror(monkeypatch):
    table = [entry for entry in release.files() if not entry.name.startswith("src/")]
    monkeypatch.setattr(release, "_table", lambda: table)
    monkeypatch.setattr("duetbench._tasks.official.fetch._WAITS", (0, 0, 0))
    for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    folder = shared("official")
    with Mirror(("127.0.0.1", 0), Handler) as server:
        server.folder, server.asked, server.faults = folder, [], {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DUETBENCH_DATA_URL", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The data and a large file that nobody wants, packed so that some files are deltas."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(shared("official"), folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for path in (folder, *folder.rglob("*/")):
        path.chmod(0o755)
    (folder / "data" / "noise.wav").write_bytes(os.urandom(5_000_000))
    git(folder, "init")
    git(folder, "config", "uploadpack.allowFilter", "true")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Release")
    git(folder, "repack", "-ad")
    return folder


@pytest.fixture
def github(mirror, repository, monkeypatch):
    """The mirror, in place of both default addresses."""
    mirror.repository, mirror.sent, mirror.tamper = repository, 0, lambda answer: (200, answer)
    monkeypatch.setattr(release, "COMMIT", git(repository, "rev-parse", "HEAD").decode().strip())
    monkeypatch.setattr("duetbench._tasks.official.fetch._REPOSITORY", f"{mirror.url}/tau2.git")
    monkeypatch.setattr("duetbench._tasks.official.fetch._FILES", mirror.url)
    monkeypatch.delenv("DUETBENCH_DATA_URL")
    return mirror


@pytest.fixture
def closed_url():
    with Mirror(("127.0.0.1", 0), Handler) as server:
        return f"http://127.0.0.1:{server.server_port}"


def files_in(folder):
    return {f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file()}


@pytest.mark.slow
def test_two_requests_bring_the_wanted_files_and_no_others(github):
    seen = []
    folder = fetch(lambda done, total: seen.append(done / total))
    assert github.asked == ["/tau2.git/git-upload-pack"] * 2
    assert github.sent < 4_000_000
    assert files_in(folder) == {path for entry in release.files() for path in entry.paths}
    assert (seen[-1], official_suite(None).release) == (1, "1.0.1")


@pytest.mark.parametrize(
    "tamper",
    [
        lambda answer: (403, b""),
        lambda answer: (200, b"<html>Sign in</html>"),
        lambda answer: (200, answer[: len(answer) // 2]),
        lambda answer: (200, answer[:5000] + bytes(100) + answer[5100:]),
    ],
)
def test_when_git_fails_files_come_one_by_one_unless_it_was_named(github, tamper, monkeypatch):
    github.tamper = tamper
    fetch(domain="retail")
    assert f"/{DB}" in github.asked
    assert official_suite(None).release == "1.0.1"

    monkeypatch.setenv("DUETBENCH_DATA_URL", f"{github.url}/mine.git/")
    with pytest.raises(InputError, match=r"status 403|did not send commit"):
        fetch(domain="airline")
    assert github.asked[-1] == "/mine.git/git-upload-pack"


def test_a_pack_may_not_unfold_without_limit(github, monkeypatch):
    monkeypatch.setattr(git_wire, "MAX_BYTES", 2_000_000)
    monkeypatch.setenv("DUETBENCH_DATA_URL", f"{github.url}/mine.git")
    with pytest.raises(InputError, match="did not send commit"):
        fetch(domain="retail")
    assert github.sent < 2_000_000


@pytest.mark.slow
def test_a_rate_limit_stops_with_advice_and_no_file_is_asked_for_twice(mirror):
    paths = {path for entry in release.files() for path in entry.paths}
    mirror.allowance = iter(range(200))
    with pytest.raises(InputError, match=r"Wait half an hour.*git clone"):
        fetch()
    assert len(mirror.asked) <= 206
    assert len(files_in(release.cached_release())) == 200

    mirror.allowance = iter(range(len(paths) - 200))
    assert files_in(fetch()) == paths


@pytest.mark.slow
def test_a_damaged_part_of_a_run_of_files_is_not_kept_for_ever(mirror):
    first, second, *_ = next(entry.paths for entry in release.files() if len(entry.paths) > 2)
    mirror.faults |= {first: ["edited"], second: [404]}
    with pytest.raises(InputError, match="404"):
        fetch()
    assert first not in files_in(release.cached_release())
    with pytest.raises(InputError, match="SHA-256 differs"):
        fetch()
    assert (fetch() / first).read_bytes() == (mirror.folder / first).read_bytes()


def test_an_untrusted_certificate_stops_at_once_and_a_trusted_one_works(
    mirror, tmp_path, monkeypatch
):
    pem, greetings = tmp_path / "certificate.pem", []
    subject = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    command = f"openssl req -x509 -newkey rsa:2048 -nodes {subject} -keyout key.pem -out {pem.name}"
    subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, tmp_path / "key.pem")
    context.sni_callback = lambda *_: greetings.append(1)
    with Mirror(("127.0.0.1", 0), Handler) as secure:
        secure.folder, secure.asked, secure.faults = mirror.folder, [], {}
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        threading.Thread(target=secure.serve_forever, args=(0.01,), daemon=True).start()
        url = f"https://localhost:{secure.server_port}"
        monkeypatch.setenv("DUETBENCH_DATA_URL", f"{url}/tau2.git")
        with pytest.raises(InputError, match=r"certificate of localhost is not trusted \(self"):
            fetch(domain="retail")
        assert len(greetings) == 1
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        monkeypatch.setenv("DUETBENCH_DATA_URL", url)
        assert DB in files_in(fetch(domain="retail"))
        secure.shutdown()


@pytest.mark.slow
def test_everything_arrives_with_progress_and_is_then_found(mirror):
    seen = []
    folder = fetch(lambda done, total: seen.append((done, total)))
    size = sum((folder / name).stat().st_size for name in files_in(folder))
    assert (seen[0], seen[-1]) == ((0, size), (size, size))
    assert seen == sorted(seen)
    assert files_in(folder) == {path for entry in release.files() for path in entry.paths}
    assert official_suite(None).release == "1.0.1"


def test_a_second_fetch_asks_only_for_what_is_damaged(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("DUETBENCH_CACHE", str(tmp_path / "elsewhere"))
    folder = fetch(domain="retail")
    assert folder.is_relative_to(tmp_path / "elsewhere")
    (folder / DB).write_bytes(b"{}")
    mirror.asked.clear()
    fetch(domain="retail")
    assert mirror.asked == [f"/{DB}"]
    assert official_suite(folder).release == "1.0.1"


def test_an_interrupted_fetch_is_not_used_and_can_be_finished(mirror):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(interrupt, domain="retail")
    with pytest.raises(MissingData):
        official_suite(None)
    assert not any(name.endswith(".part") for name in files_in(release.cached_release()))
    fetch(domain="retail")
    assert official_suite(None).release == "1.0.1"


@pytest.mark.slow
def test_two_fetches_can_run_at_once(mirror):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: fetch(domain="retail"), range(2))
    assert first == second
    assert files_in(first) == {path for e in release.files("retail") for path in e.paths}
    assert official_suite(None).release == "1.0.1"


def test_passing_trouble_is_retried(mirror):
    mirror.faults[DB] = [429, "cut", 503]
    fetch(domain="retail")
    assert mirror.asked.count(f"/{DB}") == 4
    assert official_suite(None).release == "1.0.1"


@pytest.mark.parametrize(
    ("faults", "message"),
    [(["edited"], "SHA-256 differs"), ([404], "status 404"), (["cut"] * 4, "connection broke")],
)
def test_a_bad_file_is_an_error_and_is_not_kept(mirror, faults, message):
    mirror.faults[DB] = list(faults)
    with pytest.raises(InputError, match=message):
        fetch(domain="retail")
    assert DB not in files_in(release.cached_release())


def test_an_unreachable_mirror_is_named_without_its_password(mirror, closed_url, monkeypatch):
    monkeypatch.setenv("DUETBENCH_DATA_URL", closed_url.replace("//", "//me:hunter2@"))
    with pytest.raises(InputError, match=r"no connection to 127\.0\.0\.1") as error:
        fetch(domain="retail")
    assert "hunter2" not in str(error.value)


def test_proxy_variables_are_honoured(mirror, closed_url, monkeypatch):
    monkeypatch.setenv("http_proxy", mirror.url)
    monkeypatch.setenv("DUETBENCH_DATA_URL", closed_url)
    fetch(domain="retail")
    assert f"{closed_url}/{DB}" in mirror.asked


def test_a_bad_address_or_cache_is_a_clear_error(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("DUETBENCH_DATA_URL", "somewhere")
    with pytest.raises(InputError, match="http://"):
        fetch()
    (tmp_path / "file").touch()
    monkeypatch.setenv("DUETBENCH_DATA_URL", mirror.url)
    monkeypatch.setenv("DUETBENCH_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="DUETBENCH_CACHE"):
        fetch(domain="retail")
