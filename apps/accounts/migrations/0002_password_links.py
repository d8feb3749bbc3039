from django.db import migrations, models


def mark_invited(apps, schema_editor):
    entries = apps.get_model("core", "AuditEntry").objects.filter(event="user.invited")
    invited = [int(pk) for pk in entries.values_list("subject_id", flat=True)]
    without_password = apps.get_model("accounts", "User").objects.filter(password__startswith="!", is_active=True)
    without_password.filter(pk__in=invited).update(is_invited=True)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial"), ("core", "0001_initial")]

    operations = [
        migrations.AddField("user", "is_invited", models.BooleanField(default=False, editable=False)),
        migrations.AddField("user", "link_salt", models.CharField(blank=True, editable=False, max_length=32)),
        migrations.RunPython(mark_invited, migrations.RunPython.noop),
    ]
