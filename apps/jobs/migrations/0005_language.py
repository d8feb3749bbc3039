import django.utils.translation
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0004_delivery'),
    ]

    operations = [
        migrations.AddField(
            model_name='job',
            name='language',
            field=models.CharField(default=django.utils.translation.get_language, help_text='Of whoever asked, for the imports.', max_length=10),
        ),
    ]
