"""Runs a blindeval command, and ends it with kill -9 just before its first insert into a table.

python -m benchmarks.dying TABLE COMMAND...
"""

import os
import re
import signal
import sys
from typing import Any

from django.db import connection

from evalsite.cli import main
from evalsite.database import start_django


def _die_there(execute: Any, sql: str, *more: Any) -> Any:
    if re.match(rf'INSERT (OR FAIL )?INTO "?{sys.argv[1]}\b', sql):
        os.kill(os.getpid(), signal.SIGKILL)
    return execute(sql, *more)


if __name__ == "__main__":
    start_django()
    with connection.execute_wrapper(_die_there):
        main(sys.argv[2:])
