"""A result as HTML, for the report, the pages and notebooks. Jinja escapes all that users wrote."""

import base64
import hashlib
import re
from collections.abc import Mapping
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from qoicheck_core.base.tables import tone
from qoicheck_core.checks.registry import KINDS, as_written
from qoicheck_core.definition.fields import Definition
from qoicheck_core.report.plots.rendering import caption

_CODE = re.compile("`([^`]+)`")

templates = Environment(
    loader=PackageLoader("qoicheck_core.report", "html"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals |= {"kinds": KINDS, "tone": tone, "caption": caption}
templates.filters["base64"] = lambda image: base64.b64encode(image).decode()
templates.filters["prose"] = lambda text: Markup(_CODE.sub(r"<code>\1</code>", str(escape(text))))

_LISTED_DATA = re.compile(r"(?<== )\[.{200,}")
_LIBRARIES = "numpy", "scipy", "arviz-stats"


def report(check: object, definition: Definition, plots: Mapping[str, bytes]) -> str:
    """The report, as one file. It names the tables by their hashes, and does not hold them."""
    source = as_written(definition)
    return templates.get_template("report.html").render(
        check=check,
        plots=plots,
        definition=_LISTED_DATA.sub("[...]", source.text),
        hashes={name: hashlib.sha256(x.encode()).hexdigest() for name, x in source.files.items()},
        libraries={name: version(name) for name in _LIBRARIES},
    )


def for_notebook(check: object, plots: Mapping[str, bytes]) -> str:
    return templates.get_template("notebook.html").render(check=check, plots=plots)
