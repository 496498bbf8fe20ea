import pytest

from tests.scripted_model import replaces

FIVE, SEVEN = "The course has 5 modules.", "The course has 7 modules."


@pytest.fixture
def tell(project, model):
    def tell(message, *reflection, reply="Noted.", **fields):
        was_idle = not project.api.ok("GET", f"{project.path}/memories?limit=1")["pending"]
        model.will(reply)
        model.will_reflect(*reflection)
        result = project.chat(message, **fields)
        # Or this turn's reflection could take the answer that is queued for the next.
        if was_idle and not reflection:
            project.settle()
        return result

    return tell


@pytest.fixture
def corrected(project, tell):
    """A memory that said five and now says seven."""
    project.remember(FIVE)
    tell("Make it 7 modules for the course.", replaces(FIVE, SEVEN))
    (memory,) = project.memory_items()
    return memory


def history(project, memory):
    return project.api.items(f"/memories/{memory['id']}/history")


def system(request):
    return request["messages"][0]["content"]


def question(request):
    return request["messages"][-1]["content"]
