from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('jobs', '0007_chosen_agent'),
    ]

    operations = [
        migrations.AlterField(
            model_name='step',
            name='outcome',
            field=models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('imported', 'Imported'), ('reinstated', 'Reinstated'), ('unchanged', 'Unchanged'), ('duplicate', 'Duplicate'), ('held', 'Held'), ('scheduled', 'Scheduled'), ('incomplete', 'Waiting for other files'), ('refused', 'Refused'), ('failed', 'Failed'), ('unreadable', 'Folder unreadable'), ('unavailable', 'Sandbox unavailable'), ('succeeded', 'Succeeded')], default='queued', max_length=12, verbose_name='outcome'),
        ),
    ]
