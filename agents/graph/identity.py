"""The parts of the system message that say who the agent is, and for whom it writes."""

from agents.material import excerpt
from agents.turn import Viewpoint
from cocreate.llm.tokens import head
from cocreate.projects.models import Persona
from cocreate.prompts import prompt


def mode_text(view: Viewpoint, persona: Persona | None) -> str:
    window = view.model.window
    parts = [view.mode.system_prompt.strip() or prompt(__file__, "identity")]
    if persona:
        parts.append(prompt(__file__, "persona", portrait=head(persona.portrait, window // 16)))
    if files := list(view.mode.reference_files.all()):
        share = min(window // 8, 30_000) // len(files)
        parts += [
            "# Reference files",
            *(excerpt("attachment", each.name, each.text, share) for each in files),
        ]
    return "\n\n".join(parts)


def profile_text(view: Viewpoint) -> str:
    if not (profile := view.project.creator_profile):
        return ""
    facts = {"Voice": profile.voice, "Audience": profile.audience, "Avoid": profile.avoid}
    lines = [f"{label}: {head(text, view.model.window // 48)}" for label, text in facts.items() if text]
    if profile.sample:
        lines.append(prompt(__file__, "sample", sample=head(profile.sample, view.model.window // 24)))
    return "\n".join(["# The writer", *lines]) if lines else ""
