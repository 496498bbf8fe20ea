"""The system message: the rules, who the agent is, for whom it writes, and what it remembers."""

from uuid import UUID

from langchain_core.messages import SystemMessage

from agents.graph.state import State
from agents.prompting.tags import excerpt
from agents.turns.snapshot import Profile, Snapshot
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate, head
from cocreate.projects.voice import room_in_a_turn, tagged_samples
from cocreate.text.prompts import prompt

# The rules, the tools' descriptions and a short message. A tool's result takes a sixth of the window besides.
FIXED_TOKENS = 2600


def system_message(state: State, *, tools: bool) -> SystemMessage:
    """From stable to volatile, so that providers' prefix caches hit."""
    parts = [prompt(__file__, "rules")]
    if tools:
        parts.append(prompt(__file__, "tools"))
    parts.append(state.get("mode_prompt", "").strip() or prompt(__file__, "identity"))
    if profile := state.get("creator_profile"):
        parts.append(profile)
    if memories := state.get("memory_context"):
        parts.append(prompt(__file__, "memories", memories=memories))
    return SystemMessage("\n\n".join(parts))


def system_keys(
    snapshot: Snapshot, model: Model, *, identity: str, persona_id: UUID | None, memories: str | None
) -> State:
    """The keys of the state that the system message is made from.

    Where the memories leave too little of a small window, the others shrink by halves, which spares prefix caches.
    """
    spare = model.prompt_room - FIXED_TOKENS - model.window // 6 - estimate(memories or "")
    for window in (model.window // divisor for divisor in (1, 2, 4, 8)):
        mode, profile = (
            _mode_text(snapshot, identity, persona_id, window),
            profile_text(snapshot.profile, window),
        )
        if estimate(mode) + estimate(profile) <= spare:
            break
    return {"mode_prompt": mode, "creator_profile": profile, "memory_context": memories}


def _mode_text(snapshot: Snapshot, identity: str, persona_id: UUID | None, window: int) -> str:
    parts = [identity.strip() or prompt(__file__, "identity")]
    if persona_id and persona_id in snapshot.personas:
        _name, portrait = snapshot.personas[persona_id]
        parts.append(prompt(__file__, "persona", portrait=head(portrait, window // 16)))
    if files := snapshot.reference_files:
        share = min(window // 8, 30_000) // len(files)
        parts += ["# Reference files", *(excerpt("attachment", name, text, share) for name, text in files)]
    return "\n\n".join(parts)


def profile_text(profile: Profile | None, window: int) -> str:
    if not profile:
        return ""
    facts = {"Voice": profile.voice, "Audience": profile.audience, "Avoid": profile.avoid}
    lines = [f"{label}: {head(text, window // 48)}" for label, text in facts.items() if text]
    if profile.description:
        lines.append(f"How they write: {head(profile.description, window // 24)}")
    if any(profile.samples):
        lines.append(
            prompt(__file__, "sample", samples=tagged_samples(profile.samples, room_in_a_turn(window)))
        )
    return "\n".join(["# The writer", *lines]) if lines else ""
