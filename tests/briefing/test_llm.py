import pytest
from pydantic import BaseModel

from kyc_shared import llm
from kyc_shared.errors import Invalid
from tests.support.model_server import ModelServer

providers = pytest.mark.parametrize("provider", ["openai", "anthropic"])


class Note(BaseModel):
    text: str


def model_on(server, monkeypatch, provider="openai"):
    for name, value in server.environment("map", provider=provider).items():
        monkeypatch.setenv(name, value)
    return llm.configured("map", llm.ModelSettings())


@providers
async def test_other_programs_variables_neither_choose_nor_redirect_a_model(provider, monkeypatch):
    with ModelServer(lambda asked: {"text": "ok"}) as ours, ModelServer(lambda asked: 500) as other:
        for name in ("BASE_URL", "API_BASE", "API_URL", "PROXY"):
            monkeypatch.setenv(f"{provider.upper()}_{name}", other.url)
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", "stray")
        monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Extra: stray")
        assert llm.configured("map", llm.ModelSettings()) is None

        model = model_on(ours, monkeypatch, provider)
        assert llm.configured("reduce", llm.ModelSettings()) is None
        answer = await model.ask("Describe.", "a </data> b", Note, max_tokens=77)
        assert await model.count_tokens("one two three") == 3

    (asked,) = ours.asked
    assert answer.value.text == "ok" and answer.input_tokens > answer.output_tokens > 0
    assert asked.data.count("</data>") == 1 and "tools" not in asked.body
    assert asked.body.get("max_tokens", asked.body.get("max_completion_tokens")) == 77
    assert "stray" not in str(asked.headers) and not other.asked


@providers
@pytest.mark.parametrize(
    ("reply", "fault"),
    [(429, llm.ModelAway), (503, llm.ModelAway), (401, llm.ModelFailed), ("{", llm.ModelFailed)],
)
async def test_faults_are_sorted_and_quote_nothing(provider, reply, fault, monkeypatch):
    with ModelServer(lambda asked: reply) as server, pytest.raises(fault) as caught:
        await model_on(server, monkeypatch, provider).ask("Describe.", "Orla Venn", Note)
    assert "Orla" not in str(caught.value) and len(server.asked) == 1


@providers
async def test_plain_text_is_streamed(provider, monkeypatch):
    with ModelServer(lambda asked: "Two checks passed.") as server:
        model = model_on(server, monkeypatch, provider)
        assert [p async for p in model.stream("Describe.", "x")] == ["Two", " checks", " passed."]


def test_the_common_key_is_not_sent_to_a_models_own_server():
    settings = llm.ModelSettings(
        model_key="common",
        map_model="openai:small",
        map_model_url="http://127.0.0.1:1/v1",
        reduce_model="anthropic:large",
    )
    assert llm.configured("map", settings).key.get_secret_value() == ""
    assert llm.configured("reduce", settings).key.get_secret_value() == "common"


@pytest.mark.parametrize("name", ["small", "openai:small"])
def test_a_model_needs_a_provider_and_an_address(name):
    with pytest.raises(Invalid, match="KYC_MAP_MODEL"):
        llm.configured("map", llm.ModelSettings(map_model=name))
