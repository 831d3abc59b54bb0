import json

from hypothesis import given, settings
from hypothesis import strategies as st

from pulse.judge.contract import Case
from pulse.language.privacy.veil import Veil
from tests.judge.test_model_judge import Scripted, mail, proposed
from tests.models.fakes import FakeServer, completion

PIECES = ["password is ", "tulip", " ", "\n", "[hidden1]", "[hidden2]", "0470 12 34 56", '"', "\\", "a.be/x", ": "]


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=3))
def test_whatever_is_hidden_comes_back_as_it_was(texts):
    veil = Veil()
    sent = json.loads(veil.hide_prompt(json.dumps({"texts": texts})))
    assert veil.restore(sent["texts"]) == texts


def test_two_secrets_never_look_alike_and_each_line_of_json_is_read_as_text():
    lines = ["Wifi password:\ntulip", "The password is daisy.", "Type tulip again"]
    sent = Veil().hide_prompt("\n".join(json.dumps({"n": 123456789, "text": line}) for line in lines))
    assert [json.loads(line) for line in sent.split("\n")] == [
        {"n": 123456789, "text": text}
        for text in ("Wifi password:\n[hidden1]", "The password is [hidden2].", "Type [hidden1] again")
    ]


def test_the_judge_is_sent_no_secret_and_its_quotes_are_the_messages_own():
    earlier = mail(1, "What is the password?", subject="Call +32 470 12 34 56")
    message = mail(2, f"It is blue giraffe. {'Blah. ' * 900}Can you enter blue giraffe at bit.ly/3xYz?")
    case = Case(message=message, earlier=[earlier], instructions=["My PIN is 4821."])
    answer = proposed(
        quote="enter [hidden3] at [hidden4]", title="Enter [hidden3]", answers_id="e1", answers_quote="Call [hidden2]"
    )
    model = Scripted({"m1": [answer]})
    [proposal] = model.judge(case)[0].proposals
    assert not [secret for secret in ("giraffe", "470", "3xYz", "4821") if secret in model.prompts[0]]
    assert (proposal.span.quote, proposal.title) == ("enter blue giraffe at bit.ly/3xYz", "Enter …")
    assert proposal.answers.quote == earlier.subject


def test_the_owners_reply_reaches_the_vault_as_typed_and_the_model_without_its_secret(sam):
    server = FakeServer("openai")
    order = {"verb": "add", "target": "", "when": "", "text": "позвонить на [hidden1]", "person": "", "deed": "contact"}
    server.scenes["answer"] = completion(json.dumps({"orders": [order]}))
    try:
        sam.run("model", "set", "llama.cpp", f"url={server.url}")
        sam.run("say", "надо позвонить на 0470 12 34 56")
    finally:
        server.close()
    assert [task["title"] for task in sam.tasks()] == ["Позвонить на 0470 12 34 56"]
    assert "0470" not in json.dumps(server.requests[-1]["body"])
