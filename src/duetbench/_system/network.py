"""This machine's addresses, certificates and sockets."""

import sys
from ipaddress import ip_address
from ssl import PROTOCOL_TLS_CLIENT, SSLContext

from duetbench._core.errors import warn

_OTHER_FILES = 128


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def system_certificates() -> SSLContext | bool:
    """For aiohttp's `ssl`. On macOS and Windows, Python alone may not see the system's."""
    if sys.platform == "linux":  # It does here, and truststore would reload them for each socket.
        return True
    import truststore

    return truststore.SSLContext(PROTOCOL_TLS_CLIENT)


def allow_sockets(count: int) -> None:
    """The usual limit of 1,024 open files would turn a large run into a string of outages."""
    if sys.platform == "win32":
        return
    import resource

    wanted, (soft, hard) = count + _OTHER_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        except (ValueError, OSError):
            warn(f"This --concurrency may need {wanted} open files. Raise `ulimit -n`.")
