"""Creator profiles: how a writer sounds, for any of their projects to use."""

from cocreate.accounts.models import CreatorProfile
from cocreate.text import set_texts


def save_profile(profile: CreatorProfile, **fields: str | None) -> CreatorProfile:
    set_texts(profile, **fields)
    profile.save()
    return profile
