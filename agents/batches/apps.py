from django.apps import AppConfig


class BatchesConfig(AppConfig):
    name = "agents.batches"

    def ready(self) -> None:
        from agents.batches.actions import stop_if_given_up
        from cocreate.jobs.queue import attempt_ended

        attempt_ended.connect(stop_if_given_up)
