"""A table as people save it gives the clean table's values, or an error that names the cause."""

import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.inputs.columns import Columns

CLEAN = "site,height,n\nOak Hill,1.5,3\nElm,-2.25,1200\nElm,10,5\n"
VALUES = {"site": ["Oak Hill", "Elm", "Elm"], "height": [1.5, -2.25, 10], "n": [3, 1200, 5]}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "grouped thousands": SEMICOLONS.replace("1200", "1.200"),
    "grouped thousands, quoted": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "upper-case headers": CLEAN.replace("site,height", "SITE,Height"),
    "a no-break space": CLEAN.replace(" ", "\xa0"),
    "a title": "Trees, measured in 2020\n\n" + CLEAN,
    "a title as wide as the table": "Trees, by site, in May\n" + CLEAN,
    "a spreadsheet's title": "Trees;;\n;;\n" + SEMICOLONS + ";;\n",
    "a hint for Excel": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "a typographic minus": CLEAN.replace("-", "\u2212"),
    "full-width digits": CLEAN.replace("1.5", "\uff11\uff0e\uff15"),
    "write.csv": '"","site","height","n"\n"1","Oak Hill",1.5,3\n"2","Elm",-2.25,1200\n'
    '"3","Elm",10,5\n',
    "write.table": '"site" "height" "n"\n"1" "Oak Hill" 1.5 3\n"2" "Elm" -2.25 1200\n'
    '"3" "Elm" 10 5\n',
    "JSON": '{"site": ["Oak Hill", "Elm", "Elm"], "height": [1.5, -2.25, 10], "n": [3, 1200, 5]}',
}


def read(text, names=tuple(VALUES)):
    columns = Columns(text, "observed", names, names)
    return {name: columns.statements[name].expression.read().tolist() for name in names}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_as_the_clean_table(form):
    assert read(FORMS[form]) == VALUES


@pytest.mark.parametrize("separator", ["\t", "|", ";", " ", ","])
@pytest.mark.parametrize(
    ("cell", "other", "expected"),
    [
        ("1.234", "0,5", 1234),
        ("1.234", "0.5", 1.234),
        ("1,234", "0,5", 1.234),
        ("1,234", ".5", 1234),
    ],
)
def test_a_table_has_one_decimal_mark_however_late_it_shows(separator, cell, other, expected):
    rows = [("y", "x"), *[(cell, "1")] * 1500, (cell, "NA"), (cell, other)]
    text = "\n".join(separator.join(f'"{cell}"' for cell in row) for row in rows)
    assert set(read(text, ["y"])["y"]) == {expected}


@pytest.mark.parametrize(
    "text",
    [
        "x z\n1,5 1\n2,5 2\n3 3\n",
        "z x\n1,1 1,5\n2,2 2,5\n3,3 3,0\n",
        "Trees,Oslo\nx z\n1,5 1\n2,5 2\n3,0 3\n",
        'z x\n"Elm, old" 1,5\n"Oak, old" 2,5\nAsh 3,0\n',
        '"x" "z"\n"1" 1,5 1\n"2" 2,5 2\n"3" 3 3\n',
        "  x   z\n1,5   a\n2,5   b\n3,0   c\n",
    ],
)
def test_spaces_may_separate_numbers_with_decimal_commas(text):
    assert read(text, ["x"]) == {"x": [1.5, 2.5, 3]}
    assert Columns(text, "observed", ["x"], ["x"]).rows == 3


def test_labels_do_not_decide_the_decimal_mark():
    assert read("y\tx\tnote\n1.234\t0.5\t1,2\n2.500\t1\tnone\n", ["y"]) == {"y": [1.234, 2.5]}


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("y\n1,5\n2,25\n", "y", [1.5, 2.25]),
        ("y\n1 234,5\n2 345,5\n", "y", [1234.5, 2345.5]),
        ("My data\ny,time stamp\n1,2024-01-31 10:00\n", "y", [1]),
        ("y,x\n3\n4,5\n6,7\n", "y", [3, 4, 6]),
        ("Timings\n\ny\n1\n2\n\n", "y", [1, 2]),
        ("Tree Height (m),a\n1,x\n", "Tree_Height_m", [1]),
        ("y,other\nTRUE,NA\nfalse,\n", "y", [1, 0]),
        ("y\n1_2\n1_3\n", "y", ["1_2", "1_3"]),
        ("y\nNew York\nNew Mexico\n", "y", ["New York", "New Mexico"]),
        ("y\n2024-01-31\n2023-12-01\n", "y", ["2024-01-31", "2023-12-01"]),
    ],
)
def test_a_column(text, name, expected):
    assert read(text, [name]) == {name: expected}


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("x,y\n1,1\n2,\n3,3\n", 3, "Row 2 of the column `y` is missing"),
        ("y\n1\nNA\n3\n", 3, r"Row 2 of the column `y` is missing \(`NA`\)"),
        ("y\n1\n\n3\n", 3, "Row 2 of the column `y` is empty"),
        ('{"y": [1, null, 3]}', None, r"`y` has a missing value at \[2\]"),
        ('{"y": ["a", "n/a"]}', None, r"Row 2 of `y` is missing \(`n/a`\)"),
        ("x;y\n1;1.234\n2;5\n", 2, "the mark may be decimal or group thousands"),
        ("x\ty\n1\t1.234\n2\t5\n", 2, "the mark may be decimal or group thousands"),
        ("x|z|y\n0.5|0,5|1.234\n", 2, "the mark may be decimal or group thousands"),
        ("x;y\n1;0.5\n2;0,5\n", 3, "Row 2 of the column `y` is `0,5`, but another is `0.5`"),
        ("x,y\n1,2\n1,2\n1,2,3\n", 4, "This row has 3 cells, and the header 2"),
        ("x y\nOak Hill 1,5\nElm Row 2,5\n", 2, "This row has 3 cells, and the header 2"),
        ("x,y\na,1\nb,2\nTotal,3\n", 4, "The last row is labelled `Total`"),
        ("y,y\n1,2\n", None, "Two columns are called `y`"),
        ("1,2\n3,4\n", 1, "The first row must name the columns"),
        ("survey.csv", 1, "write `{file: survey.csv}`"),
        ("", None, "The table is empty"),
    ],
)
def test_a_fault_names_its_place(text, line, message):
    with pytest.raises(DefinitionError, match=message) as caught:
        read(text, ["y"])
    assert (caught.value.problems[0].field, caught.value.problems[0].line) == ("observed", line)
