import socket
from contextlib import ExitStack

import pytest

from duetbench._players.models import connect
from tests.models.hosts import HOSTS
from tests.support.chat_server import ChatServer


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, tmp_path):
    """Cloud libraries look for credentials in the home folder and on the network. Stop both."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("no_proxy", "*")
    strays = []

    def guard(owner, name, host_of):
        real = getattr(owner, name)

        def guarded(*args, **kwargs):
            if (host := host_of(*args)) not in ("127.0.0.1", b"127.0.0.1"):
                strays.append(host)
                raise OSError("tests may only reach loopback")
            return real(*args, **kwargs)

        monkeypatch.setattr(owner, name, guarded)

    guard(socket, "getaddrinfo", lambda host, *_: host)
    guard(socket.socket, "connect", lambda _, address: address[0])
    yield
    assert not strays


@pytest.fixture
def serve():
    """Start a server from a function, or from answers in order, the last of which repeats."""
    with ExitStack() as servers:

        def start(*answers):
            waiting = list(answers)

            def respond(body):
                answer = waiting.pop(0) if len(waiting) > 1 else waiting[0]
                return answer(body) if callable(answer) else answer

            return servers.enter_context(ChatServer(respond))

        yield start


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def waits():
    return []


@pytest.fixture
async def open_model(warnings, waits):
    """`connect`, with warnings collected and waits recorded instead of slept."""
    opened = []

    async def record(seconds):
        waits.append(seconds)

    def open_one(spec="small", *, role="agent", env=None, **settings):
        model = connect(spec, role=role, env=env or {}, warn=warnings.append, **settings)
        model.sleep = record
        opened.append(model)
        return model

    yield open_one
    for model in opened:
        await model.close()


@pytest.fixture
def at(serve, open_model):
    def start(name, *answers, args=None, spec=None, **settings):
        host, server = HOSTS[name], serve(*answers)
        env = host.env | {host.url_variable: server.origin}
        return open_model(
            spec or host.spec, env=env, args=host.args | (args or {}), **settings
        ), server

    return start
