"""The example definitions, installed as the package `qoicheck_examples`."""
