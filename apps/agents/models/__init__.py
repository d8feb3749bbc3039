from apps.agents.models.agents import Agent, AgentVersion
from apps.agents.models.places import AgentDraft, Assignment, Place, lead_of

__all__ = ["Agent", "AgentDraft", "AgentVersion", "Assignment", "Place", "lead_of"]
