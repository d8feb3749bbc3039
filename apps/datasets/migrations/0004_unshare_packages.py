"""An administrator's upload used to be shared unasked. Such packages become private, and every node keeps its tools."""

import json

from django.db import migrations
from django.db.models import Q


def mark_initial_data(apps, schema_editor):
    versions = apps.get_model("datasets", "DataVersion").objects.using(schema_editor.connection.alias)
    versions.filter(number=0).update(is_initial=True)


def unshare_packages(apps, schema_editor):
    def rows(app, model):
        return apps.get_model(app, model).objects.using(schema_editor.connection.alias)

    def audit(subject):
        return rows("core", "AuditEntry").filter(subject_type=subject._meta.label_lower, subject_id=str(subject.pk))

    def was_shared_on_purpose(package):
        changes = audit(package).filter(event="package.changed")
        return any('"text": "shared"' in json.dumps(change.description.as_json()) for change in changes)

    def was_chosen_by_an_administrator(node):
        choices = audit(node).filter(event__in=["node.created", "node.package_chosen"]).order_by("-pk")
        by_administrator = Q(user__is_superuser=True) | Q(user=None, actor="HNS")
        latest = choices.first()
        return latest is not None and choices.filter(by_administrator, pk=latest.pk).exists()

    for package in rows("packages", "Package"):
        becomes_private = package.is_shared and not was_shared_on_purpose(package)
        for node in rows("datasets", "Node").filter(package=package):
            # A node from which the package had been withdrawn does not get it back.
            is_allowed = package.is_shared or package.owners.filter(edited_pipelines=node.pipeline_id).exists()
            if becomes_private or (is_allowed and was_chosen_by_an_administrator(node)):
                node.granted_packages.add(package)
        if becomes_private:
            package.is_shared = False
            package.save(update_fields=["is_shared"])


class Migration(migrations.Migration):
    dependencies = [("datasets", "0003_private_packages"), ("core", "0001_initial")]

    operations = [
        migrations.RunPython(mark_initial_data, migrations.RunPython.noop),
        migrations.RunPython(unshare_packages, migrations.RunPython.noop),
    ]
