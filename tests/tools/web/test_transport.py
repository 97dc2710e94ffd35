"""Which certificates are trusted, and that a page's connection goes to the address that was checked."""

import shutil
import socket
import ssl
import subprocess
import sys
from ipaddress import ip_network
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from headway.background import wait
from headway.tools.web import ssrf, transport
from headway.tools.web.request_error import RequestError
from tests.standins.server import Reply, Server
from tests.standins.web.arxiv import Paper, entry, feed
from tests.tools.web.kit import PAGES, Kit, text_of

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")


class SecureServer(Server):
    def __init__(self, context):
        self.context = context
        papers = feed(entry(1, Paper("Terns", "On terns.")), 1)
        super().__init__(lambda request: papers if request.path == "/arxiv" else Reply(PAGES["Basalt"]))

    def get_request(self):
        connection, address = super().get_request()
        return self.context.wrap_socket(connection, server_side=True), address


def forget_certificates():
    transport.tls.cache_clear()
    transport.shared.cache_clear()


@pytest.fixture
def untrusted():
    """A server whose certificate, cert.pem, is in no store."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
        " -out cert.pem -subj /CN=site.test -addext subjectAltName=DNS:site.test,IP:127.0.0.1"
    )
    subprocess.run(command.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    forget_certificates()
    with SecureServer(context) as server:
        yield server
    forget_certificates()


@pytest.fixture
def secure(untrusted, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(Path("cert.pem").resolve()))
    return untrusted


def fetch(name, server):
    request = transport.build("GET", f"https://{name}:{server.server_port}/", {}, None)
    return wait(transport.exchange(transport.PinnedTransport(["127.0.0.1"]), request, httpx.Cookies()))


def test_the_name_is_not_looked_up_again(secure):
    assert b"Basalt" in fetch("site.test", secure).body
    assert secure.requests[0].headers["host"] == f"site.test:{secure.server_port}"


def test_a_certificate_for_another_name_is_refused(secure):
    with pytest.raises(RequestError, match="certificate"):
        fetch("other.test", secure)
    assert not secure.requests


def test_a_certificate_in_no_store_is_refused(untrusted):
    with pytest.raises(RequestError, match="certificate"):
        fetch("site.test", untrusted)


@pytest.mark.skipif(sys.platform != "linux", reason="the stub stands for OpenSSL's store")
@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_pages_and_arxiv_trust_the_systems_store(web, untrusted, monkeypatch, platform):
    """On Linux, truststore uses OpenSSL's store too, so the other platforms' code path can run here."""
    store = Path("cert.pem").resolve()
    monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", lambda c: c.load_verify_locations(store))
    with monkeypatch.context() as patch:
        patch.setattr(transport, "sys", SimpleNamespace(platform=platform))
        transport.tls()
    url = f"https://127.0.0.1:{untrusted.server_port}"
    kit = Kit(web, arxiv_url=f"{url}/arxiv", allow_hosts="127.0.0.1")
    assert "volcanic" in text_of(kit.read(f"{url}/basalt"))
    assert "On terns" in text_of(kit.call("arxiv", query="terns"))


def test_a_certificate_file_that_is_missing_is_named(untrusted, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    with pytest.raises(RequestError, match="SSL_CERT_FILE"):
        fetch("site.test", untrusted)


def test_behind_a_fake_ip_proxy_only_a_server_that_owns_the_name_is_read(web, secure, monkeypatch):
    """Loopback plays the fake range, and every name leads to the same server."""
    resolve = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest, **more: resolve("127.0.0.1", *rest, **more)
    )
    monkeypatch.setattr(ssrf, "FAKE_IP", ip_network("127.0.0.0/8"))
    kit = Kit(web, allow_hosts=[])
    assert "certificate" in kit.read(f"https://other.test:{secure.server_port}/").detail
    assert not secure.requests
    assert "volcanic" in text_of(kit.read(f"https://site.test:{secure.server_port}/"))
