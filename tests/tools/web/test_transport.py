"""A page's connection goes to the address that was checked, and its certificate must still fit the name."""

import shutil
import ssl
import subprocess

import httpx
import pytest

from headway.background import wait
from headway.tools.web import transport
from headway.tools.web.request_error import RequestError
from tests.standins.server import Reply, Server


class SecureServer(Server):
    def __init__(self, context):
        self.context = context
        super().__init__(lambda request: Reply("hello"))

    def get_request(self):
        connection, address = super().get_request()
        return self.context.wrap_socket(connection, server_side=True), address


@pytest.fixture
def secure(monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
        " -out cert.pem -subj /CN=site.test -addext subjectAltName=DNS:site.test"
    )
    subprocess.run(command.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    trusting = ssl.create_default_context(cafile="cert.pem")
    monkeypatch.setattr(transport, "tls", lambda: trusting)
    with SecureServer(context) as server:
        yield server


def fetch(name, server):
    request = transport.build("GET", f"https://{name}:{server.server_port}/", {}, None)
    return wait(transport.exchange(transport.PinnedTransport(["127.0.0.1"]), request, httpx.Cookies()))


def test_the_name_is_not_looked_up_again(secure):
    assert fetch("site.test", secure).body == b"hello"
    assert secure.requests[0].headers["host"] == f"site.test:{secure.server_port}"


def test_a_certificate_for_another_name_is_refused(secure):
    with pytest.raises(RequestError, match="certificate"):
        fetch("other.test", secure)
    assert not secure.requests
