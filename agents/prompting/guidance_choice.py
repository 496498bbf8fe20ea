"""Which guidance a model gets. This stands apart because the small model's extends the plain one."""

from agents.prompting.guidance import Guidance
from agents.small_model.guidance import SmallModelGuidance
from cocreate.llm.chat_model import Model


def guidance_for(model: Model) -> Guidance:
    return SmallModelGuidance() if model.capabilities.needs_guidance else Guidance()
