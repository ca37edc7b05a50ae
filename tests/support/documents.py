"""A definition from text and files in memory."""

from qoicheck_core.definition.document import Document


def read(text, files, **overrides):
    content = text.encode()
    return Document(
        content, lambda n: files[n].encode(), name="d", is_json=False, overrides=overrides
    ).definition
