"""Every unambiguous spelling of a date gives ISO's label, which sorts in time."""

import json
import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from qoicheck.sources import document_of
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.registry import validate
from qoicheck_core.inputs.columns import Columns, column_of
from support.checks import define
from support.observed import NORMAL, Found, table

TIMES = [datetime(2024, 1, 31, 22, 5), datetime(2023, 12, 1, 9, 30), datetime(2024, 2, 3, 12)]
DAYS = [
    *("%d/%m/%Y", "%m/%d/%Y", "%-m/%-d/%y", "%d.%m.%Y", "%d.%m.%y", "%-d. %-m. %Y", "%d-%m-%Y"),
    *("%Y/%-m/%-d", "%Y-%-m-%-d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%y", "%d%b%Y", "%b %-d, %Y"),
    *("%A, %B %-d, %Y", "%-d. %B %Y", "%Y-%b-%d", "%Y年%-m月%-d日", "%-m/%-d/%Y 0:00"),
    "%m/%d/%Y 12:00:00 AM",
]
MONTHS = ["%b-%y", "%B %Y", "%-m/%Y", "%m-%Y", "%Y/%m", "%YM%m", "%Y %b", "%b '%y"]
CLOCKS = [
    *("%d/%m/%Y %H:%M", "%-m/%-d/%Y %-I:%M:%S %p", "%d.%m.%Y, %H:%M:%S,000", "%Y-%m-%d %-H:%M"),
    *("%a %b %e %H:%M:%S UTC %Y", "%a, %d %b %Y %H:%M:%S +0000", "%d%b%Y:%H:%M:%S"),
    *("%B %-d, %Y at %-I:%M%P", "%H:%M %d/%m/%Y", "%Y/%m/%dT%H:%MZ", "%d/%m/%Y %H:%M IST"),
    *("%d.%m.%Y %H:%M Uhr", "%-d. %B %Y um %H:%M", "%d/%m/%Y à %H:%M", "%d/%m/%Y %Hh%M"),
    *("%d.%m.%Y %H.%M", "%a %d.%m.%y %H.%M", "%d-%b-%y %I.%M.%S.000000 %p"),
]


def column(text):
    return column_of(Columns(text, "observed", ["day"], ["day"]).statements["day"]).tolist()


def as_csv(cells):
    return "x,day\n" + "".join(f'1,"{cell}"\n' for cell in cells)


def as_json(cells):
    return json.dumps([{"day": cell} for cell in cells])


@pytest.mark.parametrize(
    ("form", "iso"),
    [(f, "%F") for f in DAYS] + [(f, "%Y-%m") for f in MONTHS] + [(f, "%F %R") for f in CLOCKS],
)
def test_a_spelling_gives_the_iso_label(form, iso):
    cells, expected = ([time.strftime(f) for time in TIMES] for f in (form, iso))
    assert column(as_csv(cells)) == column(as_json(cells)) == expected


@pytest.mark.parametrize(
    "labels",
    [
        {"1st of March 2024": "2024-03-01", "2. Mai 2024": "2024-05-02", "3 déc. 24": "2024-12-03"},
        {"31/1/24 10:00 a. m.": "2024-01-31 10:00", "31/1/24 1:00 p. m.": "2024-01-31 13:00"},
        {"Dec-49": "1949-12", "Jan-50": "1950-01", "Jan-60": "1960-01"},
        {"31/12/99": "1999-12-31", "01/02/00": "2000-02-01"},
        {"01/01/2024": "2024-01-01", "02/02/2024": "2024-02-02"},
        {"2024-01-31": "2024-01-31", "13/02/2024": "2024-02-13"},
        {"31/1/2024 1:02:03.50": "2024-01-31 01:02:03.5", "31/1/2024 3 pm": "2024-01-31 15:00"},
        {"1/31/24 23:00 EST": "2024-02-01 04:00", "1/31/24 9:00 GMT+1": "2024-01-31 08:00"},
        {
            "2024-10-27T02:30+02:00": "2024-10-27 00:30",
            "2024-10-27T02:10+01:00": "2024-10-27 01:10",
        },
    ],
)
def test_a_column_gives_these_labels(labels):
    assert column(as_csv(labels)) == list(labels.values())


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31T10:00:00Z", "2024-01-31T00:00:00Z"],
        ["2024-01-31 00:00:00", "2024-02-01 00:00:00"],
        ["2024-01-31 10:00:00+01:00", "2024-07-31 10:00:00+02:00"],
        ["2024-01-31", "2024-02-01", "baseline"],
        *(["May", "June"], ["1-2", "3-4"], ["A1", "T2"], ["10-19", "20-29"], ["10:00", "9:00"]),
        *(["1.2.3", "1.2.10", "1.2.11"], ["2011/12", "2012/13"], ["1/1000", "1/2000"]),
        *(["SEPT10", "MARCH1"], ["12-34-56", "45-67-89"], ["plot 12", "plot 13"]),
        *(["Spring 2024", "Fall 2024"], ["1-CTRL-01", "2-TRT-03"], ["Jan 1", "Tom 1", "Bob 2"]),
        *(["2024-01-31 north", "2024-01-31 south"], ["9_lutego_2024", "visit_31_01_2024"]),
        *(["10.1.2.30", "10.1.2.4"], ["Day 1 10:30", "Day 2 10:30"], ["Q1 2024", "Q2 2024"]),
    ],
)
def test_iso_dates_and_other_labels_stay_as_they_are(cells):
    assert column(as_csv(cells)) == column(as_json(cells)) == cells


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "01/02/2024"], r"day first \(2024-02-01\) or month first \(2024-01-02\)"),
        (["24-01-24", "24-01-31"], r"day first \(2031-01-24\) or year first \(2024-01-31\)"),
        (["31/01/2024", "01/31/2024"], "`31/01/2024` has the day and the month the other way"),
        (["31/01/2024", "30/02/2024"], "cannot be read as a date"),
        (["31 Jan 2024", "unknown", "1 Feb 2024"], "cannot be read as a date"),
    ],
)
def test_an_unclear_column_names_the_row_the_value_and_the_fix(cells, message):
    for text, line in ((as_csv(cells), 3), (as_json(cells), None)):
        whole = f"Row 2 of .*`day` is `{cells[1]}`.*{message}.*Write the column as 2024-01-31"
        with pytest.raises(DefinitionError, match=whole) as caught:
            column(text)
        assert caught.value.problems[0].line == line


