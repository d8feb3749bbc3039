"""A citation is signed for one person."""

from apps.datasets.citations import Citation
from tests.roles.table import Route


def arrange(world):
    citation = Citation(world.pipeline.pk, world.node.slug, 0, "", "tarifs.csv", "", [2])
    world.members_citation = citation.signed_for(world.member.actor)


ROUTES = [Route("GET", "/sources/{members_citation}/", frozenset({"member"}))]
