"""Creator profiles: how a writer sounds, for any of their projects to use."""

from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from cocreate.accounts.models import MAX_SAMPLE_LENGTH, MAX_SAMPLES, CreatorProfile, User, WritingSample
from cocreate.db.rows import find
from cocreate.errors import Conflict, Refusal
from cocreate.text.plain import clean_text, set_texts


def find_profile(user: User, profile_id: UUID) -> CreatorProfile:
    return find(user.creator_profiles.all(), pk=profile_id)


def _locked(profile: CreatorProfile) -> CreatorProfile:
    return find(CreatorProfile.objects.select_for_update(no_key=True), pk=profile.pk)


def save_profile(profile: CreatorProfile, **fields: str | None) -> CreatorProfile:
    set_texts(profile, **fields)
    profile.save()
    return profile


@transaction.atomic
def store_description(profile: CreatorProfile, description: str) -> CreatorProfile:
    """`profile` is as it stood when the model was asked."""
    current = _locked(profile)
    if current.description != profile.description:
        raise Conflict(_("The description was edited while the model was writing, so it was not replaced."))
    return save_profile(current, description=description)


@transaction.atomic
def add_sample(profile: CreatorProfile, *, name: str, text: str) -> WritingSample:
    sample = WritingSample(profile=_locked(profile))
    set_texts(sample, name=name)
    sample.text = clean_text(text.strip(), what=f"“{sample.name}”", limit=MAX_SAMPLE_LENGTH)
    if not sample.text:
        raise Refusal(_("“%(name)s” is empty.") % {"name": sample.name})
    if profile.samples.filter(text=sample.text).exists():
        raise Conflict(_("“%(name)s” is already one of this profile's samples.") % {"name": sample.name})
    if profile.samples.count() >= MAX_SAMPLES:
        raise Refusal(_("A profile takes up to %(most)d samples. Remove one first.") % {"most": MAX_SAMPLES})
    sample.save()
    return sample
