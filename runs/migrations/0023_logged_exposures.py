from typing import Any

from django.conf import settings
from django.db import migrations, models

BEFORE_THE_LAUNCH = "saw the outputs' labels before the launch"


def note_who_is_logged(apps: Any, schema_editor: object) -> None:
    """From the logs of the studies that are blind already."""
    logged, members = (
        apps.get_model(*name).objects for name in (("runs", "LoggedExposure"), ("evaluations", "Member"))
    )
    blind = apps.get_model("evaluations", "Event").objects.filter(
        study__state__in=("calibrating", "rating", "closed")
    )
    for event in blind.filter(kind__in=("launched", "exposed")).order_by("pk"):
        named = event.data["exposed"] if event.kind == "launched" else [event.actor]
        for member in members.filter(study=event.study_id, pseudonym__in=named):
            how = event.data.get("how", BEFORE_THE_LAUNCH)
            logged.get_or_create(study_id=event.study_id, person_id=member.person_id, defaults={"how": how})


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0022_what_a_judging_read"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LoggedExposure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("how", models.TextField()),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=models.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="+", to="evaluations.study"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "person"), name="logged_exposure_once")
                ],
            },
        ),
        migrations.RunPython(note_who_is_logged, migrations.RunPython.noop),
    ]
