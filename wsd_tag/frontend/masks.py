"""Hides what isn't prose: markup, code, addresses, paths and handles.

Every replacement is as long as what it replaces, so offsets stay those of the user's text. Every
pattern fails within the stretch that it could have matched, so the time is linear.
"""

import html
import re

OBJECT = "\ufffc"  # the one token that stands for an address or a piece of code
NOTHING = "\xad"  # the soft hyphen, which the tokeniser skips even inside a word

_BLOCK_TAGS = frozenset(
    """address article aside blockquote body br caption dd div dl dt figcaption footer form h1 h2
    h3 h4 h5 h6 head header hr html li main nav ol option p section table td th title tr
    ul""".split()  # noqa: SIM905
)
_MARKUP = re.compile(
    r"""
      <(?P<listing>script|style|code|pre|kbd|samp|tt)\b (?:(?!<(?P=listing)\b).)*? </(?P=listing)>
    | <!-- (?:(?!<!--).)*? -->
    | <[!?] [a-z] [^<>]*+ >
    | </? (?P<tag>[a-z][a-z0-9:-]*+)
        (?: \s++ [\w:.@-]++ (?: \s*+ = \s*+ (?: "[^"<]*+" | '[^'<]*+' | [^\s"'<>]++ ) )? )*+
        \s*+ /?>
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"&(?!lt;|amp;)#?\w{2,8};")  # the tokeniser knows those two
_FENCED = re.compile(r"^[ \t]*+(```|~~~)[^\n`]*+\n.*?^[ \t]*+\1", re.MULTILINE | re.DOTALL)
_BACKTICKED = re.compile(r"(?<![\w`])(`{1,3}+)[^`\n]++(?<!\s)\1(?![\w`])")

_CODE_SIGNS = re.compile(r"[{}]|\);| = |>>> |\$ ")  # a text without one has no line of code
_CODE_LINE = re.compile(
    r"""^ [ \t]*+ (?:
          (?: >>> | \$ ) [ ] [a-z./] .*                         # typed at a prompt
        | (?! .* (?<!\S) [a-z]++ [ ] [a-z]++ [ ] [a-z]++ [ ] )  # no three plain words in a row
          (?: (?: .* (?: [{}] | \); ) | (?<= [ \t] ) .* ; ) [ \t\r]*+ $
            | [\w.\[\]]{2,}+ [ ] [-+*]? = [ ] .* )
    )""",
    re.VERBOSE | re.MULTILINE,
)
_ENDINGS = "com|org|net|edu|gov|info|io|uk|txt|pdf|docx?|xlsx?|csv|html?|jpe?g|png|exe|zip"
_ADDRESS_OR_CODE = re.compile(
    rf"""(?<! [\w.@/\\-] ) (?! [A-Za-z]++ [ ,] ) (?:
          (?i: [a-z]++ :// | www\. | mailto: ) [^\s<>"]++
        | [\w.+%-]{{0,64}}+ @ \w [\w.-]*+                       # a mail address or a handle
        | [\#$] [A-Za-z] [\w-]*+                                # a hashtag or a variable
        | (?<! \S ) -- [a-z] [\w=./-]*+                         # a flag
        | (?: [A-Za-z]: | [\w.]*+ ) \\ \S++                     # a path on Windows, or TeX
        | (?: (?<! [^\s("'] ) | ~ | \.\.? ) / [\w.] [\w./~-]*+  # a path from a root
        | [\w.-]++ / [\w.-]++ / [\w./-]*+                       # one of several folders
        | (?: [\w.-]++ / )? [\w-]++ (?: \. [\w-]++ (?= \. \w ) )*+
          \. (?: [a-z][a-z0-9_]++ | [ch] (?! \. ) | (?i: {_ENDINGS} ) )
          \b (?: / [^\s<>"]*+ | \( [^\s()]*+ \) )?              # a file, a host or an attribute
        | [a-z]\w++ (?: \. [A-Za-z]\w++ ){{2,}}+
        | \w++ (?: (?: :: | -> | = ) [\w"'.-]++ )++
        | \w++ \( (?! e?s \) ) (?: [\w"'*&] [^\s()]*+ )? \)     # a call, but not "word(s)"
    )""",
    re.VERBOSE,
)
_PUNCTUATION = ".,;:!?)]'"  # after an address, these belong to the sentence


def masked(text: str) -> str:
    """
    >>> masked("See <b>www.a.org/b</b>, or ask @me.").replace(OBJECT, "*")
    'See    *              , or ask *  .'
    """
    if "`" in text or "~~~" in text:
        text = _FENCED.sub(_paragraph_break, text)
        text = _BACKTICKED.sub(lambda match: _object(match[0]), text)
    if "<" in text:
        text = _MARKUP.sub(_without_markup, text)
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if _CODE_SIGNS.search(text):
        text = _CODE_LINE.sub(lambda match: _object(match[0]), text)
    return _ADDRESS_OR_CODE.sub(_without_address, text)


def _object(hidden: str) -> str:
    return OBJECT.ljust(len(hidden))


def _paragraph_break(match: re.Match[str]) -> str:
    return "\n\n".ljust(len(match[0]))


def _without_markup(match: re.Match[str]) -> str:
    if match["listing"]:
        return _object(match[0])
    is_block = (match["tag"] or "").lower() in _BLOCK_TAGS
    return _paragraph_break(match) if is_block else " " * len(match[0])


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]).ljust(len(entity[0]), NOTHING)


def _without_address(match: re.Match[str]) -> str:
    address = match[0].rstrip(_PUNCTUATION)
    return _object(address) + match[0][len(address) :]
