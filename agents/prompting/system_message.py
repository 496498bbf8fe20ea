"""The parts of the system message that say who the agent is, and for whom it writes."""

from agents.prompting.tags import excerpt
from agents.turns.context import Viewpoint
from cocreate.llm.tokens import estimate, head
from cocreate.projects.models import Persona
from cocreate.projects.voice import room_in_a_turn, sample_texts, tagged_samples
from cocreate.text.prompts import prompt

# The rules, the tools' descriptions and a short message. A tool's result takes a sixth of the window besides.
FIXED_TOKENS = 2600


def mode_and_profile(view: Viewpoint, persona: Persona | None, *, memories: str) -> tuple[str, str]:
    """Where the memories leave too little of a small window, these shrink by halves, which spares prefix caches."""
    model = view.model
    spare = model.prompt_room - FIXED_TOKENS - model.window // 6 - estimate(memories)
    for divisor in (1, 2, 4, 8):
        texts = mode_text(view, persona, model.window // divisor), profile_text(view, model.window // divisor)
        if sum(map(estimate, texts)) <= spare:
            break
    return texts


def mode_text(view: Viewpoint, persona: Persona | None, window: int) -> str:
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


def profile_text(view: Viewpoint, window: int) -> str:
    if not (profile := view.project.creator_profile):
        return ""
    facts = {"Voice": profile.voice, "Audience": profile.audience, "Avoid": profile.avoid}
    lines = [f"{label}: {head(text, window // 48)}" for label, text in facts.items() if text]
    if profile.description:
        lines.append(f"How they write: {head(profile.description, window // 24)}")
    # Another member could have their agent recite a private document.
    samples = sample_texts(profile) if profile.user_id == view.user.pk else [profile.sample]
    if any(samples):
        lines.append(prompt(__file__, "sample", samples=tagged_samples(samples, room_in_a_turn(window))))
    return "\n".join(["# The writer", *lines]) if lines else ""
