from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('packages', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name='package',
            name='is_shared',
            field=models.BooleanField(default=False, help_text='Any editor may add it to a pipeline, and see its initial data. Otherwise only its owners and the administrators may.', verbose_name='shared'),
        ),
        migrations.AlterField(
            model_name='package',
            name='owners',
            field=models.ManyToManyField(blank=True, help_text='They can upload new versions, and download the zip and its initial file.', related_name='packages', to=settings.AUTH_USER_MODEL, verbose_name='owners'),
        ),
    ]
