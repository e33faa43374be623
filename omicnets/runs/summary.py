"""What a notebook shows of a result."""

import jinja2
import pandas as pd

_HEADING = "<p><strong>{{ title }}</strong> {{ text }}</p>"


def render_summary(title: str, text: str, table: pd.DataFrame) -> str:
    """Lay out a title, a sentence and a table as HTML, with all their text escaped."""
    heading = jinja2.Template(_HEADING, autoescape=True).render(title=title, text=text)
    return heading + table.to_html(index=False, border=0)
