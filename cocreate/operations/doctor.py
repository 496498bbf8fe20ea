"""The checks of `cocreate doctor`. Each gives what it found, or raises a StartupError that names the mend."""

import shutil
import time
import uuid
from collections.abc import Callable

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.template.defaultfilters import filesizeformat
from django.utils.crypto import salted_hmac

from cocreate.documents.converters import pandoc
from cocreate.documents.converters.typst import font_folders, missing_characters
from cocreate.documents.models import Image
from cocreate.errors import Refusal, StartupError
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.llm.model_choice import chosen_model
from cocreate.operations.service_checks import require_database, require_redis, sole_server
from cocreate.operations.upgrades import is_behind, refuse_newer

LEAST_FREE = 200 * 1024**2
WORKER_SECONDS = 15


def database() -> str:
    require_database()
    try:
        loader = MigrationLoader(connection)
    except DatabaseError as error:
        raise StartupError(f"Cannot read it: {error}. Restore a backup into an empty data folder.") from error
    refuse_newer(loader.applied_migrations, loader=loader)
    if is_behind(loader):
        raise StartupError("It is empty or from an older release. Run: cocreate migrate")
    return f"{connection.display_name}, {connection.settings_dict['NAME']}, up to date."


def redis() -> str:
    require_redis()
    return "It answers." if settings.CONFIG.is_cluster else "Not needed on one machine."


def files() -> str:
    place = settings.CONFIG.cocreate_s3_bucket or settings.MEDIA_ROOT
    try:
        default_storage.delete(default_storage.save(f"doctor-{uuid.uuid4()}", ContentFile(b"test")))
    # Each storage has exceptions of its own.
    except Exception as error:
        setting = "COCREATE_S3_BUCKET" if settings.CONFIG.cocreate_s3_bucket else "COCREATE_FILES_DIR"
        raise StartupError(f"Cannot write to {place}: {error}. Allow it, or correct {setting}.") from error
    return f"{place} can be written."


def converter() -> str:
    if found := pandoc.installed():
        return f"It is at {found}."
    return "It will be downloaded when first needed. To do that now, run: cocreate fetch_pandoc"


def fonts() -> str:
    """Setting a word also shows that Typst runs."""
    try:
        missing = missing_characters("中", font_folders())
    except Refusal as refusal:
        raise StartupError(f"{refusal} Install Cocreate again.") from refusal
    if missing:
        return "Typst runs. A Chinese font will be downloaded when first needed, unless you install one."
    return "Typst runs, and has a Chinese font."


def images() -> str:
    if not (newest := Image.objects.order_by("created_at").last()):
        return "None has been uploaded."
    if not default_storage.exists(name := newest.file.name or ""):
        raise StartupError(
            f"The newest, {name}, is not in the storage."
            " Give every process the same COCREATE_FILES_DIR, on a shared volume, or COCREATE_S3_BUCKET."
        )
    return "The newest is in the storage."


def disk() -> str:
    free = shutil.disk_usage(settings.DATA_DIR).free
    found = f"{filesizeformat(free)} free in {settings.DATA_DIR}."
    if free < LEAST_FREE:
        raise StartupError(f"Only {found} Make room; old backups may be in its folder “backups”.")
    return found


async def ping(key_digest: str = "") -> None:
    """The job that shows a worker to be alive, and able to read the saved model keys."""
    if key_digest and key_digest != _key_digest():
        raise queue.GiveUp("Its secret key is not this one. Give every process the same COCREATE_SECRET_KEY.")


def _key_digest() -> str:
    return salted_hmac("cocreate.doctor", "ping", algorithm="sha256").hexdigest()


def worker() -> str:
    if not settings.CONFIG.is_cluster and not _is_serving():
        return "It is part of the server, which is not running."
    job = queue.enqueue(kind="ping", lane=f"ping:{uuid.uuid4()}", arguments={"key_digest": _key_digest()})
    row, deadline = Job.objects.filter(pk=job.pk), time.monotonic() + WORKER_SECONDS
    try:
        while not (ended := row.filter(status__in=[Job.Status.DONE, Job.Status.FAILED]).first()):
            if time.monotonic() > deadline:
                mend = "Start one: cocreate worker" if settings.CONFIG.is_cluster else "Restart the server."
                raise StartupError(
                    f"None took a job in {WORKER_SECONDS} s, so none runs or all are busy. {mend}"
                )
            time.sleep(0.1)
    finally:
        row.delete()
    if ended.status == Job.Status.FAILED:
        raise StartupError(ended.error)
    return "It ran a job."


def _is_serving() -> bool:
    try:
        with sole_server():
            return False
    except StartupError:
        return True


def jobs() -> str:
    if stopped := Job.objects.filter(status__in=[Job.Status.FAILED, Job.Status.PAUSED]).count():
        raise StartupError(f"Failed or paused: {stopped}. See why, and retry them, at /admin/jobs/job/")
    return "None has failed."


def model() -> str:
    models = [each for each in (chosen_model(), chosen_model(small=True)) if each]
    if not models:
        raise StartupError("None is chosen. Choose one under Model in the studio, or set COCREATE_MODEL.")
    # It brings LangChain, which the other checks do without.
    from cocreate.llm.probe import health_of

    return " ".join(health_of(each) for each in {each.identity: each for each in models}.values())


# Each with the checks that must pass before it can be made.
CHECKS: dict[str, tuple[Callable[[], str], set[str]]] = {
    "Database": (database, set()),
    "Redis": (redis, set()),
    "Files": (files, set()),
    "Images": (images, {"Database", "Files"}),
    "Disk": (disk, set()),
    "pandoc": (converter, set()),
    "PDF": (fonts, set()),
    "Worker": (worker, {"Database", "Redis"}),
    "Jobs": (jobs, {"Database"}),
    "Model": (model, {"Database"}),
}
