import io

import pytest

from wsd_tag.decoding import text_blocks, text_lines
from wsd_tag.errors import WsdError

TEXT = "One\r\nThe café’s open\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_named_encoding_is_read(encoding):
    content = TEXT.encode(encoding)
    assert "".join(text_blocks(io.BytesIO(content), "a", encoding)) == TEXT
    assert [*text_lines(io.BytesIO(content), "a", encoding)] == ["One", "The café’s open"]


@pytest.mark.parametrize("read", [text_lines, text_blocks])
@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (TEXT.encode("cp1252"), None, r"a, line 2: not UTF-8 text .*0xe9\); save it as UTF-8$"),
        (TEXT.encode("cp1252"), "utf-8", "line 2: .*--encoding=cp1252$"),
        ("\nOne".encode("utf-16"), "utf-8", "line 1: .*byte order mark.*--encoding=utf-16$"),
        (TEXT.encode("utf-16"), "cp1252", "not CP1252 text .*--encoding=utf-16$"),
        (TEXT.encode("utf-16-le"), "utf-8", "zero bytes.*--encoding=utf-16-le$"),
        (TEXT.encode("utf-16-le"), "utf-16", "byte order mark.*--encoding=utf-16-le$"),
        (TEXT.encode("utf-16")[:-1], "utf-16", "line 2: not UTF-16 text"),
        (b"\x81", "cp1252", "0x81.*name its encoding$"),
        (b"", "hex", "--encoding=hex: not a text encoding"),
    ],
)
def test_what_does_not_fit_gets_its_place_and_a_remedy(read, content, encoding, message):
    with pytest.raises(WsdError, match=message):
        [*read(io.BytesIO(content), "a", encoding)]
