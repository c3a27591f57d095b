from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0018_throttle_counts")]

    operations = [
        migrations.AlterField("assignment", "key", models.CharField(max_length=32)),
        migrations.AddConstraint(
            "assignment", models.UniqueConstraint(fields=["key"], name="assignment_once")
        ),
    ]
