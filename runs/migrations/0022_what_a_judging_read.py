from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0021_series"),
    ]

    operations = [
        migrations.AddField(
            model_name="judging",
            name="reading",
            field=models.CharField(default="", max_length=64),
        ),
        migrations.AddField(
            model_name="judging",
            name="author_saw_labels",
            field=models.BooleanField(default=False),
        ),
    ]
