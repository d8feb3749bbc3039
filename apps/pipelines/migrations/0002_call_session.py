from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('pipelines', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='call',
            name='session',
            field=models.CharField(blank=True, db_default='', help_text='The job or the run that called.', max_length=36),
        ),
    ]
