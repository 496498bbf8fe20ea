"""Each provider's wire format, after the types and parsers in its SDK.

`check` refuses what the provider is known to refuse. `start` and `end` give the lines of a streamed reply.
The rest says where a request holds its cap, temperature, schema, image and the reasoning that came back.
`detours` holds the refusals of other paths than its own.
"""

from tests.providers.dialects.anthropic import Anthropic
from tests.providers.dialects.chat_completions import Azure, Compatible, Fireworks, Groq, OpenAI
from tests.providers.dialects.gemini import Gemini
from tests.providers.dialects.ollama import Ollama
from tests.providers.dialects.responses import AzureResponses, Responses

DIALECTS = [OpenAI, Azure, Responses, AzureResponses, Anthropic, Gemini, Fireworks, Groq, Ollama, Compatible]
