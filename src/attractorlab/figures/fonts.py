"""Fonts for users' labels in other scripts, and their embedding in a PDF."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_USUAL = "DejaVu Sans"


def _lacking(path: str, characters: frozenset[str]) -> frozenset[str]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # damaged, or of bitmaps only
        return characters
    return frozenset(one for one in characters if not font.get_char_index(ord(one)))


@cache
def _families_for(characters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Installed fonts that draw the characters, and the characters that none draws."""
    families = [_USUAL]
    lacking = _lacking(font_manager.findfont(_USUAL), characters)
    # From the system, since matplotlib's own list lacks any font installed after it was made.
    for path in sorted(font_manager.findSystemFonts(), key=_plainness) if lacking else []:
        if (
            lacking
            and "lastresort" not in path.lower()
            and (rest := _lacking(path, lacking)) < lacking
        ):
            with suppress(RuntimeError, NotImplementedError):
                font_manager.fontManager.addfont(path)
                families.append(FT2Font(path).family_name)
                lacking = rest
    return families, lacking


def _plainness(path: str) -> tuple[bool, str]:
    return "sans" not in path.lower(), path


def add_fonts(figure: Figure) -> str:
    """Give the figure's text the fonts that it needs. Returns any advice for the user."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    characters = {one for text in texts for one in text.get_text() if one.isprintable()}
    families, lacking = _families_for(frozenset(characters)) if texts else ([], frozenset())
    for text in texts if len(families) > 1 else []:
        text.set_fontfamily(families)
    if not lacking:
        return ""
    return (
        f"No installed font has {''.join(sorted(lacking)[:10])}, so the picture shows boxes. "
        "Install one for that script, such as Noto Sans, and draw it again"
    )


@contextmanager
def without_layout_tables() -> Iterator[None]:
    """Embed fonts without their typesetting rules, which a PDF's placed glyphs never use.

    Cutting those down takes a fifth of the time of a figure, and matplotlib has no setting for it.
    """
    from fontTools.subset import Options  # slow to import, and only a PDF needs it

    usual = Options._drop_tables_default
    Options._drop_tables_default = [*usual, "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    try:
        yield
    finally:
        Options._drop_tables_default = usual
