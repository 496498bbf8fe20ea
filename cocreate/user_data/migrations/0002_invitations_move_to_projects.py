from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("projects", "0004_invitations"), ("teams", "0001_teams")]

    operations = [
        migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Invitation")])
    ]
