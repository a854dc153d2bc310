"""RFC 3161 timestamps: an authority's signed word that a tag object existed at some time."""

import hashlib
from base64 import b64encode
from collections.abc import Iterator
from http.client import HTTPException
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from ...spec.errors import BadInput

try:
    import rfc3161_client as rfc3161
    from cryptography import x509
except ImportError as error:
    raise BadInput(
        "Timestamps need the `timestamp` extra. Run `pip install 'rfc3161-client>=1.0.9'`."
    ) from error

PATIENCE = 30  # seconds
LARGEST_REPLY = 1 << 20  # a token with its certificates is a few thousand bytes
CERTIFICATES = 0xA0  # their tag in a CMS SignedData


class BadToken(Exception):
    pass


class NoRedirects(HTTPRedirectHandler):
    """Only the address that the user gave is contacted."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def address(authority: str) -> SplitResult:
    try:
        url = urlsplit(authority)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    except ValueError:
        pass
    raise BadInput("--authority must be an http or https URL, such as https://tsa.example.org.")


def public_url(url: SplitResult) -> str:
    """Without the parts that may hold a password or a key."""
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"


def request_token(url: SplitResult, tag_object: bytes) -> bytes:
    """The authority sees a digest and nothing else."""
    builder = rfc3161.TimestampRequestBuilder().hash_algorithm(rfc3161.HashAlgorithm.SHA256)
    request = builder.data(tag_object).build()
    token = post(url, request.as_bytes())
    info = granted(token).tst_info
    if info.message_imprint.message != hashlib.sha256(tag_object).digest():
        raise BadToken("it is for something other than this tag")
    if info.nonce != request.nonce:
        raise BadToken("it answers another request")
    return token


def post(url: SplitResult, query: bytes) -> bytes:
    headers = {"Content-Type": "application/timestamp-query"}
    if url.username:
        login = unquote(f"{url.username}:{url.password or ''}")
        headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    request = Request(public_url(url) + (f"?{url.query}" if url.query else ""), query, headers)
    try:
        with build_opener(NoRedirects).open(request, timeout=PATIENCE) as reply:
            return reply.read(LARGEST_REPLY)
    except (OSError, HTTPException, ValueError) as error:
        raise BadInput(
            f"{public_url(url)} gave no timestamp: {getattr(error, 'reason', error)}. "
            "Check the address, or try again later."
        ) from error


def granted(token: bytes) -> rfc3161.TimeStampResponse:
    try:
        reply = rfc3161.decode_timestamp_response(with_sorted_certificates(token))
        if reply.status != 0:
            raise BadToken(" ".join(["the authority did not grant it", *reply.status_string]))
        reply.tst_info.gen_time  # noqa: B018 (decoded on first use)
        return reply
    except (ValueError, IndexError) as error:
        raise BadToken("it is not an RFC 3161 reply") from error


def attested_time(token: bytes, tag_object: bytes, root: bytes) -> str:
    """Offline: the token is signed under this root, and is for this tag."""
    verifier = rfc3161.VerifierBuilder(roots=certificates(root)).build()
    reply = granted(token)
    try:
        verifier.verify_message(reply, tag_object)
    except (rfc3161.VerificationError, ValueError, x509.InvalidVersion) as error:
        raise BadToken(
            f"it is not for this tag, or not signed under this root ({error})"
        ) from error
    return reply.tst_info.gen_time.isoformat(timespec="seconds")


def certificates(root: bytes) -> list[x509.Certificate]:
    try:
        if b"-----BEGIN" in root:
            return x509.load_pem_x509_certificates(root)
        return [x509.load_der_x509_certificate(root)]
    except (ValueError, x509.InvalidVersion) as error:
        raise BadInput("--root must be the authority's certificate, as PEM or DER.") from error


def with_sorted_certificates(token: bytes) -> bytes:
    """Authorities send their chain, which is not signed, in any order; the library needs DER's."""
    (_, start, end), *_ = elements(token, 0, len(token))
    if len(list(elements(token, start, end))) < 2:
        return token  # a refusal holds its status alone
    for _ in ("ContentInfo", "content", "SignedData"):
        *_, (_, start, end) = elements(token, start, end)
    for at, first, last in elements(token, start, end):
        if token[at] == CERTIFICATES:
            chain = sorted(token[a:z] for a, _, z in elements(token, first, last))
            return token[:first] + b"".join(chain) + token[last:]
    return token


def elements(der: bytes, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Where each element starts, where its content starts, and where it ends."""
    while start < end:
        size, content = der[start + 1], start + 2
        if size & 0x80:
            content += size & 0x7F
            size = int.from_bytes(der[start + 2 : content])
        yield start, content, content + size
        start = content + size
