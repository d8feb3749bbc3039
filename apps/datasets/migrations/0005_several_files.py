import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('accounts', '0002_password_links'),
        ('core', '0002_token_revision'),
        ('datasets', '0004_unshare_packages'),
        ('folders', '0001_initial'),
        ('packages', '0003_samples'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='import',
            name='batch',
            field=models.CharField(blank=True, help_text='Files of several kinds that make one version.', max_length=40),
        ),
        migrations.AddField(
            model_name='import',
            name='file_kind',
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name='node',
            name='first_of',
            field=models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='packages.package'),
        ),
        migrations.AlterField(
            model_name='check',
            name='result',
            field=models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('imported', 'Imported'), ('reinstated', 'Reinstated'), ('unchanged', 'Unchanged'), ('duplicate', 'Duplicate'), ('held', 'Held'), ('scheduled', 'Scheduled'), ('incomplete', 'Waiting for other files'), ('refused', 'Refused'), ('failed', 'Failed'), ('unreadable', 'Folder unreadable'), ('unavailable', 'Sandbox unavailable')], default='queued', max_length=12, verbose_name='outcome'),
        ),
        migrations.AlterField(
            model_name='dataversion',
            name='is_initial',
            field=models.BooleanField(default=False, help_text="Its files all came in the package's zip."),
        ),
        migrations.AlterField(
            model_name='dataversion',
            name='review',
            field=models.CharField(blank=True, choices=[('', ''), ('waiting', 'Held for review'), ('passed_over', 'Held, and never used'), ('rebuilt', 'Held, then accepted as a later version')], default='', max_length=12, verbose_name='review'),
        ),
        migrations.AlterField(
            model_name='import',
            name='result',
            field=models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('imported', 'Imported'), ('reinstated', 'Reinstated'), ('unchanged', 'Unchanged'), ('duplicate', 'Duplicate'), ('held', 'Held'), ('scheduled', 'Scheduled'), ('incomplete', 'Waiting for other files'), ('refused', 'Refused'), ('failed', 'Failed'), ('unreadable', 'Folder unreadable'), ('unavailable', 'Sandbox unavailable')], default='queued', max_length=12, verbose_name='outcome'),
        ),
        migrations.AlterField(
            model_name='watch',
            name='outcome',
            field=models.CharField(blank=True, choices=[('queued', 'Queued'), ('running', 'Running'), ('imported', 'Imported'), ('reinstated', 'Reinstated'), ('unchanged', 'Unchanged'), ('duplicate', 'Duplicate'), ('held', 'Held'), ('scheduled', 'Scheduled'), ('incomplete', 'Waiting for other files'), ('refused', 'Refused'), ('failed', 'Failed'), ('unreadable', 'Folder unreadable'), ('unavailable', 'Sandbox unavailable')], max_length=12),
        ),
        migrations.CreateModel(
            name='Feed',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(blank=True, editable=False, max_length=64, verbose_name='kind')),
                ('source_file', models.CharField(blank=True, max_length=255, verbose_name='source file')),
                ('folder', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='feeds', to='folders.folder', verbose_name='external folder')),
                ('node', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='feeds', to='datasets.node')),
                ('writer_teams', models.ManyToManyField(blank=True, related_name='+', to='accounts.team', verbose_name='teams that may write')),
                ('writer_users', models.ManyToManyField(blank=True, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='people who may write')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.AddField(
            model_name='watch',
            name='feed',
            field=models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='watch', to='datasets.feed'),
        ),
        migrations.CreateModel(
            name='SourceFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(blank=True, max_length=64, verbose_name='kind')),
                ('name', models.CharField(max_length=255, verbose_name='file')),
                ('origin', models.CharField(blank=True, choices=[('', ''), ('initial', 'The package’s initial data'), ('sample', 'The package’s sample')], max_length=10)),
                ('is_new', models.BooleanField(default=True, help_text='It made the version; the others were in force already.')),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.storedfile')),
                ('node', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='datasets.node')),
                ('version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='files', to='datasets.dataversion')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.AddConstraint(
            model_name='feed',
            constraint=models.UniqueConstraint(fields=('node', 'kind'), name='one_feed_per_kind'),
        ),
        migrations.AddConstraint(
            model_name='sourcefile',
            constraint=models.UniqueConstraint(fields=('version', 'kind'), name='one_file_per_kind'),
        ),
        migrations.AddConstraint(
            model_name='sourcefile',
            constraint=models.UniqueConstraint(condition=models.Q(('version', None)), fields=('node', 'kind'), name='one_waiting_file_per_kind'),
        ),
    ]
