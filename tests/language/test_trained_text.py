"""The converter, the tokeniser and a chat template, on trained models."""
import pytest

from harness import ROOT
from language import chats, driver, llama_cpp, models, trained

pytestmark = pytest.mark.long


@pytest.mark.parametrize("name", [trained.SMOLLM2, trained.GPT2])
def test_a_real_vocabulary_gives_llama_cpps_ids_and_texts(name):
    files = [*ROOT.glob("docs/*.md"), *ROOT.glob("workload/text/*")]
    driver.assert_same_ids(trained.gguf(name), [*driver.TEXTS, *driver.random_texts(0, 3000),
                                                *(path.read_text() for path in files)])
    driver.assert_same_tokens(trained.gguf(name))


def test_smollm2s_turns_are_its_templates():
    model = trained.gguf(trained.SMOLLM2)
    template = models.gguf.GGUFReader(model).fields["tokenizer.chat_template"].contents()
    chats.assert_same_turns(model, template, "<|im_start|>", "<|im_end|>")


@pytest.mark.parametrize("type", ["F16", "Q8_0", "Q4_K_M"])
def test_converted_smollm2_answers_a_question_and_stops(type):
    model = trained.gguf(trained.SMOLLM2, type)
    prompt, stops = driver.ask(model, driver.turn("What is the capital of France?"),
                               driver.request("s"))
    reference = llama_cpp.Reference(model)
    answer = reference.greedy(prompt, 60)
    assert "Paris" in reference.detokenise(answer[:12]) and set(answer) & set(stops)


@pytest.mark.parametrize("type", ["F16", "Q8_0", "Q4_K_M"])
def test_converted_gpt2_goes_on_with_a_list(type):
    reference = llama_cpp.Reference(trained.gguf(trained.GPT2, type))
    prompt = reference.tokenise("Monday, Tuesday, Wednesday,")
    assert reference.detokenise(reference.greedy(prompt, 3)) == " Thursday, Friday"
