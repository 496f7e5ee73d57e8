"""The tables that a gate reports, on the HTML page."""

from ...model.wording import counted, shorten
from ..escaping import Markup, element
from ..tables import Table

MOST_ROWS = 500
MOST_UNFOLDED_ROWS = 25


def reported(table: Table) -> Markup:
    counts = element("span.counts", *(element("span.badge.plain", each) for each in table.tally))
    heading = element("tr", *(element("th", shorten(name, 40), scope="col") for name in table.columns))
    rows = [element("tr", *(element("td", shorten(cell, 200)) for cell in row)) for row in table.shown(MOST_ROWS)]
    rest = len(table.rows) - len(rows)
    return element(
        "details.card.reported",
        element("summary", element("h3", element("code", table.name)), counts),
        element("table", heading, *rows),
        element("p.related", f"And {counted(rest, 'more row')}.") if rest else None,
        open=len(rows) <= MOST_UNFOLDED_ROWS,
    )
