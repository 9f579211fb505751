"""The caller's proxy and certificate settings, for every program that downloads."""

import os
import re
import ssl
from pathlib import Path

from tfbuild.base.errors import InputError, MachineError
from tfbuild.base.text import read_text

# Programs disagree about case, so each gets both.
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")
_CA_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
)
# Where systems keep their authorities. OpenSSL's own cert.pem is missing on many, and a Python that
# was built elsewhere looks for it in the wrong place.
_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",  # Debian, Ubuntu, Arch, Alpine
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  # Fedora, RHEL, Amazon Linux
    "/etc/ssl/ca-bundle.pem",  # SUSE
)
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.S)
_DER_START = b"\x30\x82"
_OFFLINE = "TFBUILD_OFFLINE"


class OfflineError(MachineError):
    """Something is not in the cache, and may not be fetched."""


def go_offline() -> None:
    os.environ[_OFFLINE] = "1"


def is_offline() -> bool:
    return os.environ.get(_OFFLINE, "") not in ("", "0")


def refuse_offline(what: str) -> None:
    if is_offline():
        raise OfflineError(
            f"The cache lacks {what}, and --offline forbids downloads.",
            "Run the command once without --offline, to fill the cache.",
        )


def places_in(variable: str, separator: str | None = None) -> list[str]:
    """The URLs or folders in a setting."""
    text = os.environ.get(variable, "")
    places = [place.strip() for place in (text.split(separator) if separator else [text])]
    # Without a scheme, no one could tell which part is the password, and leave that out of a log.
    if any(re.match(r"(?![a-z+]+://|[/~.]|git@).*@", place, re.I) for place in places):
        raise InputError(f"{variable} has an address with no scheme.", "Start it with https://.")
    return [os.path.expanduser(place) for place in places if place]


def place_in(variable: str, default: str) -> str:
    return next(iter(places_in(variable)), default).rstrip("/")


def proxy_environment() -> dict[str, str]:
    environment = {}
    for name in _PROXY_VARIABLES:
        if value := os.environ.get(name) or os.environ.get(name.upper()):
            environment[name] = environment[name.upper()] = value
    return environment


def certificates() -> list[str]:
    """The system's authorities and those of every bundle that the environment names, as PEM."""
    from certifi import where

    openssl = ssl.get_default_verify_paths()
    bundles = [openssl.openssl_cafile, f"{openssl.openssl_capath}/ca-certificates.crt", *_BUNDLES]
    # The names often lead to one file.
    present = dict.fromkeys(Path(name).resolve() for name in bundles if os.path.isfile(name))
    texts = (file.read_text(errors="replace") for file in present or [Path(where())])
    found = [certificate for text in texts for certificate in _CERTIFICATE.findall(text)]
    for name in ("TFBUILD_CA_BUNDLE", *_CA_VARIABLES):
        if path := os.environ.get(name):
            found += _named_by(name, Path(os.path.expanduser(path)), known=set(found))
    return list(dict.fromkeys(found))


def _named_by(variable: str, path: Path, known: set[str]) -> list[str]:
    """From a PEM bundle, one DER certificate as Windows exports it, or a folder of either."""
    found = []
    for file in sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]:
        text = read_text(file, f"CA bundle in {variable},", 8 << 20, errors="replace")
        found += _CERTIFICATE.findall(text)
        if (data := file.read_bytes()).startswith(_DER_START):
            found.append(ssl.DER_cert_to_PEM_cert(data).strip())
    # Java would refuse its whole store for one damaged certificate.
    if not found or not all(map(_is_certificate, set(found) - known)):
        raise InputError(
            f"{variable} names {path}, which holds {'a damaged' if found else 'no'} certificate.",
            "Export your authority's certificate again, as PEM (Base-64 X.509).",
        )
    return found


def _is_certificate(pem: str) -> bool:
    try:
        der = ssl.PEM_cert_to_DER_cert(pem)
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=der)
    except (ssl.SSLError, ValueError):
        return False
    return True


def ca_environment(bundle: os.PathLike[str]) -> dict[str, str]:
    return dict.fromkeys(_CA_VARIABLES, os.fspath(bundle))
