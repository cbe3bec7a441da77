"""Formulas as MathML, which a browser typesets with no script and no network."""

import functools
import html
import re
import unicodedata
from contextlib import suppress
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

# The TeX is a student's, and \href, \style and \includegraphics set attributes of its choice.
_NOT_LAYOUT = ("href", "src", "style", "class", "id")
_ALPHABETS = ("bold", "bold-italic", "double-struck", "fraktur", "sans-serif", "script")


@functools.cache  # a set's statements are on every student's page
def typeset(tex: str, *, display: bool = False) -> str:
    """HTML for a formula. One that cannot be read is shown as its source."""
    source = f"<code>{html.escape(tex)}</code>"
    unescaped = re.sub(r"\\.", "", tex)
    if unescaped.count("{") != unescaped.count("}"):  # the converter would drop part of it
        return source
    try:
        # The converter knows this environment under another name.
        readable = re.sub(r"(\\begin|\\end)\{aligned\}", r"\1{align*}", tex)
        formula = convert_to_element(readable, display="block" if display else "inline")
    except Exception:  # its errors have no common base
        return source
    for element in formula.iter():
        for name in _NOT_LAYOUT:
            element.attrib.pop(name, None)
        alphabet = element.get("mathvariant", "")
        element.text = "".join(_letter(c, alphabet) for c in html.unescape(element.text or ""))
    formula.set("title", tex)
    # The converter's own text output would leave a `<` unescaped.
    return tostring(formula, encoding="unicode")


def _letter(character: str, alphabet: str) -> str:
    """Unicode's bold, script or other form of a letter: Chromium ignores `mathvariant`."""
    if alphabet in _ALPHABETS:
        style = alphabet.replace("bold-", "bold ")
        letter = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
        # A few, such as the double-struck R, are older than the mathematical block.
        for name in (f"MATHEMATICAL {style} {letter}", f"{style} {letter}"):
            with suppress(KeyError):
                return unicodedata.lookup(name)
    return character
