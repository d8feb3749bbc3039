"""Every stored node and version has one kind of file, whose name is empty."""

from django.db import migrations


def give_each_its_kind(apps, schema_editor):
    def rows(app, model):
        return apps.get_model(app, model).objects.using(schema_editor.connection.alias)

    for initial in rows("packages", "InitialData"):
        rows("packages", "PackageFile").create(
            version_id=initial.version_id, file_id=initial.file_id, name=initial.file_name, origin="initial"
        )
    for node in rows("datasets", "Node").order_by("pk"):
        feed = rows("datasets", "Feed").create(node=node, folder_id=node.folder_id, source_file=node.source_file)
        rows("datasets", "Watch").filter(node=node).update(feed=feed)
        if rows("packages", "Package").filter(pk=node.package_id, has_had_node=False).update(has_had_node=True):
            rows("datasets", "Node").filter(pk=node.pk).update(first_of=node.package_id)
    for version in rows("datasets", "DataVersion").only("node", "file", "file_name", "is_initial").order_by("pk"):
        rows("datasets", "SourceFile").create(
            node_id=version.node_id,
            version=version,
            file_id=version.file_id,
            name=version.file_name,
            origin="initial" if version.is_initial else "",
        )


class Migration(migrations.Migration):
    dependencies = [("datasets", "0005_several_files")]

    operations = [migrations.RunPython(give_each_its_kind)]
