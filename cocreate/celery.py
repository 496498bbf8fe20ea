import os

from celery import Celery

# A starting worker would run Django's checks, and discard their findings.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("cocreate")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()
