from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0024_shown_cell_texts")]

    operations = [migrations.AddField("key", "bare_size", models.PositiveIntegerField(null=True))]
