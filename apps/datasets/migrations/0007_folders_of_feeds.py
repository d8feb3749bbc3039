"""Apart from the data migration, since PostgreSQL alters no table whose rows the transaction has changed."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0006_one_kind_each")]

    operations = [
        migrations.RemoveField(model_name="node", name="folder"),
        migrations.RemoveField(model_name="node", name="source_file"),
        migrations.RemoveField(model_name="watch", name="node"),
        migrations.AlterField(
            model_name="watch",
            name="feed",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="watch", to="datasets.feed"
            ),
        ),
    ]
