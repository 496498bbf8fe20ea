import pytest

from tests.scripted_model import notes, relates

FIVE, SEVEN = "The course has 5 modules.", "The course has 7 modules."


@pytest.fixture
def tell(project, model):
    def tell(message, *reflection, reply="Noted.", **fields):
        model.will(reply)
        model.will_reflect(*reflection)
        return project.chat(message, **fields)

    return tell


@pytest.fixture
def corrected(project, tell):
    """A memory that said five and now says seven."""
    project.remember(FIVE)
    tell("Make it 7 modules for the course.", notes(SEVEN), relates("changed"))
    (memory,) = project.memory_items()
    return memory


def history(project, memory):
    return project.api.items(f"/memories/{memory['id']}/history")


def system(request):
    return request["messages"][0]["content"]


def question(request):
    return request["messages"][-1]["content"]
