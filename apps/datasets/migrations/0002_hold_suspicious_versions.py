from django.db import migrations, models


def hold_suspicious_versions(apps, schema_editor):
    """`never` was the default, so it does not show that anyone chose it."""
    nodes = apps.get_model("datasets", "Node").objects.using(schema_editor.connection.alias)
    nodes.filter(hold="never").update(hold="suspicious")


class Migration(migrations.Migration):
    dependencies = [("datasets", "0001_initial")]

    operations = [
        migrations.AlterField(
            model_name="node",
            name="hold",
            field=models.CharField(
                choices=[("never", "Never"), ("suspicious", "When they look suspicious"), ("always", "Always")],
                default="suspicious",
                max_length=10,
                verbose_name="hold new versions for review",
            ),
        ),
        migrations.RunPython(hold_suspicious_versions, migrations.RunPython.noop),
    ]
