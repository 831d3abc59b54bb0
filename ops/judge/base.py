"""The pretrained model, cut in two: its lower layers become the encoder, and its upper ones start the reader."""

import json
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import torch
import wordfreq
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from pulse.judge.embedded.encoder import ENCODER, TOKENIZER

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDTH, LAYERS, FROZEN_LAYERS = 384, 12, 6

_HEADS = 12
_VOCABULARY = 44_000
_SPECIAL_TOKENS = 4
_WORDS_A_LANGUAGE = 60_000
_CYRILLIC, _PUNCTUATION, _CJK, _EMOJI = 0x400, 0x2000, 0x2E80, 0x1F000
_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "norm": "output.LayerNorm",
}


class Layer(nn.Module):
    """One layer of BERT, without dropout."""

    def __init__(self, weights: Mapping[str, Tensor], number: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.mix_norm, self.norm = nn.LayerNorm(WIDTH, eps=1e-12), nn.LayerNorm(WIDTH, eps=1e-12)
        self.load_state_dict(
            {
                f"{ours}.{part}": weights[f"encoder.layer.{number}.{theirs}.{part}"]
                for ours, theirs in _NAMES.items()
                for part in ("weight", "bias")
            }
        )

    def forward(self, states: Tensor, mask: Tensor | None = None) -> Tensor:
        query, key, value = (
            part(states).reshape(states.shape[0], -1, _HEADS, WIDTH // _HEADS).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)
        states = self.mix_norm(states + self.mix(attended))
        return self.norm(states + self.narrow(functional.gelu(self.widen(states))))


class _Lower(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], kept: list[int]) -> None:
        super().__init__()
        words = weights["embeddings.word_embeddings.weight"][kept]
        # A scale for each word: with one for the whole table, its few large values would coarsen all the rest.
        self.register_buffer("scales", words.abs().amax(1, keepdim=True) / 127)
        self.register_buffer("words", (words / self.scales).round().to(torch.int8))
        first_type = weights["embeddings.token_type_embeddings.weight"][0]
        self.register_buffer("places", weights["embeddings.position_embeddings.weight"] + first_type)
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.norm.load_state_dict({part: weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")})
        self.layers = nn.Sequential(*(Layer(weights, number) for number in range(FROZEN_LAYERS)))

    def forward(self, ids: Tensor) -> Tensor:
        return self.layers(self.norm(self.words[ids].float() * self.scales[ids] + self.places[: ids.shape[1]]))


def pretrained() -> dict[str, Tensor]:
    return load_file(hf_hub_download(MODEL, "model.safetensors"))


def write_encoder(folder: Path) -> None:
    """It depends on no training data, so it comes out the same each time."""
    source = hf_hub_download(MODEL, "tokenizer.json")
    tokenizer = json.loads(Path(source).read_text(encoding="utf-8"))
    pieces = tokenizer["model"]["vocab"]
    kept = _useful_tokens(source, [piece for piece, _ in pieces])
    tokenizer["model"]["vocab"] = [[pieces[number][0], round(pieces[number][1], 3)] for number in kept]
    tokenizer |= {"truncation": None, "padding": None, "added_tokens": [], "post_processor": None}
    (folder / TOKENIZER).write_text(json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
    inputs = {"ids": torch.tensor([[0, 5, 6, 7, 2]])}
    export(_Lower(pretrained(), kept), inputs, {"ids": {1: "tokens"}}, ["states"], folder / ENCODER)


def _useful_tokens(tokenizer_file: str, pieces: list[str]) -> list[int]:
    """Letters, signs and numbers, and then the tokens of the five languages' commonest words."""
    tokenizer = Tokenizer.from_file(tokenizer_file).compile()
    worth: Counter[int] = Counter()
    for language in ("en", "fr", "nl", "de", "es"):
        frequencies = wordfreq.get_frequency_dict(language)
        for word in wordfreq.top_n_list(language, _WORDS_A_LANGUAGE):
            capitals = 1 if language == "de" else 0.3
            for spelling, share in ((word, 1), (word.capitalize(), capitals), (word.upper(), 0.02), (f"'{word}", 0.02)):
                for number in tokenizer.encode(spelling, add_special_tokens=False).ids:
                    worth[number] += share * frequencies[word]
    kept = {number for number, piece in enumerate(pieces) if number < _SPECIAL_TOKENS or _is_basic(piece)}
    others = [number for number, _ in worth.most_common() if number not in kept]
    return sorted([*kept, *others[: _VOCABULARY - len(kept)]])


def _is_basic(piece: str) -> bool:
    bare = piece.removeprefix("▁")
    if len(bare) == 1:
        return ord(bare) < _CYRILLIC or _PUNCTUATION <= ord(bare) < _CJK or ord(bare) >= _EMOJI
    return bare.isascii() and len(bare) <= 4 and not any(map(str.isalpha, bare))


def export(
    network: nn.Module, inputs: dict[str, Tensor], axes: dict[str, dict[int, str]], outputs: list[str], path: Path
) -> None:
    """Weights get seven bits, since processors without VNNI overflow on eight."""
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch, "float.onnx")
        names = {"input_names": list(inputs), "output_names": outputs, "dynamic_axes": axes}
        torch.onnx.export(network.eval(), tuple(inputs.values()), whole, opset_version=20, dynamo=False, **names)
        quantize_dynamic(whole, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
