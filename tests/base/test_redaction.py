import pytest

from tfbuild.base.redaction import redacted
from tfbuild.base.streams import screened
from tfbuild.runs.progress import Progress

HIDES = {
    "https://me:pw@host.test/a.git": "https://host.test/a.git",
    "https://t0ken@host.test/a": "https://host.test/a",
    "https://me:p@w@host.test/a": "https://host.test/a",
    "https://me:p/w@host.test/a": "https://host.test/a",
    "https://me:/p@w/@host.test/a": "https://host.test/a",
    "https://me:p@w/x@host.test/a": "https://host.test/a",
    "https://me:pw@host.test/a.git@v2": "https://host.test/a.git@v2",
    "https://me:12/34@host.test/a": "https://host.test/a",
    "https://me:p?w#@host.test:8/a": "https://host.test:8/a",
    "/cwd/HTTPS:/me:pw@host.test/a": "/cwd/HTTPS:/host.test/a",
    "at https://h.test/a.tgz?private_token=x.": "at https://h.test/a.tgz?private_token=hidden.",
    "[https://h.test/a?sha=v2&X-Sig=x%2B=]": "[https://h.test/a?sha=v2&X-Sig=hidden]",
    "https://h.test/a?ref=1&amp;key=x": "https://h.test/a?ref=1&amp;key=hidden",
    "https://h.test/a?c2VjcmV0==": "https://h.test/a?hidden",
    "https://h.test/a?k=x#sha256=00": "https://h.test/a?k=hidden#sha256=00",
    "with url: /a?token=x (Caused": "with url: /a?token=hidden (Caused",
    "https://h.test/t/ab-12345678/channel": "https://h.test/t/hidden/channel",
    "--remote_header=Authorization=Bearer abc": "--remote_header=Authorization=hidden",
    "--bes_header=Key=Bearer it's --jobs=2": "--bes_header=Key=hidden",
    "--remote_header=Key:abc==": "--remote_header=hidden",
    "--remote_header Key=abc": "--remote_header hidden",
    "--remote_header=abc=": "--remote_header=hidden",
    """--remote_header=Key="a" 'b' c\nnext""": "--remote_header=Key=hidden\nnext",
    """["--remote_header", "Key=abc"]""": '["--remote_header"hidden',
    'build "--remote_header=Key=a\\"b"\nbuild': 'build "--remote_header=Key=hidden"\nbuild',
}


@pytest.mark.parametrize(("text", "expected"), HIDES.items())
def test_a_secret_is_taken_out_once(text, expected):
    assert redacted(text) == expected == redacted(expected)


@pytest.mark.parametrize(
    "text",
    [
        "http://127.0.0.1:8080/@scope/a.tgz",
        "http://localhost:8080/a@1.tgz",
        "https://host.test/a.git@v2.19",
        "http://[::1]:8080/a@1.tgz",
        "file:///home/me@work/tf",
        "git@host.test:a/b.git",
        "debian:12@sha256:0123",
        r"--per_file_copt=/(a|b)\.cc?$@-fprofile-use=counts",
        "Did you mean 'avx2'? Choose from ?x?x6x8.",
    ],
)
def test_other_text_stays(text):
    assert redacted(text) == text


def test_a_log_has_no_secret_wherever_the_output_is_cut(tmp_path):
    output = b"\xff fetching https://me:pw@host.test/a?token=x\nand https://me:pw@host.test/b"
    for cut in range(len(output)):
        progress = Progress(tmp_path / str(cut))
        progress.output(output[:cut])
        progress.output(output[cut:])
        progress.end_output()
        expected = b"\xff fetching https://host.test/a?token=hidden\nand https://host.test/b"
        assert progress.log.read_bytes() == expected


def test_escapes_go_before_secrets_are_looked_for():
    text = "\x1b]0;title\x07\x1b[2Jhttps:\x1b[1m//me:pw@host.test\x9b\x08\r\n\tnext\rover"
    assert screened(text) == "https://host.test\n\tnext\nover"
