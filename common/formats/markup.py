"""Streams the elements of an XML file. Beside that file, only a DTD in its folder is ever read."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import IO
from urllib.parse import unquote
from xml.parsers import expat

from lxml import etree

from wsd_tag.errors import WsdError, reading

type Element = etree._Element

_BLOCK_BYTES = 1 << 15
# XML allows one root, but joined files have several. So they are all put inside this element.
_WRAPPER = "whole-file"
_LATER_PROLOG = re.compile(rb"<\?xml\s[^<>]*>|<!DOCTYPE\s[^<>\[]*>")
_DECLARED_ENCODING = re.compile(rb"""encoding\s*=\s*["']([\w.-]+)""")
_LONGEST_PROLOG_TAG = 1024  # bytes
_START_TAG = re.compile(r"<\w")
_UNDEFINED_ENTITY = (etree.ErrorTypes.WAR_UNDECLARED_ENTITY, etree.ErrorTypes.ERR_UNDECLARED_ENTITY)


@dataclasses.dataclass
class Prolog:
    """What a file says up to its first element."""

    root: str = ""  # that element's tag
    size: int = 0  # in bytes
    encoding: str = "utf-8"
    dtd: str = ""  # as the file names it


def read_prolog(file: IO[bytes], path: Path) -> tuple[Prolog, bytes]:
    """Also returns the bytes that it took from `file`."""
    prolog, blocks = Prolog(), []

    def on_declaration(_version: object, encoding: str | None, _standalone: object) -> None:
        prolog.encoding = (encoding or prolog.encoding).lower()

    def on_doctype(_name: object, system_id: str | None, *_: object) -> None:
        prolog.dtd = system_id or ""

    def on_element(tag: str, _attributes: object) -> None:
        prolog.root, prolog.size = tag, parser.CurrentByteIndex
        raise StopIteration

    parser = expat.ParserCreate()
    parser.XmlDeclHandler = on_declaration
    parser.StartDoctypeDeclHandler = on_doctype
    parser.StartElementHandler = on_element
    damage = (expat.ExpatError, LookupError, ValueError)
    with reading(path, *damage), contextlib.suppress(StopIteration):
        while True:
            blocks.append(file.read(_BLOCK_BYTES))
            parser.Parse(blocks[-1], not blocks[-1])
    return prolog, b"".join(blocks)


def elements(path: Path, tags: Sequence[str]) -> Iterator[tuple[str, Element]]:
    """Yields ("start", element) and ("end", element) for `tags`, and last ("done", the top).

    The top is an element around all the others; it may start and end too. The caller clears the
    elements that it has read, so that the tree stays small.
    """
    with reading(path), path.open("rb") as file:
        prolog, start = read_prolog(file, path)
        parser = etree.XMLPullParser(
            ("start", "end"),
            tag=(_WRAPPER, *tags),  # the first event comes before any entity is used
            load_dtd=True,
            resolve_entities=True,
            no_network=True,
            collect_ids=False,
            remove_blank_text=True,
            remove_comments=True,
            remove_pis=True,
        )
        resolver = _DtdResolver(path, prolog.dtd)
        parser.resolvers.add(resolver)
        checked = False
        try:
            for block in _wrapped(file, start, prolog, path):
                parser.feed(block)
                # The parser goes on without an undefined entity, and would object only at the end.
                for fault in parser.feed_error_log.filter_types(_UNDEFINED_ENTITY):
                    cause = f"{fault.message}, line {fault.line}"
                    raise etree.XMLSyntaxError(cause, fault.type, fault.line, fault.column)
                for event, element in parser.read_events():
                    if not checked:
                        _refuse_unusable_entities(element, path)
                        checked = True
                    yield event, element
            root = parser.close()
        except etree.XMLSyntaxError as error:
            raise WsdError(_explained(error, path, prolog.dtd)) from None
        yield "done", root


def _wrapped(file: IO[bytes], start: bytes, prolog: Prolog, path: Path) -> Iterator[bytes]:
    """The file in blocks, with its roots inside `_WRAPPER` and only its first prolog."""
    held = start[prolog.size :]
    if b"\0" in held[:2]:  # UTF-16, whose tags are spelled with other bytes
        yield start
        yield from iter(lambda: file.read(_BLOCK_BYTES), b"")
        return

    def line_ends_only(tag: re.Match[bytes]) -> bytes:
        declared = _DECLARED_ENCODING.search(tag[0])
        if declared and declared[1].decode().lower() != prolog.encoding:
            raise WsdError(f"{path}: joins files of two encodings; keep them as separate files")
        return b"\n" * tag[0].count(b"\n")

    yield start[: prolog.size] + f"<{_WRAPPER}>".encode()
    while block := file.read(_BLOCK_BYTES):
        held = _LATER_PROLOG.sub(line_ends_only, held + block)
        yield held[:-_LONGEST_PROLOG_TAG]
        held = held[-_LONGEST_PROLOG_TAG:]  # a tag may go on in the next block
    yield _LATER_PROLOG.sub(line_ends_only, held) + f"</{_WRAPPER}>".encode()


def _dtd_beside(corpus: Path, named: str) -> Path | None:
    """The file of that name in the corpus's folder, whatever folder or address `named` has."""
    dtd = corpus.parent / PureWindowsPath(named).name  # this class knows both kinds of slash
    stays_in_folder = dtd.is_file() and dtd.resolve().parent == corpus.parent.resolve()
    return dtd if stays_in_folder else None


class _DtdResolver(etree.Resolver):
    """Answers every request of the parser, which would otherwise open the file or address."""

    def __init__(self, corpus: Path, dtd: str) -> None:
        self._corpus, self._dtd = corpus, dtd

    def resolve(self, url: str | None, public_id: str | None, context: object) -> object:
        if unquote(url or "") != unquote(self._dtd):
            raise WsdError(
                f"{self._corpus}: an entity stands for the file or address {url}; "
                "only a DTD in the corpus's own folder is read"
            )
        dtd = _dtd_beside(self._corpus, self._dtd)
        if dtd is None:  # a corpus that uses no entities does without it
            return self.resolve_string(b" ", context)
        with reading(dtd):
            return self.resolve_string(dtd.read_bytes() or b" ", context)


def _refuse_unusable_entities(element: Element, path: Path) -> None:
    """The parser reports an entity's elements only at its first use, so the rest would be lost."""
    info = element.getroottree().docinfo
    for dtd in (info.internalDTD, info.externalDTD):
        for entity in () if dtd is None else dtd.iterentities():
            if _START_TAG.search(entity.content or ""):
                raise WsdError(f"{path}: the entity {entity.name} holds elements, not just text")


def _explained(error: etree.XMLSyntaxError, path: Path, dtd: str) -> str:
    cause, line = error.msg.strip(), error.lineno
    dtd_file = _dtd_beside(path, dtd)
    if error.code in _UNDEFINED_ENTITY:
        remedy = "declare it, or write the character itself"
        if dtd and not dtd_file:
            name = PureWindowsPath(dtd).name
            remedy = f"put the DTD {name} in the corpus's own folder, as a file and not a link"
        return f"{path}: {cause}; {remedy}"
    if error.code == etree.ErrorTypes.ERR_INVALID_ENCODING:
        return f"{path}: {cause}; save it as UTF-8, or declare its encoding in the first line"
    if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
        return f"{path}: its entities expand too far, or an element is too long or too deep"
    if _WRAPPER in cause:
        cause = f"its tags don't pair up by line {line}, as if it had been cut off"
    also = f", or its DTD {dtd_file.name} is" if dtd_file else ""
    return f"{path}: damaged or in the wrong format{also} ({cause})"
