"""The well-known providers, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from anyy.conversation.entries import Effort
from anyy.profile.settings.models import Api

Quirk = Literal[
    "cache_control",  # caches for Anthropic's models only when asked
    "no_stream_options",  # refuses the field, and sends usage anyway
    "no_user_after_tool",  # needs an assistant message between them
    "reasoning_content",  # needs the field on every assistant message
    "short_call_ids",  # exactly nine letters and digits
    "signed_calls",  # needs a thought signature on each batch of calls
]

# The fields of a Chat Completions request that ask for each effort.
EffortFields = Mapping[Effort, Mapping[str, Any]]

LEVELS: dict[Effort, str] = {"off": "none", "low": "low", "medium": "medium", "high": "high"}
PLAIN_EFFORT: EffortFields = {effort: {"reasoning_effort": name} for effort, name in LEVELS.items()}
NESTED_EFFORT: EffortFields = {
    effort: {"reasoning": {"effort": name}} for effort, name in LEVELS.items()
}
ALL_OR_NO_EFFORT: EffortFields = {
    effort: PLAIN_EFFORT["off" if effort == "off" else "high"] for effort in LEVELS
}


def _switched_effort(on: dict[str, Any], off: dict[str, Any]) -> EffortFields:
    return {effort: off if effort == "off" else {**on, **PLAIN_EFFORT[effort]} for effort in LEVELS}


TEMPLATE_EFFORT = _switched_effort(
    on={"chat_template_kwargs": {"enable_thinking": True}},
    off={"chat_template_kwargs": {"enable_thinking": False}},
)
THINKING_EFFORT = _switched_effort(
    on={"thinking": {"type": "enabled"}}, off={"thinking": {"type": "disabled"}}
)


@dataclass(frozen=True, slots=True, eq=False)
class Preset:
    title: str = ""
    base_url: str = ""
    key_variable: str | None = None  # only hosted providers have one
    prices: str | None = None  # its id in genai-prices
    api: Api = "openai-chat"
    effort: EffortFields = field(default_factory=lambda: PLAIN_EFFORT)
    quirks: tuple[Quirk, ...] = ()
    without_reasoning: str | None = None  # a pattern for the names of models that take no effort

    @property
    def is_hosted(self) -> bool:
        return self.key_variable is not None


CUSTOM = Preset()

PRESETS = {
    "openai": Preset(
        "OpenAI",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        "openai",
        api="openai-responses",
        without_reasoning=r"gpt-[34]|chatgpt|-chat\b",
    ),
    "anthropic": Preset(
        "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic", "anthropic"
    ),
    "gemini": Preset(
        "Google Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "google",
        quirks=("signed_calls",),
        without_reasoning=r"gemini-(1|2\.0)|gemma-[23]",
    ),
    "openrouter": Preset(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "openrouter",
        effort=NESTED_EFFORT,
        quirks=("cache_control",),
    ),
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
        "deepseek",
        effort=THINKING_EFFORT,
        quirks=("reasoning_content",),
    ),
    "groq": Preset(
        "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "groq", without_reasoning="llama"
    ),
    "mistral": Preset(
        "Mistral",
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
        "mistral",
        effort=ALL_OR_NO_EFFORT,
        quirks=("no_stream_options", "no_user_after_tool", "short_call_ids"),
    ),
    "xai": Preset(
        "xAI", "https://api.x.ai/v1", "XAI_API_KEY", "x-ai", without_reasoning="non-reasoning"
    ),
    "ollama": Preset("Ollama", "http://127.0.0.1:11434/v1"),
    "llamacpp": Preset("llama.cpp", "http://127.0.0.1:8080/v1", effort=TEMPLATE_EFFORT),
    "vllm": Preset("vLLM", "http://127.0.0.1:8000/v1", effort=TEMPLATE_EFFORT),
    "lmstudio": Preset("LM Studio", "http://127.0.0.1:1234/v1"),
}
