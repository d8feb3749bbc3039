from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('datasets', '0002_hold_suspicious_versions'),
        ('packages', '0002_private_packages'),
    ]

    operations = [
        migrations.AddField(
            model_name='dataversion',
            name='is_initial',
            field=models.BooleanField(default=False, help_text='Its file came in the package, and is for its owners.'),
        ),
        migrations.AddField(
            model_name='node',
            name='granted_packages',
            field=models.ManyToManyField(editable=False, related_name='+', to='packages.package'),
        ),
    ]
