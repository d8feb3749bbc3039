from django.db import models

from apps.accounts.models import Team, User


class Audience(models.Model):
    """Who, on one node, belongs to an audience that its package names. Without a row, nobody does."""

    node = models.ForeignKey("Node", models.CASCADE, related_name="audiences")
    name = models.CharField(max_length=48)
    teams = models.ManyToManyField(Team, related_name="+")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["node", "name"], name="one_audience_per_name")]

    def __str__(self) -> str:
        return self.name


class Alias(models.Model):
    """A value that stands for a person or a team in a node's files, such as a salesperson's initials."""

    node = models.ForeignKey("Node", models.CASCADE, related_name="aliases")
    value = models.CharField(max_length=200)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["value"]
        constraints = [
            models.UniqueConstraint(fields=["node", "value"], name="one_alias_per_value"),
            models.CheckConstraint(
                condition=models.Q(user=None) ^ models.Q(team=None), name="alias_of_a_user_or_of_a_team"
            ),
        ]

    def __str__(self) -> str:
        return self.value

    @property
    def holder(self) -> User | Team:
        return self.user or self.team  # type: ignore[return-value]
