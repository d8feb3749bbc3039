from django.db import migrations, models


def follow_the_default(apps, schema_editor):
    """Every tool keeps its visibility. One that is offered and only reads stays so for as long as it only reads."""
    for tool in apps.get_model("connectors", "OutsideTool").objects.filter(is_public=True).defer("secrets"):
        if tool.upstream:
            only_reads = (tool.upstream.pinned or {}).get("annotations", {}).get("readOnlyHint") is True
        else:
            only_reads = tool.method == "GET" or tool.changes_nothing
        if only_reads:
            tool.is_public = None
            tool.save(update_fields=["is_public"])


class Migration(migrations.Migration):

    dependencies = [
        ('connectors', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='argument',
            name='is_open_to_members',
            field=models.BooleanField(default=False, help_text='Any member may then choose its value. Leave this unticked if it decides whose data is read: only an editor, or a key that binds it, can then give it.', verbose_name='open to members'),
        ),
        migrations.AlterField(
            model_name='outsidetool',
            name='is_public',
            field=models.BooleanField(blank=True, help_text='Otherwise, only the agents and scenarios that it is attached to can use it.', null=True, verbose_name='offered over MCP and REST'),
        ),
        migrations.RunPython(follow_the_default),
    ]
