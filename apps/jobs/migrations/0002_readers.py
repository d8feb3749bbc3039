import apps.core.fields
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='job',
            name='consulted',
            field=apps.core.fields.JsonTextField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name='job',
            name='prompt_consulted',
            field=apps.core.fields.JsonTextField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name='job',
            name='is_erased',
            field=models.BooleanField(default=False),
        ),
    ]
