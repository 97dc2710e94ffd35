"""Sends one HTTP request and reads its response, with a size limit.

It uses httpx's transports directly, because httpx's client logs URLs, which may hold keys.
"""

import os
import ssl
import sys
import zlib
from base64 import b64encode
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx

from headway.tools.web.request_error import RequestError
from headway.tools.web.response import Response, timestamp

MAX_BYTES = 30_000_000


@cache
def tls() -> ssl.SSLContext:
    """A context that trusts the system's store, which has a company's certificates, and certifi's bundle."""
    import certifi

    context: ssl.SSLContext
    if sys.platform in ("darwin", "win32"):
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:  # Here OpenSSL reads the store itself. truststore would reload it for each connection.
        context = ssl.create_default_context()
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"):
        if path := os.environ.get(variable):
            _load_certificates(context, path, variable)
    if not os.environ.get("SSL_CERT_FILE"):  # Some minimal systems have no store.
        context.load_verify_locations(certifi.where())
    return context


def _load_certificates(context: ssl.SSLContext, path: str, variable: str) -> None:
    try:
        if Path(path).is_dir():
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except OSError:
        raise RequestError(
            "broken", f"cannot be reached: {variable} names no readable certificates"
        ) from None


@cache
def shared(proxy: str | None) -> httpx.AsyncHTTPTransport:
    """The process's connection pool for services, or for a proxy."""
    try:
        return httpx.AsyncHTTPTransport(verify=tls(), proxy=proxy)
    except (ImportError, ValueError, httpx.InvalidURL):
        raise RequestError(
            "broken", "cannot be reached: the proxy must be an http(s) URL, or SOCKS with socksio installed"
        ) from None


class PinnedTransport(httpx.AsyncBaseTransport):
    """Connects only to the given addresses, and uses the URL's host name for the Host header and for TLS.

    Connections are not kept, since a pool would reuse one site's connection for another at that address.
    """

    def __init__(self, addresses: list[str]) -> None:
        self.addresses = addresses
        self.connections = httpx.AsyncHTTPTransport(tls(), limits=httpx.Limits(max_keepalive_connections=0))

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        *earlier, last = self.addresses
        for address in earlier:
            try:
                return await self._send(request, address)
            except httpx.ConnectError:
                continue
        return await self._send(request, last)

    async def _send(self, request: httpx.Request, address: str) -> httpx.Response:
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={"sni_hostname": request.url.raw_host.decode()},
        )
        return await self.connections.handle_async_request(pinned)


class CheckedTransport(httpx.AsyncBaseTransport):
    """Applies the size limit and `check` to each response before a service's client library sees it."""

    def __init__(self, connections: httpx.AsyncBaseTransport, check: Callable[[Response], None]) -> None:
        self.connections = connections
        self.check = check

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response = await exchange(self.connections, request, httpx.Cookies())
        self.check(response)
        return httpx.Response(200, content=response.body)


def build(method: str, url: str, headers: dict[str, str], body: bytes | None) -> httpx.Request:
    with request_errors():
        request = httpx.Request(method, url, headers=headers | {"Accept-Encoding": "gzip"}, content=body)
    if request.url.username:
        login = f"{request.url.username}:{request.url.password}".encode()
        request.headers["Authorization"] = f"Basic {b64encode(login).decode()}"
    return request


async def exchange(
    transport: httpx.AsyncBaseTransport, request: httpx.Request, cookies: httpx.Cookies
) -> Response:
    cookies.set_cookie_header(request)
    with request_errors():
        response = await transport.handle_async_request(request)
        try:
            body = b"".join([chunk async for chunk in _decompressed(response)])
        finally:
            await response.aclose()
    response.request = request
    cookies.extract_cookies(response)
    fetched_at = response.extensions.get("fetched_at") or timestamp()  # The cache sets the extension.
    is_copy = response.extensions.get("is_copy", False)
    return Response(str(request.url), response.status_code, response.headers, body, fetched_at, is_copy)


async def _decompressed(response: httpx.Response) -> AsyncIterator[bytes]:
    """Decompress the body within the size limit. httpx would decompress a chunk of any size first."""
    too_large = RequestError("broken", f"sent more than the limit of {MAX_BYTES // 1_000_000} MB")
    length = response.headers.get("content-length", "")
    if length.isdecimal() and int(length) > MAX_BYTES:
        raise too_large
    compressed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    decompressor, room = zlib.decompressobj(zlib.MAX_WBITS | 32), MAX_BYTES
    async for raw in response.aiter_raw():
        chunk = decompressor.decompress(raw, room + 1) if compressed and not decompressor.eof else raw
        if (room := room - len(chunk)) < 0:
            raise too_large
        yield chunk


@contextmanager
def request_errors() -> Iterator[None]:
    """Convert the libraries' errors to RequestError, dropping any text that could quote a URL or header."""
    try:
        yield
    except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):
        raise RequestError("bad_arguments", "cannot be asked: the URL or a header is malformed") from None
    except httpx.TimeoutException:
        raise RequestError("timed_out", "did not answer in time") from None
    except httpx.ConnectError as error:
        raise RequestError("broken", f"could not be reached ({error})", retry_after=0) from None
    except (httpx.TransportError, ssl.SSLError, zlib.error) as error:
        raise RequestError("broken", f"failed to answer ({type(error).__name__})", retry_after=0) from None
