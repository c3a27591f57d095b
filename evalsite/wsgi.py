import os
from collections.abc import Iterable
from typing import Any

from django.core.cache import close_caches
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import reset_queries

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")
_django = get_wsgi_application()
# Each request would pay for these, and our cache has nothing to close, and no queries are logged.
request_started.disconnect(reset_queries)
request_finished.disconnect(close_caches)


def application(environ: Any, start_response: Any) -> Iterable[bytes]:
    """Granian sends a list in one step, but anything else piece by piece from thread to thread."""
    response: Any = _django(environ, start_response)
    if getattr(response, "streaming", True):
        return response  # type: ignore[no-any-return]
    try:
        return [response.content]
    finally:
        response.close()
