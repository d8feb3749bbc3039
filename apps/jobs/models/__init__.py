from apps.jobs.models.conversations import Conversation
from apps.jobs.models.deliveries import Delivery
from apps.jobs.models.jobs import Attachment, Job, Step
from apps.jobs.models.sub_pipelines import SubPipeline
from apps.jobs.models.usage import Usage

__all__ = ["Attachment", "Conversation", "Delivery", "Job", "Step", "SubPipeline", "Usage"]
