"""A model that reads like a careful editor who knows only one kind of sentence: "NAME has COLOUR eyes"."""

import re

import pytest

from cocreate.story.models import Story
from cocreate.story.tasks import sweep
from tests.clients import until
from tests.scripted_model import answers

EYES = re.compile(r"([A-Z]\w+(?: [A-Z]\w+)?)\s+has\s+(\w+)\s+(eyes|hair)")


def material(request):
    return request["messages"][-1]["content"]


def stage_of(request):
    asked = request["messages"][0]["content"]
    marks = {"confirm": '"verdicts"', "compare": '"pairs"', "names": '"same"', "synopses": '"synopses"'}
    return next((stage for stage, mark in marks.items() if mark in asked), "read")


def editor(request):
    shown = material(request)
    match stage_of(request):
        case "read":
            found = EYES.findall(" ".join(re.findall(r"(?s)<text>(.*?)</text>", shown)))
            subjects = [
                {
                    "names": [name],
                    "kind": "person",
                    "facts": [f"{colour} {part} | {name} has {colour} {part}"],
                }
                for name, colour, part in found
            ]
            return answers(
                subjects=subjects, synopsis=f"About {found[0][0]}." if "tell what" in shown and found else ""
            )
        case "names":
            first_names = re.findall(r"(?m)^(\d+)\. (\w+)", shown)
            return answers(
                same=[[int(n) for n, name in first_names if name == each] for _n, each in first_names]
            )
        case "synopses":
            return answers(synopses=[f"Summary of {name}." for name in re.findall('name="(.*?)"', shown)])
        case "compare":
            pairs = []
            for section in shown.split("## "):
                eyes = re.findall(r"(?m)^(\d+) \[\d+\] (\w+) eyes", section)
                pairs += [
                    {"on": "eyes", "a": eyes[0][0], "b": n} for n, colour in eyes if colour != eyes[0][1]
                ]
            return answers(pairs=pairs)
    verdicts = []
    for number, pair in enumerate(shown.split("## Pair")[1:], 1):
        first, second = re.findall(r'(?m)^Note on ".*? has (\w+) eyes', pair)
        fix = {"fix_in": "B", "old": f"has {second} eyes", "new": f"has {first} eyes"}
        verdicts.append(
            {
                "pair": number,
                "problem": f"{first} or {second}",
                "contradiction": "disguise" not in pair,
                **fix,
            }
        )
    return answers(verdicts=verdicts)


class StoryApi:
    def __init__(self, project, model):
        self.api, self.project, self.path, self.model = project.api, project, f"{project.path}/story", model

    def state(self):
        return self.api.ok("GET", self.path)

    def wait(self):
        until(lambda: not Story.objects.exclude(task="").exists())

    def settle(self):
        self.wait()
        return self.state()

    def run(self, task="read", **body):
        """Gives the requests that it took."""
        before = len(self.model.story.requests)
        self.api.ok("POST", f"{self.path}/{task}", **body)
        self.wait()
        assert not Story.objects.get(project=self.project.id).error
        return self.model.story.requests[before:]

    def sweep(self):
        before = len(self.model.story.requests)
        sweep()
        self.wait()
        return self.model.story.requests[before:]

    def notes(self):
        return self.api.items(f"{self.path}/notes")

    def facts(self):
        return [(each["subject"], each["text"]) for each in self.notes()]

    def synopses(self):
        return [each["synopsis"] for each in self.api.items(f"{self.path}/synopses")]

    def findings(self, query=""):
        return self.api.items(f"{self.project.path}/contradictions{query}")


@pytest.fixture
def story(project, model):
    model.story.usual = editor
    return StoryApi(project, model)


@pytest.fixture
def free_model(configure, model):
    configure(cocreate_model="compatible:scripted", openai_compatible_base_url=model.url)


@pytest.fixture
def no_wait(settings):
    settings.STORY_QUIET_SECONDS = 0
