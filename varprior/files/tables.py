"""Opens whatever the user gives as data."""

import os
from collections.abc import Mapping

from varprior.errors import VarpriorError
from varprior.files.delimited import DelimitedTable
from varprior.files.disk import as_path
from varprior.files.frames import FrameTable
from varprior.model.table import Table


def open_table(data: object) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return DelimitedTable(as_path(data))
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        return FrameTable(data)
    cause = f"A {type(data).__name__} is not a table."
    raise VarpriorError("Data", cause, "Give the path of a CSV file, a DataFrame or a dict of columns.")
