"""Results as tables, which a notebook shows. Users' text is escaped."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import pandas as pd

from eigenbrain.study.metrics.tables import METRIC_TITLES, with_interval

_MOST_ROWS = 30


def metrics_frame(by_model: Mapping[str, dict[str, Any]]) -> Any:
    """A DataFrame with a row for each model, and each metric as text with its 95% interval."""
    names = [name for name in METRIC_TITLES if any(name in metrics for metrics in by_model.values())]
    columns = {
        METRIC_TITLES[name]: [with_interval(metrics, name) for metrics in by_model.values()] for name in names
    }
    return pd.DataFrame({"Model": list(by_model)} | columns)


def notebook_html(sentences: Iterable[str], frame: Any) -> str:
    """Some paragraphs above a DataFrame, for ``_repr_html_``."""
    paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)
    return f"{paragraphs}{frame.to_html(index=False, max_rows=_MOST_ROWS, na_rep='')}"