@pytest.mark.parametrize(
    "cells",
    [
        ["9 febbraio 2024", "25 ottobre 2024", "13 marzo 2023"],
        ["9 lutego 2024", "25 maja 2024"],
        ["9 февраля 2024", "25 мая 2024"],
        ["9 de fevereiro de 2024", "25 de outubro de 2024"],
        ["2024. február 9.", "2024. október 25."],
        ["Mittwoch, 31.01.2024", "Montag, 05.02.2024"],
        ["31.01.24 kl. 10.30", "05.02.24 kl. 10.30"],
        ["2024/1/31 下午 3:00", "2024/1/31 上午 9:00"],
        ["2024-01-31 kl. 9:00", "2024-01-31 kl. 10:00"],
        ["31-GEN-24 10.00.00", "05-OTT-24 10.00.00"],
        ["31-gen-24", "05-ott-24", "05-feb-24"],
        ["luglio 2024", "giugno 2024", "marzo 2024"],
        ["31 Jan", "1 Feb"],
        ["Jan 24 10:30", "Jan 25 10:30"],
    ],
)
def test_what_only_looks_like_dates_is_refused_and_never_sorted_as_text(cells):
    for text in (as_csv(cells), as_json(cells)):
        with pytest.raises(DefinitionError, match=f"Row 1 .* `{cells[0]}`, which cannot be read"):
            column(text)


def test_dates_that_are_numbers_stay_numbers():
    assert column(as_csv(["01.2024", "31012024"])) == [1.2024, 31012024]


@pytest.mark.parametrize(
    "kind", [pd.Series, pd.DatetimeIndex, lambda x: np.array(x, "M8[ns]"), list]
)
def test_dates_in_python_are_labels(kind):
    days = kind([datetime(2024, 1, 31), datetime(2023, 12, 1)])
    definition = document_of(NORMAL, {"observed": {"day": days}}).definition
    assert column(definition.observed) == ["2024-01-31", "2023-12-01"]


def test_a_table_without_dates_does_not_load_the_library():
    script = f"""import sys
from qoicheck_core.inputs.table import Table
Table({as_csv(["Oak Hill", "Elm", "2024-01-31"])!r}, "observed", []).read("day")
print("dateutil.parser" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def days_table(form):
    return table(day=[time.strftime(form) for time in TIMES], y=[1, 2, 4])


def test_a_quoted_date_is_its_label():
    base = NORMAL | {"kind": "prior_predictive", "observed": days_table("%d/%m/%Y")}
    found = Found(define(base, quantities={"on": 'sum(y[day == "2024-02-03"])'}))
    assert found.statistics["on"].observed == 4
    with pytest.raises(DefinitionError, match="That date has the label `2024-02-03`"):
        validate(define(base, quantities={"on": 'sum(y[day == "03/02/2024"])'}))


@pytest.mark.parametrize("own", ["%FT%TZ", "%-m/%-d/%Y %-I:%M %p"])
def test_held_out_rows_share_the_labels_of_the_observed_ones(own):
    first, second = (
        Columns(days_table(form), "observed", ["day"], []) for form in (own, "%d.%m.%Y %H:%M")
    )
    first.append(second)
    labels = column_of(first.statements["day"]).tolist()
    assert labels[:3] == labels[3:] == column(days_table(own))


def test_a_grid_may_spell_its_dates_in_another_way():
    fields = {
        "kind": "prior_predictive",
        "data": "N = rows\nt = codes(day)",
        "grids": {"later": {"table": "day\n3 Feb 2024\n31 Jan 2024"}},
        "quantities": {"steps": "later.t + 0 * mu"},
    }
    found = Found(define(NORMAL, observed=days_table("%d/%m/%Y"), **fields))
    assert [estimate.mean for estimate in found.result.estimates] == [3, 2]
