"""Agents, their jobs and the chat."""

from hns_site.environment import number
from hns_site.settings.base import INSTALLED_APPS

INSTALLED_APPS += ["apps.agents"]

HNS_AGENT_SECONDS = number("HNS_AGENT_SECONDS", 600)
HNS_BATCH_SLOTS = number("HNS_BATCH_SLOTS", 8)
HNS_MAX_WAITING_JOBS = number("HNS_MAX_WAITING_JOBS", 300)
HNS_MAX_ATTACHMENTS = number("HNS_MAX_ATTACHMENTS", 100)
HNS_MAX_DOCUMENT_CHARACTERS = number("HNS_MAX_DOCUMENT_CHARACTERS", 200_000)
HNS_MAX_HISTORY_CHARACTERS = number("HNS_MAX_HISTORY_CHARACTERS", 300_000)

# Past its own bound Django answers a bare 400. The margin lets the service name the limit instead.
DATA_UPLOAD_MAX_NUMBER_FILES = 5 * HNS_MAX_ATTACHMENTS
