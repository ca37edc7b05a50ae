from qoicheck.cli import app

app(prog_name="qoicheck")
