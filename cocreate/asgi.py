from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import CookieMiddleware
from django.core.asgi import get_asgi_application
from django.urls import path, re_path
from django.utils.module_loading import import_string

pages = get_asgi_application()
project_socket = import_string("agents.consumer.ProjectConsumer").as_asgi()
live_socket = import_string("cocreate.documents.live.consumer.LiveConsumer").as_asgi()
sockets = [
    path("ws/projects/<uuid:project_id>", project_socket),
    path("ws/projects/<uuid:project_id>/live", live_socket),
    re_path("", project_socket),
]

application = ProtocolTypeRouter({"http": pages, "websocket": CookieMiddleware(URLRouter(sockets))})
