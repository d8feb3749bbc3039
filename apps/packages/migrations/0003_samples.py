import apps.core.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('core', '0002_token_revision'),
        ('packages', '0002_private_packages'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='initialdata',
            name='from_samples',
            field=models.BooleanField(default=False, help_text="If so, it is for the package's first node alone."),
        ),
        migrations.AddField(
            model_name='package',
            name='has_had_node',
            field=models.BooleanField(default=False, editable=False, help_text='Only the first one gets its samples.'),
        ),
        migrations.AddField(
            model_name='packageversion',
            name='declaration',
            field=apps.core.fields.JsonTextField(blank=True, default=dict, help_text='The keys of its hns.toml, for the forms that reopen it.'),
        ),
        migrations.AlterField(
            model_name='package',
            name='owners',
            field=models.ManyToManyField(blank=True, help_text='They can upload new versions, and download the zip, its initial files and its samples.', related_name='packages', to=settings.AUTH_USER_MODEL, verbose_name='owners'),
        ),
        migrations.CreateModel(
            name='PackageFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(blank=True, max_length=64, verbose_name='kind')),
                ('name', models.CharField(max_length=255, verbose_name='file')),
                ('origin', models.CharField(blank=True, choices=[('', ''), ('initial', 'The package’s initial data'), ('sample', 'The package’s sample')], max_length=10)),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.storedfile')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='packages.packageversion')),
            ],
            options={
                'ordering': ['pk'],
                'constraints': [models.UniqueConstraint(fields=('version', 'kind'), name='one_package_file_per_kind')],
            },
        ),
    ]
