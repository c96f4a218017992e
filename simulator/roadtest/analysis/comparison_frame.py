"""What `Results.compare` returns."""

import html

import pandas as pd

from roadtest.analysis.comparisons import BETTER, WORSE
from roadtest.analysis.settings import ALL

MOST_ROWS = 10
_SHOWN = ["behaviour", "metric", "n", "old_mean", "new_mean", "difference", "verdict"]


class Comparison(pd.DataFrame):
    """The gate's rows, shown as their verdict. Whatever is made from them is a plain DataFrame."""

    def __repr__(self) -> str:
        if not self._is_whole():
            return super().__repr__()
        headline, rows, notes = self._brief()
        return "\n".join([headline, rows.to_string(index=False), *notes])

    def _repr_html_(self) -> str | None:
        if not self._is_whole():
            return super()._repr_html_()
        headline, rows, notes = self._brief()
        below = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
        return f"<p><b>{html.escape(headline)}</b></p>{rows.to_html(index=False)}{below}"

    def _is_whole(self) -> bool:
        """It may have been changed in place."""
        return not self.empty and {"old", "new", *_SHOWN} <= set(self.columns) and "regressed" in self.attrs

    def _brief(self) -> tuple[str, pd.DataFrame, list[str]]:
        verdict = "regressed" if self.attrs["regressed"] else "no significant regression"
        headline = f"{self['old'].iloc[0]} -> {self['new'].iloc[0]}: {verdict}"
        classes = self[self["behaviour"] != ALL]
        parts = [self[self["behaviour"] == ALL], *(classes[classes["verdict"] == v] for v in (WORSE, BETTER))]
        rows = pd.concat(parts)[_SHOWN].head(MOST_ROWS).round(3)
        size = f"{len(rows)} of {len(self)} rows and {len(_SHOWN)} of {len(self.columns)} columns"
        return headline, rows, [*self.attrs.get("warnings", ()), f"{size}: pd.DataFrame(...) shows the rest."]
