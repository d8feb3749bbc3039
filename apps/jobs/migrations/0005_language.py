import django.utils.translation
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0004_delivery'),
    ]

    operations = [
        # No language is active during a migration, so earlier jobs take the installation's.
        migrations.AddField(
            model_name='job',
            name='language',
            field=models.CharField(default=settings.LANGUAGE_CODE, max_length=10),
        ),
        migrations.AlterField(
            model_name='job',
            name='language',
            field=models.CharField(default=django.utils.translation.get_language, help_text='Of whoever asked, for the imports.', max_length=10),
        ),
    ]
