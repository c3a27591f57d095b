import re

import jsonschema
import pytest
from django.core.management import call_command
from django.urls import get_resolver
from drf_spectacular.drainage import reset_generator_stats
from drf_spectacular.management.commands import spectacular
from drf_spectacular.validation import validate_schema

from evaluations.api.schema import openapi
from tests.browsing import assert_accessible


def routes(patterns, prefix="/"):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from routes(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]


@pytest.mark.slow
def test_the_schema_is_valid_and_is_made_without_a_warning(client, tmp_path):
    reset_generator_stats()
    call_command(spectacular.Command(), "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    reply = client.get("/api/v1/schema")
    validate_schema(schema := reply.json())
    for shape in schema["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(shape)
    for kind, name in re.findall(r'"\$ref": "#/components/(\w+)/(.*?)"', reply.text):
        assert name in schema["components"][kind]


def test_the_schema_describes_every_route():
    served = {re.sub(r"<\w+:(\w+)>", r"{\1}", route) for route in routes(get_resolver().url_patterns)}
    assert set(openapi()["paths"]) == {r for r in served if r.startswith("/api/v1/")} - {"/api/v1/schema"}


def test_the_reference_page_shows_every_operation_and_its_links_open_their_shapes(page):
    page.goto("/api")
    assert page.locator("details[id]").count() == sum(map(len, openapi()["paths"].values()))
    page.get_by_text("Reveal the systems, for good").click()
    page.locator("#postUnblind").get_by_role("link", name="DimensionComparison").click()
    page.locator("#shape-DimensionComparison").get_by_text("best first").wait_for()
    assert page.evaluate(
        "[...document.querySelectorAll('a[href^=\"#\"]')].every(a => document.getElementById(a.hash.slice(1)))"
    )
    assert_accessible(page)
