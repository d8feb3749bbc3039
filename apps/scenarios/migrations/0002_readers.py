import apps.core.fields
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('scenarios', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='failed_step',
            field=models.CharField(blank=True, max_length=40),
        ),
        migrations.AddField(
            model_name='run',
            name='input_consulted',
            field=apps.core.fields.JsonTextField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name='runstep',
            name='consulted',
            field=apps.core.fields.JsonTextField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name='runstep',
            name='is_public',
            field=models.BooleanField(default=True),
        ),
    ]
