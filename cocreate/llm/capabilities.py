"""What a model can do. Callers read a field of this, and never ask who the provider is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Capabilities:
    # In tokens.
    window: int
    output_limit: int
    images: bool = False
    calls_at_once: int = 8
    # A small model gets the aids in the `small_model` folders.
    needs_guidance: bool = False
