import apps.core.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('core', '0002_token_revision'),
        ('datasets', '0008_audiences'),
        ('packages', '0003_samples'),
    ]

    operations = [
        migrations.AddField(
            model_name='dataversion',
            name='effective_at',
            field=models.DateTimeField(help_text='If it was handed in for a date.', null=True, verbose_name='in force from'),
        ),
        migrations.AddField(
            model_name='import',
            name='effective_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='import',
            name='scheduled',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='refreshes', to='datasets.dataversion'),
        ),
        migrations.AddField(
            model_name='node',
            name='history',
            field=models.BooleanField(default=False, help_text='Whoever may call its tools can then ask about a past day or a scheduled version, and for the rows that changed in any of its tables.', verbose_name='answer about other days'),
        ),
        migrations.AlterField(
            model_name='dataversion',
            name='review',
            field=models.CharField(blank=True, choices=[('', ''), ('waiting', 'Held for review'), ('passed_over', 'Held, and never used'), ('scheduled', 'Scheduled for later'), ('withdrawn', 'Scheduled, then withdrawn'), ('rebuilt', 'Built again as a later version')], default='', max_length=12, verbose_name='review'),
        ),
        migrations.AlterField(
            model_name='import',
            name='kind',
            field=models.CharField(choices=[('upload', 'File handed in'), ('folder', "Folder's file"), ('update', 'Change of package'), ('restore', 'Rebuild of an older version'), ('refresh', 'Rebuild of a scheduled version'), ('trial', 'Test, kept apart')], max_length=10, verbose_name='kind'),
        ),
        migrations.CreateModel(
            name='Rebuild',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('file_name', models.CharField(max_length=255, verbose_name='file')),
                ('info', apps.core.fields.JsonTextField(blank=True, default=dict, verbose_name='information')),
                ('report', apps.core.fields.JsonTextField(blank=True, default=dict, verbose_name='report')),
                ('tables', apps.core.fields.JsonTextField(blank=True, default=list, verbose_name='tables')),
                ('digest', models.CharField(help_text='Of the rows and the info, whatever the bytes of the file.', max_length=64)),
                ('data', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.storedfile')),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.storedfile')),
                ('package_version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='packages.packageversion')),
                ('version', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='rebuild', to='datasets.dataversion')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Period',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('since', models.DateTimeField()),
                ('number', models.PositiveIntegerField(null=True)),
                ('node', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='periods', to='datasets.node')),
            ],
            options={
                'ordering': ['-since', '-pk'],
                'indexes': [models.Index(fields=['node', 'since'], name='datasets_pe_node_id_3a12e9_idx')],
            },
        ),
    ]
