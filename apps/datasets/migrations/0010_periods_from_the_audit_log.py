"""In 0.1.0, only the audit log tells when each version was in force. What it has forgotten stays unknown."""

from django.db import migrations
from django.utils import timezone


def recall_periods(apps, schema_editor):
    def rows(app, model):
        return apps.get_model(app, model).objects.using(schema_editor.connection.alias)

    for node in rows("datasets", "Node").select_related("current"):
        told = rows("core", "AuditEntry").filter(subject_type="datasets.node", subject_id=str(node.pk)).order_by("pk")
        starts = [(entry.at, entry.description.values["number"]) for entry in told.filter(event="node.made_current")]
        if told.filter(event="node.created").exists():
            # The log is whole, but says nothing when a package's initial data is put in force without an import.
            copies = node.versions.filter(is_initial=True, base_number=None, review="")
            starts += copies.values_list("imported_at", "number")
        starts.sort()
        number = node.current.number if node.current else None
        if number != (starts[-1][1] if starts else None):
            starts.append((timezone.now(), number))
        for since, number in starts:
            rows("datasets", "Period").create(node=node, since=since, number=number)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0009_time")]

    operations = [migrations.RunPython(recall_periods)]
