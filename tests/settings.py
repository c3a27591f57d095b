"""The product's settings, on a throwaway home and database."""

import atexit
import os
import shutil
import sys
import tempfile

# Or every test run, and every command in it, would compile the source anew and start a thread for each core.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"

_home = tempfile.mkdtemp(prefix="blindeval-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["BLINDEVAL_HOME"] = _home
# Playwright keeps an event loop running in the test's thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
for _name in ("BLINDEVAL_URL", "BLINDEVAL_MEDIA_DIR", "REDIS_URL", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
    os.environ.pop(_name, None)
# No test speaks to a public host, and each new client of a model would read all the system's certificates.
os.environ.pop("SSL_CERT_FILE", None)
os.environ["SSL_CERT_DIR"] = _home

from evalsite.settings import *  # noqa: E402, F403
from evalsite.settings import DATABASES  # noqa: E402

# SQLite on a file, not in memory, so that threads lock as they do in production.
_sqlite = "sqlite" in DATABASES["default"]["ENGINE"]
DATABASES["default"]["TEST"] = {
    "NAME": f"{_home}/test.sqlite3" if _sqlite else f"blindeval_test_{os.getpid()}"
}
if _sqlite:
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
