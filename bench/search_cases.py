"""Reads a query and sentences as JSON, and prints their cosines and where the model's files are.

The tokens are the `tokenizers` package's and the states ONNX Runtime's. The test of the demo
page's search compares with it.
"""

import json
import sys

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from minilm import model_path
from tokenizers import Tokenizer


def main() -> None:
    query, *sentences = json.load(sys.stdin)
    model = model_path()
    tokenizer = hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json")
    encoder = Tokenizer.from_file(tokenizer).compile()
    encodings = encoder.encode_batch([query, *sentences])
    ids = np.array([encoding.ids for encoding in encodings])
    mask = np.array([encoding.attention_mask for encoding in encodings])
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
    (states,) = onnxruntime.InferenceSession(model).run(None, inputs)
    sums = np.sum(states * mask[..., None], axis=1)
    vectors = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    cosines = (vectors[1:] @ vectors[0]).tolist()
    json.dump({"model": model, "tokenizer": tokenizer, "cosines": cosines}, sys.stdout)


if __name__ == "__main__":
    main()
