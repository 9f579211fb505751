"""convert_pytorch.py FOLDER [NAME ...]: convert public weights as users do, and quantise them.

    pip install litert-torch==0.10.0 ai-edge-quantizer==0.10.0 timm transformers scikit-image

Writes NAME-FORM.tflite, a real input as NAME.npz, and PyTorch's answer as NAME.torch.npy.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import litert_torch
import numpy
import timm
import torch
import transformers
from ai_edge_quantizer import quantizer, recipe
from skimage import data, transform

Sample = tuple[torch.Tensor, ...]
Made = tuple[torch.nn.Module, Iterable[Sample]]
TEXTS = [
    "The quick brown fox jumps over the lazy dog, and runs into the forest before nightfall. " * 4,
    "This film was a wonderful surprise, with fine acting and a story that kept me guessing.",
    "How do I reset the password of my router?",
]
RECIPES = {
    "dyn8": recipe.dynamic_wi8_afp32,
    "dyn4": recipe.dynamic_wi4_afp32,
    "dyn2": recipe.dynamic_wi2c_afp32,
    "rot4": recipe.dynamic_wi4c_hr_afp32,
    "blk4": recipe.dynamic_wi4b32_afp32,
    "wo8": recipe.weight_only_wi8_afp32,
    "wo4": recipe.weight_only_wi4_afp32,
    "int8": recipe.static_wi8_ai8,
    "int16": recipe.static_wi8_ai16,
}


class Call(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, call: Callable[..., torch.Tensor]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *args: torch.Tensor) -> torch.Tensor:
        return self.call(self.model, *args)


def photos() -> Iterator[Sample]:
    for photo in data.chelsea(), data.coffee(), data.astronaut():
        pixels = transform.resize(photo, (224, 224)) - [0.485, 0.456, 0.406]
        yield (torch.tensor(pixels[None] / [0.229, 0.224, 0.225], dtype=torch.float32),)


def texts(name: str, length: int) -> Iterator[Sample]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    options = {"padding": "max_length", "truncation": True, "max_length": length}
    for text in TEXTS:
        tokens = tokenizer(text, return_tensors="pt", **options)
        yield tokens["input_ids"].int(), tokens["attention_mask"].int()


def classifier(name: str) -> Made:
    model = timm.create_model(name, pretrained=True)
    return Call(model, lambda m, x: m(x.permute(0, 3, 1, 2))), photos()


def vision_transformer(name: str) -> Made:
    model = transformers.AutoModel.from_pretrained(name)
    return Call(model, lambda m, x: m(x.permute(0, 3, 1, 2)).pooler_output), photos()


def embedder(name: str, kind: Any = transformers.AutoModel) -> Made:
    def embed(model: torch.nn.Module, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        tokens, weight = model(input_ids=ids, attention_mask=mask)[0], mask[..., None].float()
        return torch.nn.functional.normalize((tokens * weight).sum(1) / weight.sum(1))

    return Call(kind.from_pretrained(name), embed), texts(name, 128)


def language_model(name: str) -> Made:
    def next_token(model: torch.nn.Module, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return model(input_ids=ids, attention_mask=mask, use_cache=False, logits_to_keep=1).logits

    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return Call(model, next_token), texts(name, 32)


def speech_encoder(name: str) -> Made:
    chirp = numpy.sin(900 * (numpy.arange(80000) / 16000) ** 2)
    extract = transformers.WhisperFeatureExtractor.from_pretrained(name)
    mel = extract(chirp, sampling_rate=16000, return_tensors="pt")["input_features"]
    encoder = transformers.WhisperModel.from_pretrained(name).encoder
    return Call(encoder, lambda m, x: m(x)[0]), [(mel,)]


# How each is made, from which public weights, and its forms besides float32.
MODELS: dict[str, tuple[Callable[[str], Made], str, str]] = {
    "resnet18": (classifier, "resnet18.a1_in1k", "dyn8 int8 int16 dyn4"),
    "mobilenetv3": (classifier, "mobilenetv3_small_100.lamb_in1k", "dyn8 int8 int16"),
    "dinov2": (vision_transformer, "facebook/dinov2-small", "dyn8 int8 int16"),
    "minilm": (embedder, "sentence-transformers/all-MiniLM-L6-v2", " ".join(RECIPES)),
    "t5": (partial(embedder, kind=transformers.T5EncoderModel), "google-t5/t5-small", "dyn8 int8"),
    "distilgpt2": (language_model, "distilbert/distilgpt2", "dyn8 blk4"),
    "smollm2": (language_model, "HuggingFaceTB/SmolLM2-135M-Instruct", "dyn8 dyn4"),
    "whisper": (speech_encoder, "openai/whisper-tiny", "dyn8"),
}


def convert(folder: Path, name: str) -> None:
    make, weights, forms = MODELS[name]
    model, (first, *others) = make(weights)
    path = folder / f"{name}-f32.tflite"
    if not path.exists():
        litert_torch.convert(model.eval(), first).export(str(path))
    feeds = [{f"args_{i}": x.numpy() for i, x in enumerate(one)} for one in (first, *others)]
    numpy.savez(folder / f"{name}.npz", **feeds[0])
    with torch.no_grad():
        numpy.save(folder / f"{name}.torch.npy", model(*first).numpy())
    for form in forms.split():
        tool = quantizer.Quantizer(str(path), RECIPES[form]())
        ranges = tool.calibrate({"serving_default": feeds}) if tool.need_calibration else None
        tool.quantize(ranges).export_model(folder / f"{name}-{form}.tflite", overwrite=True)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or MODELS:
        convert(Path(sys.argv[1]), name)
