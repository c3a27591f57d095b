from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0023_logged_exposures")]

    operations = [
        migrations.AddIndex("showncell", models.Index(fields=["text_hash"], name="shown_cell_texts"))
    ]
