"""Take secrets out of text.

Everything that tfbuild prints, logs or stores passes through `redacted`: see `streams`,
`write_json` and the run's log. Other code needs it only before it shortens or compares a text.
"""

import re
from collections.abc import Callable
from typing import Any

HIDDEN = "hidden"
# These choose a file, and never grant access. Any other part of a query might.
_HARMLESS_PARAMETERS = {"at", "format", "fromImage", "path", "raw", "ref", "ref_type", "sha", "tag"}

# To the last @, which a password may hold. A path that was made of a URL has only one slash.
_LOGIN = re.compile(
    r"""(?<=[a-z]{3}:/)(/?)(?:
        # A password with a slash, unless a port or a host shows that the slash starts a path.
        [^/\s:@[]*:(?!\d+[/?\#]|[^/\s]*@[\w-]+[.:][^/\s@]*/)\S{1,256}
        # A password that starts like a port, after a name that is more like a user's than a host's.
      | (?!localhost:)[\w-]+:\d+/[^\s?]{0,256}
      | [^/\s]+
    )@""",
    re.I | re.X,
)
_QUERY = re.compile(r"""(://[^\s?"'<>]{0,2000}\?|\?(?=[\w.%-]+=))([^\s"'<>#\\]*[\w%=/+~-])""")
_PARAMETER = re.compile(r"(^|&(?:amp;)?)([\w.%-]+=(?=[^=&]))?[^&]+")
_CHANNEL_TOKEN = re.compile(r"(://[^/\s]+/t/)[\w-]{8,}(?=/)")  # As conda's servers take one.
# A value may hold spaces and quotes, so all the rest of the line goes. A plain NAME= stays.
_HEADER = re.compile(
    r"""(--\w+_header(?:=[\w-]++=(?!=|$)|[^\w\n])?+)(?!hidden(?:$|["'<&]))(?<!_header)"""
    r""".+?(?=["']?$)""",
    re.M,
)


def redacted(text: str) -> str:
    """Drop the logins of URLs, and hide their queries and the values of Bazel's header flags."""
    # Most of a long log has nothing of the kind, and these tests are much the quicker.
    if ":/" in text:
        text = _CHANNEL_TOKEN.sub(rf"\1{HIDDEN}", without_login(text))
    if "?" in text:
        text = _QUERY.sub(lambda query: query[1] + _PARAMETER.sub(_parameter, query[2]), text)
    return _HEADER.sub(rf"\1{HIDDEN}", text) if "_header" in text else text


def without_login(text: str) -> str:
    """For telling files apart: a URL's query may choose the file, and its login never does."""
    return _LOGIN.sub(r"\1", text) if "@" in text else text


def each_text(document: Any, change: Callable[[str], str]) -> Any:
    """Change every text in plain dictionaries and lists."""
    if isinstance(document, dict):
        return {each_text(key, change): each_text(part, change) for key, part in document.items()}
    if isinstance(document, list | tuple):
        return [each_text(part, change) for part in document]
    return change(document) if isinstance(document, str) else document


def _parameter(match: re.Match[str]) -> str:
    separator, name = match[1], match[2] or ""
    return match[0] if name[:-1] in _HARMLESS_PARAMETERS else f"{separator}{name}{HIDDEN}"
