from django.apps import AppConfig


class ProtocolConfig(AppConfig):
    name = "agents.protocol"
    label = "protocol"
