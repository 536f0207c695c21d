"""Numbers as they are typed and exported: decimal commas, thousands marks, Fortran exponents."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from explorer.study.arrays import Array

_BLANK = r"(?i)|[-–—?]+|[-+]?nan|#?n/?a|null|none"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234: a fraction, or thousands
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{decimal}]\d*)?"
_FRACTION = r"[-+]?\d*[{decimal}]\d*(?:[eE][-+]?\d+)?"
_OTHER = {".": ",", ",": "."}


def _tidy(cells: "pd.Series[str]") -> "pd.Series[str]":
    text = cells.fillna("").astype(str).str.strip().str.replace("−", "-")
    spaces = " '’\u00a0\u202f"
    spaced = text.str.fullmatch(_GROUPED.format(group=spaces, decimal=".,"))
    text = text.mask(spaced, text[spaced].str.replace(f"[{spaces}]", "", regex=True))
    return text.str.replace(r"([\d.])[dD]([-+]?\d+)$", r"\1e\2", regex=True)


def _grouped(text: "pd.Series[str]", decimal: str) -> "pd.Series[bool]":
    return text.str.fullmatch(_GROUPED.format(group=_OTHER[decimal], decimal=decimal))


def decimal_marks(cells: "pd.Series[str]") -> set[str]:
    """The marks that some number in these cells can only have as its decimal mark."""
    text = _tidy(cells)
    sure = text[~text.str.fullmatch(_EITHER)]
    return {
        mark
        for mark in _OTHER
        if (sure.str.fullmatch(_FRACTION.format(decimal=mark)) | _grouped(sure, mark)).any()
    }


def parse(cells: "pd.Series[str]", usual: str) -> tuple[Array, dict[int, str]]:
    """A column's numbers, NaN where there is none, and by line what is wrong with the rest.

    `usual` is the decimal mark of the table, for a column that does not show its own.
    """
    words = cells.fillna("").astype(str).tolist()
    if re.fullmatch(rf"[-+0-9eE{usual}]*", "".join(words)):  # the usual case, ten times faster
        with suppress(ValueError):
            values = np.array([word.replace(",", ".") for word in words], float)
            if np.isfinite(values).all():
                return values, {}
    text = _tidy(cells)
    marks = decimal_marks(text)
    mark = "," if "," in marks else "." if marks else usual
    grouped, either = _grouped(text, mark), text.str.fullmatch(_EITHER)
    doubtful = grouped & either & (not (grouped & ~either).any())
    bare = text.mask(grouped, text[grouped].str.replace(_OTHER[mark], "")).str.replace(",", ".")
    good = np.isfinite(pd.to_numeric(bare, errors="coerce")) & ~doubtful
    advice = "ambiguous. Write a point for decimals throughout, and no mark between thousands"
    faults = {
        line: advice if doubtful[line] else "not a number"
        for line in text.index[~good & ~text.str.fullmatch(_BLANK)]
    }
    return bare.where(good, "nan").astype(float).to_numpy(), faults
