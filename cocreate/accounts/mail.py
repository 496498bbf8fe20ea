from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.core.mail.backends import smtp

PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


class Backend(smtp.EmailBackend):
    """Sends through COCREATE_SMTP_URL."""

    def __init__(self, **options: Any) -> None:
        url = settings.CONFIG.cocreate_smtp_url
        assert url
        super().__init__(
            host=url.host,
            port=url.port or PORTS[url.scheme],
            username=unquote(url.username or ""),
            password=unquote(url.password or ""),
            use_tls=url.scheme == "smtp+tls",
            use_ssl=url.scheme == "smtps",
            timeout=10,
            **options,
        )
